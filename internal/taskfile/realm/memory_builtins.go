package realm

import (
	"slices"
	"strings"

	"github.com/dop251/goja"
)

// builtIns is the part of [memory] that knows goja's own objects. A method of theirs is replaced by one
// that notes its [effect], when code first asks for it. So it is seen however it comes to be called.
type builtIns struct {
	all     []*builtIn
	strings *builtIn
	// generators is what the prototypes of all generators inherit from.
	generators *goja.Object
	// These are as goja has them.
	hasOwn, isView, describe, ownKeys, call native
	// building is the constructor that new is calling, and viewing its first argument.
	building *builtIn
	viewing  *record
}

// builtIn is a constructor, a prototype or a namespace of goja's.
type builtIn struct {
	path    string
	object  *goja.Object
	effects map[string]effect
	// originals has the keys that have been adapted, with the methods that were there.
	originals map[string]native
}

// engineGlobals are those of goja's globals that have methods.
var engineGlobals = strings.Fields(`Object Function Array String Number BigInt Boolean Symbol RegExp Date Proxy Reflect Error Math JSON
	WeakSet WeakMap Map Set Promise Iterator ArrayBuffer DataView Uint8Array`)

// unnamedBuiltIns gives the objects that no global leads to, by their paths in [effects].
var unnamedBuiltIns = goja.MustCompile(builtInSource, `((of) => ({
	"TypedArray": of(Uint8Array),
	"TypedArray.prototype": of(Uint8Array.prototype),
	"Generator": of(function* () {}).prototype,
	"iterator": of([].keys()),
}))(Object.getPrototypeOf)`, true)

// implicit lists the methods that the engine calls by itself, and that so cannot wait to be asked for.
var implicit = map[string][]any{
	"Array.prototype":      {goja.SymIterator, "join"},
	"TypedArray.prototype": {goja.SymIterator, "join"},
	"Map.prototype":        {goja.SymIterator},
	"Set.prototype":        {goja.SymIterator},
	"String.prototype":     {goja.SymIterator},
	"RegExp.prototype":     {goja.SymMatch, goja.SymMatchAll, goja.SymReplace, goja.SymSplit},
	"Date.prototype":       {"valueOf", "toISOString"},
	"Error.prototype":      {"toString"},
	"Promise.prototype":    {"then"},
	"Generator":            {"next", "return", "throw"},
	"iterator":             {"next", "return"},
}

func (m *memory) findBuiltIns() {
	method := func(object *goja.Object, name string) native { return object.Get(name).Export().(native) }
	object := m.original("Object")
	m.hasOwn, m.isView = method(object.Get("prototype").(*goja.Object), "hasOwnProperty"), method(m.original("ArrayBuffer"), "isView")
	m.describe, m.ownKeys = method(object, "getOwnPropertyDescriptor"), method(m.original("Reflect"), "ownKeys")
	m.call = method(m.original("Function").Get("prototype").(*goja.Object), "call")
	m.findPromises()
	unnamed := m.Must(m.VM.RunProgram(unnamedBuiltIns)).(*goja.Object)
	m.generators = unnamed.Get("Generator").(*goja.Object)
	for _, path := range unnamed.Keys() {
		m.addBuiltIn(path, unnamed.Get(path))
	}
	for _, name := range engineGlobals {
		m.addBuiltIn(name, m.original(name))
		m.addBuiltIn(name+".prototype", m.original(name).Get("prototype"))
	}
}

func (m *memory) addBuiltIn(path string, value goja.Value) {
	object, ok := value.(*goja.Object)
	if !ok {
		return
	}
	b := &builtIn{path: path, object: object, effects: effects[path]}
	m.all = append(m.all, b)
	m.records[object] = &record{name: hashOf(path), object: object, named: true, engineReads: true, builtIn: b}
	if path == "String.prototype" {
		m.strings = b
	}
	for _, key := range implicit[path] {
		value := m.VM.ToValue(key)
		name, _ := keyOf(value)
		m.adapt(b, value, name)
	}
}

// addIterator is for an iterator that a built-in has made, which may be the first of its kind.
func (m *memory) addIterator(iterator goja.Value) goja.Value {
	if kind := m.prototypeOf(m.recordOf(m.fresh(iterator))); kind != nil && kind.builtIn == nil {
		m.addBuiltIn("iterator", kind.object)
	}
	return iterator
}

// watchGlobals makes a change of a global conflict with every turn, since reading one has no hook.
func (m *memory) watchGlobals(global *goja.Object) {
	if m != nil {
		m.records[global] = &record{name: hashOf("globalThis"), object: global, named: true, engineReads: true}
	}
}

// adapt replaces a method of b, unless it has been, or touches nothing.
func (m *memory) adapt(b *builtIn, key goja.Value, name string) {
	if _, done := b.originals[name]; done || name == "constructor" || name == "prototype" {
		return
	}
	effect, listed := b.effects[name]
	if !listed {
		effect, listed = b.effects[others]
	}
	if listed && effect == nil {
		return
	}
	if b.originals == nil {
		b.originals = map[string]native{}
	}
	b.originals[name] = nil
	descriptor, ok := m.describe(goja.FunctionCall{Arguments: []goja.Value{b.object, key}}).(*goja.Object)
	if !ok {
		return
	}
	if !listed {
		effect = touchesAnything
	}
	if method, ok := descriptor.Get("value").(*goja.Object); ok {
		m.adaptMethod(b, key, name, method, effect)
	} else if getter, ok := descriptor.Get("get").(*goja.Object); ok && name == "size" {
		_ = b.object.DefineAccessorProperty(name, m.standIn(getter, effect), nil, goja.FLAG_NOT_SET, goja.FLAG_NOT_SET)
	}
}

func (m *memory) adaptMethod(b *builtIn, key goja.Value, name string, method *goja.Object, effect effect) {
	if method.ClassName() != "Function" {
		return
	}
	b.originals[name] = method.Export().(native)
	if symbol, ok := key.(*goja.Symbol); ok {
		_ = b.object.SetSymbol(symbol, m.standIn(method, effect))
	} else {
		_ = b.object.Set(name, m.standIn(method, effect))
	}
}

func (m *memory) standIn(method *goja.Object, effect effect) *goja.Object {
	original := method.Export().(native)
	made := m.VM.ToValue(func(c goja.FunctionCall) goja.Value {
		if m.blind {
			return original(c)
		}
		return effect(m, original, c)
	}).(*goja.Object)
	for _, key := range [...]string{"name", "length"} {
		_ = made.DefineDataProperty(key, method.Get(key), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE)
	}
	return made
}

// adaptAll is for code that takes all the methods of an object at once.
func (m *memory) adaptAll(value goja.Value) {
	if r := m.recordOf(value); r != nil && r.builtIn != nil {
		for _, key := range itemsOf(m.ownKeys(goja.FunctionCall{Arguments: []goja.Value{r.object}})) {
			name, _ := keyOf(key)
			m.adapt(r.builtIn, key, name)
		}
	}
}

// originalMethod gives a method as goja has it.
func (m *memory) originalMethod(path, name string) native {
	b := m.all[slices.IndexFunc(m.all, func(b *builtIn) bool { return b.path == path })]
	m.adapt(b, m.VM.ToValue(name), name)
	return b.originals[name]
}
