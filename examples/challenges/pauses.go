package challenges

import (
	"slices"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// A search counts preemptions and early timers, so a fix that sleeps often enough puts its race beyond
// any budget. A pause costs the same however long the others take: one task stands still, and timers
// fire, until all the rest have ended or wait for it.

const (
	// maxPauses bounds those of a run. Starting a task late is not counted.
	maxPauses = 2
	// longPatience is how many turns a single pause outlasts. It has to end, since a right fix may poll.
	longPatience = 4000
)

// pause begins when a task that has had so many turns is ready. It ends the pause before it.
type pause struct{ task, turns int }

// plan fixes a run. Apart from the pauses, tasks go first in, first out.
type plan struct {
	// values are the picks of choose(). Any later ones are 0.
	values []int
	pauses []pause
	// patience is how many turns the others get before a pause ends anyway.
	patience int
}

// site is a task's place in the source, with the operation that it performed there.
type site struct {
	task  int
	op    string
	place kernel.Place
}

// pauser is the chooser that carries out a plan. It notes where a further pause could begin.
type pauser struct {
	plan
	begun     int // pauses
	paused    int // the task, or 0
	waited    int // choices since the pause began
	impatient bool
	turns     map[int]int
	// options has the number of options of each choose().
	options []int
	// candidates has the first two visits to each site, and the last, so that a loop adds only three.
	candidates []pause
	visits     map[site][]int
}

func newPauser(p plan) *pauser {
	return &pauser{plan: p, turns: map[int]int{}, visits: map[site][]int{}}
}

// Choose implements [kernel.Chooser].
func (p *pauser) Choose(choice kernel.Choice) int {
	switch {
	case choice.Kind == kernel.ValueChoice:
		p.options = append(p.options, choice.Options)
		if len(p.options) <= len(p.values) {
			return p.values[len(p.options)-1]
		}
	case choice.Kind == kernel.TimerChoice:
		if p.firstUnpaused(choice.Overtaken) < 0 {
			return 1
		}
	case choice.Ready != nil:
		pick := p.firstUnpaused(choice.Ready)
		if pick < 0 {
			pick, p.paused = 0, 0
		}
		p.note(choice.Ready[pick])
		return pick
	}
	return 0
}

// firstUnpaused begins and ends pauses as the plan says. It gives -1 if only the paused task is ready.
func (p *pauser) firstUnpaused(ready []*kernel.Task) int {
	if p.begun < len(p.pauses) {
		next := p.pauses[p.begun]
		if p.turns[next.task] == next.turns && slices.ContainsFunc(ready, func(t *kernel.Task) bool { return t.ID() == next.task }) {
			p.paused, p.waited = next.task, 0
			p.begun++
		}
	}
	if p.paused != 0 && p.waited > p.patience {
		p.paused, p.impatient = 0, true
	}
	if p.paused == 0 {
		return 0
	}
	return slices.IndexFunc(ready, func(t *kernel.Task) bool { return t.ID() != p.paused })
}

// note counts the turn that t is about to take.
func (p *pauser) note(t *kernel.Task) {
	here := pause{t.ID(), p.turns[t.ID()]}
	p.turns[t.ID()]++
	p.waited++
	if p.begun < len(p.pauses) || p.begun > 0 && p.paused == 0 {
		return
	}
	at := site{task: t.ID()}
	at.op, _ = t.Action()
	if t.Place() != nil {
		at.place = *t.Place()
	}
	if earlier := p.visits[at]; len(earlier) == 3 {
		p.candidates[earlier[2]] = here
		return
	}
	p.visits[at] = append(p.visits[at], len(p.candidates))
	p.candidates = append(p.candidates, here)
}

// successors gives the plans that go one step beyond the run that p has just made.
func (p *pauser) successors(turns int) (plans []plan) {
	next := p.plan
	counted := len(p.pauses)
	switch {
	case p.patience == 0:
		plans = p.otherValues()
		next.patience = 100 + 2*turns
	case p.patience == longPatience:
		return nil
	case p.pauses[0].turns == 0:
		counted--
	}
	if p.impatient && len(p.pauses) == 1 && p.patience < longPatience {
		plans = append(plans, plan{p.values, p.pauses, longPatience})
	}
	if counted < maxPauses {
		for _, candidate := range p.candidates {
			next.pauses = append(slices.Clone(p.pauses), candidate)
			plans = append(plans, next)
		}
	}
	return plans
}

// otherValues gives a plan for each option of the calls of choose() that this plan left open.
func (p *pauser) otherValues() (plans []plan) {
	for call := len(p.values); call < len(p.options); call++ {
		for option := 1; option < p.options[call]; option++ {
			values := make([]int, call+1)
			copy(values, p.values)
			values[call] = option
			plans = append(plans, plan{values: values})
		}
	}
	return plans
}
