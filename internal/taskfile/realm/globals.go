package realm

import (
	"math"
	"math/big"
	"math/rand/v2"
	"time"

	"github.com/dop251/goja"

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
	r.engine = r.VM.GlobalObject()
	r.VM.SetGlobalObject(r.lazyObject(r.global))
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
