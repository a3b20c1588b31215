package search_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hocket-dev/hocket/internal/engine/search"
	"github.com/hocket-dev/hocket/internal/testenv/property"
)

const asyncImports = `import { assert, config, outcome, remote } from "hocket";
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const ping = remote(() => {});
`

func outcomesOf(report search.Report) string {
	var values []string
	for _, outcome := range report.Outcomes {
		values = append(values, string(outcome.Value))
	}
	return strings.Join(values, " ")
}

func TestWhatAProgramCanSeeOfTheClock(t *testing.T) {
	const elapsed = `outcome(() => Date.now() - start);`
	const sleeps = `const five = async () => { for (let i = 0; i < 5; i++) await pause(2); return "five"; };
		const first = await Promise.race([five(), pause(11).then(() => "one")]); outcome(() => first);`
	for name, c := range map[string]struct{ source, want string }{
		"no clock starts at 0": {`assert(true); outcome(() => [Date.now(), performance.now(), process.hrtime()[1]]);`, "[1768478400000,50,50000000]"},
		"an epoch":             {`config({ epoch: new Date("2030-01-01") }); assert(true); outcome(() => new Date().getFullYear());`, "2030"},
		"a round trip takes time": {`const reply = ping(), before = performance.now(); await reply;
			const passed = performance.now() > before; outcome(() => passed);`, "true"},
		"an earlier immediate goes first": {`let ran = false; setImmediate(() => (ran = true)).unref(); const seen = await ping().then(() => ran); outcome(() => seen);`, "true"},
		"a later immediate need not":      {`let ran = false; const seen = ping().then(() => ran); setImmediate(() => (ran = true)); const v = await seen; outcome(() => v);`, "false true"},
		"a call may be slow":              {`const start = Date.now(); await ping();` + elapsed, "0 1 7 40 250 1500 8000 45000 660000"},
		"but only within its limit":       {`const start = Date.now(); await remote(() => {}, { within: 40 })();` + elapsed, "0 1 7 40"},
		"limits add up":                   {`const f = remote(() => {}, { within: 40 }), start = Date.now(); await f(); await f();` + elapsed, "0 1 7 40 80"},
		"a sleep comes on top":            {`const start = Date.now(); await remote(() => {}, { within: 5 })(); await pause(10);` + elapsed, "10 11 15"},
		"a slow call moves the timers that follow it": {`let order = ""; pause(9).then(() => (order += "9"));
			await ping(); order += "r"; await pause(4); order += "4"; outcome(() => order);`, `"9r4" "r49" "r94"`},
		"unless it is quick": {`let order = ""; pause(9).then(() => (order += "9"));
			await remote(() => {}, { within: 4 })(); order += "r"; await pause(4); order += "4"; outcome(() => order);`, `"r49"`},
		"a turn that has read the clock stays put": {`pause(20); Date.now(); await ping();
			const start = Date.now(); await pause(4); const took = Date.now() - start; outcome(() => took);`, "4"},
		"timers are on time":       {sleeps, `"five"`},
		"unless they may be early": {`config({ timers: "early" });` + sleeps, `"five" "one"`},
	} {
		report := explore(t, compiled(t, asyncImports+c.source), search.Options{})
		if got := outcomesOf(report); report.Verdict != search.Pass || got != c.want {
			t.Errorf("%s: got %s, want %s\n%s", name, got, c.want, storyOf(report))
		}
	}
}

func TestALoopThatPollsGetsToItsDeadline(t *testing.T) {
	for _, wait := range []string{"ping()", "new Promise((resolve) => setImmediate(resolve))"} {
		for _, done := range []string{"fired", "Date.now() > (start ??= Date.now()) + 5"} {
			source := fmt.Sprintf(`let fired, start; setTimeout(() => (fired = true), 5); while (!(%s)) await %s;`, done, wait)
			if report := explore(t, compiled(t, asyncImports+source), search.Options{Schedules: 5}); report.Verdict == search.Failed {
				t.Errorf("%s\n%s", source, report.Failure.Message)
			}
		}
	}
}

