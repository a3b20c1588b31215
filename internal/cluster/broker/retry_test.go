package broker

import (
	"slices"
	"testing"
	"time"
)

func TestATicketFollowsThePoolsRules(t *testing.T) {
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
			if ticket, again = ticket.next(outcome, ended); again {
				waits = append(waits, max(ticket.due.Sub(ended), 0))
			}
		}
		if !slices.Equal(waits, c.waits) {
			t.Errorf("%s: the further attempts wait %v, want %v", name, waits, c.waits)
		}
	}
}
