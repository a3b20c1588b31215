package realm

import (
	"cmp"
	"fmt"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

// The limits on code count work rather than time, so a run stops at the same place everywhere.
const (
	// MaxSteps bounds the loop rounds and function calls within one turn.
	MaxSteps = 20_000_000
	// MaxCalls bounds the depth of plain function calls.
	MaxCalls = 1000
	// maxDelegations bounds `yield*` in generators that a loop, and not the kernel, drives.
	maxDelegations = 200

	StepsPerPulse = 1 << 8
)

// guard is the state behind the hooks.
type guard struct {
	Steps       int
	lastLoop    *compile.Site // the loop that ran last
	returnedAt  *compile.Site // the last `return f()` of a generator
	yieldedAt   *kernel.Place
	delegated   goja.Value
	delegations int
	nesting     int // of the built-ins that recurse
	frames      []goja.StackFrame
}

// hooks gives the arguments of the program's function, in the order of [compile.Hooks].
func (r *Runtime) hooks(imported func(name string) goja.Value) []goja.Value {
	hooks := make([]goja.Value, 0, len(compile.Hooks))
	add := func(functions ...func(goja.FunctionCall) goja.Value) {
		for _, function := range functions {
			hooks = append(hooks, r.VM.ToValue(function))
		}
	}
	// A search makes these for every schedule, and few programs call them all.
	for i, guard := range []func(goja.FunctionCall) goja.Value{r.onStep, r.onYield, r.onDelegate, r.onDelegated, r.onDropped, r.onReturned} {
		if r.Program.Mentions[compile.Hooks[i]] {
			add(guard)
		} else {
			hooks = append(hooks, goja.Undefined())
		}
	}
	add(func(c goja.FunctionCall) goja.Value { return imported(c.Argument(0).String()) },
		func(c goja.FunctionCall) goja.Value { r.exports = c.Argument(0); return nil })
	hooks = append(hooks, r.VM.GlobalObject(), goja.Undefined(), goja.Undefined())
	if r.Program.Mentions["module"] || r.Program.Mentions["exports"] { // a file may import, and yet export as CommonJS does
		r.record = r.Object("exports", r.VM.NewObject())
		hooks[len(hooks)-2], hooks[len(hooks)-1] = r.record, r.record.Get("exports")
	}
	if r.loop != nil {
		add(r.loop.hooks()...)
	}
	return hooks
}

func (r *Runtime) site(c goja.FunctionCall) *compile.Site {
	return &r.Program.Sites[c.Arguments[0].ToInteger()]
}

func (r *Runtime) onStep(c goja.FunctionCall) goja.Value {
	s := r.site(c)
	if s.Loop {
		r.lastLoop = s
	}
	r.lastSite.Store(s)
	if r.ofLibraries && compile.InDependency(s.Place) {
		r.checkBegins(Call{})
	}
	r.Steps++
	if r.Steps%StepsPerPulse == 0 {
		r.pulse()
		if r.Steps > MaxSteps {
			r.outOfSteps(s)
		}
	}
	return nil
}

func (r *Runtime) outOfSteps(s *compile.Site) {
	steps := units.Plural(MaxSteps, "step")
	switch {
	case r.lastLoop == nil:
		r.Fail(kernel.Limit, r.blamed(s), "this function is still being called after "+steps+" in one turn; give the recursion an end")
	case r.UsedLoop() || r.lastLoop.Async || compile.InDependency(r.lastLoop.Place):
		r.Fail(kernel.Limit, r.blamed(r.lastLoop), "this loop has not ended after "+steps+" in one turn, in which no timer fires and no reply comes; "+
			"await one inside it, or give it an end")
	case r.Kernel.Current() == nil:
		r.Fail(kernel.Limit, r.blamed(r.lastLoop), "this loop has not ended after "+steps+"; the top level only declares things, so move it into a task and yield inside it")
	default:
		r.Fail(kernel.Limit, r.blamed(r.lastLoop), "this loop never yields, so no other task can run: it took "+steps+" in one turn; add a `yield` inside it, or give it an end")
	}
}

// blamed is the place of a site, or for one in a dependency that of the user's call.
func (r *Runtime) blamed(s *compile.Site) *kernel.Place {
	if compile.InDependency(s.Place) {
		return cmp.Or(r.Here(), s.Place)
	}
	return s.Place
}

func (r *Runtime) onYield(c goja.FunctionCall) goja.Value {
	r.yieldedAt = r.site(c).Place
	return r.yieldable(c.Argument(1))
}

// yieldable makes an operation of a promise that a task yields, before a microtask can reject it.
func (r *Runtime) yieldable(value goja.Value) goja.Value {
	if r.loop == nil || !r.resuming || AsOperation(value) != nil || !r.loop.isThenable(value) || r.callDepth() != 1 {
		return value
	}
	return Call{Runtime: r, name: "await"}.Operation(r.loop.waitFor(value))
}

// onDelegate returns the operand of a `yield*` if it can be yielded plainly instead.
func (r *Runtime) onDelegate(c goja.FunctionCall) goja.Value {
	operand := r.yieldable(c.Argument(1))
	r.yieldedAt = r.site(c).Place
	if AsOperation(operand) != nil {
		return operand
	}
	// A generator that is alone on the call stack was resumed by the kernel, and not by a loop.
	direct := r.resuming && r.callDepth() == 1
	if IsGenerator(operand) {
		if direct {
			return operand
		}
		operand = r.countDepth(operand.(*goja.Object))
	} else if object, ok := operand.(*goja.Object); direct && (!ok || object.GetSymbol(goja.SymIterator) == nil) {
		r.Mistake(r.yieldedAt, r.cannotYield("yield*", operand))
	}
	r.delegated = operand
	return goja.Undefined()
}

func (r *Runtime) onDelegated(goja.FunctionCall) goja.Value { return r.delegated }

// countDepth wraps a generator for native delegation, which goja's own limit on depth misses.
func (r *Runtime) countDepth(generator *goja.Object) goja.Value {
	wrapper, place := r.VM.NewObject(), r.yieldedAt
	_ = wrapper.SetSymbol(goja.SymIterator, func(goja.FunctionCall) goja.Value { return wrapper })
	for _, name := range []string{"next", "throw", "return"} {
		_ = wrapper.Set(name, func(c goja.FunctionCall) goja.Value {
			defer func() { r.delegations-- }()
			r.delegations++
			if r.delegations > maxDelegations {
				r.Fail(kernel.Limit, place, fmt.Sprintf("generators that a loop drives nest more than %d deep; give the recursion an end", maxDelegations))
				r.Throw(r.Failure()) // a built-in that drives the generator would never see the interrupt
			}
			return r.Must(r.Method(generator, name)(generator, c.Argument(0)))
		})
	}
	return wrapper
}

func (r *Runtime) onDropped(c goja.FunctionCall) goja.Value {
	result := c.Argument(1)
	if _, ok := result.(*goja.Object); !ok {
		return result
	}
	s := r.site(c)
	switch {
	case AsOperation(result) != nil:
		r.Mistake(s.Place, notYielded(s.Call, r.Kernel.Current() == nil, s.Async || r.inAsyncCode()))
	case IsGenerator(result) && r.loop != nil && !s.Tasks:
	case IsGenerator(result) && s.Async:
		r.Mistake(s.Place, fmt.Sprintf("%s only makes a generator, and nothing runs it; write `await %[1]s`", s.Call))
	case IsGenerator(result) && r.Kernel.Current() == nil:
		r.Mistake(s.Place, fmt.Sprintf("%s only makes a generator, and nothing runs it; write `task(() => %[1]s)`", s.Call))
	case IsGenerator(result):
		r.Mistake(s.Place, fmt.Sprintf("%s only makes a generator, and nothing runs it; write `yield* %[1]s`, or `yield* spawn(%[1]s)` to run it alongside", s.Call))
	}
	return result
}

func (r *Runtime) onReturned(c goja.FunctionCall) goja.Value {
	r.returnedAt = r.site(c)
	return c.Argument(1)
}

// callDepth counts the program's own functions on the call stack.
func (r *Runtime) callDepth() int {
	r.frames = r.VM.CaptureCallStack(0, r.frames[:0])
	depth := 0
	for i := range r.frames {
		if source := r.frames[i].SrcName(); source != nativeSource && source != builtInSource {
			depth++
		}
	}
	return depth
}

// nativeSource is what goja calls the file of a Go function.
const nativeSource = "<native>"

// Here is the place of the running code.
func (r *Runtime) Here() *kernel.Place {
	r.frames = r.VM.CaptureCallStack(0, r.frames[:0])
	return r.Program.PlaceOf(r.frames)
}
