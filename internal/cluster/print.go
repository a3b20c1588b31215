package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/message"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/parallel"
)

// mostInJSON bounds the output of a job that is printed as JSON, which is built in memory.
const mostInJSON = 100_000_000

// jsonLine is a job as `hocket jobs results --json` prints it.
type jsonLine struct {
	Job     int            `json:"job"`
	Command string         `json:"command"`
	Outcome broker.Outcome `json:"outcome"`
	Code    int            `json:"code"`
	// TimedOut and Signal are there only if they apply.
	Signal   int       `json:"signal,omitempty"`
	TimedOut bool      `json:"timedOut,omitempty"`
	Worker   string    `json:"worker"`
	Started  time.Time `json:"started"`
	Seconds  float64   `json:"seconds"`
	Stdout   string    `json:"stdout"`
	Stderr   string    `json:"stderr"`
}

func writeJSONLine(ctx context.Context, store shuffle.Store, job parallel.Job, record broker.Record, report message.CommandReport, to io.Writer) error {
	if size := report.Stdout.Len() + report.Stderr.Len(); size > mostInJSON {
		return broker.RunError(fmt.Sprintf("job %d printed %s, and --json takes up to %s a job; leave it out", job.Seq, units.FormatSize(size), units.FormatSize(mostInJSON)))
	}
	var stdout, stderr strings.Builder
	if err := cmp.Or(report.Stdout.CopyTo(ctx, store, &stdout), report.Stderr.CopyTo(ctx, store, &stderr)); err != nil {
		return err
	}
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(jsonLine{
		Job: job.Seq, Command: report.Fill(job.Command), Outcome: record.Outcome, Code: report.Code, Signal: report.Signal, TimedOut: report.TimedOut,
		Worker: record.Worker, Started: record.Started.Time, Seconds: report.Runtime.Seconds(), Stdout: stdout.String(), Stderr: stderr.String(),
	})
}

// PrintAttempt prints all that a command printed in its last attempt, however that ended. With
// c.JSON, it prints that as `hocket jobs results` does.
func (c Client) PrintAttempt(ctx context.Context, run broker.Run, seq int, stdout, stderr io.Writer) error {
	records, err := c.Broker.Records(ctx, run.ID, nil, seq, seq)
	if err != nil {
		return err
	} else if len(records) == 0 {
		return fmt.Errorf("run %d has no job %d that has ended; `hocket jobs show %[1]d` lists those that run",
			run.ID, seq)
	}
	record := records[len(records)-1]
	job, err := c.Broker.Job(ctx, run.ID, seq)
	spec, specErr := message.Decode[message.CommandJob](job.Spec)
	report, reportErr := message.Decode[message.CommandReport](record.Report)
	err = cmp.Or(err, specErr, reportErr)
	store := c.Broker.Blobs(run)
	switch {
	case err != nil:
		return err
	case len(record.Report) == 0:
		return fmt.Errorf("job %d was %s, and worker %s has handed in no output", seq, record.Outcome, record.Worker)
	case c.JSON:
		return writeJSONLine(ctx, store, spec.Job(seq), record, report, stdout)
	}
	return cmp.Or(report.Stdout.CopyTo(ctx, store, stdout), report.Stderr.CopyTo(ctx, store, stderr))
}
