package broker

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"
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
	Retries
	// Failures and Losses count the attempts before this one.
	Failures int `json:"failures,omitempty"`
	Losses   int `json:"losses,omitempty"`
	// due, if set, is when the attempt may start, by the database's clock.
	due time.Time
}

// Kind implements [river.JobArgs].
func (Ticket) Kind() string { return "hocket" }

// Attempt is a ticket that a worker has taken. Its ID is unique in the broker.
type Attempt struct {
	Ticket
	ID     int64
	Worker string
}

// row is the ticket as River's driver inserts it. River's client is of no use for that: it would
// schedule the job by this machine's clock, or leave a later one to a leader's maintenance.
func (t Ticket) row() (*riverdriver.JobInsertFastParams, error) {
	args, err := json.Marshal(t)
	row := &riverdriver.JobInsertFastParams{
		EncodedArgs: args, Kind: t.Kind(), MaxAttempts: 1, Priority: 2, Queue: queueOf(t.Run),
		ScheduledAt: new(cmp.Or(t.due, time.Unix(0, 0))), State: rivertype.JobStateAvailable, Tags: []string{},
	}
	if t.Failures+t.Losses > 0 {
		row.Priority = 1 // before the jobs that have had no attempt
	}
	if t.lastChance() {
		row.Queue += lastChanceEnd
	}
	return row, err
}

func (s session) enqueue(tickets []Ticket) (err error) {
	if len(tickets) == 0 {
		return nil
	}
	rows := make([]*riverdriver.JobInsertFastParams, len(tickets))
	for i, ticket := range tickets {
		if rows[i], err = ticket.row(); err != nil {
			return err
		}
	}
	_, err = s.river().JobInsertFastManyNoReturning(s.ctx, &riverdriver.JobInsertFastManyParams{Jobs: rows})
	return err
}

// Enqueue asks for one attempt, and returns its ID.
func (b *Broker) Enqueue(ctx context.Context, ticket Ticket) (id int64, err error) {
	row, err := ticket.row()
	if err != nil {
		return 0, err
	}
	err = b.write(ctx, func(s session) error {
		if err := holdOpen(s, ticket.Run); err != nil {
			return err
		}
		results, err := s.river().JobInsertFastMany(s.ctx, &riverdriver.JobInsertFastManyParams{Jobs: []*riverdriver.JobInsertFastParams{row}})
		if err == nil {
			id = results[0].Job.ID
		}
		return err
	})
	return id, err
}

// Consume takes attempts for a worker and calls work with each, as many at once as the worker has
// slots. work must see to [Broker.Settle]. drain takes no more, and waits for those calls.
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
