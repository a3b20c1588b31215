package realm

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/taskfile"
)

// style bounds how much of a value is worded.
type style struct {
	depth, items int
	// budget bounds the values in all, since shared parts can make a small graph a huge tree.
	budget int
	// width is where a list breaks into lines.
	width int
}

var (
	forPrinting = style{depth: 6, items: 100, budget: 100_000, width: 72}
	forTrace    = style{depth: 3, items: 12, budget: 60, width: math.MaxInt}
	ForOutcome  = style{depth: 100, items: math.MaxInt, budget: 1_000_000, width: math.MaxInt}
)

// inspector words values much as Node does. It runs none of the program's code, neither getters
// nor toString, so tracing a run cannot change it.
type inspector struct {
	runtime *Runtime
	style
	path []*goja.Object
}

func (r *Runtime) Inspect(value goja.Value, s style) string {
	return (&inspector{runtime: r, style: s}).value(value)
}

// inspectWith is inspect of node:util.
func (r *Runtime) inspectWith(c Call) goja.Value {
	return r.Value(r.Inspect(c.Argument(0, "value").Value, forPrinting))
}

// Show words a value briefly, for the trace and for messages.
func (r *Runtime) Show(value any) string {
	v, ok := value.(goja.Value)
	if !ok {
		if text, isText := value.(string); isText {
			return taskfile.Clip(quote(taskfile.Clip(text, 200)), 200)
		}
		return fmt.Sprint(value)
	}
	return taskfile.Clip(r.Inspect(v, forTrace), 200)
}

