package cluster

import (
	"context"
	"time"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
)

// settler stores the ends of a worker's attempts. Those that come during one transaction share the
// next.
type settler struct {
	broker   *broker.Broker
	requests chan settlement
	stopped  chan struct{}
}

type settlement struct {
	ending broker.Ending
	// then is called once the ending is stored or refused.
	then func(accepted bool, err error)
}

// After a crowd of endings, the next wait a little, to share a transaction with more.
const (
	crowd     = 8
	gatherFor = 10 * time.Millisecond
)

// startSettler waits for the database for as long as it takes, or for a moment once working ends.
func startSettler(working context.Context, b *broker.Broker) *settler {
	s := &settler{b, make(chan settlement, mostInBatch), make(chan struct{})}
	ctx, done := outlast(working)
	go func() {
		defer close(s.stopped)
		defer done()
		for first := range s.requests {
			batch := withWaiting(first, s.requests, func(s settlement) int { return len(s.ending.Report) })
			s.store(ctx, batch)
			if len(batch) >= crowd && len(s.requests) < len(batch) {
				time.Sleep(gatherFor)
			}
		}
	}()
	return s
}

func (s *settler) store(ctx context.Context, batch []settlement) {
	endings := make([]broker.Ending, len(batch))
	for i, request := range batch {
		endings[i] = request.ending
	}
	accepted, err := s.broker.Settle(ctx, endings)
	for _, request := range batch {
		request.then(err == nil && accepted[request.ending.ID], err)
	}
}

// settle blocks only while very many endings are waiting.
func (s *settler) settle(ending broker.Ending, then func(accepted bool, err error)) {
	s.requests <- settlement{ending, then}
}

// stop returns when all endings have been dealt with.
func (s *settler) stop() {
	close(s.requests)
	<-s.stopped
}
