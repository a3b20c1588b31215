package traffic

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/timeheap"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

func compareRequests(a, b Request) int {
	if a.At != b.At {
		return cmp.Compare(a.At, b.At)
	}
	return int(a.order - b.order)
}

// sortRequests sorts by insertion for as long as that is faster, since a log is nearly in order.
func sortRequests(requests []Request) {
	const movesPerRequest = 32
	moves := 0
	for i, request := range requests {
		j := i
		for ; j > 0 && compareRequests(request, requests[j-1]) < 0; j-- {
			requests[j] = requests[j-1]
		}
		requests[j] = request
		moves += i - j
		if moves > movesPerRequest*len(requests) {
			slices.SortFunc(requests, compareRequests)
			return
		}
	}
}

// arrange turns the times that were logged into arrivals, and the durations into work.
func (r *Reader) arrange() error {
	l := &r.log
	sortRequests(l.Requests)
	if l.Batch {
		for i := range l.Requests {
			l.Requests[i].At = 0
		}
		l.basis = offset
		l.note("this is a batch: all jobs are there from the start, and run in the order of the input")
		return nil
	}
	l.spread(r.options.Spread)
	if r.files[0].atEnd {
		for i := range l.Requests {
			l.Requests[i].At -= l.Requests[i].Took
		}
	}
	sortRequests(l.Requests)
	l.origin = l.Requests[0].At
	for i := range l.Requests {
		l.Requests[i].At -= l.origin
	}
	if r.options.HadWorkers > 0 {
		if err := l.unqueue(r.options.HadWorkers); err != nil {
			return err
		}
	} else if l.Format != formatTrace && len(r.files[0].columns.waited) == 0 {
		l.suspectQueue()
	}
	l.fillTurnedAway()
	l.suspectGaps()
	return nil
}

// unqueue takes the waits out of the durations. In a first-come pool of that size, a request started
// when it came, or else when all but workers-1 of the requests before it had ended.
func (l *Log) unqueue(workers int) error {
	var ends timeheap.Heap[struct{}]
	var waited, all float64
	served, overtaking := 0, 0
	for i := range l.Requests {
		request := &l.Requests[i]
		if request.turnedAway {
			continue
		}
		start, end := request.At, request.At+request.Took
		served++
		if ends.Len() == workers {
			start = max(start, ends.Pop().At)
		}
		// Logged times are rounded, so a short request may seem to end just before it can start.
		if start > end+max(l.Tick, 2*time.Millisecond) {
			overtaking++
		}
		ends.Push(max(start, end), struct{}{})
		all += float64(request.Took)
		waited += float64(min(start, end) - request.At)
		request.Took = max(0, end-start)
	}
	if overtaking > served/20 {
		return fmt.Errorf("the log does not fit --had-workers %d: %s ended before a worker could have been free; "+
			"count the workers of all servers that wrote it", workers, units.Plural(overtaking, "request"))
	}
	roughly := ""
	if l.Tick > 0 {
		roughly = ", roughly, since the times are coarse"
	}
	l.note("with %s, %.0f%% of the logged time was spent in the queue, and is taken out%s",
		units.Plural(workers, "worker"), 100*waited/max(all, 1), roughly)
	return nil
}

// suspectQueue warns if requests took far longer when they found many others under way.
func (l *Log) suspectQueue() {
	const fewest, factor = 50, 2
	var ends timeheap.Heap[struct{}]
	var counts, sums []float64 // by the number of requests found
	total := 0.0
	for _, request := range l.Requests {
		if request.turnedAway {
			continue
		}
		for ends.Len() > 0 && ends.First().At <= request.At {
			ends.Pop()
		}
		if ends.Len() == len(counts) {
			counts, sums = append(counts, 0), append(sums, 0)
		}
		counts[ends.Len()]++
		sums[ends.Len()] += float64(request.Took)
		total++
		ends.Push(request.At+request.Took, struct{}{})
	}
	// tenth is the mean duration of the first tenth of the requests, from one end of the lists.
	tenth := func(i, step int) float64 {
		count, sum := 0.0, 0.0
		for ; count < total/10; i += step {
			count, sum = count+counts[i], sum+sums[i]
		}
		return sum / count
	}
	if total < 10*fewest {
		return
	}
	if calm, crowded := tenth(0, 1), tenth(len(counts)-1, -1); calm > 0 && crowded > factor*calm {
		l.note("requests took %.1f times as long in a crowd, so the durations seem to include a queue, and the answer "+
			"to be too high; add --had-workers N, or --waited COLUMN", crowded/calm)
	}
}

// fillTurnedAway gives requests that were refused the durations of those that were served, one after another.
func (l *Log) fillTurnedAway() {
	if !l.Timed || !slices.ContainsFunc(l.Requests, func(r Request) bool { return !r.turnedAway }) {
		return
	}
	count, next := 0, 0
	for i := range l.Requests {
		if l.Requests[i].turnedAway {
			for next = (next + 1) % len(l.Requests); l.Requests[next].turnedAway; {
				next = (next + 1) % len(l.Requests)
			}
			l.Requests[i].Took = l.Requests[next].Took
			count++
		}
	}
	if count > 0 {
		l.note("%s got 503 or 429 at once; they count as demand, with the durations of others", units.Plural(count, "request"))
	}
}

// suspectGaps warns of a stray time or a missing file, and of durations that were rounded away.
func (l *Log) suspectGaps() {
	instant := 0
	for i, request := range l.Requests {
		if request.Took == 0 {
			instant++
		}
		if before := l.Requests[max(0, i-1)].At; request.At-before > max(time.Hour, l.Span()/2) && len(l.Requests) > 10 {
			l.note("nothing came from %s to %s, which is most of the log, and lowers its rate", l.When(before), l.When(request.At))
		}
	}
	if l.Timed && instant > len(l.Requests)/2 {
		l.note("most durations are 0; if they were rounded down, the answer is too low")
	}
}
