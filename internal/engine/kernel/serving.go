package kernel

import (
	"fmt"
	"slices"
)

// This file is for a kernel that serves: one whose run outlasts the failures of its tasks.

// maxAwaiting is how many waiting flows [Kernel.Sweep] leaves listed. Some wait for ever.
const maxAwaiting = 1 << 12

// Recover lets a failed run go on, by another [Kernel.Run]. The tasks whose turn the failure has cut
// short take it up again, so the caller should [Task.Abandon] the one at fault.
func (k *Kernel) Recover() {
	k.failure = nil
	for _, t := range k.liveTasks() {
		if t.state == running && !slices.Contains(k.continued, t) {
			t.state = ready
			k.ready.push(t)
		}
	}
}

// Task gives the live task with this id, or nil.
func (k *Kernel) Task(id int) *Task { return k.live.find(id) }

// Abandon is [Task.Cancel] for a task whose own clean-up cannot be waited for. Its bodies, and those of
// the children that work for it, are not resumed again. Its compound operations still give back what
// they hold. It is not for the current task.
func (t *Task) Abandon() {
	for _, other := range t.kernel.liveTasks() {
		if other.options.Role == StrandRole && other.options.origin.Owner == t {
			other.abandon(1) // a strand's own body only passes the result on
		}
	}
	t.abandon(0)
}

// abandon spares so many bodies at the bottom of the stack.
func (t *Task) abandon(spared int) {
	if t.Ended() {
		return
	}
	inBody := false // as against the clean-up of a compound operation, which must run its course
	for i, f := range t.frames {
		switch {
		case f.body != nil && spared > 0:
			spared--
		case f.body != nil:
			t.frames[i].body, inBody = skipped{}, true
		case f.next == nil:
			inBody = false
		}
	}
	t.cancelled = t.cancelled && !inBody
	t.Cancel()
	if t.group != nil {
		for _, child := range t.group.children {
			child.Abandon()
		}
	}
}

// skipped stands in for the body of an abandoned task.
type skipped struct{}

func (skipped) Resume(*Task, any, error) (*Op, bool) { return unwind, false }

// Sweep forgets what a run keeps only for its last report. It takes out the errors that nobody has
// received, of those tasks for which over says that nobody will.
func (k *Kernel) Sweep(over func(*Task) bool) (uncaught []*Failure) {
	if len(k.holds) > 0 {
		clear(k.holds)
	}
	for k.awaiting.len() > maxAwaiting {
		k.awaiting.pop().entry = nil
	}
	for id, t := range k.failed {
		if over(t) {
			delete(k.failed, id)
			message := fmt.Sprintf("%s failed with %v", t.Name(), t.err)
			uncaught = append(uncaught, &Failure{Kind: Uncaught, Message: message, Place: placeOf(t.err, t.place), Task: id, Cause: t.err})
		}
	}
	return uncaught
}

// KeepTimers makes the timers of the top level, and intervals, keep no run alive.
func (k *Kernel) KeepTimers() {
	k.keepsTimers = true
	for _, timer := range k.timers {
		if c := timer.callback; c != nil {
			c.Hold(c.Held())
		}
	}
}
