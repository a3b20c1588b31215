package broker

import "github.com/hocket-dev/hocket/core/pool"

// LeastLosses is how many workers a job may lose, even if it is not to be retried when it fails.
const LeastLosses = 3

// next returns the ticket for the attempt after one with that outcome, if there is to be one.
func (t Ticket) next(outcome Outcome) (next Ticket, again bool) {
	switch {
	case t.Attempts == 0:
		return t, false
	case outcome == Failed:
		t.Failures++
		return t, retries(t.Attempts, t.Failures)
	case outcome == Lost:
		t.Losses++
		return t, retries(max(t.Attempts, LeastLosses), t.Losses)
	}
	return t, outcome == Returned
}

// counts tells whether a job's last attempt, with that outcome, is its result.
func (t Ticket) counts(outcome Outcome) bool {
	return outcome == Done || t.Attempts > 0 && outcome != Cancelled
}

func (t Ticket) lastChance() bool {
	_, again := t.next(Lost)
	return t.Losses > 0 && !again
}

// retries replays a job's failures to the pool's rules, since no one process sees them all.
func retries(attempts, failures int) bool {
	rules := pool.NewRules[struct{}](pool.Config{Workers: 1, Attempts: attempts})
	decision := rules.Offer(struct{}{}, 0)
	for range failures {
		if rules.Finish(decision.Ticket, false, 0).Action != pool.Retry {
			return false
		}
		decision = rules.Next(0)
	}
	return true
}
