package module

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

// everything imports the whole module, on the same line as what follows.
func everything() string {
	return "import { " + strings.Join(slices.Sorted(maps.Keys(definitions)), ", ") + ` } from "hocket"; `
}

type testProgram struct{ *compile.Program }

func compileSource(name string, source []byte, options compile.Options) (testProgram, error) {
	options.Exports, options.Builtins = Names, realm.Builtins
	program, err := compile.Compile(name, source, options)
	return testProgram{program}, err
}

func (p testProgram) Start(options taskfile.Options) *Run { return Start(p.Program, options) }

func (p testProgram) Run(options taskfile.Options) taskfile.Result {
	r := p.Start(options)
	defer r.Close()
	return r.Finish()
}

// runSource gives what the source prints, in lines joined by |, and its verdict.
func runSource(source string, options taskfile.Options) (printed, verdict, message string) {
	program, err := compileSource("t.ts", []byte(source), compile.Options{})
	if err != nil {
		return "", "compile", err.Error()
	}
	var out strings.Builder
	options.Stdout = &out
	result := program.Run(options)
	return strings.ReplaceAll(strings.TrimSuffix(out.String(), "\n"), "\n", "|"), result.Verdict(), result.Message()
}

type printCase struct{ name, source, want string }

// checkPrints runs programs that must succeed. They can print with say.
func checkPrints(t *testing.T, cases []printCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			printed, verdict, message := runSource(everything()+"const say = console.log;"+c.source, taskfile.Options{Seed: 1})
			if printed != c.want || verdict != "ok" {
				t.Errorf("printed %q\nwant    %q\n%s", printed, c.want, message)
			}
		})
	}
}
