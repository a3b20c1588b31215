package broker

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"github.com/hocket-dev/hocket/internal/cluster/broker/dialect"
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

// consumer shares a worker's slots among the runs. A [delivery] fills them.
type consumer struct {
	broker  *Broker
	worker  Worker
	handler Handler
	// changed says that it is worth looking at the queues before the next poll.
	changed  chan struct{}
	attempts sync.WaitGroup
	// previous is the queue that was served last.
	previous queue

	mutex sync.Mutex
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
	stopped, err := b.delivery.consume(ctx, taking, c)
	if err != nil {
		return nil, err
	}
	return func() {
		stopped()
		c.attempts.Wait()
	}, nil
}

// poll calls look until ctx ends: when something has changed, or after the pause that look returns.
// With none, the worker is idle, and looks ever less often.
func (c *consumer) poll(ctx context.Context, look func(context.Context) (pause time.Duration, err error)) {
	poller, said := c.broker.NewPoller(), ""
	for ctx.Err() == nil {
		pause, err := look(ctx)
		if err != nil && ctx.Err() == nil && !c.broker.noteTrouble(err) && err.Error() != said {
			said = err.Error()
			c.broker.say(fmt.Sprint("cannot take jobs: ", c.broker.url.Redact(err)))
		}
		if err != nil {
			_ = Pause(ctx, retryAfter) // the loop checks ctx
		}
		if pause > 0 {
			poller.News()
		}
		select {
		case <-c.changed:
		case <-time.After(cmp.Or(pause, poller.Interval())):
		case <-ctx.Done():
		}
	}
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

// room is how many attempts of a queue the worker could start now.
func (c *consumer) room(q queue) int {
	if q.final {
		return min(c.free(), 1)
	}
	return c.free()
}

func (c *consumer) occupy(q queue) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.attempts.Add(1)
	c.busy[q.run]++
	c.total++
	if q.final {
		c.final = q.run
	}
}

func (c *consumer) vacate(q queue) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.attempts.Done()
	c.busy[q.run]--
	if c.busy[q.run] == 0 {
		delete(c.busy, q.run)
	}
	c.total--
	if q.final {
		c.final = 0
	}
}

// queue is one of a run's two.
type queue struct {
	run   int64
	final bool
	// suspect says that the run has lost a worker.
	suspect bool
	folder  string
}

// place orders the queues.
func (q queue) place() int64 {
	if q.final {
		return 2 * q.run
	}
	return 2*q.run + 1
}

// queues returns those that have a ticket due, in order: of one run, or with 0 of all.
func (b *Broker) queues(ctx context.Context, run int64) ([]queue, error) {
	return query(ctx, b, func(q *queue) []any { return []any{&q.run, &q.final, &q.suspect, &q.folder} },
		`SELECT run, state = 'last', lost, folder FROM ({queueHeads}) AS head JOIN hocket_run ON id = run
		WHERE verdict = '' AND due <= {now} ORDER BY run, state`, run, cmp.Or(run, math.MaxInt64))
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
			"SELECT id FROM hocket_run WHERE id {inList} AND lost", dialect.List(held))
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

// next takes the queues round-robin.
func (c *consumer) next(queues []queue) queue {
	after := slices.IndexFunc(queues, func(q queue) bool { return q.place() > c.previous.place() })
	c.previous = queues[max(after, 0)]
	return c.previous
}
