package kernel

import "slices"

// Predicate is a condition on the program's state.
type Predicate func() (bool, error)

type watcher struct {
	task  *Task // nil once the wait is over
	holds Predicate
	// read is what holds read when it was last false: a change to any of it might have woken the task.
	read []Access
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
		w := &watcher{task: t, holds: holds}
		k.watched = true
		if w.check() {
			return
		}
		k.watchers = append(k.watchers, w)
		t.Wait(Wait{For: "its until() condition", Abort: w.stop})
	}}
}

// Invariant fails the run with message as soon as holds is false after a turn.
func (k *Kernel) Invariant(holds Predicate, message string, place *Place) {
	k.Touch(Everything)
	k.watched = true
	k.invariants = append(k.invariants, invariant{holds, message, place})
}

func (k *Kernel) checkWatchers() {
	for _, w := range k.watchers {
		if t := w.task; t != nil && t != k.current && k.failure == nil {
			k.flush()
			before := len(k.step.Accesses)
			if !w.check() {
				k.forgetIfUnaffected(before)
			}
		}
	}
	k.watchers = slices.DeleteFunc(k.watchers, func(w *watcher) bool { return w.task == nil })
}

// check ends the wait if the condition holds or throws.
func (w *watcher) check() bool {
	k := w.task.kernel
	k.flush()
	before := len(k.step.Accesses)
	ok, err := k.evaluate(w.holds)
	if !ok && err == nil {
		w.read = append(w.read[:0], k.step.Accesses[before:]...)
		return false
	}
	w.task.Return(nil, err)
	w.stop()
	return true
}

func (w *watcher) stop() {
	for _, access := range w.read {
		w.task.kernel.touch(access.Key, access.Mode)
	}
	w.task = nil
}

// forgetIfUnaffected drops a predicate's reads, which begin at from, if the turn wrote none of them:
// then the predicate has only said again what it said before.
func (k *Kernel) forgetIfUnaffected(from int) {
	turn, predicate := k.step.Accesses[:from], k.step.Accesses[from:]
	affected := func(a Access) bool {
		return a.Mode != Read || slices.ContainsFunc(turn, func(own Access) bool { return own.Key == a.Key && own.Mode != Read })
	}
	if !slices.ContainsFunc(predicate, affected) {
		k.step.Accesses = turn
	}
}

func (k *Kernel) checkInvariants() {
	for _, inv := range k.invariants {
		k.flush()
		before := len(k.step.Accesses)
		ok, err := k.evaluate(inv.holds)
		k.forgetIfUnaffected(before)
		if err != nil {
			k.Fail(&Failure{Kind: Uncaught, Message: "an invariant threw " + err.Error(), Place: placeOf(err, inv.place), Task: k.current.id})
		} else if !ok {
			k.Fail(&Failure{Kind: Assert, Message: "invariant broken by " + k.current.Name() + ": " + inv.message, Place: inv.place, Task: k.current.id})
		}
	}
}

// evaluate counts what a predicate peeks at as read by the current turn. One that peeks at nothing
// must depend on state that only a [Memory] can see.
func (k *Kernel) evaluate(holds Predicate) (bool, error) {
	before := len(k.step.Accesses)
	k.evaluating = true
	ok, err := holds()
	k.evaluating = false
	k.flush()
	if len(k.step.Accesses) == before {
		k.touchCode()
	}
	return ok, err
}
