package search

import (
	"slices"
	"unsafe"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// maxFrontier is the memory above which the systematic search goes depth first for a while. That
// keeps it complete, and gives up only the order of rising cost.
const maxFrontier = 128 << 20

// systematic visits every schedule exactly once, the cheaper ones first.
//
// A run follows a prefix of choices and then makes the usual ones. Every option that it passes by
// after the prefix is the end of a new prefix. One that has a cost belongs to the next level,
// and so does one beyond the horizon, which keeps each level finite even if the program can spin.
type systematic struct {
	scale  scale
	levels [][]*branches // a stack for each level
	busy   []int         // runs under way, by level
	bytes  int
	bound  int // the highest level to visit
	coverage
}

// branches lists the options that one run passed by, at no cost or at the cost of a level.
type branches struct {
	points  []point
	horizon int
	costly  bool
	// The next branch is that option of that point.
	index  int
	option int32
}

func newSystematic(s scale, bound int) *systematic {
	return &systematic{scale: s, bound: bound, levels: [][]*branches{{nil}}, busy: []int{0}} // nil is the empty prefix
}

func (s *systematic) next() *trial {
	level := slices.IndexFunc(s.levels, func(stack []*branches) bool { return len(stack) > 0 })
	if level < 0 {
		return nil
	}
	if s.bytes > maxFrontier {
		level = len(s.levels) - 1
		for len(s.levels[level]) == 0 {
			level--
		}
	}
	top := len(s.levels[level]) - 1
	b, chooser := s.levels[level][top], &follower{}
	if b != nil {
		chooser.prefix, chooser.last = b.points[:b.index+1], b.option
		b.option++
	}
	if b == nil || !b.seek() {
		s.levels[level][top], s.levels[level] = nil, s.levels[level][:top]
		s.bytes -= b.size()
	}
	chooser.fairness = s.scale.fairness(len(chooser.prefix))
	s.busy[level]++
	return &trial{chooser: chooser, done: func(run *Recorder) {
		s.busy[level]--
		if chooser.strayed || len(run.points) < len(chooser.prefix) {
			s.gap = gapUnsteady
		}
		s.spun = s.spun || chooser.spun || len(run.points) > 8*s.scale.patience
		s.otherCosts = s.otherCosts || slices.ContainsFunc(run.points, func(p point) bool { return p.unusual != 0 })
		s.branch(run.points, len(chooser.prefix), level)
	}}
}

func (s *systematic) branch(points []point, from, level int) {
	if limit := s.scale.maxTurns / 2; len(points) > limit {
		if slices.ContainsFunc(points[limit:], func(p point) bool { return p.options > 1 }) {
			s.gap = gapTooLong
		}
		points = points[:limit]
	}
	for cost := range 2 {
		b := &branches{points: points, horizon: 8 * s.scale.patience, costly: cost == 1, index: from}
		if !b.seek() {
			continue
		} else if level+cost > s.bound {
			s.bounded = true
			continue
		}
		if level+cost == len(s.levels) {
			s.levels, s.busy = append(s.levels, nil), append(s.busy, 0)
		}
		s.levels[level+cost] = append(s.levels[level+cost], b)
		s.bytes += b.size()
	}
}

// seek moves on to a branch, if there is another.
func (b *branches) seek() bool {
	for ; b.index < len(b.points); b.index, b.option = b.index+1, 0 {
		p := b.points[b.index]
		for allCostly := p.running >= 0 || b.index >= b.horizon; b.option < p.options; b.option++ {
			if b.option != p.pick && b.costly == (allCostly || p.unusual.Has(int(b.option))) {
				return true
			} else if !b.costly && allCostly || b.costly && !allCostly && p.unusual == 0 {
				break
			}
		}
	}
	return false
}

func (b *branches) size() int {
	if b == nil {
		return 0
	}
	return int(unsafe.Sizeof(*b)) + cap(b.points)*int(unsafe.Sizeof(point{}))
}

func (s *systematic) progress() coverage {
	reached := s.coverage
	for reached.levels < len(s.levels) && len(s.levels[reached.levels])+s.busy[reached.levels] == 0 {
		reached.levels++
	}
	reached.finished = reached.levels == len(s.levels)
	return reached
}

// follower repeats a prefix, whose last choice it replaces, and then makes the usual choices.
type follower struct {
	fairness
	prefix  []point
	last    int32
	index   int
	strayed bool
	spun    bool // the usual choice was a preemption
}

func (f *follower) Choose(choice kernel.Choice) int {
	f.index++
	if f.index > len(f.prefix) {
		f.spun = f.spun || f.spinning()
		return f.made(choice, f.usual(choice))
	}
	p := f.prefix[f.index-1]
	if int(p.options) != choice.Options {
		f.strayed = true
		return 0
	}
	if f.index == len(f.prefix) {
		p.pick = f.last
	}
	return f.made(choice, int(p.pick))
}
