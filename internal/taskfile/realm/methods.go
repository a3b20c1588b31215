package realm

import (
	"math"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

// One call of a built-in can exhaust the memory or the stack faster than any watchdog, so these
// limits are checked first.
const (
	maxLength    = 1 << 28 // of a string or a buffer
	maxItems     = 1 << 26 // of an array
	maxArguments = 1 << 20
	maxBits      = 1 << 24 // of a BigInt
	maxNesting   = MaxJSONDepth
)

// native is a built-in function as goja has it.
type native = func(goja.FunctionCall) goja.Value

// wrapper stands in for a built-in.
type wrapper func(r *Runtime, original native, c goja.FunctionCall) goja.Value

// mendedMethod is a method that a program can reach without reading a global, as in "x".repeat(9).
type mendedMethod struct {
	class, name string
	with        wrapper
	// gradual says that a huge length makes the method slow, but leaves a watchdog the time to act.
	gradual bool
}

var mendedMethods []mendedMethod

// A wrapper can load a file of lib, so the table cannot be the variable's initial value.
func init() {
	add := func(class, names string, with wrapper) {
		for name := range strings.FieldsSeq(names) {
			mendedMethods = append(mendedMethods, mendedMethod{class: class, name: name, with: with})
		}
	}
	add("String", "repeat", checked(func(r *Runtime, c goja.FunctionCall) {
		r.checkLength(c.Argument(0).ToFloat() * lengthOf(r.Value(c.This.String())))
	}))
	add("String", "padStart padEnd", checked(func(r *Runtime, c goja.FunctionCall) { r.checkLength(c.Argument(0).ToFloat()) }))
	add("String", "match matchAll search", checked(func(r *Runtime, c goja.FunctionCall) { r.checkPattern(c.Argument(0)) }))
	add("Function", "apply", checked(argumentsAt(1)))
	ofArrays := checked(func(r *Runtime, c goja.FunctionCall) { r.checkItems(lengthOf(c.This)) })
	add("Array", "fill sort toSorted toReversed toSpliced with", ofArrays)
	add("Array", "join", join)
	add("Array", "flat", flat)
	for _, name := range []string{"localeCompare", "toLocaleLowerCase", "toLocaleUpperCase"} {
		add("String", name, localized("String", name))
	}
	for _, class := range []string{"Number", "BigInt", "Array"} {
		add(class, "toLocaleString", localized(class, "toLocaleString"))
	}
	for name := range strings.FieldsSeq(`keys entries values concat slice splice reverse copyWithin unshift includes indexOf
		lastIndexOf map filter forEach flatMap some every reduce reduceRight`) {
		mendedMethods = append(mendedMethods, mendedMethod{class: "Array", name: name, with: ofArrays, gradual: true})
	}
}

// mayUse says whether a method needs mending. All do, except in a search: that makes a runtime for every
// schedule, so it pays only for those that the program names, or all if it calls by a computed name.
func (r *Runtime) mayUse(name string) bool {
	return r.Options.Chooser == nil || r.Program.Mentions[name] || r.Program.Mentions[compile.ComputedCall]
}

func (r *Runtime) mendMethods() {
	for _, m := range mendedMethods {
		if r.Options.Chooser == nil || !m.gradual && r.mayUse(m.name) {
			r.wrap(r.original(m.class).Get("prototype").(*goja.Object), m.name, m.with)
		}
	}
}

func (r *Runtime) wrap(object *goja.Object, name string, with wrapper) {
	original := object.Get(name).(*goja.Object)
	call := original.Export().(native)
	made := r.VM.ToValue(func(c goja.FunctionCall) goja.Value { return with(r, call, c) }).(*goja.Object)
	for _, key := range [...]string{"name", "length"} {
		_ = made.DefineDataProperty(key, original.Get(key), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE)
	}
	_ = object.Set(name, made)
}

// checked has check look at every call first.
func checked(check func(*Runtime, goja.FunctionCall)) wrapper {
	return func(r *Runtime, original native, c goja.FunctionCall) goja.Value {
		check(r, c)
		return original(c)
	}
}

// localized leaves a method to lib/intl.ts, since goja's ignores the locale and the options.
func localized(class, name string) wrapper {
	return func(r *Runtime, original native, c goja.FunctionCall) goja.Value {
		if name == "localeCompare" && len(c.Arguments) < 2 {
			return original(c)
		}
		methods := r.Require("intl").Get("methods").(*goja.Object).Get(class).(*goja.Object)
		return r.Must(r.Method(methods, name)(nil, append([]goja.Value{c.This}, c.Arguments...)...))
	}
}

func (r *Runtime) checkSize(size, limit float64, what, unit string) {
	if size > limit {
		r.Throw(kernel.NewError("RangeError", "%s may have at most %s; make it smaller", what, units.Plural(int(limit), unit)))
	}
}

func (r *Runtime) checkLength(n float64) { r.checkSize(n, maxLength, "a string or buffer", "element") }
func (r *Runtime) checkItems(n float64)  { r.checkSize(n, maxItems, "an array", "element") }

func argumentsAt(index int) func(*Runtime, goja.FunctionCall) {
	return func(r *Runtime, c goja.FunctionCall) {
		r.checkSize(lengthOf(c.Argument(index)), maxArguments, "a call", "argument")
	}
}

// lengthOf reads the length of an array, or of anything that a built-in takes for one.
func lengthOf(value goja.Value) float64 {
	if object, ok := value.(*goja.Object); ok {
		if length := object.Get("length"); length != nil {
			return length.ToFloat()
		}
	} else if text, ok := value.(goja.String); ok {
		return float64(text.Length())
	}
	return 0
}

// nest counts a level of a recursion that goja's own limit cannot see, until its result is called.
func (r *Runtime) nest() func() {
	if r.nesting == maxNesting {
		r.Throw(kernel.NewError("RangeError", "this value holds itself, or nests more than %d deep; flatten it", maxNesting))
	}
	r.nesting++
	return func() { r.nesting-- }
}

func join(r *Runtime, original native, c goja.FunctionCall) goja.Value {
	defer r.nest()()
	length := lengthOf(c.This)
	r.checkItems(length)
	if goja.IsString(c.Argument(0)) {
		r.checkLength((length - 1) * lengthOf(c.Argument(0)))
	}
	return original(c)
}

func flat(r *Runtime, original native, c goja.FunctionCall) goja.Value {
	total := 0.0
	var measure func(list *goja.Object, depth float64)
	measure = func(list *goja.Object, depth float64) {
		defer r.nest()()
		length := math.Max(lengthOf(list), 0)
		total += length
		r.checkItems(total)
		for i := 0; depth >= 1 && float64(i) < length; i++ {
			if inner, ok := list.Get(strconv.Itoa(i)).(*goja.Object); ok && r.isArray(inner) {
				measure(inner, depth-1)
			}
		}
	}
	measure(c.This.ToObject(r.VM), Call{r, "flat", c.Arguments}.Argument(0, "depth").Or(1).Value.ToFloat())
	return original(c)
}

func (r *Runtime) isArray(o *goja.Object) bool {
	return o.ClassName() == "Array" || o.ExportType() == proxyType && r.isArray(o.Export().(goja.Proxy).Target())
}

// checkPattern looks at the text of a regular expression, whose compiler recurses.
func (r *Runtime) checkPattern(pattern goja.Value) {
	if object, ok := pattern.(*goja.Object); ok && object.ClassName() != "Array" || !ok && !goja.IsString(pattern) {
		return
	}
	text, groups, classes := pattern.String(), 0, 0
	r.checkSize(float64(len(text)), maxArguments, "a regular expression", "character")
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '[':
			classes++
		case c == ']':
			classes = 0
		case c == '(' && classes == 0:
			groups++
		case c == ')' && classes == 0:
			groups--
		}
		if groups+classes > maxNesting {
			r.Throw(kernel.NewError("RangeError", "a regular expression may nest at most %d deep; flatten it", maxNesting))
		}
	}
}

// guardStatics limits the functions of a global, such as Array.from, when the program first reads it.
func (r *Runtime) guardStatics(name string, global *goja.Object) {
	guard := func(method string, check func(*Runtime, goja.FunctionCall)) {
		if r.mayUse(method) {
			r.wrap(global, method, checked(check))
		}
	}
	switch name {
	case "Array":
		guard("from", func(r *Runtime, c goja.FunctionCall) { r.checkItems(lengthOf(c.Argument(0))) })
	case "Reflect":
		guard("apply", argumentsAt(2))
		guard("construct", argumentsAt(1))
	case "String":
		guard("raw", func(r *Runtime, c goja.FunctionCall) { r.checkItems(lengthOf(c.Argument(0).ToObject(r.VM).Get("raw"))) })
	case "BigInt":
		for _, method := range []string{"asIntN", "asUintN"} {
			guard(method, func(r *Runtime, c goja.FunctionCall) {
				r.checkSize(c.Argument(0).ToFloat(), maxBits, "a BigInt", "bit")
			})
		}
	}
}
