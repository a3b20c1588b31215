package parallel

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/hocket-dev/hocket/internal/cli/sheet"
	"github.com/hocket-dev/hocket/internal/parallel/joblog"
)

// table is --results FILE.csv: a row for each job, with the job log's columns, its values and its output.
type table struct {
	name      string
	file      *os.File // nil for standard output
	out       *bufio.Writer
	separator byte
	// columns name the values. There are as many as the first job has.
	columns []string
	begun   bool
	// hasHeader: the rows are added to those of an earlier run.
	hasHeader bool
}

func openTable(options Options, columns []string) (*table, error) {
	t := &table{name: options.Table, columns: columns, separator: ',', out: bufio.NewWriter(options.Stdout)}
	if strings.HasSuffix(strings.ToLower(t.name), ".tsv") {
		t.separator = '\t'
	}
	if strings.HasPrefix(t.name, "-.") {
		return t, nil
	}
	mode := os.O_TRUNC
	if options.Resume || options.ResumeFailed {
		mode = os.O_APPEND
	}
	var err error
	t.file, err = os.OpenFile(t.name, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	if err != nil {
		return nil, fmt.Errorf("cannot save the results: %w", err)
	}
	size, _ := t.file.Seek(0, io.SeekEnd) // a pipe has no earlier rows
	t.hasHeader = size > 0
	t.out.Reset(t.file)
	return t, nil
}

func (t *table) add(job *task, entry joblog.Entry) error {
	if !t.begun {
		t.begin(len(job.Args))
	}
	values := make([]string, len(t.columns))
	if last := copy(values, job.Args) - 1; last >= 0 {
		values[last] = strings.Join(job.Args[last:], " ") // any that are left over share the last column
	}
	line := sheet.AppendRow(nil, t.separator, slices.Concat(entry.Columns(), values)...)
	_, _ = t.out.Write(line[:len(line)-1]) // an error sticks
	if err := cmp.Or(t.addOutput(&job.stdout), t.addOutput(&job.stderr), t.out.WriteByte('\n'), t.out.Flush()); err != nil {
		return fmt.Errorf("cannot save the results of job %d in %s: %w", job.Seq, t.name, err)
	}
	return nil
}

func (t *table) begin(values int) {
	t.begun = true
	for len(t.columns) < values {
		t.columns = append(slices.Clip(t.columns), fmt.Sprint("V", len(t.columns)+1))
	}
	if !t.hasHeader {
		_, _ = t.out.Write(sheet.AppendRow(nil, t.separator, slices.Concat(joblog.Columns(), t.columns, []string{"Stdout", "Stderr"})...))
	}
}

// addOutput writes a cell piece by piece, since it may not fit in memory.
func (t *table) addOutput(s *stream) error {
	_ = t.out.WriteByte(t.separator)
	opened := false
	err := s.held.Drain(writerFunc(func(piece []byte) (int, error) {
		size := len(piece)
		if !opened {
			opened, piece = true, []byte(sheet.Cell(string(piece)))
			_ = t.out.WriteByte('"')
		}
		_, err := t.out.Write(bytes.ReplaceAll(piece, []byte(`"`), []byte(`""`)))
		return size, err
	}))
	if opened {
		_ = t.out.WriteByte('"')
	}
	return err
}

func (t *table) close() error {
	if t == nil || t.file == nil {
		return nil
	}
	return t.file.Close()
}
