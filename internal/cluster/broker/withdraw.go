package broker

import "context"

// deletedAtOnce keeps a transaction short, so that it holds up no renewal.
const deletedAtOnce = 5000

// Withdraw cancels an attempt, whether it waits or runs.
func (b *Broker) Withdraw(ctx context.Context, id int64) error {
	return b.write(ctx, func(s session) error { return b.withdraw(s, "id = $1", id) })
}

// withdraw goes on until nothing is left, since a worker may queue a retry meanwhile.
func (b *Broker) withdraw(s session, which string, args ...any) error {
	for {
		waiting, err := s.exec("DELETE FROM river_job WHERE state = 'available' AND "+which, args...)
		if err != nil {
			return err
		}
		running, err := collect(s, itself[int64], "SELECT id FROM river_job WHERE "+isRunning+" AND "+which, args...)
		if err != nil || waiting == 0 && len(running) == 0 {
			return err
		}
		if err := b.endRunning(s, running, Cancelled, isRunning); err != nil {
			return err
		}
	}
}

// A run is "clearing" from its verdict until all its attempts are cancelled. With millions of jobs
// that takes many transactions, and any process may carry on with them.

// clearSome reports whether some attempts are left.
func (b *Broker) clearSome(s session, run int64) (left bool, err error) {
	// This locks the row, so that processes take turns.
	if clearing, err := s.exec("UPDATE hocket_run SET clearing = true WHERE id = $1 AND clearing", run); err != nil || clearing == 0 {
		return false, err
	}
	deleted, err := s.exec(`DELETE FROM river_job WHERE id IN
		(SELECT id FROM river_job WHERE state = 'available' AND queue = $1 LIMIT $2)`, queueOf(run), deletedAtOnce)
	if err != nil || deleted == deletedAtOnce {
		return true, err
	}
	if err := b.withdraw(s, "queue IN ($1, $2)", queueOf(run), queueOf(run)+lastChanceEnd); err != nil {
		return true, err
	}
	_, err = s.exec("UPDATE hocket_run SET clearing = false WHERE id = $1", run)
	return false, err
}

// clear does nothing to a run that is not clearing.
func (b *Broker) clear(ctx context.Context, run int64) (err error) {
	for left := true; left && err == nil; {
		err = b.writeBulk(ctx, func(s session) (err error) {
			left, err = b.clearSome(s, run)
			return err
		})
	}
	return err
}

// helpClear spends up to a [Beat] on the runs that are clearing, since whoever closed them may be gone.
func (b *Broker) helpClear(ctx context.Context) error {
	runs, err := query(ctx, b, itself[int64], "SELECT id FROM hocket_run WHERE clearing")
	ctx, cancel := context.WithTimeout(ctx, Beat)
	defer cancel()
	for i := 0; i < len(runs) && err == nil; i++ {
		err = b.clear(ctx, runs[i])
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}
