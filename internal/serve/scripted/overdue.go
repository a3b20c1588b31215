package scripted

import (
	"time"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// turnPatience is how long an overdue handler has to reach a yield.
const turnPatience = 250 * time.Millisecond

// giveUp interrupts an overdue handler that does not yield, or whose clean-up takes most of the grace.
func (a *App) giveUp(cancelled, over <-chan struct{}) *kernel.Failure {
	patience := a.Grace * 3 / 4
	spent := time.After(patience)
	reason := "the handler is overdue and does not yield; give its loop an end, or add a `yield` inside it"
	select {
	case <-over:
		return nil
	case <-time.After(min(turnPatience, patience)):
	case <-cancelled:
		select {
		case <-over:
			return nil
		case <-spent:
			reason = "the handler's clean-up takes too long; shorten its finally block, or raise --grace"
		}
	}
	return &kernel.Failure{Kind: kernel.Limit, Message: reason}
}
