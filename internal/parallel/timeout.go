package parallel

import (
	"context"
	"slices"
	"time"
)

const (
	// recentJobs is how many runtimes the median is taken of.
	recentJobs = 999
	// leastTimeout keeps a hiccup of the machine from stopping jobs that take milliseconds.
	leastTimeout = 200 * time.Millisecond
)

// median is that of the runtimes of the latest jobs that succeeded.
type median struct{ inOrder, sorted []time.Duration }

func (m *median) add(runtime time.Duration) {
	m.inOrder = append(m.inOrder, runtime)
	if len(m.inOrder) > recentJobs {
		at, _ := slices.BinarySearch(m.sorted, m.inOrder[0])
		m.inOrder, m.sorted = m.inOrder[1:], slices.Delete(m.sorted, at, at+1)
	}
	at, _ := slices.BinarySearch(m.sorted, runtime)
	m.sorted = slices.Insert(m.sorted, at, runtime)
}

// stopStragglers enforces Options.TimeoutFactor, and returns when the next job will be due, or 0.
func (l *loop) stopStragglers(now time.Duration) (next time.Duration) {
	runtimes := l.runtimes.sorted
	if len(runtimes) == 0 {
		return 0
	}
	limit := max(leastTimeout, time.Duration(l.options.TimeoutFactor*float64(runtimes[len(runtimes)/2])))
	for t := range l.active {
		if due := t.began + limit; t.running && due <= now {
			t.cancel(context.DeadlineExceeded)
		} else if t.running && (next == 0 || due < next) {
			next = due
		}
	}
	return next
}
