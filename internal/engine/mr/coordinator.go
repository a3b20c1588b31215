package mr

import (
	"context"
	"errors"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/engine/mr/tracker"
)

// Coordinator joins the tracker's rules to a job's data. It fills in orders, keeps the results that
// count, frees blobs that nobody will read again, and writes the trace. Like the tracker it has no
// clock of its own, and is not safe for concurrent use.
type Coordinator struct {
	rules    *tracker.Tracker
	settings Settings
	store    shuffle.Store
	journal  *Journal

	splits        []Split
	maps, reduces []Result
	tally         Tally
}

// Tally counts a job's attempts by how they went.
type Tally struct {
	Maps    int `json:"maps"`
	Reduces int `json:"reduces"`
	Failed  int `json:"failed,omitempty"`
	Lost    int `json:"lost,omitempty"`
	Backups int `json:"backups,omitempty"`
}

// NewCoordinator starts a job at the time 0, with workers numbered from 0. The number of reducers
// is that of settings. journal may be nil.
func NewCoordinator(rules tracker.Config, settings Settings, workers int, store shuffle.Store, journal *Journal) *Coordinator {
	rules.Reducers = settings.Reducers
	c := &Coordinator{
		rules: tracker.New(rules), settings: settings, store: store, journal: journal,
		reduces: make([]Result, settings.Reducers),
	}
	for range workers {
		c.rules.Join(0)
	}
	journal.job(rules, workers)
	return c
}

// AddSplit adds a map task.
func (c *Coordinator) AddSplit(split Split, now time.Duration) tracker.Task {
	c.splits, c.maps = append(c.splits, split), append(c.maps, Result{})
	task := c.rules.AddMap()
	c.journal.split(now, task, split)
	return task
}

// Seal says that there are no more splits.
func (c *Coordinator) Seal() { c.rules.Seal() }

// Over reports whether the job has ended, and the error if it failed.
func (c *Coordinator) Over() (bool, error) { return c.rules.Over() }

// Progress counts the tasks of the current phase. It leaves Fraction to a driver.
func (c *Coordinator) Progress() Progress {
	if c.rules.Phase() == tracker.Reduce {
		return Progress{Phase: tracker.Reduce, Done: c.tally.Reduces, Tasks: len(c.reduces)}
	}
	return Progress{Phase: tracker.Map, Done: c.tally.Maps, Tasks: len(c.maps)}
}

// Heartbeat says that a worker is alive.
func (c *Coordinator) Heartbeat(worker int, now time.Duration) { c.rules.Heartbeat(worker, now) }

// Assign gives an idle worker an order, if there is one.
func (c *Coordinator) Assign(worker int, now time.Duration) (Order, bool) {
	attempt, ok := c.rules.Assign(worker, now)
	if !ok {
		return Order{}, false
	}
	if attempt.Backup {
		c.tally.Backups++
	}
	c.journal.start(now, attempt)
	order := Order{Attempt: attempt, Settings: c.settings}
	if attempt.Phase == tracker.Map {
		order.Split = c.splits[attempt.Index]
		return order, true
	}
	for _, result := range c.maps {
		for _, runs := range result.Spills {
			if runs[attempt.Index].Size > 0 {
				order.Runs = append(order.Runs, runs[attempt.Index])
			}
		}
	}
	return order, true
}

// Report takes the end of an attempt: its result, or its error. It says whether a result counts,
// and returns the rivals that should now be stopped.
func (c *Coordinator) Report(ctx context.Context, attempt tracker.Attempt, result Result, err error, now time.Duration) (counts bool, rivals []tracker.Attempt) {
	if err != nil {
		if c.rules.Fail(attempt, err, IsPermanent(err)) {
			c.noteFailure(now, attempt, err)
		}
		return false, nil
	}
	counts, rivals = c.rules.Finish(attempt, now)
	if !counts {
		c.journal.Note(now, "refused", attempt)
		removeSpills(ctx, c.store, result.Spills)
		return false, nil
	}
	c.journal.end(now, attempt, "done", "", &result)
	for _, rival := range rivals {
		c.journal.end(now, rival, "cancelled", "another attempt finished first", nil)
	}
	c.keep(ctx, attempt.Task, result)
	return true, rivals
}

func (c *Coordinator) keep(ctx context.Context, task tracker.Task, result Result) {
	if task.Phase == tracker.Map {
		c.maps[task.Index] = result
		c.tally.Maps++
		if blob := c.splits[task.Index].Blob; blob != "" {
			c.store.Remove(ctx, blob)
		}
		return
	}
	c.reduces[task.Index] = result
	c.tally.Reduces++
	if c.tally.Reduces == len(c.reduces) {
		for _, mapped := range c.maps {
			removeSpills(ctx, c.store, mapped.Spills)
		}
	}
}

// Expire gives up on silent workers, and returns the attempts that they lost.
func (c *Coordinator) Expire(now time.Duration) []tracker.Attempt {
	workers, lost := c.rules.Expire(now)
	for _, worker := range workers {
		c.journal.Note(now, "silent", map[string]int{"worker": worker})
	}
	for _, attempt := range lost {
		c.noteFailure(now, attempt, tracker.ErrLost)
	}
	return lost
}

func (c *Coordinator) noteFailure(now time.Duration, attempt tracker.Attempt, cause error) {
	if errors.Is(cause, tracker.ErrLost) {
		c.tally.Lost++
		c.journal.end(now, attempt, "lost", cause.Error(), nil)
	} else {
		c.tally.Failed++
		c.journal.end(now, attempt, "failed", cause.Error(), nil)
	}
}

// Output returns the outcome of a job that is over.
func (c *Coordinator) Output() Output {
	output := Output{Sorted: c.settings.Reducers > 0, Tally: c.tally}
	for _, results := range [][]Result{c.maps, c.reduces} {
		for _, result := range results {
			output.Counters.Add(result.Counters)
		}
	}
	last := c.maps
	if output.Sorted {
		last = c.reduces
	}
	for _, result := range last {
		output.Parts = append(output.Parts, result.Spills[0][0])
	}
	return output
}
