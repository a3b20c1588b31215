package streaming

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/record"
)

// lineWriter calls use with each line that is written to it, without its LF or CRLF.
type lineWriter struct {
	use     func(line []byte) error
	partial []byte
	err     error
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for rest := data; w.err == nil; {
		line, after, whole := bytes.Cut(rest, []byte("\n"))
		if !whole || len(w.partial) > 0 {
			w.partial = append(w.partial, line...)
			line = w.partial
		}
		if len(line) > record.MaxSize {
			w.err = mr.Permanent(fmt.Errorf("a command wrote a line of over %d MB; end each pair with a newline", record.MaxSize>>20))
			break
		}
		if !whole {
			return len(data), nil
		}
		w.err = w.use(bytes.TrimSuffix(line, []byte("\r")))
		rest, w.partial = after, w.partial[:0]
	}
	return 0, w.err
}

// Close ends a last line that has no newline.
func (w *lineWriter) Close() error {
	if len(w.partial) > 0 {
		_, _ = w.Write([]byte("\n"))
	}
	return w.err
}

// heldSize is about how much of a command's standard error a message quotes.
const heldSize = 4 << 10

// stderrLog reads a command's standard error. It takes in counters, and holds back the latest of
// the other lines until it is known whether they explain a failure.
type stderrLog struct {
	counters *mr.Counters
	to       io.Writer
	held     []byte
}

func (l *stderrLog) add(line []byte) error {
	if bytes.HasPrefix(line, []byte("reporter:status:")) || l.count(string(line)) {
		return nil
	}
	l.held = append(append(l.held, line...), '\n')
	if len(l.held) > 2*heldSize {
		old := len(l.held) - heldSize
		l.pass(max(bytes.LastIndexByte(l.held[:old], '\n')+1, old-heldSize))
	}
	return nil
}

// count takes in a line of the form reporter:counter:GROUP,NAME,AMOUNT.
func (l *stderrLog) count(line string) bool {
	counter, ok := strings.CutPrefix(line, "reporter:counter:")
	fields := strings.Split(counter, ",")
	if !ok || len(fields) != 3 {
		return false
	}
	amount, err := strconv.ParseInt(strings.TrimSpace(fields[2]), 10, 64)
	if err == nil {
		l.counters.Count(strings.TrimSpace(fields[0]), strings.TrimSpace(fields[1]), amount)
	}
	return err == nil
}

// pass lets go of the oldest bytes. A log that cannot be written is no reason to fail a job.
func (l *stderrLog) pass(size int) {
	if size > 0 {
		_, _ = l.to.Write(l.held[:size])
		l.held = append(l.held[:0], l.held[size:]...)
	}
}
