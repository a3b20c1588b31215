package worker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

var errEndedByOthers = errors.New("the attempt was cancelled or lost")

// leases renews the attempts of one worker, and stops those that others have ended.
//
// While the broker does not answer, they all go on. The worker cannot tell a database that is down,
// where stopping would waste their work, from being cut off alone.
type leases struct {
	broker *broker.Broker
	worker string
	say    func(line string)
	// failing says that the last renewal failed.
	failing bool

	mutex sync.Mutex
	held  map[int64]*lease
}

type lease struct {
	attempt broker.Attempt
	cancel  context.CancelCauseFunc
	renewed time.Time
}

// hold returns a context that ends if others end the attempt.
func (l *leases) hold(parent context.Context, attempt broker.Attempt) (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(parent)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.held[attempt.ID] = &lease{attempt, cancel, time.Now()}
	return ctx, func() {
		cancel(nil)
		l.forget(attempt.ID)
	}
}

// reclaims tells whether retry is that of an attempt which this worker is still making, and which
// goes on in its place. A worker that wakes from a freeze may claim it before its next renewal.
func (l *leases) reclaims(ctx context.Context, retry broker.Attempt) bool {
	if retry.Losses == 0 {
		return false
	}
	var earlier []broker.Attempt
	l.mutex.Lock()
	for _, held := range l.held {
		if a := held.attempt; a.Run == retry.Run && a.Seq == retry.Seq && a.Losses+1 == retry.Losses {
			earlier = append(earlier, a)
		}
	}
	l.mutex.Unlock()
	if len(earlier) != 1 {
		return false
	}
	ended, err := l.broker.Renew(ctx, earlier)
	return err == nil && ended[earlier[0].ID] != broker.Lost
}

func (l *leases) forget(id int64) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	delete(l.held, id)
}

// renew is called from one goroutine.
func (l *leases) renew(ctx context.Context) {
	l.mutex.Lock()
	held := slices.Collect(maps.Values(l.held))
	l.mutex.Unlock()
	if len(held) == 0 {
		return
	}
	attempts := make([]broker.Attempt, len(held))
	for i, lease := range held {
		attempts[i] = lease.attempt
	}
	ended, err := l.broker.Renew(ctx, attempts)
	if err != nil {
		if !l.failing && !errors.Is(err, context.Canceled) {
			l.say("cannot renew the leases of " + units.Plural(len(held), "job") + "; the work goes on, and so do the tries")
		}
		l.failing = true
		return
	}
	l.failing = false
	gaps := map[int64]gap{}
	for _, lease := range held {
		run, silence := lease.attempt.Run, time.Since(lease.renewed)
		lease.renewed = time.Now()
		switch ended[lease.attempt.ID] {
		case broker.Lost, broker.Cancelled:
			lease.cancel(errEndedByOthers)
			l.forget(lease.attempt.ID)
		default: // it goes on, or this worker has just completed it
			if silence >= broker.Lease {
				gaps[run] = gap{gaps[run].jobs + 1, max(gaps[run].length, silence)}
			}
		}
	}
	l.report(ctx, gaps)
}

// gap is a time without renewals, which some jobs of a run have outlasted.
type gap struct {
	jobs   int
	length time.Duration
}

// report tells the worker's log of the gaps, and those who follow or look into their runs.
func (l *leases) report(ctx context.Context, gaps map[int64]gap) {
	for run, gap := range gaps {
		line := fmt.Sprintf("worker %s was out of touch with the broker for %s, until %s UTC; %s of run %d went on",
			l.worker, units.FormatDuration(gap.length), time.Now().UTC().Format(time.DateTime), units.Plural(gap.jobs, "job"), run)
		l.say(line)
		_, _ = l.broker.Note(ctx, run, line) // the log has it
	}
}
