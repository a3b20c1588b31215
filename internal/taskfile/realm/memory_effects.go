package realm

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// effect calls a built-in method, and notes what that touches. Nil stands for a method that touches
// nothing but through the program's own functions and other built-ins.
type effect func(m *memory, original native, c goja.FunctionCall) goja.Value

// others stands for the methods of an object that are not listed. Without it, they may touch anything.
const others = "*"

// effects gives those of the built-in methods, by the path of their object and their key.
var effects = map[string]map[string]effect{}

// Effects lead to the table, so it cannot be the variable's initial value.
func init() {
	add := func(paths, names string, e effect) {
		for path := range strings.FieldsSeq(paths) {
			if effects[path] == nil {
				effects[path] = map[string]effect{}
			}
			for name := range strings.FieldsSeq(names) {
				effects[path][name] = e
			}
		}
	}
	add(`Math Number Number.prototype BigInt BigInt.prototype Boolean Boolean.prototype Symbol Symbol.prototype String String.prototype
		Date Function Function.prototype Error RegExp`, others, nil)
	add("String", "raw", touchesAnything)
	add("String.prototype", "split", makes(1, calls))
	add("Function.prototype", "apply", readsArgument(1, calls))
	add("Error.prototype", "toString", reads(calls))
	add("JSON", "parse", parsesJSON)
	add("JSON", "stringify", readsArgument(1, calls)) // jsonWalk notes the rest
	add("Proxy", "revocable", before(func(m *memory, _ goja.FunctionCall) { m.blind = true }, calls))
	add("RegExp.prototype", "toString", nil)
	add("RegExp.prototype", "test @@Symbol.replace @@Symbol.search", matches)
	add("RegExp.prototype", "exec @@Symbol.match @@Symbol.split", makes(1, matches))
	add("RegExp.prototype", "@@Symbol.matchAll", makesIterator(matches))
	add("Date.prototype DataView.prototype", others, reads(calls))
	for field := range strings.FieldsSeq("FullYear Month Date Hours Minutes Seconds Milliseconds") {
		add("Date.prototype", "set"+field+" setUTC"+field+" setTime setYear", writes(calls))
	}
	for kind := range strings.FieldsSeq("Int8 Uint8 Int16 Uint16 Int32 Uint32 BigInt64 BigUint64 Float16 Float32 Float64") {
		add("DataView.prototype", "set"+kind, writes(calls))
	}
	addListEffects(add)
	addCollectionEffects(add)
	addObjectEffects(add)
	addPromiseEffects(add)
}

type effectAdder func(paths, names string, e effect)

func addListEffects(add effectAdder) {
	const lists = "Array.prototype TypedArray.prototype"
	add(lists, "at every find findIndex findLast findLastIndex forEach includes indexOf lastIndexOf join some toLocaleString", reads(calls))
	add(lists, "toString subarray", nil)
	add(lists, "filter slice toReversed toSorted toSpliced with", makes(1, reads(calls)))
	add(lists, "map", makes(1, reads(callsBack(0, (*memory).result))))
	add(lists, "reduce reduceRight", reads(callsBack(0, (*memory).result)))
	add(lists, "push pop shift unshift sort reverse fill copyWithin", writes(calls))
	add(lists, "set", writes(readsArgument(0, calls)))
	add(lists, "splice", makes(1, writes(calls)))
	add(lists, "concat", makes(1, reads(before((*memory).readArguments, calls))))
	add(lists, "flatMap", makes(1, reads(callsBack(0, func(m *memory, list goja.Value) goja.Value { m.read(list); return m.result(list) }))))
	add(lists, "flat", makes(1, before(func(m *memory, c goja.FunctionCall) { m.readFlattened(c) }, calls)))
	add(lists+" Map.prototype Set.prototype String.prototype", "keys values entries @@Symbol.iterator", iterates)
	add("Array TypedArray", "from", makes(1, readsArgument(0, callsBack(1, (*memory).result))))
	add("Array TypedArray", "of", makes(1, calls))
	add("Array ArrayBuffer", "isArray isView", nil)
	add("ArrayBuffer.prototype", "slice", makes(1, reads(calls)))

	add("iterator", "next return", steps)
	add("Generator", "next return throw", resumes)
	add("Iterator.prototype", "@@Symbol.iterator forEach some every find", nil)
	add("Iterator.prototype", "toArray", makes(1, calls))
	add("Iterator.prototype", "filter take drop", makesIterator(calls))
	add("Iterator", "concat zip zipKeyed", makesIterator(touchesAnything))
	add("Iterator", "from", nil) // its result is its argument, or only passes calls on
	add("Iterator.prototype", "map flatMap", makesIterator(callsBack(0, (*memory).result)))
	add("Iterator.prototype", "reduce", callsBack(0, (*memory).result))
}

