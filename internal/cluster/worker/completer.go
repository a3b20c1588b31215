package worker

import (
	"cmp"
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
	// then gets the outcome that the attempt has, which differs if others had ended it.
	then func(stored broker.Outcome, err error)
}

// After a bigBatch of completions, the next wait a little, to share a transaction with more.
const (
	bigBatch  = 8
	gatherFor = 10 * time.Millisecond
)

// startCompleter waits for the database for as long as it takes, or for a moment once working ends.
func startCompleter(working context.Context, b *broker.Broker) *completer {
	s := &completer{b, make(chan request, broker.MostInBatch), make(chan struct{})}
	go func() {
		defer close(s.stopped)
		for first := range s.requests {
			batch := broker.Batch(first, s.requests, func(s request) int { return len(s.completion.Report) })
			s.store(working, batch)
			if len(batch) >= bigBatch && len(s.requests) < len(batch) {
				time.Sleep(gatherFor)
			}
		}
	}()
	return s
}

func (s *completer) store(working context.Context, batch []request) {
	ctx, done := broker.WithGrace(working, 0)
	defer done()
	completions := make([]broker.Completion, len(batch))
	for i, request := range batch {
		completions[i] = request.completion
	}
	refused, err := s.broker.Complete(ctx, completions)
	for _, request := range batch {
		request.then(cmp.Or(refused[request.completion.ID], request.completion.Outcome), err)
	}
}

// complete blocks only while very many completions are waiting.
func (s *completer) complete(completion broker.Completion, then func(broker.Outcome, error)) {
	s.requests <- request{completion, then}
}

// stop returns when all completions have been dealt with.
func (s *completer) stop() {
	close(s.requests)
	<-s.stopped
}
