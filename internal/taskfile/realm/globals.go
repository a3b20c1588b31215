package realm

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/exact"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

// MaxJSONDepth keeps JSON's recursion within the stack of WebAssembly.
const MaxJSONDepth = 200

// installGlobals changes the built-ins that would differ between machines, or could crash one. A
// search makes a runtime for every schedule, so each change is made only if the source mentions it.
func (r *Runtime) installGlobals() {
	mentions := r.Program.Mentions
	r.VM.SetRandSource(r.Uniform)
	r.VM.SetTimeSource(r.date)
	r.makeGlobalsLazy()
	for _, name := range []string{"repeat", "padStart", "padEnd"} {
		if mentions[name] {
			r.before(r.Builtin("String").Get("prototype").(*goja.Object), name, func(c goja.FunctionCall) {
				length := c.Argument(0).ToFloat()
				if text, ok := c.This.(goja.String); ok && name == "repeat" {
					length *= float64(text.Length())
				}
				r.checkLength(length)
			})
		}
	}
}

func (r *Runtime) Builtin(name string) *goja.Object { return r.VM.Get(name).(*goja.Object) }

// before has check look at every call of a built-in method first.
func (r *Runtime) before(object *goja.Object, name string, check func(goja.FunctionCall)) {
	original := r.Method(object, name)
	_ = object.Set(name, func(c goja.FunctionCall) goja.Value {
		check(c)
		return r.Must(original(c.This, c.Arguments...))
	})
}

var portableMath = map[string]func(float64) float64{"exp": exact.Exp, "sinh": exact.Sinh, "cosh": exact.Cosh, "tanh": exact.Tanh}

func (r *Runtime) replaceMath(object *goja.Object) {
	for name, function := range portableMath {
		_ = object.Set(name, func(c goja.FunctionCall) goja.Value { return r.Value(function(c.Argument(0).ToFloat())) })
	}
	_ = object.Set("pow", r.power)
}

// power also serves the ** operator, and so takes BigInts.
func (r *Runtime) power(c goja.FunctionCall) goja.Value {
	if goja.IsBigInt(c.Argument(0)) && goja.IsBigInt(c.Argument(1)) {
		base, exponent := c.Argument(0).Export().(*big.Int), c.Argument(1).Export().(*big.Int)
		if bits, _ := exponent.Float64(); bits < 0 || bits*float64(base.BitLen()-1) > 1<<24 {
			r.Throw(kernel.NewError("RangeError", "the exponent of a BigInt must be from 0 up, and the result below 2 ** 16777216"))
		}
		return r.Value(new(big.Int).Exp(base, exponent, nil))
	}
	x, y := c.Argument(0).ToFloat(), c.Argument(1).ToFloat()
	if math.Abs(x) == 1 && math.IsInf(y, 0) || math.IsNaN(y) {
		return goja.NaN() // where JavaScript parts from IEEE 754
	}
	return r.Value(exact.Pow(x, y))
}

func (r *Runtime) guardJSON(object *goja.Object) {
	r.before(object, "stringify", func(c goja.FunctionCall) { r.CheckNesting(c.Argument(0), nil) })
	r.before(object, "parse", func(c goja.FunctionCall) {
		if text := c.Argument(0); goja.IsString(text) && compile.TooDeep(text.String(), MaxJSONDepth) > 0 {
			r.Throw(ErrTooDeep)
		}
	})
}

var ErrTooDeep = kernel.NewError("RangeError", "JSON may nest at most %d deep; flatten the value", MaxJSONDepth)

// CheckNesting throws if value is too deep for JSON. It leaves cycles for stringify to report.
func (r *Runtime) CheckNesting(value goja.Value, path []*goja.Object) {
	object, ok := value.(*goja.Object)
	if !ok || object.Get("toJSON") != nil {
		return
	}
	for _, outer := range path {
		if outer == object {
			return
		}
	}
	if len(path) == MaxJSONDepth {
		r.Throw(ErrTooDeep)
	}
	path = append(path, object)
	for _, key := range object.Keys() {
		r.CheckNesting(object.Get(key), path)
	}
}

// Uniform draws from the run's seeded stream, from 0 up to but not including 1.
func (r *Runtime) Uniform() float64 {
	r.Kernel.Touch(kernel.Randomness)
	return r.random.Float64()
}