func addCollectionEffects(add effectAdder) {
	add("Map.prototype Set.prototype WeakMap.prototype WeakSet.prototype", "get has", usesEntry("", kernel.Read))
	for _, path := range []string{"Map.prototype", "WeakMap.prototype", "Set.prototype", "WeakSet.prototype"} {
		add(path, "set", usesEntry(path, kernel.Write))
		add(path, "add getOrInsert getOrInsertComputed", usesEntry(path, kernel.Append))
		add(path, "delete", usesEntry(path, kernel.Add))
	}
	const collections = "Map.prototype Set.prototype"
	scans := before(func(m *memory, c goja.FunctionCall) { m.scan(c.This) }, calls)
	add(collections, "clear", writes(calls))
	add(collections, "forEach", scans)
	add(collections, "size", before(func(m *memory, c goja.FunctionCall) { m.get(c.This, m.VM.ToValue("length")) }, calls))
	add("Set.prototype", "union intersection difference symmetricDifference isSubsetOf isSupersetOf isDisjointFrom",
		makes(1, scansArgument(scans)))
	add("Map Object", "groupBy", makes(2, calls))
}

func addObjectEffects(add effectAdder) {
	const both = "Object Reflect"
	gets := before(func(m *memory, c goja.FunctionCall) { m.get(c.Argument(0), c.Argument(1)) }, calls)
	add("Object.prototype", "toString toLocaleString valueOf isPrototypeOf", nil)
	add("Object.prototype", "hasOwnProperty propertyIsEnumerable", before(func(m *memory, c goja.FunctionCall) { m.get(c.This, c.Argument(0)) }, calls))
	add(both, "is getPrototypeOf", nil)
	add(both, "get has hasOwn", gets)
	add(both, "getOwnPropertyDescriptor", makes(1, gets))
	add(both, "keys values ownKeys getOwnPropertyNames getOwnPropertySymbols", makes(1, scansArgument(calls)))
	add(both, "entries", makes(2, scansArgument(calls)))
	add(both, "getOwnPropertyDescriptors", makes(2, scansArgument(before(func(m *memory, c goja.FunctionCall) { m.adaptAll(c.Argument(0)) }, calls))))
	add(both, "isFrozen isSealed isExtensible", readsArgument(0, calls))
	add(both, "freeze seal preventExtensions", before(func(m *memory, c goja.FunctionCall) { m.write(c.Argument(0)) }, calls))
	add(both, "fromEntries", makes(1, before(func(m *memory, c goja.FunctionCall) { m.readPairs(c.Argument(0)) }, definesKeys(calls))))
	add(both, "defineProperties", definesKeys(touchesAnything))
	add(both, "assign", before((*memory).assign, calls))
	add(both, "deleteProperty", before(func(m *memory, c goja.FunctionCall) { m.set(c.Argument(0), c.Argument(1), true) }, calls))
	add(both, "defineProperty", before(func(m *memory, c goja.FunctionCall) {
		m.set(c.Argument(0), c.Argument(1), false)
		m.scanInherited(c.Argument(2))
	}, calls))
	add(both, "set", before(func(m *memory, c goja.FunctionCall) {
		m.set(c.Argument(0), c.Argument(1), false)
		m.set(c.Argument(3), c.Argument(1), false)
	}, calls))
	add(both, "setPrototypeOf", before(func(m *memory, c goja.FunctionCall) {
		if r := m.recordOf(c.Argument(0)); r != nil {
			m.note(r, engine, "", kernel.Write)
		}
	}, calls))
	add(both, "create", makes(1, before(func(m *memory, c goja.FunctionCall) {
		if Given(c.Argument(1)) {
			m.unknown()
		}
	}, definesKeys(calls))))
	add(both, "apply", readsArgument(2, calls))
	add(both, "construct", constructs)
}

