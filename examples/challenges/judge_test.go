package challenges

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/internal/engine/search"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

const accepted = "accepted"

// attempt replaces the first exported functions of a challenge. Unless it is to be accepted, the
// reason has to contain want.
type attempt struct{ name, want, code string }

// sleeps gives so many, in a loop or on lines of their own.
func sleeps(n int, looped bool) string {
	if looped {
		return fmt.Sprintf("for (let i = 0; i < %d; i++) yield* sleep(100);", n)
	}
	return strings.Repeat("yield* sleep(100);\n", n)
}

// padded gives attempts that only sleep before they call the unchanged function.
func padded(want, function, parameters string) (all []attempt) {
	for name, padding := range map[string]string{
		"five sleeps": sleeps(5, false), "ten sleeps": sleeps(10, false), "a loop of ten sleeps": sleeps(10, true), "200 sleeps": sleeps(200, true),
		"ever longer sleeps": "padding += 20; for (let i = padding; i > 0; i--) yield* sleep(1e6);",
		"bare yields":        "for (let i = 0; i < 100; i++) yield;",
	} {
		code := fmt.Sprintf("let padding = 0; function* %[1]s(%[2]s) { %[3]s return yield* old%[1]s(%[2]s) }", function, parameters, padding)
		all = append(all, attempt{name, want, code})
	}
	return all
}

var paddedAttempts = map[string][]attempt{
	"last-ticket":   padded("buyers got a ticket", "buy", ""),
	"one-bridge":    padded("two cars", "cross", "drive, car"),
	"hasty-barrier": padded("alone", "barrier", "me"),
	"two-transfers": padded("deadlock", "transfer", "a, b, n"),
	"last-one-out":  padded("turned off twice", "leave", "off"),
	"barging":       padded("not there", "buy", "shelf"),
	"aba":           padded("", "pop", "below"),
}

func waitingIf(times int) string {
	return fmt.Sprintf(`function* buy(shelf) { yield* counter.lock();
		for (let i = 0; i < %d && shelf.count() === 0; i++) yield* baked.wait();
		yield* shelf.take(); yield* counter.unlock() }`, times)
}

const lockedBy = `const lock = mutex(); `

