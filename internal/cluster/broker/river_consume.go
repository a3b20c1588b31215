package broker

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

const (
	// timeSlice is how long a worker stays with a queue while others wait.
	timeSlice = 50 * time.Millisecond
	// idleTimeout is how long it stays with one that brings nothing. River polls by writing, so an idle
	// worker would otherwise keep taking SQLite's lock.
	idleTimeout = 250 * time.Millisecond
)

// subscriber fills a consumer's slots from River. River limits each queue on its own, so the
// subscriber gives it one at a time, with the slots that are free, and moves on when another queue
// waits. Attempts outlast their subscription: it is their tickets that say who has them.
type subscriber struct {
	*consumer
	client *river.Client[*sql.Tx]
	claims *claimer

	// guard covers current, and the counts in a subscription.
	guard   sync.Mutex
	current *subscription
}

// subscription is a time during which River delivers from one queue, into some of the worker's slots.
type subscription struct {
	queue
	slots int
	began time.Time
	// over is closed by end, once River has been told to fetch no more.
	over <-chan struct{}
	end  context.CancelFunc
	// busy counts its attempts that are under way, and delivered is when the last one came.
	busy      int
	delivered time.Time
}

func (s *subscription) name() string { return queueName(s.run, s.final) }

func (r *riverDelivery) consume(ctx, taking context.Context, consumer *consumer) (wait func(), err error) {
	b, name := r.broker, consumer.worker.Name()
	c := &subscriber{consumer: consumer, claims: &claimer{broker: b, worker: name}}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(c.work))
	c.client, err = river.NewClient(b.db.River(b.db.Writer), &river.Config{
		ID: name, Workers: workers, Logger: silent,
		Hooks:    []rivertype.Hook{river.HookMetricEmitFunc(c.claims.noteFetch)},
		PollOnly: true, FetchCooldown: time.Millisecond, FetchPollInterval: b.db.PollEvery,
		// A client needs a queue to start with. Nothing is ever in this one.
		Queues: map[string]river.QueueConfig{"idle": {MaxWorkers: 1, FetchPollInterval: 24 * time.Hour}},
		// River's leader discards the deliveries that dead workers left. If it takes that of a long
		// attempt too, nothing follows. Deleting is left to [riverDelivery.sweep], which looks at the tickets.
		RescueStuckJobsAfter: 2 * river.JobTimeoutDefault, ReindexerSchedule: river.NeverSchedule(),
		CompletedJobRetentionPeriod: -1, CancelledJobRetentionPeriod: -1, DiscardedJobRetentionPeriod: -1,
	})
	if err != nil {
		return nil, err
	}
	lasting := context.WithoutCancel(ctx)
	if err := b.persist(ctx, func(context.Context) error { return c.client.Start(lasting) }); err != nil {
		return nil, err
	}
	var polling sync.WaitGroup
	polling.Go(func() {
		c.poll(taking, c.look)
		c.stop()
	})
	return polling.Wait, nil
}

// stop cannot finish without the database, and then has nothing to lose.
func (c *subscriber) stop() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*Beat)
	defer cancel()
	_ = c.unsubscribe(ctx)
	c.setCurrent(nil) // a delivery that comes later is turned away
	_ = c.client.Stop(ctx)
}

func (c *subscriber) look(ctx context.Context) (time.Duration, error) {
	err := c.switchQueues(ctx)
	if c.current == nil {
		return 0, err
	}
	return timeSlice, err
}

// work is River's worker. It returns when the attempt or its subscription is over, which tells River
// that it may fetch another, or that the queue can be removed. A ticket that it leaves unclaimed is
// found by [riverDelivery.sweep].
func (c *subscriber) work(_ context.Context, job *river.Job[ticketJob]) error {
	sub := c.enter(job.Queue)
	if sub == nil {
		return nil
	}
	attempt, claimed := c.claims.claim(job.ID)
	if !claimed {
		c.leave(sub)
		return nil
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer c.leave(sub)
		c.handler.Attempt(attempt)
	}()
	select {
	case <-done:
	case <-sub.over:
	}
	return nil
}

