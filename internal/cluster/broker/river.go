package broker

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// delivery is the River job that brings a ticket to a worker. It needs no arguments, since the
// ticket has its ID.
type delivery struct{}

// Kind implements [river.JobArgs].
func (delivery) Kind() string { return "hocket_ticket" }

// queueName gives each run a queue of its own, and another for its final attempts.
func queueName(run int64, final bool) string {
	if final {
		return fmt.Sprintf("run-%d-last", run)
	}
	return fmt.Sprint("run-", run)
}

var silent = slog.New(slog.DiscardHandler)

// newSender returns the client through which a broker inserts, lists and deletes deliveries.
func (b *Broker) newSender() (*river.Client[*sql.Tx], error) {
	// Workers poll, so a notification would reach nobody. River sends one a queue in each cooldown.
	const never = 24 * time.Hour
	return river.NewClient(b.newDriver(b.reader), &river.Config{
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
}

// send inserts a delivery for each ticket, and returns their IDs.
func (s session) send(tickets []Ticket) ([]int64, error) {
	if len(tickets) == 0 {
		return nil, nil
	}
	jobs := make([]river.InsertManyParams, len(tickets))
	for i, t := range tickets {
		// With no time at all, River would take this machine's.
		options := &river.InsertOpts{
			Queue: queueName(t.Run, t.Final), Priority: 2, Pending: t.state() == held,
			ScheduledAt: time.UnixMicro(max(t.due.UnixMicro(), 0)),
		}
		if t.again || t.Failures > 0 {
			options.Priority = 1 // before the jobs that have had no attempt
		}
		jobs[i] = river.InsertManyParams{Args: delivery{}, InsertOpts: options}
	}
	results, err := s.sender.InsertManyTx(s.ctx, s.tx, jobs)
	ids := make([]int64, len(results))
	for i, result := range results {
		ids[i] = result.Job.ID
	}
	return ids, err
}

// sendHeld makes the deliveries of held tickets available.
func (s session) sendHeld(ids []int64) error {
	for _, id := range ids {
		if _, err := s.sender.JobRetryTx(s.ctx, s.tx, id); err != nil {
			return err
		}
	}
	return nil
}

// unsend deletes deliveries, but for those that a worker has fetched.
func (s session) unsend(ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := s.sender.JobDeleteManyTx(s.ctx, s.tx, river.NewJobDeleteManyParams().IDs(ids...).First(len(ids)))
	return err
}

// listJobs returns all of River's jobs that the parameters select, a page at a time.
func (b *Broker) listJobs(
	ctx context.Context, params *river.JobListParams, each func([]*rivertype.JobRow) error,
) error {
	for params = params.First(pageSize); ; {
		var page *river.JobListResult
		err := b.persist(ctx, func(ctx context.Context) (err error) {
			page, err = b.sender.JobList(ctx, params)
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
func (b *Broker) rescue(ctx context.Context) error {
	return b.listJobs(ctx, inState(rivertype.JobStateRunning), func(jobs []*rivertype.JobRow) error {
		now, err := b.Now(ctx)
		if err != nil {
			return err
		}
		jobs = slices.DeleteFunc(jobs, func(job *rivertype.JobRow) bool { return now.Sub(*job.AttemptedAt) < Lease })
		if len(jobs) == 0 {
			return nil
		}
		return b.returnUnclaimed(ctx, jobs)
	})
}

// sweepIfDue sweeps once a lease. Every process sweeps, and more often they would only race for the
// same rows.
func (b *Broker) sweepIfDue(ctx context.Context) error {
	if last := b.lastSweep.Load(); last != nil && time.Since(*last) < Lease {
		return nil
	}
	err := b.sweep(ctx)
	if err == nil {
		b.lastSweep.Store(new(time.Now()))
	}
	return err
}

// sweep deletes the deliveries that River is done with.
func (b *Broker) sweep(ctx context.Context) error {
	over := inState(rivertype.JobStateCompleted, rivertype.JobStateDiscarded, rivertype.JobStateCancelled)
	return b.listJobs(ctx, over, func(jobs []*rivertype.JobRow) error {
		if err := b.returnUnclaimed(ctx, jobs); err != nil {
			return err
		}
		return b.writeBulk(ctx, func(s session) error { return s.unsend(idsOf(jobs)) })
	})
}

// returnUnclaimed ends those of the jobs' tickets that still wait, as if their workers had given
// them back. No delivery will come for them.
func (b *Broker) returnUnclaimed(ctx context.Context, jobs []*rivertype.JobRow) error {
	attempts, err := query(ctx, b, (*Attempt).fields,
		"SELECT "+attemptColumns+" FROM hocket_ticket WHERE id {inList} AND worker = ''", b.list(idsOf(jobs)))
	if err != nil || len(attempts) == 0 {
		return err
	}
	for i, attempt := range attempts {
		attempts[i].Worker = workerOf(jobs[slices.Index(idsOf(jobs), attempt.ID)])
	}
	return b.write(ctx, func(s session) error {
		_, err := s.complete(endAll(attempts, Returned), "worker = ''")
		return err
	})
}

func idsOf(jobs []*rivertype.JobRow) []int64 {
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
