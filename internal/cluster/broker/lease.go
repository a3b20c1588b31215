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

// Ending is an attempt that is over, with its worker's report, if there is one.
type Ending struct {
	Attempt
	Outcome Outcome
	Report  []byte
}

func endAll(attempts []Attempt, outcome Outcome) []Ending {
	endings := make([]Ending, len(attempts))
	for i, attempt := range attempts {
		endings[i] = Ending{Attempt: attempt, Outcome: outcome}
	}
	return endings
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

// Settle records the ends of attempts, and queues the retries that they call for. It returns the
// IDs that it accepted: the others had already been ended. Of those, the cancelled ones still get
// their reports, which hold what they had printed.
func (b *Broker) Settle(ctx context.Context, endings []Ending) (accepted map[int64]bool, err error) {
	err = b.write(ctx, func(s session) (err error) {
		accepted, err = s.settle(endings, "true")
		for _, e := range endings {
			if err == nil && !accepted[e.ID] && len(e.Report) > 0 {
				_, err = s.exec(`UPDATE hocket_attempt SET report = $4
					WHERE run = $1 AND seq = $2 AND id = $3 AND outcome = 'cancelled'`, e.Run, e.Seq, e.ID, e.Report)
			}
		}
		return err
	})
	return accepted, err
}

// settle ends those of the attempts whose tickets still meet a condition.
func (s session) settle(endings []Ending, condition string) (accepted map[int64]bool, err error) {
	// Runs are locked before tickets, and in order, as everywhere.
	var locked []int64
	for _, ending := range endings {
		if ending.limited || ending.Outcome == Lost {
			locked = append(locked, ending.Run)
		}
	}
	slices.Sort(locked)
	locked = slices.Compact(locked)
	for _, run := range locked {
		if _, err := lockIfOpen(s, run); err != nil {
			return nil, err
		}
	}
	accepted, err = s.record(endings, condition)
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
func (s session) record(endings []Ending, condition string) (accepted map[int64]bool, err error) {
	ids, byID := make([]int64, len(endings)), make(map[int64]*Ending, len(endings))
	for i := range endings {
		ids[i], byID[endings[i].ID] = endings[i].ID, &endings[i]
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
			if lost, err := s.noteLoss(e.Attempt); err != nil {
				return nil, err
			} else if !lost {
				continue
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

// noteLoss marks the attempt's run as one that has lost a worker. It reports false for an attempt
// that a worker of schema 1 has ended, which leaves the ticket behind.
func (s session) noteLoss(a Attempt) (bool, error) {
	changed, err := s.exec(`UPDATE hocket_run SET lost = true WHERE id = $1
		AND NOT EXISTS (SELECT 1 FROM hocket_attempt a WHERE a.run = $1 AND a.seq = $2 AND a.id = $3)`,
		a.Run, a.Seq, a.ID)
	return changed > 0, err
}

// Reap ends the attempts whose leases have run out. Every process that waits or works calls it now
// and then. After an outage it holds back, so that workers can hand in what they have.
func (b *Broker) Reap(ctx context.Context) error {
	attempts, err := query(ctx, b, (*Attempt).fields,
		"SELECT "+attemptColumns+" FROM hocket_ticket WHERE "+isRunning+" AND "+isExpired)
	if err != nil || len(attempts) == 0 || b.recovering() {
		return err
	}
	return b.write(ctx, func(s session) error {
		_, err := s.settle(endAll(attempts, Lost), isExpired)
		return err
	})
}

// Running returns the attempts of a run whose leases hold, by job.
func (b *Broker) Running(ctx context.Context, run int64) ([]Attempt, error) {
	return query(ctx, b, (*Attempt).fields,
		"SELECT "+attemptColumns+" FROM hocket_ticket WHERE run = $1 AND "+isHeld+" ORDER BY seq, id", run)
}
