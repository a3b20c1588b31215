package traffic

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/record"
)

var jobColumns = strings.Fields("Seq Host Starttime JobRuntime Send Receive Exitval Signal Command")

// readJobs reads the job log of GNU parallel or of Hocket. It is a batch, in the order of its input.
func (r *Reader) readJobs(f *file, text io.Reader) error {
	reader := record.NewReader(text, f.name, record.Format{})
	f.batch, r.log.Timed = true, true
	failed := 0
	for reader.Next() {
		line := reader.Text()
		if strings.TrimSpace(line) == "" || strings.HasPrefix(line, "Seq\tHost\t") {
			continue
		}
		w, cells := row{file: f, line: reader.Line()}, strings.SplitN(line, "\t", len(jobColumns))
		seq, err := strconv.ParseUint(cells[0], 10, 32)
		if err != nil || len(cells) < len(jobColumns) {
			r.skip(&w, errors.New("this is no line of a job log, which has nine columns with tabs between"))
			continue
		}
		// Perl writes the decimal mark of its locale.
		runtime := strings.Replace(strings.TrimSpace(cells[3]), ",", ".", 1)
		took, err := r.duration(runtime, time.Second, false)
		if err != nil {
			r.skip(&w, fmt.Errorf("%.60q %w", runtime, err))
			continue
		}
		if cells[6] != "0" || cells[7] != "0" {
			failed++
		}
		if r.options.ForProgram {
			w.columns = objectOf(jobColumns, cells)
		}
		// Until the jobs are sorted, At is their place in the input.
		if err := r.keep(f, Request{At: time.Duration(len(r.files))<<32 + time.Duration(seq), Took: took}, 0, w.columns); err != nil {
			return err
		}
	}
	if failed > 0 {
		r.log.note("%d of the jobs in %s failed, and count with the time that they ran", failed, f.name)
	}
	return reader.Err()
}
