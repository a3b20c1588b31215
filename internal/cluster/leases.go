package cluster

import (
	"context"
	"errors"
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
	// bySlot has nil for a free slot.
	bySlot []*lease
	held   int
}

type lease struct {
	id     int64
	cancel context.CancelCauseFunc
	// fence fires without the database's help, for a worker that is cut off from it.
	fence *time.Timer
}

func newLeases(b *broker.Broker) *leases { return &leases{broker: b} }

// hold gives an attempt the lowest free slot, and a context that ends with its lease.
func (l *leases) hold(parent context.Context, id int64) (ctx context.Context, slot int, release func()) {
	ctx, cancel := context.WithCancelCause(parent)
	held := &lease{id, cancel, time.AfterFunc(broker.Lease, func() { cancel(errLeaseLost) })}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	index := slices.Index(l.bySlot, nil)
	if index < 0 {
		index, l.bySlot = len(l.bySlot), append(l.bySlot, nil)
	}
	l.bySlot[index] = held
	l.held++
	return ctx, index + 1, func() {
		held.fence.Stop()
		cancel(nil)
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.bySlot[index] = nil
		l.held--
	}
}

func (l *leases) count() int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.held
}

func (l *leases) renew(ctx context.Context) {
	var ids []int64
	unconfirmed := map[int64]*lease{}
	l.mutex.Lock()
	for _, held := range l.bySlot {
		if held != nil {
			ids, unconfirmed[held.id] = append(ids, held.id), held
		}
	}
	l.mutex.Unlock()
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
