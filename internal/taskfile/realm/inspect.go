package realm

import (
	"fmt"
	"math"
	"math/big"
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
	depth, items, characters int
	// budget bounds the values in all, since shared parts can make a small graph a huge tree.
	budget int
	// width is where a list breaks into lines.
	width int
	// brief calls no object's own inspect method, and leaves out the properties of errors and functions.
	brief  bool
	sorted bool
}

// Printing goes deeper than Node's 2, since a search tells outcomes apart by what they print.
var (
	forPrinting = style{depth: 6, items: 100, characters: 10_000, budget: 100_000, width: 80}
	forTrace    = style{depth: 3, items: 12, characters: 200, budget: 60, width: math.MaxInt, brief: true}
	ForOutcome  = style{depth: 100, items: math.MaxInt, characters: math.MaxInt, budget: 1_000_000, width: math.MaxInt}
)

// inspector words values as Node does. It runs neither the getters of properties nor toString, so
// tracing a run cannot change it.
type inspector struct {
	runtime *Runtime
	style
	path []*goja.Object
	// circular has the objects that occur inside themselves, and lastDepth is that of the last one opened.
	circular  []*goja.Object
	lastDepth int
}

// Inspect words a value.
func (r *Runtime) Inspect(value goja.Value, s style) string {
	return (&inspector{runtime: r, style: s}).value(value)
}

// inspectWith is inspect of node:util.
func (r *Runtime) inspectWith(c Call) goja.Value {
	options := c.Argument(1, "options").Settings(
		"depth", "breakLength", "maxArrayLength", "maxStringLength", "sorted", "colors", "showHidden")
	limit := func(name string, otherwise int) int {
		if option := options.Get(name); !goja.IsNull(option.Value) {
			return option.Or(otherwise).Integer(-1, math.MaxInt)
		}
		return math.MaxInt
	}
	for _, name := range []string{"colors", "showHidden"} {
		if options.Get(name).Boolean() {
			options.Get(name).Refuse("false, as Hocket lacks it")
		}
	}
	s := forPrinting
	s.depth, s.width = min(limit("depth", 2), ForOutcome.depth), limit("breakLength", s.width)
	s.items, s.characters = limit("maxArrayLength", s.items), limit("maxStringLength", s.characters)
	s.sorted = options.Get("sorted").Boolean()
	return r.Value(r.Inspect(c.Argument(0, "value").Value, s))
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
		return in.text(v)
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
	mapType     = reflect.TypeFor[[][2]any]()
	setType     = reflect.TypeFor[[]any]()
	bufferType  = reflect.TypeFor[goja.ArrayBuffer]()
	bigIntType  = reflect.TypeFor[*big.Int]()
)

func (in *inspector) object(o *goja.Object) string {
	if op := AsOperation(o); op != nil {
		return "[operation " + op.name + "]"
	}
	for o.ExportType() == proxyType {
		o = o.Export().(goja.Proxy).Target()
		if o == nil {
			return "<Revoked Proxy>"
		}
	}
	in.runtime.memory.scan(o)
	if slices.Contains(in.path, o) {
		if !slices.Contains(in.circular, o) {
			in.circular = append(in.circular, o)
		}
		return fmt.Sprintf("[Circular *%d]", slices.Index(in.circular, o)+1)
	}
	if text, ok := in.custom(o); ok {
		return text
	}
	name := in.className(o)
	shape := in.shapeOf(o, name)
	switch empty := shape.count+len(shape.keys) == 0; {
	case empty && shape.base != "":
		return shape.base
	case empty:
		return shape.open + shape.end
	case len(in.path) > in.depth || in.budget < 0:
		return "[" + strings.Trim(name, "[]") + "]"
	}
	in.lastDepth, in.path = len(in.path), append(in.path, o)
	var items []string
	if shape.items != nil {
		items = shape.items()
	}
	items = append(items, in.properties(o, shape.keys)...)
	in.path = in.path[:len(in.path)-1]
	if in.sorted && shape.end == "}" {
		slices.Sort(items)
	}
	if i := slices.Index(in.circular, o); i >= 0 {
		shape.base = strings.TrimSpace(fmt.Sprintf("<ref *%d> %s", i+1, shape.base))
	}
	return in.list(o, shape, items)
}

