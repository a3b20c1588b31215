package broker

import (
	"context"
	"time"
)

// slowestPoll bounds the delay that polling adds to a job.
const slowestPoll = 100 * time.Millisecond

// Poller paces a loop that looks for news in the database: quickly while there is some, and ever
// more slowly while there is none. It is not safe for concurrent use.
type Poller struct {
	quickest time.Duration
	lastNews time.Time
}

// NewPoller returns one that has just had news.
func (b *Broker) NewPoller() *Poller { return &Poller{b.pollEvery, time.Now()} }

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