func quote(text string) string {
	quoted := strconv.QuoteToGraphic(text)
	if strings.Contains(text, "'") {
		return quoted
	}
	return "'" + strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`) + "'"
}

func (in *inspector) value(value goja.Value) string {
	in.budget--
	switch v := value.(type) {
	case nil:
		return "undefined"
	case *goja.Object:
		return in.object(v)
	case *goja.Symbol:
		return "Symbol(" + v.String() + ")"
	case goja.String:
		if in.depth == forTrace.depth && v.Length() > 200 {
			v = v.Substring(0, 200)
		}
		return quote(v.String())
	}
	switch {
	case goja.IsBigInt(value):
		return value.String() + "n"
	case goja.IsNumber(value) && value.ToFloat() == 0 && math.Signbit(value.ToFloat()):
		return "-0"
	}
	return value.String()
}

var (
	proxyType   = reflect.TypeFor[goja.Proxy]()
	classedType = reflect.TypeFor[classed]()
)

func (in *inspector) object(o *goja.Object) string {
	if op := AsOperation(o); op != nil {
		return "[operation " + op.name + "]"
	}
	if o.ExportType() == proxyType {
		return "[Proxy]"
	}
	if slices.Contains(in.path, o) {
		return "[Circular]"
	}
	name := in.className(o)
	if text, ok := in.leaf(o, name); ok {
		return text
	}
	if len(in.path) > in.depth || in.budget < 0 {
		return "[" + name + "]"
	}
	in.path = append(in.path, o)
	defer func() { in.path = in.path[:len(in.path)-1] }()
	tag := in.tag(o)
	switch {
	case o.ClassName() == "Array":
		return in.list("[", in.elements(o), "]")
	case strings.HasSuffix(tag, "Array"):
		return in.list(fmt.Sprintf("%s(%v) [", name, o.Get("length")), in.elements(o), "]")
	case tag == "Map" || tag == "Set":
		return in.collection(o, name, tag)
	case name == "Object":
		return in.list("{", in.properties(o), "}")
	}
	return in.list(name+" {", in.properties(o), "}")
}

// leaf words the objects whose properties are not listed.
func (in *inspector) leaf(o *goja.Object, name string) (string, bool) {
	if _, ok := goja.AssertFunction(o); ok {
		if name := functionName(o, ""); name != "" {
			return "[Function: " + name + "]", true
		}
		return "[Function (anonymous)]", true
	}
	switch o.ClassName() {
	case "Error":
		return in.runtime.describeError(o), true
	case "Date":
		if text, err := in.runtime.Method(in.prototype("Date"), "toISOString")(o); err == nil {
			return text.String(), true
		}
		return "Invalid Date", true
	case "RegExp":
		return fmt.Sprintf("/%v/%v", o.Get("source"), o.Get("flags")), true
	case "Number", "String", "Boolean":
		return fmt.Sprintf("[%s: %v]", name, o.Export()), true
	}
	return "[Generator]", IsGenerator(o)
}

func (in *inspector) prototype(class string) *goja.Object {
	return in.runtime.Builtin(class).Get("prototype").(*goja.Object)
}

func (in *inspector) tag(o *goja.Object) string {
	if tag := o.GetSymbol(goja.SymToStringTag); tag != nil && goja.IsString(tag) {
		return tag.String()
	}
	return ""
}

func (in *inspector) className(o *goja.Object) string {
	if t := o.ExportType(); t != nil && t.Implements(classedType) {
		return o.Export().(classed).className()
	}
	if prototype := o.Prototype(); prototype != nil {
		if constructor, ok := prototype.Get("constructor").(*goja.Object); ok {
			return functionName(constructor, "Object")
		}
	}
	return "Object"
}

func (in *inspector) elements(o *goja.Object) []string {
	length := int(o.Get("length").ToInteger())
	var items []string
	for i := 0; i < min(length, in.items) && in.budget >= 0; i++ {
		items = append(items, in.value(o.Get(strconv.Itoa(i))))
	}
	return more(items, length)
}

func more(items []string, total int) []string {
	if total > len(items) {
		return append(items, fmt.Sprintf("... %d more", total-len(items)))
	}
	return items
}

var identifier = regexp.MustCompile(`^[A-Za-z_$][\w$]*$`)

func (in *inspector) properties(o *goja.Object) []string {
	r, keys := in.runtime, o.Keys()
	describe := r.Method(r.Builtin("Object"), "getOwnPropertyDescriptor")
	var items []string
	for _, key := range keys {
		if len(items) == in.items || in.budget < 0 {
			break
		}
		text := "[Getter]"
		if descriptor, err := describe(goja.Undefined(), o, r.Value(key)); err == nil && Given(descriptor) {
			if value := descriptor.(*goja.Object).Get("value"); value != nil {
				text = in.value(value)
			}
		}
		if !identifier.MatchString(key) {
			key = quote(key)
		}
		items = append(items, key+": "+text)
	}
	return more(items, len(keys))
}

func (in *inspector) collection(o *goja.Object, name, tag string) string {
	r := in.runtime
	iterator, err := r.Method(in.prototype(tag), "entries")(o)
	if err != nil {
		return "[" + name + "]"
	}
	var items []string
	r.VM.ForOf(iterator, func(entry goja.Value) bool {
		text := in.value(entry.(*goja.Object).Get("0"))
		if tag == "Map" {
			text += " => " + in.value(entry.(*goja.Object).Get("1"))
		}
		items = append(items, text)
		return len(items) < in.items && in.budget >= 0
	})
	size := int(o.Get("size").ToInteger())
	return in.list(fmt.Sprintf("%s(%d) {", name, size), more(items, size), "}")
}

// list puts items on one line if they fit. Otherwise short ones fill lines, and long ones get one each.
func (in *inspector) list(open string, items []string, end string) string {
	if len(items) == 0 {
		return open + end
	}
	line := strings.Join(items, ", ")
	if len(line) <= in.width && !strings.Contains(line, "\n") || in.width == math.MaxInt {
		return open + " " + line + " " + end
	}
	fill := end == "]" && len(line) < 16*len(items)
	lines := []string{items[0]}
	for _, item := range items[1:] {
		if last := len(lines) - 1; fill && len(lines[last])+len(item) < in.width {
			lines[last] += ", " + item
		} else {
			lines = append(lines, item)
		}
	}
	return open + "\n  " + strings.ReplaceAll(strings.Join(lines, ",\n"), "\n", "\n  ") + "\n" + end
}

// describeError words what was thrown: "TypeError: …" for an error, and any other value as it is.
func (r *Runtime) describeError(value goja.Value) (text string) {
	o, ok := value.(*goja.Object)
	if !ok || o.ClassName() != "Error" {
		return r.Show(value)
	}
	text = "Error"
	_ = r.VM.Try(func() { // a getter that throws leaves the text as far as it got
		if name := o.Get("name"); goja.IsString(name) {
			text = name.String()
		}
		if message := o.Get("message"); goja.IsString(message) && message.String() != "" {
			text += ": " + message.String()
		}
	})
	return text
}
