package broker

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

// Outcome is how an attempt ended.
type Outcome string

// The outcomes. They are stored, so their text never changes.
const (
	Done   Outcome = "done"
	Failed Outcome = "failed"
	// Lost: its lease ran out.
	Lost Outcome = "lost"
	// Returned: its worker gave it back, through no fault of the job.
	Returned  Outcome = "returned"
	Cancelled Outcome = "cancelled"
)

// Completion is an attempt that is over, with its worker's report, if there is one.
type Completion struct {
	Attempt
	Outcome Outcome
	Report  []byte
}

func endAll(attempts []Attempt, outcome Outcome) []Completion {
	completions := make([]Completion, len(attempts))
	for i, attempt := range attempts {
		completions[i] = Completion{Attempt: attempt, Outcome: outcome}
	}
	return completions
}

var (
	isExpired = fmt.Sprintf("renewed < {now} - %d", Lease.Microseconds())
	isHeld    = isRunning + " AND NOT " + isExpired
)

// Renew extends the leases of attempts, and returns those that had not been ended by others. They
// last for at least a [Lease] from asked.
func (b *Broker) Renew(ctx context.Context, ids []int64) (kept []int64, asked time.Time, err error) {
	err = b.persist(ctx, func(ctx context.Context) (err error) {
		asked = time.Now()
		kept, err = collect(b.on(ctx, b.writer), itself[int64],
			"UPDATE hocket_ticket SET renewed = {now} WHERE id {inList} RETURNING id", b.list(ids))
		return err
	})
	return kept, asked, err
}

// Complete records the ends of attempts, and queues the retries that they call for. It returns the
// IDs that it accepted: the others had already been ended. Of those, the cancelled ones still get
// their reports, which hold what they had printed.
func (b *Broker) Complete(ctx context.Context, completions []Completion) (accepted map[int64]bool, err error) {
	err = b.write(ctx, func(s session) (err error) {
		accepted, err = s.complete(completions, "true")
		for _, e := range completions {
			if err == nil && !accepted[e.ID] && len(e.Report) > 0 {
				_, err = s.exec(`UPDATE hocket_attempt SET report = $4
					WHERE run = $1 AND seq = $2 AND id = $3 AND outcome = 'cancelled'`, e.Run, e.Seq, e.ID, e.Report)
			}
		}
		return err
	})
	return accepted, err
}

// complete ends those of the attempts whose tickets still meet a condition.
func (s session) complete(completions []Completion, condition string) (accepted map[int64]bool, err error) {
	// Runs are locked before tickets, and in order, as everywhere.
	var locked []int64
	for _, completion := range completions {
		if completion.limited || completion.Outcome == Lost {
			locked = append(locked, completion.Run)
		}
	}
	slices.Sort(locked)
	locked = slices.Compact(locked)
	for _, run := range locked {
		if _, err := lockIfOpen(s, run); err != nil {
			return nil, err
		}
	}
	accepted, err = s.record(completions, condition)
	if err != nil {
		return nil, err
	}
	for _, run := range locked {
		if err := s.admit(run); err != nil {
			return nil, err
		}
	}
	return accepted, nil
}

var recordedColumns = []string{"run", "seq", "id", "counts", "outcome", "worker", "started", "ended", "report"}

// record replaces tickets by records, and by the tickets of their retries.
func (s session) record(completions []Completion, condition string) (accepted map[int64]bool, err error) {
	ids, byID := make([]int64, len(completions)), make(map[int64]*Completion, len(completions))
	for i := range completions {
		ids[i], byID[completions[i].ID] = completions[i].ID, &completions[i]
	}
	deleted, err := collect(s, func(d *[3]int64) []any { return []any{&d[0], &d[1], &d[2]} },
		"DELETE FROM hocket_ticket WHERE id {inList} AND "+condition+" RETURNING id, coalesce(started, {now}), {now}",
		s.list(ids))
	if err != nil {
		return nil, err
	}
	slices.SortFunc(deleted, func(a, b [3]int64) int { return cmp.Compare(a[0], b[0]) }) // retries keep their order
	accepted = make(map[int64]bool, len(deleted))
	var rows [][]any
	var tickets []Ticket
	for _, row := range deleted {
		e, started, now := byID[row[0]], row[1], row[2]
		if e.Outcome == Lost {
			if _, err := s.exec("UPDATE hocket_run SET lost = true WHERE id = $1", e.Run); err != nil {
				return nil, err
			}
		}
		next, again := e.next(e.Outcome, time.UnixMicro(now))
		accepted[e.ID] = true
		if again {
			tickets = append(tickets, next)
		}
		counts := !again && e.counts(e.Outcome)
		rows = append(rows, []any{e.Run, e.Seq, e.ID, counts, string(e.Outcome), e.Worker, started, now, e.Report})
	}
	if err := s.insert("hocket_attempt", recordedColumns, rows); err != nil {
		return nil, err
	}
	_, err = s.enqueue(tickets)
	return accepted, err
}

// reap ends the attempts whose leases have run out. After an outage it holds back, so that workers
// can hand in what they have.
func (b *Broker) reap(ctx context.Context) error {
	attempts, err := query(ctx, b, (*Attempt).fields,
		"SELECT "+attemptColumns+" FROM hocket_ticket WHERE "+isRunning+" AND "+isExpired)
	if err != nil || len(attempts) == 0 || b.recovering() {
		return err
	}
	return b.write(ctx, func(s session) error {
		_, err := s.complete(endAll(attempts, Lost), isExpired)
		return err
	})
}

// Running returns the attempts of a run whose leases hold, by job.
func (b *Broker) Running(ctx context.Context, run int64) ([]Attempt, error) {
	return query(ctx, b, (*Attempt).fields,
		"SELECT "+attemptColumns+" FROM hocket_ticket WHERE run = $1 AND "+isHeld+" ORDER BY seq, id", run)
}
