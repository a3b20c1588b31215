package search_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
	"pgregory.net/rapid"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/search"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/testenv/property"
)

// family is one way to share state. testdata/sharing.txtar has the format.
type family struct {
	name, setup, final string
	uses               []string
	async              bool
}

func families(t *testing.T) (all []family) {
	for _, file := range txtar.Parse([]byte(fromFile(t, "sharing.txtar"))).Files {
		setup, rest, _ := strings.Cut(string(file.Data), "\n\n")
		lines := strings.Split(strings.TrimSpace(rest), "\n")
		all = append(all, family{
			name: file.Name, setup: setup, final: lines[len(lines)-1], uses: lines[:len(lines)-1], async: strings.HasPrefix(file.Name, "async"),
		})
	}
	return all
}

const sharingHead = `import { task, spawn, join, kill, crash, all, race, timeout, sleep, until, spin, shared, mutex, channel, remote, choose, random,
	param, outcome, invariant, assert, config } from "hocket";
const logs = [[], [], [], []], note = (ME, value) => void logs[ME].push(Object(value) === value ? "object" : String(value));
`

var thorough = os.Getenv("HOCKET_THOROUGH") != ""

// checkReduction holds reduction to enumeration, or to random runs if there are more than limit schedules.
func checkReduction(t fataler, program *session.Program, params map[string]any, limit int) {
	runOf := func(p *session.Program) func(kernel.Chooser) search.Ending {
		return func(chooser kernel.Chooser) search.Ending {
			result := p.Run(taskfile.Options{Seed: 1, Chooser: chooser, Params: params})
			return search.Ending{Failure: result.Failure, Outcome: string(result.Outcome)}
		}
	}
	got := search.Cover(runOf(&session.Program{Program: program.Tracked()}), true, limit)
	if got == nil {
		return
	}
	want := search.Cover(runOf(program), false, limit)
	if want == nil && !slices.Equal(got, search.Failing) {
		want = search.Sample(runOf(program), got, limit)
	}
	if want != nil && !slices.Equal(got, want) {
		t.Fatal(fmt.Sprintf("%v\ngot  %s\nwant %s\n%s", params, got, want, program.Source()))
	}
}

// In a pair, no other conflict can hide one that the reduction misses.
func TestReductionSeesTheConflictOfEachPairOfUses(t *testing.T) {
	for _, f := range families(t) {
		t.Run(f.name, func(t *testing.T) {
			head, pause, start := "function* (ME)", "(yield)", "task(uses[param(name, 0)](ME))"
			if f.async {
				head, pause, start = "async (ME) =>", "(await trip())", "task(() => uses[picked[ME]](ME))"
			}
			source := sharingHead + f.setup + "\nconst uses = [\n"
			for _, use := range f.uses {
				source += fmt.Sprintf("%s { try { note(ME, (%s)) } catch (e) { note(ME, e.name) } },\n", head, strings.ReplaceAll(use, "PAUSE", pause))
			}
			source += `]; const picked = [0, param("a", 0), param("b", 0)];` + strings.Repeat("const trip = remote(() => 7);", btoi(f.async))
			source += `for (const [name, ME] of [["a", 1], ["b", 2]]) ` + start + `;
				outcome(() => [logs, param("final", true) && (` + f.final + `)]);`
			program := compiled(t, source)
			for a := range f.uses {
				for b := range a + 1 {
					if thorough || (a+b)%5 == 0 {
						checkReduction(t, program, map[string]any{"a": float64(a), "b": float64(b), "final": true}, 300)
					}
				}
			}
			if result := program.Run(taskfile.Options{}); result.Failure != nil {
				t.Error(result.Failure)
			}
		})
	}
}

// Only the first call of a thenable's two functions does anything, so nothing shows what a later one would have done.
func TestReductionSeesWhoSettlesAThenableHoweverThatIsMade(t *testing.T) {
	for _, thenable := range []string{
		`{ then(a, b) { keep(a, b); } }`, `{ then: keep }`, `{ [name]: keep }`, `{ then() { keep(...arguments); } }`,
		`{ then(...pair) { kept = pair; } }`, `{ get then() { return keep; } }`, `new (class { then = keep; })()`,
		`new (class { [name](a, b) { keep(a, b); } })()`, `(o[name] = keep, o)`, `(o.then = keep, o)`, `(o.then = (a, b) => keep(a, b), o)`,
		`([o.then] = [keep], o)`, `Object.fromEntries([[name, keep]])`, `Object.create(null, { then: { value: keep } })`,
		`Object.defineProperty(o, name, { value: keep })`, `Object.defineProperties(o, { ["th" + "en"]: { value: keep } })`,
		`new Proxy(o, { get: () => keep })`, `JSON.parse('{"then":0}', (key, value) => (key ? keep : value))`,
	} {
		program := compiled(t, sharingHead+`let kept, result; const o = {}, name = "then", keep = (...pair) => void (kept = pair);
			Promise.resolve(`+thenable+`).then((value) => (result = value), (error) => (result = -error));
			const trip = remote(() => 7);
			trip().then(() => kept[0](1));
			trip().then(() => kept[param("second", 0)](2));
			outcome(() => result);`)
		for second := range 2 {
			checkReduction(t, program, map[string]any{"second": float64(second)}, 300)
		}
	}
}