func calls(_ *memory, original native, c goja.FunctionCall) goja.Value { return original(c) }

func before(note func(*memory, goja.FunctionCall), next effect) effect {
	return func(m *memory, original native, c goja.FunctionCall) goja.Value {
		note(m, c)
		return next(m, original, c)
	}
}

func touchesAnything(m *memory, original native, c goja.FunctionCall) goja.Value {
	m.unknown()
	return original(c)
}

func reads(next effect) effect {
	return before(func(m *memory, c goja.FunctionCall) { m.read(c.This) }, next)
}

func writes(next effect) effect {
	return before(func(m *memory, c goja.FunctionCall) { m.write(c.This) }, next)
}

func readsArgument(index int, next effect) effect {
	return before(func(m *memory, c goja.FunctionCall) { m.read(c.Argument(index)) }, next)
}

func scansArgument(next effect) effect {
	return before(func(m *memory, c goja.FunctionCall) { m.scan(c.Argument(0)) }, next)
}

func (m *memory) readArguments(c goja.FunctionCall) {
	for _, argument := range c.Arguments {
		m.read(argument)
	}
}

func (m *memory) readFlattened(c goja.FunctionCall) {
	const deepest = 4
	depth := c.Argument(0)
	switch {
	case !Given(depth):
		m.readNested(c.This, 1)
	case goja.IsNumber(depth) && depth.ToFloat() <= deepest:
		m.readNested(c.This, max(int(depth.ToInteger()), 0))
	default:
		m.unknown()
	}
}

// makes is for a method whose result is new, down to a depth.
func makes(depth int, next effect) effect {
	return func(m *memory, original native, c goja.FunctionCall) goja.Value {
		result := next(m, original, c)
		m.freshTo(result, depth)
		return result
	}
}

func (m *memory) freshTo(value goja.Value, depth int) {
	r := m.recordOf(m.fresh(value))
	if r == nil || r.object != value {
		return
	}
	if r.buffer != nil {
		m.fresh(r.buffer.object)
	}
	if depth > 1 {
		for _, key := range r.object.Keys() {
			m.freshTo(r.object.Get(key), depth-1)
		}
	}
}

// callsBack is for a method that keeps what a function, which is one of its arguments, gives.
func callsBack(index int, look func(*memory, goja.Value) goja.Value) effect {
	return func(m *memory, original native, c goja.FunctionCall) goja.Value {
		if callback := m.callable(c.Argument(index)); callback != nil {
			c.Arguments = slices.Clone(c.Arguments)
			c.Arguments[index] = m.VM.ToValue(func(c goja.FunctionCall) goja.Value { return look(m, callback(c)) })
		}
		return original(c)
	}
}

// callable gives nil for what is no function. Calling the result runs no microtasks, whatever is on the stack.
func (m *memory) callable(value goja.Value) native {
	if _, ok := goja.AssertFunction(value); !ok {
		return nil
	}
	return func(c goja.FunctionCall) goja.Value {
		this := c.This
		if this == nil {
			this = goja.Undefined()
		}
		return m.call(goja.FunctionCall{This: value, Arguments: append([]goja.Value{this}, c.Arguments...)})
	}
}

func parsesJSON(m *memory, original native, c goja.FunctionCall) goja.Value {
	if Given(c.Argument(1)) {
		return callsBack(1, (*memory).revived)(m, original, c) // a reviver can put in old objects
	}
	return makes(MaxJSONDepth, calls)(m, original, c)
}

func (m *memory) revived(value goja.Value) goja.Value {
	m.blind = m.blind || m.callable(value) != nil // its key may be "then"
	return m.result(value)
}

