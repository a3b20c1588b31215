package search

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// ErrMisfit is the error of a token that was made for other turns than the program now takes.
var ErrMisfit = errors.New("the replay token no longer fits the program, whose tasks now take other turns than when it was made; search again for a new one")

// Replayer is a chooser that follows a token, and is first in, first out after it.
type Replayer struct {
	token   Token
	left    []stretch
	used    uint64 // of the first stretch left
	choices uint64
	shape   shape
	strayed bool
}

// Replay returns a chooser for one run of the token.
func (t Token) Replay() *Replayer { return &Replayer{token: t, left: t.stretches} }

// Choose implements [kernel.Chooser].
func (r *Replayer) Choose(choice kernel.Choice) int {
	pick := 0
	if choice.Options > 1 && len(r.left) > 0 {
		switch symbol := r.left[0].symbol; {
		case symbol == 1 && choice.Running >= 0:
			pick = choice.Running
		case symbol > 1 && symbol <= uint64(choice.Options):
			pick = int(symbol - 1)
		case symbol != 0:
			r.strayed = true
		}
		r.used++
		if r.used >= r.left[0].count {
			r.left, r.used = r.left[1:], 0
		}
	}
	if r.choices < r.token.choices {
		r.choices++
		r.shape.add(choice, pick)
	}
	return pick
}

// Decided says whether enough of the run has been seen for [Replayer.Fits].
func (r *Replayer) Decided() bool { return r.strayed || r.choices == r.token.choices }

// Fits says whether the run took the turns that the token was made from.
func (r *Replayer) Fits() bool {
	return !r.strayed && r.choices == r.token.choices && r.shape == r.token.shape
}

// Steering is a chooser that follows another up to one turn, gives that turn to a chosen task, and
// is first in, first out from there.
type Steering struct {
	// Base may be nil, for first in, first out.
	Base       kernel.Chooser
	Turn, Task int
	// Fault makes the turn's first possible fault happen, such as the loss of a call.
	Fault bool
	// Risk and Option name another fault for that, as Lane and Value of a [trace.Risk] do. The turn's
	// earlier faults stay as Base has them.
	Risk, Option int

	risks            int
	turns            int
	steered, faulted bool
}

// Choose implements [kernel.Chooser].
func (s *Steering) Choose(choice kernel.Choice) int {
	if choice.Ready != nil {
		s.turns++
	}
	switch {
	case choice.Kind == kernel.TimerChoice && s.turns == s.Turn-1 && s.Risk == 0:
		// The task is ready, or else it has to be one that a timer wakes.
		if !slices.ContainsFunc(choice.Overtaken, func(t *kernel.Task) bool { return t.ID() == s.Task }) {
			return 1
		}
		return 0
	case choice.Kind == kernel.FaultChoice && s.turns == s.Turn && s.Fault && !s.faulted:
		s.risks++
		if s.risks >= s.Risk {
			s.faulted = true
			return min(max(s.Option, 1), choice.Options-1)
		}
		return s.base(choice)
	case s.turns < s.Turn || s.turns == s.Turn && s.Risk > 0 && !s.faulted && choice.Ready == nil:
		return s.base(choice)
	case s.turns == s.Turn && s.Risk > 0 && choice.Ready != nil:
		s.base(choice) // keeps it in step
	}
	if s.turns == s.Turn {
		for i, t := range choice.Ready {
			if t.ID() == s.Task {
				s.steered = true
				return i
			}
		}
	}
	return 0
}

func (s *Steering) base(choice kernel.Choice) int {
	if s.Base == nil {
		return 0
	}
	return s.Base.Choose(choice)
}

// Decided says whether the run has passed the turn.
func (s *Steering) Decided() bool {
	return s.turns > s.Turn || s.turns == s.Turn && s.faulted == s.Fault
}

// Err says, once the run has passed the turn or ended, why the task could not have it.
func (s *Steering) Err() error {
	if s.steered && s.faulted == s.Fault {
		return nil
	} else if s.steered {
		return fmt.Errorf("nothing can fail in turn %d; allow it with the option `fails` of remote(), or `lose` of channel()", s.Turn)
	}
	return fmt.Errorf("task %d is not ready at turn %d; pick one from the ready queue", s.Task, s.Turn)
}
