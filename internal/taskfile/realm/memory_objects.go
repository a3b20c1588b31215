package realm

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// protocol lists the properties that the engine looks up by itself. Those that are symbols are too.
var protocol = strings.Fields("toString valueOf toJSON join then next return throw exec constructor prototype __proto__")

// keyOf gives the text of a key that is no object.
func keyOf(key goja.Value) (text string, ok bool) {
	switch k := key.(type) {
	case *goja.Object:
		return "", false
	case *goja.Symbol:
		return "@@" + k.String(), true
	}
	return key.String(), true
}

// get notes that a property is read.
func (m *memory) get(object, key goja.Value) {
	r := m.recordOf(object)
	name, ok := keyOf(key)
	switch {
	case !ok:
		m.blind = true // its text could be that of a built-in method, which would then go unseen
	case r != nil:
		m.getNamed(r, key, name)
	case goja.IsString(object):
		m.adapt(m.strings, key, name)
	}
}

func (m *memory) getNamed(r *record, key goja.Value, name string) {
	if m.touchElement(r, name, kernel.Read) {
		return
	}
	if name == "length" {
		m.note(r, keys, "", kernel.Read)
	}
	for ; r != nil; r = m.prototypeOf(r) {
		if r.builtIn != nil {
			m.adapt(r.builtIn, key, name)
		} else {
			m.note(r, whole, "", kernel.Read)
			m.note(r, property, name, kernel.Read)
		}
	}
}

func (m *memory) prototypeOf(r *record) *record {
	if r.object.ExportType() == proxyType { // it has been revoked
		return nil
	}
	return m.recordOf(r.object.Prototype())
}

// touchElement notes the bytes of an element, if that is one of a typed array.
func (m *memory) touchElement(r *record, name string, mode kernel.Mode) bool {
	if r.width == 0 {
		return false
	}
	index, err := strconv.Atoi(name)
	if err != nil {
		return false
	}
	m.note(r.buffer, whole, "", kernel.Read)
	for i := range r.width {
		m.note(r.buffer, entry, strconv.Itoa(r.offset+index*r.width+i), mode)
	}
	if mode == kernel.Write {
		m.note(r.buffer, values, "", kernel.Add)
	}
	return true
}

// set notes that a property is written, or deleted.
func (m *memory) set(object, key goja.Value, deletes bool) {
	r := m.recordOf(object)
	name, ok := keyOf(key)
	if r == nil || ok && m.touchElement(r, name, kernel.Write) {
		return
	}
	m.get(object, key) // a prototype may have a setter
	if !deletes {
		m.defines(key)
	}
	if r.engineReads || slices.Contains(protocol, name) || strings.HasPrefix(name, "@@Symbol.") {
		m.note(r, engine, "", kernel.Write)
	}
	if !ok || r.named && r.seen == m.batch {
		return
	}
	if name == "length" && r.object.ClassName() == "Array" {
		m.note(r, whole, "", kernel.Write)
	}
	m.note(r, property, name, kernel.Write)
	m.note(r, values, "", kernel.Add)
	switch {
	case !deletes && m.hasOwn(goja.FunctionCall{This: r.object, Arguments: []goja.Value{key}}).ToBoolean():
	case deletes || isIndex(name): // those are listed by size
		m.note(r, keys, "", kernel.Add)
	default:
		m.note(r, keys, "", kernel.Append)
	}
}

// read notes that all that a value holds may be read, but not in the order of its keys.
func (m *memory) read(value goja.Value) {
	if m != nil {
		m.readRecord(m.recordOf(value))
	}
}

func (m *memory) readRecord(r *record) {
	if r == nil {
		return
	}
	m.note(r, whole, "", kernel.Read)
	m.note(r, values, "", kernel.Read)
	m.readRecord(r.buffer)
}

// scan is read for code that also sees the order of the keys.
func (m *memory) scan(value goja.Value) {
	if m != nil {
		m.scanRecord(m.recordOf(value))
	}
}

func (m *memory) scanRecord(r *record) {
	if r == nil {
		return
	}
	m.readRecord(r)
	if !m.unordered && (!r.named || r.seen != m.batch) {
		m.Kernel.Scanned(r.key(keys, ""))
	}
}

// write notes that all that a value holds may change.
func (m *memory) write(value goja.Value) {
	r := m.recordOf(value)
	if r == nil {
		return
	}
	m.note(r, whole, "", kernel.Write)
	if r.engineReads {
		m.note(r, engine, "", kernel.Write)
	}
	if r.buffer != nil {
		m.note(r.buffer, whole, "", kernel.Write)
	}
}
