package httpd

import (
	"io"
	"net"
)

const maxBlock = 1 << 20

// body grows with what arrives, never by what is merely announced. It adds blocks, since copying
// into ever bigger buffers would leave as much garbage again.
type body struct {
	blocks         net.Buffers
	size, capacity int64
}

// add appends data, which is the first of at most so many bytes still to come.
func (b *body) add(data []byte, most int64) {
	for len(data) > 0 {
		if b.size == b.capacity {
			size := min(max(int64(len(data)), b.size), most, maxBlock)
			b.blocks, b.capacity = append(b.blocks, make([]byte, 0, size)), b.capacity+size
		}
		n, last := min(int64(len(data)), b.capacity-b.size), &b.blocks[len(b.blocks)-1]
		*last = append(*last, data[:n]...)
		data, most, b.size = data[n:], most-n, b.size+n
	}
}

// reader uses the body up.
func (b *body) reader() io.ReadCloser {
	blocks := b.blocks
	return io.NopCloser(&blocks)
}
