package broker

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/riverqueue/river"
)

const (
	// timeSlice is how long a worker stays with a queue while others wait.
	timeSlice = 50 * time.Millisecond
	// idleTimeout is how long it stays with one that brings nothing. River polls by writing, so an idle
	// worker would otherwise keep taking SQLite's lock.
	idleTimeout = 250 * time.Millisecond
)

// queue is one of a run's two.
type queue struct {
	run   int64
	final bool
	// suspect says that the run has lost a worker.
	suspect bool
	folder  string
}

func (q queue) name() string { return queueName(q.run, q.final) }

// place orders the queues.
func (q queue) place() int64 {
	if q.final {
		return 2 * q.run
	}
	return 2*q.run + 1
}

// queues returns those that have a ticket due, in order: of one run, or with 0 of all. It skips from
// run to run in the index, so it takes no longer for a long queue.
func (b *Broker) queues(ctx context.Context, run int64) ([]queue, error) {
	return query(ctx, b, func(q *queue) []any { return []any{&q.run, &q.final, &q.suspect, &q.folder} }, `
		WITH RECURSIVE queue (state, run) AS (
			SELECT state, cast($1 AS bigint) - 1 FROM (SELECT 'last' AS state UNION ALL SELECT 'waiting') AS states
			UNION ALL
			SELECT state, (SELECT min(run) FROM hocket_ticket t WHERE t.state = queue.state AND t.run > queue.run)
			FROM queue WHERE run < $2)
		SELECT run, state = 'last', lost, folder FROM queue JOIN hocket_run ON id = run
		WHERE run BETWEEN $1 AND $2 AND verdict = ''
			AND (SELECT min(due) FROM hocket_ticket t WHERE t.state = queue.state AND t.run = queue.run) <= {now}
		ORDER BY run, state`, run, cmp.Or(run, math.MaxInt64))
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

// look ends the current subscription if it is time, and begins one if a queue waits and a slot is free.
func (c *consumer) look(ctx context.Context) error {
	if c.current == nil && c.free() == 0 {
		return nil
	}
	queues, err := c.eligible(ctx)
	if err != nil {
		return err
	}
	if t := c.current; t != nil {
		if !c.isOver(t, queues) && c.handler.Accepts(ctx, t.run, t.folder) {
			return nil
		}
		// What the worker holds may have changed meanwhile, so the next subscription needs a fresh look.
		defer c.wake()
		return c.unsubscribe(ctx)
	}
	if len(queues) == 0 {
		return nil
	}
	next := slices.IndexFunc(queues, func(q queue) bool { return q.place() > c.previous.place() })
	return c.subscribe(queues[max(next, 0)])
}

func (c *consumer) free() int {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.worker.Slots - c.total
}

// eligible returns the queues that this worker may take from now.
//
// A job that kills its worker takes its neighbours along. So that they do not fail with it, a last
// chance shares its worker with no other, nor with any job of another run that has lost a worker.
func (c *consumer) eligible(ctx context.Context) ([]queue, error) {
	queues, err := c.broker.queues(ctx, c.worker.Run)
	c.mutex.Lock()
	final, held := c.final, slices.Collect(maps.Keys(c.busy))
	c.mutex.Unlock()
	var suspects []int64
	if len(held) > 0 && slices.ContainsFunc(queues, func(q queue) bool { return q.final }) {
		suspects, err = query(ctx, c.broker, itself[int64],
			"SELECT id FROM hocket_run WHERE id {inList} AND lost", c.broker.list(held))
	}
	return slices.DeleteFunc(queues, func(q queue) bool {
		switch {
		case !c.handler.Accepts(ctx, q.run, q.folder):
			return true
		case q.final:
			return final != 0 || slices.ContainsFunc(suspects, func(run int64) bool { return run != q.run })
		}
		return q.suspect && final != 0 && final != q.run
	}), err
}

func (c *consumer) isOver(t *subscription, queues []queue) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	waits := slices.ContainsFunc(queues, func(q queue) bool { return q.place() == t.place() })
	othersWait := len(queues) > 1 || len(queues) == 1 && !waits
	quiet := time.Since(cmp.Or(t.delivered, t.began))
	select {
	case <-t.over: // an earlier try to end it failed
		return true
	default:
	}
	switch {
	case !waits:
		return othersWait || t.final || quiet > idleTimeout
	case t.busy < t.slots && quiet > Beat: // River's fetching has stalled
		return true
	case t.delivered.IsZero():
		return othersWait && quiet > idleTimeout
	}
	couldHave := c.worker.Slots - (c.total - t.busy)
	return othersWait && time.Since(t.began) >= timeSlice || t.slots < couldHave
}

func (c *consumer) subscribe(q queue) error {
	over, end := context.WithCancel(context.Background())
	t := &subscription{queue: q, slots: c.free(), began: time.Now(), over: over.Done(), end: end}
	if q.final {
		t.slots = 1
	}
	c.previous = q
	c.setCurrent(t)
	// River fetches as soon as one slot is free. With many slots, a pause lets a fetch fill them all.
	cooldown := time.Duration(min(max(t.slots/5, 1), 4)) * time.Millisecond
	err := c.client.Queues().Add(t.name(), river.QueueConfig{MaxWorkers: t.slots, FetchCooldown: cooldown})
	if err != nil {
		t.end() // River keeps the queue, so it must be removed like any other
	}
	return err
}

// unsubscribe returns once all that River has fetched has its slot, so that the others are truly free.
func (c *consumer) unsubscribe(ctx context.Context) error {
	t := c.current
	if t == nil {
		return nil
	}
	// With a context that has ended, Remove stops the fetching and does not wait. That must come
	// first, or River would fill the places of the calls that return.
	ended, cancel := context.WithCancel(ctx)
	cancel()
	err := c.client.Queues().Remove(ended, t.name())
	t.end()
	if errors.Is(err, context.Canceled) {
		err = c.client.Queues().Remove(ctx, t.name())
	}
	if err == nil {
		c.setCurrent(nil)
	}
	return err
}

func (c *consumer) setCurrent(t *subscription) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.current = t
}
