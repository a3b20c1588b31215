package session

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/hocket-dev/hocket/internal/engine/search"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

func explored(t *testing.T, source string, how search.Options) search.Report {
	t.Helper()
	program, err := Compile("t.mjs", []byte(source), compile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	report, refusal := program.Explore(t.Context(), taskfile.Options{Seed: 1}, how)
	if refusal != nil {
		t.Fatal(refusal)
	}
	return report
}

// The npm package's tests search the same programs.
func TestOrdinaryProgramsGetTheVerdictsThatNodeCallsFor(t *testing.T) {
	archive, err := txtar.ParseFile("../sharedjs/testdata/programs.txtar")
	if err != nil {
		t.Fatal(err)
	}
	imports := regexp.MustCompile(`(?m)^import .*\n`).FindString(string(archive.Comment))
	for _, file := range archive.Files {
		name, want, _ := strings.Cut(file.Name, ": ")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report := explored(t, imports+string(file.Data), search.Options{Reduce: os.Getenv("HOCKET_THOROUGH") != ""})
			got, message := report.Verdict, report.Message
			if report.Failure != nil {
				got, message = string(report.Failure.Kind), report.Failure.Message
			}
			if got != want {
				t.Errorf("got %s, want %s: %s", got, want, message)
			}
		})
	}
}
