package broker

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/hocket-dev/hocket/internal/cluster/broker/dialect"
)

// ShortestLease leaves room for a late renewal, and for [reaper] to make sure.
const ShortestLease = 3 * Beat

// Conditions on a row of hocket_ticket. A run's lease is in nanoseconds.
const (
	leaseMicros = "(SELECT lease / 1000 FROM hocket_run r WHERE r.id = hocket_ticket.run)"
	isExpired   = "renewed < {now} - " + leaseMicros
)

// Renew extends the leases of attempts, also where one has run out and no other worker has taken its
// job. It returns the IDs of the rest, each with the outcome that it has been given.
func (b *Broker) Renew(ctx context.Context, attempts []Attempt) (ended map[int64]Outcome, err error) {
	ids := idsOf(attempts)
	renewed, err := b.exec(ctx, "UPDATE hocket_ticket SET renewed = {now} WHERE id {inList}", ids)
	if err != nil || int(renewed) == len(ids) {
		return nil, err
	}
	kept, err := query(ctx, b, itself[int64], "SELECT id FROM hocket_ticket WHERE id {inList} ORDER BY id", ids)
	if err != nil {
		return nil, err
	}
	missing := map[int64][]Attempt{}
	for _, a := range attempts {
		if _, isKept := slices.BinarySearch(kept, a.ID); !isKept {
			missing[a.Run] = append(missing[a.Run], a)
		}
	}
	ended = map[int64]Outcome{}
	for _, attempts := range missing {
		if err := b.reclaimAll(ctx, attempts, ended); err != nil {
			return nil, err
		}
	}
	return ended, nil
}

// reclaimAll is for attempts of one run that have no ticket, and adds to ended those that stay so. As
// a rule their worker has just completed them, which one query shows.
func (b *Broker) reclaimAll(ctx context.Context, attempts []Attempt, ended map[int64]Outcome) error {
	seqs := make(dialect.List, len(attempts))
	for i, a := range attempts {
		seqs[i] = int64(a.Seq)
	}
	records, err := query(ctx, b, func(r *Record) []any { return []any{&r.ID, &r.Outcome} },
		"SELECT id, outcome FROM hocket_attempt WHERE run = $2 AND seq {inList}", seqs, attempts[0].Run)
	if err != nil {
		return err
	}
	recorded := map[int64]Outcome{}
	for _, record := range records {
		recorded[record.ID] = record.Outcome
	}
	for _, a := range attempts {
		outcome := recorded[a.ID]
		if outcome == Lost || outcome == "" {
			err := b.write(ctx, func(s session) (err error) {
				outcome, err = s.reclaim(a)
				return err
			})
			if err != nil {
				return err
			}
		}
		if outcome != "" {
			ended[a.ID] = outcome
		}
	}
	return nil
}

func idsOf(attempts []Attempt) dialect.List {
	ids := make(dialect.List, len(attempts))
	for i, attempt := range attempts {
		ids[i] = attempt.ID
	}
	return ids
}

// reclaim undoes the loss of an attempt whose worker lives after all, unless another has its retry. It
// returns the outcome that the attempt is left with, or none if it has its ticket again.
func (s session) reclaim(a Attempt) (Outcome, error) {
	open, err := lockIfOpen(s, a.Run)
	if err != nil {
		return "", err
	}
	var outcome Outcome
	var successor int64
	var now Time
	err = s.row("SELECT outcome, successor, {now} FROM hocket_attempt WHERE "+isRecord, a.Run, a.Seq, a.ID).
		Scan(&outcome, &successor, &now)
	if errors.Is(err, sql.ErrNoRows) {
		return s.unrecorded(a)
	}
	if err != nil || !open || successor == 0 {
		return outcome, err
	}
	waited, err := s.exec("DELETE FROM hocket_ticket WHERE id = $1 AND worker IN ('', $2)", successor, a.Worker)
	if err != nil || waited == 0 {
		return outcome, err
	}
	if err := s.delivery.remove(s, []int64{successor}); err != nil {
		return outcome, err
	}
	if _, err := s.exec("DELETE FROM hocket_attempt WHERE "+isRecord, a.Run, a.Seq, a.ID); err != nil {
		return outcome, err
	}
	a.Spec = nil // the job has it
	return "", s.insertRunning(a, now.Time)
}

// unrecorded is [session.reclaim] for an attempt with no record. Either it has just been reclaimed,
// or its run has been pruned.
func (s session) unrecorded(a Attempt) (Outcome, error) {
	var reclaimed bool
	err := s.row("SELECT count(*) > 0 FROM hocket_ticket WHERE id = $1", a.ID).Scan(&reclaimed)
	if err != nil || reclaimed {
		return "", err
	}
	return Cancelled, nil
}

// Running returns the attempts of a run whose leases hold, by job.
func (b *Broker) Running(ctx context.Context, run int64) ([]Attempt, error) {
	return query(ctx, b, (*Attempt).fields,
		"SELECT "+attemptColumns+" FROM hocket_ticket WHERE run = $1 AND "+isRunning+" AND NOT ("+isExpired+") ORDER BY seq, id", run)
}
