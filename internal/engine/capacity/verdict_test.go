package capacity

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// burstThenQuiet has 300 jobs of 100 ms a millisecond apart, and then 1,700 that never meet.
func burstThenQuiet(_ context.Context, params map[string]any, _ uint64, run *Run) error {
	workers := int(params["workers"].(float64))
	station, free := run.Station("pool", Shape{Kind: Pool, Workers: workers}), make([]float64, workers)
	type event struct {
		at float64
		do func()
	}
	var events []event
	for i := range 2000 {
		at := float64(min(i, 300) + 1000*max(0, i-299)*40)
		start, job := max(at, free[0]), new(Job)
		free[0] = start + 100
		slices.Sort(free)
		events = append(events, event{at, func() { *job = station.Arrive(at) }}, event{start + 100, func() {
			job.Start(start)
			station.Leave(*job, Done, start+100)
		}})
	}
	slices.SortStableFunc(events, func(a, b event) int { return int(a.at - b.at) })
	for _, e := range events {
		e.do()
	}
	return nil
}

func TestAWarmUpNeverHidesThePeak(t *testing.T) {
	// The 99th percentile is job 279 of the burst. With 15 workers it waits 18 × 85 ms, and with 14, 19 × 86.
	report := sweepOf(t, plan(t, "1..16", "wait.p99<1600"), burstThenQuiet)
	if got := report.Answers[0].Smallest["workers"]; got != 15.0 {
		t.Errorf("got %v workers", got)
	}
	if p := report.Points[14]; p.Status != StatusWhole || !strings.Contains(p.Message, "not discarded") {
		t.Errorf("got %s: %s", p.Status, p.Message)
	}
	near(t, "wait.p99", report.Points[14].Figures["wait.p99"].Value, 18*85, 25)
	near(t, "wait.p99 with no target", sweepOf(t, plan(t, "15"), burstThenQuiet).Points[0].Figures["wait.p99"].Value, 18*85, 25)
}

func TestAMetricThatStartsBadlyDoesNotMeetATarget(t *testing.T) {
	point := sweepOf(t, plan(t, "1", "cost.p95<10"), func(_ context.Context, _ map[string]any, _ uint64, run *Run) error {
		for i := range 1000 {
			run.Metric("cost", map[bool]float64{true: 1000, false: 3}[i < 150], float64(i))
		}
		return nil
	}).Points[0]
	if point.Target != Misses || point.Figures["cost.p95"].Value != 1000 {
		t.Errorf("got %+v", point)
	}
}

func TestAnAnswerNamesTheSizesThatWereNotTried(t *testing.T) {
	for workers, want := range map[string]string{
		"1..64:5": "[12 15] workers=12..15 were not tried", "11,12,14": "[13 13] workers=13 was not tried",
		"20,30": "[1 19] workers=1..19 were not tried", "12..14": "[] workers=13 is the smallest",
	} {
		a := sweepOf(t, plan(t, workers, "response.p95<340"), model{erlangs: 10, jobs: 4000}.simulate).Answers[0]
		untried, words, _ := strings.Cut(want, "] ")
		if fmt.Sprint(a.Untried) != untried+"]" || !strings.Contains(a.Message, words) {
			t.Errorf("%s: got %v: %s", workers, a.Untried, a.Message)
		}
	}
}

func TestWithoutLossesAVerdictFollowsTheReportedInterval(t *testing.T) {
	seen := map[string]bool{}
	for limit := 300; limit <= 600; limit += 75 {
		target := fmt.Sprint("response.p95<", limit)
		for _, p := range sweepOf(t, plan(t, "11..13", target), model{erlangs: 9.5, jobs: 3000}.simulate).Points {
			e, want := p.Figures["response.p95"], Unclear
			if *e.Low >= float64(limit) {
				want = Misses
			} else if *e.High < float64(limit) && p.Status == StatusSteady {
				want = Meets
			}
			seen[want] = true
			if p.Target != want {
				t.Errorf("%v to %v %s %s", *e.Low, *e.High, p.Target, target)
			}
		}
	}
	if len(seen) != 3 {
		t.Errorf("only %v came up", seen)
	}
}
