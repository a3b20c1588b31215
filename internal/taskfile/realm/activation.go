package realm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

// activation is one call of the user's async functions, or a scope's code outside any. Callbacks
// and a dependency's async functions count as the code that they came from.
type activation struct {
	scope *scope
	flow  *kernel.Flow
	// outer is the caller, until the function first waits or returns.
	outer *activation
}

func (l *loop) hooks() []func(goja.FunctionCall) goja.Value {
	return []func(goja.FunctionCall) goja.Value{l.onBuiltin, l.onLowered, l.onBegin, l.onAwait, l.onMade, l.onThrew, l.onEnd}
}

func (l *loop) onBuiltin(c goja.FunctionCall) goja.Value {
	return l.Require("node/" + c.Argument(0).String()).Get("default")
}

func (l *loop) onLowered(c goja.FunctionCall) goja.Value {
	return l.Require("generators").Get(c.Argument(0).String())
}

func (l *loop) onBegin(c goja.FunctionCall) goja.Value {
	site, outer := l.site(c), l.running
	s := outer.scope
	l.used, l.running = true, &activation{scope: s, flow: outer.flow.Call(site.Name, site.Place), outer: outer}
	if s.starting && l.callDepth() == 1 {
		s.own = l.running
	}
	s.starting = false
	return nil
}

func (l *loop) onAwait(c goja.FunctionCall) goja.Value {
	site, awaited, a := l.site(c), c.Argument(1), l.running
	if o := AsOperation(awaited); o != nil {
		awaited = l.perform(o.Use(), a, site.Place, true)
	} else if site.Tasks && !isPromise(awaited) && IsGenerator(awaited) {
		awaited = l.perform(l.callGenerator(awaited.(*goja.Object)), a, site.Place, true)
	} else if task := a.scope.task; task != nil && task != l.top.task && l.Program.Imports("crash") {
		crashed := l.VM.ToValue(func(goja.FunctionCall) goja.Value { return l.Value(task.Crashed()) })
		awaited = l.CallLibrary("crash", "unlessCrashed", awaited, crashed)
	}
	l.lastSite.Store(site)
	a.flow.Await(site.Place, awaited)
	l.awaiting = a
	l.returnFrom(a)
	return awaited
}

func (l *loop) onEnd(goja.FunctionCall) goja.Value {
	l.running.flow.End()
	l.returnFrom(l.running)
	return nil
}

func (l *loop) returnFrom(a *activation) {
	if a.outer != nil {
		l.running, a.outer = a.outer, nil
	}
}

var madeMark = goja.NewSymbol("made")

func (l *loop) onMade(c goja.FunctionCall) goja.Value {
	promise := c.Argument(1)
	if resolvers, ok := promise.(*goja.Object); ok && !isPromise(promise) {
		promise = resolvers.Get("promise")
	}
	mark(promise, madeMark, c.Argument(0))
	return c.Argument(1)
}

func (r *Runtime) madeAt(awaited any) *kernel.Place {
	value, _ := awaited.(goja.Value)
	if site := marked(value, madeMark); site != nil {
		return r.Program.Sites[site.ToInteger()].Place
	}
	return nil
}

// throwing is where a value was first thrown in async code.
type throwing struct {
	value goja.Value
	flow  *kernel.Flow
	place *kernel.Place
	// stack has a line for each of the user's functions on the way.
	stack []string
}

const maxStackLines = 10

var throwMark = goja.NewSymbol("thrown")

// onThrew adds the async callers to the stack of an error that leaves an async function.
func (l *loop) onThrew(c goja.FunctionCall) goja.Value {
	value, flow := c.Argument(1), l.running.flow
	known := l.throwingOf(value)
	if known != nil && known.flow != nil {
		return value
	}
	t := known
	if t == nil {
		t = (&throwing{value: value, place: flow.Place()})
		if Given(c.Argument(0)) {
			t.place = l.site(c).Place
		}
		mark(value, throwMark, l.VM.ToValue(t))
	}
	var seen []string
	add := func(kind, name string, place *kernel.Place) {
		if place != nil && !compile.InDependency(place) && !slices.Contains(seen, place.Short()) && len(seen) < maxStackLines {
			seen, t.stack = append(seen, place.Short()), append(t.stack, fmt.Sprintf("at %s%s (%v)", kind, name, place))
		}
	}
	frames := l.framesOf(value)
	for _, frame := range frames {
		add("", frame.FuncName(), l.Program.FramePlace(frame))
		if frame.FuncName() == flow.Name() {
			break // goja goes on with only some of the async callers
		}
	}
	if l.Program.PlaceOf(frames) == nil || compile.InDependency(l.Program.PlaceOf(frames)) {
		add("", flow.Name(), t.place)
	}
	for caller, n := flow.Caller(), 0; caller != nil && n < maxStackLines; caller, n = caller.Caller(), n+1 {
		if caller.Waiting() {
			add("async ", caller.Name(), caller.Place())
		}
	}
	t.flow, l.lastThrow = flow, t
	if frames != nil {
		_ = l.VM.Try(func() {
			_ = value.(*goja.Object).Set("stack", strings.Join(append([]string{l.describeError(value)}, t.stack...), "\n    "))
		})
	}
	return value
}

func (l *loop) throwingOf(value goja.Value) *throwing {
	if note := marked(value, throwMark); note != nil {
		return note.Export().(*throwing)
	} else if l.lastThrow != nil && l.lastThrow.value.SameAs(value) {
		return l.lastThrow
	}
	return nil
}

// framesOf gives where an error was made, and nil for any other value.
func (r *Runtime) framesOf(value goja.Value) []goja.StackFrame {
	if object, ok := value.(*goja.Object); ok && object.ClassName() == "Error" {
		return append([]goja.StackFrame{}, r.VM.Try(func() { panic(object) }).Stack()...)
	}
	return nil
}

// errorAt is err as JavaScript sees it, where it enters async code.
func (l *loop) errorAt(err error, place *kernel.Place) goja.Value {
	value := l.ErrorValue(err)
	if l.throwingOf(value) == nil {
		mark(value, throwMark, l.VM.ToValue(&throwing{value: value, place: place}))
	}
	return value
}
