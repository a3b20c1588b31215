package search_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/search"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
	"github.com/hocket-dev/hocket/internal/testenv/property"
)

// Each statement may note what it saw in `log`, which belongs to its task alone.
var statements = []string{
	`yield`,
	`log.push(yield* x.get())`,
	`log.push(yield* y.get())`,
	`yield* x.set(ME)`,
	`yield* y.set(ME)`,
	`yield* x.update(n => n * 2 + 1)`,
	`log.push(y.peek())`,
	`console.log(ME)`,
	`log.push(random() < 0.5)`,
	`yield* m.lock()`,
	`yield* m.with(x.set(ME + 5))`,
	`log.push(yield* m.tryLock())`,
	`yield* s.acquire()`,
	`yield* s.release()`,
	`yield* m.with(function* () { if (x.peek() === 0) yield* c.wait(); log.push("woke") })`,
	`yield* c.notify()`,
	`yield* c.notifyAll()`,
	`yield* open.send(ME)`,
	`log.push(yield* open.recv())`,
	`yield* open.close()`,
	`yield* tight.send(ME)`,
	`log.push(yield* select([open.recv(), tight.recv(), sleep(1)]))`,
	`log.push(yield* select([tight.send(ME), open.send(ME), sleep(2)]))`,
	`yield* sleep(1)`,
	`yield* work(1); log.push(now())`,
	`yield* until(() => x.peek() > 0 || y.peek() > 0)`,
	`yield* kill(1 + ME % 2)`,
	`yield* join(tasks[ME % 2])`,
	`log.push((yield* spawn(y.set(9))).id)`,
	`yield* spawn(y.set(8), { daemon: true })`,
	`log.push(yield* timeout(1, tight.recv()))`,
	`log.push(yield* timeout(1, sleep(1)))`,
	`yield* timeout(1, m.lock())`,
	`log.push(yield* race([x.get(), open.recv()]))`,
	`log.push(yield* all([x.get(), y.set(7)]))`,
	`yield* crash(1 + ME % 2)`,
	`yield* lossy.send(ME)`,
	`log.push(yield* lossy.recv())`,
	`yield* wild.send(ME)`,
	`log.push(yield* wild.recv())`,
	`log.push(yield* tight.recv())`,
	`log.push(yield* select([open.recv(), lossy.send(ME)], { default: 0 }))`,
	`while ((yield* x.get()) === 0 && y.peek() === 0) yield* spin()`,
	`while (!(yield* m.tryLock())) yield* spin(); yield* m.unlock()`,
	`while ((yield* select([open.recv()], { default: 0 })).index < 0) yield* spin()`,
	`log.push((yield* list.get()).push(ME))`,
	`log.push(list.peek().length)`,
	`if (yield* x.get()) yield* y.set(ME)`,
	`yield* (x.peek() ? y : x).set(ME)`,
	`log.push(choose([1, 2]) === 1 ? yield* x.get() : yield* y.set(4))`,
	`log.push(now())`,
	`assert(x.peek() !== 2 || y.peek() !== 1)`,
}

func drawProgram(t *rapid.T) string {
	source := `import { task, spawn, kill, join, sleep, work, until, all, race, timeout, shared, mutex, semaphore, condition,
	channel, select, now, random, assert, invariant, outcome, crash, spin, choose, config } from "hocket";
const x = shared(0), y = shared(0), m = mutex(), c = condition(m), s = semaphore(1), open = channel(1), tight = channel(0);
const lossy = channel(1, "", { lose: 1 }), wild = channel(2, "", { repeat: 1, reorder: true }), list = shared([]);
const logs = [[], [], []], tasks = [];
`
	// A palette of few statements makes it likely that tasks meet.
	palette := rapid.SliceOfN(rapid.SampledFrom(statements), 2, 5).Draw(t, "palette")
	count := rapid.IntRange(2, 3).Draw(t, "tasks")
	for i := range count {
		body := rapid.SliceOfN(rapid.SampledFrom(palette), 1, 5-count).Draw(t, "body")
		source += fmt.Sprintf("tasks.push(task(function* () { const log = logs[%d], ME = %d; try { %s } catch (e) { log.push(e.name) } }, { daemon: %v }));\n",
			i, i+1, strings.Join(body, "; "), i > 0 && rapid.IntRange(0, 2).Draw(t, "daemon") == 0)
	}
	if rapid.IntRange(0, 2).Draw(t, "early") == 0 {
		source += "config({ timers: 'early' });\n"
	}
	if rapid.IntRange(0, 5).Draw(t, "invariant") == 0 {
		source += "invariant(() => !(x.peek() === 1 && y.peek() === 2));\n"
	}
	if rapid.IntRange(0, 7).Draw(t, "printed") > 0 {
		source += "outcome(() => [x.peek(), y.peek(), logs]);\n"
	}
	return source
}

