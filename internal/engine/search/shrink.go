package search

import (
	"iter"
	"math"
	"slices"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// Shrinking ends after this many runs, or when its share of the time is up.
const (
	maxEdits      = 1500
	maxLowerLevel = 400
)

// stint is some turns in a row of one task.
type stint struct{ task, turns int32 }

// shrink looks for a simpler schedule with the same failure: first by editing the one it has, then
// among all those with no more preemptions, which settles it for a small program.
func (s *search) shrink(found *run) *run {
	try := func(t *trial) bool {
		r := s.perform(t, true)
		if t.done != nil && r != nil {
			t.done(r.Recorder)
		}
		if r == nil || !sameFailure(r.Failure, found.Failure) || r.compare(found.Recorder) >= 0 {
			return false
		}
		found = r
		return true
	}
	for runs, improved := 0, true; improved; {
		improved = false
		stints, inner := split(found.points)
		for edit := range edits(stints) {
			if runs++; runs > maxEdits || s.stopped(true) != nil {
				break
			}
			guide := &guide{fairness: s.scale.fairness(found.turns), stints: edit, inner: inner}
			if improved = try(&trial{chooser: guide}); improved {
				break
			}
		}
	}
	lower := newSystematic(s.scale)
	for range maxLowerLevel {
		if reached := lower.progress(); reached.finished || reached.levels > found.preemptions || s.stopped(true) != nil {
			break
		}
		try(lower.next())
	}
	return found
}

func sameFailure(a, b *kernel.Failure) bool {
	return a != nil && a.Kind == b.Kind && (a.Place == b.Place || a.Place != nil && b.Place != nil && *a.Place == *b.Place)
}

func split(points []point) (stints []stint, inner []int32) {
	for _, p := range points {
		switch last := len(stints) - 1; {
		case p.task == 0:
			inner = append(inner, p.pick)
		case last >= 0 && stints[last].task == p.task:
			stints[last].turns++
		default:
			stints = append(stints, stint{p.task, 1})
		}
	}
	return stints, inner
}

// edits yields variations of a schedule, the boldest first.
func edits(stints []stint) iter.Seq[[]stint] {
	return func(yield func([]stint) bool) {
		for size := len(stints); size > 0; size /= 2 {
			for from := 0; from < len(stints); from += size {
				to := min(from+size, len(stints))
				if to-from > 2 && !yield(slices.Concat(stints[:from], gathered(stints[from:to]), stints[to:])) {
					return
				}
				if !yield(slices.Concat(stints[:from], stints[to:])) {
					return
				}
			}
		}
		for i := range stints {
			for _, edit := range editsAt(stints, i) {
				if !yield(edit) {
					return
				}
			}
		}
	}
}

// gathered gives each task all its turns at once, in order of first appearance.
func gathered(stints []stint) []stint {
	var result []stint
	index := map[int32]int{}
	for _, s := range stints {
		if i, ok := index[s.task]; ok {
			result[i].turns += s.turns
		} else {
			index[s.task], result = len(result), append(result, s)
		}
	}
	return result
}

// editsAt joins a stint to its task's next one, anywhere between the two, and changes its length.
func editsAt(stints []stint, i int) [][]stint {
	var result [][]stint
	s := stints[i]
	if gap := slices.IndexFunc(stints[i+1:], func(other stint) bool { return other.task == s.task }); gap >= 0 {
		j := i + 1 + gap
		both := []stint{{s.task, s.turns + stints[j].turns}}
		for at := i + 1; at <= j; at += 1 + gap/8 {
			result = append(result, slices.Concat(stints[:i], stints[i+1:at], both, stints[at:j], stints[j+1:]))
		}
	}
	for _, turns := range slices.Compact([]int32{math.MaxInt32, 1, s.turns / 2, s.turns - 1}) {
		if turns > 0 && turns != s.turns {
			result = append(result, slices.Concat(stints[:i], []stint{{s.task, turns}}, stints[i+1:]))
		}
	}
	return result
}

// guide follows stints as far as it can: one whose task is not ready is skipped.
type guide struct {
	fairness
	stints []stint
	used   int32
	inner  []int32
}

func (g *guide) Choose(choice kernel.Choice) int {
	if choice.Ready == nil && len(g.inner) > 0 {
		pick := int(g.inner[0]) % choice.Options
		g.inner = g.inner[1:]
		return pick
	}
	for ; choice.Ready != nil && len(g.stints) > 0 && g.turns < g.horizon; g.stints, g.used = g.stints[1:], 0 {
		s := g.stints[0]
		pick := slices.IndexFunc(choice.Ready, func(t *kernel.Task) bool { return t.ID() == int(s.task) })
		if pick >= 0 && g.used < s.turns {
			g.used++
			return g.made(choice, pick)
		}
	}
	return g.made(choice, g.usual(choice))
}
