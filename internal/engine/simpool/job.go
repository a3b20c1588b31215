package simpool

import (
	"errors"

	"github.com/hocket-dev/hocket/core/pool"
	"github.com/hocket-dev/hocket/internal/engine/capacity"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// job is one task from its admission to the end of its last attempt.
type job struct {
	pool      *Pool
	child     kernel.Child
	submitter *kernel.Task
	place     *kernel.Place
	visit     capacity.Job

	// What an owner may set: unblock is told when a blocked job is admitted or expires, and onEnd
	// when its task ends. If leave is set, the owner ends the visit.
	daemon  bool
	unblock func(error)
	onEnd   func(*kernel.Task)
	leave   func(capacity.Outcome)

	ticket  pool.Ticket
	task    *kernel.Task
	attempt *kernel.Task // only in a pool with a time-out
	worker  int          // 0 between attempts
	overdue bool
	expiry  error
	over    bool
}

func (j *job) spawn(wait *kernel.Wait) {
	options := kernel.TaskOptions{Stem: j.child.Stem, Daemon: j.daemon, Place: j.place, Wait: wait, OnEnd: j.taskEnded}
	j.task = j.pool.kernel.Spawn(kernel.Lazy(j.run), options)
	j.task.Inherited, j.task.Family, j.submitter = j.submitter.Inherited, j.submitter.Family, nil
}

func (j *job) waitForWorker() *kernel.Wait {
	return &kernel.Wait{For: "a worker of " + j.pool.object.Name(), Object: j.pool.object, Abort: j.withdraw}
}

func (j *job) occupy(worker int) {
	j.worker, j.overdue, j.attempt = worker, false, nil
	j.pool.occupy(&j.visit, worker, j.task)
}

func (j *job) obey(d pool.Decision[*job]) {
	switch d.Action {
	case pool.Start:
		j.task.Return(nil, nil)
		j.occupy(d.Worker)
	case pool.Admit:
		j.spawn(j.waitForWorker())
		j.answer(nil)
	case pool.Overdue:
		j.overdue = true
		if j.attempt != nil {
			j.attempt.Cancel()
		}
	case pool.Expire:
		j.expiry = j.pool.timeoutError("the job waited %v ms for a worker of %s", j.pool.config.QueueTimeout)
		j.end(capacity.TimedOut)
		if j.task == nil {
			j.answer(j.expiry)
		} else {
			j.task.Return(nil, nil)
		}
	}
}

func (j *job) answer(err error) {
	j.pool.station.Unblock(j.pool.now())
	j.unblock(err)
}

// run is what the task does when its wait for a worker is over.
func (j *job) run(*kernel.Task) *kernel.Op {
	if j.expiry != nil {
		return kernel.Done(nil, j.expiry)
	}
	if j.pool.config.Timeout == 0 {
		return kernel.Then(j.child.Body, j.finish)
	}
	// Cancelling ends a task for good, so an attempt that may be cancelled needs a task of its own.
	attempt := kernel.Lazy(func(t *kernel.Task) *kernel.Op {
		j.attempt = t
		if j.overdue {
			return kernel.Nothing
		}
		return j.child.Body
	})
	only := func(_ *kernel.Task, results any) *kernel.Op { return kernel.Done(results.([]any)[0], nil) }
	return kernel.Then(kernel.AndThen(kernel.All([]kernel.Child{{Body: attempt, Stem: "attempt"}}), only), j.finish)
}

func (j *job) finish(_ *kernel.Task, value any, err error) *kernel.Op {
	if errors.Is(err, kernel.ErrUnwind) {
		return kernel.Nothing // the worker stays taken until the task ends
	}
	p, outcome := j.pool, capacity.Done
	if j.overdue {
		value, outcome = nil, capacity.TimedOut
		// An error from the attempt's clean-up says more than the time-out that caused it.
		if err == nil || errors.Is(err, errCancelled) {
			err = p.timeoutError("the job ran for %v ms, the time-out of %s", p.config.Timeout)
		}
	} else if err != nil {
		outcome = capacity.Failed
	}
	if j.release(outcome) == pool.Retry {
		wait := &kernel.Op{Name: "retry", Object: p.object, Do: func(t *kernel.Task) {
			t.Wait(kernel.Wait{For: "another attempt in " + p.object.Name(), Abort: j.withdraw})
			p.settle()
		}}
		return kernel.AndThen(wait, func(t *kernel.Task, _ any) *kernel.Op { return j.run(t) })
	}
	j.end(outcome)
	p.settle()
	return kernel.Done(value, err)
}

var errCancelled = &kernel.Error{Name: "Cancelled"}

func (j *job) release(outcome capacity.Outcome) pool.Action {
	p := j.pool
	p.vacate(j.worker, outcome)
	j.worker = 0
	return p.rules.Finish(j.ticket, outcome == capacity.Done, p.kernel.Now()).Action
}

// withdraw takes a cancelled job out of the pool.
func (j *job) withdraw() {
	if j.over {
		return
	}
	if j.pool.rules.Cancel(j.ticket).Action == pool.Interrupt {
		j.release(capacity.Cancelled)
	}
	j.end(capacity.Cancelled)
	j.pool.settle()
}

func (j *job) taskEnded(t *kernel.Task) {
	j.withdraw()
	if j.onEnd != nil {
		j.onEnd(t)
	}
}

func (j *job) end(outcome capacity.Outcome) {
	j.over = true
	if j.leave != nil {
		j.leave(outcome)
	} else {
		j.pool.leave(j.visit, outcome)
	}
}
