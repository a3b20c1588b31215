package broker

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
)

// MostSlots is the most attempts that one worker can make at once.
const MostSlots = river.QueueNumWorkersMax

// Handler is what a worker does with attempts.
type Handler interface {
	// Accepts tells whether the worker can do the jobs of a run that has this [Run.Folder].
	Accepts(ctx context.Context, run int64, folder string) bool
	// Attempt makes one, and must see to [Broker.Renew] and [Broker.Complete]. Its slot is free when
	// it returns.
	Attempt(Attempt)
}

// consumer shares a worker's slots among the runs. It subscribes to one queue at a time, with the
// slots that are free, and moves on when another queue waits. Attempts outlast their subscription:
// it is their tickets that say who has them.
type consumer struct {
	broker   *Broker
	worker   Worker
	handler  Handler
	listener listener
	// changed says that it is worth looking at the queues before the next poll.
	changed  chan struct{}
	attempts sync.WaitGroup
	// previous is the queue of the latest subscription, and said the latest error that was told.
	previous queue
	said     atomic.Value

	// mutex covers what follows, and the counts in a subscription.
	mutex   sync.Mutex
	current *subscription
	pace    pace
	// busy counts the attempts under way, by run, and total those of all runs.
	busy  map[int64]int
	total int
	// final is the run of the final attempt that is under way, or 0.
	final int64
}

// Consume takes attempts for a worker until taking ends, as many at once as the worker has slots.
// ctx bounds only the start. wait returns when taking and all calls of the handler have ended.
func (b *Broker) Consume(ctx, taking context.Context, worker Worker, handler Handler) (wait func(), err error) {
	c := &consumer{broker: b, worker: worker, handler: handler, changed: make(chan struct{}, 1), busy: map[int64]int{}}
	c.listener, err = b.delivery.listen(ctx, c)
	if err != nil {
		return nil, err
	}
	var polling sync.WaitGroup
	polling.Go(func() {
		c.poll(taking)
		c.stop()
	})
	return func() {
		polling.Wait()
		c.attempts.Wait()
	}, nil
}

func (c *consumer) poll(ctx context.Context) {
	poller := c.broker.NewPoller()
	for ctx.Err() == nil {
		err := c.switchQueues(ctx)
		if err != nil && ctx.Err() == nil {
			c.report(err)
			_ = Pause(ctx, retryAfter) // the loop checks ctx
		}
		interval := poller.Interval()
		if c.current != nil {
			poller.News()
			interval = timeSlice
		}
		select {
		case <-c.changed:
		case <-time.After(interval):
		case <-ctx.Done():
		}
	}
}

// report tells once of each cause that keeps the worker from taking jobs.
func (c *consumer) report(err error) {
	if !c.broker.noteTrouble(err) && c.said.Swap(err.Error()) != err.Error() {
		c.broker.say(fmt.Sprint("cannot take jobs: ", c.broker.url.Redact(err)))
	}
}

// stop cannot finish without the database, and then has nothing to lose.
func (c *consumer) stop() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*Beat)
	defer cancel()
	_ = c.unsubscribe(ctx)
	c.clearCurrent() // a ticket that comes later is turned away
	c.listener.close(ctx)
}

// serve is how a [listener] hands over a ticket of the named queue. It calls claim, unless that
// queue's subscription has ended. It returns when the attempt or the subscription is over.
func (c *consumer) serve(queue string, claim func() (Attempt, bool)) {
	sub := c.receive(queue)
	if sub == nil {
		return
	}
	defer c.attempts.Done()
	attempt, claimed := claim()
	if !claimed {
		return
	}
	if !sub.awaitSlot() {
		c.unclaim(attempt)
		return
	}
	c.occupy(sub)
	done := make(chan struct{})
	go func() {
		defer close(done)
		began := time.Now()
		c.handler.Attempt(attempt)
		c.vacate(sub, attempt, time.Since(began))
	}()
	select {
	case <-done:
	case <-sub.over:
	}
}

// receive returns the current subscription, and counts the call among c.attempts. It returns nil if
// that subscription is not the queue's.
func (c *consumer) receive(queue string) *subscription {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	sub := c.current
	if sub == nil || sub.name != queue {
		return nil
	}
	c.attempts.Add(1)
	sub.delivered = time.Now()
	return sub
}

func (c *consumer) wake() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

func (c *consumer) free() int {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.worker.Slots - c.total
}

func (c *consumer) occupy(sub *subscription) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.attempts.Add(1)
	c.busy[sub.run]++
	c.total++
	sub.busy++
	if sub.final {
		c.final = sub.run
		c.wake()
	}
}

func (c *consumer) vacate(sub *subscription, attempt Attempt, took time.Duration) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.attempts.Done()
	c.busy[sub.run]--
	if c.busy[sub.run] == 0 {
		delete(c.busy, sub.run)
	}
	c.total--
	sub.busy--
	<-sub.taken
	c.pace.note(attempt, took)
	if sub.final {
		c.final = 0
	}
	if sub != c.current {
		c.wake()
	}
}
