package shuffle

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
)

// maxFanIn keeps a merge within the usual limit on open files, for stores that open one for each run.
const maxFanIn = 200

// Merger reads runs as one sequence of groups.
type Merger struct {
	// Store holds the runs.
	Store Store
	// Scratch takes the results of earlier passes, when there are too many runs to read at once.
	// Their names start with Name.
	Scratch Store
	Name    string
	// Memory is for read buffers, in bytes.
	Memory int
	// OnRead, if set, is told of each read: its size, and the total that all passes will read.
	OnRead func(size int, total int64)
}

type source struct {
	Run
	temporary bool
}

// Merge calls use with the pairs of runs, in byte order of keys. Values of equal keys come in the
// order of their runs. A single run is read in its own order, sorted or not.
func (m Merger) Merge(ctx context.Context, runs []Run, use func(Groups) error) error {
	var sources []source
	var total int64
	for _, run := range runs {
		if run.Size > 0 {
			sources = append(sources, source{Run: run})
			total += run.Size
		}
	}
	defer func() { m.discard(ctx, sources) }()
	fanIn := min(max(m.Memory/ioSize, 2), maxFanIn)
	// Only neighbours are merged, which keeps the order of values, and no more than need be.
	for at, pass := 0, 0; len(sources) > fanIn; at, pass = at+1, pass+1 {
		count := min(fanIn, len(sources)-fanIn+1)
		if at+count > len(sources) {
			at = 0
		}
		batch := sources[at : at+count]
		for _, s := range batch {
			total += s.Size
		}
		merged, err := WriteRuns(ctx, m.Scratch, fmt.Sprintf("%s-%d", m.Name, pass), 1, func(_ int, sink Sink) error {
			return m.read(ctx, batch, total, func(groups Groups) error { return Copy(groups, sink) })
		})
		if err != nil {
			return err
		}
		m.discard(ctx, batch)
		sources = slices.Replace(sources, at, at+count, source{merged[0], true})
	}
	return m.read(ctx, sources, total, use)
}

func (m Merger) discard(ctx context.Context, sources []source) {
	for _, s := range sources {
		if s.temporary {
			m.Scratch.Remove(ctx, s.Blob)
		}
	}
}

// read merges sources in one pass.
func (m Merger) read(ctx context.Context, sources []source, total int64, use func(Groups) error) error {
	groups := new(mergedGroups)
	for order, s := range sources {
		store := m.Store
		if s.temporary {
			store = m.Scratch
		}
		reader, err := store.Open(ctx, s.Blob, s.Offset, s.Size)
		if err != nil {
			return err
		}
		defer reader.Close()
		c := &cursor{unread: s.Size, order: order, source: Watch(ctx, reader, func(size int) {
			if m.OnRead != nil {
				m.OnRead(size, total)
			}
		})}
		if ok, _ := c.nextKey(); !ok {
			return c.err
		}
		groups.heap = append(groups.heap, c)
	}
	for i := len(groups.heap) / 2; i >= 0; i-- {
		groups.sink(i)
	}
	// A failed read cuts a group short, so it is the real cause of whatever use made of that.
	if err := use(groups); groups.err == nil {
		return err
	}
	return groups.err
}

// Watch returns a reader that tells onRead the size of each read, and fails once ctx is done.
func Watch(ctx context.Context, reader io.Reader, onRead func(size int)) io.Reader {
	return watchedReader{ctx, reader, onRead}
}

type watchedReader struct {
	ctx    context.Context
	reader io.Reader
	onRead func(size int)
}

func (w watchedReader) Read(data []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.reader.Read(data)
	w.onRead(n)
	return n, err
}

// mergedGroups is a heap of cursors, by key and then by order.
type mergedGroups struct {
	heap []*cursor
	key  []byte
	// inGroup says that the top cursor is at key, and consumed that its value has been read.
	inGroup, consumed bool
	err               error
}

func (g *mergedGroups) NextKey() ([]byte, bool) {
	for g.inGroup {
		g.NextValue()
	}
	if len(g.heap) == 0 || g.err != nil {
		return nil, false
	}
	g.key, g.inGroup = append(g.key[:0], g.heap[0].key...), true
	return g.key, true
}

func (g *mergedGroups) NextValue() ([]byte, bool) {
	if g.consumed {
		g.advance()
	}
	if !g.inGroup {
		return nil, false
	}
	value := g.heap[0].value()
	g.err = g.heap[0].err
	g.inGroup, g.consumed = g.err == nil, g.err == nil
	return value, g.inGroup
}

func (g *mergedGroups) Err() error { return g.err }

// advance moves the top cursor to its next pair.
func (g *mergedGroups) advance() {
	g.consumed = false
	ok, isNew := g.heap[0].nextKey()
	if ok && !isNew {
		return
	}
	if last := len(g.heap) - 1; !ok {
		g.err = g.heap[0].err
		g.heap[0], g.heap = g.heap[last], g.heap[:last]
	}
	g.sink(0)
	g.inGroup = g.err == nil && len(g.heap) > 0 && bytes.Equal(g.heap[0].key, g.key)
}

func (g *mergedGroups) sink(at int) {
	heap := g.heap
	for child := 2*at + 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].before(heap[child]) {
			child++
		}
		if !heap[child].before(heap[at]) {
			return
		}
		heap[at], heap[child] = heap[child], heap[at]
	}
}

func (c *cursor) before(other *cursor) bool {
	if c.prefix != other.prefix {
		return c.prefix < other.prefix
	}
	order := bytes.Compare(c.key, other.key)
	return order < 0 || order == 0 && c.order < other.order
}