// enter takes a slot of the current subscription, or returns nil if that is not the queue's.
func (c *subscriber) enter(queue string) *subscription {
	c.guard.Lock()
	defer c.guard.Unlock()
	sub := c.current
	if sub == nil || sub.name() != queue {
		return nil
	}
	c.occupy(sub.queue)
	sub.busy++
	sub.delivered = time.Now()
	if sub.final {
		c.wake()
	}
	return sub
}

func (c *subscriber) leave(sub *subscription) {
	c.guard.Lock()
	defer c.guard.Unlock()
	c.vacate(sub.queue)
	sub.busy--
	if sub != c.current {
		c.wake()
	}
}

// switchQueues ends the current subscription if it is time, and begins one if a queue waits and a slot is free.
func (c *subscriber) switchQueues(ctx context.Context) error {
	if c.current == nil && c.free() == 0 {
		return nil
	}
	queues, err := c.eligible(ctx)
	if err != nil {
		return err
	}
	if sub := c.current; sub != nil {
		if !c.isOver(sub, queues) && c.handler.Accepts(ctx, sub.run, sub.folder) {
			return nil
		}
		// What the worker holds may have changed meanwhile, so the next subscription needs a fresh look.
		defer c.wake()
		return c.unsubscribe(ctx)
	}
	if len(queues) == 0 {
		return nil
	}
	return c.subscribe(c.next(queues))
}

func (c *subscriber) isOver(sub *subscription, queues []queue) bool {
	c.guard.Lock()
	defer c.guard.Unlock()
	waits := slices.ContainsFunc(queues, func(q queue) bool { return q.place() == sub.place() })
	othersWait := len(queues) > 1 || len(queues) == 1 && !waits
	quiet := time.Since(cmp.Or(sub.delivered, sub.began))
	select {
	case <-sub.over: // an earlier try to end it failed
		return true
	default:
	}
	switch {
	case !waits:
		return othersWait || sub.final || quiet > idleTimeout
	case sub.busy < sub.slots && quiet > Beat: // River's fetching has stalled
		return true
	case sub.delivered.IsZero():
		return othersWait && quiet > idleTimeout
	}
	couldHave := c.free() + sub.busy
	return othersWait && time.Since(sub.began) >= timeSlice || sub.slots < couldHave
}

func (c *subscriber) subscribe(q queue) error {
	over, end := context.WithCancel(context.Background())
	sub := &subscription{queue: q, slots: c.room(q), began: time.Now(), over: over.Done(), end: end}
	c.setCurrent(sub)
	// River fetches as soon as one slot is free. With many slots, a pause lets a fetch fill them all.
	cooldown := time.Duration(min(max(sub.slots/5, 1), 4)) * time.Millisecond
	err := c.client.Queues().Add(sub.name(), river.QueueConfig{MaxWorkers: sub.slots, FetchCooldown: cooldown})
	if err != nil {
		sub.end() // River keeps the queue, so it must be removed like any other
	}
	return err
}

// unsubscribe returns once all that River has fetched has its slot, so that the others are truly free.
func (c *subscriber) unsubscribe(ctx context.Context) error {
	sub := c.current
	if sub == nil {
		return nil
	}
	// With a context that has ended, Remove stops the fetching and does not wait. That must come
	// first, or River would fill the places of the calls that return.
	ended, cancel := context.WithCancel(ctx)
	cancel()
	err := c.client.Queues().Remove(ended, sub.name())
	sub.end()
	if errors.Is(err, context.Canceled) {
		err = c.client.Queues().Remove(ctx, sub.name())
	}
	if err == nil {
		c.setCurrent(nil)
	}
	return err
}

func (c *subscriber) setCurrent(sub *subscription) {
	c.guard.Lock()
	defer c.guard.Unlock()
	c.current = sub
}
