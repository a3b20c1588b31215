package input

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
)

// Blocks says how a stream is cut into the standard inputs of jobs. Cuts fall only between records.
type Blocks struct {
	Marks Marks
	// Groups, if set, takes the place of Marks.
	Groups *Groups
	// Lines is how many marks make one record; 0 means 1.
	Lines int
	// A block has this many Records or, if that is 0, as many as fit in Size bytes, and at least one.
	Records int
	Size    int64
	// Strip removes the marks from each block. Otherwise its bytes pass unchanged.
	Strip bool

	// SkipFirst drops the first line. Then so many HeaderLines, or what Header matches, are repeated
	// at the top of every block. Such lines end in LineEnd.
	SkipFirst   bool
	HeaderLines int
	Header      *regexp.Regexp
	LineEnd     string
}

// Cut gives the header and the body of each block, as soon as it is complete. An error ends them.
func (b Blocks) Cut(stream io.Reader) iter.Seq2[Block, error] {
	return func(yield func(Block, error) bool) {
		w := &window{stream: stream}
		header := b.readHeader(w)
		if b.Groups != nil && w.err == nil && (len(header) > 0 || b.HeaderLines == 0) {
			b.Marks, w.err = b.Groups.marks(header)
		}
		for {
			body := w.take(b.blockSize(w))
			if w.err != nil {
				yield(Block{}, w.err)
				return
			} else if len(body) == 0 {
				return
			}
			if b.Strip {
				body = b.Marks.strip(body)
			}
			if len(body) > 0 && !yield(Block{append(slices.Clip(header), body...), len(header)}, nil) {
				return
			}
		}
	}
}

// Block is the input of a job. The first Header bytes of its Text are the stream's header.
type Block struct {
	Text   []byte
	Header int
}

// readHeader takes in what comes before the first record.
func (b Blocks) readHeader(w *window) []byte {
	const longestMatch = 64 << 10
	lines := Marks{end: b.LineEnd}
	if b.SkipFirst {
		w.take(w.through(lines, 1))
	}
	size := w.through(lines, b.HeaderLines)
	if b.Header != nil {
		w.fill(longestMatch)
		match := b.Header.FindIndex(w.Bytes())
		if match != nil && (match[1] < w.Len() || w.ended) {
			size = match[1]
		} else if w.Len() > 0 {
			w.err = cmp.Or(w.err, fmt.Errorf("the pattern of --header matches no start of the input within %d KiB", longestMatch>>10))
		}
	}
	return append([]byte{}, w.take(size)...)
}

// blockSize reads until the next block is in the window.
func (b Blocks) blockSize(w *window) int {
	perRecord := max(b.Lines, 1)
	if b.Records > 0 {
		return w.through(b.Marks, b.Records*perRecord)
	}
	w.fill(int(b.Size))
	if w.Len() < int(b.Size) && perRecord == 1 {
		return w.Len()
	}
	if size := b.Marks.last(w.Bytes()[:min(int(b.Size), w.Len())], perRecord); size > 0 {
		return size
	}
	return w.through(b.Marks, perRecord)
}

// window is the part of a stream that has been read and not yet taken.
type window struct {
	bytes.Buffer
	stream io.Reader
	taken  int64
	ended  bool
	err    error
}

const readSize = 64 << 10

// take gives bytes that stay valid until the next read.
func (w *window) take(size int) []byte {
	w.taken += int64(size)
	return w.Next(size)
}

// fill reads until the window has size bytes, or the stream ends.
func (w *window) fill(size int) {
	for w.Len() < size && !w.ended {
		w.Grow(readSize)
		room := w.AvailableBuffer()
		n, err := w.stream.Read(room[:cap(room)])
		w.Write(room[:n])
		w.ended = err != nil
		if w.ended && !errors.Is(err, io.EOF) {
			w.err = err
		}
	}
}

// through reads as far as so many marks, or to the end, and returns how far that is.
func (w *window) through(marks Marks, count int) (size int) {
	for count > 0 {
		if next := marks.next(w.Bytes()[size:], w.ended); next > 0 {
			size, count = size+next, count-1
		} else if w.ended {
			return w.Len()
		} else if pending := w.Len() - size; pending > readSize {
			w.fill(w.Len() + pending) // a long record is searched anew only each time that it doubles
		} else {
			w.fill(w.Len() + 1)
		}
	}
	return size
}
