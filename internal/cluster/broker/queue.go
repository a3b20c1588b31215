package broker

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/riverqueue/river"
)

// MostSlots is the most attempts that one worker can make at once.
const MostSlots = river.QueueNumWorkersMax

// Each run has a queue of its own, and another for jobs on their last chance. The names sort next
// to each other in any collation.
const (
	queuePrefix   = "hocket"
	lastChanceEnd = "last"
)

func queueOf(run int64) string { return fmt.Sprintf("%s%012d", queuePrefix, run) }

// Ticket asks for one attempt at a job. It is the arguments of a River job.
type Ticket struct {
	Run  int64           `json:"run"`
	Seq  int             `json:"seq"`
	Spec json.RawMessage `json:"spec"`
	// Attempts is that of the run. Failures and Losses count the attempts before this one.
	Attempts int `json:"attempts,omitempty"`
	Failures int `json:"failures,omitempty"`
	Losses   int `json:"losses,omitempty"`
}

// Kind implements [river.JobArgs].
func (Ticket) Kind() string { return "hocket" }

// Attempt is a ticket that a worker has taken. Its ID is unique in the broker.
type Attempt struct {
	Ticket
	ID     int64
	Worker string
}

// insertParams puts a job that has had an attempt before those that have not.
func (t Ticket) insertParams() river.InsertManyParams {
	options := &river.InsertOpts{Queue: queueOf(t.Run), Priority: 2}
	if t.Failures+t.Losses > 0 {
		options.Priority = 1
	}
	if t.lastChance() {
		options.Queue += lastChanceEnd
	}
	return river.InsertManyParams{Args: t, InsertOpts: options}
}

func (b *Broker) enqueue(s session, tickets []Ticket) error {
	if len(tickets) == 0 {
		return nil
	}
	params := make([]river.InsertManyParams, len(tickets))
	for i, ticket := range tickets {
		params[i] = ticket.insertParams()
	}
	_, err := b.inserter.InsertManyFastTx(s.ctx, s.tx, params)
	return err
}

// Enqueue asks for one attempt, and returns its ID.
func (b *Broker) Enqueue(ctx context.Context, ticket Ticket) (id int64, err error) {
	err = b.write(ctx, func(s session) error {
		if err := holdOpen(s, ticket.Run); err != nil {
			return err
		}
		result, err := b.inserter.InsertTx(s.ctx, s.tx, ticket, ticket.insertParams().InsertOpts)
		if err == nil {
			id = result.Job.ID
		}
		return err
	})
	return id, err
}

// Consume takes attempts for a worker and calls work with each, as many at once as the worker has
// slots. work must [Broker.Settle] its attempt. drain takes no more, and waits for those calls.
func (b *Broker) Consume(ctx context.Context, worker Worker, work func(Attempt)) (drain func(), err error) {
	fetcher := &fetcher{broker: b, poller: b.NewPoller(), first: queueOf(worker.Run), last: queueOf(worker.Run) + lastChanceEnd}
	if worker.Run == 0 {
		fetcher.last = queuePrefix + "999999999999"
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[Ticket]) error {
		if strings.HasSuffix(job.Queue, lastChanceEnd) {
			defer fetcher.holdsLastChance.Store(false)
		}
		work(Attempt{job.Args, job.ID, worker.Name()})
		return nil
	}))
	client, err := river.NewClient(riverDriver{b.newDriver(b.writer), fetcher}, &river.Config{
		ID: worker.Name(), Workers: workers, Queues: map[string]river.QueueConfig{queuePrefix: {MaxWorkers: worker.Slots}},
		FetchCooldown: time.Millisecond, FetchPollInterval: b.pollEvery, JobTimeout: -1,
		LeaderElectionDisabled: true, Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return nil, err
	}
	lasting := context.WithoutCancel(ctx)
	err = b.persist(ctx, func(context.Context) error { return client.Start(lasting) })
	return func() { _ = client.Stop(lasting) }, err // only its context can make Stop fail
}
