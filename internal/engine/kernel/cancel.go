package kernel

import (
	"errors"

	"github.com/hocket-dev/hocket/core/trace"
)

// ErrUnwind is the result that a cancelled task is resumed with, at each level of its stack.
var ErrUnwind = errors.New("the task is being cancelled")

// Cancel makes the task give up what it waits for, pass on what it was just handed, and clean up
// from its next turn on. It does not wait. A second call, or one after the end, does nothing.
func (t *Task) Cancel() {
	k := t.kernel
	k.touch(taskKey(t), true)
	if t.cancelled || t.Ended() {
		return
	}
	t.cancelled, t.start = true, nil
	k.Emit(trace.Event{Kind: trace.Cancel, Task: t.id, By: k.current.ID()})
	wait, giveBack := t.wait, t.giveBack
	t.Return(nil, ErrUnwind)
	wait.Object.Touch()
	if wait.Abort != nil {
		wait.Abort()
	}
	if giveBack != nil {
		giveBack()
	}
}

// Cancelled says whether [Task.Cancel] reached the task before its end.
func (t *Task) Cancelled() bool { return t.cancelled }

// CancelAll cancels every task, as Ctrl+C does. Call it between turns.
func (k *Kernel) CancelAll() {
	for _, t := range k.liveTasks() {
		t.Cancel()
	}
}

// Kill cancels the task with this id. It fails for an id that never existed.
func Kill(id int) *Op {
	return &Op{Name: "kill", Do: func(t *Task) {
		k := t.kernel
		k.touch(taskIDs, false)
		if victim := k.live[id]; victim != nil {
			victim.Cancel()
		} else if id < 1 || id > k.lastTask {
			t.Return(nil, NewError("Error", "there is no task %d; pass the task that spawn gave you, or its id", id))
		} else {
			k.touch(taskKey(&Task{id: id}), true)
		}
	}}
}
