package broker

import (
	"context"
	"time"
)

// A fetch and a claim cost about the same for one ticket as for fifty, and take longer than a quick
// command. So while a run's commands are quick, a worker claims more than it has slots for. It gives
// back those that do not get a slot soon, so that none waits behind a long job.

const (
	// QuickAttempt is how long an attempt may take and still count as quick.
	QuickAttempt = 20 * time.Millisecond
	// quickStreak is how many in a row must be quick.
	quickStreak = 50
	// mostPrefetched bounds the extra tickets, and prefetchFor how long one waits for a slot.
	mostPrefetched = 100
	prefetchFor    = 5 * QuickAttempt
)

// pace counts a worker's latest attempts that were quick and of one run.
type pace struct {
	run    int64
	streak int
}

// note leaves out map/reduce, whose coordinator waits for the very ticket that it queued.
func (p *pace) note(attempt Attempt, took time.Duration) {
	if attempt.Run != p.run || took > QuickAttempt || attempt.Attempts == 0 {
		*p = pace{run: attempt.Run}
		return
	}
	p.streak++
}

// prefetch is how many extra tickets a subscription should have. A run that has lost a worker gets
// none, since each would be lost along with the next.
func (p *pace) prefetch(sub *subscription) int {
	switch {
	case p.run != sub.run || p.streak < quickStreak || sub.suspect || sub.slots+mostPrefetched > MostSlots:
		return 0
	case sub.slots == 1: // several would start in any order
		return 1
	}
	return min(3*sub.slots, mostPrefetched)
}

// awaitSlot takes a slot, or reports that none came free in time.
func (s *subscription) awaitSlot() bool {
	select {
	case s.taken <- struct{}{}:
		return true
	default:
	}
	select {
	case s.taken <- struct{}{}:
		return true
	case <-time.After(prefetchFor):
		return false
	}
}

// unclaim puts the job of an attempt that never started at the front of its queue, and leaves no record.
func (c *consumer) unclaim(a Attempt) {
	c.mutex.Lock()
	c.pace.streak = 0
	c.mutex.Unlock()
	c.wake()
	ctx, cancel := context.WithTimeout(context.Background(), Lease)
	defer cancel()
	// If this fails, the lease runs out.
	_ = c.broker.write(ctx, func(s session) error {
		held, err := s.exec("DELETE FROM hocket_ticket WHERE id = $1", a.ID)
		if err == nil && held > 0 {
			next, _ := a.next(Returned, time.Time{})
			_, err = s.enqueue([]Ticket{next})
		}
		return err
	})
}
