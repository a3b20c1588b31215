package module

import (
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/internal/taskfile"
)

func TestSpinWaitsForAChangeOfWhatWasRead(t *testing.T) {
	const later = `task(function* () { yield* sleep(5); yield* other.set(1); yield* sleep(5); `
	const cells = `const flag = shared(0), other = shared(0), list = shared([]), m = mutex(), link = channel(1); let rounds = 0;`
	checkPrints(t, []printCase{
		{"a cell", cells + `task(function* () { while (rounds++, !(yield* flag.get())) yield* spin(); say(rounds, now()) });` +
			later + `yield* flag.set(0); yield* flag.set(1) });`, "2 10"},
		{"a change before the spin", cells + `task(function* () { const seen = yield* flag.get(); yield* sleep(20); yield* spin(); say(seen, now()) });` +
			later + `yield* flag.set(1) });`, "0 20"},
		{"an object that changes in place", cells + `task(function* () { while (list.peek().length === 0) yield* spin(); say(now()) });` +
			later + `(yield* list.get()).push(1) });`, "10"},
		{"a write that is taken back", cells + `task(function* () {
			while ((yield* other.update((n) => n + 7), yield* other.update((n) => n - 7)) === 0) yield* spin(); say(now()) });` + later + `});`, "5"},
		{"a mutex", cells + `task(m.with(sleep(7))); task(function* () { while (!(yield* m.tryLock())) yield* spin(); say(now()) });`, "7"},
		{"a channel", cells + `task(function* () { let got; while ((got = yield* select([link.recv()], { default: "none" })).index < 0) {
			say(got.value); yield* spin() } say(got.value, now()) });` + later + `yield* link.send("a") });`, "none|a 10"},
		{"two async loops of one task", cells + `const read = async (cell) => await cell.get(), pause = async () => await spin();
			async function poll(cell) { while (rounds++, !(await read(cell))) await pause(); say(now()) }` +
			later + `yield* flag.set(1) }); await Promise.all([poll(flag), poll(other)]); say(rounds);`, "5|10|4"},
		{"a peek in async code", cells + later + `yield* flag.set(1) }); while (!flag.peek()) await spin(); say(now());`, "10"},
	})
}

func TestACrashRunsNoCleanUp(t *testing.T) {
	const killer = `task(function* () { yield* sleep(1); yield* crash(node); try { yield* join(node) } catch (e) { say(e.name) } yield* sleep(50); `
	checkPrints(t, []printCase{
		{"a lock stays held", `const m = mutex(), node = task(m.with(function* () { try { yield* sleep(5) } finally { say("no") } }));` +
			killer + `say(yield* m.tryLock()) });`, "Crashed|false"},
		{"children go, and the spawned stay", `function* child(word) { try { yield* sleep(5) } finally { say(word) } }
			const node = task(function* () { yield* spawn(child("spawned")); yield* timeout(9, all([child("no")])) });` + killer + `});`, "Crashed|spawned"},
		{"a select takes nothing more", `const link = channel(1), node = task(select([link.recv(), sleep(5)]));` +
			killer + `yield* link.send(1); say(yield* link.recv()) });`, "Crashed|1"},
		{"async code stops, and its call arrives", `const db = remote(async () => { await sleep(5); say("served") });
			const other = new Promise((go) => setTimeout(go, 9));
			const node = task(async () => { setTimeout(() => say("no"), 3); db().then(() => say("no"));
				void (async () => { await other; say("no") })(); void (async () => { await sleep(4); say("no") })();
				try { await sleep(5) } finally { say("no") } });` + killer + `});`, "Crashed|served"},
		{"of itself", `task(function* () { try { yield* crash(yield* taskId()) } finally { say("no") } });
			task(async () => { try { await Promise.all([crash(await taskId()), sleep(1)]) } finally { say("no") } });`, ""},
	})
}

func TestChecksThatCannotFailAreMistakes(t *testing.T) {
	for code, want := range map[string]string{
		`assert(ok())`:                        "a generator always counts as true",
		`assert(n)`:                           "a shared cell always counts as true",
		`assert(Promise.resolve(false))`:      "a promise always counts as true",
		`assert(n.get())`:                     "yield* get(",
		`assert(n >= 0)`:                      "n is a shared cell",
		`assert([n][0] + 1)`:                  "n is a shared cell",
		`assert(n != 3)`:                      "n is a shared cell",
		`assert(n !== -1)`:                    "n is a shared cell",
		`assert(!n || true)`:                  "n is a shared cell",
		`invariant(() => n)`:                  "gives a shared cell",
		`invariant(() => ok())`:               "gives a generator",
		`yield* until(() => n)`:               "gives a shared cell",
		`outcome(() => n)`:                    "add .peek()",
		`yield* spin()`:                       "has read nothing",
		`channel(1, "", { loose: 1 })`:        "no option loose",
		`channel(1, "", { lose: -1 })`:        "lose must be",
		`select([sleep(1)], { default: 0 })`:  "never waits",
		`select([sleep(1)], { otherwise: 0})`: "no option otherwise",
	} {
		source := everything() + "const n = shared(0, 'n'); function* ok() { return false } task(function* () {\n" + code + "; yield; });"
		if _, _, message := runSource(source, taskfile.Options{}); !strings.HasPrefix(message, "t.ts:2:") || !strings.Contains(message, want) {
			t.Errorf("%s gives %s", code, message)
		}
	}
	checkPrints(t, []printCase{{"another variable of the same name", `const n = shared(0); let maybe = shared(1); maybe = null;
		function f([n]) { return n === 1 } for (const n of [0]) if (!n && !maybe) say(f([1]), n.valueOf());`, "true 0"}})
}
