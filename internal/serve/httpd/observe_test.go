package httpd

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/core/trace"
)

// observed serves one good, one failing, one malformed and one stuck request, and stops.
func observed(t *testing.T, config Config, observer Observer) *Server {
	config.Workers, config.HandlerTimeout, config.Grace = 1, 20*brief, brief
	release := make(chan bool)
	defer close(release)
	s := start(t, config, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/fail":
			panic("boom")
		case "/stuck":
			<-release
		}
		say(w, "hello")
	}, func(s *Server) { s.Observe(observer) })
	s.dial().send("GET /a?key=1 HTTP/1.1\r\nHost: h\r\nUser-Agent: \"é\r\n\r\n"+get("/fail")).expect(200, "hello")
	s.until(func(Stats) bool { return strings.Contains(s.warnings(), "boom") })
	s.get("/stuck").expectClosed()
	s.dial().send("\x16").expect(400, "")
	s.Abort()
	await(t, s.stopped)
	return s.Server
}

func TestAccessLogHasALineForEveryRequest(t *testing.T) {
	t.Parallel()
	var out bytes.Buffer
	log := NewAccessLog(&out, func(err error) { t.Error(err) })
	observed(t, Defaults(), log)
	log.Close()
	got := regexp.MustCompile(`(?m)\[\d\d/\w+/\d{4}:\d\d:\d\d:\d\d [-+]\d{4}\]|\d+\.\d{3}$`).ReplaceAllString(out.String(), "T")
	want := `127.0.0.1 - - T "GET /a?key=1 HTTP/1.1" 200 5 "-" "\x22\xC3\xA9" T
127.0.0.1 - - T "GET /fail HTTP/1.1" 500 42 "-" "-" T
127.0.0.1 - - T "GET /stuck HTTP/1.1" 504 0 "-" "-" T
127.0.0.1 - - T "-" 400 36 "-" "-" T
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

type stalledWriter chan bool

func (w stalledWriter) Write(data []byte) (int, error) {
	<-w
	return len(data), nil
}

func TestAStalledAccessLogDropsLinesAndSaysSo(t *testing.T) {
	out, warnings := make(stalledWriter), ""
	log := NewAccessLog(out, func(err error) { warnings += err.Error() })
	record := &Record{Method: "GET", Target: strings.Repeat("a", maxLogBacklog/4)}
	for range 10 {
		log.Answered(record)
	}
	close(out)
	log.Close()
	if !strings.Contains(warnings, "could not keep up") {
		t.Errorf("warnings: %q", warnings)
	}
}

func TestMetricsCountByStatus(t *testing.T) {
	t.Parallel()
	metrics, page := new(Metrics), httptest.NewRecorder()
	metrics.Handler(observed(t, Defaults(), metrics)).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for _, line := range []string{
		`hocket_requests_total{code="200"} 1`, `hocket_requests_total{code="400"} 1`, `hocket_requests_total{code="504"} 1`,
		"hocket_handler_timeouts_total 1", "hocket_workers_replaced_total 1", "hocket_workers 1", "hocket_connections 0",
		`hocket_request_duration_seconds_bucket{le="+Inf"} 3`, "hocket_request_duration_seconds_count 3",
		"# TYPE hocket_queue_wait_seconds histogram",
	} {
		if !strings.Contains(page.Body.String(), line+"\n") {
			t.Errorf("no line %q in\n%s", line, page.Body)
		}
	}
}

func TestTraceShowsEachRequestInItsLane(t *testing.T) {
	t.Parallel()
	var out bytes.Buffer
	tracer := NewTracer(&out, trace.Header{}, 1)
	observed(t, Defaults(), tracer)
	must(t, tracer.Close())
	_, events, err := trace.Read(&out)
	must(t, err)
	var got []string
	for event, err := range events {
		must(t, err)
		if event.Lane == 1 || event.Kind == trace.Verdict {
			got = append(got, event.Name+event.Op)
		}
	}
	if want := []string{"GET /a", "done", "GET /fail", "failed", "GET /stuck", "timeout", "ok"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
