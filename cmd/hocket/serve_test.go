package main

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
)

// serving is a real `hocket serve` process.
type serving struct {
	*exec.Cmd
	t      *testing.T
	stderr *bufio.Scanner
}

func startServing(t *testing.T, args ...string) *serving { return startServingIn(t, "", args...) }

func startServingIn(t *testing.T, folder string, args ...string) *serving {
	s := &serving{Cmd: exec.CommandContext(t.Context(), "hocket", append([]string{"serve", "--listen", "0"}, args...)...), t: t}
	s.Dir = folder
	stderr, err := s.StderrPipe()
	s.check(err)
	s.check(s.Start())
	watchdog := time.AfterFunc(time.Minute, func() { _ = s.Process.Kill() })
	t.Cleanup(func() {
		watchdog.Stop()
		_ = s.Wait() // the test's context has killed it
	})
	s.stderr = bufio.NewScanner(stderr)
	return s
}

func (s *serving) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// hear reads standard error up to a line that matches, and returns the last group.
func (s *serving) hear(pattern string) string {
	s.t.Helper()
	var heard []string
	for s.stderr.Scan() {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(s.stderr.Text()); match != nil {
			return match[len(match)-1]
		}
		heard = append(heard, s.stderr.Text())
	}
	s.t.Fatalf("no %q in %q", pattern, heard)
	return ""
}

func (s *serving) address() string { return s.hear(`^Serving .* at http://(127\.0\.0\.1:\d+)`) }

func (s *serving) fetch(method, url, body string) (*http.Response, string) {
	s.t.Helper()
	request, err := http.NewRequest(method, "http://"+url, strings.NewReader(body))
	s.check(err)
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	s.check(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	s.check(err)
	return response, string(text)
}

// beginRequest leaves a request in flight: the server has asked for its body.
func (s *serving) beginRequest() net.Conn {
	conn, err := net.Dial("tcp", s.address())
	s.check(err)
	s.t.Cleanup(func() { conn.Close() })
	_, err = io.WriteString(conn, "GET / HTTP/1.1\r\nHost: h\r\nContent-Length: 1\r\nExpect: 100-continue\r\n\r\n")
	s.check(err)
	_, err = http.ReadResponse(bufio.NewReader(conn), nil)
	s.check(err)
	return conn
}

func siteWithIndex(t *testing.T) string {
	site := t.TempDir()
	if err := os.WriteFile(filepath.Join(site, "index.html"), []byte("home"), 0o644); err != nil {
		t.Fatal(err)
	}
	return site
}

func TestServeFinishesRequestsInFlightOnASignal(t *testing.T) {
	signals := []os.Signal{syscall.SIGINT, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // the server would inherit that
		signals = append(signals, syscall.SIGHUP)
	}
	for _, signal := range signals {
		s := startServing(t, siteWithIndex(t))
		conn := s.beginRequest()
		s.check(s.Process.Signal(signal))
		s.hear("Finishing the requests in flight")
		_, err := io.WriteString(conn, "x")
		s.check(err)
		if answer, err := io.ReadAll(conn); err != nil || !strings.HasSuffix(string(answer), "\r\n\r\nhome") {
			t.Errorf("after %v: %q, %v", signal, answer, err)
		}
		conn.Close()
		s.check(s.Wait())
	}
}

func TestServeDisconnectsOnASecondSignal(t *testing.T) {
	s := startServing(t, siteWithIndex(t))
	s.beginRequest()
	s.check(s.Process.Signal(syscall.SIGINT))
	s.hear("Finishing")
	s.check(s.Process.Signal(syscall.SIGINT))
	s.hear("stopped with requests in flight")
	_ = s.Wait()
	if s.ProcessState.ExitCode() != base.ExitFailed {
		t.Errorf("it ended with %v", s.ProcessState)
	}
}

func TestServeKeepsALogMetricsAndATrace(t *testing.T) {
	log, trace := filepath.Join(t.TempDir(), "log"), filepath.Join(t.TempDir(), "trace")
	s := startServing(t, siteWithIndex(t), "--access-log", log, "--trace", trace, "--metrics", "0", "--model", "leader-follower", "--log-msec")
	metrics, address := s.hear(`^Metrics at http://(127\.0\.0\.1:\S+)`), s.address()
	s.fetch(http.MethodGet, address+"/absent", "")
	if _, page := s.fetch(http.MethodGet, metrics, ""); !strings.Contains(page, `hocket_requests_total{code="404"} 1`) {
		t.Errorf("metrics:\n%s", page)
	}
	startServing(t, ".", "--listen", address).hear("is in use; choose another address with --listen")
	s.check(s.Process.Signal(syscall.SIGTERM))
	s.check(s.Wait())
	for path, want := range map[string]string{log: `"GET /absent HTTP/1.1" 404 10`, trace: "The server answered 1 request."} {
		if text, err := os.ReadFile(path); err != nil || !strings.Contains(string(text), want) {
			t.Errorf("no %q in %q, %v", want, text, err)
		}
	}
	if sized, err := exec.Command("hocket", "size", log, "--took", "50ms").CombinedOutput(); err != nil || strings.Contains(string(sized), "only to the second") {
		t.Errorf("size does not find exact times in the log: %v\n%s", err, sized)
	}
}

func TestServeReopensARotatedLog(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	s := startServing(t, siteWithIndex(t), "--access-log", log)
	address := s.address()
	s.fetch(http.MethodGet, address+"/before", "")
	s.check(os.Rename(log, log+".1"))

	s.check(os.Mkdir(log, 0o700))
	s.check(s.Process.Signal(syscall.SIGUSR1))
	s.hear("reopening the access log: .*is a directory")
	s.fetch(http.MethodGet, address+"/meanwhile", "")

	s.check(os.Remove(log))
	s.check(s.Process.Signal(syscall.SIGUSR1))
	s.hear("Reopened the access log")
	s.fetch(http.MethodGet, address+"/after", "")
	s.check(s.Process.Signal(syscall.SIGTERM))
	s.check(s.Wait())
	older, _ := os.ReadFile(log + ".1")
	newer, _ := os.ReadFile(log)
	if lines := strings.Count(string(older)+string(newer), "\n"); lines != 3 || !strings.Contains(string(newer), "GET /after") {
		t.Errorf("the old log has %q, and the new one %q", older, newer)
	}
}

func TestServeRunsTheShortenerAndKeepsItsLinks(t *testing.T) {
	args := []string{"../../examples/real/shortener.ts", "--db", "sqlite:" + filepath.Join(t.TempDir(), "links.db")}
	s := startServing(t, args...)
	address := s.address()
	created, link := s.fetch(http.MethodPost, address, "https://example.com/é?a='1'\n")
	if created.StatusCode != http.StatusCreated {
		t.Fatalf("got %s %q", created.Status, link)
	}
	s.check(s.Process.Signal(syscall.SIGTERM))
	s.check(s.Wait())

	s = startServing(t, args...)
	followed, _ := s.fetch(http.MethodGet, s.address()+strings.TrimPrefix(strings.TrimSpace(link), "http://"+address), "")
	if got := followed.Header.Get("Location"); got != "https://example.com/%C3%A9?a='1'" {
		t.Errorf("%s leads to %s %q", link, followed.Status, got)
	}
}
