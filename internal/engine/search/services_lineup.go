package search

import (
	"slices"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// lineUp is a chooser that puts the ready events in line, the newest first. So with no deviation, a
// reply follows its statement at once, and one request runs to its end before the next goes on.
// Holding a request back, for however long, is then a single step out of order.
type lineUp struct {
	// decide picks an option, by its place in the line.
	decide    func(*lineUp, *decision) int
	decisions []*decision
	line      []pending
	cost      int
	strayed   bool
}

// pending is a turn that could be next.
type pending struct {
	task    int
	arrival bool
	call    *kernel.RemoteCall // nil for a timer
	// cause is the decision after which it became ready, or -1.
	cause int
}

// decision is one choice of a run.
type decision struct {
	kind    kernel.ChoiceKind
	options int
	pick    int
	// line has the options, if the choice gives out a turn, and else what a timer would overtake.
	line []pending
	turn bool
	// footprint is that of the call which got the turn, as it stood at the end of the run.
	footprint footprint
}

func (d *decision) taken() pending { return d.line[d.pick] }

// costly says whether any option but the first is a step out of order.
func (d *decision) costly() bool {
	return d.kind != kernel.ValueChoice && d.kind != kernel.CaseChoice && d.kind != kernel.WaiterChoice
}

func (w *lineUp) Choose(choice kernel.Choice) int {
	d := &decision{kind: choice.Kind, options: choice.Options, turn: choice.Ready != nil}
	if d.turn {
		d.line = w.arrange(choice.Ready)
	} else if choice.Overtaken != nil {
		d.line = w.arrange(choice.Overtaken)
	}
	d.pick = w.decide(w, d)
	if d.pick >= d.options {
		d.pick, w.strayed = 0, true
	}
	w.decisions = append(w.decisions, d)
	if d.pick > 0 && d.costly() {
		w.cost++
	}
	if !d.turn {
		return d.pick
	}
	taken := d.taken()
	w.line = slices.DeleteFunc(w.line, func(p pending) bool { return p.task == taken.task })
	return slices.IndexFunc(choice.Ready, func(t *kernel.Task) bool { return t.ID() == taken.task })
}

// arrange puts what is new at the front of the line, replies before arrivals, and gives the line of tasks.
func (w *lineUp) arrange(tasks []*kernel.Task) []pending {
	cause := len(w.decisions) - 1
	for cause >= 0 && !w.decisions[cause].turn {
		cause--
	}
	var replies, arrivals []pending
	for _, t := range tasks {
		if slices.ContainsFunc(w.line, func(p pending) bool { return p.task == t.ID() }) {
			continue
		}
		p := pending{task: t.ID(), call: t.Call(), cause: cause}
		p.arrival = p.call != nil && p.call.State() == kernel.Sent
		if p.arrival {
			arrivals = append(arrivals, p)
		} else {
			replies = append(replies, p)
		}
	}
	w.line = slices.Concat(replies, arrivals, w.line)
	return slices.DeleteFunc(slices.Clone(w.line), func(p pending) bool {
		return !slices.ContainsFunc(tasks, func(t *kernel.Task) bool { return t.ID() == p.task })
	})
}

// finish copies what the calls touched, since the next run uses their memory again.
func (w *lineUp) finish() {
	for _, d := range w.decisions {
		if d.turn {
			d.footprint = footprintOf(d.taken().call)
		}
	}
}

// footprint is what a statement touches. That of a timer, or of a call that has declared nothing, is unknown.
type footprint struct {
	accesses []kernel.Access
	unknown  bool
}

func footprintOf(call *kernel.RemoteCall) footprint {
	if call == nil {
		return footprint{unknown: true}
	}
	accesses, declared := call.Touches()
	return footprint{slices.Clone(accesses), !declared}
}

func (f footprint) conflicts(other footprint) bool {
	if f.unknown || other.unknown {
		return true
	}
	for _, a := range f.accesses {
		for _, b := range other.accesses {
			if a.Key == b.Key && (a.Mode != b.Mode || a.Mode == kernel.Write) {
				return true
			}
		}
	}
	return false
}
