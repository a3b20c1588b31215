package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
)

// Part is a stretch of a file, which its job reads straight from there.
type Part struct {
	file         *os.File
	header       []byte
	offset, size int64
}

// Whole returns all of a file as one part.
func Whole(file *os.File) (Part, error) {
	info, err := file.Stat()
	if err != nil {
		return Part{}, err
	}
	size, err := file.Seek(0, io.SeekEnd) // a block device has a size only so
	if err != nil || !info.Mode().IsRegular() && info.Mode().Type() != os.ModeDevice {
		return Part{}, fmt.Errorf("--pipepart needs a file in which it can seek, and %s is none; use --pipe", file.Name())
	}
	return Part{file: file, size: size}, nil
}

// Size counts the bytes that Open gives.
func (p Part) Size() int64 { return int64(len(p.header)) + p.size }

// Open reads the part from its start. Any number of readers may be in use at once.
func (p Part) Open() io.Reader {
	return io.MultiReader(bytes.NewReader(p.header), &section{io.NewSectionReader(p.file, p.offset, p.size), p.file, p.size})
}

// section fails where a file has become too short, so that no job takes half an input for all.
type section struct {
	io.Reader
	file *os.File
	left int64
}

func (s *section) Read(data []byte) (int, error) {
	n, err := s.Reader.Read(data)
	s.left -= int64(n)
	if errors.Is(err, io.EOF) && s.left > 0 {
		err = fmt.Errorf("%s got shorter while the jobs ran; run them on a copy", s.file.Name())
	}
	return n, err
}

// Parts cuts a whole file at the first end of a record after every Size bytes. It reads only there.
func (b Blocks) Parts(whole Part) iter.Seq2[Part, error] {
	return func(yield func(Part, error) bool) {
		from := func(offset int64) *window {
			return &window{stream: io.NewSectionReader(whole.file, offset, whole.size-offset)}
		}
		w := from(0)
		header := b.readHeader(w)
		for start := w.taken; w.err == nil && start < whole.size; {
			end := start + min(b.Size, whole.size-start)
			if end < whole.size && !b.Marks.Empty() {
				if b.Marks.end == "" {
					end-- // a record may start right there
				}
				w = from(end)
				end += int64(w.through(b.Marks, 1))
			}
			if w.err == nil && !yield(Part{whole.file, header, start, end - start}, nil) {
				return
			}
			start = end
		}
		if w.err != nil {
			yield(Part{}, w.err)
		}
	}
}
