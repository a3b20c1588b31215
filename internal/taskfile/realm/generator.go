package realm

import (
	"errors"
	"fmt"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// generator is a JavaScript generator on a task's stack.
type generator struct {
	runtime *Runtime
	object  *goja.Object
	next    goja.Callable
	// received is the last error thrown into the generator, so that it keeps its place if it comes
	// out again, also after a finally block.
	received *Thrown
	argument [1]goja.Value
	// scope is for the async code that it calls, if the program has any.
	scope *scope
}

func IsGenerator(value goja.Value) bool {
	object, ok := value.(*goja.Object)
	if !ok {
		return false
	}
	tag := object.GetSymbol(goja.SymToStringTag)
	return tag != nil && goja.IsString(tag) && tag.String() == "Generator"
}

func (r *Runtime) callGenerator(object *goja.Object) *kernel.Op {
	return kernel.Call(&generator{runtime: r, object: object, next: r.Method(object, "next")})
}

// Resume implements [kernel.Body].
func (g *generator) Resume(t *kernel.Task, value any, err error) (*kernel.Op, bool) {
	r, method := g.runtime, g.next
	if r.loop != nil {
		g.enterScope(t, err)
	}
	switch {
	case err == nil:
		g.argument[0] = r.Value(value)
	case errors.Is(err, kernel.ErrUnwind):
		method, g.argument[0] = r.Method(g.object, "return"), goja.Undefined()
	default:
		g.received = r.thrownAt(t, err)
		method, g.argument[0] = r.Method(g.object, "throw"), g.received.Value
	}
	r.resuming, r.returnedAt = true, nil
	result, err := r.callOn(g.object, method, g.argument[:]...)
	r.resuming = false
	if err != nil {
		if e, ok := errors.AsType[*Thrown](err); ok && g.received != nil && e.Value.SameAs(g.received.Value) {
			err = g.received
		}
		return kernel.Done(nil, err), false
	}
	step := result.(*goja.Object)
	yielded := step.Get("value")
	if step.Get("done").ToBoolean() {
		if s := r.returnedAt; s != nil && t.Depth() == 1 && IsGenerator(yielded) {
			r.Mistake(s.Place, fmt.Sprintf("the task ends here, and nothing runs the generator that %s makes; write `return yield* %[1]s`", s.Call))
		}
		return kernel.Done(yielded, nil), false
	}
	t.MoveTo(r.yieldedAt)
	if !Given(yielded) {
		return kernel.Yield, true
	}
	if op := r.runnable(yielded); op != nil {
		return op, true
	}
	r.Mistake(r.yieldedAt, r.cannotYield("yield", yielded))
	return kernel.Nothing, true
}

func (g *generator) enterScope(t *kernel.Task, err error) {
	if g.scope == nil {
		g.scope = g.runtime.loop.newScope(t)
	}
	if errors.Is(err, kernel.ErrUnwind) {
		g.scope.cancel(true)
	}
	g.scope.running = &g.scope.root
}

func (r *Runtime) thrownAt(t *kernel.Task, err error) *Thrown {
	e, ok := errors.AsType[*Thrown](err)
	if !ok {
		e = &Thrown{Runtime: r, Value: r.ErrorValue(err)}
	}
	if e.yield == nil && r.Program.PlaceOf(e.Frames) == nil {
		e.yield = t.Place()
	}
	return e
}

// runnable gives the kernel's form of an operation or a generator, and nil for any other value.
func (r *Runtime) runnable(value goja.Value) *kernel.Op {
	if o := AsOperation(value); o != nil {
		return o.Use()
	}
	if IsGenerator(value) {
		return r.callGenerator(value.(*goja.Object))
	}
	return nil
}

// Invoke calls function when it is performed, and runs the generator or operation that comes back,
// or waits for the promise. Any other value is the result as it is.
func (r *Runtime) Invoke(function goja.Callable, arguments ...goja.Value) *kernel.Op {
	return kernel.Lazy(func(t *kernel.Task) *kernel.Op {
		if r.loop != nil {
			return r.loop.invoke(t, function, arguments)
		}
		result, err := r.Call(function, arguments...)
		if err != nil {
			return kernel.Done(nil, err)
		}
		return r.outcomeOf(result)
	})
}

// invokeBody is [Runtime.Invoke] for a body, which an async generator cannot be.
func (r *Runtime) invokeBody(function goja.Callable) *kernel.Op {
	if r.loop == nil {
		return r.Invoke(function)
	}
	return r.Invoke(func(this goja.Value, arguments ...goja.Value) (goja.Value, error) {
		result, err := function(this, arguments...)
		if tag := marked(result, goja.SymToStringTag); tag != nil && tag.String() == "AsyncGenerator" {
			r.Mistake(r.Kernel.Current().Place(), "nothing runs this async generator; a body is an `async function` or a `function*`, and not both")
		}
		return result, err
	})
}

func (r *Runtime) outcomeOf(result goja.Value) *kernel.Op {
	if op := r.runnable(result); op != nil {
		return op
	}
	return kernel.Done(result, nil)
}

func (r *Runtime) cannotYield(keyword string, value goja.Value) string {
	cure := "yield an operation such as sleep(ms), a generator, or nothing"
	object, _ := value.(*goja.Object)
	switch _, isFunction := goja.AssertFunction(value); {
	case isFunction:
		cure = "call it: `yield* " + functionName(object, "name") + "()`"
	case goja.IsNumber(value):
		cure = fmt.Sprintf("to wait, write `yield* sleep(%v)`", value)
	case object != nil && object.ClassName() == "Array":
		cure = "to run several side by side, write `yield* all([…])`"
	case is[*kernel.Task](value):
		cure = "to wait for it, write `yield* join(task)`"
	case !Given(value):
		cure = "a function that a task waits for must be a `function*`"
	}
	return fmt.Sprintf("a task cannot `%s` %s; %s", keyword, r.Show(value), cure)
}

func functionName(function *goja.Object, otherwise string) string {
	if name := function.Get("name"); name != nil && goja.IsString(name) && name.String() != "" {
		return name.String()
	}
	return otherwise
}
