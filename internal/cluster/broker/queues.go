package broker

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/hocket-dev/hocket/internal/cluster/broker/dialect"
)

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
