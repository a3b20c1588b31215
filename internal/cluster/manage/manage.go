// Package manage describes, retries, cancels and prunes the runs of a broker, for `hocket jobs`.
package manage

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/message"
)

// Retry queues the jobs of a run that failed or were cancelled, and counts them.
func Retry(ctx context.Context, b *broker.Broker, run broker.Run) (int, error) {
	status, err := Describe(ctx, b, run)
	switch {
	case err != nil:
		return 0, err
	case run.Kind == message.MapReduce && !run.Sealed && status.Over():
		return 0, fmt.Errorf("run %d ended before all its input was read; submit it anew", run.ID)
	case run.Kind == message.MapReduce && (run.Verdict == "" || run.Verdict == broker.RunDone):
		return 0, nil
	}
	if err := b.Reopen(ctx, run.ID); err != nil || run.Kind == message.MapReduce {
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
	return !status.Over(), b.CloseRun(ctx, run.ID, "", broker.RunCancelled, nil)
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

// RetryJobs queues some commands of a run again: all of them or, if one cannot be, none.
func RetryJobs(ctx context.Context, b *broker.Broker, run broker.Run, jobs []int) (int, error) {
	jobs = slices.Compact(slices.Sorted(slices.Values(jobs)))
	return len(jobs), b.Retry(ctx, run, jobs)
}
