package module

import (
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

const poolPrelude = `import {
  task, spawn, join, kill, sleep, all, timeout, now, random, mutex, pool, resources, arrivals, metric, query, loadTest,
} from "hocket";
const log = (...what) => console.log(...what, "@" + now());
function* failure(op) { try { yield* op; return "none"; } catch (error) { return error.name; } }
function* nap(ms) { try { yield* sleep(ms); return ms; } finally { yield* sleep(1); log("left", ms); } }
`

// runPooled runs body as a task, and gives what it printed, its warnings and its failure, a line each.
func runPooled(t *testing.T, body string, options taskfile.Options) string {
	t.Helper()
	top, body, hasTop := strings.Cut(body, "---")
	if !hasTop {
		top, body = "", top
	}
	program, err := compileSource("t.js", []byte(poolPrelude+top+"task(function* () {"+body+"});"), compile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	options.Stdout, options.Seed = &out, 1
	result := program.Run(options)
	for _, warning := range result.Warnings {
		out.WriteString("warning: " + warning.Message + "\n")
	}
	if result.Failure != nil {
		out.WriteString(result.Failure.Error())
	}
	return strings.ReplaceAll(strings.TrimSpace(out.String()), "\n", "; ")
}

// checkPooled wants exactly the given output, or its beginning if that ends in "…".
func checkPooled(t *testing.T, cases map[string][2]string) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			got := runPooled(t, c[0], taskfile.Options{})
			if start, open := strings.CutSuffix(c[1], "…"); got != c[1] && (!open || !strings.HasPrefix(got, start)) {
				t.Errorf("got  %s\nwant %s", got, c[1])
			}
		})
	}
}

func TestPools(t *testing.T) {
	checkPooled(t, map[string][2]string{
		"a pool has eight workers, and map keeps the order": {
			`log((yield* pool().map([9, 8, 7, 6, 5, 4, 3, 2, 20], function* (ms, i) { yield* sleep(ms); return i; })).join(""))`, "012345678 @22",
		},
		"map of nothing": {`log((yield* pool().map([], nap)).length)`, "0 @0"},
		"map feeds a short queue": {
			`const p = pool({ workers: 2, queue: 1 }); yield* p.map(Array(9).fill(10), sleep); log(p.stats().peakQueued)`, "1 @50",
		},
		"map fails after the rest have cleaned up, and starts no more": {
			`const p = pool({ workers: 2, queue: 1 });
			log(yield* failure(p.map([50, -1, 60, 70, 80], function* (ms) { if (ms < 0) { yield* sleep(5); null.x; } yield* nap(ms); })));
			const { failed, running, queued, blocked } = p.stats(); log(failed, running + queued + blocked)`, "left 50 @6; TypeError @6; 1 0 @6",
		},
		"map settles every kind of ending": {
			`const p = pool({ workers: 3, queue: 1, onFull: "reject", timeout: 20, queueTimeout: 3 });
			const ends = yield* p.map([5, 99, -1, 1, 1], function* (ms) { yield* sleep(Math.abs(ms * 2)); yield* sleep(2); return ms > 0 ? ms : null.x; }, { settle: true });
			log(ends.map((end) => end.ok ? end.value : end.error.name).join())`, "5,TimeoutError,TypeError,TimeoutError,PoolFull @20",
		},
		"map goes on past a blocked job that expires": {
			`log((yield* pool({ workers: 1, queue: 0, queueTimeout: 7 }).map([10, 1, 1], sleep, { settle: true })).map((end) => end.ok).join())`, "true,false,true @11",
		},
		"cancelling map cancels its jobs and no others": {
			`const p = pool({ workers: 2, queue: 1 }); const other = yield* p.submit(() => nap(30));
			log(yield* failure(timeout(10, p.map([100, 200, 300], nap)))); log(yield* join(other))`, "left 100 @11; TimeoutError @11; left 30 @31; 30 @31",
		},
		"a job's own time-out is a failure, not the pool's": {
			`const p = pool({ timeout: 50 }); yield* failure(join(yield* p.submit(timeout(5, sleep(9))))); log(p.stats().failed, p.stats().timedOut)`, "1 0 @5",
		},
		"a job that reaches its time-out is overdue": {`log(yield* failure(pool({ timeout: 10 }).map([10], sleep)))`, "TimeoutError @10"},
		"a time-out skips catch": {
			`log(yield* failure(join(yield* pool({ timeout: 5 }).submit(function* () { try { yield* nap(9); } catch { log("caught"); } }))))`, "left 9 @6; TimeoutError @6",
		},
		"a killed job that never ran gives its worker back": {
			`const p = pool({ workers: 1 }); const first = yield* p.submit(sleep(5)), second = yield* p.submit(() => nap(7));
			yield* p.submit(() => nap(1)); yield* kill(second); yield* p.drain(); log(yield* failure(join(second)))`, "left 1 @7; Cancelled @7",
		},
		"drain never throws, but an error that nobody joins fails the run": {
			`const p = pool(); yield* p.submit(function* boom() { throw new Error("x"); }); yield* p.drain(); log("drained")`, "drained @0; t.js:7:…",
		},
		"a nested submit on a full pool is a deadlock with names": {
			`const p = pool({ workers: 1, queue: 0, name: "p" }); yield* p.submit(function* outer() { yield* p.submit(sleep(1)); })`,
			"deadlock after 3 turns:;   outer 2 waits for room in p (t.js:7)",
		},
		"a retry needs a function": {
			`try { yield* pool({ attempts: 2 }).submit(nap(1)); } catch (error) { log(/pass a function/.test(error.message)); }`, "true @0",
		},
		"options are checked": {
			`for (const o of [{ workers: 0 }, { worker: 2 }, { onFull: "drop" }, { timeout: 0 }, { queue: 1.5 }]) try { pool(o); } catch (e) { console.log(e.name); }`,
			"TypeError; TypeError; TypeError; TypeError; TypeError",
		},
		"a lease comes back after an error and a cancel, and a cancelled wait takes none": {
			`const r = resources(["only"]);
			yield* failure(r.with(function* () { null.x; }));
			yield* all([failure(timeout(5, r.with(() => nap(99)))), failure(timeout(2, r.with(() => nap(98))))]);
			log(yield* r.with(function* (item) { return item; }))`, "left 99 @6; only @6",
		},
		"arrivals are Poisson, and do not wait for their tasks": {
			`const times = []; yield* arrivals({ perSecond: 50, count: 2000 }, function* (i) { times[i] = now(); yield* sleep(1e6); });
			const gaps = times.slice(1).map((at, i) => at - times[i]), long = gaps.filter((gap) => gap > 20).length / 2000;
			console.log(times.length, Math.abs(now() / 40000 - 1) < 0.07, Math.abs(long - 0.368) < 0.03)`, "2000 true true",
		},
		"a simulated query holds one of eight connections": {
			`const rows = yield* all(Array.from({ length: 9 }, () => query("select ?", [1], { simulate: { ms: 10, rows: [{ n: 1 }] } })));
			log(rows[8][0].n, (yield* query("select 1")).length)`, "1 0 @21",
		},
		"a metric must be a number": {`try { metric("m", NaN); } catch (error) { log(error.name); }`, "TypeError @0"},
	})
}

