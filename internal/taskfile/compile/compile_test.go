package compile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/taskfile"
)

var exports = []string{"task", "sleep", "shared", "param", "mutex"}

func mustCompile(t *testing.T, source string, options Options) *Program {
	t.Helper()
	options.Exports = exports
	p, err := Compile("main.ts", []byte(source), options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// run runs a program with hooks that do nothing, and gives what it exports as `result`. If the program is
// tracked, watch gives those hooks.
func run(t *testing.T, p *Program, watch func(vm *goja.Runtime) []goja.Value) string {
	t.Helper()
	vm := goja.New()
	call := func(function goja.Value, arguments ...goja.Value) goja.Value {
		callable, _ := goja.AssertFunction(function)
		result, err := callable(goja.Undefined(), arguments...)
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	function, err := vm.RunProgram(p.Code)
	if err != nil {
		t.Fatal(err)
	}
	if p.Tracks() {
		function = call(function, watch(vm)...)
	}
	var exported *goja.Object
	var hooks []goja.Value
	for _, name := range Hooks {
		hooks = append(hooks, vm.ToValue(func(c goja.FunctionCall) goja.Value {
			if name == hookExported {
				exported = c.Argument(0).(*goja.Object)
			}
			return c.Argument(1)
		}))
	}
	if promise, ok := call(function, hooks...).Export().(*goja.Promise); ok && promise.State() != goja.PromiseStateFulfilled {
		t.Fatal("the top level did not end well: ", promise.Result())
	}
	if result := exported.Get("result"); result != nil {
		return result.String()
	}
	return ""
}

func TestAMistakeNamesItsPlaceAndItsCure(t *testing.T) {
	const cell = "import { shared } from 'hocket';\nconst n = shared(0);\n"
	for source, want := range map[string]string{
		"let a = 1;\nlet a = 2;":                               `main.ts:2:5: The symbol "a" has already been declared`,
		"\n  sleep(1);":                                        "main.ts:2:3: sleep is not imported; add `import { sleep }",
		"import { slep } from 'hocket'; slep();":               "exports no slep; did you mean sleep",
		"import fs from 'node:fs'; fs;":                        "wants a module of Node that a task file does not have",
		"import './other';":                                    `can import only "hocket"`,
		"function f() { await g(); }":                          "add `async`",
		"function f() { yield 1; }":                            "add the star",
		"[1].forEach(function* () {});":                        "forEach drops the generators",
		cell + "if (n) console.log(1);":                        "main.ts:3:5: n is a shared cell and not its value",
		cell + "console.log(n === 0);":                         "write `n.peek()`",
		strings.Repeat("[", 101) + strings.Repeat("]", 101):    "brackets nest more than 100 deep",
		"let a = 0; a = a" + strings.Repeat(" + a", 600) + ";": "nests more than 500 deep",
	} {
		_, err := Compile("main.ts", []byte(source), Options{Exports: exports})
		if _, ok := errors.AsType[*taskfile.CompileError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v, not %q", source, err, want)
		}
	}
}

func TestAProgramSaysWhatItNeeds(t *testing.T) {
	for source, want := range map[string][2]bool{
		"console.log(1)":                {false, false},
		"export async function f() {}":  {true, false},
		"export async function* f() {}": {true, false},
		"await 1":                       {true, true},
		"export function* f() { yield 'async and await' }": {false, false},
	} {
		if p := mustCompile(t, source, Options{}); [2]bool{p.Async, p.Awaits} != want {
			t.Errorf("%s: async %v, awaits %v", source, p.Async, p.Awaits)
		}
	}
	p := mustCompile(t, `import { task, param, mutex } from "hocket"; task(() => "a".repeat(param("n", 1)));`, Options{})
	if !p.Imports("task") || p.Imports("mutex") || !p.Mentions["repeat"] || p.Mentions[ComputedCall] || !p.ParamNames["n"] {
		t.Errorf("mentions %v, parameters %v", p.Mentions, p.ParamNames)
	}
}

func TestLoopsAndFunctionsCountStepsAtTheirOwnLines(t *testing.T) {
	const source = "\ufefftype T = number;\r\n[1].map(function (é: T) {\r\n  while (é) é--;\r\n}).length;"
	p := mustCompile(t, source, Options{})
	loop := slices.IndexFunc(p.Sites, func(s Site) bool { return s.Loop })
	if got := p.Sites[loop].Place; got.String() != "main.ts:3:3" || p.Line(got) != "  while (é) é--;" || p.Sites[loop+1].Place.Line != 2 {
		t.Errorf("the loop is at %v, and the function at %v", got, p.Sites[loop+1].Place)
	}
	if mustCompile(t, source, Options{Unguarded: true}).Mentions[hookStep] {
		t.Error("unguarded code counts steps")
	}
}

func TestTheFilesOfAProgramCompileWithNoDisk(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	for name, text := range map[string]string{
		"lib/half.ts":                     `import twice from "twice"; export const half = (n: number) => twice(n) / 4;`,
		"node_modules/twice/package.json": `{ "main": "src/twice.js" }`,
		"node_modules/twice/src/twice.js": `module.exports = (n) => 2 * n;`,
	} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	const source = `import { half } from "./lib/half"; export const result = half(42);`
	onDisk := mustCompile(t, source, Options{Dir: dir, Read: func(path string) ([]byte, error) { return os.ReadFile(filepath.Join(dir, path)) }})
	files := onDisk.Files()
	stored := mustCompile(t, source, Options{Read: func(path string) ([]byte, error) {
		if text, known := files[path]; known {
			return []byte(text), nil
		}
		return nil, fs.ErrNotExist
	}})
	if a, b := run(t, onDisk, nil), run(t, stored, nil); a != "21" || b != "21" {
		t.Errorf("%s on disk, and %s without", a, b)
	}
}

func TestTheTopLevelKeepsItsDeadZoneAndItsNames(t *testing.T) {
	p := mustCompile(t, `let early; try { late; early = late; } catch (error) { early = error.name; }
		const late = () => {}; export const result = [early, late.name];`, Options{})
	if got := run(t, p, nil); got != "ReferenceError,late" {
		t.Error(got)
	}
}

func TestAHandlerMayNotUseATopLevelLock(t *testing.T) {
	const head = `import { mutex } from "hocket"; const m = mutex(); function helper() { return m; }` + "\n"
	if failure := mustCompile(t, head+"export const handle = () => helper();", Options{}).CheckHandler(); failure == nil {
		t.Error("a lock that a helper uses went unnoticed")
	}
	if failure := mustCompile(t, head+"export const handle = () => 1; helper();", Options{}).CheckHandler(); failure != nil {
		t.Error(failure)
	}
}
