package examples

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

var update = flag.Bool("update", false, "rewrite the .out files")

func TestEachExamplePrintsItsGoldenOutput(t *testing.T) {
	for _, example := range All() {
		t.Run(example.Name, func(t *testing.T) {
			t.Parallel()
			program, err := session.Compile(example.File, []byte(example.Source), compile.Options{})
			if err != nil {
				t.Fatal(err)
			}
			var printed strings.Builder
			result := program.Run(taskfile.Options{Seed: 1, Stdout: &printed})
			got, golden := printed.String()+"-- "+result.Message()+"\n", example.Group+"/"+example.Name+".out"
			if *update {
				if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(golden)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(string(want), got); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

func TestEachExampleHasItsOwnNameAndSaysWhatToNotice(t *testing.T) {
	seen := map[string]bool{}
	for _, example := range All() {
		if seen[example.Name] || example.Title == "" || len(example.About) < 40 {
			t.Errorf("%s: repeated name, or title %q, or about %q", example.File, example.Title, example.About)
		}
		seen[example.Name] = true
	}
}