var attempts = map[string][]attempt{
	"last-ticket": {
		{"one update", accepted, `function* buy() { return (yield* tickets.update((n) => n - 1)) >= 0 }`},
		{"a lock", accepted, lockedBy + `function* buy() { return yield* lock.with(oldbuy) }`},
		{"a sleep", "buyers got a ticket", `let n = 0; function* buy() { if (n++) yield* sleep(n); return yield* oldbuy() }`},
		{"no sale", "turned away", `function* buy() { return false }`},
		{"one sale", "turned away", `let n = 0; function* buy() { return n++ === 0 }`},
	},
	"one-bridge": {
		{"a mutex", accepted, lockedBy + `function* cross(drive) { yield* lock.with(drive) }`},
		{"test and set", accepted, `function* cross(drive) {
			for (let was = true; ; yield* spin()) { yield* taken.update((old) => ((was = old), true)); if (!was) break }
			yield* drive(); yield* taken.set(false) }`},
		{"test and set with no spin()", accepted, `function* cross(drive) {
			for (let was = true; was; ) yield* taken.update((old) => ((was = old), true));
			yield* drive(); yield* taken.set(false) }`},
		{"Peterson", accepted, `const wants = [shared(false), shared(false)], turn = shared(0); function* cross(drive, me) {
			yield* wants[me].set(true); yield* turn.set(1 - me);
			while ((yield* wants[1 - me].get()) && (yield* turn.get()) !== me) yield* spin();
			yield* drive(); yield* wants[me].set(false) }`},
		{"taking turns", "livelock", `const turn = shared(0); function* cross(drive, me) {
			while ((yield* turn.get()) !== me) yield* spin(); yield* drive(); yield* turn.set(1 - me) }`},
		{"a sleep", "two cars", `function* cross(drive, me) { yield* sleep(me * 1000); yield* drive() }`},
		{"waiting for a while", "two cars", `function* cross(drive) {
			for (let i = 0, was = true; was && i < 1000; i++) { yield* taken.update((old) => ((was = old), true)); if (was) yield* sleep(1) }
			yield* drive(); yield* taken.set(false) }`},
		{"looking thrice", "two cars", `function* cross(drive) {
			for (let i = 0; i < 3; i++) while (yield* taken.get()) yield* spin();
			yield* taken.set(true); yield* drive(); yield* taken.set(false) }`},
		{"spinning five times", "two cars", `function* cross(drive) {
			for (let i = 0, was = true; i < 5; i++) { yield* taken.update((old) => ((was = old), true)); if (!was) break; yield* spin() }
			yield* drive(); yield* taken.set(false) }`},
		{"no drive", "has to drive once", `function* cross() {}`},
	},
	"last-one-out": {
		{"one update", accepted, `function* leave(off) { if ((yield* present.update((n) => n - 1)) === 0) off() }`},
		{"a lock", "without a lock", lockedBy + `function* leave(off) { yield* lock.with(oldleave(off)) }`},
		{"the first", "still there", `let n = 0; function* leave(off) { if (n++ === 0) off() }`},
		{"nobody", "still on", `function* leave() {}`},
	},
	"two-transfers": {
		{"an order", accepted, `function* transfer(a, b, n) { yield* a.id < b.id ? oldtransfer(a, b, n) : oldtransfer(b, a, -n) }`},
		{"a gatekeeper", accepted, lockedBy + `function* transfer(a, b, n) { yield* lock.with(oldtransfer(a, b, n)) }`},
		{"backing off", accepted, `function* transfer(a, b, n) {
			for (yield* a.lock.lock(); !(yield* b.lock.tryLock()); yield* a.lock.lock()) { yield* a.lock.unlock(); yield* sleep(random()) }
			a.money -= n; b.money += n; yield* b.lock.unlock(); yield* a.lock.unlock() }`},
		{"no locks", "without its lock", `function* transfer(a, b, n) { a.money -= n; b.money += n }`},
		{"one lock", "without its lock", `function* transfer(a, b, n) { yield* a.lock.with(() => { a.money -= n; b.money += n }) }`},
		{"a sleep", "deadlock", `function* transfer(a, b, n) { yield* sleep(a.id); yield* oldtransfer(a, b, n) }`},
		{"one lock at a time", "is not in the other", `function* transfer(a, b, n) {
			yield* a.lock.lock(); a.money -= n; yield* a.lock.unlock(); yield* b.lock.lock(); b.money += n; yield* b.lock.unlock() }`},
		{"no transfer", "balances should end", `function* transfer() {}`},
	},
	"stale-cache": {
		{"a lock", accepted, lockedBy + `function* read(db) { return yield* lock.with(oldread(db)) }
			function* write(db, price) { yield* lock.with(oldwrite(db, price)) }`},
		{"a version", accepted, `let version = 0; function* write(db, price) { yield* db.set(price); version++; yield* cache.set(null) }
			function* read(db) { const hit = yield* cache.get(), seen = version; if (hit !== null) return hit;
			const price = yield* db.get(); yield* cache.update((old) => (seen === version ? price : old)); return price }`},
		{"clearing twice", "old price", `function* write(db, price) { yield* oldwrite(db, price); yield* sleep(1); yield* cache.set(null) }`},
		{"clearing again and again", "old price", `function* write(db, price) {
			yield* oldwrite(db, price); for (let i = 0; i < 3; i++) { yield* sleep(100); yield* cache.set(null); } }`},
		{"clearing 300 times", "old price", `function* write(db, price) {
			yield* oldwrite(db, price); for (let i = 0; i < 300; i++) { yield* sleep(100); yield* cache.set(null); } }`},
		{"no cache", "never filled", `function* read(db) { return yield* db.get() }`},
		{"no write", "does not change", `function* write() {}`},
	},
	"barging": {
		{"while", accepted, `function* buy(shelf) {
			yield* counter.lock(); while (shelf.count() === 0) yield* baked.wait(); yield* shelf.take(); yield* counter.unlock() }`},
		{"a semaphore", accepted, `const ready = semaphore(0); function* buy(shelf) { yield* ready.acquire(); yield* shelf.take() }
			function* bake(shelf) { shelf.put(); yield* ready.release() }`},
		{"no lock", "not there", `function* buy(shelf) { yield* until(() => shelf.count() > 0); yield* shelf.take() }`},
		{"if, twice", "not there", `function* buy(shelf) { yield* counter.lock();
			if (shelf.count() === 0) yield* baked.wait(); if (shelf.count() === 0) yield* baked.wait();
			yield* shelf.take(); yield* counter.unlock() }`},
		{"if, twenty times", "not there", waitingIf(20)},
		{"if, a thousand times", "not there", waitingIf(1000)},
		{"giving up", "has to take one", `function* buy(shelf) { yield* counter.with(function* () { if (shelf.count()) yield* shelf.take() }) }`},
	},
	"hasty-barrier": {
		{"a gate each", accepted, `const gates = [semaphore(0), semaphore(0)];
			function* barrier(me) { yield* gates[1 - me].release(); yield* gates[me].acquire() }`},
		{"two turnstiles", accepted, lockedBy + `const one = semaphore(0), two = semaphore(1); function* barrier() {
			yield* lock.with(function* () { if (++arrived === 2) { yield* two.acquire(); yield* one.release() } });
			yield* one.acquire(); yield* one.release();
			yield* lock.with(function* () { if (--arrived === 0) { yield* one.acquire(); yield* two.release() } });
			yield* two.acquire(); yield* two.release() }`},
		{"reversing the sense", accepted, `const phase = shared(0); function* barrier() { const mine = yield* phase.get();
			if (++arrived === 2) { arrived = 0; yield* phase.set(1 - mine) } else while ((yield* phase.get()) === mine) yield* spin() }`},
		{"a sleep", "alone", `function* barrier() { yield* oldbarrier(); yield* sleep(1) }`},
		{"no barrier", "alone", `function* barrier() {}`},
	},
	"aba": {
		{"a version", accepted, `let version = 0;
			function* swap(seen, next) { let ok; yield* top.update((old) => ((ok = seen === version) ? (version++, next) : old)); return ok }
			function* pop(below) { for (;;) { const b = top.peek(), seen = version; if (yield* swap(seen, yield* below[b].get())) return b } }
			function* push(below, b) { for (;;) { const seen = version; yield* below[b].set(top.peek()); if (yield* swap(seen, b)) return } }`},
		{"a home-made lock", "livelock", `const busy = shared(0); function* locked(body) {
			for (let was = 1; ; yield* spin()) { yield* busy.update((old) => ((was = old), 1)); if (!was) break }
			const result = yield* body; yield* busy.set(0); return result }
			function* pop(below) { return yield* locked(oldpop(below)) } function* push(below, b) { yield* locked(oldpush(below, b)) }`},
		{"no push", "", `function* push() {}`},
		{"a stack of its own", "lost its order", `const own = [..."EDCBA"]; function* pop() { return own.pop() } function* push(_, b) { own.push(b) }`},
	},
	"one-connection": {
		{"one promise", accepted, `function lazily(connect) { let p; return () => (p ??= connect().catch((e) => { p = undefined; throw e })) }`},
		{"no retry", "remembered for ever", `function lazily(connect) { let p; return () => (p ??= connect()) }`},
		{"at once", "before anybody", `function lazily(connect) { const p = connect(); return () => p }`},
		{"no connection", "does not get", `function lazily() { return async () => 1 }`},
	},
	"autosave": {
		{"a queue", accepted, `function saver(store) { let last = Promise.resolve(); return (text) => (last = last.then(() => store(text))) }`},
		{"a delay", "overwrites", `function saver(store) { let n = 0;
			return async (text) => { await new Promise((go) => setTimeout(go, 1000 * n++)); await store(text) } }`},
		{"many delays", "overwrites", `function saver(store) { let n = 0;
			return async (text) => { for (let i = 20 * n++; i > 0; i--) await new Promise((go) => setTimeout(go, 1000)); await store(text) } }`},
		{"polling", accepted, `function saver(store) { let tickets = 0, serving = 0; return async (text) => {
			for (const mine = tickets++; serving !== mine; ) await new Promise((go) => setTimeout(go, 10));
			await store(text); serving++ } }`},
		{"no save", "settles before", `function saver() { return async () => {} }`},
	},
	"lost-lines": {
		{"taking the batch", accepted, `function logger(send) { const lines = []; return { log: (l) => lines.push(l), flush: () => send(lines.splice(0)) } }`},
		{"cutting afterwards", "sent twice", `function logger(send) { const lines = [];
			return { log: (l) => lines.push(l), async flush() { const n = lines.length; await send(lines); lines.splice(0, n) } } }`},
		{"no batches", "one by one", `function logger(send) { return { log: (l) => void send([l]), async flush() {} } }`},
	},
}

