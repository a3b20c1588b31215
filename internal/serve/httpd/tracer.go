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
	failed   int // with a status from 500 on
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

func (t *Tracer) enqueued(queued int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.setQueue(queued)
}

func (t *Tracer) setQueue(queued int) {
	if queued != t.queued && t.requests <= maxTraced {
		t.queued = queued
		t.emit(trace.Event{Kind: trace.Gauge, Name: "queue", Value: float64(queued)})
	}
}

// tracedName leaves out the query string, which may hold a secret, since traces get shared.
func tracedName(r *Record) string {
	path, _, _ := strings.Cut(r.Target, "?")
	return strings.TrimSpace(r.Method + " " + path)
}

func (t *Tracer) started(r *Record, queued int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.requests++
	if t.requests > maxTraced {
		return
	}
	t.setQueue(queued)
	t.occupied[r.Worker] = true
	t.emit(trace.Event{Kind: trace.Occupy, Lane: r.Worker, Name: tracedName(r)})
}

// Answered ends a request's stretch of its lane, or notes that it got none.
func (t *Tracer) Answered(r *Record) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.answered++
	if r.Status >= http.StatusInternalServerError {
		t.failed++
	}
	if r.Worker == 0 {
		t.requests++
		if t.requests <= maxTraced {
			t.emit(trace.Event{Kind: trace.Note, Op: "rejected", Name: tracedName(r), Text: fmt.Sprint("status ", r.Status)})
		}
	}
	if !r.Released {
		t.vacate(r)
	}
}

func (t *Tracer) released(r *Record) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.vacate(r)
}

func (t *Tracer) vacate(r *Record) {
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
	if t.failed > 0 {
		verdict = fmt.Sprintf("%s, %s with an error.", strings.TrimSuffix(verdict, "."), units.Count(t.failed))
	}
	if t.requests > maxTraced {
		verdict += fmt.Sprintf("\nThe trace shows the first %s.", units.Count(maxTraced))
	}
	writer := t.writer
	t.writer = nil
	writer.Write(trace.Event{Kind: trace.Verdict, At: trace.Millis(time.Since(t.start)), Op: "ok", Text: verdict})
	return writer.Flush()
}
