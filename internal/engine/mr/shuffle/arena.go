package shuffle

import "encoding/binary"

const (
	chunkBits = 16
	// The first chunks are small, so that a small job stays small.
	firstChunkSize = 256
)

// ref is the place of an item in an arena: its chunk, then its offset.
type ref uint32

// arena holds byte strings in chunks, which are never copied and have no pointers for the
// collector to follow.
type arena struct {
	chunks [][]byte
	size   int
}

// add stores an item after a gap of zeros, which belongs to the caller.
func add[Bytes string | []byte](a *arena, gap int, item Bytes) ref {
	need := gap + binary.MaxVarintLen32 + len(item)
	last := len(a.chunks) - 1
	if last < 0 || min(cap(a.chunks[last]), 1<<chunkBits)-len(a.chunks[last]) < need {
		size := max(need, min(1<<chunkBits, max(firstChunkSize, a.size/4)))
		a.chunks = append(a.chunks, make([]byte, 0, size))
		a.size += size
		last++
	}
	chunk := a.chunks[last]
	a.chunks[last] = append(binary.AppendUvarint(chunk[:len(chunk)+gap], uint64(len(item))), item...)
	return ref(last<<chunkBits | len(chunk))
}

// from returns the bytes at a place, starting with the gap.
func (a *arena) from(at ref) []byte { return a.chunks[at>>chunkBits][at&(1<<chunkBits-1):] }

// item decodes the item at the start of data.
func item(data []byte) []byte {
	if data[0] < 0x80 {
		return data[1 : 1+data[0]]
	}
	size, n := binary.Uvarint(data)
	return data[n : n+int(size)]
}
