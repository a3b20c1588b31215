package input

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hocket-dev/hocket/internal/engine/decode"
	"github.com/hocket-dev/hocket/internal/engine/record"
)

// maxValue is more than any system allows on a command line.
const maxValue = 4 << 20

// joined writes arguments as a file, so that they are split like one.
func (f Format) joined(values []string) io.Reader {
	var text bytes.Buffer
	for _, value := range values {
		text.WriteString(value)
		text.WriteString(cmp.Or(f.Delimiter, "\n"))
	}
	return &text
}

// records reads one list, which messages call place.
func (f Format) records(raw io.Reader, place string) reader {
	var next reader
	count := 0
	doubts := doubts{Format: f, place: place}
	return func() (Record, error) {
		if next == nil {
			next = f.split(raw)
		}
		for {
			count++
			row, err := next()
			misquoted, _ := errors.AsType[*record.Error](err)
			switch {
			case errors.Is(err, io.EOF):
				return nil, err
			case errors.Is(err, bufio.ErrTooLong):
				return nil, fmt.Errorf("%s:%d: the value is longer than 4 MiB; use --pipe to pass data, or -0 or -d to name its delimiter", place, count)
			case misquoted != nil:
				return nil, fmt.Errorf("%s: line %d: %w; --colsep names another separator", place, misquoted.Line, misquoted.Err)
			case err != nil:
				return nil, fmt.Errorf("%s: %w", place, err)
			case slices.ContainsFunc(row, func(column string) bool { return strings.Contains(column, "\x00") }):
				return nil, fmt.Errorf("%s:%d: a command cannot take a NUL byte; if those end the values, use -0", place, count)
			case f.CSV != 0 && count == 1 && strings.Contains(strings.Join(row, ""), "\r"):
				return nil, fmt.Errorf("%s: its lines end in a lone CR; save it with LF or CRLF line ends", place)
			case strings.TrimSpace(strings.Join(row, "")) != "":
				doubts.row(count, row)
				return f.trim(row), nil
			case !f.SkipEmpty && f.CSV == 0:
				doubts.blank(count)
				return f.trim(row), nil
			}
		}
	}
}

func (f Format) split(raw io.Reader) reader {
	if f.CSV != 0 {
		table := record.Resume(decoded(raw), "the list", record.Format{Kind: record.CSV, Separator: string(f.CSV)}, 1)
		return table.StrictRow
	}
	var values *bufio.Scanner
	if f.Delimiter == "" {
		values = bufio.NewScanner(decoded(raw))
		values.Split(textLines())
	} else {
		values = bufio.NewScanner(raw)
		values.Split(endedBy([]byte(f.Delimiter)))
	}
	values.Buffer(nil, maxValue)
	ended := false
	return func() (Record, error) {
		ended = ended || !values.Scan() || f.Last != "" && values.Text() == f.Last
		if ended {
			return nil, cmp.Or(values.Err(), io.EOF)
		}
		text := values.Text()
		if f.Continued && strings.TrimRight(text, " \t") != text {
			joined := []byte(text)
			for bytes.ContainsAny(joined[len(joined)-1:], " \t") && len(joined) <= maxValue && values.Scan() {
				joined = append(joined, values.Bytes()...)
			}
			text = string(joined)
			if len(text) > maxValue {
				return nil, bufio.ErrTooLong
			}
		}
		if f.Columns == nil {
			return Record{text}, nil
		}
		return f.Columns.Split(text, -1), nil
	}
}

func (f Format) trim(record Record) Record {
	const space = " \t\r\n"
	for i := range record {
		if strings.Contains(f.Trim, "l") {
			record[i] = strings.TrimLeft(record[i], space)
		}
		if strings.Contains(f.Trim, "r") {
			record[i] = strings.TrimRight(record[i], space)
		}
	}
	return record
}

// decoded heeds a byte-order mark. The decoder waits for three bytes, which would hold back a first
// line as short as "1", so it is used only if the first byte can begin a mark.
func decoded(raw io.Reader) io.Reader {
	text := bufio.NewReaderSize(raw, 64<<10)
	if first, err := text.Peek(1); err != nil || first[0] < 0xEF {
		return text
	}
	return decode.Reader(text, nil)
}

// textLines splits at LF and CRLF or, in a text that has neither, at CR.
func textLines() bufio.SplitFunc {
	atReturns := endedBy([]byte("\r"))
	hasNewline := false
	return func(data []byte, atEOF bool) (int, []byte, error) {
		hasNewline = hasNewline || bytes.IndexByte(data, '\n') >= 0
		if atEOF && !hasNewline {
			return atReturns(data, true)
		}
		return bufio.ScanLines(data, atEOF)
	}
}

func endedBy(delimiter []byte) bufio.SplitFunc {
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if end := bytes.Index(data, delimiter); end >= 0 {
			return end + len(delimiter), data[:end], nil
		}
		if atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	}
}
