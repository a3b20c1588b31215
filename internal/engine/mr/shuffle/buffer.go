package shuffle

import "encoding/binary"

// Groups is a sequence of keys, each with its values. A key is valid until the next call of
// NextKey, and a value until the next call of either method.
type Groups interface {
	// NextKey moves to the next key, past any values that are unread.
	NextKey() ([]byte, bool)
	NextValue() ([]byte, bool)
	// Err returns what ended the sequence early.
	Err() error
}

// Spill takes the content of a full buffer: the groups of each partition, in byte order of keys.
type Spill func(partitions []Groups) error

// Buffer gathers pairs, and keeps every value.
type Buffer struct{ table table[chain] }

// chain is a key's values in the arena. The gap before each holds the ref of the next.
type chain struct{ first, last ref }

const linkSize = 4

// NewBuffer returns a buffer that calls spill whenever it has filled about memory bytes.
func NewBuffer(memory, partitions int, spill Spill) *Buffer {
	b := new(Buffer)
	b.table = newTable(memory, partitions, spillGroups(&b.table, spill, b.popValue))
	return b
}

// Add copies a pair into the buffer. It returns the error of the first spill that failed.
func (b *Buffer) Add(key string, value []byte) error {
	var p probe
	p.set(key)
	values, isNew := b.table.find(&p)
	added := add(&b.table.arena, linkSize, value)
	if isNew {
		values.first = added
	} else {
		binary.LittleEndian.PutUint32(b.table.arena.from(values.last), uint32(added))
	}
	values.last = added
	b.table.makeRoom()
	return b.table.err
}

// Flush spills what is left.
func (b *Buffer) Flush() error {
	b.table.flush()
	return b.table.err
}

func (b *Buffer) popValue(values *chain) (value []byte, more bool) {
	data := b.table.arena.from(values.first)
	more = values.first != values.last
	values.first = ref(binary.LittleEndian.Uint32(data))
	return item(data[linkSize:]), more
}

// Folder gathers pairs, and folds the values of each key into one as they come. It cannot count
// memory that a V points to, so V should have a fixed size.
type Folder[V any] struct {
	table table[V]
	fold  func(a, b V) V
	// Pairs wait here until there is a batch.
	probes  [batchSize]probe
	values  [batchSize]V
	waiting int
}

// NewFolder is like [NewBuffer]. When it spills, encode appends each value to a slice.
func NewFolder[V any](memory, partitions int, spill Spill, fold func(a, b V) V, encode func([]byte, V) []byte) *Folder[V] {
	f := &Folder[V]{fold: fold}
	var encoded []byte
	f.table = newTable(memory, partitions, spillGroups(&f.table, spill, func(value *V) ([]byte, bool) {
		encoded = encode(encoded[:0], *value)
		return encoded, false
	}))
	return f
}

// Add folds in a pair. It returns the error of the first spill that failed.
func (f *Folder[V]) Add(key string, value V) error {
	f.probes[f.waiting].set(key)
	f.values[f.waiting] = value
	f.waiting++
	if f.waiting == batchSize {
		f.foldWaiting()
	}
	return f.table.err
}

func (f *Folder[V]) foldWaiting() {
	batch := f.probes[:f.waiting]
	f.waiting = 0
	f.table.warm(batch)
	for i := range batch {
		if folded, isNew := f.table.find(&batch[i]); isNew {
			*folded = f.values[i]
			f.table.makeRoom()
		} else {
			*folded = f.fold(*folded, f.values[i])
		}
	}
}

// Flush spills what is left.
func (f *Folder[V]) Flush() error {
	f.foldWaiting()
	f.table.flush()
	return f.table.err
}

// spillGroups presents sorted slots to spill as groups. pop takes the next value out of a slot.
func spillGroups[V any](t *table[V], spill Spill, pop func(*V) ([]byte, bool)) func([][]slot[V]) error {
	return func(partitions [][]slot[V]) error {
		groups := make([]Groups, len(partitions))
		for i, slots := range partitions {
			groups[i] = &slotGroups[V]{table: t, slots: slots, pop: pop}
		}
		return spill(groups)
	}
}

type slotGroups[V any] struct {
	table   *table[V]
	slots   []slot[V]
	next    int
	current *slot[V]
	more    bool
	pop     func(*V) (value []byte, more bool)
}

func (g *slotGroups[V]) NextKey() ([]byte, bool) {
	g.more = g.next < len(g.slots)
	if !g.more {
		return nil, false
	}
	g.table.warmKeys(g.slots, g.next)
	g.current = &g.slots[g.next]
	g.next++
	return g.table.keyOf(g.current), true
}

func (g *slotGroups[V]) NextValue() (value []byte, ok bool) {
	if !g.more {
		return nil, false
	}
	value, g.more = g.pop(&g.current.value)
	return value, true
}

func (g *slotGroups[V]) Err() error { return nil }
