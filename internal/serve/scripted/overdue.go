package scripted

import (
	"context"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// turnPatience is how long an overdue handler has to reach a yield.
const turnPatience = 250 * time.Millisecond

// stopWhenOverdue cancels the request's tasks when ctx ends, so that their finally blocks run. Code
// that does not yield, and clean-up that takes most of the grace, is interrupted instead.
//
// Call finish when the request is over. It reports whether the runtime was interrupted, which may
// have come too late to show as a failure.
func (r *runtime) stopWhenOverdue(ctx context.Context, grace time.Duration) (finish func() (interrupted bool)) {
	over, verdict := make(chan struct{}), make(chan bool)
	withdraw := context.AfterFunc(ctx, func() { verdict <- r.stop(over, grace*3/4) })
	return func() bool {
		close(over)
		return !withdraw() && <-verdict
	}
}

func (r *runtime) stop(over <-chan struct{}, patience time.Duration) (interrupted bool) {
	cancelled := make(chan struct{})
	r.host.Post(func() {
		select {
		case <-over: // the tasks are those of a later request
		default:
			r.Kernel().CancelAll()
			close(cancelled)
		}
	})
	giveUp := time.After(patience)
	reason := "the handler is overdue and does not yield; give its loop an end, or add a `yield` inside it"
	select {
	case <-over:
		return false
	case <-time.After(min(turnPatience, patience)):
	case <-cancelled:
		select {
		case <-over:
			return false
		case <-giveUp:
			reason = "the handler's clean-up takes too long; shorten its finally block, or raise --grace"
		}
	}
	r.Interrupt(kernel.Limit, reason)
	r.host.Post(func() { r.Kernel().Fail(&kernel.Failure{Kind: kernel.Limit, Message: reason}) })
	return true
}
