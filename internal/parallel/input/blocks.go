package input

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"
)

// Blocks says how a stream is cut into the standard inputs of jobs. Its bytes pass unchanged, and
// cuts fall only after a Delimiter.
type Blocks struct {
	Delimiter byte
	// Lines is how many delimiters make one record; 0 means 1.
	Lines int
	// A block has this many Records or, if that is 0, as many as fit in Size bytes, and at least one.
	Records int
	Size    int64
	// Header repeats the first line at the top of every block. SkipFirst drops it.
	Header, SkipFirst bool
}

// Cut gives each block as soon as it is complete. An error ends them.
func (b Blocks) Cut(stream io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		text := bufio.NewReaderSize(stream, 64<<10)
		var header, rest []byte
		var err error
		if b.Header || b.SkipFirst {
			header, err = text.ReadBytes(b.Delimiter)
		}
		if !b.Header {
			header = nil
		}
		for err == nil {
			block := slices.Concat(header, rest)
			if b.Records > 0 {
				block, err = b.appendLines(block, text, b.Records*max(b.Lines, 1))
			} else {
				block, rest, err = b.fill(block, len(header), text)
			}
			if (err == nil || errors.Is(err, io.EOF)) && len(block) > len(header) && !yield(block, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(nil, err)
		}
	}
}

func (b Blocks) appendLines(block []byte, text *bufio.Reader, count int) ([]byte, error) {
	for count > 0 {
		piece, err := text.ReadSlice(b.Delimiter)
		block = append(block, piece...)
		if err == nil {
			count--
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return block, err
		}
	}
	return block, nil
}

// fill reads until there are Size bytes after start, and splits off an unfinished last record.
func (b Blocks) fill(begun []byte, start int, text *bufio.Reader) (block, rest []byte, err error) {
	const mostInAdvance = 16 << 20
	buffer := bytes.NewBuffer(begun)
	buffer.Grow(int(min(b.Size, mostInAdvance)) + bytes.MinRead)
	_, err = io.CopyN(buffer, text, b.Size-int64(len(begun)-start))
	block = buffer.Bytes()
	if err != nil {
		return block, nil, err
	}
	lines, perRecord := bytes.Count(block[start:], []byte{b.Delimiter}), max(b.Lines, 1)
	if lines < perRecord {
		block, err = b.appendLines(block, text, perRecord-lines)
		return block, nil, err
	}
	last := len(block)
	for range lines%perRecord + 1 {
		last = bytes.LastIndexByte(block[:last], b.Delimiter)
	}
	return block[:last+1], block[last+1:], nil
}
