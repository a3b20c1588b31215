package script

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// everything imports the whole module, on the same line as what follows.
func everything() string {
	return "import { " + strings.Join(slices.Sorted(maps.Keys(definitions)), ", ") + ` } from "hocket"; `
}

// runSource gives what the source prints, in lines joined by |, and its verdict.
func runSource(source string, options Options) (printed, verdict, message string) {
	program, err := Compile("t.ts", []byte(source), CompileOptions{})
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
			printed, verdict, message := runSource(everything()+"const say = console.log;"+c.source, Options{Seed: 1})
			if printed != c.want || verdict != "ok" {
				t.Errorf("printed %q\nwant    %q\n%s", printed, c.want, message)
			}
		})
	}
}
