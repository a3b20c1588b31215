package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var updateManual = flag.Bool("update-manual", false, "write what the commands print into the manual")

func TestTheManualShowsWhatItsCommandsPrint(t *testing.T) {
	t.Parallel()
	follow(t, "docs/run.md")
	follow(t, "docs/explore.md")
	if _, err := os.Stat(filepath.Join(follow(t, "docs/tutorial.md"), "real.jsonl")); err != nil {
		t.Errorf("the tutorial leaves no trace to open: %v", err)
	}
}

// follow does with a page what a reader would: it saves the program, applies each diff to it, and
// runs each console block. In a block that is marked "varies", numbers may differ.
func follow(t *testing.T, path string) (folder string) {
	page := readPage(t, path)
	folder = t.TempDir()
	var source, updated string
	copied := 0
	for _, block := range page.blocks {
		switch block.language {
		case "ts":
			source = block.code
		case "diff":
			source = applyDiff(t, source, block)
		case "console":
			if err := os.WriteFile(filepath.Join(folder, "invoices.ts"), []byte(source), 0o666); err != nil {
				t.Fatal(err)
			}
			got := transcribe(t, folder, block.code)
			diff := cmp.Diff(steady(block, block.code), steady(block, got))
			if diff != "" && !*updateManual {
				t.Errorf("%s (-shown +printed); if that is right, run this test with -update-manual:\n%s", block.place, diff)
			} else if diff != "" {
				updated, copied = updated+page.text[copied:block.start]+got, block.end
			}
		}
	}
	if updated != "" {
		if err := os.WriteFile(filepath.Join(projectRoot, page.path), []byte(updated+page.text[copied:]), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func applyDiff(t *testing.T, source string, block codeBlock) string {
	var before, after string
	for line := range strings.Lines(block.code) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	if strings.Count(source, before) != 1 {
		t.Fatalf("%s: the diff does not fit the program", block.place)
	}
	return strings.Replace(source, before, after, 1)
}

var (
	prompted       = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n`)
	trailingSpaces = regexp.MustCompile(`(?m) +$`)
	anyNumber      = regexp.MustCompile(`\d[\d.,]* ?(ms|s)?\b`)
)

// patient keeps a search's verdict from depending on the machine's speed.
const patient = `hocket() { [ "$1" != explore ] || set -- "$@" --budget 5m; command hocket "$@"; }; `

// transcribe runs the commands of a console block, and gives the block as it should read.
func transcribe(t *testing.T, folder, block string) string {
	var transcript string
	for _, match := range prompted.FindAllStringSubmatch(block, -1) {
		command := exec.CommandContext(t.Context(), "sh", "-c", patient+match[1])
		// On one core, a search tries its schedules in a fixed order.
		command.Dir, command.Env = folder, slices.Concat(os.Environ(), []string{"GOMAXPROCS=1"})
		output, err := command.CombinedOutput()
		if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
			t.Fatal(err)
		}
		transcript += match[0] + trailingSpaces.ReplaceAllString(string(output), "")
	}
	return transcript
}

func steady(block codeBlock, text string) string {
	if block.marked("varies") {
		return anyNumber.ReplaceAllString(text, "N")
	}
	return text
}
