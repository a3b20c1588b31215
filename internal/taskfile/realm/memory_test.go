package realm

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

// onlooker makes the first choice, and has the run tracked.
type onlooker struct{ orders kernel.Orders }

func (*onlooker) Choose(kernel.Choice) int { return 0 }
func (*onlooker) AfterTurn(*kernel.Step)   {}
func (o *onlooker) Orders() *kernel.Orders { return &o.orders }

func TestBuiltInsDoTheSameWhenTheyAreTracked(t *testing.T) {
	files, _ := filepath.Glob("testdata/node/*.mjs")
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			source, _ := os.ReadFile(file)
			tracker := &onlooker{kernel.Orders{Scanned: map[kernel.Key]bool{}, Kept: map[kernel.Key]bool{}}}
			want, _, wantEnd := runFile("t.mjs", string(source), taskfile.Options{Chooser: struct{ kernel.Chooser }{tracker}})
			got, _, gotEnd := runFile("t.mjs", string(source), taskfile.Options{Chooser: tracker})
			if diff := cmp.Diff(want+wantEnd, got+gotEnd); diff != "" || got == "" {
				t.Errorf("-plain +tracked:\n%s", diff)
			}
		})
	}
}
