package realm

import (
	"errors"
	"reflect"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// performer is a [kernel.Body] that performs the operations which async code awaits, one after
// another. As a scope's body it then waits for that body's promise. As a strand it ends as soon as
// it has nothing to do.
type performer struct {
	*scope
	current, next *pending
	// result is how the body's promise was settled, once it has been.
	result *kernel.Op
}

// Resume implements [kernel.Body].
func (p *performer) Resume(t *kernel.Task, value any, err error) (*kernel.Op, bool) {
	isBody, done := p == p.body, p.current
	p.current = nil
	if errors.Is(err, kernel.ErrUnwind) {
		if done == nil {
			done, p.next = p.next, nil
		}
		if isBody {
			p.cancel(done != nil)
		}
	}
	if done != nil {
		if !isBody {
			p.strand = p
		}
		done.settle(value, err)
		p.strand = nil
	}
	switch {
	case p.next != nil:
		p.current, p.next = p.next, nil
		t.MoveTo(p.current.place)
		t.WorkFor(p.current.by.flow)
		return p.current.op, true
	case !isBody:
		p.strands = without(p.strands, t)
		return kernel.Nothing, false
	case p.result != nil:
		return p.result, false
	}
	if p.own != nil && p.own.flow.Place() != nil {
		t.MoveTo(p.own.flow.Place())
	}
	return kernel.Await, true
}

// watch calls settled with how a thenable ends, in a microtask, where it must not call JavaScript.
func (l *loop) watch(thenable goja.Value, settled func(value goja.Value, err error)) {
	l.CallLibrary("loop", "watch", thenable,
		l.VM.ToValue(func(c goja.FunctionCall) goja.Value { settled(c.Argument(0), nil); return nil }),
		l.VM.ToValue(func(c goja.FunctionCall) goja.Value { settled(nil, l.Raise(c.Argument(0))); return nil }))
}

// finishWith makes promise the result of the scope's body.
func (s *scope) finishWith(promise goja.Value) {
	s.watch(promise, func(value goja.Value, err error) {
		if thrown, ok := err.(*Thrown); ok && s.cancellation != nil && s.isCancellation(thrown.Value) { //nolint:errorlint // watch wraps nothing
			err = nil
		} else if ok && s == s.top {
			s.FailWith(err, "main") // nobody can join it, so the run need not go on
		}
		s.body.result = kernel.Done(value, err)
		if s.task.Awaits() {
			s.task.Continue(nil, nil)
		}
	})
}

// invoke is [Runtime.Invoke] where the function may be async.
func (l *loop) invoke(t *kernel.Task, function goja.Callable, arguments []goja.Value) *kernel.Op {
	s := l.newScope(t)
	s.body, s.starting, l.running = &performer{scope: s}, true, &s.root
	var op *kernel.Op
	result, err := l.Try(func() goja.Value {
		result := l.Must(function(goja.Undefined(), arguments...))
		s.starting = false
		if AsOperation(result) == nil && l.isThenable(result) {
			s.finishWith(result)
			op = kernel.Call(s.body)
		}
		return result
	})
	if err != nil {
		return kernel.Done(nil, err)
	} else if op != nil {
		return op
	}
	s.body, s.own = nil, nil
	return l.outcomeOf(result)
}

var promiseType = reflect.TypeFor[*goja.Promise]()

func isPromise(value goja.Value) bool {
	object, ok := value.(*goja.Object)
	return ok && object.ExportType() == promiseType
}

// isThenable may throw.
func (l *loop) isThenable(value goja.Value) bool {
	object, ok := value.(*goja.Object)
	if ok {
		_, ok = goja.AssertFunction(object.Get("then"))
	}
	return ok
}

// waitFor gives the action that waits for a promise. The promise counts as handled from now on.
func (l *loop) waitFor(promise goja.Value) *kernel.Op {
	var waiters []*kernel.Task
	var deliver func(*kernel.Task)
	key := l.memory.newKey()
	l.watch(promise, func(value goja.Value, err error) {
		l.Kernel.Touch(key)
		deliver = func(t *kernel.Task) { t.Return(value, err) }
		for _, t := range waiters {
			deliver(t)
		}
	})
	return &kernel.Op{Name: kernel.Await.Name, Do: func(t *kernel.Task) {
		l.Kernel.Touch(key)
		if deliver != nil {
			deliver(t)
			return
		}
		waiters = append(waiters, t)
		t.Wait(kernel.Wait{For: "a promise", Abort: func() { waiters = without(waiters, t) }})
	}}
}
