package broker

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"

	"github.com/hocket-dev/hocket/internal/cluster/broker/dialect"
)

// riverDelivery is the [delivery] that gives each ticket a River job with the same ID. The worker to
// which River hands that job claims the ticket. River's tables are touched only through its client.
type riverDelivery struct {
	broker *Broker
	// sender inserts, lists and deletes River's jobs.
	sender    *river.Client[*sql.Tx]
	lastSweep atomic.Pointer[time.Time]
}

// ticketJob is the River job that brings a ticket to a worker. It needs no arguments, since the
// ticket has its ID.
type ticketJob struct{}

// Kind implements [river.JobArgs].
func (ticketJob) Kind() string { return "hocket_ticket" }

// queueName gives each run a queue of its own, and another for its final attempts.
func queueName(run int64, final bool) string {
	if final {
		return fmt.Sprintf("run-%d-last", run)
	}
	return fmt.Sprint("run-", run)
}

var silent = slog.New(slog.DiscardHandler)

func newRiver(b *Broker) (*riverDelivery, error) {
	// Workers poll, so a notification would reach nobody. River sends one a queue in each cooldown.
	const never = 24 * time.Hour
	sender, err := river.NewClient(b.db.River(b.db.Reader), &river.Config{
		Logger: silent, MaxAttempts: 1, FetchCooldown: never, FetchPollInterval: never,
		// River would leave a job that has a time to its leader, who looks every five seconds, by its
		// machine's clock. An available one is fetched as soon as the database's clock allows.
		Hooks: []rivertype.Hook{river.HookInsertBeginFunc(func(_ context.Context, job *rivertype.JobInsertParams) error {
			if job.State == rivertype.JobStateScheduled {
				job.State = rivertype.JobStateAvailable
			}
			return nil
		})},
	})
	return &riverDelivery{broker: b, sender: sender}, err
}

func (r *riverDelivery) migrate(s session, version int) (stepped bool, err error) {
	migrator, err := rivermigrate.New(s.db.River(nil), &rivermigrate.Config{Logger: silent})
	if err != nil {
		return false, err
	}
	//nolint:staticcheck // deprecated because some steps cannot share a transaction; each has its own here
	result, err := migrator.MigrateTx(s.ctx, s.tx, rivermigrate.DirectionUp, &rivermigrate.MigrateOpts{MaxSteps: 1})
	switch {
	case err != nil:
		return false, err
	case len(result.Versions) == 0 && version == 2: // the first version with tickets
		return r.convertSchema1(s)
	}
	return len(result.Versions) > 0, nil
}

func (r *riverDelivery) push(s session, tickets []Ticket) (int64, error) {
	jobs := make([]river.InsertManyParams, len(tickets))
	for i, t := range tickets {
		// With no time at all, River would take this machine's.
		options := &river.InsertOpts{
			Queue: queueName(t.Run, t.Final), Priority: 2, Pending: t.state() == held,
			ScheduledAt: time.UnixMicro(max(t.due.UnixMicro(), 0)),
		}
		if t.isRetry() {
			options.Priority = 1
		}
		jobs[i] = river.InsertManyParams{Args: ticketJob{}, InsertOpts: options}
	}
	results, err := r.sender.InsertManyTx(s.ctx, s.tx, jobs)
	if err != nil {
		return 0, err
	}
	rows := make([][]any, len(tickets))
	for i, t := range tickets {
		rows[i] = t.row(results[i].Job.ID, t.state())
	}
	return results[0].Job.ID, s.insert("hocket_ticket", ticketColumns, rows)
}

func (r *riverDelivery) release(s session, ids []int64) error {
	for _, id := range ids {
		if _, err := r.sender.JobRetryTx(s.ctx, s.tx, id); err != nil {
			return err
		}
	}
	return nil
}

// remove leaves the jobs that a worker has fetched.
func (r *riverDelivery) remove(s session, ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := r.sender.JobDeleteManyTx(s.ctx, s.tx, river.NewJobDeleteManyParams().IDs(ids...).First(len(ids)))
	return err
}

