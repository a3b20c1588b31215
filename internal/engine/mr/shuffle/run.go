package shuffle

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
)

const ioSize = 64 << 10

// Run is a stretch of a blob that holds pairs, as a rule in byte order of keys. Each pair is
//
//	uvarint(1 + length of key), key, uvarint(length of value), value
//
// with a single 0 in place of the first two if the key is that of the pair before.
type Run struct {
	Blob   string `json:"blob"`
	Offset int64  `json:"offset,omitempty"`
	Size   int64  `json:"size,omitempty"`
}

// Sink takes pairs. It must copy what it keeps.
type Sink func(key, value []byte) error

// Copy gives every pair of groups to a sink.
func Copy(groups Groups, sink Sink) error {
	for key, ok := groups.NextKey(); ok; key, ok = groups.NextKey() {
		for value, ok := groups.NextValue(); ok; value, ok = groups.NextValue() {
			if err := sink(key, value); err != nil {
				return err
			}
		}
	}
	return groups.Err()
}

// WriteRuns writes one blob with count runs, each holding what fill gives its sink. On an error
// the blob is removed.
func WriteRuns(ctx context.Context, store Store, name string, count int, fill func(index int, sink Sink) error) ([]Run, error) {
	blob, err := store.Create(ctx, name)
	if err != nil {
		return nil, err
	}
	w := runWriter{ctx: ctx, blob: blob}
	runs := make([]Run, count)
	for i := 0; i < count && err == nil; i++ {
		start := w.size()
		w.hasKey = false
		err = fill(i, w.add)
		runs[i] = Run{name, start, w.size() - start}
	}
	if err == nil {
		err = w.flush()
	}
	err = cmp.Or(err, blob.Close())
	if err != nil {
		store.Remove(ctx, name)
		return nil, err
	}
	return runs, nil
}

type runWriter struct {
	ctx     context.Context
	blob    io.Writer
	pending []byte
	written int64
	key     []byte
	hasKey  bool
}

func (w *runWriter) size() int64 { return w.written + int64(len(w.pending)) }

func (w *runWriter) add(key, value []byte) error {
	if w.hasKey && bytes.Equal(key, w.key) {
		w.pending = append(w.pending, 0)
	} else {
		w.pending = append(binary.AppendUvarint(w.pending, uint64(1+len(key))), key...)
		w.key, w.hasKey = append(w.key[:0], key...), true
	}
	w.pending = append(binary.AppendUvarint(w.pending, uint64(len(value))), value...)
	if len(w.pending) < ioSize {
		return nil
	}
	return w.flush()
}

func (w *runWriter) flush() error {
	n, err := w.blob.Write(w.pending)
	w.written += int64(n)
	w.pending = w.pending[:0]
	return cmp.Or(err, w.ctx.Err())
}

var errDamaged = errors.New("temporary data is damaged or cut short")

// cursor reads a run. It rests between a key and its value, so that a merge holds only keys.
type cursor struct {
	source io.Reader
	// unread counts the bytes that source has yet to give.
	unread int64
	buffer []byte
	data   []byte // the part of buffer that is not yet decoded
	err    error

	key    []byte
	prefix uint64
	// order is the place of the run among those being merged.
	order int
}

// nextKey moves to the next pair, and reports whether there is one and whether its key is new.
func (c *cursor) nextKey() (ok, isNew bool) {
	if len(c.data) == 0 && c.unread == 0 {
		return false, false
	}
	length := c.uvarint()
	if length > 0 {
		c.key = append(c.key[:0], c.take(length-1)...)
		c.prefix = prefixOf(c.key)
	}
	return c.err == nil, length > 0
}

func (c *cursor) value() []byte { return c.take(c.uvarint()) }

func (c *cursor) uvarint() uint64 {
	if len(c.data) < binary.MaxVarintLen32 {
		c.fill(0)
	}
	number, n := binary.Uvarint(c.data)
	if n <= 0 {
		c.err = cmp.Or(c.err, errDamaged)
		return 0
	}
	c.data = c.data[n:]
	return number
}

func (c *cursor) take(size uint64) (taken []byte) {
	if size > uint64(len(c.data)) {
		c.fill(size)
		if size > uint64(len(c.data)) {
			c.err = cmp.Or(c.err, errDamaged)
			return nil
		}
	}
	taken, c.data = c.data[:size], c.data[size:]
	return taken
}

// fill reads on, so that data has at least size bytes if the run does.
func (c *cursor) fill(size uint64) {
	if c.unread == 0 || c.err != nil {
		return
	}
	want := int(min(max(size, ioSize), uint64(c.unread)+uint64(len(c.data))))
	if want > len(c.buffer) || len(c.buffer) > ioSize {
		c.buffer = make([]byte, want)
	}
	kept := copy(c.buffer, c.data)
	n, err := io.ReadFull(c.source, c.buffer[kept:want])
	c.data, c.unread, c.err = c.buffer[:kept+n], c.unread-int64(n), err
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		c.err = errDamaged
	}
}
