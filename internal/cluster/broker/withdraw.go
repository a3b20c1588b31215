package broker

import (
	"context"

	"github.com/hocket-dev/hocket/internal/cluster/broker/dialect"
)

// deletedAtOnce keeps a transaction short, so that it holds up no renewal.
const deletedAtOnce = 2000

// Withdraw cancels an attempt of a run, whether it waits or runs.
func (b *Broker) Withdraw(ctx context.Context, run, id int64) error {
	return b.write(ctx, func(s session) error {
		if _, err := lockIfOpen(s, run); err != nil {
			return err
		}
		if _, err := s.withdraw("id = $1", id, "its task needed it no more"); err != nil {
			return err
		}
		return s.admit(run)
	})
}

// withdraw cancels some of the tickets that meet a condition, and counts those that it found. The
// running ones go last, so that no other takes their slots.
func (s session) withdraw(which string, arg any, reason string) (found int, err error) {
	ids, err := collect(s, itself[int64],
		"SELECT id FROM hocket_ticket WHERE "+which+" AND state IN ('held', 'waiting', 'last') LIMIT $2",
		arg, deletedAtOnce)
	if err != nil {
		return 0, err
	}
	if _, err := s.exec("DELETE FROM hocket_ticket WHERE id {inList} AND worker = ''", dialect.List(ids)); err != nil {
		return 0, err
	}
	if err := s.delivery.remove(s, ids); err != nil || len(ids) == deletedAtOnce {
		return len(ids), err
	}
	attempts, err := collect(s, (*Attempt).fields,
		"SELECT "+attemptColumns+" FROM hocket_ticket WHERE "+which+" AND "+isRunning, arg)
	if err == nil {
		_, err = s.record(endAll(attempts, Cancelled, reason), "true")
	}
	return len(ids) + len(attempts), err
}

// A run is "clearing" from its verdict until all its attempts are cancelled. With millions of jobs
// that takes many transactions, and any process may carry on with them.

// clearSome reports whether some attempts are left.
func (s session) clearSome(run int64) (left bool, err error) {
	// This locks the row, so that processes go one at a time.
	clearing, err := s.exec("UPDATE hocket_run SET clearing = true WHERE id = $1 AND clearing", run)
	if err != nil || clearing == 0 {
		return false, err
	}
	found, err := s.withdraw("run = $1", run, "its run was stopped")
	if err != nil || found >= deletedAtOnce {
		return true, err
	}
	// A worker may have queued a retry meanwhile.
	err = s.row("SELECT EXISTS (SELECT 1 FROM hocket_ticket WHERE run = $1 AND "+isAnyState+")", run).Scan(&left)
	if err == nil && !left {
		_, err = s.exec("UPDATE hocket_run SET clearing = false WHERE id = $1", run)
	}
	return left, err
}

// clear does nothing to a run that is not clearing.
func (b *Broker) clear(ctx context.Context, run int64) (err error) {
	for left := true; left && err == nil; {
		err = b.writeBulk(ctx, func(s session) (err error) {
			left, err = s.clearSome(run)
			return err
		})
	}
	return err
}

// helpClear carries on with the runs that are clearing, since whoever closed them may be gone.
func (b *Broker) helpClear(ctx context.Context) error {
	runs, err := query(ctx, b, itself[int64], "SELECT id FROM hocket_run WHERE clearing")
	for i := 0; i < len(runs) && err == nil; i++ {
		err = b.clear(ctx, runs[i])
	}
	return err
}
