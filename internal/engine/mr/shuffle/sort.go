package shuffle

import (
	"bytes"
	"slices"
)

const (
	// Below this many slots, insertion beats another pass of the radix sort.
	fewSlots = 32
	// Keys that agree in this many bytes are compared whole, which bounds the recursion.
	deepestRadix = 128
)

// Partition says which of count reducers gets a key. It is the same on every machine and in every
// release, since workers must agree: FNV-1a, with its bits mixed.
func Partition(key []byte, count int) int {
	hash := uint32(2166136261)
	for _, b := range key {
		hash = (hash ^ uint32(b)) * 16777619
	}
	hash = (hash ^ hash>>15) * 0x2C1B3C6D
	return int(uint64(hash) * uint64(count) >> 32)
}

// prefixOf returns the first 8 bytes of a key, padded with zeros, as a number that sorts as they do.
func prefixOf(key []byte) uint64 {
	switch n := min(len(key), 8); {
	case n >= 4:
		return fourBytes(key, 0)<<32 | fourBytes(key, n-4)<<(64-8*n)
	case n > 0:
		return uint64(key[0])<<56 | uint64(key[n/2])<<(56-8*(n/2)) | uint64(key[n-1])<<(64-8*n)
	}
	return 0
}

// sorted rearranges the slots, in place, into partitions in byte order of keys. They are no hash
// table afterwards.
func (t *table[V]) sorted() [][]slot[V] {
	slots, ends := t.slots, make([]int, t.partitions)
	for i := range slots {
		s := &slots[i]
		key := t.keyOf(s)
		s.first, s.second = prefixOf(key), prefixOf(key[min(8, len(key)):])
		s.tag = uint32(Partition(key, t.partitions))
		ends[s.tag]++
	}
	distribute(slots, ends, make([]int, t.partitions))
	partitions, start := make([][]slot[V], t.partitions), 0
	for i, end := range ends {
		partitions[i], start = slots[start:end], end
		t.sort(partitions[i], 0)
	}
	return partitions
}

// distribute groups slots by tag, as American flag sort does. It turns the count of each tag into
// the end of its group, and uses next as scratch.
func distribute[V any](slots []slot[V], ends, next []int) {
	total := 0
	for tag, count := range ends {
		next[tag] = total
		total += count
		ends[tag] = total
	}
	for tag, end := range ends {
		for next[tag] < end {
			// Swapping each slot once, rather than following its cycle, lets the loads overlap.
			for at := next[tag]; at < end; at++ {
				home := &next[slots[at].tag]
				slots[at], slots[*home] = slots[*home], slots[at]
				*home++
			}
		}
	}
}

// sort orders slots whose keys agree in their first depth bytes. It works on 8 bytes at a time, in
// the field first, with the next 8 in second, because each look at the arena is a cache miss.
func (t *table[V]) sort(slots []slot[V], depth int) {
	switch {
	case len(slots) < 2:
		return
	case depth == deepestRadix:
		slices.SortFunc(slots, func(a, b slot[V]) int { return bytes.Compare(t.keyOf(&a), t.keyOf(&b)) })
		return
	case depth%16 == 8:
		for i := range slots {
			slots[i].first = slots[i].second
		}
	case depth%16 == 0 && depth > 0:
		for i := range slots {
			t.warmKeys(slots, i)
			key := t.keyOf(&slots[i])
			slots[i].first, slots[i].second = prefixOf(key[min(depth, len(key)):]), prefixOf(key[min(depth+8, len(key)):])
		}
	}
	if len(slots) <= fewSlots {
		t.insertionSort(slots)
		return
	}
	var ends, next [256]int
	for i := range slots {
		digit := byte(slots[i].first >> (56 - depth%8*8))
		slots[i].tag = uint32(digit)
		ends[digit]++
	}
	if ends[slots[0].tag] == len(slots) {
		t.sort(slots, depth+1)
		return
	}
	distribute(slots, ends[:], next[:])
	start := 0
	for _, end := range &ends {
		if end-start > 1 {
			t.sort(slots[start:end], depth+1)
		}
		start = end
	}
}

func (t *table[V]) insertionSort(slots []slot[V]) {
	for i := 1; i < len(slots); i++ {
		for j := i; j > 0; j-- {
			a, b := &slots[j-1], &slots[j]
			if a.first < b.first || a.first == b.first && bytes.Compare(t.keyOf(a), t.keyOf(b)) < 0 {
				break
			}
			*a, *b = *b, *a
		}
	}
}
