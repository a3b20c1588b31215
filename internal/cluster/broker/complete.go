package broker

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hocket-dev/hocket/internal/cluster/broker/dialect"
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
	// Reason says why it ended, where the outcome and the report do not.
	Reason string
}

func endAll(attempts []Attempt, outcome Outcome, reason string) []Completion {
	completions := make([]Completion, len(attempts))
	for i, attempt := range attempts {
		completions[i] = Completion{Attempt: attempt, Outcome: outcome, Reason: reason}
	}
	return completions
}

// Complete records the ends of attempts, and queues the retries that they call for. It returns the
// IDs of those that others had ended, each with the outcome that it has instead.
func (b *Broker) Complete(ctx context.Context, completions []Completion) (refused map[int64]Outcome, err error) {
	var accepted map[int64]bool
	err = b.write(ctx, func(s session) (err error) {
		accepted, err = s.complete(completions, "true")
		return err
	})
	refused = map[int64]Outcome{}
	for _, c := range completions {
		if err != nil || accepted[c.ID] {
			continue
		}
		var outcome Outcome
		err = b.write(ctx, func(s session) (err error) {
			outcome, err = s.completeLate(c)
			return err
		})
		if outcome != c.Outcome {
			refused[c.ID] = outcome
		}
	}
	return refused, err
}

// completeLate is for an attempt whose ticket is gone, and returns the outcome that it is left with.
// A cancelled one still gets its report, which holds what it had printed.
func (s session) completeLate(c Completion) (Outcome, error) {
	outcome, err := s.reclaim(c.Attempt)
	switch {
	case err != nil:
	case outcome == "":
		_, err = s.complete([]Completion{c}, "true")
		outcome = c.Outcome
	case outcome == Cancelled && len(c.Report) > 0:
		_, err = s.exec("UPDATE hocket_attempt SET report = $4 WHERE "+isRecord, c.Run, c.Seq, c.ID, c.Report)
	}
	return outcome, err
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

// isRecord finds the row of an attempt in hocket_attempt.
const isRecord = "run = $1 AND seq = $2 AND id = $3"

var recordedColumns = []string{"run", "seq", "id", "counts", "outcome", "worker", "started", "ended", "report", "reason"}

// endedTicket has the times of a ticket that has been deleted.
type endedTicket struct{ id, started, now int64 }

func (t *endedTicket) fields() []any { return []any{&t.id, &t.started, &t.now} }

// record replaces tickets by records, and by the tickets of their retries.
func (s session) record(completions []Completion, condition string) (accepted map[int64]bool, err error) {
	ids, byID := make(dialect.List, len(completions)), make(map[int64]*Completion, len(completions))
	for i := range completions {
		ids[i], byID[completions[i].ID] = completions[i].ID, &completions[i]
	}
	deleted, err := deleteReturning(s, (*endedTicket).fields, "id, coalesce(started, {now}), {now}",
		"hocket_ticket WHERE id {inList} AND "+condition, ids)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(deleted, func(a, b endedTicket) int { return cmp.Compare(a.id, b.id) }) // retries keep their order
	accepted = make(map[int64]bool, len(deleted))
	var rows [][]any
	var retries []Ticket
	for _, ticket := range deleted {
		c := byID[ticket.id]
		accepted[c.ID] = true
		next, again := c.next(c.Outcome, time.UnixMicro(ticket.now))
		counts := !again && c.counts(c.Outcome)
		row := []any{c.Run, c.Seq, c.ID, counts, string(c.Outcome), c.Worker, ticket.started, ticket.now, c.Report, shortened(c.Reason)}
		if c.Outcome == Lost {
			if err := s.recordLoss(row, next, again); err != nil {
				return nil, err
			}
			continue
		}
		rows = append(rows, row)
		if again {
			retries = append(retries, next)
		}
	}
	if err := s.insert("hocket_attempt", recordedColumns, rows); err != nil {
		return nil, err
	}
	_, err = s.enqueue(retries)
	return accepted, err
}

// recordLoss stores the row of a lost attempt with the ID of its retry, for [session.reclaim].
func (s session) recordLoss(row []any, next Ticket, again bool) (err error) {
	if _, err := s.exec("UPDATE hocket_run SET lost = true WHERE id = $1", next.Run); err != nil {
		return err
	}
	var successor int64
	if again {
		successor, err = s.enqueue([]Ticket{next})
		if err != nil {
			return err
		}
	}
	return s.insert("hocket_attempt", append(slices.Clip(recordedColumns), "successor"), [][]any{append(row, successor)})
}
