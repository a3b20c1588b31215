package session

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hocket-dev/hocket/internal/engine/search"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

func TestTicksGoFirstWhereNodeLoadsAScript(t *testing.T) {
	const quiz = `Promise.resolve().then(() => console.log("promise")); process.nextTick(() => console.log("tick"));`
	for _, c := range []struct{ name, before, kind, first string }{
		{"quiz.js", "", "", "tick"},
		{"quiz.ts", "", "", "tick"},
		{"quiz.js", `require("node:assert");`, "commonjs", "tick"},
		{"quiz.cjs", "", "module", "tick"},
		{"quiz.js", "", "module", "promise"},
		{"quiz.mjs", "", "commonjs", "promise"},
		{"quiz.js", `import "node:assert";`, "", "promise"},
		{"quiz.ts", "export {};", "", "promise"},
	} {
		source := []byte(c.before + quiz)
		files := fstest.MapFS{c.name: {Data: source}, "package.json": {Data: []byte("{}")}}
		if c.kind != "" {
			files["package.json"].Data = []byte(`{"type": "` + c.kind + `"}`)
		}
		dir, _ := filepath.EvalSymlinks(t.TempDir())
		if err := os.CopyFS(dir, files); err != nil {
			t.Fatal(err)
		}
		onDisk, err := Compile(c.name, source, compile.Options{Dir: dir, Read: files.ReadFile})
		if err != nil {
			t.Fatal(err)
		}
		elsewhere, err := Compile(c.name, source, compile.Options{Read: func(path string) ([]byte, error) { return []byte(onDisk.Files()[path]), nil }})
		if err != nil {
			t.Fatal(err)
		}
		for _, program := range []*Program{onDisk, elsewhere} {
			var printed strings.Builder
			program.Run(taskfile.Options{Stdout: &printed})
			if !strings.HasPrefix(printed.String(), c.first) {
				t.Errorf("%+v, in the folder %q, prints %q", c, program.Options.Dir, printed.String())
			}
		}
	}
}

func TestAMisspeltImportIsBlamedWhetherOrNotItIsUsed(t *testing.T) {
	for _, rest := range []string{"", "\nawait sleep(1);", "\nawait slep(1);"} {
		_, err := Compile("t.ts", []byte(`import { Mutex, slep, type Task } from "hocket";`+rest), compile.Options{})
		if err == nil || !strings.HasPrefix(err.Error(), `t.ts:1:17: "hocket" exports no slep`) {
			t.Errorf("with %q: %v", rest, err)
		}
	}
	if _, err := Compile("t.ts", []byte(`// import { slep } from "hocket";`), compile.Options{}); err != nil {
		t.Errorf("in a comment: %v", err)
	}
}

func TestAStoryEndsWithNodesFailedAssertion(t *testing.T) {
	for _, ending := range []string{"assert.equal(1, 2);", "setTimeout(() => assert.equal(1, 2));", "db.read().then(() => assert.equal(1, 2));"} {
		source := `import assert from "node:assert"; import { remote } from "hocket";
const db = remote({ read() {} }); await db.read();` + ending
		program, err := Compile("t.js", []byte(source), compile.Options{})
		if err != nil {
			t.Fatal(err)
		}
		report, _ := program.Explore(t.Context(), taskfile.Options{}, search.Options{})
		story := report.Failure.Story
		if last := story[len(story)-1].Text; strings.Count(last, "fails the check") != 1 {
			t.Errorf("with %s, the last step is %q", ending, last)
		}
	}
}
