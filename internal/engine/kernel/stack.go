package kernel

import (
	"errors"

	"github.com/hocket-dev/hocket/internal/engine/units"
)

// frame is one level of a task's stack: a body, a continuation, or, with neither, a mark that the
// cancellation goes on once the frame above has cleaned up. The stack lives on the heap, so a turn
// costs the same at any depth, and deep recursion cannot crash the process.
type frame struct {
	body Body
	next Continuation
}

// resume runs the task up to its next action. It returns nil if the task or the run ended.
func (t *Task) resume() *Op {
	op := t.start
	t.start = nil
	for t.kernel.failure == nil {
		switch {
		case op == nil && len(t.frames) == 0:
			t.end()
			return nil
		case op == nil:
			op = t.deliver()
		case op.form == action:
			return op
		case op.form == done:
			t.value, t.err, op = op.value, op.err, nil
		case op.form == then:
			t.push(frame{next: op.next})
			op = op.first
		default:
			t.push(frame{body: op.body})
			t.value, t.err, op = nil, nil, nil
		}
	}
	t.start = op // for [Kernel.Recover]
	return nil
}

// deliver hands the pending result to the top frame, and returns what that frame does next.
func (t *Task) deliver() *Op {
	value, err := t.value, t.err
	t.value, t.err, t.giveBack = nil, nil, nil
	top := t.frames[len(t.frames)-1]
	unwinding := err != nil && errors.Is(err, ErrUnwind)
	if top.body == nil && top.next == nil {
		t.pop()
		if !unwinding && t.cleanUpErr == nil {
			t.cleanUpErr = err
		}
		return unwind
	}
	if unwinding {
		t.frames = append(t.frames[:len(t.frames)-1], frame{}, top)
	}
	if top.next != nil {
		t.pop()
		return top.next(t, value, err)
	}
	op, more := top.body.Resume(t, value, err)
	if !more {
		t.pop()
	}
	return op
}

var unwind = Done(nil, ErrUnwind)

// Depth is the height of the task's stack: 1 while its outermost body runs.
func (t *Task) Depth() int { return len(t.frames) }

func (t *Task) push(f frame) {
	if len(t.frames) >= MaxDepth {
		t.Fail(Limit, "generators nest more than "+units.Count(MaxDepth)+" deep; give the recursion an end, or write a loop")
	}
	t.frames = append(t.frames, f)
}

func (t *Task) pop() {
	last := len(t.frames) - 1
	t.frames[last] = frame{}
	t.frames = t.frames[:last]
}
