package module

import (
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/internal/taskfile"
)

func TestAsyncCodeAndTasksWorkTogether(t *testing.T) {
	checkPrints(t, []printCase{
		{"an awaited operation ends the turn", `
			for (const n of "ab") task(async () => { say(n, await taskId()); await taskId(); say(n); });`, "a 1|b 2|a|b"},
		{"operations belong to the task whose calls made them", `
			const m = mutex(); async function take() { await null; await m.lock(); return taskId(); }
			task(async () => { const [id] = await Promise.all([take(), sleep(5)]); await m.unlock(); say(id, now()); });`, "1 5"},
		{"several operations at once", `say(await Promise.race([sleep(9).then(() => "slow"), sleep(2).then(() => "quick")]), now())`, "quick 2"},
		{"a body ends without its losing operation", `
			await mutex().with(async () => { await Promise.race([sleep(9), sleep(2)]); }); say(now())`, "2"},
		{"yield* takes a promise", `task(function* () {
			say(yield* new Promise((r) => setTimeout(r, 5, "x")), now());
			try { yield* Promise.reject(new Error("no")); } catch (e) { say(e.message); } })`, "x 5|no"},
		{"await takes a generator", `function* g() { yield* sleep(3); return 7; } say(await g(), now())`, "7 3"},
		{"every body may be async", `
			const p = pool({ workers: 2 }), nap = async (ms) => { await sleep(ms); return ms; };
			say(await p.map([1, 2, 3], nap), await all([() => nap(1), nap(2)]), await join(await spawn(async () => 4)), now())`, "[ 1, 2, 3 ] [ 1, 2 ] 4 6"},
		{"a time-out rejects the pending operation", `
			await timeout(5, async () => { try { await sleep(9); } catch (e) { say(e.name); throw e; } finally { await sleep(1); } })
				.catch((e) => say(e.name, now()));`, "Cancelled|TimeoutError 6"},
		{"it rejects all of them, and a remote call", `
			const slow = remote(async () => { await sleep(9); say("done all the same"); });
			await timeout(5, async () => say((await Promise.allSettled([sleep(7), slow()])).map((s) => s.reason.name))).catch(() => say(now()));`,
			"[ 'Cancelled', 'Cancelled' ]|5|done all the same"},
		{"a cancel that finds nothing pending meets the next operation, but lets a lock go", `
			const m = mutex(); const t = await spawn(async () => {
				await m.lock(); try { await new Promise((r) => setTimeout(r, 5)); } finally { await m.unlock(); }
				await sleep(100); say("never"); });
			await sleep(1); await kill(t); await m.lock(); await join(t).catch((e) => say(e.name, now()));`, "Cancelled 5"},
		{"a cancelled generator cancels the async code that it called", `
			task(function* () { try { yield* timeout(2, function* () { yield* (async () => { await sleep(9); say("never"); })(); }); } catch { say(now()); } })`, "2"},
		{"tasks can be declared after an await", `await sleep(1); task(function* () { say("late"); })`, "late"},
		{"unref", `setTimeout(() => say("never"), 9).unref(); setInterval(() => say(now()), 2).unref(); setTimeout(() => {}, 5)`, "2|4"},
		{"a timer's number clears it", `clearTimeout(+setTimeout(() => say("never"), 1)); const t = setTimeout(() => say(now()), 5); await sleep(3); t.refresh()`, "8"},
		{"a short delay is 1 ms", `setTimeout(() => say(now()), 0); setImmediate(() => say(now())); setTimeout(() => say(now()), 2.9)`, "0|1|2"},
		{"a late handler in the same turn is in time", `const p = Promise.reject(1); await null; await p.catch(say)`, "1"},
		{"choose gives the first", `say(choose(["a", "b"]))`, "a"},
		{"a constant is not there before its line", `try { say(x); } catch (e) { say(e.name); } const x = 1;`, "ReferenceError"},
		{"names are the source's", `class A { static make = () => new A(); } const f = () => {}; say(A.make(), f.name)`, "A {} f"},
	})
}

func TestRemoteCopiesData(t *testing.T) {
	checkPrints(t, []printCase{
		{"there and back", `const kept = []; const db = remote({ put: (row) => void kept.push(row), get: () => kept[0] });
			const row = { tags: new Set([1]), at: new Date(0), deep: [{ n: 1 }] }; row.self = row;
			const put = db.put(row); row.deep[0].n++; await put; const back = await db.get(); back.tags.add(2);
			say(kept[0].deep[0].n, kept[0].tags.size, back.self === back, back.at instanceof Date)`, "1 1 true true"},
		{"errors, classes and functions come back as themselves", `class K {} const same = remote((x) => x);
			for (const x of [new K(), K, new Error(), say]) say((await same({ x })).x === x)`, "false|true|true|true"},
		{"methods of classes, and of parts", `class Db { #n = 0; name = "db"; users = { count: () => 3 }; add() { return ++this.#n; } }
			const db = remote(Object.freeze(new Db())); const { add } = db;
			say(db.name, await add(), db.users.count() instanceof Promise, "add" in db, db.then, (await (async () => db)()) === db)`, "db 1 true true undefined true"},
		{"an error is the caller's", `await remote(async () => { await sleep(4); throw new RangeError("no"); })().catch((e) => say(e.name, now()))`, "RangeError 4"},
	})
}

