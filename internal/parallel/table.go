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

var outputColumns = []string{"Stdout", "Stderr"}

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
	// guarded counts the cells that have been given an apostrophe.
	guarded int
	warn    func(string)
}

// openTable keeps the rows of a run that is resumed from log.
func openTable(options Options, columns []string, log *joblog.Log, warn func(string)) (_ *table, err error) {
	t := &table{name: options.Table, columns: columns, separator: ',', out: bufio.NewWriter(options.Stdout), warn: warn}
	if strings.HasSuffix(strings.ToLower(t.name), ".tsv") {
		t.separator = '\t'
	}
	if strings.HasPrefix(t.name, "-.") {
		return t, nil
	}
	resumes, mode := options.Resume || options.ResumeFailed, os.O_TRUNC
	if resumes {
		mode = os.O_APPEND
	}
	t.file, err = os.OpenFile(t.name, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	if err != nil {
		return nil, fmt.Errorf("cannot save the results: %w", err)
	}
	t.out.Reset(t.file)
	if size, _ := t.file.Seek(0, io.SeekEnd); resumes && size > 0 { // a pipe has no earlier rows
		if err := t.resume(log); err != nil {
			t.file.Close()
			return nil, fmt.Errorf("cannot add to the results in %s: %w", t.name, err)
		}
	}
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
	cells := slices.Concat(entry.Columns(), values)
	t.guarded += sheet.CountGuarded(cells...)
	line := sheet.AppendRow(nil, t.separator, cells...)
	_, _ = t.out.Write(line[:len(line)-1]) // an error sticks
	if err := cmp.Or(t.addOutput(&job.stdout), t.addOutput(&job.stderr), t.out.WriteByte('\n'), t.out.Flush()); err != nil {
		return fmt.Errorf("cannot save the results of job %d in %s: %w", job.Seq, t.name, err)
	}
	return nil
}

func (t *table) begin(values int) {
	t.begun = true
	if t.hasHeader {
		return
	}
	for len(t.columns) < values {
		t.columns = append(slices.Clip(t.columns), fmt.Sprint("V", len(t.columns)+1))
	}
	_, _ = t.out.Write(sheet.AppendRow(nil, t.separator, slices.Concat(joblog.Columns(), t.columns, outputColumns)...))
}

// addOutput writes a cell piece by piece, since it may not fit in memory.
func (t *table) addOutput(s *stream) error {
	_ = t.out.WriteByte(t.separator)
	opened := false
	err := s.held.Drain(writerFunc(func(piece []byte) (int, error) {
		size := len(piece)
		if !opened {
			t.guarded += sheet.CountGuarded(string(piece))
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
	if t != nil && t.guarded > 0 {
		t.warn(sheet.GuardNote(t.guarded))
	}
	if t == nil || t.file == nil {
		return nil
	}
	return t.file.Close()
}
