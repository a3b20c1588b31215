// Package record reads text as records: lines, CSV rows or JSON Lines.
//
// Line ends may be LF or CRLF, the last may be missing, and a byte-order mark is dropped. The code
// that reads records also finds the boundaries at which a big input is split, so the two agree.
package record

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unsafe"

	"github.com/hocket-dev/hocket/internal/engine/decode"
)

// MaxSize is the length of the longest record, in bytes.
const MaxSize = 64 << 20

const (
	firstBlockSize = 4 << 10
	blockSize      = 128 << 10
)

// Error is a problem with one record.
type Error struct {
	File string
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Reader reads the records of one input, or of a part of it. Strings that it returns stay valid.
type Reader struct {
	source io.Reader
	file   string
	format Format

	block  []byte // strings point into it, so as a rule it is only appended to
	rest   string // the part of block that is still unread
	ended  bool
	err    error
	offset int64
	// copying says that no strings are being handed out, so that block can be overwritten.
	copying bool

	line, nextLine int
	text           string
	fields         []string
}

// NewReader reads a whole input, and at once takes in its byte-order mark and header.
func NewReader(source io.Reader, file string, format Format) *Reader {
	r := Resume(source, file, format, 1)
	for len(r.rest) < decode.MarkSize && r.fill() {
	}
	r.take(len(r.rest) - len(decode.TrimMark(r.rest)))
	r.checkLineEnds()
	if format.Kind == CSV {
		r.readHeader(format.Separator != "")
	}
	return r
}

// checkLineEnds refuses the CR of old Macs, with which a whole file would pass for one record. In
// plain lines, a CR before an LF is data, as where a log holds a progress bar.
func (r *Reader) checkLineEnds() {
	end := r.lineEnd(0)
	first := r.rest[:end]
	if strings.Contains(strings.TrimRight(first, "\r\n"), "\r") && (r.format.Kind == CSV || !strings.HasSuffix(first, "\n")) {
		r.err = &Error{r.file, 1, errors.New("the lines end in CR alone; save the file with LF or CRLF")}
	}
}

// Resume reads a part of an input, from a record that starts on the given line.
func Resume(source io.Reader, file string, format Format, line int) *Reader {
	if format.Kind == CSV && format.Separator == "" {
		format.Separator = ","
	}
	return &Reader{source: source, file: file, format: format, line: line, nextLine: line}
}

// File returns the name of the input.
func (r *Reader) File() string { return r.file }

// Format returns the input's format, with its header.
func (r *Reader) Format() Format { return r.format }

// Kind returns the kind of its format.
func (r *Reader) Kind() Kind { return r.format.Kind }

// Line returns the number of the line on which the current record starts.
func (r *Reader) Line() int { return r.line }

// Position returns the byte offset and the line number of the next record.
func (r *Reader) Position() (offset int64, line int) { return r.offset, r.nextLine }

// Text returns the current record, without its line end.
func (r *Reader) Text() string { return r.text }

// Fields returns the fields of the CSV row last given to Parse. The next call reuses the slice.
func (r *Reader) Fields() []string { return r.fields }

// Err returns what stopped Next, if it was not the end of the input.
func (r *Reader) Err() error { return r.err }

// Blame gives an error the place of the current record.
func (r *Reader) Blame(err error) error { return &Error{r.file, r.line, err} }

// More reports whether any input is left.
func (r *Reader) More() bool { return r.err == nil && (r.rest != "" || r.fill()) }

// Next moves to the next record. CSV and JSON Lines have no empty records: it passes over those.
func (r *Reader) Next() bool {
	for r.More() {
		r.text = strings.TrimSuffix(strings.TrimSuffix(r.takeRecord(), "\n"), "\r")
		switch r.format.Kind {
		case CSV:
			r.text = strings.ReplaceAll(r.text, "\r\n", "\n")
			if strings.Trim(r.text, " "+r.format.Separator) == "" {
				continue
			}
		case JSON:
			if strings.TrimSpace(r.text) == "" {
				continue
			}
		}
		return r.err == nil
	}
	return false
}

// Parse checks the current record against its format, and finds the fields of a CSV row.
func (r *Reader) Parse() (err error) {
	switch r.format.Kind {
	case CSV:
		r.fields, err = r.format.AppendRow(r.fields[:0], r.text)
		return err
	case JSON:
		if text := []byte(r.text); !json.Valid(text) {
			return fmt.Errorf("not JSON (%w); JSON Lines has one whole value on each line", json.Unmarshal(text, new(any)))
		}
	}
	return nil
}

// Copy writes whole records to w, unchanged, until it has passed size bytes or the input ends.
// Do not use it on a reader whose Next you have called.
func (r *Reader) Copy(w io.Writer, size int64) error {
	r.copying = true
	batch := bufio.NewWriterSize(w, int(min(size, blockSize)))
	for end := r.offset + size; r.offset < end && r.More(); {
		var text string
		within := r.rest[:min(int64(len(r.rest)), end-r.offset)]
		if last := strings.LastIndexByte(within, '\n'); last >= 0 && r.format.Kind != CSV {
			text = r.take(last + 1)
			r.nextLine += strings.Count(text, "\n")
		} else {
			text = r.takeRecord()
		}
		if _, err := batch.WriteString(text); err != nil {
			return err
		}
	}
	return cmp.Or(r.err, batch.Flush())
}

// takeRecord consumes one record, with its line end.
func (r *Reader) takeRecord() string {
	r.line = r.nextLine
	for end, quoted := 0, false; ; {
		start := end
		end = r.lineEnd(start)
		r.nextLine++
		quoted = r.format.Kind == CSV && !r.format.NoQuotes && EndsInQuotes(r.rest[start:end], r.format.Separator, quoted)
		if quoted && start == end && r.err == nil {
			r.err = r.Blame(errors.New(`a quoted field never ends; close it, and write a quote inside it as ""` + r.format.quoteAdvice()))
		}
		if !quoted || r.err != nil {
			return r.take(end)
		}
	}
}

// lineEnd reads on until it has the line that starts at rest[from], and returns its end.
func (r *Reader) lineEnd(from int) int {
	for {
		if at := strings.IndexByte(r.rest[from:], '\n'); at >= 0 {
			return from + at + 1
		}
		from = len(r.rest)
		if from > MaxSize {
			r.err = r.Blame(fmt.Errorf("the record is longer than %d MB; is this text, with its line ends and closing quotes?", MaxSize>>20))
		}
		if !r.fill() {
			return from
		}
	}
}

func (r *Reader) take(size int) (text string) {
	text, r.rest = r.rest[:size], r.rest[size:]
	r.offset += int64(size)
	return text
}

// fill makes rest longer, and reports whether it could.
func (r *Reader) fill() bool {
	if r.ended || r.err != nil {
		return false
	}
	if len(r.block) == cap(r.block) {
		size := max(firstBlockSize, min(2*cap(r.block), blockSize), min(2*len(r.rest), MaxSize+1))
		if !r.copying || size != cap(r.block) {
			r.block = make([]byte, size)
		}
		r.block = append(r.block[:0], r.rest...)
	}
	n, err := 0, error(nil)
	for n == 0 && err == nil {
		n, err = r.source.Read(r.block[len(r.block):cap(r.block)])
	}
	r.block = r.block[:len(r.block)+n]
	unread := r.block[len(r.block)-n-len(r.rest):]
	r.rest = unsafe.String(unsafe.SliceData(unread), len(unread))
	r.ended = errors.Is(err, io.EOF)
	if err != nil && !r.ended {
		r.err = fmt.Errorf("reading %s: %w", r.file, err)
	}
	return n > 0
}
