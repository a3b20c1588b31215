package pool

import (
	"context"
	"sync"
	"time"
)

// Pool runs functions on goroutines, by the rules in the package comment. It is safe for concurrent
// use. A worker's goroutine exists only while there is work, so an idle pool holds none, closed or
// not.
//
// A job may call its own pool, and should pass the context that it was given. The pool then knows
// whose call it is, and if every worker would be waiting for the pool, the last such call returns
// [ErrDeadlock] instead of hanging.
type Pool struct {
	mutex   sync.Mutex
	rules   *Rules[job]
	workers []*worker     // worker n is workers[n-1]
	drained chan struct{} // closed when the last job ends; nil if nobody waits for that
	failure error         // the first of a plain job since the last Drain

	// A gate tells a blocked submitter whether its job got in. Spare ones are not shared between
	// pools, since a channel must stay within its testing/synctest bubble.
	gates      map[Ticket]chan error
	spareGates sync.Pool

	ctx  context.Context // of plain jobs
	stop context.CancelCauseFunc

	// The clock costs as much as the rest of a job, so only a pool with time-outs or backoff reads it.
	timed bool
	epoch time.Time
	timer *time.Timer
	due   time.Duration // when timer fires, or forever
}

// job is a function to run. A plain job has no promise.
type job struct {
	run     func(context.Context) error
	promise *promise
}

// New returns a pool. It panics if config has no worker, or a negative field.
func New(config Config) *Pool {
	p := &Pool{
		rules: NewRules[job](config),
		gates: map[Ticket]chan error{},
		timed: max(config.Timeout, config.QueueTimeout, config.Backoff) > 0,
		epoch: time.Now(),
		due:   forever,
	}
	p.spareGates.New = func() any { return make(chan error, 1) }
	p.ctx, p.stop = context.WithCancelCause(context.Background())
	return p
}

// Go hands f to the pool, and returns once it is running or queued. Without a [Config.Timeout] it
// allocates nothing.
//
// ctx bounds only the wait for room in the queue. The job outlives it, and gets a context that ends
// with its time-out or with [Pool.Stop]. Its failure or panic is reported by Drain or Close.
//
// An error means that f will not run: [ErrFull], [ErrClosed], [ErrQueueTimeout], [ErrDeadlock], or
// the cause of ctx.
func (p *Pool) Go(ctx context.Context, f func(context.Context) error) error {
	return p.offer(ctx, job{run: f})
}

// Drain waits until the pool is empty, and leaves it open. It returns the first failure of a job
// from [Pool.Go] that has not been reported yet, or the cause of ctx if that ends first.
func (p *Pool) Drain(ctx context.Context) error {
	if p.caller(ctx) != nil {
		return ErrDeadlock
	}
	if err := p.awaitEmpty(ctx); err != nil {
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	failure := p.failure
	p.failure = nil
	return failure
}

// Close refuses new jobs, nested ones too, and then drains the pool. A job must not call it.
func (p *Pool) Close() error {
	p.mutex.Lock()
	p.rules.Close()
	p.mutex.Unlock()
	return p.Drain(context.Background())
}

// Stop refuses new jobs, drops those that wait, cancels the contexts of those that run, and waits
// for these to return. All end with [ErrClosed]. A job must not call it, except in a new goroutine.
func (p *Pool) Stop() {
	p.mutex.Lock()
	p.rules.Stop()
	for _, w := range p.workers {
		p.cancel(w.attempt.ticket, ErrClosed)
	}
	p.stop(ErrClosed)
	p.settle(p.now(), nil)
	p.mutex.Unlock()
	_ = p.awaitEmpty(context.Background()) // which cannot end
}

// Stats returns the present counts.
func (p *Pool) Stats() Stats {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.rules.Stats()
}

func (p *Pool) awaitEmpty(ctx context.Context) error {
	p.mutex.Lock()
	if p.rules.Drained() {
		p.mutex.Unlock()
		return nil
	}
	if p.drained == nil {
		p.drained = make(chan struct{})
	}
	drained := p.drained
	p.mutex.Unlock()
	select {
	case <-drained:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
