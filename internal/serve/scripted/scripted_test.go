package scripted

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	goruntime "runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hocket-dev/hocket/internal/serve/httpd"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

const imports = `import { all, assert, channel, exec, execute, hashPassword, mutex, param, pool, query, random, ` +
	`shared, sleep, spawn, task, timeout, transaction, verifyPassword } from "hocket";` + "\n"

// lines receives what is printed or warned of.
type lines chan string

func (l lines) Write(data []byte) (int, error) {
	l <- string(data)
	return len(data), nil
}

type served struct {
	t      *testing.T
	url    string
	output lines
}

func newApp(t *testing.T, source string, output lines) (*App, *session.Program) {
	t.Helper()
	program, err := session.Compile("app.js", []byte(imports+source), compile.Options{Unguarded: true})
	must(t, err)
	app := &App{Grace: time.Minute, Stdout: output, Warn: func(err error) { output <- err.Error() }}
	t.Cleanup(func() { must(t, app.Close()) })
	return app, program
}

// serve runs source on one worker, unless a tweak says otherwise.
func serve(t *testing.T, source string, tweaks ...func(*App, *httpd.Config)) *served {
	t.Helper()
	output := make(lines, 1000)
	app, program := newApp(t, source, output)
	config := httpd.Defaults()
	config.Workers, config.Grace, config.NewHandler, config.Warn = 1, time.Minute, app.NewHandler, app.Warn
	for _, tweak := range tweaks {
		tweak(app, &config)
	}
	app.Timeout = config.HandlerTimeout
	must(t, app.Load(program))
	server, err := httpd.Listen("127.0.0.1:0", config)
	must(t, err)
	done := make(chan error)
	go func() { done <- server.Serve() }()
	t.Cleanup(func() {
		server.Abort()
		must(t, <-done)
	})
	return &served{t, "http://" + server.Addr().String(), output}
}

