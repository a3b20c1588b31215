package broker

import (
	"context"
	"slices"
	"time"

	"github.com/hocket-dev/hocket/internal/cluster/broker/dialect"
)

// Ticket asks for one attempt at a job. Its row lasts until the attempt ends, and is its lease.
type Ticket struct {
	Run int64
	Seq int
	// Spec, if set, is given to the worker in place of the job's own.
	Spec []byte
	Retries
	// Failures and Losses count the attempts before this one.
	Failures, Losses int
	// Final says that the job has lost a worker before, and fails if it loses this one.
	Final bool

	// limited says that the run has a MaxRunning.
	limited bool
	// again says that the ticket takes the place of one that has just ended.
	again bool
	// due is when the attempt may start, by the database's clock. If it is zero, that is at once.
	due time.Time
}

// Attempt is a ticket that a worker has taken. Its ID is unique in the broker.
type Attempt struct {
	Ticket
	ID      int64
	Worker  string
	Started Time
}

const attemptColumns = "id, run, seq, attempts, backoff, failures, losses, last_chance, limited, worker, started"

// specColumn is what the worker of an attempt is given.
const specColumn = `coalesce(spec,
	(SELECT j.spec FROM hocket_job j WHERE j.run = hocket_ticket.run AND j.seq = hocket_ticket.seq))`

func (a *Attempt) fieldsWithSpec() []any { return append(a.fields(), &a.Spec) }

func (a *Attempt) fields() []any {
	return []any{
		&a.ID, &a.Run, &a.Seq, &a.Attempts, &a.Backoff, &a.Failures, &a.Losses, &a.Final, &a.limited,
		&a.Worker, &a.Started,
	}
}

// The states of a ticket. They are stored, so their text never changes.
const (
	// held: its run has as many tickets in the other states as it may have running.
	held = "held"
	// waiting and waitingLast: a worker may take it. The second is for a final attempt.
	waiting     = "waiting"
	waitingLast = "last"
	running     = "running"
)

// Conditions on tickets. Those that name no state list all, so that the index serves.
const (
	isRunning  = "state = 'running'"
	isAdmitted = "state IN ('waiting', 'last', 'running')"
	isAnyState = "state IN ('held', 'waiting', 'last', 'running')"
)

func (t Ticket) state() string {
	switch {
	case t.limited && !t.again:
		return held
	case t.Final:
		return waitingLast
	}
	return waiting
}

// isRetry tells whether the ticket goes before the jobs that have had no attempt.
func (t Ticket) isRetry() bool { return t.again || t.Failures > 0 }

var ticketColumns = []string{
	"id", "state", "run", "seq", "due", "attempts", "backoff", "failures", "losses", "last_chance", "limited", "spec",
}

func (t Ticket) row(id int64, state string) []any {
	return []any{
		id, state, t.Run, t.Seq, max(t.due.UnixMicro(), 0), t.Attempts, int64(t.Backoff), t.Failures, t.Losses,
		t.Final, t.limited, t.Spec,
	}
}

// insertRunning stores the ticket of an attempt that is under way, with a lease from renewed on.
func (s session) insertRunning(a Attempt, renewed time.Time) error {
	row := append(a.row(a.ID, running), a.Worker, a.Started.UnixMicro(), renewed.UnixMicro())
	return s.insert("hocket_ticket", slices.Concat(ticketColumns, []string{"worker", "started", "renewed"}), [][]any{row})
}

// enqueueFor stores new tickets of one run, which the transaction has locked. It returns the ID of
// the first.
func (s session) enqueueFor(run Run, tickets []Ticket) (int64, error) {
	for i := range tickets {
		tickets[i].Run, tickets[i].Retries, tickets[i].limited = run.ID, run.Retries, run.MaxRunning > 0
	}
	first, err := s.enqueue(tickets)
	if err == nil && run.MaxRunning > 0 {
		err = s.admit(run.ID)
	}
	return first, err
}

// enqueue is [delivery.push] for any number of tickets. Those that are held need [session.admit].
func (s session) enqueue(tickets []Ticket) (first int64, err error) {
	if len(tickets) == 0 {
		return 0, nil
	}
	return s.delivery.push(s, tickets)
}

// admit lets held tickets of a run be delivered, as far as its MaxRunning allows. The transaction
// must have locked the run, or two could give away the same place.
func (s session) admit(run int64) error {
	var room int
	err := s.row("SELECT coalesce((SELECT max_running - (SELECT count(*) FROM hocket_ticket WHERE run = $1 AND "+
		isAdmitted+") FROM hocket_run WHERE id = $1 AND max_running > 0), 0)", run).Scan(&room)
	if err != nil || room <= 0 {
		return err
	}
	ids, err := collect(s, itself[int64],
		"SELECT id FROM hocket_ticket WHERE state = 'held' AND run = $1 ORDER BY due, id LIMIT $2", run, room)
	if err != nil || len(ids) == 0 {
		return err
	}
	_, err = s.exec("UPDATE hocket_ticket SET state = CASE WHEN last_chance THEN 'last' ELSE 'waiting' END "+
		"WHERE id {inList}", dialect.List(ids))
	if err != nil {
		return err
	}
	return s.delivery.release(s, ids)
}

// Enqueue asks for one attempt at a job of a run, and returns its ID.
func (b *Broker) Enqueue(ctx context.Context, run Run, ticket Ticket) (id int64, err error) {
	err = b.write(ctx, func(s session) (err error) {
		err = holdOpen(s, run.ID)
		if err == nil {
			id, err = s.enqueueFor(run, []Ticket{ticket})
		}
		return err
	})
	return id, err
}

// Pending returns the ID of an attempt for each job of a run that has one waiting or running.
func (b *Broker) Pending(ctx context.Context, run int64) (map[int]int64, error) {
	attempts, err := query(ctx, b, (*Attempt).fields,
		"SELECT "+attemptColumns+" FROM hocket_ticket WHERE run = $1 AND "+isAnyState, run)
	ids := map[int]int64{}
	for _, attempt := range attempts {
		ids[attempt.Seq] = attempt.ID
	}
	return ids, err
}
