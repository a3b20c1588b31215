package broker

import (
	"slices"
	"testing"
	"time"

	"github.com/hocket-dev/hocket/core/pool"
)

func TestATicketCountsFailuresAndLossesApart(t *testing.T) {
	ended := time.Unix(1000, 0)
	for name, c := range map[string]struct {
		retries  Retries
		outcomes []Outcome
		// waits has an entry for each further attempt.
		waits []time.Duration
	}{
		"one attempt":                  {Retries{Attempts: 1}, []Outcome{Failed}, nil},
		"backoff doubles":              {Retries{3, time.Second}, []Outcome{Failed, Failed, Failed}, []time.Duration{time.Second, 2 * time.Second}},
		"losses are counted apart":     {Retries{2, time.Second}, []Outcome{Failed, Lost, Lost, Done}, []time.Duration{time.Second, 0, 0}},
		"three losses at the least":    {Retries{Attempts: 1}, []Outcome{Lost, Lost, Lost}, []time.Duration{0, 0}},
		"more attempts, more losses":   {Retries{Attempts: 4}, []Outcome{Lost, Lost, Lost, Lost}, []time.Duration{0, 0, 0}},
		"giving back costs no attempt": {Retries{Attempts: 1}, []Outcome{Returned, Returned, Returned, Cancelled}, []time.Duration{0, 0, 0}},
		"the driver retries":           {Retries{}, []Outcome{Lost}, nil},
	} {
		ticket := Ticket{Retries: c.retries}
		var waits []time.Duration
		for _, outcome := range c.outcomes {
			var again bool
			ticket, again = ticket.next(outcome, ended)
			if again {
				waits = append(waits, max(ticket.due.Sub(ended), 0))
			}
		}
		if !slices.Equal(waits, c.waits) {
			t.Errorf("%s: the further attempts wait %v, want %v", name, waits, c.waits)
		}
	}
}

func TestRetriesAgreeWithThePool(t *testing.T) {
	for _, retries := range []Retries{{1, 0}, {1, time.Second}, {5, 0}, {20, time.Millisecond}, {3, 1 << 61}} {
		rules := pool.NewRules[int](pool.Config{Workers: 1, Attempts: retries.Attempts, Backoff: retries.Backoff})
		var now time.Duration
		decision := rules.Offer(0, now)
		for failures, again := 1, true; again; failures++ {
			var wait time.Duration
			wait, again = retries.after(failures)
			retried := rules.Finish(decision.Ticket, false, now).Action == pool.Retry
			due, _ := rules.Deadline()
			if again != retried || again && retries.Backoff > 0 && now+wait != due {
				t.Fatalf("%+v, failure %d: %v after %v, but the pool says %v after %v",
					retries, failures, again, wait, retried, due-now)
			}
			now += wait
			decision = rules.Next(now)
		}
	}
}
