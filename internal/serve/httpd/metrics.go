package httpd

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"time"
)

// The upper bounds of the histograms' buckets, in seconds.
var buckets = [...]float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30}

// Metrics counts requests for Prometheus. The zero value is ready. No label comes from a client.
type Metrics struct {
	byStatus       [1000]atomic.Int64
	bytes, overdue atomic.Int64
	wait, elapsed  histogram
}

type histogram struct {
	counts [len(buckets) + 1]atomic.Int64
	micros atomic.Int64
}

func (h *histogram) add(d time.Duration) {
	bucket, _ := slices.BinarySearch(buckets[:], d.Seconds())
	h.counts[bucket].Add(1)
	h.micros.Add(d.Microseconds())
}

// Answered counts a request. Only those that had a worker count towards the times.
func (m *Metrics) Answered(r *Record) {
	m.byStatus[r.Status].Add(1)
	m.bytes.Add(r.Bytes)
	if r.Overdue {
		m.overdue.Add(1)
	}
	if r.Worker > 0 {
		m.wait.add(r.Wait)
		m.elapsed.add(r.Elapsed)
	}
}

// Handler serves the metrics of server at /metrics, in Prometheus's text format.
func (m *Metrics) Handler(server *Server) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		m.write(w, server.Stats())
	})
	return mux
}

func (m *Metrics) write(w io.Writer, stats Stats) {
	describe(w, "requests_total", "counter", "Requests answered, by status.")
	for status := range m.byStatus {
		if count := m.byStatus[status].Load(); count > 0 {
			fmt.Fprintf(w, "hocket_requests_total{code=\"%d\"} %d\n", status, count)
		}
	}
	for _, metric := range []struct {
		name, kind, help string
		value            int64
	}{
		{"response_bytes_total", "counter", "Bytes of response bodies.", m.bytes.Load()},
		{"handler_timeouts_total", "counter", "Handlers that were overdue.", m.overdue.Load()},
		{"workers_replaced_total", "counter", "Workers whose handler would not stop.", int64(stats.Replaced)},
		{"connections", "gauge", "Open connections.", int64(stats.Connections)},
		{"workers", "gauge", "Size of the pool.", int64(stats.Workers)},
		{"workers_busy", "gauge", "Workers that have a job.", int64(stats.Busy)},
		{"queued", "gauge", "Jobs that wait for a worker.", int64(stats.Queued)},
		{"buffered_bytes", "gauge", "Memory held for requests and responses.", stats.Buffered},
	} {
		describe(w, metric.name, metric.kind, metric.help)
		fmt.Fprintf(w, "hocket_%s %d\n", metric.name, metric.value)
	}
	m.wait.write(w, "queue_wait_seconds", "Time that a request waited for a worker.")
	m.elapsed.write(w, "request_duration_seconds", "Time in the queue and in the handler.")
}

func (h *histogram) write(w io.Writer, name, help string) {
	describe(w, name, "histogram", help)
	var total int64
	for i := range h.counts {
		bound := "+Inf"
		if i < len(buckets) {
			bound = fmt.Sprint(buckets[i])
		}
		total += h.counts[i].Load()
		fmt.Fprintf(w, "hocket_%s_bucket{le=%q} %d\n", name, bound, total)
	}
	fmt.Fprintf(w, "hocket_%s_sum %g\nhocket_%[1]s_count %[3]d\n", name, float64(h.micros.Load())/1e6, total)
}

func describe(w io.Writer, name, kind, help string) {
	fmt.Fprintf(w, "# HELP hocket_%s %s\n# TYPE hocket_%[1]s %[3]s\n", name, help, kind)
}
