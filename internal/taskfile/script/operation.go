package script

import (
	"fmt"
	"reflect"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// maxUnused bounds the operations that have been made and not yet yielded.
const maxUnused = 1_000_000

// operation is a kernel operation as a JavaScript value. It has no properties: a program that asks
// for one has mistaken the operation for its result.
type operation struct {
	runtime *Runtime
	op      *kernel.Op
	name    string

	// Until it is first used, an operation is in its runtime's list, with where it was made.
	previous, next *operation
	listed         bool
	maker          *kernel.Task
	madeAt         goja.StackFrame
}

// unusedOperations is a linked list, oldest first.
type unusedOperations struct {
	first, last *operation
	count       int
}

var operationType = reflect.TypeFor[*operation]()

// operation wraps op for the program to yield.
func (c call) operation(op *kernel.Op) goja.Value {
	r := c.runtime
	o := &operation{runtime: r, op: op, name: c.name, maker: r.kernel.Current(), listed: true, previous: r.unused.last}
	if r.frames = r.vm.CaptureCallStack(2, r.frames[:0]); len(r.frames) > 1 {
		o.madeAt = r.frames[1]
	}
	if o.previous == nil {
		r.unused.first = o
	} else {
		o.previous.next = o
	}
	r.unused.last = o
	if r.unused.count++; r.unused.count > maxUnused {
		o.blame()
	}
	return r.vm.NewDynamicObject(o)
}

func asOperation(value goja.Value) *operation {
	if object, ok := value.(*goja.Object); ok && object.ExportType() == operationType {
		return object.Export().(*operation)
	}
	return nil
}

func (o *operation) use() *kernel.Op {
	if !o.listed {
		return o.op
	}
	list := &o.runtime.unused
	if o.previous == nil {
		list.first = o.next
	} else {
		o.previous.next = o.next
	}
	if o.next == nil {
		list.last = o.previous
	} else {
		o.next.previous = o.previous
	}
	list.count--
	o.previous, o.next, o.maker, o.listed = nil, nil, nil, false
	return o.op
}

// forgotten gives the oldest operation that was never yielded, although its maker was not cut short.
func (r *Runtime) forgotten() *operation {
	for o := r.unused.first; o != nil; o = o.next {
		if o.maker == nil || !o.maker.Cancelled() && !o.maker.Daemon() {
			return o
		}
	}
	return nil
}

func (o *operation) problem() Problem {
	return Problem{o.runtime.program.placeOf([]goja.StackFrame{o.madeAt}), notYielded(o.name+"(…)", o.listed && o.maker == nil)}
}

func (o *operation) blame() {
	problem := o.problem()
	o.runtime.mistake(problem.Place, problem.Message)
}

func notYielded(call string, atTopLevel bool) string {
	message := fmt.Sprintf("%s does nothing until it is yielded; write `yield* %[1]s`", call)
	if atTopLevel {
		message += " inside a task"
	}
	return message
}

func (o *operation) Get(string) goja.Value {
	o.blame()
	return nil
}

func (o *operation) Set(string, goja.Value) bool { return false }
func (o *operation) Has(string) bool             { return false }
func (o *operation) Delete(string) bool          { return true }
func (o *operation) Keys() []string              { return nil }
