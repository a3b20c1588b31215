package script

import (
	"math"
	"math/big"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/exact"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// maxJSONDepth keeps JSON's recursion within the stack of WebAssembly.
const maxJSONDepth = 200

// installGlobals changes the built-ins that would differ between machines, or could crash one. A
// search makes a runtime for every schedule, so each change is made only if the source mentions it.
func (r *Runtime) installGlobals() {
	mentions := r.program.mentions
	r.vm.SetRandSource(r.uniform)
	r.vm.SetTimeSource(r.date)
	if mentions["console"] || mentions["globalThis"] {
		_ = r.vm.Set("console", consoleClass.wrap(r, r))
	}
	if mentions["performance"] {
		_ = r.vm.Set("performance", r.object("now", definitions["now"](r)))
	}
	if mentions["dispose"] {
		// esbuild's form of `using` looks for this symbol, which goja lacks.
		_ = r.builtin("Symbol").Set("dispose", goja.NewSymbol("Symbol.dispose"))
	}
	if mentions["Math"] {
		r.replaceMath()
	}
	if mentions["JSON"] {
		r.guardJSON()
	}
	for _, name := range []string{"repeat", "padStart", "padEnd"} {
		if mentions[name] {
			r.before(r.builtin("String").Get("prototype").(*goja.Object), name, func(c goja.FunctionCall) {
				length := c.Argument(0).ToFloat()
				if text, ok := c.This.(goja.String); ok && name == "repeat" {
					length *= float64(text.Length())
				}
				r.checkLength(length)
			})
		}
	}
}

func (r *Runtime) builtin(name string) *goja.Object { return r.vm.Get(name).(*goja.Object) }

// before has check look at every call of a built-in method first.
func (r *Runtime) before(object *goja.Object, name string, check func(goja.FunctionCall)) {
	original := r.method(object, name)
	_ = object.Set(name, func(c goja.FunctionCall) goja.Value {
		check(c)
		return r.must(original(c.This, c.Arguments...))
	})
}

var portableMath = map[string]func(float64) float64{"exp": exact.Exp, "sinh": exact.Sinh, "cosh": exact.Cosh, "tanh": exact.Tanh}

func (r *Runtime) replaceMath() {
	object := r.builtin("Math")
	for name, function := range portableMath {
		_ = object.Set(name, func(c goja.FunctionCall) goja.Value { return r.value(function(c.Argument(0).ToFloat())) })
	}
	_ = object.Set("pow", r.power)
}

// power also serves the ** operator, and so takes BigInts.
func (r *Runtime) power(c goja.FunctionCall) goja.Value {
	if goja.IsBigInt(c.Argument(0)) && goja.IsBigInt(c.Argument(1)) {
		base, exponent := c.Argument(0).Export().(*big.Int), c.Argument(1).Export().(*big.Int)
		if bits, _ := exponent.Float64(); bits < 0 || bits*float64(base.BitLen()-1) > 1<<24 {
			r.throw(kernel.NewError("RangeError", "the exponent of a BigInt must be from 0 up, and the result below 2 ** 16777216"))
		}
		return r.value(new(big.Int).Exp(base, exponent, nil))
	}
	x, y := c.Argument(0).ToFloat(), c.Argument(1).ToFloat()
	if math.Abs(x) == 1 && math.IsInf(y, 0) || math.IsNaN(y) {
		return goja.NaN() // where JavaScript parts from IEEE 754
	}
	return r.value(exact.Pow(x, y))
}

func (r *Runtime) guardJSON() {
	object := r.builtin("JSON")
	r.before(object, "stringify", func(c goja.FunctionCall) { r.checkNesting(c.Argument(0), nil) })
	r.before(object, "parse", func(c goja.FunctionCall) {
		if text := c.Argument(0); goja.IsString(text) && tooDeep(text.String(), maxJSONDepth) > 0 {
			r.throw(errTooDeep)
		}
	})
}

var errTooDeep = kernel.NewError("RangeError", "JSON may nest at most %d deep; flatten the value", maxJSONDepth)

// checkNesting throws if value is too deep for JSON. It leaves cycles for stringify to report.
func (r *Runtime) checkNesting(value goja.Value, path []*goja.Object) {
	object, ok := value.(*goja.Object)
	if !ok || object.Get("toJSON") != nil {
		return
	}
	for _, outer := range path {
		if outer == object {
			return
		}
	}
	if len(path) == maxJSONDepth {
		r.throw(errTooDeep)
	}
	path = append(path, object)
	for _, key := range object.Keys() {
		r.checkNesting(object.Get(key), path)
	}
}
