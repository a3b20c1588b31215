package script

import (
	"cmp"
	"errors"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

// thrown is a JavaScript exception on its way through the kernel.
type thrown struct {
	runtime *Runtime
	value   goja.Value
	frames  []goja.StackFrame
	// yield is where an operation's error entered JavaScript. Such an error has no frames.
	yield *kernel.Place
}

func (e *thrown) Error() string { return e.runtime.describeError(e.value) }

func (e *thrown) Place() *kernel.Place {
	return cmp.Or(e.yield, e.runtime.program.placeOf(e.frames))
}

// call runs a JavaScript function from Go. Its error is the exception, or the run's failure.
func (r *Runtime) call(function goja.Callable, arguments ...goja.Value) (goja.Value, error) {
	return r.callOn(goja.Undefined(), function, arguments...)
}

func (r *Runtime) callOn(this goja.Value, function goja.Callable, arguments ...goja.Value) (goja.Value, error) {
	r.enter()
	value, err := function(this, arguments...)
	r.leave()
	if err != nil {
		return nil, r.caught(err)
	}
	return value, nil
}

// try runs Go code that uses JavaScript values, from outside JavaScript. Reading a property or
// converting a value can throw, which in Go is a panic; try returns that as an error.
func (r *Runtime) try(code func() goja.Value) (goja.Value, error) {
	function, _ := goja.AssertFunction(r.vm.ToValue(func(goja.FunctionCall) goja.Value { return code() }))
	return r.call(function)
}

func (r *Runtime) caught(err error) error {
	if interrupt, ok := errors.AsType[*goja.InterruptedError](err); ok {
		failure := interrupt.Value().(*kernel.Failure)
		if r.Failure() == nil {
			r.fail(failure.Kind, r.program.placeOf(interrupt.Stack()), failure.Message)
		}
		return r.Failure()
	}
	if overflow, ok := errors.AsType[*goja.StackOverflowError](err); ok {
		r.fail(kernel.Limit, r.program.placeOf(overflow.Stack()), "calls nest more than "+units.Count(MaxCalls)+" deep; give the recursion an end, or write a loop")
		return r.Failure()
	}
	if exception, ok := errors.AsType[*goja.Exception](err); ok {
		return &thrown{runtime: r, value: exception.Value(), frames: exception.Stack()}
	}
	return err
}

// must passes an error of goja's on, inside a function that JavaScript called.
func (r *Runtime) must(value goja.Value, err error) goja.Value {
	if err != nil {
		panic(err)
	}
	return value
}

// throw raises err inside a function that JavaScript called.
func (r *Runtime) throw(err error) { panic(r.errorValue(err)) }

// errorValue is err as JavaScript sees it. A [kernel.Error] keeps its name.
func (r *Runtime) errorValue(err error) goja.Value {
	if e, ok := errors.AsType[*thrown](err); ok {
		return e.value
	}
	name, message := "Error", err.Error()
	if e, ok := errors.AsType[*kernel.Error](err); ok {
		name, message = e.Name, e.Message
	}
	if name == "TypeError" {
		return r.vm.NewTypeError("%s", message)
	}
	constructor := "Error"
	if name == "RangeError" {
		constructor = name
	}
	object, err := r.vm.New(r.vm.Get(constructor), r.vm.ToValue(message))
	if err != nil {
		return r.vm.ToValue(message) // the run has been stopped, so nobody will look
	}
	_ = object.DefineDataProperty("name", r.vm.ToValue(name), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE)
	return object
}

// raise carries a JavaScript value, such as an errorValue with more properties, as a Go error.
func (r *Runtime) raise(value goja.Value) error { return &thrown{runtime: r, value: value} }

// failWith ends the run with an error from code that no task owns.
func (r *Runtime) failWith(err error, where string) {
	var place *kernel.Place
	if placed, ok := errors.AsType[kernel.Placed](err); ok {
		place = placed.Place()
	}
	r.kernel.Fail(&kernel.Failure{Kind: kernel.Uncaught, Message: where + " failed with " + err.Error(), Place: place, Cause: err})
}

func (r *Runtime) method(object *goja.Object, name string) goja.Callable {
	method, ok := goja.AssertFunction(object.Get(name))
	if !ok {
		panic(r.vm.NewTypeError("%s is not a function", name))
	}
	return method
}