// matches is for a method of a regular expression, which may move its lastIndex.
func matches(m *memory, original native, c goja.FunctionCall) goja.Value {
	r := m.recordOf(c.This)
	if r == nil || r.object != c.This {
		return touchesAnything(m, original, c)
	}
	m.readRecord(r)
	index := r.object.Get("lastIndex")
	defer func() {
		if index != r.object.Get("lastIndex") {
			m.write(c.This)
		}
	}()
	return original(c)
}

func makesIterator(next effect) effect {
	return func(m *memory, original native, c goja.FunctionCall) goja.Value {
		return m.addIterator(next(m, original, c))
	}
}

func iterates(m *memory, original native, c goja.FunctionCall) goja.Value {
	iterator := m.addIterator(original(c))
	m.recordOf(iterator).source = m.recordOf(c.This)
	return iterator
}

func steps(m *memory, original native, c goja.FunctionCall) goja.Value {
	if r := m.recordOf(c.This); r != nil {
		m.note(r, whole, "", kernel.Write)
		m.scanRecord(r.source)
	}
	return original(c)
}

func resumes(m *memory, original native, c goja.FunctionCall) goja.Value {
	r := m.recordOf(c.This)
	if r == nil {
		return original(c)
	}
	m.generator = r.object
	defer func() {
		m.note(r, whole, "", kernel.Write)
		if !r.named { // it was ended before it began
			m.unknown()
		}
	}()
	return original(c)
}

// claim notes that a generator is given to a task, which only the first to try can do.
func (m *memory) claim(generator *goja.Object) {
	if m == nil {
		return
	}
	if r := m.recordOf(generator); r.named {
		m.note(r, whole, "", kernel.Write)
	} else {
		m.unknown()
	}
}

// objectKey begins the text of a map's key that is an object.
const objectKey = "\x00"

// usesEntry is for a method of the prototype at path that reads an entry, writes it, appends it if it is
// missing, or deletes it, which is Add.
func usesEntry(path string, use kernel.Mode) effect {
	return func(m *memory, original native, c goja.FunctionCall) goja.Value {
		r := m.recordOf(c.This)
		if r == nil || r.named && r.seen == m.batch {
			return original(c)
		}
		key, ok := keyOf(c.Argument(0))
		if !ok {
			key = objectKey + strconv.FormatUint(m.recordOf(c.Argument(0)).name, 36)
		}
		m.note(r, whole, "", kernel.Read)
		present := use != kernel.Read && m.originalMethod(path, "has")(c).ToBoolean()
		if use == kernel.Read || use == kernel.Append && present || use == kernel.Add && !present {
			m.note(r, entry, key, kernel.Read)
			return original(c)
		}
		m.note(r, entry, key, kernel.Write)
		m.note(r, values, "", kernel.Add)
		if !present {
			m.note(r, keys, "", kernel.Append)
		} else if use == kernel.Add {
			m.note(r, keys, "", kernel.Add)
		}
		return original(c)
	}
}

// assign notes what Object.assign is about to do.
func (m *memory) assign(c goja.FunctionCall) {
	for _, source := range c.Arguments[min(1, len(c.Arguments)):] {
		r := m.recordOf(source)
		if r == nil && !goja.IsString(source) {
			continue
		}
		if r == nil || r.object != source {
			m.scanRecord(r)
			m.unknown() // listing a proxy's keys would run its traps once more
			continue
		}
		m.scanRecord(r)
		for _, key := range itemsOf(m.ownKeys(goja.FunctionCall{Arguments: []goja.Value{source}})) {
			m.set(c.Argument(0), key, false)
		}
	}
}

// constructs is for Reflect.construct.
func constructs(m *memory, original native, c goja.FunctionCall) goja.Value {
	list := m.recordOf(c.Argument(1))
	if list == nil || list.object != c.Argument(1) || list.object.ClassName() != "Array" || lengthOf(list.object) > maxLog {
		m.blind = true
		return original(c)
	}
	m.readRecord(list)
	var items []any
	for _, item := range itemsOf(list.object) {
		items = append(items, item)
	}
	c.Arguments = slices.Clone(c.Arguments)
	c.Arguments[1] = m.VM.NewArray(items...)
	m.construct(c.Arguments[0], c.Arguments[1])
	made := original(c)
	m.built(made)
	return made
}
