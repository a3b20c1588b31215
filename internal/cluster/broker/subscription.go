package broker

import (
	"cmp"
	"context"
	"slices"
	"time"
)

const (
	// timeSlice is how long a worker stays with a queue while others wait.
	timeSlice = 50 * time.Millisecond
	// idleTimeout is how long it stays with one that brings nothing. River polls by writing, so an idle
	// worker would otherwise keep taking SQLite's lock.
	idleTimeout = 250 * time.Millisecond
)

// subscription is a time during which tickets come from one queue, into some of the worker's slots.
type subscription struct {
	queue
	name string
	// The listener may hold slots and prefetch tickets at once. taken has an element for each slot in use.
	slots, prefetch int
	taken           chan struct{}
	began           time.Time
	// over is closed by end, once the listener fetches no more.
	over <-chan struct{}
	end  context.CancelFunc
	// busy counts its attempts that are under way, and delivered is when the last one came.
	busy      int
	delivered time.Time
}

// cooldown is the least time between two fetches. With many slots, it lets a fetch fill them all.
func (s *subscription) cooldown() time.Duration {
	return time.Duration(min(max(s.slots/5, 1), 4)) * time.Millisecond
}

// switchQueues ends the current subscription if it is time, and begins one if a queue waits and a slot is free.
func (c *consumer) switchQueues(ctx context.Context) error {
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
	return c.subscribe(c.next(queues), len(queues) == 1)
}

func (c *consumer) isOver(sub *subscription, queues []queue) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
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
	case sub.busy < sub.slots && quiet > Beat: // fetching has stalled
		return true
	case sub.delivered.IsZero():
		return othersWait && quiet > idleTimeout
	}
	if !othersWait && sub.prefetch != c.pace.prefetch(sub) {
		return true
	}
	couldHave := c.worker.Slots - (c.total - sub.busy)
	return othersWait && time.Since(sub.began) >= timeSlice || sub.slots < couldHave
}

func (c *consumer) subscribe(q queue, alone bool) error {
	over, end := context.WithCancel(context.Background())
	sub := &subscription{queue: q, name: queueName(q.run, q.final), slots: c.free(), began: time.Now(), over: over.Done(), end: end}
	if q.final {
		sub.slots = 1
	}
	sub.taken = make(chan struct{}, sub.slots)
	c.mutex.Lock()
	if alone {
		sub.prefetch = c.pace.prefetch(sub)
	}
	c.current = sub
	c.mutex.Unlock()
	err := c.listener.subscribe(sub)
	if err != nil {
		sub.end() // it must be unsubscribed like any other
	}
	return err
}

func (c *consumer) unsubscribe(ctx context.Context) error {
	if c.current == nil {
		return nil
	}
	err := c.listener.unsubscribe(ctx, c.current)
	if err == nil {
		c.clearCurrent()
	}
	return err
}

func (c *consumer) clearCurrent() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.current = nil
}
