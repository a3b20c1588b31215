package pool

import "context"

// Future is the result of a job from [Submit].
type Future[T any] struct {
	promise promise
	value   T
}

// promise is the part of a Future that the pool fills in, under its mutex.
type promise struct {
	pool      *Pool
	ctx       context.Context
	unwatch   func() bool
	onFailure func(error)
	done      chan struct{}
	resolved  bool
	err       error
}

// Submit hands f to the pool, and returns once it is running or queued. Its errors are those of
// [Pool.Go].
//
// ctx governs the whole job. When it ends, a job that waits leaves the queue, and one that runs
// sees its own context end and is not retried.
func Submit[T any](ctx context.Context, p *Pool, f func(context.Context) (T, error)) (*Future[T], error) {
	return submit(ctx, p, f, nil)
}

func submit[T any](ctx context.Context, p *Pool, f func(context.Context) (T, error), onFailure func(error)) (*Future[T], error) {
	future := &Future[T]{promise: promise{pool: p, ctx: ctx, onFailure: onFailure, done: make(chan struct{})}}
	run := func(ctx context.Context) (err error) {
		future.value, err = f(ctx)
		return err
	}
	if err := p.offer(ctx, job{run, &future.promise}); err != nil {
		return nil, err
	}
	return future, nil
}

// Done is closed when the job is over. By then no attempt of it is running.
func (f *Future[T]) Done() <-chan struct{} { return f.promise.done }

// Wait blocks until the job is over, and returns its value, or the zero value and an error: the last
// attempt's own, a [*PanicError], [ErrTimeout], [ErrQueueTimeout], [ErrClosed], or the cause of the
// context given to Submit. If ctx ends first, or with [ErrDeadlock], Wait gives up and the job stays.
func (f *Future[T]) Wait(ctx context.Context) (T, error) {
	if err := f.promise.wait(ctx); err != nil {
		var zero T
		return zero, err
	}
	return f.value, nil
}

func (r *promise) wait(ctx context.Context) error {
	select {
	case <-r.done:
		return r.err
	default:
	}
	if w := r.pool.caller(ctx); w != nil {
		r.pool.mutex.Lock()
		ok := r.resolved || r.pool.stall(w, stall{result: r})
		r.pool.mutex.Unlock()
		if !ok {
			return ErrDeadlock
		}
		defer r.pool.unstall(w, stall{result: r})
	}
	select {
	case <-r.done:
		return r.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// watch withdraws a job when its submitter's context ends. The caller holds the mutex.
func (p *Pool) watch(r *promise, ticket Ticket) {
	if r.ctx.Done() == nil {
		return
	}
	r.unwatch = context.AfterFunc(r.ctx, func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.withdraw(ticket, context.Cause(r.ctx))
	})
}

func (r *promise) resolve(err error) {
	if r.unwatch != nil {
		r.unwatch()
	}
	if err != nil && r.onFailure != nil {
		r.onFailure(err)
	}
	r.err, r.resolved = err, true
	close(r.done)
}

// Map runs f on every item as a job of p, and returns the results in the order of the items. The
// first failure cancels the other jobs and is returned. When Map returns, none of them is running.
func Map[In, Out any](ctx context.Context, p *Pool, items []In, f func(context.Context, In) (Out, error)) ([]Out, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	futures := make([]*Future[Out], 0, len(items))
	failed := false
	for _, item := range items {
		future, err := submit(ctx, p, func(ctx context.Context) (Out, error) { return f(ctx, item) }, cancel)
		if err != nil {
			cancel(err)
			failed = true
			break
		}
		futures = append(futures, future)
	}
	results := make([]Out, len(futures))
	for i, future := range futures {
		var err error
		results[i], err = future.Wait(ctx)
		if err != nil {
			cancel(err)
			failed = true
			<-future.Done()
		}
	}
	if failed {
		return nil, context.Cause(ctx)
	}
	return results, nil
}
