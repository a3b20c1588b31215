package broker

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// riverListener is a client of River's. River limits each queue on its own, which is why it is given
// one at a time.
type riverListener struct{ client *river.Client[*sql.Tx] }

func (r *riverDelivery) listen(ctx context.Context, c *consumer) (listener, error) {
	b, name := r.broker, c.worker.Name()
	claims := &claimer{broker: b, worker: name}
	workers := river.NewWorkers()
	// A ticket that is left unclaimed is found by [riverDelivery.sweep].
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[ticketJob]) error {
		c.serve(job.Queue, func() (Attempt, bool) { return claims.claim(job.ID) })
		return nil
	}))
	client, err := river.NewClient(b.db.River(b.db.Writer), &river.Config{
		ID: name, Workers: workers, Logger: silent,
		Hooks:    []rivertype.Hook{river.HookMetricEmitFunc(claims.noteFetch)},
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
	return riverListener{client}, b.persist(ctx, func(context.Context) error { return client.Start(lasting) })
}

func (l riverListener) subscribe(sub *subscription) error {
	return l.client.Queues().Add(sub.name, river.QueueConfig{MaxWorkers: sub.slots + sub.prefetch, FetchCooldown: sub.cooldown()})
}

func (l riverListener) unsubscribe(ctx context.Context, sub *subscription) error {
	// With a context that has ended, Remove stops the fetching and does not wait. That must come
	// first, or River would fill the places of the calls that return.
	ended, cancel := context.WithCancel(ctx)
	cancel()
	err := l.client.Queues().Remove(ended, sub.name)
	sub.end()
	if errors.Is(err, context.Canceled) {
		err = l.client.Queues().Remove(ctx, sub.name)
	}
	return err
}

func (l riverListener) close(ctx context.Context) { _ = l.client.Stop(ctx) }
