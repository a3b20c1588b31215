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

func writeJSONLine(ctx context.Context, store shuffle.Store, job parallel.Job, record broker.Record, report commandReport, to io.Writer) error {
	if size := report.Stdout.size() + report.Stderr.size(); size > mostInJSON {
		return RunError(fmt.Sprintf("job %d printed %s, and --json takes up to %s a job; leave it out", job.Seq, units.FormatSize(size), units.FormatSize(mostInJSON)))
	}
	var stdout, stderr strings.Builder
	if err := cmp.Or(report.Stdout.copyTo(ctx, store, &stdout), report.Stderr.copyTo(ctx, store, &stderr)); err != nil {
		return err
	}
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(jsonLine{
		Job: job.Seq, Command: report.fill(job.Command), Outcome: record.Outcome, Code: report.Code, Signal: report.Signal, TimedOut: report.TimedOut,
		Worker: record.Worker, Started: record.Started.Time, Seconds: report.Runtime.Seconds(), Stdout: stdout.String(), Stderr: stderr.String(),
	})
}
