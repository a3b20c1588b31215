package search

import (
	"math"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// fallback is a reduced search that starts again as a systematic one, once a run makes a choice
// that the reduction has no rule for: an event, a timer, or any choice before the first turn.
// Events conflict with every other turn, so little is lost.
type fallback struct {
	strategy
	scale     scale
	unreduced bool
}

func (f *fallback) next() *trial {
	t := f.strategy.next()
	if t == nil || f.unreduced {
		return t
	}
	watch := &watchForEvents{Chooser: t.chooser, Observer: t.observer}
	return &trial{
		chooser: watch, observer: watch,
		analyse: func() {
			if !watch.seen {
				t.analyse()
			}
		},
		done: func(r *Recorder) {
			if f.unreduced = watch.seen; f.unreduced {
				f.strategy = newSystematic(f.scale, math.MaxInt)
			} else {
				t.done(r)
			}
		},
	}
}

// watchForEvents passes choices on until it sees such a one, and is first in, first out from there.
type watchForEvents struct {
	kernel.Chooser
	kernel.Observer
	begun, seen bool
}

func (w *watchForEvents) Choose(choice kernel.Choice) int {
	w.begun = w.begun || choice.Ready != nil
	if w.seen = w.seen || !w.begun || choice.Kind == kernel.EventChoice || choice.Kind == kernel.TimerChoice; w.seen {
		return 0
	}
	return w.Chooser.Choose(choice)
}

func (w *watchForEvents) AfterTurn(step *kernel.Step) {
	if !w.seen {
		w.Observer.AfterTurn(step)
	}
}
