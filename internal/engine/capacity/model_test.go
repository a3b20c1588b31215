package capacity

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// model is a bare queue with Poisson arrivals and a mean service time of 100 ms, fast enough to be
// run thousands of times.
type model struct {
	erlangs float64
	jobs    int
	room    int // 0 is unbounded
}

func (m model) simulate(_ context.Context, params map[string]any, seed uint64, run *Run) error {
	type running struct {
		job Job
		end float64
	}
	workers, random := int(params["workers"].(float64)), rand.New(rand.NewPCG(seed, 1))
	station := run.Station("pool", Shape{Kind: Pool, Workers: workers, Queue: m.room, Reject: m.room > 0})
	var busy []running
	var queue []Job
	for next, arrived := 0.0, 0; arrived < m.jobs || len(busy) > 0; {
		if len(busy) > 0 && (arrived == m.jobs || busy[0].end <= next) {
			run.Duration = busy[0].end
			station.Leave(busy[0].job, Done, run.Duration)
			busy = busy[1:]
		} else {
			run.Duration, next = next, next+random.ExpFloat64()*100/m.erlangs
			arrived++
			if job := station.Arrive(run.Duration); m.room > 0 && len(queue) == m.room {
				station.Leave(job, Rejected, run.Duration)
			} else {
				queue = append(queue, job)
			}
		}
		if len(queue) > 0 && len(busy) < workers {
			queue[0].Start(run.Duration)
			r := running{queue[0], run.Duration + random.ExpFloat64()*100}
			at, _ := slices.BinarySearchFunc(busy, r.end, func(r running, end float64) int { return int(math.Copysign(1, r.end-end)) })
			busy, queue = slices.Insert(busy, at, r), queue[1:]
		}
		station.SetLevel(Level{Running: len(busy), Queued: len(queue)}, run.Duration)
	}
	return nil
}

func plan(t *testing.T, workers string, targets ...string) Plan {
	t.Helper()
	axis, err := ParseAxis("workers", workers, 0.0)
	if err != nil {
		t.Fatal(err)
	}
	plan := Plan{Axes: []Axis{axis}, Seeds: DefaultSeeds, FirstSeed: 1, Warmup: DefaultWarmup}
	if err := plan.AddTargets(targets...); err != nil {
		t.Fatal(err)
	}
	return plan
}

func sweepOf(t *testing.T, plan Plan, simulate Simulate) Report {
	t.Helper()
	report, err := Sweep(t.Context(), plan, simulate, func(Progress) {})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func near(t *testing.T, what string, got, want, within float64) {
	t.Helper()
	if !(math.Abs(got-want) <= within) {
		t.Errorf("%s is %v, want %v ± %v", what, got, want, within)
	}
}