func (r *Runtime) date() time.Time {
	epoch := r.Options.Epoch
	if epoch.IsZero() {
		epoch = time.Unix(0, 0)
	}
	return epoch.Add(r.Kernel.Now())
}
func Faithful(value goja.Value) bool {
	switch v := value.(type) {
	case *goja.Object:
		return v.ClassName() == "Array" || v.ClassName() == "Object" && v.GetSymbol(goja.SymToStringTag) == nil
	case *goja.Symbol:
		return false
	}
	return !goja.IsBigInt(value) && (!goja.IsNumber(value) || !math.IsNaN(value.ToFloat()) && !math.IsInf(value.ToFloat(), 0))
}

// Reseed restarts the stream of random numbers, so that each attempt of a task draws the same ones.
func (r *Runtime) Reseed(stream uint64) { r.random = rand.New(rand.NewPCG(r.Options.Seed, stream)) }

// libraryGlobals gives the file of lib that exports each global.
var libraryGlobals = byName(map[string]string{
	"timers":  "setTimeout setInterval setImmediate clearTimeout clearInterval clearImmediate queueMicrotask",
	"process": "process",
	"abort":   "AbortController AbortSignal EventTarget Event CustomEvent",
	"errors":  "DOMException",
	"text":    "TextEncoder TextDecoder atob btoa",
})

func byName(files map[string]string) map[string]string {
	all := map[string]string{}
	for file, names := range files {
		for name := range strings.FieldsSeq(names) {
			all[name] = file
		}
	}
	return all
}

// onLoop lists the files of lib that need the event loop.
var onLoop = map[string]bool{"timers": true, "process": true, "abort": true}

// loopGlobals lists the names by which a program can reach a promise or a timer.
var loopGlobals = func() []string {
	names := []string{"Promise", "globalThis", "eval", "Function"}
	for name, file := range libraryGlobals {
		if onLoop[file] {
			names = append(names, name)
		}
	}
	return names
}()

func (r *Runtime) needsLoop() bool {
	return r.Program.Async || slices.ContainsFunc(loopGlobals, func(name string) bool { return r.Program.Mentions[name] })
}

// lazyGlobals is the prototype of the global object. It makes each global when the program first
// reads it, and then leaves it on the global object. So a runtime pays only for what it uses.
type lazyGlobals struct {
	*Runtime
	engine *goja.Object // goja's own global object
}

func (r *Runtime) makeGlobalsLazy() {
	lazy := r.VM.NewDynamicObject(lazyGlobals{r, r.VM.GlobalObject()})
	r.VM.SetGlobalObject(r.VM.CreateObject(lazy))
}

func (g lazyGlobals) Get(name string) goja.Value {
	value := g.make(name)
	if value != nil {
		_, isObject := value.(*goja.Object) // undefined, NaN and Infinity are constants
		changeable := goja.ToFlag(isObject)
		_ = g.VM.GlobalObject().DefineDataProperty(name, value, changeable, changeable, goja.FLAG_FALSE)
	}
	return value
}

func (g lazyGlobals) make(name string) goja.Value {
	if file := libraryGlobals[name]; file != "" && (g.loop != nil || !onLoop[file]) {
		return g.Require(file).Get(name)
	}
	value := g.engine.Get(name)
	object, _ := value.(*goja.Object)
	switch name {
	case "globalThis", "global", "self":
		return g.VM.GlobalObject()
	case "console":
		return consoleClass.Wrap(g.Runtime, g.Runtime)
	case "performance":
		return g.Object("now", g.Function("now", func(Call) goja.Value { return g.Value(trace.Millis(g.Kernel.Now())) }))
	case "Symbol":
		for _, missing := range []string{"dispose", "asyncDispose"} {
			symbol := g.Must(g.Method(object, "for")(object, g.Value("Symbol."+missing))) // as esbuild's helpers take it
			_ = object.DefineDataProperty(missing, symbol, goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE)
		}
	case "Date":
		return g.keepDatesInUTC(object)
	case "Math":
		g.replaceMath(object)
	case "JSON":
		g.guardJSON(object)
	}
	return value
}

func (g lazyGlobals) Has(name string) bool        { return g.Get(name) != nil }
func (g lazyGlobals) Set(string, goja.Value) bool { return false }
func (g lazyGlobals) Delete(string) bool          { return false }
func (g lazyGlobals) Keys() []string              { return nil }
