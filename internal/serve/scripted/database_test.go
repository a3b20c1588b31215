package scripted

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/internal/engine/search"
	"github.com/hocket-dev/hocket/internal/serve/httpd"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/system/database"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

func withSQLite(t *testing.T, connections int) func(*App, *httpd.Config) {
	url, err := database.ParseURL("sqlite:" + filepath.Join(t.TempDir(), "a.db"))
	must(t, err)
	pool, err := database.Open(t.Context(), url, connections)
	must(t, err)
	t.Cleanup(func() { pool.Close() })
	return func(app *App, _ *httpd.Config) { app.Database = pool }
}

const ledger = `await query("create table if not exists t (id integer primary key, n)");
const add = (n) => execute("insert into t (n) values (?)", [n]);
const seen = async () => (await query("select n from t")).map((row) => row.n).join("");
const caught = (work) => work.then(() => "fine", (error) => error.message);
`

// transactions have the same result in every schedule of a scratch database as on a real one.
var transactions = []struct{ name, body, want string }{
	{"commit", `const { changes, insertId } = await transaction(async () => { await add(1); return add(2) });
		return [changes, insertId, await seen()]`, "1,2,12"},
	{"a generator", `return [await transaction(function* () { yield* add(1); return 7 }), await seen()]`, "7,1"},
	{"an error", `return [await caught(transaction(async () => { await add(1); throw new Error("no") })), await seen()]`, "no,"},
	{"a time-out", `await caught(timeout(5, transaction(async () => { await add(1); await sleep(1e6) })));
		await add(2); return seen()`, "2"},
	{"queries at once keep their order", `await transaction(() => Promise.all([add(1), add(2), add(3)])); return seen()`, "123"},
	{"the tasks that it starts are inside", `await caught(transaction(async () => { await all([add(1), add(2)]); throw 1 })); return seen()`, ""},
	{"the caller's other queries are outside", `
		await Promise.all([caught(transaction(async () => { await add(1); throw 1 })), add(2)]); return seen()`, "2"},
	{"a reader sees nothing early", `let written, read; const isWritten = new Promise((r) => written = r), isRead = new Promise((r) => read = r);
		const [, early] = await Promise.all([transaction(async () => { await add(1); written(); await isRead }), isWritten.then(seen).finally(read)]);
		return [early, await seen()]`, ",1"},
	{"a query that is left behind", `let late; const said = await caught(transaction(async () => { await add(1); late = caught(add(2)) }));
		await late; return said === "fine" === (await seen() === "12") && await seen() !== "1"`, "true"},
	{"a query after the end", `let go, late; await transaction(async () => { late = caught(new Promise((r) => go = r).then(async () => await add(1))) });
		go(); return [(await late).slice(0, 23), await seen()]`, "its transaction is over,"},
	{"nesting", `return (await caught(transaction(() => transaction(add(1))))).slice(0, 24)`, "transactions do not nest"},
	{"values", `return JSON.stringify(await query("select ? a, ? b, ? c, ? d, ? __proto__", [1.5, undefined, new Date(0), new Uint8Array([7]), 2n ** 62n]))`,
		`[{"a":1.5,"b":null,"c":"1970-01-01T00:00:00.000Z","d":{"0":7},"__proto__":"4611686018427387904"}]`},
	{"the code of a failure", `await add(1); return query("insert into t (id) values (1)").catch((error) => [error.name, error.code])`, "QueryFailed,1555"},
	{"an array", `return (await caught(add([1]))).slice(0, 30)`, "only PostgreSQL takes an array"},
	{"what is no value", `return [{}, NaN, new Date(NaN)].map((value) => { try { add(value) } catch (error) { return error.name } })`,
		"TypeError,TypeError,TypeError"},
}

func explore(t *testing.T, source string) search.Report {
	t.Helper()
	program, err := session.Compile("app.js", []byte(imports+source), compile.Options{})
	must(t, err)
	report, misuse := program.Explore(t.Context(), taskfile.Options{Scratch: database.NewScratch}, search.Options{Schedules: 150, Workers: 1})
	if misuse != nil {
		t.Fatal(misuse)
	}
	return report
}

func TestTransactions(t *testing.T) {
	t.Parallel()
	for _, c := range transactions {
		t.Run(c.name, func(t *testing.T) {
			source := ledger + "export const handle = async () => String(await (async () => {" + c.body + "})());"
			serve(t, source, withSQLite(t, 2)).expect("/", 200, c.want)
			if report := explore(t, source+"const got = await handle(); assert(got === `"+c.want+"`, got)"); report.Failure != nil {
				t.Error(report.Failure.Message)
			}
		})
	}
}

func TestARequestThatEndsBadlyLeavesNoTransaction(t *testing.T) {
	t.Parallel()
	s := serve(t, ledger+`export const handle = ({ path }) => path === "/" ? seen() : transaction(async () => {
		await add(path);
		if (path === "/assert") assert(false);
		if (path === "/forgotten") add(2);
		if (path === "/overdue") await query("with recursive n(i) as (select 1 union all select i+1 from n) select max(i) from n");
	});`, overdueSoon, withSQLite(t, 1))
	s.expect("/assert", 500, "")
	s.expect("/forgotten", 500, "")
	s.expect("/overdue", 504, "")
	s.expect("/kept", 200, "")
	s.expect("/", 200, "/kept")
}

func TestTheSearchFindsALostUpdateUnlessATransactionHoldsTheLock(t *testing.T) {
	t.Parallel()
	const source = ledger + `await add(0);
		const bump = async () => { await execute("update t set n = ?", [+(await seen()) + 1]) };
		await Promise.all([RUN, RUN]);
		assert(await seen() === "2", "an update was lost");`
	if report := explore(t, strings.ReplaceAll(source, "RUN", "bump()")); report.Failure == nil || !strings.Contains(report.Failure.Message, "was lost") {
		t.Errorf("without a transaction: %+v", report)
	}
	if report := explore(t, strings.ReplaceAll(source, "RUN", "transaction(bump)")); report.Failure != nil || report.Schedules < 2 {
		t.Errorf("with one: %+v", report)
	}
}
