package broker

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// Under schema 1 there were no tickets. A River job of this kind had one as its arguments, and the
// last renewal of its lease as its time.
const schema1Kind = "hocket"

func isOfSchema1(job *rivertype.JobRow) bool { return job.Kind == schema1Kind }

func schema1Ticket(job *rivertype.JobRow) (Ticket, error) {
	var args struct {
		Run                   int64
		Seq, Failures, Losses int
		Spec                  json.RawMessage
		Retries
	}
	err := json.Unmarshal(job.EncodedArgs, &args)
	t := Ticket{Run: args.Run, Seq: args.Seq, Retries: args.Retries, Failures: args.Failures, Losses: args.Losses}
	if t.Attempts == 0 {
		t.Spec = args.Spec
	}
	t.LastChance, t.again, t.due = t.onLastChance(), t.Failures+t.Losses > 0, job.ScheduledAt
	return t, err
}

// adopt makes tickets of the attempts of schema 1. It is no step of the migration, because they may
// be millions, and because a process of that release can add more until it ends. Each of its
// transactions leaves every attempt in one form or the other.
func (b *Broker) adopt(ctx context.Context) error {
	var some *river.JobListResult
	err := b.persist(ctx, func(ctx context.Context) (err error) {
		some, err = b.sender.JobList(ctx, river.NewJobListParams().Kinds(schema1Kind).First(1).
			OrderBy(river.JobListOrderByScheduledAt, river.SortOrderAsc))
		return err
	})
	if err != nil || len(some.Jobs) == 0 {
		return err
	}
	err = b.listJobs(ctx, inState(rivertype.JobStateRunning), func(jobs []*rivertype.JobRow) error {
		jobs = slices.DeleteFunc(jobs, func(job *rivertype.JobRow) bool { return !isOfSchema1(job) })
		return b.write(ctx, func(s session) error { return s.adopt(jobs) })
	})
	for left := true; left && err == nil; {
		err = b.writeBulk(ctx, func(s session) error {
			// River would skip the jobs that another process is adopting, and this one would finish early.
			if _, err := s.exec("{lockSchema}"); err != nil {
				return err
			}
			deleted, err := s.sender.JobDeleteManyTx(s.ctx, s.tx,
				river.NewJobDeleteManyParams().Kinds(schema1Kind).First(pageSize))
			if err != nil {
				return err
			}
			left = len(deleted.Jobs) == pageSize
			return s.adopt(deleted.Jobs)
		})
	}
	return err
}

// adopt drops the jobs of runs that are closed.
func (s session) adopt(jobs []*rivertype.JobRow) error {
	slices.SortFunc(jobs, func(a, b *rivertype.JobRow) int { return cmp.Compare(a.ID, b.ID) })
	var tickets []Ticket
	open := map[int64]bool{}
	for _, job := range jobs {
		ticket, err := schema1Ticket(job)
		if _, known := open[ticket.Run]; !known && err == nil {
			open[ticket.Run], err = lockIfOpen(s, ticket.Run)
		}
		switch {
		case err != nil, !open[ticket.Run]:
		case job.AttemptedAt == nil:
			tickets = append(tickets, ticket)
		default:
			err = s.adoptRunning(job, ticket)
		}
		if err != nil {
			return err
		}
	}
	_, err := s.enqueue(tickets)
	return err
}

// adoptRunning gives an attempt a lease that nobody renews. If its worker lives, that worker records
// its end first, and the lease then runs out to no effect.
func (s session) adoptRunning(job *rivertype.JobRow, ticket Ticket) error {
	var known bool
	err := s.row(`SELECT EXISTS (SELECT 1 FROM hocket_ticket WHERE id = $1)
		OR EXISTS (SELECT 1 FROM hocket_attempt WHERE run = $2 AND seq = $3 AND id = $1)`,
		job.ID, ticket.Run, ticket.Seq).Scan(&known)
	if err != nil || known {
		return err
	}
	started := job.AttemptedAt.UnixMicro()
	row := append(ticket.row(job.ID, running), workerOf(job), started, max(started, job.ScheduledAt.UnixMicro()))
	columns := slices.Concat(ticketColumns, []string{"worker", "started", "renewed"})
	return s.insert("hocket_ticket", columns, [][]any{row})
}
