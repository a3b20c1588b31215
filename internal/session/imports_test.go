package session

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

// unsaved is a task file that is not on the disk, as one from a pipe.
const unsaved = "app/main.ts"

var project = map[string]string{
	"tsconfig.json":               `{ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }`,
	"package.json":                `{ "imports": { "#name": "./src/name.json" } }`,
	"src/name.json":               "\uFEFF{\"name\": \"Zoë\"}",
	"src/odd name%.ts":            "export function fail(): never {\r\n  throw new Error('odd');\r\n}",
	"src/queue.ts":                "export class Queue {}\nexport function work() {}",
	"app/helper.ts":               "export { Queue } from '@/queue';",
	"node_modules/a/package.json": `{ "exports": { ".": { "node": "./node.js", "browser": "./web.js" }, "./spin": "./spin.js" } }`,
	"node_modules/a/web.js":       `exports.where = "web"; function* g() {} g(); exports.lacks = typeof task;`,
	"node_modules/a/spin.js":      `export const spin = () => { for (;;); }, boom = () => null.x;`,
	"node_modules/b/package.json": `{ "browser": { "fs": false, "./native.js": false } }`,
	"node_modules/b/index.js":     `require("./native"); module.exports = typeof require("fs").readFile;`,
	"node_modules/b/native.js":    `require("child_process");`,
	"node_modules/@c/d/index.js":  `import "node:fs";`,

	"esm/package.json":        `{ "type": "module" }`,
	"esm/ünï.ts":              "import e from 'e'; export const seen = e;\nexport function fail() { null.x; }",
	"node_modules/e/index.js": `exports.__esModule = true; exports.default = 1;`,

	"base.json": "\uFEFF// shared\r\n" + `{ "compilerOptions": { "target": "ES2020", "experimentalDecorators": true, }, }`,
	"old/tsconfig.json": `{ "extends": "../base.json",
		"compilerOptions": { "verbatimModuleSyntax": true, "jsx": "react-jsx", "jsxImportSource": "e" } }`,
	"old/package.json":              `{ "type": "module" }`,
	"old/effect.ts":                 `console.log("effect"); export const unused = 1;`,
	"node_modules/e/jsx-runtime.js": `exports.jsx = (tag) => tag;`,
	"classic/tsconfig.json":         `{ "compilerOptions": { "jsxFactory": "h.make", "jsxFragmentFactory": "Part" } }`,
}

// outcome compiles source as a file of the project, and gives what it prints and how it ends.
// It checks that the program's files alone give the same.
func outcome(t *testing.T, file, source string) string {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	saved := maps.Clone(project)
	if file != unsaved {
		saved[file] = source
	}
	for path, text := range saved {
		path = filepath.Join(root, path)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("cannot write ", path)
		}
	}
	run := func(options compile.Options) (string, *Program) {
		program, err := Compile(filepath.Base(file), []byte(source), options)
		if err != nil {
			return err.Error(), nil
		}
		var printed strings.Builder
		pulse := func() error { return errors.New("its steps are counted") }
		message := program.Run(taskfile.Options{Stdout: &printed, Pulse: pulse}).Message()
		return printed.String() + message, program
	}
	dir := filepath.Join(root, filepath.Dir(file))
	onDisk, program := run(compile.Options{Dir: dir, Read: func(path string) ([]byte, error) { return os.ReadFile(filepath.Join(dir, path)) }})
	if program != nil {
		files := program.Files()
		stored, _ := run(compile.Options{Read: func(path string) ([]byte, error) {
			if text, ok := files[path]; ok {
				return []byte(text), nil
			}
			return nil, fs.ErrNotExist
		}})
		if stored != onDisk {
			t.Errorf("from its files alone: %s\non disk: %s", stored, onDisk)
		}
	}
	return onDisk
}

func TestImportsResolveAsInABundlerForTheBrowser(t *testing.T) {
	for source, want := range map[string]string{
		`import { where, lacks } from "a"; import b from "b"; console.log(where, lacks, b);`:                      "web undefined undefined\n",
		`import data from "#name"; console.log(data.name, (await import("./helper.js")).Queue.name);`:             "Zoë Queue\n",
		`import * as q from "@/queue"; class Queue {} function work() {} console.log(new Queue(), work, q.work);`: "Queue {} [Function: work] [Function: work]\n",
		`import { fail } from "@/odd name%"; fail();`:                                                             "../src/odd name%.ts:2:9: the top level failed with Error: odd",
		"import { spin } from 'a/spin';\nspin();":                                                                 "its steps are counted",
		"import { boom } from 'a/spin';\nboom();":                                                                 "main.ts:2:1: the top level failed with TypeError",
		`import "left-pad/x";`:                                   "main.ts:1:8: cannot import \"left-pad/x\": it is not installed, or does not export that; run `npm install left-pad`",
		`import "./absent";`:                                     `main.ts:1:8: cannot import "./absent": there is no such file`,
		`import "@c/d";`:                                         `../node_modules/@c/d/index.js:1:8: cannot import "node:fs": the package @c/d wants a module of Node`,
		`import * as h from "hocket"; h.sleeep(1);`:              `main.ts:1:32: "hocket" exports no sleeep; did you mean sleep?`,
		`const { now } = require("hocket"); console.log(now());`: "0\n",
	} {
		t.Run(source, func(t *testing.T) {
			t.Parallel()
			if got := outcome(t, unsaved, source); !strings.HasPrefix(got, want) {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestSettingsOfTheProjectTravelWithItsFiles(t *testing.T) {
	const fields = `class A { x = 1; } class B extends A { x: number; } console.log(new B().x);`
	for _, c := range []struct{ file, source, want string }{
		{"app/a.ts", fields, "undefined\n"},
		{"old/a.ts", fields + `import e from "e"; console.log(e.default);`, "1\n1\n"},
		{"old/a.ts", `const d = (_, key) => console.log(key); class A { @d m() {} }`, "m\n"},
		{"old/a.ts", `import { unused } from "./effect";`, "effect\n"},
		{"old/a.tsx", `console.log(<p />);`, "p\n"},
		{"classic/a.jsx", `const h = { make: (tag) => tag }, Part = 1; console.log(<p />, <></>);`, "p 1\n"},
		{"esm/a.js", `import e from "e"; console.log(e.default, (await import("e")).default.default);`, "1 1\n"},
		{"app/a.ts", `import e from "e"; import { seen, fail } from "../esm/ünï"; console.log(e, seen.default); fail();`,
			"1 1\n../esm/ünï.ts:2:31: "},
	} {
		t.Run(c.source, func(t *testing.T) {
			t.Parallel()
			if got := outcome(t, c.file, c.source); !strings.HasPrefix(got, c.want) {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}
