package session

import (
	"context"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile/module"
)

// Stopping says how a run is stopped. The zero value interrupts it at once.
type Stopping struct {
	// Post has the run's own goroutine call a function between two turns. With it, the tasks are
	// cancelled first, so that their finally blocks run.
	Post func(func())
	// GiveUp blocks for as long as the tasks may take to clean up, and gives the failure that then
	// ends the run. It gives nil once over is closed. cancelled is closed when the tasks have been told.
	GiveUp func(cancelled, over <-chan struct{}) *kernel.Failure
}

// StopWhen stops the run when ctx ends. Call finish when the work is over. It reports whether the
// runtime was interrupted, which may have come too late to show as a failure, and leaves it of no
// more use.
func StopWhen(ctx context.Context, run *module.Run, how Stopping) (finish func() (interrupted bool)) {
	over, verdict := make(chan struct{}), make(chan bool)
	withdraw := context.AfterFunc(ctx, func() { verdict <- how.stop(run, over) })
	return func() bool {
		close(over)
		return !withdraw() && <-verdict
	}
}

func (how Stopping) stop(run *module.Run, over <-chan struct{}) (interrupted bool) {
	if how.Post == nil {
		run.Interrupt(kernel.Interrupted, "interrupted")
		return true
	}
	cancelled := make(chan struct{})
	how.Post(func() {
		select {
		case <-over: // the tasks are those of later work
		default:
			run.Kernel.CancelAll()
			close(cancelled)
		}
	})
	failure := how.GiveUp(cancelled, over)
	if failure != nil {
		run.Interrupt(failure.Kind, failure.Message)
		how.Post(func() { run.Kernel.Fail(failure) })
	}
	return failure != nil
}
