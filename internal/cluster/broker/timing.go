package broker

import (
	"context"
	"errors"
	"sync"
	"time"
)

// Every calls work now and after each interval, on a goroutine, until stop is called or ctx ends.
// A call gets a [Lease] of time.
func Every(ctx context.Context, interval time.Duration, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var beating sync.WaitGroup
	beating.Go(func() {
		for ctx.Err() == nil {
			bounded, cancel := context.WithTimeout(ctx, Lease)
			work(bounded)
			cancel()
			_ = Pause(ctx, interval) // the loop checks ctx
		}
	})
	return func() {
		cancel()
		beating.Wait()
	}
}

const cleanUpWithin = 3 * time.Second

var errNoAnswer = errors.New("the broker does not answer")

// WithGrace returns a context that ends a short while and extra after ctx does, or with done.
func WithGrace(ctx context.Context, extra time.Duration) (_ context.Context, done func()) {
	longer, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(cleanUpWithin+extra, func() { cancel(errNoAnswer) }) })
	return longer, func() {
		stop()
		cancel(nil)
	}
}

// ForCleanup gives a short while to clean up, even though ctx may have ended.
func ForCleanup(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(context.WithoutCancel(ctx), cleanUpWithin, errNoAnswer)
}

// slowestPoll bounds the delay that polling adds to a job.
const slowestPoll = 100 * time.Millisecond

// Poller paces a loop that looks for news in the database: quickly while there is some, and ever
// more slowly while there is none. It is not safe for concurrent use.
type Poller struct {
	quickest time.Duration
	lastNews time.Time
}

// NewPoller returns one that has just had news.
func (b *Broker) NewPoller() *Poller { return &Poller{b.db.PollEvery, time.Now()} }

// News says that the loop found some.
func (p *Poller) News() { p.lastNews = time.Now() }

// Interval is how long to wait before looking again.
func (p *Poller) Interval() time.Duration {
	return min(max(time.Since(p.lastNews)/8, p.quickest), slowestPoll)
}

// Pause waits for a while, or returns the cause of ctx if that ends first.
func Pause(ctx context.Context, span time.Duration) error {
	select {
	case <-time.After(span):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
