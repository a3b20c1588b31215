package kernel

import (
	"github.com/hocket-dev/hocket/core/trace"
)

// Crash ends the task with this id at once, with no clean-up, and with it those that work for it: the
// children of its All, Race or Timeout, its strands and its timers. What they held stays held, and
// what they had just been handed is lost. Calls that they made still arrive.
func Crash(id int) *Op { return endByID("crash", id, (*Task).crash) }

// Crashed says whether [Crash] ended the task. It is false for nil.
func (t *Task) Crashed() bool {
	if t == nil {
		return false
	}
	t.kernel.touch(crashes, Read)
	return t.crashed
}

func (t *Task) crash() {
	k := t.kernel
	k.touch(taskKey(t), Write)
	k.touch(crashes, Add)
	t.crashed, t.cancelled = true, true
	if g := t.group; g != nil {
		k.touch(g.key, Write)
		g.decided, g.waiting, g.decider = true, false, nil
		g.timer.Stop()
		for _, child := range g.children {
			k.touch(taskKey(child), Write)
			if !child.Ended() {
				child.crash()
			}
		}
	}
	if k.hasLoop {
		for _, other := range k.liveTasks() {
			if other.options.origin.Owner == t && other.options.Role != CallRole && !other.Ended() {
				other.crash()
			}
		}
	}
	t.touchAction()
	switch t.state {
	case waiting:
		t.wait.Object.Touch()
		if t.wait.Abort != nil {
			t.wait.Abort()
		}
	case ready:
		k.ready.remove(t)
		k.Touch(Everything) // no later turn shows what the task would have done
	}
	if t.stopWaiting != nil {
		t.stopWaiting()
	}
	k.abandoned = append(k.abandoned, t.frames...)
	t.value, t.err, t.cleanUpErr, t.giveBack = nil, NewError("Crashed", "%s crashed", t.Name()), nil, nil
	t.finish(trace.Event{Kind: trace.End, Task: t.id, By: k.current.ID(), Op: "crashed"})
}

// forgetCrashedFlows keeps a report from listing the awaits of crashed tasks.
func (k *Kernel) forgetCrashedFlows() {
	for e := k.awaiting.first; e != nil; e = e.next {
		if e.value.owner.Crashed() {
			k.awaiting.remove(e).entry = nil
		}
	}
}
