package broker

import (
	"time"

	"github.com/hocket-dev/hocket/core/pool"
)

// LeastLosses is how many workers a job may lose, even if it is not to be retried when it fails.
const LeastLosses = 3

// Retries are the settings of the pool's rules for a run's jobs.
type Retries struct {
	// Attempts is how often a failing job runs in all. With 0, retries are left to the run's driver.
	Attempts int           `json:"attempts,omitempty"`
	Backoff  time.Duration `json:"backoff,omitempty"`
}

// after replays a job's failures to the pool's rules, since no one process sees them all. It returns
// what the rules make of the last.
func (r Retries) after(failures int) (wait time.Duration, again bool) {
	rules := pool.NewRules[struct{}](pool.Config{Workers: 1, Attempts: r.Attempts, Backoff: r.Backoff})
	var now time.Duration
	decision := rules.Offer(struct{}{}, now)
	for range failures {
		if rules.Finish(decision.Ticket, false, now).Action != pool.Retry {
			return 0, false
		}
		if due, waits := rules.Deadline(); waits {
			wait, now = due-now, due
		}
		decision = rules.Next(now)
	}
	return wait, true
}

// next returns the ticket for the attempt after one that ended so, if there is to be one.
func (t Ticket) next(outcome Outcome, ended time.Time) (next Ticket, again bool) {
	var wait time.Duration
	switch {
	case t.Attempts == 0:
	case outcome == Failed:
		t.Failures++
		wait, again = t.after(t.Failures)
	case outcome == Lost:
		t.Losses++
		_, again = Retries{Attempts: max(t.Attempts, LeastLosses)}.after(t.Losses)
	case outcome == Returned:
		again = true
	}
	if t.due = (time.Time{}); wait > 0 {
		t.due = ended.Add(wait)
	}
	return t, again
}

// counts tells whether a job's last attempt, with that outcome, is its result.
func (t Ticket) counts(outcome Outcome) bool {
	return outcome == Done || t.Attempts > 0 && outcome != Cancelled
}

func (t Ticket) lastChance() bool {
	if t.Losses == 0 {
		return false
	}
	_, again := t.next(Lost, time.Time{})
	return !again
}
