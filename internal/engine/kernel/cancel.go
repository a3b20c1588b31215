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
	k.touch(taskKey(t), Write)
	if t.cancelled || t.Ended() {
		return
	}
	t.cancelled, t.start = true, nil
	k.Emit(trace.Event{Kind: trace.Cancel, Task: t.id, By: k.current.ID()})
	wait, giveBack := t.wait, t.giveBack
	t.Return(nil, ErrUnwind)
	t.touchAction()
	wait.Object.Touch()
	if wait.Abort != nil {
		wait.Abort()
	}
	if giveBack != nil {
		giveBack()
	}
}

// touchAction is for cutting the task's action short, which matters to whatever has ended or would
// have ended its wait.
func (t *Task) touchAction() {
	if o := t.op.Object; o != nil && o.sided {
		o.Touch()
	} else if t.op.joins != nil {
		t.kernel.touch(endKey(t.op.joins), Read)
	}
}

// Cancelled says whether [Task.Cancel] or [Crash] reached the task before its end.
func (t *Task) Cancelled() bool { return t.cancelled }

// CancelAll cancels every task, as Ctrl+C does. Call it between turns.
func (k *Kernel) CancelAll() {
	for _, t := range k.liveTasks() {
		t.Cancel()
	}
}

// Kill cancels the task with this id. It fails for an id that never existed.
func Kill(id int) *Op { return endByID("kill", id, (*Task).Cancel) }

// endByID applies end to the task with this id, if that is alive.
func endByID(name string, id int, end func(*Task)) *Op {
	return &Op{Name: name, Do: func(t *Task) {
		k := t.kernel
		k.touch(taskIDs, Read)
		k.Scanned(taskIDs)
		if victim := k.live.find(id); victim != nil {
			end(victim)
		} else if id < 1 || id > k.lastTask {
			t.Return(nil, NewError("Error", "there is no task %d; pass the task that spawn gave you, or its id", id))
		} else if k.observer != nil {
			k.touch(taskKey(&Task{lineage: k.lineages[id-1]}), Write)
		}
	}}
}
