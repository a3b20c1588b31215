package kernel

import (
	"cmp"

	"github.com/hocket-dev/hocket/core/trace"
)

// Role is what a task is for, if the program did not start it. It is the Op of its [trace.Spawn].
type Role string

// The roles.
const (
	MainRole   Role = "main"   // a top level that awaits
	CallRole   Role = "call"   // a [RemoteCall]
	TimerRole  Role = "timer"  // a [Callback]
	StrandRole Role = "strand" // see [Kernel.Strand]
)

func (r Role) hasOrigin() bool { return r != "" && r != MainRole }

// Origin is who started a call, a timer or a strand, and where.
type Origin struct {
	// Owner is the task that it belongs to, or nil for the top level.
	Owner *Task
	Flow  *Flow
	Place *Place
}

func (o Origin) options(role Role, name string) TaskOptions {
	return TaskOptions{Name: name, Role: role, Daemon: o.Owner != nil && o.Owner.Daemon(), Place: o.Place, origin: o}
}

// Strand performs body for origin's owner, beside whatever else that does: async code can await
// many operations at once. The strand begins within the current turn, and stands for its owner.
func (k *Kernel) Strand(body *Op, origin Origin) *Task {
	options := origin.options(StrandRole, "the top level")
	if origin.Owner != nil {
		options.Name = origin.Owner.Name()
	}
	t := k.newTask(options)
	t.start = body
	t.announce(trace.Event{})
	t.beginWaiting(Wait{})
	if owner := origin.Owner; owner != nil {
		t.standsFor, t.Inherited = owner.standsFor, owner.Inherited
	} else {
		if k.topLevel == nil {
			k.topLevel = t
		}
		t.standsFor = k.topLevel
	}
	t.Continue(nil, nil)
	return t
}

// Self is the task that the program takes this one for: a strand's owner, or else the task itself.
func (t *Task) Self() *Task {
	for t.options.Role == StrandRole && t.options.origin.Owner != nil {
		t = t.options.origin.Owner
	}
	return t
}

// Await is the action of a task that waits for async code, which ends the wait with
// [Task.Continue] or [Task.Return].
var Await = &Op{Name: "await", Do: func(t *Task) { t.Wait(Wait{For: "a promise"}) }}

// Awaits says whether the task waits in [Await].
func (t *Task) Awaits() bool { return t.state == waiting && (t.op == Await || t.op == blocking) }

// Continue is [Task.Return] for a waiting task that needs no turn to go on: it runs up to its next
// action at the end of the current turn, as a microtask would.
func (t *Task) Continue(value any, err error) {
	t.value, t.err, t.giveBack = value, err, nil
	t.state, t.wait = running, Wait{}
	t.kernel.continued = append(t.kernel.continued, t)
}

func (k *Kernel) runContinued() {
	current := k.current
	for i := 0; i < len(k.continued) && k.failure == nil; i++ {
		t := k.continued[i]
		if t.Ended() {
			continue // it crashed
		}
		k.current, t.aftermath = t, cmp.Or(k.aftermath, t.aftermath)
		k.touchCode()
		k.touch(taskKey(t), Write)
		k.enable(t)
		k.Emit(trace.Event{Kind: trace.Continue, Task: t.id})
		if op := t.resume(); op != nil {
			t.perform(op)
		}
	}
	clear(k.continued)
	k.current, k.continued = current, k.continued[:0]
}

// Origin is the task as the starter of a call, for the operation that it is performing.
func (t *Task) Origin() Origin { return Origin{Owner: t.Self(), Flow: t.flow, Place: t.place} }

// WorkFor notes the flow whose operation the task performs next, for the trace.
func (t *Task) WorkFor(flow *Flow) { t.flow = flow }
