package script

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// call is a call of one of the module's functions or methods.
type call struct {
	runtime   *Runtime
	name      string
	arguments []goja.Value
}

// argument is a value that the program passed. Each reader throws a TypeError that says what was
// wanted, so use them only inside a function that JavaScript called, or inside try.
type argument struct {
	runtime         *Runtime
	function, label string
	value           goja.Value
}

func (c call) argument(index int, label string) argument {
	value := goja.Undefined()
	if index < len(c.arguments) {
		value = c.arguments[index]
	}
	return argument{c.runtime, c.name, label, value}
}

func given(value goja.Value) bool {
	return value != nil && !goja.IsUndefined(value) && !goja.IsNull(value)
}

func (a argument) given() bool { return given(a.value) }

// or supplies the default of an optional argument.
func (a argument) or(otherwise any) argument {
	if !a.given() {
		a.value = a.runtime.value(otherwise)
	}
	return a
}

// refuse throws; it never returns.
func (a argument) refuse(wanted string) {
	if o := asOperation(a.value); o != nil {
		o.blame()
	}
	panic(a.runtime.vm.NewTypeError("%s: %s must be %s, not %s", a.function, a.label, wanted, a.runtime.show(a.value)))
}

// number reads a number from low to high.
func (a argument) number(low, high float64) float64 {
	if !goja.IsNumber(a.value) || !(a.value.ToFloat() >= low && a.value.ToFloat() <= high) {
		a.refuse("a number" + between(low, high))
	}
	return a.value.ToFloat()
}

// integer reads a whole number from low to high. With math.MaxInt as high, Infinity gives that.
func (a argument) integer(low, high int) int {
	if goja.IsNumber(a.value) {
		switch n := a.value.ToFloat(); {
		case high == math.MaxInt && n >= 1<<53:
			return high
		case n == math.Trunc(n) && n >= float64(low) && n <= float64(high):
			return int(n)
		}
	}
	a.refuse("a whole number" + between(float64(low), float64(high)))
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

// duration reads milliseconds. Infinity is [kernel.Never].
func (a argument) duration() time.Duration {
	if goja.IsNumber(a.value) {
		switch ms := a.value.ToFloat(); {
		case math.IsInf(ms, 1):
			return kernel.Never
		case ms > maxMillis:
			a.refuse("less than 250 years, or Infinity")
		case ms >= 0:
			return time.Duration(math.Round(ms * float64(time.Millisecond)))
		}
	}
	a.refuse("a number of milliseconds, from 0 up")
	return 0
}

func (a argument) text() string {
	if !goja.IsString(a.value) {
		a.refuse("a string")
	}
	return a.value.String()
}

// name reads the optional name of a task or an object, which reports print within a line.
func (a argument) name() string {
	if goja.IsNumber(a.value) {
		return a.value.String()
	}
	return clip(strings.Join(strings.Fields(a.or("").text()), " "), 200)
}

func (a argument) boolean() bool {
	if _, ok := a.value.(*goja.Object); ok || goja.IsString(a.value) {
		a.refuse("true or false")
	}
	return a.value.ToBoolean()
}

// oneOf reads one of these strings.
func (a argument) oneOf(choices ...string) string {
	if !goja.IsString(a.value) || !slices.Contains(choices, a.value.String()) {
		a.refuse(`one of "` + strings.Join(choices, `", "`) + `"`)
	}
	return a.value.String()
}

func (a argument) callable() goja.Callable {
	function, ok := goja.AssertFunction(a.value)
	if !ok {
		a.refuse("a function")
	}
	return function
}

// plainFunction reads a function that is called for its value, and so cannot yield.
func (a argument) plainFunction() goja.Callable {
	function := a.callable()
	if tag := a.value.(*goja.Object).GetSymbol(goja.SymToStringTag); tag != nil && tag.String() == "GeneratorFunction" {
		a.refuse("a plain function, which reads shared values with peek()")
	}
	return function
}

// predicate reads a function that gives true or false.
func (a argument) predicate() kernel.Predicate {
	r, function := a.runtime, a.plainFunction()
	return func() (bool, error) {
		result, err := r.call(function)
		if o := asOperation(result); o != nil {
			r.mistake(o.problem().Place, fmt.Sprintf("the function of %s cannot yield, so %s(…) does nothing there; read a shared value with peek()", a.function, o.name))
		}
		return err == nil && result.ToBoolean(), err
	}
}

// list reads an array, or any other iterable but a string.
func (a argument) list() []argument {
	object, ok := a.value.(*goja.Object)
	if !ok || object.GetSymbol(goja.SymIterator) == nil {
		a.refuse("an array")
	}
	var items []argument
	label := "each of " + a.label
	a.runtime.vm.ForOf(object, func(item goja.Value) bool {
		items = append(items, argument{a.runtime, a.function, label, item})
		return true
	})
	return items
}

// body reads what a task runs: a generator function, a generator, an operation, or a function that
// gives one of the last two. Only a function or an operation can be performed more than once.
func (a argument) body() *kernel.Op {
	if function, ok := goja.AssertFunction(a.value); ok {
		return a.runtime.invoke(function)
	}
	op := a.runtime.runnable(a.value)
	if op == nil && is[*kernel.Task](a.value) {
		a.refuse("a generator function, or join(task)")
	} else if op == nil {
		a.refuse("a generator function, written `function* () {…}`")
	}
	if object := a.value.(*goja.Object); asOperation(object) == nil {
		if object.GetSymbol(claimed) != nil {
			panic(a.runtime.vm.NewTypeError("%s: this generator has been given to a task already, and runs only once; pass the function that makes it", a.function))
		}
		_ = object.DefineDataPropertySymbol(claimed, object, goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE)
	}
	return op
}

var claimed = goja.NewSymbol("claimed")

// stem is the name of a body's function, if it has one.
func (a argument) stem() string {
	if _, ok := goja.AssertFunction(a.value); ok {
		return functionName(a.value.(*goja.Object), "")
	}
	return ""
}

// settings is an optional object of named arguments.
type settings struct {
	argument
	object *goja.Object
}

// settings refuses a key that is not known, since a misspelt one would silently do nothing.
func (a argument) settings(known ...string) settings {
	if !a.given() {
		return settings{argument: a}
	}
	object, ok := a.value.(*goja.Object)
	if !ok || object.ClassName() != "Object" || asOperation(object) != nil {
		a.refuse("an object such as { " + known[0] + ": … }")
	}
	for _, key := range object.Keys() {
		if !slices.Contains(known, key) {
			panic(a.runtime.vm.NewTypeError("%s has no option %s; %s", a.function, key, suggest(key, known)))
		}
	}
	return settings{a, object}
}

func (s settings) get(key string) argument {
	a := argument{s.runtime, s.function, key, goja.Undefined()}
	if s.object != nil {
		if value := s.object.Get(key); value != nil {
			a.value = value
		}
	}
	return a
}
