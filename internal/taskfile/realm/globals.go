package realm

import (
	"math"
	"math/big"
	"math/rand/v2"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/exact"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// installGlobals changes the built-ins that would differ between machines, or could crash one.
func (r *Runtime) installGlobals() {
	r.VM.SetRandSource(r.Uniform)
	r.VM.SetTimeSource(r.Kernel.Date)
	r.engine = r.VM.GlobalObject()
	r.VM.SetGlobalObject(r.lazyObject(r.global))
	r.memory.watchGlobals(r.VM.GlobalObject())
	r.mendMethods()
}

// Builtin gives a global, as the program sees it.
func (r *Runtime) Builtin(name string) *goja.Object { return r.VM.Get(name).(*goja.Object) }

// original gives a global of goja's, and adapts nothing.
func (r *Runtime) original(name string) *goja.Object { return r.engine.Get(name).(*goja.Object) }

var portableMath = map[string]func(float64) float64{
	"exp": exact.Exp, "sinh": exact.Sinh, "cosh": exact.Cosh, "tanh": exact.Tanh, "log10": log10,
}

func (r *Runtime) replaceMath(object *goja.Object) {
	for name, function := range portableMath {
		if r.mayUse(name) {
			_ = object.Set(name, func(c goja.FunctionCall) goja.Value { return r.Value(function(c.Argument(0).ToFloat())) })
		}
	}
	_ = object.Set("pow", r.power)
}

// power also serves the ** operator, and so takes BigInts.
func (r *Runtime) power(c goja.FunctionCall) goja.Value {
	if goja.IsBigInt(c.Argument(0)) && goja.IsBigInt(c.Argument(1)) {
		base, exponent := c.Argument(0).Export().(*big.Int), c.Argument(1).Export().(*big.Int)
		if bits, _ := exponent.Float64(); bits < 0 || bits*float64(base.BitLen()-1) > maxBits {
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

// log10 is exact for a power of ten, since programs count digits with it.
func log10(x float64) float64 {
	if whole := math.Round(math.Log10(x)); math.Abs(whole) <= 308 && exact.Pow(10, whole) == x {
		return whole
	}
	return math.Log10(x)
}

// Uniform draws from the run's seeded stream, from 0 up to but not including 1.
func (r *Runtime) Uniform() float64 {
	r.Kernel.Drew()
	return r.random.Float64()
}

// Faithful says whether JSON keeps all that there is to a value, leaving aside what it holds.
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