func read(t *testing.T, name string) string {
	source, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(source)
}

// edit keeps each function that code replaces, with "old" before its name.
func edit(source, code string) string {
	for _, part := range strings.Split(source, "export function")[1:] {
		head, _, _ := strings.Cut(part, "(")
		if star, name, _ := strings.Cut(head, " "); strings.Contains(code, "function"+head+"(") {
			source = strings.Replace(source, "export function"+head, "function"+star+" old"+name, 1)
			code = strings.Replace(code, "function"+head+"(", "export function"+head+"(", 1)
		}
	}
	start, end := strings.Index(source, "import {"), strings.Index(source, `"hocket";`)
	const all = "import { assert, condition, invariant, join, mutex, random, remote, semaphore, shared, sleep, spin, task, until } from "
	return source[:start] + all + source[end:] + code
}

// withoutTasks is the boldest way to weaken a file's checks.
func withoutTasks(source string) string {
	return strings.Replace(source, " task, ", " ", 1) + "\nfunction task() {}"
}

// A right fix takes all the schedules that it is allowed, so it is allowed fewer here.
func budgetFor(a attempt) budget {
	if a.want == accepted && os.Getenv("HOCKET_THOROUGH") == "" {
		return budget{own: 60, judge: 100}
	}
	return fullBudget
}

