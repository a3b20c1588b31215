package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hocket-dev/hocket/internal/testenv"
)

// inPackages gives the path of a file from the folder in which runInCases runs.
func inPackages(t *testing.T, file string) string {
	t.Helper()
	testenv.NeedPackages(t, "testdata/packages")
	return filepath.Join("../packages", file)
}

func TestRealPackagesPrintWhatTheyDoInNode(t *testing.T) {
	t.Parallel()
	files, err := os.ReadDir("testdata/packages/run")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		t.Run(file.Name(), func(t *testing.T) {
			t.Parallel()
			status, got, stderr := runInCases("run", inPackages(t, "run/"+file.Name()))
			want, err := exec.Command(testenv.Need(t, "node"), "testdata/packages/run/"+file.Name()).Output()
			if err != nil {
				t.Fatal("Node: ", err)
			}
			if diff := cmp.Diff(string(want), got); diff != "" || status != 0 {
				t.Errorf("status %d: %s\n-Node +Hocket:\n%s", status, stderr, diff)
			}
		})
	}
}

// checkFix searches a program that must fail its check in its own lines, and one that must pass.
func checkFix(t *testing.T, complaint string, broken, fixed []string) {
	t.Parallel()
	search := func(args []string) (int, string) {
		status, stdout, stderr := runInCases(append([]string{"explore", inPackages(t, "search/"+args[0]), "--budget", "5m"}, args[1:]...)...)
		return status, stdout + stderr
	}
	if status, story := search(broken); status != 1 || !strings.Contains(story, complaint) || strings.Contains(story, "node_modules") {
		t.Errorf("%s: status %d\n%s", broken, status, story)
	}
	if status, story := search(fixed); status != 0 {
		t.Errorf("%s: status %d\n%s", fixed, status, story)
	}
}

func TestASearchFindsABugThatWasReportedAndPassesItsFix(t *testing.T) {
	checkFix(t, "the work was done twice", []string{"memoize-reported.mjs"}, []string{"memoize-fixed.mjs"})
}

func TestASearchSeesThroughRealPackages(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"p-limit", "p-queue", "async-mutex", "generic-pool", "rxjs"} {
		with := func(width string) []string {
			return []string{"increments.mjs", "--param=package=" + name, "--param=width=" + width}
		}
		t.Run(name, func(t *testing.T) { checkFix(t, "an update was lost", with("2"), with("1")) })
	}
	for _, name := range []string{"lru-cache", "dataloader"} {
		with := func(when string) []string {
			return []string{"stale-cache.mjs", "--param=package=" + name, "--param=forget=" + when}
		}
		t.Run(name, func(t *testing.T) { checkFix(t, "the cache is stale", with("before"), with("after")) })
	}
}
