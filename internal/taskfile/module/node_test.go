package module

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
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
			program, err := compileSource("t.mjs", source, compile.Options{})
			if err != nil {
				t.Fatal(err)
			}
			var got strings.Builder
			if result := program.Run(taskfile.Options{Stdout: &got}); result.Verdict() != "ok" {
				t.Error(result.Message())
			}
			if diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(got.String(), "\n")); diff != "" {
				t.Errorf("-Node +Hocket:\n%s", diff)
			}
		})
	}
}
