package parallel

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hocket-dev/hocket/internal/parallel/joblog"
	"github.com/hocket-dev/hocket/internal/system/proc"
)

type tableRun struct {
	*testing.T
	table, log string
}

func newTableRun(t *testing.T) tableRun {
	return tableRun{t, filepath.Join(t.TempDir(), "r.csv"), filepath.Join(t.TempDir(), "log")}
}

// resume runs those of the first so many jobs that the log lacks.
func (r tableRun) resume(jobs int) error {
	work := Work{Jobs: func(yield func(Job, error) bool) {
		for seq := 1; seq <= jobs; seq++ {
			if !yield(Job{Seq: seq, Command: fmt.Sprint("job ", seq), Args: []string{fmt.Sprint(seq)}}, nil) {
				return
			}
		}
	}}
	execute := func(_ context.Context, job Job, _ int, stdout, _ io.Writer) (Outcome, error) {
		_, err := fmt.Fprintf(stdout, "\"%d\",\nmore\n", job.Seq)
		return Outcome{Result: proc.Result{Started: time.Now()}}, err
	}
	_, err := Run(r.Context(), work, Options{
		Execute: execute, Workers: 1, Table: r.table, JobLog: r.log, Resume: true, Stdout: io.Discard, Stderr: io.Discard,
	})
	return err
}

func (r tableRun) read(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

func (r tableRun) write(path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		r.Fatal(err)
	}
}

func (r tableRun) expectWhole(table, log string) {
	r.Helper()
	r.write(r.table, table)
	r.write(r.log, log)
	if err := r.resume(3); err != nil {
		r.Fatalf("after %q: %v", table, err)
	}
	rows, err := csv.NewReader(strings.NewReader(r.read(r.table))).ReadAll()
	var got []string
	for _, row := range rows {
		got = append(got, row[9]+row[10])
	}
	if want := []string{"V1Stdout", "1\"1\",\nmore\n", "2\"2\",\nmore\n", "3\"3\",\nmore\n"}; err != nil || !slices.Equal(got, want) {
		r.Fatalf("after %q, the table has %q: %v", table, got, err)
	}
}

func TestAResumedTableIsWholeWhereverTheDiskFilledUp(t *testing.T) {
	r := newTableRun(t)
	var tables, logs []string
	for jobs := range 3 {
		if err := r.resume(jobs); err != nil {
			t.Fatal(err)
		}
		tables, logs = append(tables, r.read(r.table)), append(logs, r.read(r.log))
	}
	for job := 1; job <= 2; job++ {
		for size := len(tables[job-1]); size <= len(tables[job]); size++ {
			r.expectWhole(tables[job][:size], logs[job-1])
		}
		r.expectWhole(tables[job], logs[job][:len(logs[job])-3])
	}
	saved := "\ufeff" + strings.ReplaceAll(strings.TrimSuffix(tables[2], "\n"), "\n", "\r\n")
	r.expectWhole(saved, logs[2])
}

func TestTakingAJobOutOfTheLogCostsTheTableNoRow(t *testing.T) {
	r := newTableRun(t)
	if err := r.resume(3); err != nil {
		t.Fatal(err)
	}
	before := r.read(r.table)
	r.write(r.log, strings.Join(slices.Delete(strings.SplitAfter(r.read(r.log), "\n"), 1, 2), ""))
	err := r.resume(3)
	if added, kept := strings.CutPrefix(r.read(r.table), before); err != nil || !kept || !strings.HasPrefix(added, "1,") {
		t.Errorf("the table became %q: %v", r.read(r.table), err)
	}
}

func TestAnotherKindOfTableIsNotAddedTo(t *testing.T) {
	r := newTableRun(t)
	for _, text := range []string{"name,total\nann,3", "notes"} {
		r.write(r.table, text)
		if err := r.resume(1); err == nil || !strings.Contains(err.Error(), "not the header") || r.read(r.table) != text {
			t.Errorf("%q became %q: %v", text, r.read(r.table), err)
		}
	}
}

func TestASecondRunOnOneLogLeavesTheTableAlone(t *testing.T) {
	r := newTableRun(t)
	log, err := joblog.Open(r.log)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	r.write(r.table, "Seq,Ho")
	if err := r.resume(1); err == nil || r.read(r.table) != "Seq,Ho" {
		t.Errorf("the table became %q: %v", r.read(r.table), err)
	}
}
