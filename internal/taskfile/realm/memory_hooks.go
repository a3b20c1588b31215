package realm

import (
	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// makeHooks makes the arguments of tracked code, in the order of [compile.TrackHooks].
func (m *memory) makeHooks() {
	giving := func(function func(c goja.FunctionCall) goja.Value) {
		m.hooks = append(m.hooks, m.VM.ToValue(function))
	}
	passing := func(note func(first, second goja.Value)) {
		giving(func(c goja.FunctionCall) goja.Value {
			if !m.blind {
				note(c.Argument(0), c.Argument(1))
			}
			m.held = c.Argument(1)
			return c.Argument(0)
		})
	}
	giving(m.onScope)
	passing(func(scope, name goja.Value) { m.variable(scope, name, kernel.Read) })
	giving(func(c goja.FunctionCall) goja.Value {
		m.variable(c.Arguments[1], c.Arguments[2], kernel.Write)
		return c.Arguments[0]
	})
	passing(m.get)
	passing(func(object, key goja.Value) { m.set(object, key, false) })
	passing(func(object, key goja.Value) { m.set(object, key, true) })
	passing(func(key, object goja.Value) { m.get(object, key) })
	giving(func(goja.FunctionCall) goja.Value { return m.held })
	passing(func(object, _ goja.Value) { m.scanInherited(object) })
	passing(func(key, _ goja.Value) { m.getAny(key) })
	passing(func(object, _ goja.Value) { m.fresh(object) })
	passing(func(value, _ goja.Value) { m.result(value) })
	passing(m.construct)
	passing(func(object, _ goja.Value) { m.built(object) })
	passing(func(value, _ goja.Value) { m.awaited(value) })
	giving(m.onRest)
	passing(func(scope, _ goja.Value) { m.started(scope) })
	giving(func(c goja.FunctionCall) goja.Value {
		return m.resolver(c.Arguments[0], m.scopes[c.Arguments[1].ToInteger()])
	})
	passing(func(key, _ goja.Value) { m.defines(key) })
	passing(func(_, _ goja.Value) { m.unknown() })
	passing(func(_, _ goja.Value) { m.blind = true })
	passing(func(directive, _ goja.Value) { m.enter(directive.String(), memo) })
	passing(func(_, _ goja.Value) { m.leave() })
}

// run runs a script. If that is tracked, it also gives it the hooks.
func (r *Runtime) run(script *goja.Program) goja.Callable {
	function, _ := goja.AssertFunction(r.Must(r.VM.RunProgram(script)))
	if r.Program.Tracks() {
		function, _ = goja.AssertFunction(r.Must(function(goja.Undefined(), r.memory.hooks...)))
	}
	return function
}

func (m *memory) onScope(goja.FunctionCall) goja.Value {
	if m.blind {
		return m.VM.ToValue(0)
	}
	m.scopes = append(m.scopes, m.giveName(new(record)))
	return m.VM.ToValue(len(m.scopes) - 1)
}

func (m *memory) variable(scope, name goja.Value, mode kernel.Mode) {
	m.note(m.scopes[scope.ToInteger()], property, name.String(), mode)
}

func (m *memory) scanInherited(object goja.Value) {
	for r := m.recordOf(object); r != nil && r.builtIn == nil; r = m.prototypeOf(r) {
		m.scanRecord(r)
	}
}

// getAny notes that a property is read, of an object that is not known.
func (m *memory) getAny(key goja.Value) {
	name, ok := keyOf(key)
	m.blind = m.blind || !ok
	if name == "length" || name == "lastIndex" || isIndex(name) { // a built-in writes those without saying which
		m.unknown()
	}
	m.note(m.anything, property, name, kernel.Read)
	for _, b := range m.all {
		m.adapt(b, key, name)
	}
}

func (m *memory) onRest(c goja.FunctionCall) goja.Value {
	items := itemsOf(c.Arguments[0])
	var rest []any
	for _, item := range items[min(int(c.Arguments[1].ToInteger()), len(items)):] {
		rest = append(rest, item)
	}
	return m.fresh(m.VM.NewArray(rest...))
}

// itemsOf lists the elements of an array.
func itemsOf(list goja.Value) (items []goja.Value) {
	object := list.(*goja.Object)
	for i := range int64(lengthOf(object)) {
		items = append(items, object.GetIdx(i))
	}
	return items
}

// started is for a generator that has just begun. If no hook saw it made, it is named after its call's scope.
func (m *memory) started(scope goja.Value) {
	switch r, made := m.recordOf(m.generator), m.scopes[scope.ToInteger()]; {
	case r == nil:
	case !r.named:
		r.name, r.seen, r.named = made.name, made.seen, true
	case r.seen != made.seen: // a later turn took it for new
		m.blind = true
	}
}

func (m *memory) isGenerator(object *goja.Object) bool {
	own := object.Prototype()
	return own != nil && own.ExportType() != proxyType && own.Prototype() == m.generators
}

// result looks at what a call gave. Each promise passes through here, or through a built-in, in the
// turn that makes it.
func (m *memory) result(value goja.Value) goja.Value {
	object, ok := value.(*goja.Object)
	switch {
	case !ok || m.records[object] != nil || object.ExportType() == proxyType:
	case isPromise(object) || m.isGenerator(object):
		m.fresh(object)
	case object.ClassName() == "Function":
		m.blind = m.blind || isFromText(object)
	}
	return value
}

// isFromText says whether the constructor of functions made this one.
func isFromText(function *goja.Object) bool {
	name := function.Get("name")
	return name != nil && goja.IsString(name) && name.String() == "anonymous"
}

// construct notes what a built-in constructor reads. The class is null for a call of super.
func (m *memory) construct(class, list goja.Value) {
	base := m.recordOf(class)
	for base != nil && base.builtIn == nil {
		base = m.prototypeOf(base)
	}
	m.building = nil
	if base == nil && !goja.IsNull(class) || base != nil && base.builtIn.path == "Function.prototype" {
		return
	}
	arguments := itemsOf(list)
	for _, argument := range arguments {
		m.read(argument)
	}
	if base == nil {
		return
	}
	first := goja.FunctionCall{Arguments: arguments}.Argument(0)
	switch base.builtIn.path {
	case "Function":
		m.blind = true
	case "Map", "WeakMap":
		m.readPairs(first)
	case "Proxy":
		if len(arguments) > 1 {
			_ = list.(*goja.Object).Set("1", m.watchHandler(arguments[1]))
		}
	case "Promise":
		m.blind = m.blind || base.object != class // a subclass has ways of its own to settle
		if len(arguments) > 0 {
			_ = list.(*goja.Object).Set("0", m.executor(first))
		}
	}
	if _, isObject := first.(*goja.Object); !isObject || base.builtIn.path != "Object" {
		m.building, m.viewing = base.builtIn, m.recordOf(first)
	}
}

// built names what new gave. A constructor can give any object, but an old one with a prototype of
// the program's own has been named before.
func (m *memory) built(value goja.Value) {
	r := m.recordOf(value)
	if r == nil {
		return
	}
	if prototype := m.prototypeOf(r); m.building != nil || prototype != nil && prototype.builtIn == nil {
		m.fresh(value)
	}
	if m.building != nil && r.buffer != nil && r.buffer != m.viewing {
		m.fresh(r.buffer.object)
	}
	m.building = nil
}

// readPairs notes that the key and the value of each item of a list are read.
func (m *memory) readPairs(list goja.Value) {
	r := m.recordOf(list)
	switch {
	case r == nil || r.object.ExportType() == mapType || r.source != nil && r.source.object.ExportType() == mapType:
	case r.object == list && r.object.ClassName() == "Array":
		m.readNested(list, 1)
	default:
		m.unknown()
	}
}

// readNested reads an array, and the objects in it down to a depth.
func (m *memory) readNested(value goja.Value, depth int) {
	m.read(value)
	r := m.recordOf(value)
	switch {
	case r == nil || depth == 0 || r.object.ClassName() != "Array":
	case r.object != value || lengthOf(value) > maxLog:
		m.unknown()
	default:
		for _, item := range itemsOf(value) {
			m.readNested(item, depth-1)
		}
	}
}
