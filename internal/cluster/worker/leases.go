package worker

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
)

var errLeaseLost = errors.New("the lease ran out")

// leases renews the attempts of one worker, and stops those that it can no longer vouch for: others
// may be running their jobs by now.
type leases struct {
	broker *broker.Broker
	mutex  sync.Mutex
	held   map[int64]*lease
}

type lease struct {
	cancel context.CancelCauseFunc
	// fence fires without the database's help, for a worker that is cut off from it.
	fence *time.Timer
}

func newLeases(b *broker.Broker) *leases { return &leases{broker: b, held: map[int64]*lease{}} }

// hold returns a context that ends with an attempt's lease, which began no earlier than asked.
func (l *leases) hold(parent context.Context, id int64, asked time.Time) (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(parent)
	held := &lease{cancel, time.AfterFunc(broker.Lease-time.Since(asked), func() { cancel(errLeaseLost) })}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.held[id] = held
	return ctx, func() {
		held.fence.Stop()
		cancel(nil)
		l.mutex.Lock()
		defer l.mutex.Unlock()
		delete(l.held, id)
	}
}

func (l *leases) renew(ctx context.Context) {
	l.mutex.Lock()
	unconfirmed := maps.Clone(l.held)
	l.mutex.Unlock()
	ids := slices.Sorted(maps.Keys(unconfirmed))
	if len(ids) == 0 {
		return
	}
	renewed, asked, err := l.broker.Renew(ctx, ids)
	if err != nil {
		return // the fences stand
	}
	for _, id := range renewed {
		unconfirmed[id].fence.Reset(broker.Lease - time.Since(asked))
		delete(unconfirmed, id)
	}
	for _, lost := range unconfirmed {
		lost.cancel(errLeaseLost)
	}
}
