package examples

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/search"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

func compiled(t *testing.T, name string) *session.Program {
	t.Helper()
	all := All()
	example := all[slices.IndexFunc(all, func(e Example) bool { return e.Name == name })]
	program, err := session.Compile(example.File, []byte(example.Source), compile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func checkVerdict(t *testing.T, program *session.Program, params map[string]any, want string) {
	t.Helper()
	report, misuse := program.Explore(context.Background(), taskfile.Options{Seed: 1, Params: params}, search.Options{
		Budget: 2 * time.Minute,
	})
	if misuse != nil || report.Verdict != want {
		t.Errorf("%s with %v: %v %s; want %s", program.Name(), params, misuse, report.Message, want)
	}
}

func TestTheSwitchOfEachRaceDoesWhatItsCommentSays(t *testing.T) {
	for name, c := range map[string]struct {
		param string
		safe  bool
	}{
		"check-then-act": {"locked", true}, "lost-wake-up": {"careful", true}, "notify-or-all": {"everyone", true}, "peterson": {"swapped", false},
		"leader-election": {"fenced", true}, "two-phase-commit": {"byName", true},
	} {
		checkVerdict(t, compiled(t, name), map[string]any{c.param: !c.safe}, search.Failed)
		checkVerdict(t, compiled(t, name), map[string]any{c.param: c.safe}, search.Pass)
	}
}

func TestEachAsyncExampleGoesWrongUntilItIsFixed(t *testing.T) {
	for _, name := range []string{"stale-results", "token-refresh", "cache-stampede", "double-charge", "early-unlock", "lost-visit"} {
		checkVerdict(t, compiled(t, name), nil, search.Failed)
		checkVerdict(t, compiled(t, name), map[string]any{"fixed": true}, search.Pass)
	}
	var printed strings.Builder
	compiled(t, "ordering-quiz").Run(taskfile.Options{Params: map[string]any{"fixed": true}, Stdout: &printed})
	if lines := strings.Split(strings.TrimSpace(printed.String()), "\n"); len(lines) != 8 || !slices.IsSorted(lines) {
		t.Errorf("the quiz prints %q", lines)
	}
}

func TestEachChallengeRunsCleanlyAndCanBeBroken(t *testing.T) {
	for _, example := range All() {
		if example.Group != "challenges" {
			continue
		}
		t.Run(example.Name, func(t *testing.T) {
			t.Parallel()
			if result := compiled(t, example.Name).Run(taskfile.Options{Seed: 1}); result.Failure != nil {
				t.Errorf("it is broken before any turn is picked: %s", result.Message())
			}
			checkVerdict(t, compiled(t, example.Name), nil, search.Failed)
		})
	}
}
