package search_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/internal/engine/search"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

func fromFile(t *testing.T, name string) string {
	source, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(source)
}

func storyOf(report search.Report) string {
	if report.Failure == nil {
		return report.Message
	}
	return fmt.Sprint(report.Message, report.Failure.Story, report.Failure.Message)
}

// The counts of readers and lastzero are those of Abdulla et al., 2014.
func TestReductionTakesOneScheduleForEachClass(t *testing.T) {
	for _, c := range []struct {
		file    string
		n, want int
	}{{"joins", 10, 1}, {"locks", 4, 24}, {"readers", 6, 64}, {"lastzero", 5, 64}, {"pipe", 4, 1}} {
		program := compiled(t, fromFile(t, "classes/"+c.file+".js"))
		options := taskfile.Options{Params: map[string]any{"N": float64(c.n)}}
		if report, _ := program.Explore(t.Context(), options, search.Options{Reduce: true}); report.Verdict != search.Pass || report.Schedules != c.want {
			t.Errorf("%s: %s", c.file, report.Message)
		}
	}
}

func TestOneReaderIsFoundBetweenTheStagesOfAHundredWriters(t *testing.T) {
	if report := explore(t, compiled(t, fromFile(t, "two-stage.js")), search.Options{Schedules: 1500}); report.Verdict != search.Failed {
		t.Error(report.Message)
	}
}

func TestTextbookSpinLocksPass(t *testing.T) {
	for name, enter := range map[string]string{
		"Peterson": `yield* turn.set(other); while ((yield* wants[other].get()) && (yield* turn.get()) === other) yield* spin();`,
		"Dekker": `while (yield* wants[other].get()) {
			if ((yield* turn.get()) === me) { yield* spin(); continue; }
			yield* wants[me].set(false); while ((yield* turn.get()) !== me) yield* spin(); yield* wants[me].set(true); }`,
	} {
		program := compiled(t, imports+`const wants = [shared(false), shared(false)], turn = shared(0), inside = shared(0);
			function* run(me, other) { yield* wants[me].set(true); `+enter+`
				assert((yield* inside.update((n) => n + 1)) === 1); yield* inside.set(0); yield* turn.set(other); yield* wants[me].set(false); }
			task(run(0, 1)); task(run(1, 0));`)
		if report := explore(t, program, search.Options{Reduce: true, Schedules: 5000}); report.Verdict != search.Pass {
			t.Errorf("%s: %s", name, report.Message)
		}
	}
}

func TestTheStoryTellsEachWayToGoWrong(t *testing.T) {
	const twoSent = `task(function* () { yield* link.send("a"); yield* link.send("b"); yield* link.close(); });
		task(function* () { let got = ""; for (let m; (m = yield* link.recv()); ) got += m; assert(got === "ab"); });`
	for source, want := range map[string]string{
		`const link = channel(4, "link", { lose: 1 });` + twoSent:                                                                              "link loses '",
		`const link = channel(4, "link", { repeat: 1 });` + twoSent:                                                                            "' twice",
		`const link = channel(4, "link", { reorder: true });` + twoSent:                                                                        "link lets 'b' overtake",
		`const m = mutex("m"); task(crash(task(m.with(function* () {}), { name: "node" }))); task(m.lock());`:                                  "crashes node",
		`config({ timers: "early" }); let n = 0; task(function* late() { yield* sleep(9); assert(n) }); task(function* () { n++ });`:           "late is woken by an early timer",
		`const go = shared(0, "go"); task(function* () { while (!(yield* go.get())) yield* spin() });`:                                         "found a livelock",
		`const seats = shared([], "seats"); task(function* () { (yield* seats.get()).push("a", "b"); assert(!(yield* seats.get()).length) });`: "reads [ 'a', 'b' ] from seats",
	} {
		program := compiled(t, imports+source)
		report := explore(t, program, search.Options{})
		if story := storyOf(report); !strings.Contains(story, want) || replay(t, program, report.Failure.Replay).Message() != report.Failure.Message {
			t.Errorf("no %q in %s", want, story)
		}
	}
}

