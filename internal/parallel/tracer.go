package parallel

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/cli/console"
)

// poolObject is the one object of a run's trace.
const poolObject = 1

// longestName leaves room for the part in which long commands differ.
const longestName = 4000

// tracer writes a run as a pool with a lane for each slot. A nil tracer writes nothing.
type tracer struct {
	file   *os.File
	writer *trace.Writer
}

func openTracer(path, title string, workers int) (*tracer, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, fmt.Errorf("cannot write the trace: %w", err)
	}
	writer := trace.NewWriter(file, trace.Header{File: title, Real: true})
	writer.Write(trace.Event{Kind: trace.Object, Object: poolObject, Op: "pool", Name: "jobs", Value: float64(workers)})
	return &tracer{file, writer}, nil
}

func (t *tracer) started(job *task, now time.Duration) {
	if t != nil {
		name := console.Fit(job.command(), longestName)
		t.writer.Write(trace.Event{Kind: trace.Occupy, At: trace.Millis(now), Object: poolObject, Lane: job.slot, Name: name, Value: float64(job.Seq)})
	}
}

func (t *tracer) attempted(job *task, now time.Duration) {
	if t == nil {
		return
	}
	event := trace.Event{Kind: trace.Vacate, At: trace.Millis(now), Object: poolObject, Lane: job.slot, Op: "failed", Text: job.outcome.String()}
	switch {
	case job.err != nil:
		event.Text = job.err.Error()
	case job.outcome.TimedOut:
		event.Op = "timeout"
	case job.outcome.Stopped:
		event.Op = "cancelled"
	case job.outcome.OK():
		event.Op, event.Text = "done", ""
	}
	t.writer.Write(event)
}

func (t *tracer) close(r *report) error {
	if t == nil {
		return nil
	}
	verdict := trace.Event{Kind: trace.Verdict, At: trace.Millis(r.now()), Op: "ok", Text: r.progress().Text + "."}
	switch {
	case r.err != nil:
		verdict.Op, verdict.Text = "interrupted", verdict.Text+"\n"+r.err.Error()
	case r.failed.Load() > 0:
		verdict.Op = "error"
	}
	t.writer.Write(verdict)
	if err := cmp.Or(t.writer.Flush(), t.file.Close()); err != nil {
		return fmt.Errorf("cannot write the trace: %w", err)
	}
	return nil
}
