package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// writeFiles puts files in a folder, from names and texts in turn.
func writeFiles(t *testing.T, folder string, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		path := filepath.Join(folder, pairs[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(pairs[i+1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// servingSource serves a task file, and gives its folder and its address.
func servingSource(t *testing.T, source string, args ...string) (s *serving, folder, address string) {
	folder = t.TempDir()
	writeFiles(t, folder, "app.js", source)
	s = startServing(t, append([]string{filepath.Join(folder, "app.js")}, args...)...)
	return s, folder, s.address()
}

func (s *serving) expect(url, want string) {
	s.t.Helper()
	if response, got := s.fetch(http.MethodGet, url, ""); got != want {
		s.t.Fatalf("%s: got %s %q, want %q", url, response.Status, got, want)
	}
}

// send starts a request whose answer does not matter.
func (s *serving) send(address, path string) net.Conn {
	conn, err := net.Dial("tcp", address)
	s.check(err)
	s.t.Cleanup(func() { conn.Close() })
	_, err = fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: h\r\n\r\n", path)
	s.check(err)
	return conn
}

// The shell that exec starts is a child of the process that serves.
const withHoles = `import { exec } from "hocket";
const kept = [];
export function* handle({ path }) {
  if (path === "/pid") return (yield* exec(["sh", "-c", "echo $PPID"])).stdout.trim();
  if (path === "/wait") console.error("waiting"), yield* exec(["sleep", "60"]);
  if (path === "/leak") kept.push(new Uint8Array(4 << 20));
  if (path === "/gorge") for (;;) kept.push(new Uint8Array(4 << 20));
  if (path === "/stuck") /^(?=a)(a+)+\1b$/.test("a".repeat(60));
  return "fine";
}`

func (s *serving) childOf(address string) int {
	_, text := s.fetch(http.MethodGet, address+"/pid", "")
	pid, err := strconv.Atoi(text)
	s.check(err)
	return pid
}

func (s *serving) awaitGone(pid int) {
	s.t.Helper()
	for giveUp := time.Now().Add(30 * time.Second); syscall.Kill(pid, 0) == nil; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(giveUp) {
			s.t.Fatalf("process %d is still there", pid)
		}
	}
}

func TestServeOutlivesItsProcessAndKeepsToTheLoadedFile(t *testing.T) {
	t.Parallel()
	s, folder, address := servingSource(t, withHoles, "--max-memory", "64MiB")
	child := s.childOf(address)
	writeFiles(t, folder, "app.js", "half written (")
	s.send(address, "/wait?secret=1")
	s.hear("^waiting$")
	s.check(syscall.Kill(child, syscall.SIGKILL))
	s.hear("process ended: it was killed")
	s.hear("^Under way: GET /wait$")
	s.expect(address, "fine")

	s.send(address, "/gorge")
	s.hear(`process ended: the handlers took over 64 MiB of memory \(--max-memory\)`)
	s.hear("^Under way: GET /gorge$")
	s.expect(address, "fine")
	s.check(s.Process.Signal(syscall.SIGTERM))
	s.check(s.Wait())
}

func TestServeReplacesAProcessThatLeaksAndLosesNoRequest(t *testing.T) {
	t.Parallel()
	s, _, address := servingSource(t, withHoles, "--max-memory", "128MiB")
	first := s.childOf(address)
	for i := 0; s.childOf(address) == first; i++ {
		s.expect(address+"/leak", "fine")
		if i == 100 {
			t.Fatal("400 MiB have leaked")
		}
		time.Sleep(5 * time.Millisecond) // a slow leak, which the process sees before it is fatal
	}
	s.hear("the handlers hold over 128 MiB .* a new process takes over")
	s.awaitGone(first)
}

func TestServeEndsAHandlerThatCannotBeStopped(t *testing.T) {
	t.Parallel()
	s, _, address := servingSource(t, withHoles, "--timeout", "2s", "--grace", "100ms", "--workers", "1")
	first := s.childOf(address)
	s.send(address, "/stuck")
	s.hear("GET /stuck: the handler did not stop")
	s.expect(address, "fine")
	s.awaitGone(first)
	s.expect(address, "fine")
}

func TestServeLeavesNoProcessBehindWhenItIsKilled(t *testing.T) {
	t.Parallel()
	s, _, address := servingSource(t, withHoles)
	conn := s.send(address, "/wait")
	s.hear("^waiting$")
	s.check(s.Process.Kill())
	if answer, _ := io.ReadAll(conn); len(answer) > 0 {
		t.Errorf("got %q", answer)
	}
}

func TestServeReloadsAndDropsNoRequest(t *testing.T) {
	t.Parallel()
	version := func(word string) string {
		return `import { sleep } from "hocket"; export function* handle() { yield* sleep(2); return "` + word + `" }`
	}
	s, folder, address := servingSource(t, version("one"))
	var done atomic.Bool
	var clients sync.WaitGroup
	defer clients.Wait()
	defer done.Store(true)
	for range 3 {
		conn := s.send(address, "/")
		clients.Go(func() {
			for reader := bufio.NewReader(conn); !done.Load(); fmt.Fprint(conn, "GET / HTTP/1.1\r\nHost: h\r\n\r\n") {
				response, err := http.ReadResponse(reader, nil)
				if err != nil || response.StatusCode != http.StatusOK {
					t.Errorf("got %v, %v", response, err)
					return
				}
				_, _ = io.Copy(io.Discard, response.Body)
			}
		})
	}
	for _, step := range []struct{ source, heard, answer string }{
		{version("two"), "^Reloaded", "two"},
		{"export function* handle( {", `app.js:1:\d+`, "two"},
		{`throw new Error("at the top");` + version("three"), "at the top", "two"},
		{version("four"), "^Reloaded", "four"},
	} {
		writeFiles(t, folder, "app.js", step.source)
		s.check(s.Process.Signal(syscall.SIGUSR2))
		s.hear(step.heard)
		s.expect(address, step.answer)
	}
}

func TestServeWatchesImportsAndServesStaticFiles(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	writeFiles(t, folder, "word.js", "export const word = 'one';\r\n", "public/a.css", "css", "public/docs/index.html", "docs", "public/img/a", "",
		"app.js", `import { word } from "./word.js"; export const handle = ({ method, path }) => [word, method, path].join(" ");`)
	s := startServing(t, filepath.Join(folder, "app.js"), "--watch", "--static", filepath.Join(folder, "public"))
	address := s.address()
	for path, want := range map[string]string{"/a.css": "css", "/docs/": "docs", "/": "one GET /", "/img": "one GET /img", "/b.css": "one GET /b.css"} {
		s.expect(address+path, want)
	}
	if moved, _ := s.fetch(http.MethodGet, address+"/docs", ""); moved.Header.Get("Location") != "/docs/" {
		t.Errorf("got %s", moved.Status)
	}
	if _, got := s.fetch(http.MethodPost, address+"/a.css", ""); !strings.HasPrefix(got, "one POST") {
		t.Errorf("got %q", got)
	}
	writeFiles(t, folder, "word.js", `export { word } from "./later.js";`)
	s.hear("Not reloaded")
	writeFiles(t, folder, "later.js", "export const word = 'two';")
	s.hear("^Reloaded")
	s.expect(address, "two GET /")
}
