package broker

import (
	"context"
	"errors"
)

// errNotDriver ends the work of a process that no longer holds a run's lease.
var errNotDriver = errors.New("another process drives the run")

// KeepDriving renews the lease of a run until leave is called. The context ends if the lease is lost.
func (b *Broker) KeepDriving(ctx context.Context, run int64, driver string) (_ context.Context, leave func()) {
	driving, cancel := context.WithCancelCause(ctx)
	stop := Every(driving, Beat, func(ctx context.Context) {
		if held, err := b.Drive(ctx, run, driver); err == nil && !held {
			cancel(errNotDriver)
		}
	})
	return driving, func() {
		stop()
		cancel(nil)
		ctx, done := ForCleanup(ctx)
		defer done()
		// If this fails, the lease runs out.
		_, _ = b.exec(ctx, "UPDATE hocket_run SET driven = 0 WHERE id = $1 AND driver = $2", run, driver)
	}
}

// Orphans returns the open, sealed runs of a kind that nobody drives.
func (b *Broker) Orphans(ctx context.Context, kind string) ([]Run, error) {
	return query(ctx, b, (*Run).fields,
		"SELECT "+runColumns+" FROM hocket_run WHERE verdict = '' AND kind = $1 AND sealed AND NOT "+isDriven, kind)
}

// Drive takes or renews the lease of an open run, and reports whether the driver now holds it.
func (b *Broker) Drive(ctx context.Context, run int64, driver string) (bool, error) {
	changed, err := b.exec(ctx,
		"UPDATE hocket_run SET driver = $2, driven = {now} WHERE id = $1 AND verdict = '' AND (driver = $2 OR NOT "+isDriven+")", run, driver)
	return changed > 0, err
}
