package scripted

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/hocket-dev/hocket/internal/serve/httpd"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

func withWorkers(workers int) func(*App, *httpd.Config) {
	return func(_ *App, config *httpd.Config) { config.Workers = workers }
}

func inEachModel(t *testing.T, test func(t *testing.T, model func(*App, *httpd.Config))) {
	for _, model := range httpd.Models {
		t.Run(string(model), func(t *testing.T) {
			t.Parallel()
			test(t, func(_ *App, config *httpd.Config) { config.Model = model })
		})
	}
}

func TestRequestsOverlapInOneCopyOfTheProgram(t *testing.T) {
	inEachModel(t, func(t *testing.T, model func(*App, *httpd.Config)) {
		// No request is answered before all of them have come.
		s := serve(t, `const items = [], everyone = Promise.withResolvers();
		export default { async fetch() {
			if (items.push(1) === 100) everyone.resolve();
			await everyone.promise;
			return new Response(String(items.length));
		} }`, model, withWorkers(1000))
		var clients sync.WaitGroup
		for range 100 {
			clients.Go(func() { s.expect("/", 200, "100") })
		}
		clients.Wait()
	})
}

func TestWorkersBoundTheOverlapAndATopLevelLockIsShared(t *testing.T) {
	s := serve(t, `const lock = mutex(); let inside = 0, most = 0, total = 0;
	export function* handle({ path }) {
		if (path === "/") return most + " " + total;
		most = Math.max(most, ++inside);
		yield* lock.with(function* () { const before = total; yield* sleep(2); total = before + 1 });
		inside--;
	}`, withWorkers(3))
	var clients sync.WaitGroup
	for range 30 {
		clients.Go(func() { s.expect("/add", 200, "") })
	}
	clients.Wait()
	var most, total int
	_, got := s.get("/")
	if _, err := fmt.Sscan(got, &most, &total); err != nil || most > 3 || total != 30 {
		t.Errorf("got %q", got)
	}
}

func TestARequestThatEndsBadlyLeavesTheOthersAlone(t *testing.T) {
	for name, c := range map[string]struct {
		code   string
		status int
	}{
		"it waits for a timer":  {`await new Promise((resolve) => setTimeout(resolve, 1e6))`, 504},
		"it waits in a lock":    {`await lock.with(() => new Promise(() => {}))`, 504},
		"it never ends a write": {`await transaction(async () => { await add(1); await new Promise(() => {}) })`, 504},
		"it loops in a write":   {`await lock.with(() => transaction(async () => { await add(1); for (;;) {} }))`, 504},
		"it recurses":           {`await lock.with(async () => { await add(0).then(() => query("delete from t")); (function f() { f() })() })`, 500},
		"it asserts":            {`try { state += "+"; assert(false) } finally { state = state.slice(0, -1) }`, 500},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// A stream has no time-out, so it is a request that is still under way afterwards.
			s := serve(t, ledger+`const lock = mutex(), done = Promise.withResolvers(); let state = "";
			export default { async fetch(request) {
				const path = new URL(request.url).pathname;
				if (path === "/bad") { `+c.code+` }
				if (path === "/done") return done.resolve(), new Response("");
				state = "kept";
				return new Response(async function* () {
					await done.promise;
					await lock.with(() => transaction(() => add(2)));
					yield state + await seen();
				}());
			} }`, overdueSoon, withSQLite(t, 2), func(app *App, _ *httpd.Config) { app.Grace = time.Second })
			bystander := s.open("/")
			s.expect("/bad", c.status, "")
			s.expect("/done", 200, "")
			bystander.expectRest("kept2")
		})
	}
}

func TestAReloadAndAStopLetBackgroundWorkFinish(t *testing.T) {
	t.Parallel()
	source := func(word string) string {
		return `setInterval(() => {}, 1);
		export default { fetch(request, env, context) {
			setTimeout(() => {}, 1e6);
			context.waitUntil(new Promise((resolve) => setTimeout(resolve, 300)).then(() => console.log("saved ` + word + `")));
			return new Response("` + word + `");
		} }`
	}
	var app *App
	s := serve(t, source("one"), func(own *App, _ *httpd.Config) { app, own.Grace = own, 10*time.Millisecond })
	s.expect("/", 200, "one")
	program, err := session.Compile("app.js", []byte(source("two")), compile.Options{Unguarded: true})
	must(t, err)
	must(t, app.Load(program))
	s.expect("/", 200, "two")
	app.Drain()
	if len(s.output) != 2 {
		t.Errorf("%d of 2 were saved", len(s.output))
	}
}

func TestAFailedTaskThatNobodyJoinsIsLogged(t *testing.T) {
	s := serve(t, `export function* handle() { yield* spawn(function* mail() { yield* sleep(1); throw new Error("no mail") }); return "sent" }`)
	s.expect("/", 200, "sent")
	s.hear("no mail")
}

func TestBusyRequestsDoNotHoldUpTimersOneByOne(t *testing.T) {
	s := serve(t, `export function* handle() {
		const seen = [];
		let rounds = 0;
		for (let i = 0; i < 100; i++) setTimeout(() => seen.push([i, rounds]), 5);
		for (; seen.length < 100; rounds++) yield;
		return String(seen[99][1] - seen[0][1] < 5 && seen.every(([i], at) => i === at));
	}`)
	s.expect("/", 200, "true")
}

func TestAnIntervalOutlastsItsError(t *testing.T) {
	s := serve(t, `let ticks = 0;
	const timer = setInterval(() => { if (++ticks === 2) clearInterval(timer); throw new Error("tick " + ticks) }, 1);
	export const handle = () => String(ticks)`)
	s.hear("tick 2")
	s.expect("/", 200, "2")
}
