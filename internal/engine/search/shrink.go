package search

import (
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// Shrinking ends after this many runs, or when its share of the time is up.
const (
	maxEdits      = 1500
	maxLowerLevel = 400
)

// streak is some turns in a row of one task.
type streak struct {
	task, turns int32
	// timers is how many fired early just before.
	timers int32
}

// shrink looks for a simpler schedule with the same failure: first by editing the one it has, then
// among all those that cost no more, which settles it for a small program.
func (s *search) shrink(found *run) *run {
	try := func(t *trial) bool {
		t.seed = int(found.seed - s.options.Inputs.Seed)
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
	// Events leave next to no choices that cost nothing, and the search below covers those.
	for runs, improved := 0, true; improved && (found.cost > 0 || !found.events); {
		improved = false
		for edit := range split(found.points).edits() {
			runs++
			if runs > maxEdits || s.stopped(true) != nil {
				break
			}
			guide := &guide{fairness: s.scale.fairness(found.turns), plan: edit, picked: map[int32]int{}}
			improved = try(&trial{chooser: guide})
			if improved {
				break
			}
		}
	}
	lower := newSystematic(s.scale, found.cost)
	for range maxLowerLevel {
		if reached := lower.progress(); reached.finished || reached.levels > found.cost || s.stopped(true) != nil {
			break
		}
		try(lower.next())
	}
	return found
}

func sameFailure(a, b *kernel.Failure) bool {
	return a != nil && a.Kind == b.Kind && (a.Place == b.Place || a.Place != nil && b.Place != nil && *a.Place == *b.Place)
}

// plan is a schedule in a form that outlasts edits.
type plan struct {
	streaks []streak
	// inner lists, by task, what it picked within its turns. Task 0 is the top level.
	inner map[int32][]int32
}

func split(points []point) plan {
	s := plan{inner: map[int32][]int32{}}
	var task, timers int32
	for _, p := range points {
		switch {
		case p.kind == kernel.TimerChoice:
			timers += p.pick
		case p.task == 0:
			s.inner[task] = append(s.inner[task], p.pick)
		case p.task == task && timers == 0:
			s.streaks[len(s.streaks)-1].turns++
		default:
			s.streaks, task, timers = append(s.streaks, streak{p.task, 1, timers}), p.task, 0
		}
	}
	return s
}

// edits yields variations of a plan, the largest changes first.
func (p plan) edits() iter.Seq[plan] {
	return func(yield func(plan) bool) {
		for streaks := range reorderings(p.streaks) {
			if !yield(plan{streaks, p.inner}) {
				return
			}
		}
		for _, task := range slices.Sorted(maps.Keys(p.inner)) {
			for i, pick := range p.inner[task] {
				if pick == 0 {
					continue
				}
				inner := maps.Clone(p.inner)
				inner[task] = slices.Replace(slices.Clone(inner[task]), i, i+1, 0)
				if !yield(plan{p.streaks, inner}) {
					return
				}
			}
		}
	}
}

func reorderings(streaks []streak) iter.Seq[[]streak] {
	return func(yield func([]streak) bool) {
		for size := len(streaks); size > 0; size /= 2 {
			for from := 0; from < len(streaks); from += size {
				to := min(from+size, len(streaks))
				if to-from > 2 && !yield(slices.Concat(streaks[:from], gathered(streaks[from:to]), streaks[to:])) {
					return
				}
				if !yield(slices.Concat(streaks[:from], streaks[to:])) {
					return
				}
			}
		}
		for i := range streaks {
			for _, edit := range editsAt(streaks, i) {
				if !yield(edit) {
					return
				}
			}
		}
	}
}

// gathered gives each task all its turns at once, in order of first appearance.
func gathered(streaks []streak) []streak {
	var result []streak
	index := map[int32]int{}
	for _, s := range streaks {
		if i, ok := index[s.task]; ok {
			result[i].turns += s.turns
		} else {
			index[s.task], result = len(result), append(result, s)
		}
	}
	return result
}

// editsAt joins a streak to its task's next one, anywhere between the two, and changes its length.
func editsAt(streaks []streak, i int) [][]streak {
	var result [][]streak
	s := streaks[i]
	if gap := slices.IndexFunc(streaks[i+1:], func(other streak) bool { return other.task == s.task }); gap >= 0 {
		j := i + 1 + gap
		both := []streak{{s.task, s.turns + streaks[j].turns, s.timers}}
		for at := i + 1; at <= j; at += 1 + gap/8 {
			result = append(result, slices.Concat(streaks[:i], streaks[i+1:at], both, streaks[at:j], streaks[j+1:]))
		}
	}
	for _, turns := range slices.Compact([]int32{math.MaxInt32, 1, s.turns / 2, s.turns - 1}) {
		if turns > 0 && turns != s.turns {
			result = append(result, slices.Concat(streaks[:i], []streak{{s.task, turns, s.timers}}, streaks[i+1:]))
		}
	}
	return result
}

// guide follows streaks as far as it can: one whose task is not ready is skipped.
type guide struct {
	fairness
	plan
	used, fired int32 // of the first streak
	task        int32 // that has the turn
	picked      map[int32]int
}

func (g *guide) Choose(choice kernel.Choice) int {
	if choice.Ready == nil {
		return g.chooseWithin(choice)
	}
	pick := g.usual(choice)
	for ; len(g.streaks) > 0 && g.turns < g.horizon; g.nextStreak() {
		s := g.streaks[0]
		if i := slices.IndexFunc(choice.Ready, func(t *kernel.Task) bool { return t.ID() == int(s.task) }); i >= 0 {
			pick, g.used = i, g.used+1
			if g.used == s.turns {
				g.nextStreak()
			}
			break
		}
	}
	g.task = int32(choice.Ready[pick].ID())
	return g.made(choice, pick)
}

func (g *guide) nextStreak() { g.streaks, g.used, g.fired = g.streaks[1:], 0, 0 }

func (g *guide) chooseWithin(choice kernel.Choice) int {
	if choice.Kind == kernel.TimerChoice {
		if len(g.streaks) == 0 || g.fired == g.streaks[0].timers {
			return 0
		}
		g.fired++
		return 1
	}
	picks, done := g.inner[g.task], g.picked[g.task]
	g.picked[g.task]++
	if done >= len(picks) {
		return 0
	}
	return int(picks[done]) % choice.Options
}