// overdueSoon still leaves a good request ample time, on a busy machine too.
func overdueSoon(_ *App, config *httpd.Config) { config.HandlerTimeout = 3 * time.Second }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *served) do(request *http.Request) (*http.Response, string) {
	response, err := (&http.Transport{DisableKeepAlives: true, DisableCompression: true}).RoundTrip(request)
	must(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(s.t, err)
	return response, string(body)
}

func (s *served) get(path string) (*http.Response, string) {
	request, err := http.NewRequest(http.MethodGet, s.url+path, nil)
	must(s.t, err)
	return s.do(request)
}

// expect compares only the status of a 5xx.
func (s *served) expect(path string, status int, body string) http.Header {
	s.t.Helper()
	response, got := s.get(path)
	if response.StatusCode != status || status < 500 && got != body {
		s.t.Errorf("%s: got %d %q, want %d %q", path, response.StatusCode, got, status, body)
	}
	return response.Header
}

// hear waits for a line of output that holds text.
func (s *served) hear(text string) {
	s.t.Helper()
	var heard []string
	for giveUp := time.After(20 * time.Second); ; {
		select {
		case line := <-s.output:
			heard = append(heard, line)
			if strings.Contains(line, text) {
				return
			}
		case <-giveUp:
			s.t.Fatalf("no %q in %q", text, heard)
		}
	}
}

func TestTheRequestAsAHandlerSeesIt(t *testing.T) {
	s := serve(t, `export const handle = (request) => JSON.stringify(request);
		task(function* () { assert(false) });`)
	request, err := http.NewRequest(http.MethodPut, s.url+"/a%20é?x=1&y=a+%26&x=2&flag&bad=%z&__proto__=p", strings.NewReader("héllo"))
	must(t, err)
	request.Host, request.Header = "h", http.Header{"X": {"1", "2"}, "User-Agent": {""}}
	want := `{"method":"PUT","path":"/a é","query":{"x":"2","y":"a &","flag":"","bad":"%z","__proto__":"p"},` +
		`"headers":{"host":"h","connection":"close","content-length":"6","x":"1, 2"},"body":"héllo","address":"127.0.0.1"}`
	if _, got := s.do(request); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestEveryFormOfResponse(t *testing.T) {
	s := serve(t, `const results = {
		"/text": "<b>é", "/none": undefined, "/bytes": { body: new Uint8Array([1, 0, 255]).subarray(1) }, "/empty": { status: 204 },
		"/full": { status: 201, body: "é", headers: { "content-type": "text/html", "set-cookie": ["a=1", "b=2"], age: 3, "content-length": 1 } },
	};
	export function* handle({ path }) { yield* sleep(1); return results[path] }`)
	if got := s.expect("/text", 200, "<b>é").Get("Content-Type"); got != "text/plain; charset=utf-8" {
		t.Errorf("text has the type %q", got)
	}
	s.expect("/none", 200, "")
	s.expect("/bytes", 200, "\x00\xff")
	s.expect("/empty", 204, "")
	if h := s.expect("/full", 201, "é"); h.Get("Content-Type") != "text/html" || len(h["Set-Cookie"]) != 2 || h.Get("Age") != "3" {
		t.Errorf("headers: %v", h)
	}
}

func TestAFailureGives500AndNamesItsCauseOnlyInTheLog(t *testing.T) {
	for mistake, warning := range map[string]string{
		`throw new Error("secret")`:                     "GET /bad: app.js:3:",
		`assert(false, "secret")`:                       "assertion failed",
		`return 42`:                                     "must be a string, a Response, or { status, headers, body }",
		`return { body: { a: 1 } }`:                     "JSON.stringify",
		`return { stauts: 404 }`:                        "did you mean status?",
		`return { status: 99 }`:                         "from 200 to 599",
		`return { get body() { throw "secret" } }`:      "secret",
		`return { headers: { x: "a\r\nInjected: 1" } }`: "line break",
		`sleep(1)`:                                                "does nothing until it is yielded",
		`const unused = sleep(1); return "x"`:                     "does nothing until it is yielded",
		`(function f() { f() })()`:                                "nest more than",
		`yield* query("select 1")`:                                "--db",
		`yield* exec(["false"])`:                                  "ExecFailed",
		`Promise.reject("secret"); yield`:                         "a promise that nothing handles",
		`setTimeout(() => { throw "secret" }); yield* sleep(1e6)`: "a callback of setTimeout",
		`yield* all([function* () { sleep(1) }, sleep(1e6)])`:     "does nothing until it is yielded",
	} {
		t.Run(mistake, func(t *testing.T) {
			s := serve(t, `let calls = 0; export function* handle({ path }) { calls++; if (path === "/bad") {
				`+mistake+` } return "call " + calls }`)
			if response, body := s.get("/bad"); response.StatusCode != http.StatusInternalServerError || strings.Contains(body, "secret") {
				t.Errorf("got %d %q", response.StatusCode, body)
			}
			s.hear(warning)
			s.expect("/", 200, "call 2")
		})
	}
}

func TestSeveralRuntimesRefuseTopLevelSharingBeforeServing(t *testing.T) {
	for source, want := range map[string]string{
		`const hits = shared(0); export function* handle() { yield* hits.get() }`:                                                           "app.js:2:60: a served handler cannot use hits, a top-level cell",
		`const p = pool({}); const help = () => p.drain(); export const handle = function* () { yield* help() }`:                            "p, a top-level pool",
		`const lock = mutex(); task(lock.lock()); export function* handle() { const lock = mutex(); yield* lock.lock(); return ({}).lock }`: "",
		`export function* other() {}`: "exports no handle function",
		`throw new Error("boom")`:     "boom",
	} {
		app, program := newApp(t, source, nil)
		app.Runtimes = 2
		err := app.Load(program)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}

func TestAnOverdueHandlerCleansUpAndKeepsItsVariables(t *testing.T) {
	t.Parallel()
	s := serve(t, `let calls = 0;
	export function* handle({ path }) {
		calls++;
		if (path === "/") return String(calls);
		try { yield* all([sleep(1e6), exec(["sleep", "1000"])]) } finally { yield* sleep(50); console.log("cleaned up") }
	}`, overdueSoon, func(app *App, _ *httpd.Config) { app.Grace = 2900 * time.Millisecond })
	s.expect("/slow", 504, "")
	s.hear("cleaned up")
	s.expect("/", 200, "2")
}

func TestAHandlerThatWillNotStopIsInterrupted(t *testing.T) {
	for code, warning := range map[string]string{
		`for (;;) {}`: "does not yield",
		`yield* (async () => { for (;;) await 0 })()`:             "does not yield",
		`setTimeout(() => { for (;;) {} }); yield* sleep(1e6)`:    "does not yield",
		`try { yield* sleep(1e6) } finally { yield* sleep(1e6) }`: "clean-up takes too long",
	} {
		t.Run(code, func(t *testing.T) {
			t.Parallel()
			s := serve(t, `let calls = 0; export function* handle({ path }) { calls++; if (path === "/stuck") { `+code+` } return "call " + calls }`,
				overdueSoon, func(app *App, _ *httpd.Config) { app.Grace = time.Second })
			s.expect("/stuck", 504, "")
			s.hear(warning)
			s.expect("/", 200, "call 2")
		})
	}
}

func TestTheResponseDoesNotWaitForSpawnedTasks(t *testing.T) {
	s := serve(t, `export function* handle({ path }) {
		yield* spawn(function* () { try { yield* sleep(1e6) } finally { console.log("ended", path) } }, { daemon: path === "/daemon" });
		yield;
		return "sent";
	}`)
	s.expect("/daemon", 200, "sent")
	s.hear("ended /daemon")
	s.expect("/task", 200, "sent")
}

func TestARequestLeavesNothingInItsRuntime(t *testing.T) {
	app, program := newApp(t, `const lock = mutex();
	export async function handle() {
		const unused = sleep(0);
		await spawn(function* () { const never = sleep(1); yield* sleep(1e6) }, { daemon: true });
		await Promise.all([unused, mutex().lock(), lock.with(async () => {}), all([sleep(0)])]);
		clearTimeout(setTimeout(() => {}, 1e6));
		return "fine";
	}`, nil)
	must(t, app.Load(program))
	handler := app.NewHandler()
	aliveAfter := func(requests int) int64 {
		for range requests {
			handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil))
		}
		var memory goruntime.MemStats
		goruntime.GC()
		goruntime.ReadMemStats(&memory)
		return int64(memory.HeapAlloc)
	}
	before := aliveAfter(500)
	if grown := aliveAfter(5000) - before; grown > 200_000 {
		t.Errorf("5,000 requests have left %d bytes", grown)
	}
}

func TestRuntimesHaveTheirOwnVariablesAndRandomNumbers(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "meet")
	must(t, syscall.Mkfifo(fifo, 0o600))
	seed := uint64(7)
	// Opening a FIFO waits for its other end, so both requests must be running at once.
	s := serve(t, `let calls = 0; const fifo = param("fifo", "");
	export function* handle({ path }) {
		yield* exec(["sh", "-c", path === "/read" ? 'cat "$0"' : 'echo > "$0"', fifo]);
		return ++calls + " " + random();
	}`, func(app *App, config *httpd.Config) {
		config.Workers, app.Runtimes, app.Seed, app.Params = 2, 2, &seed, map[string]any{"fifo": fifo}
	})
	var reader sync.WaitGroup
	var first string
	reader.Go(func() { _, first = s.get("/read") })
	_, second := s.get("/write")
	reader.Wait()
	if first == second || !strings.HasPrefix(first, "1 0.") || !strings.HasPrefix(second, "1 0.") {
		t.Errorf("got %q and %q", first, second)
	}
}

func TestQueriesAreBoundAndATimeOutReturnsTheLease(t *testing.T) {
	t.Parallel()
	s := serve(t, `export function* handle({ path, query: { word } }) {
		if (path === "/endless") yield* query("with recursive n(i) as (select 1 union all select i+1 from n) select max(i) from n");
		if (path === "/wrong") try { yield* query("selec") } catch (error) { return error.name }
		return JSON.stringify(yield* query("select ? as word, ? + 1 as n, ? as absent", [word, 1, null], { simulate: { ms: 1, rows: [] } }));
	}`, overdueSoon, withSQLite(t, 1))
	s.expect("/endless", 504, "")
	s.expect("/wrong", 200, "QueryFailed")
	s.expect("/?word='+or+1", 200, `[{"word":"' or 1","n":2,"absent":null}]`)
}
