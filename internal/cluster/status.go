package cluster

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
)

// The states of a run that has no verdict. One that has is in the state of that name.
const (
	stateWaiting = "waiting"
	stateRunning = "running"
	// stateIncomplete: its submitter ended before it had read all the input.
	stateIncomplete = "incomplete"
)

// Status is how a run stands. Its JSON is that of `hocket jobs --json`.
type Status struct {
	ID    int64  `json:"id"`
	Kind  string `json:"kind"`
	Title string `json:"title"`
	State string `json:"state"`
	// Jobs counts those submitted so far. For map/reduce, it counts the tasks of both phases.
	Jobs int `json:"jobs"`
	broker.Tally
	Submitted time.Time `json:"submitted"`
	// Ended is zero until the run is over.
	Ended time.Time `json:"ended,omitzero"`
	Error string    `json:"error,omitempty"`
}

// Over tells whether nothing more will happen in the run, unless it is retried.
func (s Status) Over() bool { return !s.Ended.IsZero() }

// Describe finds out how a run stands.
func Describe(ctx context.Context, b *broker.Broker, run broker.Run) (status Status, err error) {
	status = Status{ID: run.ID, Kind: run.Kind, Title: run.Title, Jobs: run.Jobs, Submitted: run.Created.Time}
	status.Tally, err = b.Tally(ctx, run.ID)
	if err != nil {
		return status, err
	}
	allRan := run.Kind == Parallel && status.Done+status.Failed >= run.Jobs
	if run.Kind == MapReduce {
		spec, err := SpecOf(run)
		if err != nil {
			return status, err
		}
		status.Jobs += spec.Settings.Reducers
	}
	last := run.Created.Time
	if status.Latest.After(last) {
		last = status.Latest.Time
	}
	switch {
	case run.Verdict != "":
		status.State, status.Ended = string(run.Verdict), run.Closed.Time
	case run.Abandoned() && (allRan || run.Kind == MapReduce):
		status.State, status.Ended = stateIncomplete, last
	case allRan && run.Sealed && status.Failed > 0:
		status.State, status.Ended = string(broker.RunFailed), last
	case allRan && run.Sealed:
		status.State, status.Ended = string(broker.RunDone), last
	case status.Running > 0:
		status.State = stateRunning
	default:
		status.State = stateWaiting
	}
	if run.Verdict == broker.RunFailed {
		status.Error = string(run.Summary)
	}
	return status, nil
}

// Latest describes the latest runs, oldest first.
func Latest(ctx context.Context, b *broker.Broker, most int) ([]Status, error) {
	runs, err := b.Runs(ctx, most)
	statuses := make([]Status, len(runs))
	for i := 0; i < len(runs) && err == nil; i++ {
		statuses[i], err = Describe(ctx, b, runs[i])
	}
	return statuses, err
}

// Retry queues the jobs of a run that failed or were cancelled, and counts them.
func Retry(ctx context.Context, b *broker.Broker, run broker.Run) (int, error) {
	status, err := Describe(ctx, b, run)
	switch {
	case err != nil:
		return 0, err
	case run.Kind == MapReduce && !run.Sealed && status.Over():
		return 0, fmt.Errorf("run %d ended before all its input was read; submit it anew", run.ID)
	case run.Kind == MapReduce && (run.Verdict == "" || run.Verdict == broker.RunDone):
		return 0, nil
	}
	if err := b.Reopen(ctx, run.ID); err != nil || run.Kind == MapReduce {
		return status.Jobs - status.Done, err
	}
	return b.ReleaseAll(ctx, run)
}

// Cancel stops a run's jobs and starts no more. It reports whether there was anything to stop.
func Cancel(ctx context.Context, b *broker.Broker, run broker.Run) (bool, error) {
	status, err := Describe(ctx, b, run)
	if err != nil || status.Over() && run.Verdict == "" {
		return false, err
	}
	// A run that has a verdict keeps it, and loses any attempts that are still queued.
	return !status.Over(), b.Conclude(ctx, run.ID, "", broker.RunCancelled, nil)
}

// Pruned is what pruning removed.
type Pruned struct {
	Runs    []int64 `json:"runs"`
	Workers []int64 `json:"workers"`
}

// PruneRuns removes runs, which must be over.
func PruneRuns(ctx context.Context, b *broker.Broker, runs []broker.Run) (Pruned, error) {
	pruned := Pruned{[]int64{}, []int64{}}
	for _, run := range runs {
		if status, err := Describe(ctx, b, run); err != nil {
			return pruned, err
		} else if !status.Over() {
			return pruned, fmt.Errorf("run %d is not over; end it first with `hocket jobs cancel %[1]d`", run.ID)
		}
	}
	for _, run := range runs {
		if err := b.Delete(ctx, run); err != nil {
			return pruned, err
		}
		pruned.Runs = append(pruned.Runs, run.ID)
	}
	return pruned, nil
}

// PruneOlder removes the runs that have been over, and the workers that have been gone, for that long.
func PruneOlder(ctx context.Context, b *broker.Broker, age time.Duration) (pruned Pruned, err error) {
	now, err := b.Now(ctx)
	if err != nil {
		return pruned, err
	}
	runs, err := b.Runs(ctx, math.MaxInt32)
	if err != nil {
		return pruned, err
	}
	var old []broker.Run
	for _, run := range runs {
		if status, err := Describe(ctx, b, run); err != nil {
			return pruned, err
		} else if status.Over() && now.Sub(status.Ended) >= age {
			old = append(old, run)
		}
	}
	pruned, err = PruneRuns(ctx, b, old)
	if err != nil {
		return pruned, err
	}
	workers, err := b.Workers(ctx)
	for _, worker := range workers {
		if err == nil && worker.State == broker.Gone && now.Sub(worker.Heartbeat.Time) >= age {
			pruned.Workers, err = append(pruned.Workers, worker.ID), b.Forget(ctx, worker.ID)
		}
	}
	return pruned, err
}
