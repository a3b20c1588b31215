package httpd

import (
	"io"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	// Any connection may have a small buffer; only bigger ones depend on the budget.
	smallBuffer = 4 << 10
	// A big buffer holds the longest head, and is what a handler may write before it is sent.
	bigBuffer = 64 << 10
	// Sending stops after this much of a file, to let other connections have a turn.
	filePiece = 1 << 20
)

// exchange is what a connection needs while a request is on its way in or a response on its way
// out. An idle connection has none, which is why it costs so little.
type exchange struct {
	parser

	in     []byte
	parsed int // bytes of in
	out    []byte
	sent   int      // bytes of out
	file   fileSpan // follows out

	bodyMark int64 // the body's length when its time-out was last renewed
	charged  int64 // to the server's budget
}

// fileSpan owns fd for as long as its length is above 0.
type fileSpan struct {
	fd             int
	offset, length int64
}

func (f *fileSpan) close() {
	if f.length > 0 {
		unix.Close(f.fd)
	}
	*f = fileSpan{}
}

var exchanges = sync.Pool{New: func() any { return &exchange{in: make([]byte, 0, smallBuffer)} }}

func (x *exchange) recycle() {
	x.file.close()
	x.nextRequest()
	x.in, x.parsed, x.out, x.sent = x.in[:0], 0, x.out[:0], 0
	if cap(x.in) == smallBuffer && cap(x.out) <= 2*bigBuffer {
		exchanges.Put(x)
	}
}

func (x *exchange) nextRequest() {
	x.reset()
	x.bodyMark = 0
}

func (x *exchange) unparsed() []byte { return x.in[x.parsed:] }

// begun reports whether any of a request has come.
func (x *exchange) begun() bool { return x.stage != inRequestLine || len(x.unparsed()) > 0 }

func (x *exchange) unsent() bool { return len(x.out) > 0 || x.file.length > 0 }

func (x *exchange) inputSize() int64 { return int64(cap(x.in)) + x.body.capacity }

// receive reads once. It returns io.EOF when the client has sent all that it ever will.
func (x *exchange) receive(fd int) error {
	wasFull := len(x.in) == cap(x.in)
	x.in, x.parsed = x.in[:copy(x.in, x.unparsed())], 0
	if wasFull && (len(x.in) == cap(x.in) || x.stage == inData) {
		x.in = slices.Grow(x.in, min(2*cap(x.in), bigBuffer)-len(x.in))
	}
	n, err := readSocket(fd, x.in[len(x.in):cap(x.in)])
	x.in = x.in[:len(x.in)+n]
	if n == 0 && err == nil {
		return io.EOF
	}
	return err
}

// send writes as much as the socket takes, and reports whether that was anything.
func (x *exchange) send(fd int) (progress bool, err error) {
	if len(x.out) > 0 {
		n, err := writeSocket(fd, x.out[x.sent:], x.file.length > 0)
		x.sent += n
		if x.sent < len(x.out) {
			return n > 0, err
		}
		x.out, x.sent, progress = x.out[:0], 0, true
		if cap(x.out) > 4*bigBuffer {
			x.out = nil
		}
	}
	if x.file.length == 0 {
		return progress, nil
	}
	offset := x.file.offset // only some systems advance it
	n, err := unix.Sendfile(fd, x.file.fd, &offset, int(min(x.file.length, filePiece)))
	switch {
	case int64(n) == x.file.length:
		x.file.close()
	case n > 0:
		x.file.offset += int64(n)
		x.file.length -= int64(n)
	case err == nil: // the file has shrunk
		err = io.ErrUnexpectedEOF
	}
	return progress || n > 0, err
}
