package broker

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/riverqueue/river/rivertype"

	"github.com/hocket-dev/hocket/internal/cluster/broker/dialect"
)

// claimer takes the leases of the tickets that River delivers to a worker. Those of one fetch share
// a statement.
type claimer struct {
	broker *Broker
	worker string

	mutex sync.Mutex
	// fetched counts the deliveries that River has reported, and that have not come here yet.
	fetched int
	// gathering is the batch that can still be joined, if any.
	gathering *claimBatch
}

// gatherWithin is how long a batch waits for the rest of its fetch.
const gatherWithin = 2 * time.Millisecond

type claimBatch struct {
	ids          []int64
	claims       map[int64]Attempt
	full, stored chan struct{}
}

// noteFetch is a hook of River's.
func (c *claimer) noteFetch(_ context.Context, params *rivertype.HookMetricEmitParams) {
	if fetch, ok := params.Metric.(*rivertype.JobGetAvailableCountMetric); ok {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.fetched += fetch.Count
	}
}

// claim reports false if the ticket is gone, or the database does not answer within a lease.
func (c *claimer) claim(id int64) (Attempt, bool) {
	c.mutex.Lock()
	first := c.gathering == nil
	if first {
		c.gathering = &claimBatch{claims: map[int64]Attempt{}, full: make(chan struct{}), stored: make(chan struct{})}
	}
	batch := c.gathering
	batch.ids = append(batch.ids, id)
	c.fetched = max(c.fetched-1, 0)
	if c.fetched == 0 {
		c.gathering = nil
		close(batch.full)
	}
	c.mutex.Unlock()
	if first {
		select {
		case <-batch.full:
		case <-time.After(gatherWithin):
		}
		c.mutex.Lock()
		if c.gathering == batch {
			c.gathering = nil
		}
		c.mutex.Unlock()
		c.store(batch)
		close(batch.stored)
	}
	<-batch.stored
	claim, claimed := batch.claims[id]
	return claim, claimed
}

func (c *claimer) store(batch *claimBatch) {
	ctx, cancel := context.WithTimeout(context.Background(), Lease)
	defer cancel()
	err := c.broker.persist(ctx, func(ctx context.Context) error {
		attempts, err := collect(c.broker.on(ctx, c.broker.db.Writer),
			(*Attempt).fieldsWithSpec,
			`UPDATE hocket_ticket SET state = 'running', worker = $2, started = {now}, renewed = {now}
			WHERE id {inList} AND worker IN ('', $2) RETURNING `+attemptColumns+", "+specColumn,
			dialect.List(batch.ids), c.worker)
		for _, attempt := range attempts {
			batch.claims[attempt.ID] = attempt
		}
		return err
	})
	if err != nil && ctx.Err() == nil {
		c.broker.say(fmt.Sprint("cannot take jobs: ", err))
	}
}
