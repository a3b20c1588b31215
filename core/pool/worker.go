package pool

import (
	"context"
	"runtime/debug"
	"time"
)

// worker is one of a pool's numbered places. A goroutine runs it for as long as attempts follow one
// another.
type worker struct {
	pool    *Pool
	plain   context.Context // for plain jobs
	loop    func()          // run, bound once, since `go w.run()` would allocate
	attempt attempt
	stalls  []stall
}

type attempt struct {
	job
	ticket Ticket
	ctx    context.Context
	cancel context.CancelCauseFunc // nil for a plain job, which only Stop cancels
	disarm context.CancelFunc      // nil without a time-out
	cause  error                   // why it was cancelled
}

type workerKey struct{}

// assign prepares the attempt that d starts. The caller holds the mutex.
func (p *Pool) assign(d *Decision[job], now time.Duration) *worker {
	if d.Worker > len(p.workers) {
		w := &worker{pool: p}
		w.plain, w.loop = context.WithValue(p.ctx, workerKey{}, w), w.run
		p.workers = append(p.workers, w)
	}
	w := p.workers[d.Worker-1]
	w.prepare(d.Job, d.Ticket, now)
	return w
}

func (w *worker) prepare(j job, ticket Ticket, now time.Duration) {
	p, a := w.pool, &w.attempt
	a.job, a.ticket, a.ctx = j, ticket, w.plain
	if a.promise != nil {
		a.ctx, a.cancel = context.WithCancelCause(context.WithValue(a.promise.ctx, workerKey{}, w))
	}
	if timeout := p.rules.config.Timeout; timeout > 0 {
		a.ctx, a.disarm = context.WithDeadlineCause(a.ctx, p.epoch.Add(after(now, timeout)), ErrTimeout)
	}
}

func (w *worker) run() {
	goexit := true
	defer func() {
		if goexit && w.finish(errGoexit) {
			go w.loop()
		}
	}()
	for again := true; again; {
		again = w.finish(w.call())
	}
	goexit = false
}

func (w *worker) call() (err error) {
	a := &w.attempt
	if a.promise != nil && a.promise.ctx.Err() != nil {
		return context.Cause(a.promise.ctx)
	}
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{value, debug.Stack()}
		}
	}()
	return a.run(a.ctx)
}

// finish reports the end of the worker's attempt, and whether it has been given another.
func (w *worker) finish(err error) (again bool) {
	p, a := w.pool, &w.attempt
	if a.disarm != nil {
		a.disarm()
	}
	if a.cancel != nil {
		a.cancel(nil)
	}
	p.lock()
	w.stalls = nil
	if err == nil && a.promise == nil && !p.timed {
		if j, ticket, ok := p.rules.finishAndStart(a.ticket); ok {
			w.prepare(j, ticket, 0)
			p.mutex.Unlock()
			return true
		}
	}
	again = w.conclude(err)
	p.mutex.Unlock()
	return again
}

func (w *worker) conclude(err error) (again bool) {
	var d Decision[job]
	p, a, now := w.pool, &w.attempt, w.pool.now()
	// The job may have noticed its deadline, or its submitter's cancel, before the pool has.
	if a.disarm != nil {
		p.settle(now, nil)
	}
	if err != nil && a.promise != nil && a.promise.ctx.Err() != nil {
		p.cancel(a.ticket, context.Cause(a.promise.ctx))
	}
	p.rules.finish(&d, a.ticket, err == nil, now)
	switch d.Action {
	case Done, Fail:
		p.end(&d, err)
	case TimeOut:
		p.end(&d, unlessPanic(err, ErrTimeout))
	case Drop:
		p.end(&d, unlessPanic(err, a.cause))
	}
	*a = attempt{}
	return p.settle(now, w)
}

// unlessPanic keeps a panic from being hidden behind the reason for which its job was stopped.
func unlessPanic(err, reason error) error {
	if _, panicked := err.(*PanicError); panicked { //nolint:errorlint // Only this job's own panic counts.
		return err
	}
	return reason
}