// Each is on line 2.
func TestAsyncFailuresNameTheLine(t *testing.T) {
	for _, c := range []struct{ source, verdict, want string }{
		{"\nPromise.reject(new Error('lost'));", "error", "a promise that nothing handles failed with Error: lost"},
		{"const p = (async () => {\nthrow 'text'; })(); await sleep(1); await p.catch(() => {});", "error", "nothing handles failed with 'text'"},
		{"\nglobalThis.Promise.reject(new Error('hidden'));", "error", "hidden"},
		{"setTimeout(() => {\nnull.x; });", "error", "a callback of setTimeout failed with TypeError"},
		{"queueMicrotask(() => {\nnull.x; });", "error", "TypeError"},
		{"process.nextTick(() => {\nnull.x; });", "error", "TypeError"},
		{"async function inner() { await sleep(1);\nnull.x; }\nasync function outer() { await Promise.all([inner()]); }\nawait outer();", "error",
			"\n  at inner (t.ts:2:6)\n  at async outer (t.ts:3:26)\n  at async main (t.ts:4:1)"},
		{"async function f() {\nawait timeout(1, sleep(5)); } await f();", "error", "main failed with TimeoutError"},
		{"async function f() {\nsleep(5); } await f();", "error", "write `await sleep(5)`"},
		{"const c = shared(1); await null;\nconsole.log(c.get() + 1);", "error", "write `await get(…)`"},
		{"function* g() {} async function f() {\ng(); } await f();", "error", "write `await g()`"},
		{"\ninvariant(async () => false);", "error", "a plain function"},
		{"\nfunction again() { queueMicrotask(again); } again();", "limit", "microtasks have followed each other"},
		{"\nsetInterval(() => {}, 5);", "limit", "this setInterval still keeps the run alive"},
		{"\nfunction f() { await 1; }", "compile", "add `async`"},
		{"\nremote({}, { fail: 1 });", "error", "did you mean fails?"},
		{"\nchoose([]);", "error", "at least one"},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Parallel()
			_, verdict, message := runSource(everything()+c.source, taskfile.Options{})
			if verdict != c.verdict || !strings.HasPrefix(message, "t.ts:2:") || !strings.Contains(message, c.want) {
				t.Errorf("%.90q\ngives %s: %s", c.source, verdict, message)
			}
		})
	}
}

func TestADeadlockNamesEachAwaitAndWhereItsPromiseWasMade(t *testing.T) {
	_, verdict, message := runSource(everything()+`
		const hang = remote(() => new Promise(() => {}));
		const { promise } = Promise.withResolvers();
		async function wait() { await promise; }
		hang();
		await wait();`, taskfile.Options{})
	want := "deadlock after 1 turn:\n  hang waits for a promise (t.ts:5)\n" +
		"  wait awaits a promise that was made at t.ts:3 (t.ts:4)\n  main awaits wait (t.ts:6)"
	if verdict != "deadlock" || message != want {
		t.Errorf("%s: %s", verdict, message)
	}
}

func TestAProgramMayEndAsAScriptOfNodeDoes(t *testing.T) {
	const imports = `import check from "node:assert"; import { remote } from "hocket"; const ping = remote(() => {});`
	for _, c := range []struct{ source, printed, verdict, message string }{
		{`setInterval(() => {}, 1); await ping(); try { process.exit(); } finally { console.log("never"); }`, "", "ok", ""},
		{`process.on("exit", (code) => console.log(code)); ping().then(() => process.exit(0)); ping().then(() => console.log(1))`, "0", "ok", ""},
		{`process.on("unhandledRejection", () => process.exit(1)); process.exit(0)`, "", "ok", ""},
		{`process.on("unhandledRejection", () => {}); Promise.reject(new Error("lost"))`, "", "error", "lost"},
		{`process.on("exit", () => check(false, "at the end")); await ping()`, "", "assert", "at the end"},
		{`await ping(); process.exitCode = 2`, "", "error", "gave up with process.exitCode = 2"},
		{`ping().then(() => check(false, "the cause")).catch(() => process.exit(1))`, "", "assert", "the cause"},
		{`ping().then(() => check(false, "the cause")).catch(() => process.exit(0))`, "", "assert", "the cause"},
	} {
		printed, verdict, message := runSource(imports+c.source, taskfile.Options{})
		if printed != c.printed || verdict != c.verdict || !strings.Contains(message, c.message) {
			t.Errorf("%s\nprinted %q, and gives %s: %s", c.source, printed, verdict, message)
		}
	}
}