// listJobs returns all of River's jobs that the parameters select, a page at a time.
func (r *riverDelivery) listJobs(
	ctx context.Context, params *river.JobListParams, each func([]*rivertype.JobRow) error,
) error {
	for params = params.First(pageSize); ; {
		var page *river.JobListResult
		err := r.broker.persist(ctx, func(ctx context.Context) (err error) {
			page, err = r.sender.JobList(ctx, params)
			return err
		})
		if err == nil && len(page.Jobs) > 0 {
			err = each(page.Jobs)
		}
		if err != nil || len(page.Jobs) < pageSize {
			return err
		}
		params = params.After(page.LastCursor)
	}
}

// inState selects jobs in an order that no index has, so that the database finds them by their
// state, and does not walk through all that wait.
func inState(states ...rivertype.JobState) *river.JobListParams {
	return river.NewJobListParams().States(states...).OrderBy(river.JobListOrderByScheduledAt, river.SortOrderAsc)
}

// rescue queues anew the tickets whose delivery was fetched a lease ago, by a worker that never
// claimed them.
func (r *riverDelivery) rescue(ctx context.Context) error {
	return r.listJobs(ctx, inState(rivertype.JobStateRunning), func(jobs []*rivertype.JobRow) error {
		now, err := r.broker.Now(ctx)
		if err != nil {
			return err
		}
		jobs = slices.DeleteFunc(jobs, func(job *rivertype.JobRow) bool { return now.Sub(*job.AttemptedAt) < Lease })
		if len(jobs) == 0 {
			return nil
		}
		return r.returnUnclaimed(ctx, jobs)
	})
}

// maintain sweeps once a lease. Every process sweeps, and more often they would only race for the
// same rows.
func (r *riverDelivery) maintain(ctx context.Context, now bool) error {
	if err := r.rescue(ctx); err != nil {
		return err
	}
	if last := r.lastSweep.Load(); !now && last != nil && time.Since(*last) < Lease {
		return nil
	}
	err := r.sweep(ctx)
	if err == nil {
		r.lastSweep.Store(new(time.Now()))
	}
	return err
}

// sweep deletes the deliveries that River is done with.
func (r *riverDelivery) sweep(ctx context.Context) error {
	over := inState(rivertype.JobStateCompleted, rivertype.JobStateDiscarded, rivertype.JobStateCancelled)
	return r.listJobs(ctx, over, func(jobs []*rivertype.JobRow) error {
		if err := r.returnUnclaimed(ctx, jobs); err != nil {
			return err
		}
		return r.broker.writeBulk(ctx, func(s session) error { return r.remove(s, jobIDs(jobs)) })
	})
}

// returnUnclaimed ends those of the jobs' tickets that still wait, as if their workers had given
// them back. No delivery will come for them.
func (r *riverDelivery) returnUnclaimed(ctx context.Context, jobs []*rivertype.JobRow) error {
	attempts, err := query(ctx, r.broker, (*Attempt).fields,
		"SELECT "+attemptColumns+" FROM hocket_ticket WHERE id {inList} AND worker = ''", dialect.List(jobIDs(jobs)))
	if err != nil || len(attempts) == 0 {
		return err
	}
	for i, attempt := range attempts {
		attempts[i].Worker = workerOf(jobs[slices.Index(jobIDs(jobs), attempt.ID)])
	}
	return r.broker.write(ctx, func(s session) error {
		_, err := s.complete(endAll(attempts, Returned, "its worker never started it"), "worker = ''")
		return err
	})
}

func jobIDs(jobs []*rivertype.JobRow) []int64 {
	ids := make([]int64, len(jobs))
	for i, job := range jobs {
		ids[i] = job.ID
	}
	return ids
}

func workerOf(job *rivertype.JobRow) string {
	if len(job.AttemptedBy) == 0 {
		return "0@unknown"
	}
	return job.AttemptedBy[0]
}