func TestLoadTests(t *testing.T) {
	const costs = `costs: { read: 1, write: 2, handOff: 4 }`
	checkPooled(t, map[string][2]string{
		"each model pays its own costs": {
			`for (const model of ["reactor", "proactor", "leader-follower"]) {
				const { wait, response } = yield* loadTest(() => sleep(100), { model, perSecond: 0.001, count: 5, ` + costs + ` });
				console.log(Math.round(wait.p50), Math.round(response.p50));
			}`, "4 107; 5 111; 0 103",
		},
		"each model has its own ceiling": {
			// The loop allows 1000/4 and 1000/11 a second, and four workers 4000/(5+3).
			`for (const model of ["reactor", "proactor", "leader-follower"]) {
				const test = yield* loadTest(() => sleep(5), { model, workers: 4, perSecond: 2000, count: 600, ` + costs + ` });
				console.log(Math.round(test.throughput / 10) * 10, test.unstable);
			}`, "250 true; 90 true; 500 true",
		},
		"every request is accounted for": {
			`const t = yield* loadTest(function* ({ path }) { yield* sleep(path === "/slow" ? 99 : 5); return { status: path === "/bad" ? 503 : 404 }; },
				{ perSecond: 200, count: 300, workers: 2, queue: 1, timeout: 20, request: (i) => ["/", "/slow", { path: "/bad" }][i % 3] });
			console.log(t.completed + t.rejected + t.timedOut + t.errors, Math.min(t.completed, t.rejected, t.timedOut, t.errors) > 20)`, "300 true",
		},
		"a request has every field": {
			`yield* loadTest((r) => console.log(JSON.stringify(r)), { perSecond: 1, count: 1, request: () => ({ method: "PUT" }) })`,
			`{"method":"PUT","path":"/","query":{},"headers":{},"body":"","address":"127.0.0.1"}`,
		},
		"side by side, each test has its own connections, also in a handler's children": {
			`
			const one = function* () { yield* all([query("", [], { simulate: { ms: 10 } })]); };
			const tests = yield* all([1, 3].map((connections) => loadTest(one, { connections, perSecond: 9000, count: 300 })));
			console.log(tests.map((test) => Math.round(test.throughput / 10) * 10).join())`, "100,300",
		},
		"a handler's error is counted and shown": {
			`console.log((yield* loadTest(function* () { throw new Error("oops"); }, { perSecond: 9, count: 3 })).errors)`,
			"3; warning: loadTest counted 3 errors; the first was Error: oops",
		},
		"an error in request ends the test": {
			`log(yield* failure(loadTest(() => sleep(1e5), { perSecond: 1e12, count: 9, request: (i) => i < 2 ? "/" : null.x })))`, "TypeError @0",
		},
		"a cancelled test leaves nothing running": {
			`log(yield* failure(timeout(50, loadTest(() => sleep(1e5), { perSecond: 900, count: 999, ` + costs + ` }))))`, "TimeoutError @50",
		},
		"a lock from the top level gets a warning": {
			`const lock = mutex("lock"); --- yield* loadTest(() => lock.with(sleep(1)), { perSecond: 9, count: 3 })`, "warning: the handler uses lock from the top level…",
		},
		"no requests": {`console.log((yield* loadTest(() => "", { perSecond: 1, count: 0 })).response.p99)`, "0"},
	})
}

func TestARealRunNeverSimulatesAPartThatItLacks(t *testing.T) {
	for call, want := range map[string]string{
		`query("a")`: "no database", `listen(0)`: "no sockets", `exec("ls", { simulate: { ms: 1 } })`: "no processes",
	} {
		_, _, message := runSource(everything()+"task(() => "+call+")", taskfile.Options{Real: new(taskfile.Outside)})
		if !strings.Contains(message, want) {
			t.Errorf("%s: %s", call, message)
		}
	}
}
