package search_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/search"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

const imports = `import { task, shared, mutex, channel, assert, outcome, param, random, spin, crash, config, sleep, spawn, timeout } from "hocket";` + "\n"

func TestBugsBehindLoopsThatSpinAreFound(t *testing.T) {
	for name, source := range map[string]string{
		"a race after a spin": `
			let go = false, n = 0;
			function* add() { while (!go) yield; const seen = n; yield; assert(n === seen); n++; }
			task(add); task(function* () { while (!go) yield; yield; yield; yield; n++; }); task(function* () { yield; go = true; });`,
		"a lock that tests and then sets": `
			const held = shared(false); let inside = 0;
			function* enter() { while (yield* held.get()); yield* held.set(true); assert(++inside === 1); yield; inside--; yield* held.set(false); }
			task(enter); task(function* () { yield; yield; yield; yield; yield* enter(); });`,
		"a retry that gives up": `
			let done = false;
			task(function* () { for (let tries = 0; !done; tries++) { assert(tries < 500); yield; } });
			task(function* () { done = true; });`,
		"two tasks that wake each other": `
			const ping = channel(); let stop = false, n = 0;
			task(function* () { while (!stop) yield* ping.send(1); yield* ping.close(); });
			task(function* () { while (yield* ping.recv()) n++; assert(n !== 7); });
			task(function* () { stop = true; });`,
	} {
		for _, reduce := range []bool{false, true} {
			report := explore(t, compiled(t, imports+source), search.Options{Reduce: reduce})
			if report.Verdict != search.Failed || report.Failure.Kind != kernel.Assert {
				t.Errorf("%s, reduce %v: %s", name, reduce, report.Message)
			}
		}
	}
}

// stopAfter ends a search after so many pulses, so that no test depends on the machine's speed.
func stopAfter(pulses int) func() error {
	return func() error {
		pulses--
		if pulses < 0 {
			return errors.New("enough")
		}
		return nil
	}
}

func TestACorrectSpinIsNeitherAFailureNorAPass(t *testing.T) {
	program := compiled(t, imports+`const go = shared(false); task(function* () { while (!(yield* go.get())); }); task(go.set(true));`)
	for _, reduce := range []bool{false, true} {
		report := explore(t, program, search.Options{Reduce: reduce, Pulse: stopAfter(300)})
		if report.Verdict != search.Inconclusive || !strings.Contains(report.Message, "but there are more") {
			t.Errorf("reduce %v: %s", reduce, report.Message)
		}
	}
}

func TestALivelockIsALimitThatReplays(t *testing.T) {
	program := compiled(t, imports+`task(function* () { for (;;) yield; });`)
	report, _ := program.Explore(context.Background(), taskfile.Options{Seed: 1, MaxTurns: 3000}, search.Options{Budget: time.Minute})
	if report.Failure == nil || report.Failure.Kind != kernel.Limit {
		t.Fatal(report.Message)
	}
	if result := replay(t, program, report.Failure.Replay); result.Verdict() != "limit" || result.Turns != 3000 {
		t.Errorf("the replay: %s", result.Message())
	}
}

func TestAFailureIsCutDownToTheFewestPreemptions(t *testing.T) {
	source, err := os.ReadFile("../../../cmd/hocket/testdata/cases/philosophers.js")
	if err != nil {
		t.Fatal(err)
	}
	failure := explore(t, compiled(t, string(source)), search.Options{}).Failure
	if failure.Preemptions != 1 || len(failure.Story) != 6 || !strings.HasSuffix(failure.Story[0].Text, "and is preempted") || failure.Story[0].Line != 9 {
		t.Errorf("%d preemptions: %+v", failure.Preemptions, failure.Story)
	}
}

func TestTheTokenOfALongRunIsShort(t *testing.T) {
	program := compiled(t, imports+`let n = 0;
		function* count() { for (let i = 0; i < 5000; i++) { n++; yield; } assert(n > 5000); }
		task(count); task(count);`)
	failure := explore(t, program, search.Options{}).Failure
	if len(failure.Replay) > 30 || replay(t, program, failure.Replay).Turns != 5001 {
		t.Errorf("token %s for %d turns", failure.Replay, failure.Turns)
	}
}

const race = imports + `const n = shared(0);
function* add() { yield* n.set((yield* n.get()) + 1); }
task(add); task(add); outcome(() => n.peek());`

func TestATokenOutlivesOnlyEditsThatKeepTheTurns(t *testing.T) {
	token := explore(t, compiled(t, race), search.Options{}).Outcomes[0].Replay
	if got := replay(t, compiled(t, "// A comment.\n"+strings.Replace(race, "+ 1", "+ 5", 1)), token).Outcome; string(got) != "5" {
		t.Errorf("after a harmless edit: %s", got)
	}
	for _, edited := range []string{
		strings.Replace(race, "yield* n.set((yield* n.get()) + 1)", "yield* n.update(v => v + 1)", 1),
		strings.Replace(race, "yield* n.get()", "yield* n.update(v => v)", 1),
		race + "task(add);",
	} {
		if err := compiled(t, edited).Follow(new(taskfile.Options), session.Schedule{Replay: token}); !errors.Is(err, search.ErrMisfit) {
			t.Errorf("%v, for\n%s", err, edited)
		}
	}
}

func TestDamagedTokensAreRefused(t *testing.T) {
	token := explore(t, compiled(t, race), search.Options{}).Outcomes[0].Replay
	for i := range len(token) - 1 {
		changed := []byte(token)
		changed[i] ^= 2
		for _, text := range []string{token[:i], string(changed)} {
			if _, err := search.ParseToken(text); err == nil {
				t.Errorf("%q was taken for %q", text, token)
			}
		}
	}
	if _, err := search.ParseToken("v4.AAAA"); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("a newer version: %v", err)
	}
}

const threeAdders = imports + `const n = shared(0);
function* add() { for (let i = 0; i < 2; i++) yield* n.set((yield* n.get()) + 1); }
task(add); task(add); task(add);`

func TestALimitOfSchedulesGivesOneReportForAnyNumberOfWorkers(t *testing.T) {
	for ending, verdict := range map[string]string{
		`outcome(() => n.peek());`:             search.Inconclusive,
		`outcome(() => assert(n.peek() > 2));`: search.Failed,
	} {
		program := compiled(t, threeAdders+ending)
		for _, reduce := range []bool{false, true} {
			reports := map[string]bool{}
			for _, workers := range []int{1, 2, 7} {
				report := explore(t, program, search.Options{Schedules: 150, Reduce: reduce, Workers: workers})
				if report.Verdict != verdict || verdict == search.Inconclusive && report.Schedules != 150 {
					t.Errorf("reduce %v: %s", reduce, report.Message)
				}
				text, _ := json.Marshal(report)
				reports[string(text)] = true
			}
			if len(reports) != 1 {
				t.Errorf("reduce %v: %v", reduce, reports)
			}
		}
	}
}

func TestABoundOnPreemptionsCoversExactlyTheSchedulesWithinIt(t *testing.T) {
	program := compiled(t, race)
	// Two tasks of three turns have 20 schedules: 2, 4, 8, 4 and 2 with from 0 to 4 preemptions.
	for bound, want := range []int{2, 6, 14, 18, 20} {
		report := explore(t, program, search.Options{Preemptions: &bound, Workers: 2})
		if report.Schedules != want || report.Verdict != map[bool]string{false: search.Bounded, true: search.Pass}[want == 20] {
			t.Errorf("bound %d: %s", bound, report.Message)
		}
	}
}
