package kernel

import "math/rand/v2"

// Chooser makes every choice of a run. Without one, the first option always wins: the ready queue
// and the waiters are served in order of arrival, and a select prefers its earliest case.
type Chooser interface {
	// Choose returns an index below choice.Options. It is asked before every turn, even when only
	// one task is ready.
	Choose(choice Choice) int
}

// Choice is a point where a run can go several ways.
type Choice struct {
	Options int
	// Ready is the ready queue if the choice is of the next task. It is nil for a choice within a
	// turn: the waiter that notify wakes, or the case of a select. It is valid only during the call.
	Ready []*Task
	// Running is the index in Ready of the task that had the last turn, or -1 if it cannot go on.
	// Choosing any other is a preemption.
	Running int
	// LastOp names the action that ended the last turn.
	LastOp string
}

func (k *Kernel) pick() *Task {
	if k.options.Chooser == nil {
		return k.ready.take(0)
	}
	tasks := k.ready.tasks()
	choice := Choice{Options: len(tasks), Ready: tasks, Running: -1}
	if last := k.previous; last != nil && !last.Ended() {
		choice.LastOp = last.op.Name
		if !last.parked {
			for choice.Running = len(tasks) - 1; tasks[choice.Running] != last; {
				choice.Running--
			}
		}
	}
	return k.ready.take(k.options.Chooser.Choose(choice))
}

// choose makes a choice within a turn.
func (k *Kernel) choose(options int) int {
	if k.options.Chooser == nil || options == 1 || k.current == nil {
		return 0
	}
	return k.options.Chooser.Choose(Choice{Options: options, Running: -1})
}

type randomChooser struct{ *rand.Rand }

// Random returns a chooser that picks evenly. It has its own stream of numbers, so a program
// draws the same ones under every policy.
func Random(seed uint64) Chooser { return randomChooser{rand.New(rand.NewPCG(seed, 0x63686f6f7365))} }

func (r randomChooser) Choose(choice Choice) int { return r.IntN(choice.Options) }
