package realm

import (
	"cmp"
	"errors"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

// Thrown is a JavaScript exception on its way through the kernel.
type Thrown struct {
	Runtime *Runtime
	Value   goja.Value
	Frames  []goja.StackFrame
	// yield is where an operation's error entered JavaScript. Such an error has no frames.
	yield *kernel.Place
}

func (e *Thrown) Error() string { return e.Runtime.describeError(e.Value) }

func (e *Thrown) Place() *kernel.Place {
	place := cmp.Or(e.yield, e.Runtime.Program.PlaceOf(e.Frames))
	if t := e.throwing(); t != nil && (place == nil || compile.InDependency(place)) {
		return cmp.Or(t.place, place)
	}
	return place
}

func (e *Thrown) throwing() *throwing {
	if e.Runtime.loop == nil {
		return nil
	}
	return e.Runtime.loop.throwingOf(e.Value)
}

// Explain adds to the failure of an uncaught error what only the realm knows of it: its async
// stack, and whether it is a failed check of a library such as node:assert.
func (r *Runtime) Explain(failure *kernel.Failure) {
	e, ok := errors.AsType[*Thrown](failure.Cause)
	if !ok || failure.Kind != kernel.Uncaught {
		return
	}
	if t := e.throwing(); t != nil {
		failure.Flow = t.flow
		if len(t.stack) > 1 {
			failure.Message += "\n  " + strings.Join(t.stack, "\n  ")
		}
	}
	if r.UsedLoop() && failure.Flow == nil {
		failure.Flow = r.loop.top.root.flow
	}
	if name, _, _ := strings.Cut(e.Error(), ":"); name == "AssertionError" {
		failure.Kind = kernel.Assert
	}
}

// Call runs a JavaScript function from Go. Its error is the exception, or the run's failure.
func (r *Runtime) Call(function goja.Callable, arguments ...goja.Value) (goja.Value, error) {
	return r.callOn(goja.Undefined(), function, arguments...)
}

func (r *Runtime) callOn(this goja.Value, function goja.Callable, arguments ...goja.Value) (goja.Value, error) {
	if r.loop != nil && r.entered == 0 {
		return r.callInTurn(this, function, arguments)
	}
	r.enter()
	value, err := function(this, arguments...)
	r.leave()
	if err != nil {
		return nil, r.caught(err)
	}
	return value, nil
}

func (r *Runtime) callInTurn(this goja.Value, function goja.Callable, arguments []goja.Value) (value goja.Value, err error) {
	r.enter()
	r.loop.turn(func() { value, err = r.callOn(this, function, arguments...) })
	r.leave()
	if failure := r.Failure(); failure != nil && err == nil {
		return nil, failure
	}
	return value, err
}

// Try runs Go code that uses JavaScript values, from outside JavaScript. Reading a property or
// converting a value can throw, which in Go is a panic; try returns that as an error.
func (r *Runtime) Try(code func() goja.Value) (goja.Value, error) {
	if r.trampoline == nil {
		r.trampoline, _ = goja.AssertFunction(r.VM.ToValue(func(goja.FunctionCall) goja.Value {
			code := r.tried
			r.tried = nil
			return code()
		}))
	}
	r.tried = code
	return r.Call(r.trampoline)
}

func (r *Runtime) caught(err error) error {
	if interrupt, ok := errors.AsType[*goja.InterruptedError](err); ok {
		failure := interrupt.Value().(*kernel.Failure)
		if r.Failure() == nil {
			r.Fail(failure.Kind, r.Program.PlaceOf(interrupt.Stack()), failure.Message)
		}
		return r.Failure()
	}
	if overflow, ok := errors.AsType[*goja.StackOverflowError](err); ok {
		r.Fail(kernel.Limit, r.Program.PlaceOf(overflow.Stack()), "calls nest more than "+units.Count(MaxCalls)+" deep; give the recursion an end, or write a loop")
		return r.Failure()
	}
	if exception, ok := errors.AsType[*goja.Exception](err); ok {
		return &Thrown{Runtime: r, Value: exception.Value(), Frames: exception.Stack()}
	}
	return err
}

// Must passes an error of goja's on, inside a function that JavaScript called.
func (r *Runtime) Must(value goja.Value, err error) goja.Value {
	if err != nil {
		panic(err)
	}
	return value
}

// Throw raises err inside a function that JavaScript called.
func (r *Runtime) Throw(err error) { panic(r.ErrorValue(err)) }

// ErrorValue is err as JavaScript sees it. A [kernel.Error] keeps its name.
func (r *Runtime) ErrorValue(err error) goja.Value {
	if e, ok := errors.AsType[*Thrown](err); ok {
		return e.Value
	}
	name, message := "Error", err.Error()
	if e, ok := errors.AsType[*kernel.Error](err); ok {
		name, message = e.Name, e.Message
	}
	if name == "TypeError" {
		return r.VM.NewTypeError("%s", message)
	}
	constructor := "Error"
	if name == "RangeError" {
		constructor = name
	}
	coded, hasCode := errors.AsType[*taskfile.CodedError](err)
	object, err := r.VM.New(r.VM.Get(constructor), r.VM.ToValue(message))
	if err != nil {
		return r.VM.ToValue(message) // the run has been stopped, so nobody will look
	}
	_ = object.DefineDataProperty("name", r.VM.ToValue(name), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE)
	if hasCode {
		_ = object.Set("code", coded.Code)
	}
	return object
}

// Raise carries a JavaScript value, such as an errorValue with more properties, as a Go error.
func (r *Runtime) Raise(value goja.Value) error {
	return &Thrown{Runtime: r, Value: value, Frames: r.framesOf(value)}
}

// FailWith ends the run with an error from code that no task owns.
func (r *Runtime) FailWith(err error, where string) {
	var place *kernel.Place
	if placed, ok := errors.AsType[kernel.Placed](err); ok {
		place = placed.Place()
	}
	failure := &kernel.Failure{Kind: kernel.Uncaught, Message: where + " failed with " + err.Error(), Place: place, Cause: err}
	if r.OnUncaught != nil && r.Failure() == nil {
		r.OnUncaught(failure, r.Kernel.Current())
	} else {
		r.Kernel.Fail(failure)
	}
}

func (r *Runtime) Method(object *goja.Object, name string) goja.Callable {
	method, ok := goja.AssertFunction(object.Get(name))
	if !ok {
		panic(r.VM.NewTypeError("%s is not a function", name))
	}
	return method
}