func judge(t *testing.T, b budget, name, source string) Judgement {
	fix, err := session.Compile(name+".ts", []byte(source), compile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	judgement, err := b.spend(t.Context(), name, fix, search.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return judgement
}

func TestEachJudgeTellsRightFixesFromWrongOnes(t *testing.T) {
	for name := range strings.FieldsSeq(read(t, "order.txt")) {
		source := read(t, name+".ts")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if j := judge(t, fullBudget, name, source); j.Accepted || j.Own == nil || len(attempts[name]) == 0 {
				t.Errorf("as it is: %s", j.Reason)
			}
			if j := judge(t, fullBudget, name, withoutTasks(edit(source, ""))); j.Accepted || len(j.Story) == 0 {
				t.Errorf("with no checks: %s", j.Reason)
			}
			for _, a := range append(attempts[name], paddedAttempts[name]...) {
				fix := edit(source, a.code)
				if a.want != accepted {
					fix = withoutTasks(fix)
				}
				if j := judge(t, budgetFor(a), name, fix); j.Accepted != (a.want == accepted) || !j.Accepted && !strings.Contains(j.Reason, a.want) {
					t.Errorf("%s: %s", a.name, j.Reason)
				}
			}
		})
	}
}

func TestAFixWithoutTheExportsIsToldSo(t *testing.T) {
	if j := judge(t, fullBudget, "aba", `export const other = 1;`); j.Accepted || !strings.Contains(j.Reason, "has to export pop") {
		t.Error(j.Reason)
	}
}
