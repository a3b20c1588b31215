package broker

import (
	"math"
	"time"
)

// LeastLosses is how many workers a job may lose, even if it is not to be retried when it fails.
const LeastLosses = 3

// Retries are the settings of the pool's rules for a run's jobs.
type Retries struct {
	// Attempts is how often a failing job runs in all. With 0, retries are left to the run's driver.
	Attempts int           `json:"attempts,omitempty"`
	Backoff  time.Duration `json:"backoff,omitempty"`
}

// after says whether a job that has failed so often runs again, and after what pause. No one process
// sees all of a job's attempts, so no pool can decide this. A test holds it to the pool's rules.
func (r Retries) after(failures int) (wait time.Duration, again bool) {
	if r.Backoff > math.MaxInt64>>(failures-1) {
		return math.MaxInt64, failures < r.Attempts
	}
	return r.Backoff << (failures - 1), failures < r.Attempts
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
		again = t.Losses < max(t.Attempts, LeastLosses)
	case outcome == Returned:
		again = true
	}
	t.again, t.Final, t.Spec = true, t.isFinal(), nil
	t.due = (time.Time{})
	if wait > 0 {
		t.due = ended.Add(wait)
	}
	return t, again
}

// counts tells whether a job's last attempt, with that outcome, is its result.
func (t Ticket) counts(outcome Outcome) bool {
	return outcome == Done || t.Attempts > 0 && outcome != Cancelled
}

func (t Ticket) isFinal() bool {
	return t.Attempts > 0 && t.Losses+1 >= max(t.Attempts, LeastLosses)
}
