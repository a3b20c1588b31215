package realm

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/testenv"
)

func TestBuiltInsPrintWhatNodesDo(t *testing.T) {
	files, _ := filepath.Glob("testdata/node/*.mjs")
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			node := exec.Command(testenv.Need(t, "node"), file)
			node.Env = []string{"TZ=UTC", "LC_ALL=en_US.UTF-8"}
			want, err := node.Output()
			if err != nil {
				t.Fatal(err)
			}
			source, _ := os.ReadFile(file)
			got, verdict, message := runFile("t.mjs", string(source), taskfile.Options{})
			// One of the files tries node:assert on values that fail it.
			if verdict != "ok" && !strings.Contains(message, "its error was caught") {
				t.Error(message)
			}
			if diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(got, "\n")); diff != "" {
				t.Errorf("-Node +Hocket:\n%s", diff)
			}
		})
	}
}