func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Each frame puts a use, which stands for USE, in a turn of its own kind.
var (
	generatorFrames = []string{"USE", "yield; USE", "USE; yield", "yield* m.with(function* () { USE })", "yield* spawn(function* () { USE })",
		"yield* cell.get(); USE", "USE; yield* cell.set(ME)", "USE; note(ME, yield* cell.get())", "yield* all([function* () { USE }])",
		"if (choose([0, 1])) { USE }"}
	asyncFrames = []string{"USE", "await trip(); USE", "await trip(); USE", "USE; await trip()", "await run(async () => { USE })",
		"await run(async () => { USE })", "await inOrder(async () => { USE })", "run(async () => { USE })", "await Promise.all([trip(), trip()]); USE",
		"await Promise.all([trip().then(async () => { USE }), trip()])", "await Promise.race([trip(), run(async () => { USE })])",
		"await lossy().catch(() => note(ME, 'lost')); USE", "await trip(); (async () => { await 0; await 0; await 0; await 0; USE })()",
		"await m.with(async () => { USE })", "await cell.set(ME); USE", "await new Promise((done) => setTimeout(done, ME)); USE",
		"await sleep(1); USE", "await new Promise((done) => setImmediate(done)); USE", "await timely(); USE",
		"await trip(); process.nextTick(async () => { USE })", "await timeout(1, async () => { await trip(); USE })"}
	asyncEndings = []string{
		"await Promise.all(clients.map((client) => client())); LAST",
		"await Promise.allSettled(clients.map((client) => client())); LAST",
		"const [one, ...rest] = clients.map((client) => client()); await Promise.all(rest); LAST",
		"const [one, ...rest] = clients.map((client) => client()); await Promise.all([one, Promise.all(rest)]); LAST",
		"await Promise.race(clients.map((client) => client())); LAST",
		"for (const started of clients.map((client) => client())) await started; LAST",
		"for (const client of clients) task(client);",
		"const tasks = clients.map((client) => task(client)); task(kill(tasks[0]));",
		"const tasks = clients.map((client) => task(client)); task(crash(tasks[0]));",
		"clients.forEach((client, i) => task(client, { daemon: i > 0 }));",
	}
)

func drawSharing(t *rapid.T, all []family) string {
	f := rapid.SampledFrom(all).Draw(t, "family")
	async := f.async || !strings.HasPrefix(f.name, "generator") && rapid.IntRange(0, 2).Draw(t, "async") > 0
	head, pause, frames := "function* ()", "(yield)", generatorFrames
	source := sharingHead + f.setup + "\nconst m = mutex(), cell = shared(0);\n"
	if async {
		head, pause, frames = "async () =>", "(await trip())", asyncFrames
		source += `const trip = remote(() => 7), run = remote((code) => code()), inOrder = remote((code) => code(), { ordered: true });
			const lossy = remote(() => 7, { fails: 1 }), timely = remote(() => 7, { within: 1 });` + "\n"
	}
	uses := rapid.SliceOfN(rapid.SampledFrom(f.uses), 2, 4).Draw(t, "uses")
	frames = rapid.SliceOfN(rapid.SampledFrom(frames), 1, 3).Draw(t, "frames")
	use := func() string {
		return "try { note(ME, (" + strings.ReplaceAll(rapid.SampledFrom(uses).Draw(t, "use"), "PAUSE", pause) + ")) } catch (e) { note(ME, e.name) }"
	}
	count := rapid.IntRange(2, 3).Draw(t, "clients")
	source += "const clients = [\n"
	for me := 1; me <= count; me++ {
		source += fmt.Sprintf("%s { const ME = %d; try {", head, me)
		for range rapid.IntRange(1, 2).Draw(t, "steps") {
			source += "\n  " + strings.Replace(rapid.SampledFrom(frames).Draw(t, "frame"), "USE", use(), 1) + ";"
		}
		source += "\n} catch (e) { note(ME, e.name) } },\n"
	}
	source += "];\noutcome(() => [logs, cell.peek(), " + rapid.SampledFrom([]string{f.final, "0"}).Draw(t, "final") + "]);\n"
	if rapid.IntRange(0, 7).Draw(t, "early") == 0 {
		source += "config({ timers: 'early' });\n"
	}
	if !async {
		return source + "for (const client of clients) task(client);"
	}
	return source + strings.Replace(rapid.SampledFrom(asyncEndings).Draw(t, "ending"), "LAST", "{ const ME = 0; "+use()+" }", 1)
}

func TestReductionReachesEveryOutcomeOfProgramsThatShareState(t *testing.T) {
	all, limit := families(t), 40
	if thorough {
		limit = 300
	}
	property.Check(t, func(t *rapid.T) {
		checkReduction(t, compiled(t, drawSharing(t, all)), nil, limit)
	})
}
