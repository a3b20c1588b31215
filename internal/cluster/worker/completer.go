package worker

import (
	"context"
	"time"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
)

// completer stores the ends of a worker's attempts. Those that come during one transaction share the
// next.
type completer struct {
	broker   *broker.Broker
	requests chan request
	stopped  chan struct{}
}

type request struct {
	completion broker.Completion
	// then is called once the completion is stored or refused.
	then func(accepted bool, err error)
}

// After a bigBatch of completions, the next wait a little, to share a transaction with more.
const (
	bigBatch  = 8
	gatherFor = 10 * time.Millisecond
)

// startCompleter waits for the database for as long as it takes, or for a moment once working ends.
func startCompleter(working context.Context, b *broker.Broker) *completer {
	s := &completer{b, make(chan request, broker.MostInBatch), make(chan struct{})}
	ctx, done := broker.WithGrace(working)
	go func() {
		defer close(s.stopped)
		defer done()
		for first := range s.requests {
			batch := broker.Batch(first, s.requests, func(s request) int { return len(s.completion.Report) })
			s.store(ctx, batch)
			if len(batch) >= bigBatch && len(s.requests) < len(batch) {
				time.Sleep(gatherFor)
			}
		}
	}()
	return s
}

func (s *completer) store(ctx context.Context, batch []request) {
	completions := make([]broker.Completion, len(batch))
	for i, request := range batch {
		completions[i] = request.completion
	}
	accepted, err := s.broker.Complete(ctx, completions)
	for _, request := range batch {
		request.then(err == nil && accepted[request.completion.ID], err)
	}
}

// complete blocks only while very many completions are waiting.
func (s *completer) complete(completion broker.Completion, then func(accepted bool, err error)) {
	s.requests <- request{completion, then}
}

// stop returns when all completions have been dealt with.
func (s *completer) stop() {
	close(s.requests)
	<-s.stopped
}
