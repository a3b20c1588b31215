package kernel

import (
	"slices"
	"strings"
)

// Selected is the result of a select.
type Selected struct {
	Index int
	Value any
}

type selection struct {
	parties []*party
	timer   *Timer
}

// Selectable says whether op can be a case of [Select].
func (op *Op) Selectable() bool { return op.offer != nil }

// Sleeps says whether a selectable op is a sleep.
func (op *Op) Sleeps() bool { return op.offer.channel == nil }

// Select performs exactly one of cases, which must all be selectable, and gives a [Selected]. Among
// those that are possible at once, the chooser picks. A sleep wins only if no other case has become
// possible by the task's next turn, so that a message and a deadline at one instant are a real tie.
func Select(cases []*Op) *Op { return selectOp(cases, nil) }

// SelectOr is [Select] with a default case: if no other is possible at once, it gives the index -1
// and value. A sleep then never wins.
func SelectOr(cases []*Op, value any) *Op { return selectOp(cases, &Selected{-1, value}) }

func selectOp(cases []*Op, otherwise *Selected) *Op {
	return Lazy(func(t *Task) *Op {
		s := new(selection)
		choose := &Op{Name: "select", Do: func(t *Task) { s.begin(t, cases, otherwise) }}
		return Then(choose, func(t *Task, value any, err error) *Op {
			s.withdraw()
			t.stopWaiting = nil
			return Done(value, err)
		})
	})
}

func (s *selection) begin(t *Task, cases []*Op, otherwise *Selected) {
	t.kernel.watched = true
	var possible []*party
	var soonest *party
	for i, op := range cases {
		p := &party{offer: op.offer, task: t, selection: s, index: i, turn: t.kernel.step.Turn}
		if p.channel == nil {
			if soonest == nil || p.delay < soonest.delay {
				soonest = p
			}
			continue
		}
		p.channel.Touch()
		s.parties = append(s.parties, p)
		if p.possible() {
			possible = append(possible, p)
		}
	}
	switch {
	case slices.ContainsFunc(s.parties, (*party).lost):
		return
	case len(possible) > 0:
		possible[t.kernel.Choose(CaseChoice, len(possible))].perform()
		return
	case otherwise != nil:
		for _, p := range s.parties {
			t.round().note(t, channelEnd{p.channel, p.send})
		}
		t.Return(*otherwise, nil)
		return
	}
	t.stopWaiting = s.withdraw
	var names []string
	for _, p := range s.parties {
		p.enqueue()
		if name := p.channel.Name(); len(names) < 8 && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if soonest != nil {
		names = append(names, "the clock")
		s.timer = t.kernel.setTimer(soonest.delay, func() {
			soonest.finish(nil, nil)
			t.OnUnused(s.withdraw)
		})
	}
	t.Wait(s.timer.bound(Wait{For: strings.Join(names, " or "), Abort: s.withdraw}))
}

func (s *selection) withdraw() {
	s.timer.Stop()
	for _, p := range s.parties {
		p.dequeue()
	}
}
