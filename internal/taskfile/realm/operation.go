package realm

import (
	"fmt"
	"reflect"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

// maxUnused bounds the operations that have been made and not yet yielded.
const maxUnused = 1_000_000

// operation is a kernel operation as a JavaScript value. It has no properties: a program that asks
// for one has mistaken the operation for its result.
type operation struct {
	runtime *Runtime
	Op      *kernel.Op
	name    string

	// Until it is first used, an operation is in its runtime's list, with where it was made.
	previous, next *operation
	listed         bool
	Maker          *kernel.Task
	madeAt         goja.StackFrame
	async          bool
}

// unusedOperations is a linked list, oldest first.
type unusedOperations struct {
	First, last *operation
	count       int
}

var operationType = reflect.TypeFor[*operation]()

// Operation wraps op for the program to yield.
func (c Call) Operation(op *kernel.Op) goja.Value {
	r := c.Runtime
	o := &operation{runtime: r, Op: op, name: c.name, Maker: r.Kernel.Current(), listed: true, previous: r.Unused.last}
	r.frames = r.VM.CaptureCallStack(2, r.frames[:0])
	if len(r.frames) > 1 {
		o.madeAt = r.frames[1]
	}
	if o.previous == nil {
		r.Unused.First = o
	} else {
		o.previous.next = o
	}
	r.Unused.last = o
	r.Unused.count++
	if r.Unused.count > maxUnused {
		o.Blame()
	}
	object := r.VM.NewDynamicObject(o)
	if r.loop != nil {
		if owner, _ := r.Running(); owner != nil && !r.resuming {
			o.Maker = owner // and not the timer or the reply whose turn it is
		}
		o.async = r.inAsyncCode()
		_ = object.SetPrototype(r.loop.operation)
	}
	return object
}

// inAsyncCode says whether the running code would await an operation, rather than yield it.
func (r *Runtime) inAsyncCode() bool {
	return r.loop != nil && !r.resuming && (r.Program.Awaits || r.loop.running.flow.ID() != 0)
}

func AsOperation(value goja.Value) *operation {
	if object, ok := value.(*goja.Object); ok && object.ExportType() == operationType {
		return object.Export().(*operation)
	}
	return nil
}

func (o *operation) Use() *kernel.Op {
	if !o.listed {
		return o.Op
	}
	list := &o.runtime.Unused
	if o.previous == nil {
		list.First = o.next
	} else {
		o.previous.next = o.next
	}
	if o.next == nil {
		list.last = o.previous
	} else {
		o.next.previous = o.previous
	}
	list.count--
	o.previous, o.next, o.Maker, o.listed = nil, nil, nil, false
	return o.Op
}

// Forgotten gives the oldest operation that was never yielded, although its maker was not cut short.
func (r *Runtime) Forgotten() *operation {
	for o := r.Unused.First; o != nil; o = o.next {
		if o.Maker == nil || !o.Maker.Cancelled() && !o.Maker.Daemon() {
			return o
		}
	}
	return nil
}

// ForgottenBy gives the oldest operation that a task, or its async code, has made and not used.
func (r *Runtime) ForgottenBy(t *kernel.Task) *operation {
	for o := r.Unused.First; o != nil; o = o.next {
		if o.Maker == t && !t.Cancelled() {
			return o
		}
	}
	return nil
}

func (o *operation) Problem() taskfile.Problem {
	return taskfile.Problem{Place: o.runtime.Program.PlaceOf([]goja.StackFrame{o.madeAt}), Message: notYielded(o.name+"(…)", o.listed && o.Maker == nil, o.async)}
}

func (o *operation) Blame() {
	problem := o.Problem()
	o.runtime.Mistake(problem.Place, problem.Message)
}

func notYielded(call string, atTopLevel, async bool) string {
	if async {
		return fmt.Sprintf("%s does nothing until it is awaited; write `await %[1]s`", call)
	}
	message := fmt.Sprintf("%s does nothing until it is yielded; write `yield* %[1]s`", call)
	if atTopLevel {
		message += " inside a task"
	}
	return message
}

func (o *operation) Get(key string) goja.Value {
	if o.runtime.loop == nil || key != "then" && key != "catch" && key != "finally" { // those are its prototype's
		o.Blame()
	}
	return nil
}

func (o *operation) Set(string, goja.Value) bool { return false }
func (o *operation) Has(string) bool             { return false }
func (o *operation) Delete(string) bool          { return true }
func (o *operation) Keys() []string              { return nil }
