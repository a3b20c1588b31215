package httpd

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/hocket-dev/hocket/internal/system/poll"
)

// patience bounds every wait of a test. Only a failing test uses it up.
const patience = 30 * time.Second

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// eachModel runs a test under every model, and once more on the poller that macOS gets.
func eachModel(t *testing.T, test func(*testing.T, Config)) {
	run := func(name string, config Config) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, config)
		})
	}
	config := Defaults()
	for _, config.Model = range Models {
		run(string(config.Model), config)
	}
	config = Defaults()
	config.newPoller = poll.NewPortable
	run("portable", config)
}

type testServer struct {
	*Server
	t       *testing.T
	stopped chan struct{}

	warningsMu sync.Mutex
	warned     []string
}

// start serves until the test ends, and then checks that no buffer is left on the books.
func start(t *testing.T, config Config, handler http.HandlerFunc, tweaks ...func(*Server)) *testServer {
	s := &testServer{t: t, stopped: make(chan struct{})}
	if handler != nil {
		config.NewHandler = Shared(handler)
	}
	config.Warn = func(err error) {
		s.warningsMu.Lock()
		defer s.warningsMu.Unlock()
		s.warned = append(s.warned, err.Error())
	}
	var err error
	s.Server, err = Listen("127.0.0.1:0", config)
	must(t, err)
	for _, tweak := range tweaks {
		tweak(s.Server)
	}
	go func() {
		defer close(s.stopped)
		if err := s.Serve(); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() {
		s.Abort()
		await(t, s.stopped)
		if stats := s.Stats(); stats.Buffered != 0 || stats.Connections != 0 || stats.Busy != 0 {
			t.Errorf("after stopping: %+v", stats)
		}
	})
	return s
}

func (s *testServer) warnings() string {
	s.warningsMu.Lock()
	defer s.warningsMu.Unlock()
	return strings.Join(s.warned, "\n")
}

// until waits for the server's counts to meet a condition.
func (s *testServer) until(met func(Stats) bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !met(s.Stats()); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("still %+v", s.Stats())
		}
	}
}

func (s *testServer) dial() *client { return dial(s.t, s.Addr().String()) }

// get connects and asks for a path.
func (s *testServer) get(path string) *client { return s.dial().send(get(path)) }

type client struct {
	*net.TCPConn
	t      *testing.T
	reader *bufio.Reader
}

func dial(t *testing.T, address string) *client {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	must(t, conn.SetDeadline(time.Now().Add(patience)))
	return &client{conn.(*net.TCPConn), t, bufio.NewReader(conn)}
}

func get(path string) string { return "GET " + path + " HTTP/1.1\r\nHost: h\r\n\r\n" }

func post(headers, body string) string {
	return "POST / HTTP/1.1\r\nHost: h\r\n" + headers + "\r\n\r\n" + body
}

func (c *client) send(text string) *client {
	c.t.Helper()
	_, err := io.WriteString(c, text)
	must(c.t, err)
	return c
}

func (c *client) head(method string) *http.Response {
	c.t.Helper()
	response, err := http.ReadResponse(c.reader, &http.Request{Method: method})
	must(c.t, err)
	return response
}

func (c *client) receive() (*http.Response, string) {
	c.t.Helper()
	response := c.head(http.MethodGet)
	body, err := io.ReadAll(response.Body)
	must(c.t, err)
	return response, string(body)
}

// expect reads a response. Of an error, only the status is compared.
func (c *client) expect(status int, body string) *http.Response {
	c.t.Helper()
	response, got := c.receive()
	if response.StatusCode != status || status < 400 && got != body {
		c.t.Fatalf("got %d %.200q (%d bytes), want %d %.200q (%d bytes)", response.StatusCode, got, len(got), status, body, len(body))
	}
	return response
}

func (c *client) expectClosed() {
	c.t.Helper()
	rest, err := io.ReadAll(c.reader)
	if len(rest) > 0 || err != nil && !errors.Is(err, syscall.ECONNRESET) {
		c.t.Fatalf("want the connection closed; got %.200q, %v", rest, err)
	}
}

// echo answers with all that it was given.
func echo(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/plain")
	fmt.Fprintf(w, "%s %s %s?%s %v %s %v", r.Method, r.Host, r.URL.Path, r.URL.RawQuery, r.Header["X"], body, r.Trailer["X"])
}

func sayPath(w http.ResponseWriter, r *http.Request) { say(w, r.URL.Path) }

func say(w io.Writer, text string) { _, _ = io.WriteString(w, text) }

// numbered returns text in which a piece that is lost, repeated or moved shows.
func numbered(size int) string {
	var text []byte
	for len(text) < size {
		text = fmt.Appendf(text, "%-1000d\n", len(text))
	}
	return string(text[:size])
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await[T any](t *testing.T, signal <-chan T) T {
	t.Helper()
	select {
	case value := <-signal:
		return value
	case <-time.After(patience):
		t.Fatal("the signal never came")
		panic("unreachable")
	}
}
