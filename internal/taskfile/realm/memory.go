package realm

import (
	"hash/maphash"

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

	recording
	outer []recording
	// batch counts the flushes.
	batch int
	// blind says that code exists which the hooks do not see, so that every turn may touch anything.
	// Nothing more is recorded then.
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

// Past maxLog accesses, a turn conflicts with every other. Past maxRecords, which nothing frees, all later ones do.
const maxLog, maxRecords = 1 << 16, 1 << 20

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

// A function of lib that begins with the directive memo gives the same whichever turn calls it first: see
// [memory.quietly]. One that begins with "use unordered" gives the same in any order of keys.
const memo = "use memo"

// recording is how the running code's accesses count.
type recording struct {
	// log has the accesses since the last flush.
	log []access
	// quiet, unless 0, is the last name that was given in [memory.quietly].
	quiet     uint64
	unordered bool
}

func (m *memory) enter(directive, label string) {
	m.outer = append(m.outer, m.recording)
	m.unordered = true
	if directive == memo {
		m.log, m.quiet = nil, hashOf(label)|1
	}
}

func (m *memory) leave() {
	last := len(m.outer) - 1
	log, quiet := m.log, m.quiet
	m.recording, m.outer = m.outer[last], m.outer[:last]
	if quiet == 0 {
		m.log = log
	}
}

// newKey gives a key for some state of the realm's own.
func (m *memory) newKey() kernel.Key {
	if m == nil {
		return 0
	}
	return m.giveName(new(record)).key(whole, "")
}

// giveName names a record that has just been made.
func (m *memory) giveName(r *record) *record {
	r.named, r.seen = true, m.batch
	m.blind = m.blind || len(m.records)+len(m.scopes) > maxRecords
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
		m.giveName(r)
		m.watchPromise(r)
	}
	return value
}
