package trace

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/hocket-dev/hocket/internal/engine/decode"
)

const (
	format  = "hocket-trace"
	version = 1
	// Small writes are slow everywhere, and ten times slower out of WebAssembly.
	batchSize = 32 << 10
)

// Header is the first line of a trace.
type Header struct {
	// File is the base name of the task file, or the command that ran.
	File string `json:"file,omitempty"`
	// Source is the task file's text, with LF line ends, so that a trace can be read on its own.
	Source string `json:"source,omitempty"`
	// Real says that times come from the wall clock.
	Real bool `json:"real,omitempty"`
}

type firstLine struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Header
}

// Writer writes a trace in batches. It is not safe for concurrent use.
type Writer struct {
	buffer  *bufio.Writer
	encoder *json.Encoder
	event   Event // reused, so that Write does not allocate
	err     error
}

// NewWriter starts a trace on w.
func NewWriter(w io.Writer, header Header) *Writer {
	buffer := bufio.NewWriterSize(w, batchSize)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	return &Writer{buffer: buffer, encoder: encoder, err: encoder.Encode(firstLine{format, version, header})}
}

// Write adds an event. The first error is kept for [Writer.Flush].
func (w *Writer) Write(event Event) {
	if w.err == nil {
		w.event = event
		w.err = w.encoder.Encode(&w.event)
	}
}

// Flush writes out what is buffered, and returns the first error of any write.
func (w *Writer) Flush() error {
	if w.err == nil {
		w.err = w.buffer.Flush()
	}
	return w.err
}

// Read opens a trace of this or any earlier version. The events can be ranged over once; an error
// ends them. A trace that stops in mid-line, as after a kill, gives [io.ErrUnexpectedEOF] last.
func Read(r io.Reader) (Header, iter.Seq2[Event, error], error) {
	decoder := json.NewDecoder(decode.Reader(r, nil))
	var first firstLine
	if err := decoder.Decode(&first); err != nil || first.Format != format {
		return Header{}, nil, errors.New("not a Hocket trace: its first line is no trace header")
	}
	if first.Version > version {
		return Header{}, nil, fmt.Errorf("the trace has version %d, and this Hocket reads up to %d; upgrade Hocket", first.Version, version)
	}
	return first.Header, func(yield func(Event, error) bool) {
		for line := 2; ; line++ {
			var event Event
			err := decoder.Decode(&event)
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				yield(Event{}, fmt.Errorf("line %d of the trace: %w", line, err))
				return
			}
			if !yield(event, nil) {
				return
			}
		}
	}, nil
}
