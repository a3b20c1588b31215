package capacity

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestAnOverloadedQueueIsUnstableAndHasNoFigures(t *testing.T) {
	for _, room := range []int{0, 10_000} {
		report := sweepOf(t, plan(t, "1,8..12"), model{erlangs: 10, jobs: 5000, room: room}.simulate)
		for _, p := range report.Points {
			unstable := p.Params["workers"].(float64) <= 10
			if (p.Status == StatusUnstable) != unstable || (len(p.Figures) == 0) != unstable || (p.Theory == nil) != unstable {
				t.Errorf("%v is %s, with %d figures", p.Params, p.Status, len(p.Figures))
			}
		}
	}
}

func TestAShortQueueIsSteadyUnderAnyLoad(t *testing.T) {
	for _, p := range sweepOf(t, plan(t, "5,9,10"), model{erlangs: 10, jobs: 1500, room: 20}.simulate).Points {
		if p.Status != StatusSteady {
			t.Errorf("%v is %s: %s", p.Params, p.Status, p.Message)
		}
	}
}

func TestRunsTooShortToSettleMeetNoTarget(t *testing.T) {
	// By Erlang C, 62% wait at 800 erlangs on 810 workers. In the first 2,000 arrivals none does.
	short := sweepOf(t, plan(t, "810", "waited<10%"), model{erlangs: 800, jobs: 2000}.simulate).Points[0]
	if short.Status != StatusUnsettled || short.Target != Unclear || !strings.Contains(short.Message, "give each about 300000 jobs") {
		t.Errorf("got %s, %s: %s", short.Status, short.Target, short.Message)
	}
	// At 100 erlangs, 102 workers have a mean wait of 39 ms, but look overloaded for a long time.
	for target, want := range map[string]string{"wait.mean<500": Unclear, "response.mean<50": Misses} {
		points := sweepOf(t, plan(t, "80,102", target), model{erlangs: 100, jobs: 2000}.simulate).Points
		if points[0].Target != Misses || points[1].Target != want {
			t.Errorf("%s: 80 workers: %s, 102 workers: %s", target, points[0].Target, points[1].Target)
		}
	}
	if long := sweepOf(t, plan(t, "115"), model{erlangs: 100, jobs: 5000}.simulate).Points[0]; long.Status != StatusSteady {
		t.Errorf("long runs are %s: %s", long.Status, long.Message)
	}
}

func TestATargetHasThreeAnswers(t *testing.T) {
	// By the formulas, response.p95 is 400, 320, 306 and 302 ms with 12, 14, 15 and 16 workers.
	for _, c := range []struct{ workers, target, verdict, message string }{
		{"16,14,11,8", "response.p95<350", Met, "workers=14 is the smallest setting that meets response.p95<350"},
		{"8,12,16", "response.p95<0.25s", None, "none of the settings of workers meets"},
		{"8,12", "waited<44.94%", Unclear, "the data cannot tell whether workers=12 meets"},
		{"12,16", "waited<44.94%", Met, "cannot tell whether workers=12 does"},
		{"8,12", "throughput>=90/s", Met, "workers=12 is the smallest"},
	} {
		answer := sweepOf(t, plan(t, c.workers, c.target), model{erlangs: 10, jobs: 4000}.simulate).Answers[0]
		if answer.Verdict != c.verdict || !strings.Contains(answer.Message, c.message) {
			t.Errorf("%s: got %+v", c.target, answer)
		}
	}
}

func TestALostJobIsInfinitelySlow(t *testing.T) {
	// 29%, 2.3% and 0.06% are rejected, and every job that gets in is quick.
	withMetric := func(ctx context.Context, params map[string]any, seed uint64, run *Run) error {
		for i := range 1000 {
			run.Metric("latency", float64(i%7), float64(i))
		}
		return model{erlangs: 5, jobs: 4000, room: 2}.simulate(ctx, params, seed, run)
	}
	for target, want := range map[string]any{
		"response.p50<5000": 4.0, "response.p95<5000": 8.0, "response.p99<5000": 12.0, "latency.p99<10": 12.0, "response.mean<5000": 40.0,
	} {
		if got := sweepOf(t, plan(t, "4,8,12,40", target), withMetric).Answers[0].Smallest["workers"]; got != want {
			t.Errorf("%s: got %v workers, want %v", target, got, want)
		}
	}
}

func TestSeeingNoSlowJobAmongFewProvesLittle(t *testing.T) {
	answer := sweepOf(t, plan(t, "8", "response.p99<5000"), model{erlangs: 1, jobs: 20}.simulate).Answers[0]
	if answer.Verdict != Unclear {
		t.Errorf("got %+v", answer)
	}
}

func TestWarmUpIsDiscarded(t *testing.T) {
	point := sweepOf(t, plan(t, "1"), func(_ context.Context, _ map[string]any, _ uint64, run *Run) error {
		for i := range 1000 {
			run.Metric("cost", map[bool]float64{true: 1000, false: 3}[i < 150], float64(i))
		}
		return nil
	}).Points[0]
	near(t, "cost.mean", point.Figures["cost.mean"].Value, 3, 0)
}

func TestTheOtherParametersEachGetAnAnswer(t *testing.T) {
	plan := plan(t, "2,4,8", "waited<50%")
	plan.Axes = append([]Axis{{"load", []any{1.0, 3.5}}}, plan.Axes...)
	report := sweepOf(t, plan, func(ctx context.Context, params map[string]any, seed uint64, run *Run) error {
		return model{erlangs: params["load"].(float64), jobs: 2000}.simulate(ctx, params, seed, run)
	})
	got := fmt.Sprint(report.Answers[0].Smallest, report.Answers[1].Smallest)
	if want := "map[load:1 workers:2] map[load:3.5 workers:8]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAFailureBelongsToItsPointAndAnErrorEndsTheSweep(t *testing.T) {
	point := sweepOf(t, plan(t, "1", "duration<1"), func(_ context.Context, _ map[string]any, seed uint64, run *Run) error {
		if seed == 3 {
			run.Failure = "deadlock"
		}
		return nil
	}).Points[0]
	if point.Status != StatusFailed || point.Seed != 3 || point.Target != Misses || len(point.Figures) > 0 {
		t.Errorf("got %+v", point)
	}
	_, err := Sweep(t.Context(), plan(t, "1..9"), func(context.Context, map[string]any, uint64, *Run) error { return io.EOF }, nil)
	if !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
	_, err = Sweep(t.Context(), plan(t, "1", "respons.p99<1"), model{erlangs: 1, jobs: 9}.simulate, func(Progress) {})
	if err == nil || !strings.Contains(err.Error(), "response.p99") {
		t.Errorf("a misspelt figure gave %v", err)
	}
}

func TestAxes(t *testing.T) {
	for text, want := range map[string]string{
		"1..4": "[1 2 3 4]", "8": "[8]", "0.1..0.5:0.1": "[0.1 0.2 0.3 0.4 0.5]", "1..20:x2": "[1 2 4 8 16]",
		"-1..1": "[-1 0 1]", "4..1": "write 1..4", "1..": "not a number", "1..2:0": "above 0", "0..8:x2": "a start above 0",
		"1..1e12": "at most 10000", "": "not a number", "NaN": "not a number", "1-16": "not a number",
		" 1, 2..3 ,2": "[1 2 3]", //nolint:gocritic // the spaces are what is tested
	} {
		axis, err := ParseAxis("n", text, 0.0)
		got := fmt.Sprint(axis.Values)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gave %s, want %s", text, got, want)
		}
	}
}
