package module

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

// Each mistake is on line 2.
func TestMistakesNameTheLineAndTheCure(t *testing.T) {
	inTask := func(code string) string {
		return "const c = shared(0, 'c'), m = mutex('m'); function* sub() { yield; } task(function* () {\n" + code + "\nyield; });"
	}
	for _, c := range []struct{ source, verdict, want string }{
		{inTask(`sleep(100);`), "error", "write `yield* sleep(100)`"},
		{inTask(`m.lock();`), "error", "write `yield* m.lock()`"},
		{inTask(`const n = c.get();`), "error", "write `yield* get(…)`"},
		{inTask(`if (m.tryLock()) yield;`), "error", "write `yield* tryLock(…)`"},
		{inTask(`yield* c.set(c.get() + 1);`), "error", "write `yield* get(…)`"},
		{inTask(`console.log(c.get());`), "error", "write `yield* get(…)`"},
		{inTask(`yield* join(spawn(sub));`), "error", "write `yield* spawn(…)`"},
		{inTask(`try { sleep(1); } catch {}`), "error", "until it is yielded"},
		{inTask(`true && sub();`), "error", "write `yield* sub()`"},
		{inTask(`if (m) sub();`), "error", "write `yield* sub()`"},
		{inTask(`return sub();`), "error", "write `return yield* sub()`"},
		{inTask(`[1].forEach(() => sub());`), "error", "nothing runs it"},
		{inTask(`[1].forEach(function* () {});`), "compile", "for (const item of items)"},
		{inTask(`[1].forEach(() => { yield* sleep(1); });`), "compile", "inside a `function*`"},
		{inTask(`await sleep(1);`), "compile", "write `yield*` in its place"},
		{inTask(`yield* sub;`), "error", "call it: `yield* sub()`"},
		{inTask(`yield 100;`), "error", "yield* sleep(100)"},
		{inTask(`yield [sleep(1)];`), "error", "all(["},
		{inTask(`task(sub);`), "error", "yield* spawn"},
		{inTask(`yield* sleep("1s");`), "error", "ms must be a number of milliseconds, from 0 up, not '1s'"},
		{inTask(`yield* spawn(sub, { deamon: true });`), "error", "no option deamon"},
		{inTask(`yield* m.unlock();`), "error", "unlocks m, which nobody holds"},
		{inTask(`yield* until(() => c.get());`), "error", "peek()"},
		{inTask(`yield* select([m.lock()]);`), "error", "use race"},
		{inTask(`c.value = 1;`), "error", "use its methods: get, peek, set, update"},
		{inTask(`try { assert(1 > 2); } catch {}`), "assert", "assertion failed in task 1: try { assert(1 > 2); }"},
		{inTask(`null.x;`), "error", "task 1 failed with TypeError"},
		{"function* f() { try {\nyield* kill(9);\n} finally { yield; } }\ntask(function* () { yield* f(); });", "error", "there is no task 9"},
		{"function* f() {\nthrow 'text'; }\ntask(function* () { yield* all([f]); });", "error", "failed with 'text'"},
		{"const c = channel(); task(c.recv()); task(function* () {\nthrow new Error('early'); });", "error", "early\nand then: deadlock"},
		{"function* g() {}\ng();", "error", "task(() => g())"},
		{"\nsleep(1);", "error", "inside a task"},
		{"\ntask(async function* () {});", "error", "function*"},
		{"\ntask(5);", "error", "body must be a generator function"},
		{"const g = (function* () {})(); task(g);\ntask(g);", "error", "runs only once"},
		{"\nlet = ;", "compile", ""},
		{"\nconst f = () => f(); f();", "limit", "calls nest more than 1,000 deep"},
		{"\nconst f = () => [1].map(f); f();", "limit", "calls nest"},
		{"\nfunction* f() { yield* f(); } [...f()];", "limit", "nest more than 200 deep"},
		{"\nfunction* f() { yield f(); } task(f);", "limit", "nest more than 10,000 deep"},
		{"\n" + strings.Repeat("(", 3000), "compile", "brackets nest"},
		{"\n'x'.repeat(2 ** 40);", "error", "make it smaller"},
		{"\nnew Float64Array(2 ** 40);", "error", "make it smaller"},
		{"let a = []; for (let i = 0; i < 999; i++) a = [a];\nJSON.stringify(a);", "error", "JSON may nest"},
		{"\nJSON.parse('['.repeat(99999));", "error", "JSON may nest"},
		{"const text = 'x'.repeat(1e6);\nfor (;;) console.log(text);", "limit", "printed more than 32 MiB"},
		{"\nimport './other.ts';", "compile", `only "hocket"`},
		{"\n// caf\xe9", "compile", "save the file as UTF-8"},
	} {
		_, verdict, message := runSource(everything()+c.source, taskfile.Options{})
		if verdict != c.verdict || !strings.HasPrefix(message, "t.ts:2:") || !strings.Contains(message, c.want) {
			t.Errorf("%.90q\ngives %s: %s\nwant  %s: t.ts:2 … %s", c.source, verdict, message, c.verdict, c.want)
		}
	}
}