// custom asks an object that has a method for it, as a URL has, to word itself.
func (in *inspector) custom(o *goja.Object) (string, bool) {
	if in.brief {
		return "", false
	}
	r := in.runtime
	key := r.Must(r.Method(r.original("Symbol"), "for")(nil, r.Value("nodejs.util.inspect.custom")))
	method, ok := goja.AssertFunction(o.GetSymbol(key.(*goja.Symbol)))
	if !ok || in.own(o, r.Value("constructor")) != nil { // a prototype is no instance
		return "", false
	}
	depth := in.depth - len(in.path)
	inspect := r.Function("inspect", r.inspectWith)
	result := r.Must(method(o, r.Value(depth), r.Object("depth", max(depth, -1)), inspect))
	if result == o {
		return "", false
	} else if goja.IsString(result) {
		return strings.ReplaceAll(result.String(), "\n", in.newLine()), true
	}
	defer r.nest()()
	return in.value(result), true
}

// shape is how an object is worded: base open items…, keys… end.
type shape struct {
	base, open, end string
	count           int
	items           func() []string
	keys            []goja.Value
}

// maxListed is the length of an array above which only its elements are looked at.
const maxListed = 10_000

func (in *inspector) shapeOf(o *goja.Object, name string) shape {
	prefix := func(size any) string {
		text := name
		if size != nil {
			text += fmt.Sprintf("(%v)", size)
		}
		tag := o.GetSymbol(goja.SymToStringTag)
		if goja.IsString(tag) && tag.String() != name && tag.String() != "" && !slices.Contains(o.Symbols(), goja.SymToStringTag) {
			text += " [" + tag.String() + "]"
		}
		return text + " "
	}
	s, kind := shape{open: "{", end: "}"}, o.ExportType()
	inner := func(count int, items func() []string) { s.open, s.count, s.items = prefix(nil)+"{", count, items }
	switch isList := kind != nil && kind.Kind() == reflect.Slice; {
	case kind == mapType || kind == setType && o.ClassName() != "Array":
		inner(int(in.intrinsic(o, collectionClass(o), "size").ToInteger()), func() []string { return in.entries(o, s.count) })
		s.open = prefix(s.count) + "{"
	case isList && Given(o.Get("length")):
		s.count = int(o.Get("length").ToInteger())
		s.open, s.end, s.items = "[", "]", func() []string { return in.elements(o, s.count) }
		if name != "Array" {
			s.open = prefix(s.count) + "["
		}
		if s.count > maxListed {
			return s
		}
	case isPromise(o):
		inner(1, func() []string { return []string{in.state(o.Export().(*goja.Promise))} })
	case kind == bufferType:
		inner(1, func() []string { return in.contents(o.Export().(goja.ArrayBuffer).Bytes()) })
	case name == "WeakMap" || name == "WeakSet":
		inner(1, func() []string { return []string{"<items unknown>"} })
	default:
		s.base = in.leaf(o, name)
		if s.base != "" && (in.brief || o.ClassName() == "String") {
			return s
		} else if s.base == "" && prefix(nil) != "Object " {
			inner(0, nil)
		}
	}
	s.keys = in.keys(o, s.end == "]")
	return s
}

// leaf words the objects that need no braces unless they have properties.
func (in *inspector) leaf(o *goja.Object, name string) string {
	if _, ok := goja.AssertFunction(o); ok {
		return in.function(o, name)
	}
	switch class := o.ClassName(); class {
	case "Error":
		return strings.ReplaceAll(in.runtime.describeError(o), "\n", in.newLine())
	case "Date":
		if text := in.intrinsic(o, class, "toISOString"); Given(text) {
			return text.String()
		}
		return "Invalid Date"
	case "RegExp":
		return fmt.Sprintf("/%v/%v", o.Get("source"), o.Get("flags"))
	case "Number", "String", "Boolean":
		return "[" + name + ": " + in.value(in.intrinsic(o, class, "valueOf")) + "]"
	}
	if o.ExportType() == bigIntType {
		return fmt.Sprintf("[BigInt: %vn]", o.Export())
	}
	return ""
}

func (in *inspector) function(o *goja.Object, kind string) string {
	name, source := functionName(o, ""), in.intrinsic(o, "Function", "toString").String()
	switch parent := o.Prototype(); {
	case !strings.HasPrefix(source, "class ") && name == "":
		return "[" + kind + " (anonymous)]"
	case !strings.HasPrefix(source, "class "):
		return "[" + kind + ": " + name + "]"
	case parent != nil && functionName(parent, "") != "":
		return "[class " + functionName(o, "(anonymous)") + " extends " + functionName(parent, "") + "]"
	}
	return "[class " + functionName(o, "(anonymous)") + "]"
}

// intrinsic calls a method or getter of a built-in class on o. It gives undefined if that throws.
func (in *inspector) intrinsic(o *goja.Object, class, name string) goja.Value {
	descriptor := in.own(in.runtime.original(class).Get("prototype").(*goja.Object), in.runtime.Value(name))
	for _, part := range []string{"value", "get"} {
		if method, ok := goja.AssertFunction(descriptor.Get(part)); ok {
			if result, err := method(o); err == nil {
				return result
			}
		}
	}
	return goja.Undefined()
}

