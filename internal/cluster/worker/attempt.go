package worker

import (
	"context"
	"fmt"
	"time"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/message"
)

// runner makes one attempt of a run, in a slot counted from 1, and returns its report. If ctx
// ends first, the outcome is Returned.
type runner func(ctx context.Context, attempt broker.Attempt, slot int) (broker.Outcome, []byte)

// Attempt implements [broker.Handler]. It holds the lease until the attempt's end is stored.
func (w *Worker) Attempt(attempt broker.Attempt) {
	if w.leases.reclaims(w.working, attempt) {
		return
	}
	ctx, release := w.leases.hold(w.working, attempt)
	slot, began := w.slots.take(), time.Now()
	defer w.slots.free(slot)
	completion := w.run(ctx, attempt, slot)
	// A quick job gives up its slot without waiting for the database. Little is lost if the next one
	// kills the worker first.
	quick := completion.Outcome == broker.Done && attempt.Losses == 0 && time.Since(began) < broker.QuickAttempt
	stored := make(chan struct{})
	w.completer.complete(completion, func(outcome broker.Outcome, err error) {
		release()
		w.log(completion, outcome, err)
		close(stored)
	})
	if !quick {
		<-stored
	}
}

func (w *Worker) run(ctx context.Context, attempt broker.Attempt, slot int) broker.Completion {
	c := broker.Completion{Attempt: attempt, Outcome: broker.Returned}
	run, err := w.prepare(ctx, attempt.Run)
	switch {
	case err == nil:
		c.Outcome, c.Report = run.runner(ctx, attempt, slot)
	case ctx.Err() == nil:
		w.Say(err.Error())
		c.Outcome, c.Reason = broker.Failed, err.Error()
	}
	switch {
	case c.Outcome == broker.Returned:
		c.Reason = "its worker was stopped, and gave it back"
	case c.Outcome == broker.Failed && !w.Accepts(ctx, attempt.Run, run.folder):
		c.Outcome, c.Report, c.Reason = broker.Returned, nil, "its worker could no longer use the folder of --store"
	}
	return c
}

// log tells of an attempt that has ended, and has been stored with that outcome.
func (w *Worker) log(c broker.Completion, stored broker.Outcome, err error) {
	switch {
	case err != nil:
		w.Say(fmt.Sprintf("%s: cannot store its result: %v", nameOf(c.Ticket), err))
	case stored == broker.Lost:
		w.Say(nameOf(c.Ticket) + ": dropped, since its lease ran out and the job has gone to another worker")
	case stored != c.Outcome && w.Run == 0:
		w.Say(nameOf(c.Ticket) + ": dropped, since it was cancelled")
	case stored == broker.Returned && w.Run == 0:
		w.Say(nameOf(c.Ticket) + ": returned, since " + c.Reason)
	case w.Log != nil:
		w.Log(fmt.Sprintf("%s: %s", nameOf(c.Ticket), stored))
	}
	if err == nil && stored == c.Outcome && stored != broker.Returned {
		w.finished.Add(1)
	}
}

// preparedRun is what a worker keeps of a run between its attempts.
type preparedRun struct {
	runner runner
	folder string
}

func (w *Worker) prepare(ctx context.Context, id int64) (preparedRun, error) {
	const mostCached = 64
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if cached, found := w.runs[id]; found {
		return cached, nil
	}
	run, err := w.broker.Run(ctx, id)
	if err != nil {
		return preparedRun{}, err
	}
	build := w.commandRunner
	if run.Kind == message.MapReduce {
		build = w.taskRunner
	}
	runner, err := build(ctx, run)
	if err != nil {
		return preparedRun{}, err
	}
	if len(w.runs) == mostCached {
		clear(w.runs)
	}
	w.runs[id] = preparedRun{runner, run.Folder}
	return w.runs[id], nil
}