func TestImportsAreChecked(t *testing.T) {
	for source, want := range map[string]string{
		"task(function* () {});":                                "t.ts:1:1: task is not imported; add `import { task } from \"hocket\"`",
		"import { sleeep } from 'hocket';\nsleeep(1);":          `t.ts:1:10: "hocket" exports no sleeep; did you mean sleep?`,
		"const all = 1, x = typeof setTimeout;":                 "finished, with nothing concurrent: no promise, timer or task",
		"import * as h from 'hocket'; h.task(h['sle'+'ep'](1))": "finished after 2 turns and 1 ms",
		"": "finished, with nothing concurrent: no promise, timer or task",
	} {
		if _, _, message := runSource(source, taskfile.Options{}); message != want {
			t.Errorf("%q gives %q", source, message)
		}
	}
}

func TestDeadlockReports(t *testing.T) {
	for source, want := range map[string]string{
		`task(function* () { yield* m.lock(); yield* m.lock(); });`:     "task 1 holds m, waits for m, which it already holds: a mutex is not re-entrant (t.ts:1)",
		`task(m.lock()); task(function* () { yield* m.lock(); });`:      "task 2 waits for m, which task 1 still held when it ended (t.ts:1)",
		`task(function* () { yield* m.with(all([c.recv()])); });`:       "task 1 holds m, waits for task 2 (t.ts:1)\n  task 2 waits for a value from c (t.ts:1)",
		`task(function* () { const v = c.send(1); yield* c.recv(); });`: "perhaps because of t.ts:1:",
		`for (let i = 0; i < 99; i++) task(c.send(i));`:                 "task 20 waits for room in c (t.ts:1)\n  and 79 more tasks",
	} {
		_, verdict, message := runSource(everything()+`const m = mutex("m"), c = channel(0, "c");`+source, taskfile.Options{})
		if verdict != "deadlock" || !strings.Contains(message, want) {
			t.Errorf("%s\ngives %s", source, message)
		}
	}
}

func TestLimitsOfARun(t *testing.T) {
	for source, want := range map[string]string{
		`let go; task(function* () { while (!go) yield; }); task(function* () { yield* sleep(1); go = true; });`: "the clock moves only when no task is ready",
		`task(function* () { for (;;) yield* sleep(1); }, { daemon: true }); task(channel(0, "c").recv());`:      "task 2 waits for a value from c",
		`config({ quantum: 0.001 }); task(work(1e9));`:                                                           "has not ended after 1,000 turns",
	} {
		if _, verdict, message := runSource(everything()+source, taskfile.Options{MaxTurns: 1000}); verdict != "limit" || !strings.Contains(message, want) {
			t.Errorf("%s\ngives %s", source, message)
		}
	}
}

func TestHowAFileWasSavedChangesNothing(t *testing.T) {
	source := everything() + "\n// é\ntask(function* () {\n  console.log(`naïve\nline`);\n  yield; assert(false);\n});\n"
	run := func(text string) (events []trace.Event) {
		program, err := compileSource("t.ts", []byte(text), compile.Options{})
		if err != nil {
			t.Fatal(err)
		}
		result := program.Run(taskfile.Options{Trace: func(e trace.Event) { events = append(events, e) }})
		return append(events, result.Event())
	}
	want := run(source)
	if last := want[len(want)-1]; last.Line != 6 {
		t.Errorf("the verdict is %+v", last)
	}
	for _, saved := range []string{"\uFEFF" + source, strings.ReplaceAll(source, "\n", "\r\n"), strings.TrimSpace(source)} {
		if diff := cmp.Diff(want, run(saved)); diff != "" {
			t.Errorf("%q: %s", saved, diff)
		}
	}
}

func TestImportedFilesKeepTheirOwnLines(t *testing.T) {
	files := map[string]string{
		"lib/steps.ts": "import data from '../data.json';\nimport './index';\nexport function* step() {\n  yield; throw new Error(data.why);\n}",
		"lib/index.ts": "export * from './steps.js';",
		"data.json":    "\uFEFF{\"why\": \"because\"}",
	}
	program, err := compileSource("t.ts", []byte(everything()+`import { step } from "./lib"; task(step);`), compile.Options{Read: func(path string) ([]byte, error) {
		if text, ok := files[path]; ok {
			return []byte(text), nil
		}
		return nil, fs.ErrNotExist
	}})
	if err != nil {
		t.Fatal(err)
	}
	if got := program.Run(taskfile.Options{}).Message(); !regexp.MustCompile(`^lib/steps.ts:4:\d+: step failed with Error: because$`).MatchString(got) || len(program.Files()) != 4 {
		t.Errorf("%s, from %d files", got, len(program.Files()))
	}
}

func TestOutcomesThatDifferStayDifferent(t *testing.T) {
	_, _, message := runSource(everything()+`task(sleep(0)); outcome(() => [new Set([1]), NaN, 1n, { a: "<" }]);`, taskfile.Options{})
	if want := `["Set(1) { 1 }","NaN","1n",{"a":"<"}]`; !strings.HasSuffix(message, want) {
		t.Error(message)
	}
}

func TestEveryExportIsDeclared(t *testing.T) {
	for name := range definitions {
		if !regexp.MustCompile(`\*/\n\s*export function ` + name + `\b`).MatchString(Declarations()) {
			t.Errorf("types/ has no documented declaration of %s", name)
		}
	}
}