// own gives the descriptor of a property, or nil.
func (in *inspector) own(o *goja.Object, key goja.Value) *goja.Object {
	descriptor, _ := in.runtime.Method(in.runtime.original("Object"), "getOwnPropertyDescriptor")(nil, o, key)
	object, _ := descriptor.(*goja.Object)
	return object
}

func (in *inspector) className(o *goja.Object) string {
	if t := o.ExportType(); t != nil && t.Implements(classedType) {
		return o.Export().(classed).className()
	} else if o.Prototype() == nil {
		return "[" + o.ClassName() + ": null prototype]"
	} else if constructor, ok := o.Prototype().Get("constructor").(*goja.Object); ok && !IsGenerator(o) {
		return functionName(constructor, "Object")
	}
	return "Object"
}

func isIndex(key string) bool {
	_, err := strconv.ParseUint(key, 10, 32)
	return err == nil
}

func (in *inspector) keys(o *goja.Object, isList bool) (keys []goja.Value) {
	for _, key := range o.Keys() {
		if !isList || !isIndex(key) {
			keys = append(keys, in.runtime.Value(key))
		}
	}
	if isList && len(keys) > 1 && keys[0].String() == "input" && keys[1].String() == "index" {
		keys[0], keys[1] = keys[1], keys[0] // goja makes a match in another order
	}
	for _, symbol := range o.Symbols() {
		keys = append(keys, symbol)
	}
	for _, hidden := range []string{"cause", "errors"} {
		if o.ClassName() == "Error" && !slices.Contains(o.Keys(), hidden) && in.own(o, in.runtime.Value(hidden)) != nil {
			keys = append(keys, in.runtime.Value(hidden))
		}
	}
	return keys
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (in *inspector) properties(o *goja.Object, keys []goja.Value) (items []string) {
	for _, key := range keys {
		if in.brief && len(items) == in.items || in.budget < 0 {
			break
		}
		descriptor, name := in.own(o, key), key.String()
		switch {
		case descriptor == nil:
			continue
		case !goja.IsString(key):
			name = "[Symbol(" + name + ")]"
		case !descriptor.Get("enumerable").ToBoolean():
			name = "[" + name + "]"
		case !identifier.MatchString(name):
			name = quote(name)
		}
		switch get, set := Given(descriptor.Get("get")), Given(descriptor.Get("set")); {
		case get && set:
			items = append(items, name+": [Getter/Setter]")
		case get:
			items = append(items, name+": [Getter]")
		case set:
			items = append(items, name+": [Setter]")
		default:
			items = append(items, name+": "+in.value(descriptor.Get("value")))
		}
	}
	return more(items, len(keys)-len(items))
}

func (in *inspector) elements(o *goja.Object, length int) (items []string) {
	var present []string // read at the first hole, since an array may be nearly all holes
	i := 0
	for i < length && len(items) < in.items && in.budget >= 0 {
		if element := o.Get(strconv.Itoa(i)); element != nil {
			items, i = append(items, in.value(element)), i+1
			continue
		} else if present == nil {
			present = o.Keys()
		}
		next := length
		for _, key := range present {
			if index, err := strconv.Atoi(key); err == nil && index > i {
				next = min(index, length)
				break
			}
		}
		items, i = append(items, "<"+counted(next-i, "empty item")+">"), next
	}
	return more(items, length-i)
}

func collectionClass(o *goja.Object) string {
	if o.ExportType() == mapType {
		return "Map"
	}
	return "Set"
}

func (in *inspector) entries(o *goja.Object, size int) (items []string) {
	in.runtime.VM.ForOf(in.intrinsic(o, collectionClass(o), "entries"), func(entry goja.Value) bool {
		if len(items) >= in.items || in.budget < 0 {
			return false
		}
		text := in.value(entry.(*goja.Object).Get("0"))
		if o.ExportType() == mapType {
			text += " => " + in.value(entry.(*goja.Object).Get("1"))
		}
		items = append(items, text)
		return true
	})
	return more(items, size-len(items))
}

func (in *inspector) state(promise *goja.Promise) string {
	switch promise.State() {
	case goja.PromiseStatePending:
		return "<pending>"
	case goja.PromiseStateRejected:
		return "<rejected> " + in.value(promise.Result())
	default:
		return in.value(promise.Result())
	}
}

func (in *inspector) contents(data []byte) []string {
	text := fmt.Sprintf("% x", data[:min(len(data), max(in.items, 0))])
	if len(data) > in.items {
		text += " ... " + counted(len(data)-in.items, "more byte")
	}
	return []string{"[Uint8Contents]: <" + text + ">", fmt.Sprint("byteLength: ", len(data))}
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
