package supervisor

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
)

const (
	// rowSize is the room for one request: a byte for its length, and its method and path.
	rowSize = 128
	// mostNamed bounds the requests in a message.
	mostNamed = 8
)

// Board lists the requests under way, in memory that the parent can read after a crash. Writing
// to it takes no system call.
type Board struct {
	mu   sync.Mutex
	free []Row
}

// Board makes the child's board, for so many workers.
func (c *Child) Board(workers int) (*Board, error) {
	size := 2 * workers * rowSize // one that streams keeps its row, beside its successor
	if err := c.board.Truncate(int64(size)); err != nil {
		return nil, err
	}
	rows, err := syscall.Mmap(int(c.board.Fd()), 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	return &Board{free: slices.Collect(slices.Chunk(Row(rows), rowSize))}, err
}

// Row is one worker's place on a board.
type Row []byte

// Row gives a worker its place. If there is none left, or no board, what is written there is not shown.
func (b *Board) Row() Row {
	if b == nil {
		return make(Row, rowSize)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.free) == 0 {
		return make(Row, rowSize+1)[:rowSize] // its capacity tells Return that it is no part of the board
	}
	row := b.free[len(b.free)-1]
	b.free = b.free[:len(b.free)-1]
	return row
}

// Return frees a row for another worker.
func (b *Board) Return(row Row) {
	if b != nil && cap(row) == rowSize {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.free = append(b.free, row)
	}
}

// Show lists a request, without its query, which may hold a secret.
func (r Row) Show(request *http.Request) {
	path, _, _ := strings.Cut(request.RequestURI, "?")
	n := 1
	for _, part := range [...]string{request.Method, " ", path} {
		n += copy(r[n:], part)
	}
	r[0] = byte(n - 1)
}

// Clear takes the request off the board.
func (r Row) Clear() { r[0] = 0 }

// readBoard gives a sentence to follow the cause of a crash, or "".
func readBoard(file *os.File) string {
	rows, _ := io.ReadAll(io.NewSectionReader(file, 0, math.MaxInt64)) // what was read is worth showing
	var requests []string
	for row := range slices.Chunk(rows, rowSize) {
		if length := int(row[0]); length > 0 && length < len(row) {
			requests = append(requests, string(row[1:1+length]))
		}
	}
	slices.Sort(requests)
	requests = slices.Compact(requests)
	if len(requests) > mostNamed {
		requests = append(requests[:mostNamed], fmt.Sprint("and ", len(requests)-mostNamed, " more"))
	}
	if len(requests) == 0 {
		return ""
	}
	return "\nUnder way: " + strings.Join(requests, ", ")
}
