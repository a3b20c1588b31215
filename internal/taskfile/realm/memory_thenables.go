package realm

import "github.com/dop251/goja"

// Tracked code follows the two functions that the engine gives to a "then" which is written out as a
// method. This file notices every other way to get one, after which any turn may settle any promise.

// defines is told of the key of a property that is about to be made or set.
func (m *memory) defines(key goja.Value) {
	name, ok := keyOf(key)
	m.blind = m.blind || !ok || name == "then" && m.quiet == 0
}

// definesKeys is for a method that gives an object with keys of the program's choice.
func definesKeys(next effect) effect {
	return func(m *memory, original native, c goja.FunctionCall) goja.Value {
		result := next(m, original, c)
		if r := m.recordOf(result); r != nil && m.hasThen(r) {
			m.defines(m.VM.ToValue("then"))
		}
		return result
	}
}

func (m *memory) hasThen(r *record) bool {
	return m.hasOwn(goja.FunctionCall{This: r.object, Arguments: []goja.Value{m.VM.ToValue("then")}}).ToBoolean()
}

// watchHandler gives the stand-in for the handler of a new proxy.
func (m *memory) watchHandler(handler goja.Value) goja.Value {
	r := m.recordOf(handler)
	if r == nil {
		return handler
	}
	m.scanInherited(handler)
	r.engineReads = true
	return m.VM.NewDynamicObject(traps{memory: m, handler: handler.(*goja.Object)})
}

// traps has those of a handler. The engine calls them with no hook, and does nothing but get them.
type traps struct {
	goja.DynamicObject
	memory  *memory
	handler *goja.Object
}

func (t traps) Get(name string) goja.Value {
	m, trap := t.memory, t.handler.Get(name)
	call := m.callable(trap)
	if call == nil {
		return trap
	}
	return m.VM.ToValue(func(c goja.FunctionCall) goja.Value {
		result := m.result(call(goja.FunctionCall{This: t.handler, Arguments: c.Arguments}))
		if name == "get" && m.callable(result) != nil {
			m.defines(c.Arguments[1])
		}
		return result
	})
}
