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

const mostSettledAtOnce = 256

// startSettler waits for the database for as long as it takes, or for a moment once working ends.
func startSettler(working context.Context, b *broker.Broker) *settler {
	s := &settler{b, make(chan settlement, mostSettledAtOnce), make(chan struct{})}
	ctx, cancel := context.WithCancelCause(context.Background())
	context.AfterFunc(working, func() { time.AfterFunc(lastWordsWithin, func() { cancel(errNoAnswer) }) })
	go func() {
		defer close(s.stopped)
		for first := range s.requests {
			s.store(ctx, withWaiting(first, s.requests, mostSettledAtOnce))
		}
	}()
	return s
}

// withWaiting returns first, and what can be taken from a channel without blocking. Only one
// goroutine may receive from it.
func withWaiting[T any](first T, more <-chan T, most int) []T {
	batch := []T{first}
	for len(more) > 0 && len(batch) < most {
		batch = append(batch, <-more)
	}
	return batch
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
