package search_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/internal/engine/search"
)

const clientImports = `import { assert, mockFetch, mutex, outcome, remote, sleep, task } from "hocket";` + "\n"

func TestClientsThatShareNothingTakeOneSchedule(t *testing.T) {
	const store = `const keys = [..."abcdefgh"], rows = new Map();
		const db = remote({ rows: { async get(key) { return rows.get(key); }, set: (key, row) => void rows.set(key, row) } });`
	for name, source := range map[string]string{
		"keys that are new": store + `await Promise.all(keys.map(async (key) => db.rows.set(key, ((await db.rows.get(key)) ?? 0) + 1)));
			assert(keys.every((key) => rows.get(key) === 1));`,
		"joins within joins": store + `await Promise.allSettled(keys.map(async (key) => {
				await Promise.all([db.rows.set(key + 1, { n: [1] }), db.rows.set(key + 2, { n: [2] })]);
				const { n } = await db.rows.get(key + 1); assert(n[0] === 1); }));`,
		"tasks, and a deep check": `import check from "node:assert";` + store + `for (const key of keys) task(() => db.rows.set(key, 0));
			outcome(() => check.deepEqual(rows, new Map(keys.map((key) => [key, 0]))));`,
		"fetch": store + `mockFetch(async (request) => Response.json(rows.set(new URL(request.url).pathname, await request.json()) && 1));
			await Promise.all(keys.map(async (key) => assert(await (await fetch("http://a/" + key, { method: "PUT", body: "2" })).json())));`,
		"an ordered service": `const rows = {}, add = remote((key) => (rows[key] = 1), { ordered: true });
			await Promise.all([..."abcdefgh"].map(async (key) => { await add(key); await add(key); }));`,
		"entities": `class Row { #n = 0; get n() { return this.#n; } add() { this.#n++; } }
			const rows = new Map([..."abcdefgh"].map((key) => [key, new Row()])), db = remote({ get: (key) => rows.get(key), put: (key, row) => void rows.set(key, row) });
			await Promise.all([..."abcdefgh"].map(async (key) => { const row = await db.get(key); row.add(); await db.put(key, row); }));`,
		"generators": `const counts = new Int32Array(8);
			for (let i = 0; i < 8; i++) task(function* () { const seen = counts[i]; yield; counts[i] = seen + 1; });`,
	} {
		report := explore(t, compiled(t, clientImports+source), search.Options{Reduce: true, Schedules: 50})
		if report.Verdict != search.Pass || report.Schedules != 1 {
			t.Errorf("%s: %s", name, report.Message)
		}
	}
}

// In each of these, one of the reduction's guesses is wrong.
func TestReductionFindsOutWhenAnOrderMatters(t *testing.T) {
	const head = `const trip = remote(() => 0), run = remote((code) => code()); let x = 0, y = 0, seen; outcome(() => seen);`
	for name, source := range map[string]string{
		"keys that are listed": `const o = {}; await Promise.all([..."abc"].map((key) => run(() => (o[key] = 1)))); seen = Object.keys(o);`,
		"a turn between a member and the sequel": `run(() => { y = x; });
			await Promise.all([trip().then(() => { x = 1; }), trip()]); x = 2; await sleep(1); seen = y;`,
		"a turn between the other member and the sequel": `run(() => { y = x; });
			await Promise.all([trip(), trip().then(() => { x = 1; })]); x = 2; await sleep(1); seen = y;`,
		"a member that goes on": `const first = trip(); first.then(async () => { for (let i = 0; i < 9; i++) await 0; x = 1; });
			await Promise.all([first, trip()]); seen = x;`,
		"a member that sets a tick": `await Promise.all([trip().then(() => process.nextTick(() => { x = 1; })), trip()]); seen = x;`,
		"members that fail":         `seen = await Promise.all([1, 2].map((n) => trip().then(() => { throw n; }))).catch((n) => n);`,
		"a rejection that the sequel handles": `let late; await Promise.all([trip(), trip().then(() => { late = Promise.reject(1); })]);
			late.catch(() => {});`,
		"a sequel that ends the run": `task(async () => { await trip(); seen = 1; }, { daemon: true }); await Promise.all([trip(), trip()]);`,
		"the id of a task":           `const ids = []; await Promise.all([trip(), trip().then(() => { ids.push(task(function* () {}).id); })].map((p) => p.then(trip))); seen = ids;`,
	} {
		t.Run(name, func(t *testing.T) { checkReduction(t, compiled(t, clientImports+head+source), nil, 3000) })
	}
}

func TestOnlyASearchThatCannotFinishTurnsToReduction(t *testing.T) {
	const source = `for (let i = 0; i < %d; i++) task(function* () { yield; yield; });`
	for tasks, want := range map[int]string{3: "covered all 1,680 schedules", 6: "stood for all"} {
		report := explore(t, compiled(t, imports+fmt.Sprintf(source, tasks)), search.Options{Workers: 2})
		if !strings.Contains(report.Message, want) {
			t.Errorf("%d tasks: %s", tasks, report.Message)
		}
	}
}

func TestAFailureNamesItsRace(t *testing.T) {
	for source, want := range map[string]string{
		`let n = 0; function* add() {
			const seen = n; yield;
			n = seen + 1; } task(add); task(add); outcome(() => assert(n === 2));`: "3 4 reads the variable n before",
		`const rows = new Map([["k", 0]]), db = remote({
			get: () => rows.get("k"),
			set: (n) => void rows.set("k", n) });
			await Promise.all([1, 2].map(async () => db.set((await db.get()) + 1))); assert(rows.get("k") === 2);`: "3 4 reads the entry 'k' of a Map before",
		`const rows = { a: 0 }, db = remote({
			get: () => rows.a,
			set: (n) => void (rows.a = n) });
			await Promise.all([1, 2, 3, 4, 5, 6].map(async () => db.set((await db.get()) + 1))); assert(rows.a === 6);`: "3 4 reads the property a before",
		`const state = { late: false }, save = remote(() => 0); const timer = setTimeout(() => {
			state.late = true; }, 5); await save();
			assert(!state.late);`: "3 4 writes the property late before",
	} {
		race := explore(t, compiled(t, clientImports+source), search.Options{}).Failure.Race
		if race == nil {
			t.Fatalf("no race in %s", source)
		}
		_, text, _ := strings.Cut(strings.TrimPrefix(race.Text, "step "), " ")
		if got := fmt.Sprint(race.Accesses[0].Line, race.Accesses[1].Line, " "+text); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, not %q", got, want)
		}
	}
	if race := explore(t, compiled(t, clientImports+`let n = 0; task(function* () { n++; }); task(function* () { n++; });
		outcome(() => assert(n === 3));`), search.Options{}).Failure.Race; race != nil {
		t.Errorf("a failure in any order has the race %q", race.Text)
	}
}
