package kernel

import "slices"

// Predicate is a condition on the program's state.
type Predicate func() (bool, error)

type watcher struct {
	task  *Task // nil once the wait is over
	holds Predicate
}

type invariant struct {
	holds   Predicate
	message string
	place   *Place
}

// Until waits for holds, which is checked at once and then after every turn. It may be false again
// by the time the task runs.
func Until(holds Predicate) *Op {
	return &Op{Name: "until", Do: func(t *Task) {
		k := t.kernel
		if ok, err := k.evaluate(holds); ok || err != nil {
			t.Return(nil, err)
			return
		}
		w := &watcher{t, holds}
		k.watchers = append(k.watchers, w)
		t.Wait(Wait{For: "its until() condition", Abort: func() { w.task = nil }})
	}}
}

// Invariant fails the run with message as soon as holds is false after a turn.
func (k *Kernel) Invariant(holds Predicate, message string, place *Place) {
	k.Touch(Everything)
	k.invariants = append(k.invariants, invariant{holds, message, place})
}

func (k *Kernel) checkWatchers() {
	for _, w := range k.watchers {
		if t := w.task; t != nil && t != k.current && k.failure == nil {
			if ok, err := k.evaluate(w.holds); ok || err != nil {
				w.task = nil
				t.Return(nil, err)
			}
		}
	}
	k.watchers = slices.DeleteFunc(k.watchers, func(w *watcher) bool { return w.task == nil })
}

func (k *Kernel) checkInvariants() {
	for _, inv := range k.invariants {
		if ok, err := k.evaluate(inv.holds); err != nil {
			k.Fail(&Failure{Kind: Uncaught, Message: "an invariant threw " + err.Error(), Place: placeOf(err, inv.place), Task: k.current.id})
		} else if !ok {
			k.Fail(&Failure{Kind: Assert, Message: "invariant broken by " + k.current.Name() + ": " + inv.message, Place: inv.place, Task: k.current.id})
		}
	}
}

// evaluate counts what a predicate peeks at as read by the current turn. One that peeks at nothing
// must depend on state that the kernel cannot see, so the turn then commutes with no other.
func (k *Kernel) evaluate(holds Predicate) (bool, error) {
	before := len(k.step.Accesses)
	ok, err := holds()
	if len(k.step.Accesses) == before {
		k.Touch(Everything)
	}
	return ok, err
}
