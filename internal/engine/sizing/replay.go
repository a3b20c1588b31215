package sizing

import (
	"time"

	"github.com/hocket-dev/hocket/core/pool"
	"github.com/hocket-dev/hocket/internal/engine/timeheap"
	"github.com/hocket-dev/hocket/internal/engine/traffic"
)

// stream is the requests of a replay, in order of arrival.
type stream struct {
	count int
	get   func(i int) (at, took time.Duration)
}

func scaled(log *traffic.Log, scale float64) stream {
	requests := log.Requests
	if scale == 1 {
		return stream{len(requests), func(i int) (at, took time.Duration) { return requests[i].At, requests[i].Took }}
	}
	return stream{log.Count(scale), func(i int) (at, took time.Duration) {
		at, original := log.Arrival(i, scale)
		return at, requests[original].Took
	}}
}

// lost stands for the wait of a request that was rejected or timed out.
const lost time.Duration = -1

// outcome is what became of a stream in a pool of one size.
type outcome struct {
	workers int
	// waits has one for each request. It is the replayer's, and lasts until its next replay.
	waits                    []time.Duration
	done, rejected, timedOut int
	// busy and queued sum the time on workers and in the queue, of lost requests too.
	busy, queued float64
	duration     time.Duration
	// peak is the most workers that were busy at once, first at peakAt.
	peak   int
	peakAt time.Duration
}

// replayer drives the pool's rules from a stream. It is not safe for concurrent use.
type replayer struct {
	stream
	config pool.Config
	space  []time.Duration // for waits
	// pulse is called now and then, and ends the replay with its error.
	pulse func() error
	// steps counts the requests that all replays have offered.
	steps int

	outcome
	rules *pool.Rules[int32]
	ends  timeheap.Heap[pool.Ticket]
	// blocked says that a request waits for a worker, and holds back those behind it.
	blocked    bool
	budgets    []budget
	overBudget bool
}

// replay runs the stream on so many workers. It gives up, with false, as soon as a budget is spent.
//
// A pool without a bound on its queue is replayed as one without a queue, whose submitter blocks. The
// order of starts is the same, and the requests that wait take no memory.
func (r *replayer) replay(workers int, budgets []budget) (result outcome, finished bool, err error) {
	if cap(r.space) < r.count {
		r.space = make([]time.Duration, r.count)
	}
	r.config.Workers = workers
	r.outcome, r.rules = outcome{workers: workers, waits: r.space[:r.count]}, pool.NewRules[int32](r.config)
	r.ends, r.blocked, r.budgets, r.overBudget = timeheap.Heap[pool.Ticket]{}, false, budgets, false
	for i := 0; i < r.count && !r.overBudget; i++ {
		r.steps++
		if r.steps%(1<<16) == 0 {
			if err := r.pulse(); err != nil {
				return outcome{}, false, err
			}
		}
		at, _ := r.get(i)
		// A worker that becomes free at the very moment of an arrival is there for it.
		for r.ends.Len() > 0 && (r.blocked || r.ends.First().At <= at) {
			r.finishFirst()
		}
		r.duration = max(r.duration, at)
		r.apply(r.rules.Offer(int32(i), r.duration))
	}
	for r.ends.Len() > 0 && !r.overBudget {
		r.finishFirst()
	}
	return r.outcome, !r.overBudget, nil
}

func (r *replayer) finishFirst() {
	end := r.ends.Pop()
	r.duration = end.At
	if r.config.Timeout > 0 {
		r.settle() // so that the rules see an attempt that is overdue
	}
	r.apply(r.rules.Finish(end.Value, true, end.At))
	r.settle()
}

func (r *replayer) settle() {
	for d := r.rules.Next(r.duration); d.Action != pool.None; d = r.rules.Next(r.duration) {
		r.apply(d)
	}
}

func (r *replayer) apply(d pool.Decision[int32]) {
	switch now := r.duration; d.Action {
	case pool.Start:
		at, took := r.get(int(d.Job))
		if r.config.Timeout > 0 {
			took = min(took, r.config.Timeout)
		}
		r.ends.Push(now+took, d.Ticket)
		r.waits[d.Job], r.blocked = now-at, false
		r.busy, r.queued = r.busy+float64(took), r.queued+float64(now-at)
		if r.ends.Len() > r.peak {
			r.peak, r.peakAt = r.ends.Len(), now
		}
	case pool.Block:
		r.blocked = true
	case pool.Done:
		r.done++
		r.charge(d)
	case pool.TimeOut:
		r.timedOut, r.waits[d.Job] = r.timedOut+1, lost
		r.charge(d)
	case pool.Reject:
		r.rejected, r.waits[d.Job] = r.rejected+1, lost
		r.charge(d)
	}
}

// budget is how many requests may break a target. It ends a replay that can no longer meet it.
type budget struct {
	// A request counts if it is lost in one of these ways, or if its time is over the limit.
	rejected, timedOut bool
	limit              time.Duration
	// response says that the time includes the work.
	response bool
	allowed  int
}

func (r *replayer) charge(d pool.Decision[int32]) {
	for i := range r.budgets {
		budget, spent := &r.budgets[i], r.waits[d.Job]
		if budget.response {
			_, took := r.get(int(d.Job))
			spent += took
		}
		if d.Action == pool.Done && spent > budget.limit || d.Action == pool.Reject && budget.rejected ||
			d.Action == pool.TimeOut && budget.timedOut {
			budget.allowed--
			r.overBudget = r.overBudget || budget.allowed < 0
		}
	}
}
