package search

import (
	"cmp"
	"slices"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// point is one choice that a run made.
type point struct {
	pick, options int32
	// running is the option that would not have been a preemption, or -1.
	running int32
	// task is who got the turn, or 0 for a choice within a turn.
	task    int32
	unusual kernel.OptionSet
	kind    kernel.ChoiceKind
}

// Recorder is a chooser that notes what another one chooses.
type Recorder struct {
	chooser kernel.Chooser
	points  []point
	shape   shape
	// cost adds up that of each choice, and faults is the part of it that faults make.
	turns, cost, faults int
	// timers is the part of cost that early timers make.
	timers int
	// events says that the run had calls of a service.
	events bool
	limit  int
}

// Record wraps chooser. Nil stands for first in, first out. Only the first limit choices are kept.
func Record(chooser kernel.Chooser, limit int) *Recorder {
	return &Recorder{chooser: chooser, limit: limit}
}

// Whole says whether every choice was kept.
func (r *Recorder) Whole() bool { return len(r.points) < r.limit }

// Choose implements [kernel.Chooser].
func (r *Recorder) Choose(choice kernel.Choice) int {
	pick := 0
	if r.chooser != nil {
		pick = r.chooser.Choose(choice)
	}
	if !r.Whole() {
		return pick
	}
	p := point{pick: int32(pick), options: int32(choice.Options), running: int32(choice.Running), unusual: choice.Unusual, kind: choice.Kind}
	if choice.Ready != nil {
		r.turns++
		p.task = int32(choice.Ready[pick].ID())
	}
	r.cost += choice.Cost(pick)
	switch choice.Kind {
	case kernel.FaultChoice:
		r.faults += choice.Cost(pick)
	case kernel.TimerChoice:
		r.timers += choice.Cost(pick)
	}
	r.events = r.events || choice.Kind == kernel.EventChoice
	r.shape.add(choice, pick)
	r.points = append(r.points, p)
	return pick
}

// compare puts the schedule that is easier to follow first. It is a total order, so that a search's
// result does not depend on which core ran what.
func (r *Recorder) compare(other *Recorder) int {
	if order := cmp.Or(r.cost-other.cost, r.faults-other.faults, r.turns-other.turns); order != 0 {
		return order
	}
	return slices.CompareFunc(r.points, other.points, func(a, b point) int { return int(cmp.Or(a.task-b.task, a.pick-b.pick)) })
}

// shape is a hash of what the choices of a run were between. It tells whether a token still fits
// the program, while allowing edits that leave the turns as they were. It is part of the token
// format: 32-bit FNV-1a, from 0, over whole numbers and the bytes of names.
type shape uint32

func (s *shape) add(choice kernel.Choice, pick int) {
	s.mix(choice.Options)
	if choice.Ready != nil {
		s.mix(choice.Ready[pick].ID())
	}
	for i := range len(choice.LastOp) {
		s.mix(int(choice.LastOp[i]))
	}
}

func (s *shape) mix(n int) { *s = (*s ^ shape(n)) * 16777619 }

// scale is what a search knows of a program's size, from its first run.
type scale struct {
	turns int
	// patience is how many turns in a row a task gets before it is suspected of spinning.
	patience int
	// maxTurns is where a run counts as endless. Choices are made freely only in the first half, so
	// a run that gets there has been fair for long.
	maxTurns int
	// events says that it makes remote calls, and has more than one schedule.
	events bool
}

func scaleOf(turns, maxTurns int) scale {
	s := scale{turns: max(turns, 1), maxTurns: cmp.Or(maxTurns, max(minTurnLimit, 40*turns))}
	s.patience = max(min(max(64, 2*turns), s.maxTurns/16), 1)
	return s
}

// fairness keeps a strategy from starving the task that a spinning one waits for.
type fairness struct {
	patience int
	// horizon is the turn from which the run is first in, first out.
	horizon       int
	turns, streak int
}

func (s scale) fairness(from int) fairness {
	return fairness{patience: s.patience, horizon: min(from+8*s.patience, s.maxTurns/2)}
}

func (f *fairness) spinning() bool { return f.streak >= f.patience }

// usual is the choice that needs no reason: let the running task go on, unless it seems to spin.
func (f *fairness) usual(choice kernel.Choice) int {
	if choice.Running < 0 || f.spinning() || f.turns >= f.horizon {
		return 0
	}
	return choice.Running
}

// made notes a choice, and returns it.
func (f *fairness) made(choice kernel.Choice, pick int) int {
	if choice.Ready == nil {
		return pick
	}
	f.turns++
	switch {
	case pick != choice.Running || choice.Options == 1:
		f.streak = 0
	case f.spinning():
		f.streak, f.patience = 0, min(2*f.patience, 1<<30) // the strategy insists, so give it longer
	default:
		f.streak++
	}
	return pick
}
