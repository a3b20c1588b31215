package realm

import (
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// memory tells the kernel what each turn reads and writes of JavaScript's variables and objects. Only a
// run whose chooser is a [kernel.Observer] has one, and every method does nothing on nil.
//
// A search compares the turns of different runs, so an object needs a name that does not depend on the
// order of turns. It gets one in the turn that makes it. One that is first seen later shares a name with
// all such objects of its class, which can only add conflicts.
type memory struct {
	*Runtime
	records map[*goja.Object]*record
	scopes  []*record
	// anything stands for every object, where code reads a property of one that no hook can see.
	anything *record

	manner
	outer []manner
	// batch counts the flushes.
	batch int
	// blind says that code exists which the hooks do not see, so that every turn may touch anything.
	blind bool

	held      goja.Value
	hooks     []goja.Value
	generator *goja.Object // that is being resumed
	builtIns
	promises
}

// record is what is known of an object, or of a block's variables.
type record struct {
	name   uint64
	object *goja.Object // never a proxy; nil for variables
	// seen is the batch in which it was first met, and named says that it was made then.
	seen  int
	named bool
	// engineReads says that it is read with no hook, so that a change of it conflicts with every turn.
	engineReads bool
	builtIn     *builtIn
	// source is what an iterator goes through.
	source *record
	// The elements of a typed array are so many bytes of a buffer, from an offset.
	buffer        *record
	offset, width int
}

// part is what an access uses of a record.
type part uint8

const (
	// whole is read by every access, and written by one that may change any of the rest.
	whole    part = iota
	property      // or a variable
	entry         // of a map or a set
	values        // each write of a property or an entry adds to it, and reading them all reads it
	keys          // which keys there are, and in what order
	engine        // writing it stands for a write of [kernel.Everything]
)

type access struct {
	*record
	part part
	mode kernel.Mode
	key  string
	// place is kept only in a run that is to name a race.
	place *kernel.Place
}

// protocol lists the properties that the engine looks up by itself. Those that are symbols are too.
var protocol = strings.Fields("toString valueOf toJSON join then next return throw exec constructor prototype __proto__")

var hashSeed = maphash.MakeSeed()

func hashOf(text string) uint64 { return maphash.String(hashSeed, text) }

// startMemory has to run before any JavaScript does.
func (r *Runtime) startMemory() {
	if !r.Kernel.Observed() {
		return
	}
	m := &memory{Runtime: r, records: make(map[*goja.Object]*record, 256), batch: 1}
	m.anything, m.scopes = &record{name: hashOf("anything")}, []*record{{name: hashOf("variables")}}
	// What a spin waits for depends on which async calls overlap, and no access stands for that.
	m.blind = !r.Program.Tracks() || r.Program.Imports("spin") && r.needsLoop()
	r.memory, r.engine = m, r.VM.GlobalObject()
	r.Kernel.SetMemory(m)
	m.findBuiltIns()
	m.makeHooks()
}

// Flush implements [kernel.Memory].
func (m *memory) Flush() {
	m.pollPromises()
	if m.blind {
		m.Kernel.Touch(kernel.Everything)
	}
	for _, a := range m.log {
		switch {
		case a.named && a.seen == m.batch:
			// Another turn can reach a new object only after it has read where this one put it.
		case a.part == engine:
			m.Kernel.Touch(kernel.Everything)
		default:
			m.report(a)
		}
	}
	m.log = m.log[:0]
	m.batch++
}

func (m *memory) report(a access) {
	key := a.record.key(a.part, a.key)
	m.Kernel.Access(key, a.mode)
	if a.place != nil {
		m.Kernel.Explain(kernel.Use{Access: kernel.Access{Key: key, Mode: a.mode}, What: a.words(), Place: a.place})
	}
	if a.part == property && a.mode == kernel.Write && a.object != nil {
		m.Kernel.Access(m.anything.key(property, a.key), kernel.Add)
	}
}

func (r *record) key(p part, key string) kernel.Key {
	name := kernel.Mix(r.name, uint64(p))
	if key != "" {
		name = kernel.Mix(name, hashOf(key))
	}
	return kernel.MemoryKey(name)
}

func (m *memory) note(r *record, p part, key string, mode kernel.Mode) {
	if r.named && r.seen == m.batch {
		return
	}
	a := access{record: r, part: p, mode: mode, key: key}
	if m.Kernel.Explaining() {
		a.place = m.Here()
	}
	// A loop repeats its few accesses, which would otherwise fill the memory.
	for _, recent := range m.log[max(len(m.log)-8, 0):] {
		if recent == a {
			return
		}
	}
	if len(m.log) == maxLog {
		m.log = append(m.log[:0], access{record: m.anything, part: engine})
	}
	m.log = append(m.log, a)
}

// maxLog is where a turn's accesses give way to a conflict with every other turn.
const maxLog = 1 << 16

// unknown notes that the turn may have touched anything.
func (m *memory) unknown() {
	if m != nil {
		m.note(m.anything, engine, "", kernel.Write)
	}
}

// goBlind is for code that the hooks do not see.
func (m *memory) goBlind() {
	if m != nil {
		m.blind = true
	}
}

// quietly runs code that makes the same things whichever turn needs them first, such as a file of lib.
// What it touches does not count, and what it makes is named after label.
func (m *memory) quietly(label string, code func()) {
	if m == nil {
		code()
		return
	}
	m.enter(memo, label)
	defer m.leave()
	code()
}

// The directives that a function of lib can begin with.
const (
	// memo says that it gives the same whichever turn calls it first. See [memory.quietly].
	memo = "use memo"
	// unordered says that its result does not depend on the order of any keys.
	unordered = "use unordered"
)

// manner is how the running code counts.
type manner struct {
	// log has the accesses since the last flush.
	log []access
	// quiet, unless 0, is the last name that was given in [memory.quietly].
	quiet     uint64
	unordered bool
}

func (m *memory) enter(directive, label string) {
	m.outer = append(m.outer, m.manner)
	m.unordered = true
	if directive == memo {
		m.log, m.quiet = nil, hashOf(label)|1
	}
}

func (m *memory) leave() {
	last := len(m.outer) - 1
	log, quiet := m.log, m.quiet
	m.manner, m.outer = m.outer[last], m.outer[:last]
	if quiet == 0 {
		m.log = log
	}
}

// newKey gives a key for some state of the realm's own.
func (m *memory) newKey() kernel.Key {
	if m == nil {
		return 0
	}
	return m.christen(new(record)).key(whole, "")
}

// christen names a record that has just been made.
func (m *memory) christen(r *record) *record {
	r.named, r.seen = true, m.batch
	if m.quiet == 0 {
		r.name = m.Kernel.NewName()
		return r
	}
	m.quiet = kernel.Mix(m.quiet, 1) | 1
	r.name, r.seen = m.quiet, 0
	return r
}

// recordOf gives nil for a primitive. A proxy has its target's record, since it may pass any access on.
func (m *memory) recordOf(value goja.Value) *record {
	object, ok := value.(*goja.Object)
	if !ok || object == nil {
		return nil
	}
	r := m.records[object]
	if r != nil {
		return r
	}
	if target := proxyTarget(object); target != nil {
		r = m.recordOf(target)
	} else {
		r = &record{name: hashOf(object.ClassName()), object: object, seen: m.batch}
		m.findBuffer(r)
	}
	m.records[object] = r
	return r
}

func proxyTarget(object *goja.Object) *goja.Object {
	if object.ExportType() == proxyType {
		return object.Export().(goja.Proxy).Target()
	}
	return nil
}

func (m *memory) findBuffer(r *record) {
	if view := r.object; m.isView(goja.FunctionCall{Arguments: []goja.Value{view}}).ToBoolean() {
		r.buffer = m.recordOf(view.Get("buffer"))
		if width := view.Get("BYTES_PER_ELEMENT"); width != nil {
			r.offset, r.width = int(view.Get("byteOffset").ToInteger()), int(width.ToInteger())
		}
	}
}

// fresh names a value that is known to have been made in this turn, and gives it back.
func (m *memory) fresh(value goja.Value) goja.Value {
	if m == nil {
		return value
	}
	r := m.recordOf(value)
	if r != nil && !r.named && r.seen == m.batch && r.object == value {
		m.christen(r)
		m.watchPromise(r)
	}
	return value
}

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
