package search

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"unsafe"
)

// Beyond these, runs are counted but their outcomes are not listed.
const (
	maxOutcomes   = 10_000
	maxTallyBytes = 128 << 20
)

// tally counts outcomes. Random runs can repeat a schedule, so those of the complete strategy are
// also counted apart: a pass reports only them.
type tally struct {
	counts
	outcomes map[string]*bar
	bytes    int
	unlisted bool
}

type counts struct{ all, distinct int }

func (c *counts) add(distinct bool) {
	c.all++
	if distinct {
		c.distinct++
	}
}

func (c counts) shown(distinctOnly bool) int {
	if distinctOnly {
		return c.distinct
	}
	return c.all
}

// bar is one outcome of the histogram.
type bar struct {
	counts
	simplest *run
	// lowestSeed is among its runs, as an offset from the first.
	lowestSeed uint64
}

func (t *tally) add(r *run, distinct bool, seed uint64) {
	if r.void {
		return
	}
	t.counts.add(distinct)
	if r.Failure != nil {
		return
	}
	b := t.outcomes[r.Outcome]
	if b == nil {
		if len(t.outcomes) == maxOutcomes || t.bytes > maxTallyBytes {
			t.unlisted = true
			return
		}
		if t.outcomes == nil {
			t.outcomes = map[string]*bar{}
		}
		b = &bar{simplest: r, lowestSeed: seed}
		t.outcomes[r.Outcome] = b
		t.bytes += len(r.Outcome) + cap(r.points)*int(unsafe.Sizeof(point{}))
	}
	b.add(distinct)
	b.lowestSeed = min(b.lowestSeed, seed)
	if cmp.Or(r.compare(b.simplest.Recorder), cmp.Compare(r.seed, b.simplest.seed)) < 0 {
		b.simplest = r
	}
}

// missed says whether only random runs reached some outcome, with a seed up to lastSeed.
func (t *tally) missed(lastSeed int) bool {
	for _, b := range t.outcomes {
		if b.distinct == 0 && b.lowestSeed <= uint64(lastSeed) {
			return true
		}
	}
	return false
}

// bars gives the most frequent outcomes, in the order of their values.
func (t *tally) bars(most int) []*bar {
	bars := slices.Collect(maps.Values(t.outcomes))
	if len(bars) > most {
		slices.SortFunc(bars, func(a, b *bar) int { return cmp.Or(b.all-a.all, cmp.Compare(a.simplest.Outcome, b.simplest.Outcome)) })
		bars = bars[:most]
	}
	slices.SortFunc(bars, func(a, b *bar) int { return compareValues(a.simplest.Outcome, b.simplest.Outcome) })
	return bars
}

// compareValues puts numbers first, by size.
func compareValues(a, b string) int {
	x, errA := strconv.ParseFloat(a, 64)
	y, errB := strconv.ParseFloat(b, 64)
	switch {
	case errA == nil && errB == nil:
		return cmp.Compare(x, y)
	case errA == nil:
		return -1
	case errB == nil:
		return 1
	}
	return cmp.Compare(a, b)
}

// seen is what a verdict has to say of all runs together.
type seen struct {
	// tested says that some task took a turn, or some check ran.
	tested bool
	// lateTimers says that there were timers, and none could fire before a ready task.
	lateTimers, earlyTimers bool
	async, draws            bool
}

func (s *seen) add(r *run) {
	s.tested = s.tested || r.turns > 0 || r.Checks > 0
	s.lateTimers = s.lateTimers || r.Timers && !r.EarlyTimers
	s.earlyTimers = s.earlyTimers || r.Timers && r.EarlyTimers
	s.async = s.async || r.Async
	s.draws = s.draws || r.Draws
}
