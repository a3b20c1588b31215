package kernel

import (
	"math/rand/v2"

	"github.com/hocket-dev/hocket/core/trace"
)

// Chooser makes every choice of a run. Without one, the first option always wins: the ready queue
// and the waiters are served in order of arrival, a select prefers its earliest case, no timer is
// early and nothing fails.
type Chooser interface {
	// Choose returns an index below choice.Options. It is asked before every turn, even when only
	// one task is ready.
	Choose(choice Choice) int
}

// ChoiceKind says what a choice is between.
type ChoiceKind uint8

// The first two kinds give out a turn, and have [Choice.Ready].
const (
	TaskChoice   ChoiceKind = iota // the next task
	EventChoice                    // the same, when the arrival or the reply of a call is among the options
	WaiterChoice                   // the waiter that a notify wakes
	CaseChoice                     // the case of a select
	TimerChoice                    // option 1 moves the clock to the next timer before what is ready
	FaultChoice                    // each option but the first is a fault
	ValueChoice                    // a value that the program left open
	DelayChoice                    // each option but the first is a length of time by which calls were slow
)

// Choice is a point where a run can go several ways.
type Choice struct {
	Kind    ChoiceKind
	Options int
	// Ready lists the options, if the choice gives out a turn. It is valid only during the call.
	Ready []*Task
	// Overtaken lists what is ready, in a choice of a timer. It is valid only during the call.
	Overtaken []*Task
	// Running is the index in Ready of the task that had the last turn, or -1 if it cannot go on.
	// Choosing any other is a preemption.
	Running int
	// Unusual holds the options that have a cost even if they preempt nobody. The first never has.
	Unusual OptionSet
	// LastOp names the action that ended the last turn.
	LastOp string
}

// Cost is 1 for an option that preempts a task or is unusual, and otherwise 0. A search
// tries cheap schedules first, and reports the cheapest that fails.
func (c Choice) Cost(option int) int {
	if c.Running >= 0 && option != c.Running || c.Running < 0 && c.Unusual.Has(option) {
		return 1
	}
	return 0
}

// OptionSet has a bit for each of the first 31 options, and one for all later ones.
type OptionSet uint32

// Has says whether option is in the set.
func (s OptionSet) Has(option int) bool { return s>>min(option, 31)&1 != 0 }

// candidates are the tasks that may have the next turn. After an early timer they are those that it
// woke, since the others could have gone before it.
func (k *Kernel) candidates() []*Task {
	tasks := k.ready.tasks()
	if k.woken > 0 {
		return tasks[len(tasks)-k.woken:]
	}
	return tasks
}

func (k *Kernel) pick() *Task {
	if k.options.Chooser == nil {
		return k.ready.take(0)
	}
	tasks := k.candidates()
	skipped := k.ready.len() - len(tasks)
	k.woken, k.narrowed = 0, skipped > 0
	choice := Choice{Options: len(tasks), Ready: tasks, Running: -1}
	if last := k.previous; last != nil && !last.Ended() {
		choice.LastOp = last.op.Name
		if !last.parked && !last.isEvent {
			choice.Running = len(tasks) - 1 // it was queued after all that it woke
			for choice.Running >= 0 && tasks[choice.Running] != last {
				choice.Running--
			}
		}
	}
	if k.ready.events > 0 {
		choice.Kind = EventChoice
		for i, t := range tasks[:min(len(tasks), 32)] {
			if i > 0 && t.isEvent { // it would overtake what has waited longer
				choice.Unusual |= 1 << i
			}
		}
	}
	return k.ready.take(skipped + k.options.Chooser.Choose(choice))
}

// Choose makes a choice that gives out no turn. An operation, a timer, a host or the top level may
// ask for one.
func (k *Kernel) Choose(kind ChoiceKind, options int) int {
	if kind == FaultChoice && options > 1 {
		k.faultChoices++
	}
	if k.options.Chooser == nil || options == 1 {
		return 0
	}
	k.step.Steady = false
	if k.step.Follows != 0 {
		k.Order(k.step.Follows)
	}
	choice := Choice{Kind: kind, Options: options, Running: -1}
	switch {
	case kind == TimerChoice:
		choice.Unusual, choice.Overtaken = ^OptionSet(1), k.candidates()
	case kind == FaultChoice || kind == DelayChoice:
		choice.Unusual = ^OptionSet(1)
	case kind == WaiterChoice && k.current == nil:
		return 0 // tokens of version 1 hold no such choice
	}
	return k.options.Chooser.Choose(choice)
}

// Chose notes in the trace what came of a [ValueChoice]. It calls place only for that.
func (k *Kernel) Chose(value any, place func() *Place) {
	if k.Tracing() {
		k.emitValue(place().Mark(trace.Event{Kind: trace.Note, Op: "choose", Task: k.current.ID()}), value)
	}
}

// Draw picks at random. The unusual options together have the given chance, and the others share
// the rest evenly.
func (c Choice) Draw(random *rand.Rand, chance float64) int {
	unusual := c.Unusual != 0 && random.Float64() < chance
	for {
		if option := random.IntN(c.Options); c.Unusual.Has(option) == unusual {
			return option
		}
	}
}

type randomChooser struct{ *rand.Rand }

// Random returns a chooser that gives out turns evenly, and seldom lets a fault happen. It has its
// own stream of numbers, so a program draws the same ones under every policy.
func Random(seed uint64) Chooser { return randomChooser{rand.New(rand.NewPCG(seed, 0x63686f6f7365))} }

func (r randomChooser) Choose(choice Choice) int {
	if choice.Ready != nil {
		return r.IntN(choice.Options)
	}
	return choice.Draw(r.Rand, 1.0/16)
}
