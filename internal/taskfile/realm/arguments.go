package realm

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

// Call is a call of one of the module's functions or methods.
type Call struct {
	Runtime   *Runtime
	name      string
	arguments []goja.Value
}

// Argument is a value that the program passed. Each reader throws a TypeError that says what was
// wanted, so use them only inside a function that JavaScript called, or inside try.
type Argument struct {
	Runtime         *Runtime
	Function, Label string
	Value           goja.Value
}

// Argument reads value as what label names in a call of function.
func (r *Runtime) Argument(function, label string, value goja.Value) Argument {
	return Argument{r, function, label, value}
}

func (c Call) Argument(index int, label string) Argument {
	value := goja.Undefined()
	if index < len(c.arguments) {
		value = c.arguments[index]
	}
	return Argument{c.Runtime, c.name, label, value}
}

func Given(value goja.Value) bool {
	return value != nil && !goja.IsUndefined(value) && !goja.IsNull(value)
}

func (a Argument) Given() bool { return Given(a.Value) }

// Or supplies the default of an optional argument.
func (a Argument) Or(otherwise any) Argument {
	if !a.Given() {
		a.Value = a.Runtime.Value(otherwise)
	}
	return a
}

// Refuse throws; it never returns.
func (a Argument) Refuse(wanted string) {
	if o := AsOperation(a.Value); o != nil {
		o.Blame()
	}
	panic(a.Runtime.VM.NewTypeError("%s: %s must be %s, not %s", a.Function, a.Label, wanted, a.Runtime.Show(a.Value)))
}

// Number reads a number from low to high.
func (a Argument) Number(low, high float64) float64 {
	if !goja.IsNumber(a.Value) || !(a.Value.ToFloat() >= low && a.Value.ToFloat() <= high) {
		a.Refuse("a number" + between(low, high))
	}
	return a.Value.ToFloat()
}

// Integer reads a whole number from low to high. With math.MaxInt as high, Infinity gives that.
func (a Argument) Integer(low, high int) int {
	if goja.IsNumber(a.Value) {
		switch n := a.Value.ToFloat(); {
		case high == math.MaxInt && n >= 1<<53:
			return high
		case n == math.Trunc(n) && n >= float64(low) && n <= float64(high):
			return int(n)
		}
	}
	a.Refuse("a whole number" + between(float64(low), float64(high)))
	return 0
}

func between(low, high float64) string {
	switch {
	case high < 1<<53:
		return fmt.Sprintf(" from %.15g to %.15g", low, high)
	case low > -1<<53:
		return fmt.Sprintf(" from %.15g up", low)
	}
	return ""
}

// maxMillis is about 250 years, a little less than the clock holds.
const maxMillis = 8e12

// Duration reads milliseconds. Infinity is [kernel.Never].
func (a Argument) Duration() time.Duration {
	if goja.IsNumber(a.Value) {
		switch ms := a.Value.ToFloat(); {
		case math.IsInf(ms, 1):
			return kernel.Never
		case ms > maxMillis:
			a.Refuse("less than 250 years, or Infinity")
		case ms >= 0:
			return time.Duration(math.Round(ms * float64(time.Millisecond)))
		}
	}
	a.Refuse("a number of milliseconds, from 0 up")
	return 0
}

func (a Argument) Text() string {
	if !goja.IsString(a.Value) {
		a.Refuse("a string")
	}
	return a.Value.String()
}

// Name reads the optional name of a task or an object, which reports print within a line.
func (a Argument) Name() string {
	if goja.IsNumber(a.Value) {
		return a.Value.String()
	}
	return taskfile.Clip(strings.Join(strings.Fields(a.Or("").Text()), " "), 200)
}

func (a Argument) Boolean() bool {
	if _, ok := a.Value.(*goja.Object); ok || goja.IsString(a.Value) {
		a.Refuse("true or false")
	}
	return a.Value.ToBoolean()
}

// OneOf reads one of these strings.
func (a Argument) OneOf(choices ...string) string {
	if !goja.IsString(a.Value) || !slices.Contains(choices, a.Value.String()) {
		a.Refuse(`one of "` + strings.Join(choices, `", "`) + `"`)
	}
	return a.Value.String()
}

func (a Argument) Callable() goja.Callable {
	function, ok := goja.AssertFunction(a.Value)
	if !ok {
		a.Refuse("a function")
	}
	return function
}

// PlainFunction reads a function that is called for its value, and so cannot yield.
func (a Argument) PlainFunction() goja.Callable {
	function := a.Callable()
	if tag := a.Value.(*goja.Object).GetSymbol(goja.SymToStringTag); tag != nil && strings.HasSuffix(tag.String(), "Function") {
		a.Refuse("a plain function, which reads shared values with peek()")
	}
	return function
}

// List reads an array, or any other iterable but a string.
func (a Argument) List() []Argument {
	object, ok := a.Value.(*goja.Object)
	if !ok || object.GetSymbol(goja.SymIterator) == nil {
		a.Refuse("an array")
	}
	var items []Argument
	label := "each of " + a.Label
	a.Runtime.VM.ForOf(object, func(item goja.Value) bool {
		items = append(items, Argument{a.Runtime, a.Function, label, item})
		return true
	})
	return items
}

// Body reads what a task runs: a generator function, a generator, an operation, or a function that
// gives one of the last two. Only a function or an operation can be performed more than once.
func (a Argument) Body() *kernel.Op {
	if function, ok := goja.AssertFunction(a.Value); ok {
		return a.Runtime.invokeBody(function)
	}
	if l := a.Runtime.loop; l != nil && isPromise(a.Value) {
		return l.waitFor(a.Value)
	}
	op := a.Runtime.runnable(a.Value)
	if op == nil && is[*kernel.Task](a.Value) {
		a.Refuse("a generator function, or join(task)")
	} else if op == nil {
		a.Refuse("a generator function, written `function* () {…}`, or an async function")
	}
	if object := a.Value.(*goja.Object); AsOperation(object) == nil {
		a.Runtime.memory.claim(object)
		if object.GetSymbol(claimed) != nil {
			panic(a.Runtime.VM.NewTypeError("%s: this generator has been given to a task already, and runs only once; pass the function that makes it", a.Function))
		}
		_ = object.DefineDataPropertySymbol(claimed, object, goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE)
	}
	return op
}

var claimed = goja.NewSymbol("claimed")

// Stem is the name of a body's function, if it has one.
func (a Argument) Stem() string {
	if _, ok := goja.AssertFunction(a.Value); ok {
		return functionName(a.Value.(*goja.Object), "")
	}
	return ""
}

// Settings is an optional object of named arguments.
type Settings struct {
	Argument
	object *goja.Object
}

// Settings refuses a key that is not known, since a misspelt one would silently do nothing.
func (a Argument) Settings(known ...string) Settings {
	if !a.Given() {
		return Settings{Argument: a}
	}
	object, ok := a.Value.(*goja.Object)
	if !ok || object.ClassName() != "Object" || AsOperation(object) != nil {
		a.Refuse("an object such as { " + known[0] + ": … }")
	}
	a.Runtime.memory.read(object)
	for _, key := range object.Keys() {
		if !slices.Contains(known, key) {
			panic(a.Runtime.VM.NewTypeError("%s has no option %s; %s", a.Function, key, taskfile.Suggest(key, known)))
		}
	}
	return Settings{a, object}
}

func (s Settings) Get(key string) Argument {
	a := Argument{s.Runtime, s.Function, key, goja.Undefined()}
	if s.object != nil {
		if value := s.object.Get(key); value != nil {
			a.Value = value
		}
	}
	return a
}
