package broker

import (
	"context"
	"database/sql"
	"fmt"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// MostSlots is the most attempts that one worker can make at once.
const MostSlots = river.QueueNumWorkersMax

// Handler is what a worker does with attempts.
type Handler interface {
	// Accepts tells whether the worker can do the jobs of a run that has this [Run.Folder].
	Accepts(ctx context.Context, run int64, folder string) bool
	// Attempt makes one, whose lease began no earlier than asked, and must see to [Broker.Complete].
	// Its slot is free when it returns.
	Attempt(attempt Attempt, asked time.Time)
}

// consumer shares a worker's slots among the runs. River limits each queue on its own, so the
// consumer gives it one at a time, with the slots that are free, and moves on when another queue
// waits. Attempts go on after their subscription: it is their tickets that say who has them.
type consumer struct {
	broker  *Broker
	worker  Worker
	handler Handler
	client  *river.Client[*sql.Tx]
	claims  *claimer
	// changed says that it is worth looking at the queues before the next poll.
	changed  chan struct{}
	attempts sync.WaitGroup
	// previous is the queue of the latest subscription.
	previous queue

	mutex   sync.Mutex
	current *subscription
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
	c.claims = &claimer{broker: b, worker: worker.Name()}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(c.work))
	c.client, err = river.NewClient(b.newDriver(b.writer), &river.Config{
		ID: worker.Name(), Workers: workers, Logger: silent,
		Hooks:    []rivertype.Hook{river.HookMetricEmitFunc(c.claims.noteFetch)},
		PollOnly: true, FetchCooldown: time.Millisecond, FetchPollInterval: b.pollEvery,
		// A client needs a queue to start with. Nothing is ever in this one.
		Queues: map[string]river.QueueConfig{"idle": {MaxWorkers: 1, FetchPollInterval: 24 * time.Hour}},
		// River's leader discards the deliveries that dead workers left. If it takes that of a long
		// attempt too, nothing follows. Deleting is left to [Broker.sweep], which looks at the tickets.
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
	var serving sync.WaitGroup
	serving.Go(func() { c.serve(taking) })
	return func() {
		serving.Wait()
		ctx, cancel := context.WithTimeout(lasting, Beat)
		defer cancel()
		_ = c.client.Stop(ctx) // without the database it cannot finish, and has nothing to lose
		c.attempts.Wait()
	}, nil
}

func (c *consumer) serve(ctx context.Context) {
	poller, complaint := c.broker.NewPoller(), ""
	for ctx.Err() == nil {
		err := c.look(ctx)
		if err != nil && ctx.Err() == nil && !c.broker.noteTrouble(err) && err.Error() != complaint {
			complaint = err.Error()
			c.broker.say(fmt.Sprint("cannot take jobs: ", c.broker.url.Redact(err)))
		}
		interval := poller.Interval()
		if err != nil {
			_ = Pause(ctx, retryAfter) // the loop checks ctx
		}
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
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), Beat)
	defer cancel()
	_ = c.unsubscribe(ctx) // a delivery that comes later is turned away
	c.setCurrent(nil)
}

// work is River's worker. It returns when the attempt or its subscription is over, which tells River that
// it may fetch another, or that the queue can be removed. A ticket that it leaves unclaimed is
// found by [Broker.sweep].
func (c *consumer) work(_ context.Context, job *river.Job[delivery]) error {
	t := c.occupy(job.Queue)
	if t == nil {
		return nil
	}
	claim, claimed := c.claims.claim(job.ID)
	if !claimed {
		c.vacate(t)
		return nil
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer c.vacate(t)
		c.handler.Attempt(claim.Attempt, claim.asked)
	}()
	select {
	case <-done:
	case <-t.over:
	}
	return nil
}

// occupy takes a slot of the current subscription, or returns nil if that is not the queue's.
func (c *consumer) occupy(queue string) *subscription {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	t := c.current
	if t == nil || t.name() != queue {
		return nil
	}
	c.attempts.Add(1)
	c.busy[t.run]++
	c.total, t.busy, t.delivered = c.total+1, t.busy+1, time.Now()
	if t.final {
		c.final = t.run
		c.wake()
	}
	return t
}

func (c *consumer) vacate(t *subscription) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.attempts.Done()
	c.busy[t.run]--
	if c.busy[t.run] == 0 {
		delete(c.busy, t.run)
	}
	c.total, t.busy = c.total-1, t.busy-1
	if t.final {
		c.final = 0
	}
	if t != c.current {
		c.wake()
	}
}

func (c *consumer) wake() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}
