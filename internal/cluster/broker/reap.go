package broker

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hocket-dev/hocket/internal/cluster/broker/dialect"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

// reaper ends the attempts whose leases have run out.
//
// An old renewal alone does not show that a worker is dead: the database may have been down, locked
// or frozen, even before this process started. So halfway through a lease the reaper writes to the
// ticket, as a renewal would. Only if that works, and the worker then stays silent for a while
// longer, is the attempt lost. A dead worker's lease runs out no later for that.
type reaper struct {
	broker   *Broker
	say      func(line string)
	suspects map[int64]suspicion
}

// suspicion says since when a ticket could have been renewed, and was not.
type suspicion struct {
	renewed int64
	since   time.Time
}

type silentAttempt struct {
	Attempt
	renewed int64
	lease   time.Duration
	expired bool
}

func newReaper(b *Broker, say func(string)) *reaper {
	return &reaper{broker: b, say: say, suspects: map[int64]suspicion{}}
}

func (r *reaper) reap(ctx context.Context) error {
	silent, err := query(ctx, r.broker,
		func(a *silentAttempt) []any { return append(a.fields(), &a.renewed, &a.lease, &a.expired) },
		"SELECT "+attemptColumns+", renewed, (SELECT lease FROM hocket_run r WHERE r.id = hocket_ticket.run), "+isExpired+
			" FROM hocket_ticket WHERE "+isRunning+" AND renewed < {now} - "+leaseMicros+" / 2")
	earlier := r.suspects
	r.suspects = map[int64]suspicion{}
	if err != nil || r.broker.recovering() {
		return err
	}
	var unproven []silentAttempt
	var lost []Completion
	for _, a := range silent {
		suspect := earlier[a.ID]
		if suspect.renewed != a.renewed {
			unproven = append(unproven, a)
			continue
		}
		r.suspects[a.ID] = suspect
		if a.expired && time.Since(suspect.since) >= min(2*Beat, a.lease*2/5) {
			reason := "its worker was silent for longer than the lease of " + units.FormatDuration(a.lease)
			lost = append(lost, Completion{Attempt: a.Attempt, Outcome: Lost, Reason: reason})
		}
	}
	return cmp.Or(r.end(ctx, lost), r.suspect(ctx, unproven))
}

func (r *reaper) suspect(ctx context.Context, attempts []silentAttempt) error {
	if len(attempts) == 0 {
		return nil
	}
	ids := make(dialect.List, len(attempts))
	for i, a := range attempts {
		ids[i] = a.ID
	}
	if _, err := r.broker.exec(ctx, "UPDATE hocket_ticket SET renewed = renewed WHERE id {inList}", ids); err != nil {
		return err
	}
	for _, a := range attempts {
		r.suspects[a.ID] = suspicion{a.renewed, time.Now()}
	}
	return nil
}

func (r *reaper) end(ctx context.Context, lost []Completion) error {
	for page := range slices.Chunk(lost, pageSize) {
		var accepted map[int64]bool
		err := r.broker.write(ctx, func(s session) (err error) {
			if !r.broker.recovering() { // otherwise this try follows an outage
				accepted, err = s.complete(page, isExpired)
			}
			return err
		})
		if err != nil {
			return err
		}
		for _, c := range page {
			if accepted[c.ID] {
				r.say(fmt.Sprintf("run %d: an attempt on worker %s is lost, since %s", c.Run, c.Worker, c.Reason))
			}
		}
	}
	return nil
}
