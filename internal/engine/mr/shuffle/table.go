package shuffle

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"unsafe"
)

const (
	firstSlots = 4
	batchSize  = 64
	// maxMemory keeps a table within reach of its 32-bit refs and tags.
	maxMemory = 1 << 30
	// A key of up to this many bytes is recognised by its slot alone, with no look at the arena.
	shortKey = 16
	// The low bits of a tag are the key's length, or one more than shortKey.
	lengthBits = 5
)

// Keys come from users' data, so where they land must not be predictable. Results do not depend on it.
var (
	longKeySeed   = maphash.MakeSeed()
	shortKeySeeds = [2]uint64{rand.Uint64(), rand.Uint64()}
)

// slot is a key and its value. For its other fields, see [probe]; the sort reuses them.
type slot[V any] struct {
	first, second uint64
	tag           uint32
	key           ref
	value         V
}

// table is a hash table that spills to stay within its memory. Its slots are in order of arrival,
// so the commonest keys, which tend to come early, share a few pages and get their own cells.
type table[V any] struct {
	slots []slot[V]
	// cells has twice as many entries as slots has room for: 0, or 1 plus the place of a slot.
	cells  []uint32
	arena  arena
	memory int
	// spill takes the sorted slots of each partition.
	spill      func(partitions [][]slot[V]) error
	partitions int
	err        error
	// warmed keeps the compiler from dropping the loads that only fill the cache.
	warmed uint32
}

func newTable[V any](memory, partitions int, spill func([][]slot[V]) error) table[V] {
	t := table[V]{memory: min(memory, maxMemory), partitions: partitions, spill: spill}
	t.resize(firstSlots)
	return t
}

// probe is a key, made ready for a look-up.
type probe struct {
	key string
	// first and second hold every byte of a short key, and the hash of a long one.
	first, second uint64
	// tag is a part of the hash, and the length.
	tag uint32
}

func (p *probe) set(key string) {
	var first, second uint64
	switch n := len(key); {
	case n > shortKey:
		first = maphash.String(longKeySeed, key)
	case n >= 4: // four loads, which overlap, cover any of these lengths without a branch
		inner := n >> 3 << 2
		first = fourBytes(key, 0)<<32 | fourBytes(key, inner)
		second = fourBytes(key, n-4)<<32 | fourBytes(key, n-4-inner)
	case n > 0:
		first = uint64(key[0])<<16 | uint64(key[n/2])<<8 | uint64(key[n-1])
	}
	high, low := bits.Mul64(first^shortKeySeeds[0], second^shortKeySeeds[1])
	hash := (high ^ low + uint64(len(key))) * 0x9E3779B97F4A7C15 >> 32
	p.key, p.first, p.second = key, first, second
	p.tag = uint32(hash)<<lengthBits | uint32(min(len(key), shortKey+1))
}

// fourBytes reads a big-endian number.
func fourBytes[Bytes string | []byte](key Bytes, at int) uint64 {
	b := key[at : at+4]
	return uint64(uint32(b[0])<<24 | uint32(b[1])<<16 | uint32(b[2])<<8 | uint32(b[3]))
}

// warm brings the cells and slots that a batch of look-ups will need into the cache. No load of a
// pass waits for another, so their misses overlap.
func (t *table[V]) warm(batch []probe) {
	mask, slots, sum := uint32(len(t.cells)-1), t.slots[:cap(t.slots)], uint32(0)
	var places [batchSize]uint32
	for i := range batch {
		places[i] = t.cells[batch[i].tag>>lengthBits&mask]
	}
	for _, place := range places[:len(batch)] {
		sum += slots[(place-1)&(mask>>1)].tag
	}
	t.warmed += sum
}

// warmKeys is like warm, for a pass over slots that has reached the one at index.
func (t *table[V]) warmKeys(slots []slot[V], index int) {
	if index%batchSize == 0 {
		for _, s := range slots[index:min(index+batchSize, len(slots))] {
			t.warmed += uint32(t.arena.from(s.key)[0])
		}
	}
}

// find returns the value of a key, which it adds if it is new.
func (t *table[V]) find(p *probe) (value *V, isNew bool) {
	mask := uint32(len(t.cells) - 1)
	for at := p.tag >> lengthBits; ; at++ {
		cell := &t.cells[at&mask]
		if *cell == 0 {
			t.slots = append(t.slots, slot[V]{first: p.first, second: p.second, tag: p.tag, key: add(&t.arena, 0, p.key)})
			*cell = uint32(len(t.slots))
			return &t.slots[*cell-1].value, true
		}
		s := &t.slots[*cell-1]
		if s.tag == p.tag && s.first == p.first && s.second == p.second && (len(p.key) <= shortKey || string(t.keyOf(s)) == p.key) {
			return &s.value, false
		}
	}
}

func (t *table[V]) keyOf(s *slot[V]) []byte { return item(t.arena.from(s.key)) }

// makeRoom follows every addition: it grows the table if that fits, and otherwise spills it.
func (t *table[V]) makeRoom() {
	size := cap(t.slots)*int(unsafe.Sizeof(slot[V]{})) + 4*len(t.cells)
	full := len(t.slots) == cap(t.slots)
	switch {
	case full && t.arena.size+3*size <= t.memory: // while it grows, both the old and the new exist
		t.resize(2 * cap(t.slots))
	case full || t.arena.size+size > t.memory:
		t.flush()
	}
}

// resize makes room for count slots, which is a power of two.
func (t *table[V]) resize(count int) {
	t.slots, t.cells = append(make([]slot[V], 0, count), t.slots...), make([]uint32, 2*count)
	mask := uint32(len(t.cells) - 1)
	for i := range t.slots {
		at := t.slots[i].tag >> lengthBits
		for t.cells[at&mask] != 0 {
			at++
		}
		t.cells[at&mask] = uint32(i + 1)
	}
}

// flush spills the table and empties it. After an error, it only empties it.
func (t *table[V]) flush() {
	if len(t.slots) > 0 && t.err == nil {
		t.err = t.spill(t.sorted())
	}
	clear(t.cells)
	t.slots, t.arena = t.slots[:0], arena{}
}
