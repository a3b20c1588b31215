package shuffle

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"unsafe"
)

const (
	firstSlots = 8
	batchSize  = 64
	// maxMemory keeps a table within reach of its 32-bit refs and tags.
	maxMemory = 1 << 30
	// The low bits of a tag are 1 plus the key's length, up to 9 for "longer than a prefix".
	lengthBits = 4
)

// Keys come from users' data, so where they land must not be predictable. Results do not depend on it.
var (
	longKeySeed  = maphash.MakeSeed()
	shortKeySeed = rand.Uint64()
)

// slot holds all that is needed to recognise a key of up to 8 bytes, so that finding one touches
// a single cache line.
type slot[V any] struct {
	prefix uint64
	// tag is a part of the hash, and the length. It is 0 in an empty slot.
	tag   uint32
	key   ref
	value V
}

// table is a hash table with open addressing, which spills to stay within its memory.
type table[V any] struct {
	slots  []slot[V]
	used   int
	arena  arena
	memory int
	// spill takes the sorted slots of each partition.
	spill      func(partitions [][]slot[V]) error
	partitions int
	err        error
	// warmed keeps the compiler from dropping the loads of warm.
	warmed byte
}

func newTable[V any](memory, partitions int, spill func([][]slot[V]) error) table[V] {
	return table[V]{slots: make([]slot[V], firstSlots), memory: min(memory, maxMemory), partitions: partitions, spill: spill}
}

// prefixOf returns the first 8 bytes of a key, padded with zeros, as a number that sorts as they do.
func prefixOf[Bytes string | []byte](key Bytes) uint64 {
	switch n := len(key); {
	case n >= 4:
		n = min(n, 8)
		head, tail := key[:4], key[n-4:n]
		return uint64(uint32(head[0])<<24|uint32(head[1])<<16|uint32(head[2])<<8|uint32(head[3]))<<32 |
			uint64(uint32(tail[0])<<24|uint32(tail[1])<<16|uint32(tail[2])<<8|uint32(tail[3]))<<((64-8*n)&63)
	case n > 0:
		return uint64(key[0])<<56 | uint64(key[n/2])<<((56-8*(n/2))&63) | uint64(key[n-1])<<((64-8*n)&63)
	}
	return 0
}

// probe is a key, made ready for a look-up.
type probe struct {
	key    string
	prefix uint64
	tag    uint32
}

func (p *probe) set(key string) {
	prefix := prefixOf(key)
	high, low := bits.Mul64(prefix^shortKeySeed, 0x9E3779B97F4A7C15)
	hash := (high ^ low) * 0xD6E8FEB86659FD93 >> 32
	if len(key) > 8 {
		hash = maphash.String(longKeySeed, key)
	}
	p.key, p.prefix, p.tag = key, prefix, uint32(hash)<<lengthBits|uint32(1+min(len(key), 9))
}

// warm brings the slots and the keys that a batch of look-ups will need into the cache. No load
// here waits for another, so their misses overlap.
func (t *table[V]) warm(batch []probe) {
	mask := uint32(len(t.slots) - 1)
	var keys [batchSize]ref
	for i := range batch {
		keys[i] = t.slots[batch[i].tag>>lengthBits&mask].key
	}
	if t.used > 0 {
		for i := range batch {
			if len(batch[i].key) <= 8 {
				keys[i] = 0
			}
			t.warmed += t.arena.from(keys[i])[0]
		}
	}
}

// warmKeys is like warm, for a pass over slots that has reached the one at index.
func (t *table[V]) warmKeys(slots []slot[V], index int) {
	if index%batchSize == 0 {
		for _, s := range slots[index:min(index+batchSize, len(slots))] {
			t.warmed += t.arena.from(s.key)[0]
		}
	}
}

// find returns the value of a key, which it adds if it is new.
func (t *table[V]) find(p *probe) (value *V, isNew bool) {
	key, prefix, tag := p.key, p.prefix, p.tag
	mask := uint32(len(t.slots) - 1)
	for at := tag >> lengthBits; ; at++ {
		s := &t.slots[at&mask]
		if s.tag == tag && s.prefix == prefix && (len(key) <= 8 || string(t.keyOf(s)) == key) {
			return &s.value, false
		}
		if s.tag == 0 {
			s.prefix, s.tag, s.key = prefix, tag, add(&t.arena, 0, key)
			t.used++
			return &s.value, true
		}
	}
}

func (t *table[V]) keyOf(s *slot[V]) []byte { return item(t.arena.from(s.key)) }

// makeRoom follows every addition: it grows the table if that fits, and otherwise spills it.
func (t *table[V]) makeRoom() {
	slotBytes := len(t.slots) * int(unsafe.Sizeof(t.slots[0]))
	crowded := t.used > len(t.slots)/8*5
	switch {
	case crowded && t.arena.size+3*slotBytes <= t.memory: // while it grows, both sets of slots exist
		t.grow()
	case crowded || t.arena.size+slotBytes > t.memory:
		t.flush()
	}
}

func (t *table[V]) grow() {
	old := t.slots
	t.slots = make([]slot[V], 2*len(old))
	mask := uint32(len(t.slots) - 1)
	for _, s := range old {
		if s.tag == 0 {
			continue
		}
		at := s.tag >> lengthBits
		for t.slots[at&mask].tag != 0 {
			at++
		}
		t.slots[at&mask] = s
	}
}

// flush spills the table and empties it. After an error, it only empties it.
func (t *table[V]) flush() {
	if t.used > 0 && t.err == nil {
		t.err = t.spill(t.sorted())
	}
	clear(t.slots)
	t.used, t.arena = 0, arena{}
}
