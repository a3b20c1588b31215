package host

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/system/poll"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

// runOn runs body as one task, on h or else simulated, and returns what it printed and any failure.
func runOn(t *testing.T, h *Host, body string) string {
	t.Helper()
	program, err := session.Compile("test.ts", []byte(`
		import { all, connect, exec, join, kill, listen, mutex, now, race, sleep, spawn, task, timeout } from "hocket";
		function* attempt(op) { try { return yield* op; } catch (e) { return e.name; } }
		function* pair() {
			const listener = yield* listen(0);
			return [yield* connect(listener.port), yield* listener.accept(), listener];
		}
		function* readAll(socket) {
			let text = "";
			for (let part; (part = yield* socket.read()) !== undefined; ) text += part;
			return text;
		}
		task(function* () {`+body+`});`), compile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var printed strings.Builder
	options := taskfile.Options{Stdout: &printed}
	if h != nil {
		defer h.Close()
		options.Real = h.Outside()
	}
	if failure := program.Run(options).Failure; failure != nil {
		printed.WriteString(string(failure.Kind) + ": " + failure.Message)
	}
	return strings.TrimSpace(printed.String())
}

func TestProgramsRunTheSameOnEveryHost(t *testing.T) {
	for name, c := range map[string]struct{ body, want string }{
		"big text keeps its characters": {`
			const [a, b] = yield* pair(), text = "é🙂x".repeat(1e6);
			const [, got] = yield* all([function* () { yield* a.write(text); yield* a.close(); }, readAll(b)]);
			console.log(got === text);`, "true"},
		"socket errors": {`
			const [a, b, listener] = yield* pair();
			console.log(yield* attempt(listen(listener.port)));
			const waiting = [yield* spawn(attempt(listener.accept())), yield* spawn(a.read())];
			yield* listener.close();
			yield* a.close();
			yield* a.close();
			console.log(yield* join(waiting[0]), yield* join(waiting[1]), yield* b.read(), yield* attempt(a.write("x")));
			console.log(yield* attempt(connect(1)));`, "AddressInUse\nClosed undefined undefined Closed\nConnectionRefused"},
		"a cancelled wait takes nothing": {`
			const [a, b, listener] = yield* pair();
			console.log(yield* attempt(timeout(1, b.read())), yield* attempt(timeout(1, listener.accept())));
			yield* a.write("kept");
			yield* kill(yield* spawn(b.read()));
			const second = yield* connect(listener.port);
			yield* kill(yield* spawn(listener.accept()));
			yield* second.write("too");
			console.log(yield* b.read(), yield* (yield* listener.accept()).read());`, "TimeoutError TimeoutError\nkept too"},
		"a busy task does not starve sockets": {`
			const [a, b] = yield* pair();
			let got;
			yield* spawn(function* () { got = yield* b.read(); });
			yield* a.write("news");
			while (!got) yield;
			console.log(got);`, "news"},
		"exec gives output": {`
			console.log(JSON.stringify(yield* exec(["tr", "a-z", "A-Z"], { stdin: "é $x", simulate: { stdout: "é $X" } })));
			console.log((yield* exec("echo $A $PWD", { cwd: "/", env: { A: 1 }, simulate: { stdout: "1 /\n" } })).stdout);`,
			`{"code":0,"stdout":"é $X","stderr":""}` + "\n1 /"},
		"exec fails": {`
			const simulate = { code: 3, stderr: "why\n" };
			console.log((yield* exec(["no-such-program"], { check: false, simulate: { code: 127 } })).code);
			try { yield* exec("echo why >&2; exit 3", { simulate }); } catch (e) { console.log(e.name, e.code, e.message); }`,
			"127\nExecFailed 3 `echo why >&2; exit 3` exited with status 3: why"},
		"exec times out": {`console.log(yield* attempt(exec(["sleep", 600], { timeout: 5, simulate: { ms: 600e3 } })));`, "TimeoutError"},
		"time passes":    {`yield* sleep(5); console.log(now() >= 5);`, "true"},
		"a deadlock is found": {`
			yield* pair();
			const lock = mutex();
			yield* lock.lock();
			yield* join(yield* spawn(lock.lock()));`, "deadlock"},
	} {
		portable := New()
		portable.newPoller = poll.NewPortable
		for kind, h := range map[string]*Host{"simulated": nil, "real": New(), "portable": portable} {
			t.Run(name+"/"+kind, func(t *testing.T) {
				t.Parallel()
				if got := runOn(t, h, c.body); got != c.want && !strings.HasPrefix(got, c.want+":") {
					t.Errorf("got %q, want %q", got, c.want)
				}
			})
		}
	}
}

func TestExecMistakes(t *testing.T) {
	for body, want := range map[string]string{
		`yield* exec("ls")`:                        "needs `simulate`",
		`yield* exec([], { simulate: {} })`:        "command must be a program",
		`yield* exec("ls", { simulte: {} })`:       "no option simulte",
		`yield* exec(["a\0"], { simulate: {} })`:   "free of NUL",
		`yield* exec("ls", { env: { "a=": "" } })`: "names of variables",
	} {
		if got := runOn(t, nil, body); !strings.Contains(got, want) {
			t.Errorf("%s: %q", body, got)
		}
	}
	for body, want := range map[string]string{`yield* exec(["yes"])`: "more than 64 MiB", `yield* exec("ls", { cwd: "/no/such" })`: "no folder /no/such"} {
		if got := runOn(t, New(), body); !strings.Contains(got, want) {
			t.Errorf("%s: %q", body, got)
		}
	}
}

func TestACancelledExecIsGoneBeforeRaceReturns(t *testing.T) {
	got := runOn(t, New(), `
		const cwd = `+strconv.Quote(t.TempDir())+`;
		yield* exec("mkfifo ready", { cwd });
		const child = (yield* race([exec("sleep 600 & echo $! > ready; wait", { cwd }), exec("cat ready", { cwd })])).stdout;
		console.log((yield* exec("kill -0 " + child, { check: false })).code);`)
	if got != "1" {
		t.Errorf("kill -0 gave %q", got)
	}
}

// countingPoller counts how often the host wakes.
type countingPoller struct {
	poll.Poller
	waits *int
}

func (p countingPoller) Wait(events []poll.Event, deadline time.Time) (int, error) {
	*p.waits++
	return p.Poller.Wait(events, deadline)
}

func TestAnIdleHostSleeps(t *testing.T) {
	h, waits := New(), 0
	h.newPoller = func() (poll.Poller, error) {
		poller, err := poll.New()
		return countingPoller{poller, &waits}, err
	}
	got := runOn(t, h, `
		const [a, , listener] = yield* pair();
		yield* a.close();
		yield* race([listener.accept(), sleep(200)]);`)
	if got != "" || waits > 20 {
		t.Errorf("%q after %d waits", got, waits)
	}
}

func TestCloseEndsWhatAFailedRunLeft(t *testing.T) {
	dir := t.TempDir()
	h := New()
	got := runOn(t, h, `
		const cwd = `+strconv.Quote(dir)+`;
		yield* listen(0);
		yield* exec("mkfifo ready", { cwd });
		yield* spawn(exec("echo $$ > pid; echo > ready; exec sleep 600", { cwd }), { daemon: true });
		yield* exec("cat ready; exit 1", { cwd });`)
	text, _ := os.ReadFile(dir + "/pid")
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if !strings.Contains(got, "ExecFailed") || err != nil || syscall.Kill(pid, 0) == nil || len(h.sockets) > 0 {
		t.Errorf("%q; process %d, %v; %d sockets", got, pid, err, len(h.sockets))
	}
}
