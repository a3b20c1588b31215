package httpd

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

const (
	tracedPool = 1
	// maxTraced keeps a trace small enough for the playground, and a forgotten flag from filling
	// the disk.
	maxTraced = 100_000
)

// Tracer records a lane for each worker, the length of the queue, and each request's times.
type Tracer struct {
	mu       sync.Mutex
	writer   *trace.Writer // nil once closed
	start    time.Time
	occupied map[int]bool
	queued   int
	requests int
	answered int
}

// NewTracer starts the trace of a server that has so many workers.
func NewTracer(out io.Writer, header trace.Header, workers int) *Tracer {
	header.Real = true
	t := &Tracer{writer: trace.NewWriter(out, header), start: time.Now(), occupied: map[int]bool{}}
	t.emit(trace.Event{Kind: trace.Object, Op: "pool", Name: "worker", Value: float64(workers)})
	return t
}

func (t *Tracer) emit(event trace.Event) {
	if t.writer != nil {
		event.At, event.Object = trace.Millis(time.Since(t.start).Truncate(time.Microsecond)), tracedPool
		t.writer.Write(event)
	}
}

func (t *Tracer) started(r *Record, queued int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.requests++; t.requests > maxTraced {
		return
	}
	if queued != t.queued {
		t.queued = queued
		t.emit(trace.Event{Kind: trace.Gauge, Name: "queue", Value: float64(queued)})
	}
	t.occupied[r.Worker] = true
	// A query string may hold a secret, and traces get shared.
	path, _, _ := strings.Cut(r.Target, "?")
	t.emit(trace.Event{Kind: trace.Occupy, Lane: r.Worker, Name: r.Method + " " + path})
}

// Answered ends a request's stretch of its lane.
func (t *Tracer) Answered(r *Record) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.answered++
	if !t.occupied[r.Worker] {
		return
	}
	t.occupied[r.Worker] = false
	outcome := "done"
	if r.Overdue {
		outcome = "timeout"
	} else if r.Status >= http.StatusInternalServerError {
		outcome = "failed"
	}
	t.emit(trace.Event{Kind: trace.Vacate, Lane: r.Worker, Op: outcome, Text: fmt.Sprint("status ", r.Status)})
	t.emit(trace.Event{Kind: trace.Sample, Name: "wait", Value: trace.Millis(r.Wait)})
	t.emit(trace.Event{Kind: trace.Sample, Name: "response", Value: trace.Millis(r.Elapsed)})
}

// Close ends the trace, and returns the first error in writing it.
func (t *Tracer) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	verdict := fmt.Sprintf("The server answered %s.", units.Plural(t.answered, "request"))
	if t.requests > maxTraced {
		verdict += fmt.Sprintf("\nThe trace shows the first %s.", units.Count(maxTraced))
	}
	writer := t.writer
	t.writer = nil
	writer.Write(trace.Event{Kind: trace.Verdict, At: trace.Millis(time.Since(t.start)), Op: "ok", Text: verdict})
	return writer.Flush()
}