func TestReductionSeesAnObjectThatChangesInPlace(t *testing.T) {
	for _, change := range []string{
		`const list = yield* cell.get(); yield; yield; list.push(me)`,
		`const list = yield* timeout(1, cell.get()); list.push(me)`,
		`const list = cell.peek(); yield* spawn(function* () { list.push(me) })`,
	} {
		program := compiled(t, imports+`const cell = shared([]); for (const me of [1, 2]) task(function* () { `+change+` }); outcome(() => cell.peek());`)
		if report := explore(t, program, search.Options{Reduce: true}); report.Verdict != search.Pass || len(report.Outcomes) != 2 {
			t.Errorf("%s: %s", change, report.Message)
		}
	}
	frozen := compiled(t, imports+`const cell = shared(Object.freeze([1])); task(cell.get()); task(cell.get());`)
	if report := explore(t, frozen, search.Options{Reduce: true}); report.Schedules != 1 {
		t.Errorf("frozen: %s", report.Message)
	}
}

func TestEachSeedIsCoveredAndHasItsOwnTokens(t *testing.T) {
	program := compiled(t, imports+`const n = random(); task(function* () {}); outcome(() => n);`)
	for _, reduce := range []bool{false, true} {
		report := explore(t, program, search.Options{Seeds: 5, Reduce: reduce})
		if report.Verdict != search.Pass || len(report.Outcomes) != 5 || !strings.Contains(report.Message, "seeds 1 to 5") {
			t.Errorf("%s: %v", report.Message, report.Outcomes)
		}
		for _, outcome := range report.Outcomes {
			if got := replay(t, program, outcome.Replay).Outcome; string(got) != string(outcome.Value) {
				t.Errorf("%s gives %s, not %s", outcome.Replay, got, outcome.Value)
			}
		}
	}
}

func TestTheSecondRunHasEveryReplyComeLateOrNever(t *testing.T) {
	for name, source := range map[string]string{
		"after a timer and a newer reply": `const find = remote((text) => text); let shown;
			const type = async (text) => { shown = await find(text); }, first = type("c");
			await sleep(300); await Promise.all([first, type("cat")]); assert(shown === "cat");`,
		"never": `let charges = 0; const charge = remote(() => charges++, { fails: 1 });
			await charge().catch(() => charge()); assert(charges === 1);`,
	} {
		program := compiled(t, `import { assert, remote, sleep } from "hocket";`+source)
		for seed := range uint64(10) {
			report, _ := program.Explore(t.Context(), taskfile.Options{Seed: seed + 1}, search.Options{Schedules: 2})
			if report.Failure == nil || report.Failure.Kind != "assert" {
				t.Errorf("%s, seed %d: %s", name, seed+1, report.Message)
			}
		}
	}
}

func TestAProgramOfDaemonsIsRefused(t *testing.T) {
	program := compiled(t, imports+`task(function* () { assert(false) }, { daemon: true });`)
	if _, misuse := program.Explore(t.Context(), taskfile.Options{}, search.Options{}); misuse == nil || !strings.Contains(misuse.Message, "no daemon") {
		t.Error(misuse)
	}
}

// Each fixture holds the format and the number of turns that each operation takes. It never changes.
func TestTokensOfEachVersionReplay(t *testing.T) {
	for _, version := range []string{"v1", "v2", "v2-clock", "v3"} {
		var outcomes []search.Outcome
		if err := json.Unmarshal([]byte(fromFile(t, version+"/tokens.json")), &outcomes); err != nil || len(outcomes) == 0 {
			t.Fatal("no fixture: ", err)
		}
		program := compiled(t, fromFile(t, version+"/program.js"))
		for _, outcome := range outcomes {
			if got := replay(t, program, outcome.Replay).Outcome; string(got) != string(outcome.Value) || !strings.HasPrefix(outcome.Replay, version[:2]) {
				t.Errorf("%s gives %s, not %s", outcome.Replay, got, outcome.Value)
			}
		}
	}
}
