package parallel

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/hocket-dev/hocket/internal/engine/decode"
	"github.com/hocket-dev/hocket/internal/engine/record"
	"github.com/hocket-dev/hocket/internal/parallel/joblog"
)

// resume readies the table of an earlier run for more rows.
//
// A job's row is written before its entry in the log. So a full disk or a kill can leave one last
// row, whole or cut off, whose job runs again. That row is removed.
func (t *table) resume(log *joblog.Log) error {
	file, err := os.Open(t.name)
	if err != nil {
		return err
	}
	defer file.Close()
	shape, err := measureTable(file)
	if err != nil {
		return err
	}
	header := decode.TrimMark(shape.header)
	start := strings.Join(joblog.Columns(), string(t.separator))
	if shape.rows == 1 && !shape.ended && (strings.HasPrefix(start, header) || strings.HasPrefix(header, start)) {
		return t.file.Truncate(0) // it has only the header, or part of that
	}
	if err := t.adoptHeader(header); err != nil {
		return err
	}
	if shape.rows == 1 {
		return nil
	}
	seq, started := t.jobOfRow(file, shape.lastStart)
	isLogged, logged, err := log.Find(seq, started)
	switch {
	case err != nil:
	// A whole row stays unless the log has an entry for each of the others: it may be another log.
	case shape.quoted, !isLogged && (!shape.ended || logged == shape.rows-2):
		t.warn("the last row of " + t.name + " was cut off or not logged, and has been removed")
		return t.file.Truncate(shape.lastStart)
	case !shape.ended: // an editor has dropped the line end
		_, err = t.file.WriteString("\n")
	}
	return err
}

// jobOfRow reads Seq and Starttime from the row at offset. They are empty if it stops before their end.
func (t *table) jobOfRow(file io.ReaderAt, offset int64) (seq, started string) {
	var start [400]byte
	n, _ := file.ReadAt(start[:], offset) // the file may end sooner
	cells := strings.SplitN(strings.ReplaceAll(string(start[:n]), `"`, ""), string(t.separator), 4)
	if len(cells) < 4 {
		return "", ""
	}
	return cells[0], cells[2]
}

// adoptHeader makes new rows fit the columns that the table has.
func (t *table) adoptHeader(header string) error {
	reader := csv.NewReader(strings.NewReader(header))
	reader.Comma = rune(t.separator)
	names, err := reader.Read()
	first, last := len(joblog.Columns()), len(names)-len(outputColumns)
	if err != nil || last < first || !slices.Equal(names[:first], joblog.Columns()) || !slices.Equal(names[last:], outputColumns) {
		return errors.New("its first row is not the header that --results writes; name another file")
	}
	values := names[first:last]
	for i, name := range values {
		values[i] = record.Unguard(name)
	}
	if len(t.columns) > len(values) || !slices.Equal(t.columns, values[:len(t.columns)]) {
		return fmt.Errorf("it has the columns %q, and this run has %q; name another file", values, t.columns)
	}
	t.columns, t.hasHeader = values, true
	return nil
}

// tableShape is where the rows of a table are.
type tableShape struct {
	header string
	// rows counts the header too, and no blank lines. lastStart is the offset of the last.
	rows      int
	lastStart int64
	// ended says that the last row has its line end, and quoted that it stops within quotes.
	ended, quoted bool
}

// measureTable keeps no row but the header, since a cell may not fit in memory.
func measureTable(text io.Reader) (shape tableShape, err error) {
	const longestHeader = 1 << 20
	reader := bufio.NewReaderSize(text, 64<<10)
	shape.ended = true
	for offset := int64(0); ; {
		piece, err := reader.ReadSlice('\n')
		if shape.ended && len(bytes.TrimRight(piece, "\r\n")) > 0 {
			shape.rows, shape.lastStart, shape.ended = shape.rows+1, offset, false
		}
		if shape.rows == 1 && len(shape.header) < longestHeader {
			shape.header += string(piece)
		}
		offset += int64(len(piece))
		if bytes.Count(piece, []byte(`"`))%2 == 1 {
			shape.quoted = !shape.quoted
		}
		switch {
		case err == nil:
			shape.ended = !shape.quoted
		case errors.Is(err, io.EOF):
			return shape, nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return shape, err
		}
	}
}