// odometer counts through every sequence of choices, with no cleverness.
type odometer struct {
	picks, options []int
	at             int
}

func (o *odometer) Choose(choice kernel.Choice) int {
	if o.at == len(o.picks) {
		o.picks, o.options = append(o.picks, 0), append(o.options, choice.Options)
	}
	o.at++
	return o.picks[o.at-1]
}

func (o *odometer) advance() bool {
	for o.at = 0; len(o.picks) > 0; o.picks, o.options = o.picks[:len(o.picks)-1], o.options[:len(o.picks)-1] {
		if last := len(o.picks) - 1; o.picks[last]+1 < o.options[last] {
			o.picks[last]++
			return true
		}
	}
	return false
}

// bruteForce gives the number of schedules of each outcome, and of each kind of failure.
func bruteForce(program *session.Program, limit int) (outcomes, failures map[string]int, whole bool) {
	outcomes, failures = map[string]int{}, map[string]int{}
	chooser := new(odometer)
	for range limit {
		if result := program.Run(taskfile.Options{Seed: 1, Chooser: chooser}); result.Failure != nil {
			failures[result.Verdict()]++
		} else {
			outcomes[string(result.Outcome)]++
		}
		if !chooser.advance() {
			return outcomes, failures, true
		}
	}
	return nil, nil, false
}

func TestBruteForceAndBothSearchesAgreeAndEveryTokenReplays(t *testing.T) {
	limit := 150
	if os.Getenv("HOCKET_THOROUGH") != "" {
		limit = 1000
	}
	property.Check(t, func(t *rapid.T) {
		source := drawProgram(t)
		program := compiled(t, source)
		outcomes, failures, whole := bruteForce(program, limit)
		if !whole {
			t.Skip("too many schedules")
		}
		for _, reduce := range []bool{false, true} {
			report := explore(t, program, search.Options{Reduce: reduce, Workers: 2, Seeds: 1})
			if len(failures) > 0 {
				if report.Verdict != search.Failed || failures[string(report.Failure.Kind)] == 0 {
					t.Fatalf("reduce %v: %s; want one of %v\n%s", reduce, report.Message, failures, source)
				}
				if got := replay(t, program, report.Failure.Replay).Message(); got != report.Failure.Message {
					t.Fatalf("the replay gives %q, not %q", got, report.Failure.Message)
				}
				continue
			}
			found := map[string]int{}
			for _, outcome := range report.Outcomes {
				found[string(outcome.Value)] = outcome.Count
				if got := replay(t, program, outcome.Replay).Outcome; string(got) != string(outcome.Value) {
					t.Fatalf("the replay gives %s, not %s", got, outcome.Value)
				}
			}
			sameValues := slices.Equal(slices.Sorted(maps.Keys(found)), slices.Sorted(maps.Keys(outcomes)))
			if report.Verdict != search.Pass || !sameValues || !reduce && !maps.Equal(found, outcomes) {
				t.Fatalf("reduce %v: %s\nfound %v\nwant  %v\n%s", reduce, report.Message, found, outcomes, source)
			}
		}
	})
}

type fataler interface{ Fatal(...any) }

func compiled(t fataler, source string) *session.Program {
	program, err := session.Compile("test.js", []byte(source), compile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func explore(t fataler, program *session.Program, options search.Options) search.Report {
	report, misuse := program.Explore(context.Background(), taskfile.Options{Seed: 1}, options)
	if misuse != nil {
		t.Fatal(misuse)
	}
	return report
}

func replay(t fataler, program *session.Program, token string) taskfile.Result {
	var options taskfile.Options
	if err := program.Follow(&options, session.Schedule{Replay: token}); err != nil {
		t.Fatal(err)
	}
	return program.Run(options)
}
