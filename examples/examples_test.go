package examples

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hocket-dev/hocket/core/trace"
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

// runWith gives what an example prints with one parameter changed, and the events of its trace.
func runWith(t *testing.T, name, param string, value any) (printed string, events []trace.Event, result taskfile.Result) {
	t.Helper()
	example := All()[slices.IndexFunc(All(), func(e Example) bool { return e.Name == name })]
	program, err := session.Compile(example.File, []byte(example.Source), compile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	result = program.Run(taskfile.Options{Seed: 1, Stdout: &out, Params: map[string]any{param: value}, Trace: func(e trace.Event) {
		events = append(events, e)
	}})
	return out.String(), events, result
}

func TestTheCrashHitsAMapAtBothEndsOfItsSlider(t *testing.T) {
	_, _, usual := runWith(t, "crash", "crashAt", 0)
	for _, at := range []float64{*usual.Params[0].Min, *usual.Params[0].Max} {
		_, events, _ := runWith(t, "crash", "crashAt", at)
		end := slices.IndexFunc(events, func(e trace.Event) bool { return e.Kind == trace.Vacate && e.Lane == 1 && e.Op != "done" })
		reduce := slices.IndexFunc(events, func(e trace.Event) bool { return strings.HasPrefix(e.Name, "reduce") })
		if end < 0 || reduce < end {
			t.Errorf("at %v ms: worker 1 is given up at event %d, and reducing starts at %d", at, end, reduce)
		}
	}
}

func TestThumbnailsGainNothingBeyondNinetyWorkers(t *testing.T) {
	t.Parallel()
	printed, _, _ := runWith(t, "thumbnails", "workers", 90)
	var seconds float64
	// 3,000 pictures take the four cores 15 s.
	if _, err := fmt.Sscanf(printed, "3000 on 90: %f s", &seconds); err != nil || seconds > 15*1.1 {
		t.Errorf("%v in %s", err, printed)
	}
}

func TestWordCountTakesQuotesForNoPartOfAWord(t *testing.T) {
	options := taskfile.Options{Seed: 1, Page: taskfile.PageInputs{Files: map[string]string{"a.txt": "'Alice ' don’t 'Alice' Alice''"}}}
	var printed strings.Builder
	options.Stdout = &printed
	compiled(t, "word-count").Run(options)
	if printed.String() != "alice 3\ndon't 1\n" {
		t.Errorf("it prints %q", printed.String())
	}
}