func TestASlowCallLetsALeaseRunOut(t *testing.T) {
	program := compiled(t, asyncImports+`let until = 0, holders = 0;
		const lease = remote(() => until <= Date.now() && (until = Date.now() + 50));
		async function job() { if (await lease()) assert(++holders === 1); }
		await Promise.all([job(), job()]);`)
	report := explore(t, program, search.Options{})
	if story := storyOf(report); !strings.Contains(story, "1 delay") || !strings.Contains(story, "the clock jumps 250 ms, as the second job's lease() is slow") {
		t.Fatal(story)
	}
	if got := replay(t, program, report.Failure.Replay).Message(); got != report.Failure.Message {
		t.Errorf("the replay gives %q", got)
	}
}

func TestAProgramThatDrawsIsSearchedWithManySeeds(t *testing.T) {
	rare := compiled(t, asyncImports+`let first; await Promise.all([1, 2].map((n) => ping().then(() => (first ??= n))));
		assert(first === 1 || Math.random() < 0.95);`)
	for _, options := range []search.Options{{}, {Reduce: true}, {Preemptions: new(2)}} {
		report := explore(t, rare, options)
		if report.Verdict != search.Failed || replay(t, rare, report.Failure.Replay).Failure == nil {
			t.Errorf("%+v: %s", options, report.Message)
		}
	}
	if report := explore(t, rare, search.Options{Seeds: 1}); report.Verdict != search.Pass || !strings.Contains(report.Message, "for seed 1 ") {
		t.Error(report.Message)
	}
}

func TestEnoughEndsASearchOnceItCoversTheLowestBound(t *testing.T) {
	program := compiled(t, asyncImports+`await Promise.all([1, 2, 3].map(async () => { await ping(); await ping(); }));`)
	report := explore(t, program, search.Options{Enumerate: true, Enough: search.Effort{Schedules: 1, Turns: 1}})
	if report.Verdict != search.Bounded || *report.Bound != search.MinBound || !strings.Contains(report.Message, "up to 2 steps out of order") {
		t.Error(report.Message)
	}
	little := search.Effort{Schedules: 100, Turns: 100_000}
	report = explore(t, program, search.Options{Enumerate: true, Enough: little, Most: little})
	if report.Verdict != search.Inconclusive || report.Schedules != 100 || *report.Bound != 1 {
		t.Error(report.Message)
	}
}

// Each step checks what no real clock would let happen, however slow the calls are.
var clockSteps = []string{
	`await ping()`,
	`await timed(() => quick(), (ms) => ms > 0 && ms <= 30.001)`,
	`await timed(() => wait(4), (ms) => ms >= 3.999)`,
	`wait(20)`,
	`await quick()`,
	`log.push(read() - start > 22)`,
	`{ let ran; setImmediate(() => (ran = true)); await ping(); assert(ran, "a reply beat an immediate"); }`,
}

const clockPrelude = asyncImports + `const quick = remote(() => {}, { within: 30 }), logs = [[], []];
let last = 0, lastDue = 0;
function read() { const now = performance.now(); assert(now >= last, "the clock went back"); return (last = now); }
async function timed(work, holds) { const before = read(); await work(); assert(holds(read() - before), "a wrong time"); }
async function wait(ms) { const due = read() + ms; await pause(ms); assert(due >= lastDue - 1e-6, "timers out of order"); lastDue = due; }
const start = read();
outcome(() => logs);
`

func TestSlowCallsKeepTheRulesOfTimeAndBothSearchesAgree(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		source := clockPrelude
		for client := range 2 {
			steps := rapid.SliceOfN(rapid.SampledFrom(clockSteps), 1-client, 2-client).Draw(t, "steps")
			source += fmt.Sprintf("(async (log) => { %s; log.push(read() - start > 2); })(logs[%d]);\n", strings.Join(steps, "; "), client)
		}
		program := compiled(t, source)
		outcomes, failures, whole := bruteForce(program, 80)
		if len(failures) > 0 {
			t.Fatalf("%s\n%s", storyOf(explore(t, program, search.Options{Schedules: 5000})), source)
		}
		if !whole {
			return
		}
		want := strings.Join(slices.Sorted(maps.Keys(outcomes)), " ")
		if report := explore(t, program, search.Options{Reduce: true, Schedules: 1500}); report.Verdict != search.Pass || outcomesOf(report) != want {
			t.Fatalf("%s\ngot  %s\nwant %s\n%s", report.Message, outcomesOf(report), want, source)
		}
	})
}
