package broker

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// Under schema 1 there were no tickets. A River job of this kind had one as its arguments, and the
// last renewal of its lease as its time.
const schema1Kind = "hocket"

// convertSchema1 makes tickets of a page of such jobs, and reports whether it found any. They may be
// millions, so each page has a transaction of its own.
func (r *riverDelivery) convertSchema1(s session) (found bool, err error) {
	deleted, err := r.sender.JobDeleteManyTx(s.ctx, s.tx, river.NewJobDeleteManyParams().Kinds(schema1Kind).First(pageSize))
	if err != nil {
		return false, err
	}
	if len(deleted.Jobs) > 0 {
		return true, s.ticketSchema1(deleted.Jobs)
	}
	// River deletes no running job. Those are left to its leader, and then to [riverDelivery.sweep].
	running, err := r.sender.JobListTx(s.ctx, s.tx, inState(rivertype.JobStateRunning).Kinds(schema1Kind).First(MostSlots))
	if err != nil {
		return false, err
	}
	return false, s.ticketSchema1(running.Jobs)
}

// ticketSchema1 drops the jobs of runs that are closed. One that had started gets a lease that
// nobody renews, unless its end is on record.
func (s session) ticketSchema1(jobs []*rivertype.JobRow) error {
	slices.SortFunc(jobs, func(a, b *rivertype.JobRow) int { return cmp.Compare(a.ID, b.ID) })
	open, err := collect(s, itself[int64], "SELECT id FROM hocket_run WHERE verdict = ''")
	if err != nil {
		return err
	}
	var waiting []Ticket
	for _, job := range jobs {
		ticket, err := schema1Ticket(job)
		switch {
		case err != nil:
			return err
		case !slices.Contains(open, ticket.Run):
		case job.AttemptedAt == nil:
			waiting = append(waiting, ticket)
		default:
			attempt := Attempt{Ticket: ticket, ID: job.ID, Worker: workerOf(job), Started: Time{*job.AttemptedAt}}
			if err := s.insertRunning(attempt, *job.AttemptedAt); err != nil {
				return err
			}
		}
	}
	_, err = s.exec(`DELETE FROM hocket_ticket WHERE ` + isRunning + ` AND EXISTS (SELECT 1 FROM hocket_attempt a
		WHERE a.run = hocket_ticket.run AND a.seq = hocket_ticket.seq AND a.id = hocket_ticket.id)`)
	if err == nil {
		_, err = s.enqueue(waiting)
	}
	return err
}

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
	t.Final, t.again, t.due = t.isFinal(), t.Failures+t.Losses > 0, job.ScheduledAt
	return t, err
}
