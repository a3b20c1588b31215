package broker

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
)

// Conditions on a row of hocket_job, and on one of hocket_attempt. The run is $1.
const (
	isUnfinished = "NOT " + hasResult + " AND seq NOT IN (SELECT seq FROM hocket_ticket WHERE run = $1 AND " + isAnyState + ")"
	isFailure    = "run = $1 AND counts AND outcome <> 'done'"
)

// reopen locks a run, and takes back any verdict but success. It returns the verdict that the run
// had, or that it was to get back after some single jobs.
func (s session) reopen(run int64) (was Verdict, err error) {
	if _, err := s.exec("UPDATE hocket_run SET lost = lost WHERE id = $1", run); err != nil {
		return "", err
	}
	var verdict, closesAs Verdict
	var clearing bool
	err = s.row("SELECT verdict, closes_as, clearing FROM hocket_run WHERE id = $1", run).Scan(&verdict, &closesAs, &clearing)
	switch {
	case errors.Is(err, sql.ErrNoRows), clearing:
		return "", ErrClosed
	case err != nil, verdict == RunDone, verdict == "" && closesAs == "":
		return "", err
	}
	_, err = s.exec(`UPDATE hocket_run SET verdict = '', closes_as = '', summary = NULL, closed = NULL, driven = 0,
		reopened = {now} WHERE id = $1`, run)
	return cmp.Or(verdict, closesAs), err
}

// Reopen takes back a run's verdict and the results of its failed jobs. Those, and the jobs that
// were cancelled, can then be released again.
func (b *Broker) Reopen(ctx context.Context, run int64) error {
	if err := b.clear(ctx, run); err != nil {
		return err
	}
	return b.write(ctx, func(s session) error {
		was, err := s.reopen(run)
		if err != nil {
			return err
		}
		_, err = s.exec("UPDATE hocket_job SET queued = false WHERE run = $1 AND seq IN "+
			"(SELECT seq FROM hocket_attempt WHERE "+isFailure+")", run)
		if err != nil {
			return err
		}
		// A job that fails between the two statements is still queued, and keeps its result.
		_, err = s.exec("UPDATE hocket_attempt SET counts = false WHERE "+isFailure+" AND seq IN "+
			"(SELECT seq FROM hocket_job WHERE run = $1 AND NOT queued)", run)
		if err == nil && was != "" {
			_, err = s.exec("UPDATE hocket_job SET queued = false WHERE run = $1 AND "+isUnfinished, run)
		}
		return err
	})
}

// Retry queues some jobs of a run again: all of them or, if one has neither failed nor been
// cancelled, none. A run that had a verdict gets it back once they are over, if other jobs are left.
func (b *Broker) Retry(ctx context.Context, run Run, seqs []int) error {
	if err := b.clear(ctx, run.ID); err != nil {
		return err
	}
	return b.write(ctx, func(s session) error {
		was, err := s.reopen(run.ID)
		if err != nil {
			return err
		}
		for _, seq := range seqs {
			if err := s.takeBackResult(run.ID, seq, was != ""); err != nil {
				return err
			}
		}
		if was != "" {
			if _, err := s.exec("UPDATE hocket_run SET closes_as = $2 WHERE id = $1", run.ID, string(was)); err != nil {
				return err
			}
			// Otherwise a follower would release the jobs that --halt had held back.
			if _, err := s.exec("UPDATE hocket_job SET queued = true WHERE run = $1 AND NOT queued", run.ID); err != nil {
				return err
			}
		}
		for page := range slices.Chunk(seqs, pageSize) {
			if _, err := s.enqueueFor(run, ticketsOf(page)); err != nil {
				return err
			}
		}
		return nil
	})
}

// takeBackResult readies a job for a retry, or says why it cannot have one.
func (s session) takeBackResult(run int64, seq int, wasClosed bool) error {
	failed, err := s.exec("UPDATE hocket_attempt SET counts = false WHERE "+isFailure+" AND seq = $2", run, seq)
	if err != nil || failed > 0 {
		return err
	}
	var succeeded, unfinished bool
	err = s.row("SELECT "+hasResult+", "+isUnfinished+" FROM hocket_job WHERE run = $1 AND seq = $2", run, seq).
		Scan(&succeeded, &unfinished)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return fmt.Errorf("run %d has no job %d, so nothing was retried", run, seq)
	case err != nil:
		return err
	case succeeded:
		return fmt.Errorf("job %d has succeeded, so nothing was retried; to repeat it, submit it anew", seq)
	case !unfinished || !wasClosed:
		return fmt.Errorf("job %d is still waiting or running, so nothing was retried", seq)
	}
	return nil
}

// closeAgain gives their verdicts back to the runs whose single retries are over.
func (b *Broker) closeAgain(ctx context.Context) error {
	const isOver = "closes_as <> '' AND NOT EXISTS (SELECT 1 FROM hocket_ticket WHERE run = hocket_run.id AND " + isAnyState + ")"
	runs, err := query(ctx, b, itself[int64], "SELECT id FROM hocket_run WHERE "+isOver)
	for i := 0; i < len(runs) && err == nil; i++ {
		err = b.write(ctx, func(s session) error {
			if _, err := lockIfOpen(s, runs[i]); err != nil {
				return err
			}
			_, err := s.exec(`UPDATE hocket_run SET verdict = closes_as, closed = {now} WHERE id = $1 AND `+isOver+`
				AND NOT (sealed AND jobs = (SELECT count(*) FROM hocket_attempt WHERE run = $1 AND counts))`, runs[i])
			if err == nil {
				_, err = s.exec("UPDATE hocket_run SET closes_as = '' WHERE id = $1 AND "+isOver, runs[i])
			}
			return err
		})
	}
	return err
}
