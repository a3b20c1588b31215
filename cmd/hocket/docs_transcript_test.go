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
	for _, path := range []string{"README.md", "docs/run.md", "docs/explore.md", "docs/sweep.md", "docs/size.md"} {
		t.Run(path, func(t *testing.T) { follow(t, path) })
	}
}

func TestTheTutorialsCheckFailsWhenItsRaceComesBack(t *testing.T) {
	t.Parallel()
	r := follow(t, "docs/tutorial.md")
	r.save("booking.mjs", strings.Replace(r.files["booking.mjs"],
		"if (!(await db.claim(seat, guest))) return false;", "await db.claim(seat, guest);", 1))
	if output, err := r.shell("node --test"); err == nil || !strings.Contains(output, "HOCKET_REPLAY=") {
		t.Errorf("%v:\n%s", err, output)
	}
}

// reader does with a page what its reader would, in a folder of its own.
type reader struct {
	t      *testing.T
	folder string
	files  map[string]string
	// server runs from a block marked "background" until the next console block is done.
	server  *serving
	address string
}

const shownAddress = "127.0.0.1:8080"

// follow saves each program that has a file's name as its mark, applies each diff to its file, runs each
// block that is marked "run", and compares each console block with what its commands print.
func follow(t *testing.T, path string) *reader {
	page := readPage(t, path)
	r := &reader{t: t, folder: t.TempDir(), files: map[string]string{}, address: shownAddress}
	var updated string
	copied := 0
	for _, block := range page.blocks {
		switch name := block.file(); {
		case block.language == "diff":
			r.save(name, applyDiff(t, r.files[name], block))
		case name != "":
			r.save(name, block.code)
		case block.marked("run"):
			r.run(block)
		case block.marked("background"):
			r.serve(strings.Fields(block.code)[2:])
		case block.language == "console":
			got := r.transcribe(block.code)
			r.stopServer()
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
	return r
}

func (r *reader) save(name, text string) {
	r.files[name] = text
	if err := os.WriteFile(filepath.Join(r.folder, name), []byte(text), 0o666); err != nil {
		r.t.Fatal(err)
	}
}

func (r *reader) shell(commands string) (string, error) {
	command := exec.CommandContext(r.t.Context(), "sh", "-ec", patient+strings.ReplaceAll(commands, shownAddress, r.address))
	// On one core, a search tries its schedules in a fixed order.
	command.Dir, command.Env = r.folder, slices.Concat(os.Environ(), []string{"GOMAXPROCS=1", "npm_config_audit=false"})
	output, err := command.CombinedOutput()
	return string(output), err
}

func (r *reader) run(block codeBlock) {
	root, _ := filepath.Abs(projectRoot)
	if packed, _ := filepath.Glob(root + "/release/hocket-*.tgz"); len(packed) == 0 {
		r.t.Skip("the npm package is not made; run ./build.sh npm")
	}
	if output, err := r.shell(strings.ReplaceAll(block.code, "path/to/hocket", "'"+root+"'")); err != nil {
		r.t.Fatalf("%s: %v\n%s", block.place, err, output)
	}
}

func (r *reader) serve(args []string) {
	r.server = startServingIn(r.t, r.folder, args...)
	r.address = r.server.address()
}

func (r *reader) stopServer() {
	if r.server != nil {
		r.server.check(r.server.Process.Signal(os.Interrupt))
		r.server.check(r.server.Wait())
		r.server = nil
	}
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
	// measured is what depends on timing: a number, a row of verdicts, or how the worst spell went.
	measured = regexp.MustCompile(`(?m)^ +\d+ +(meets|misses) .*|^worst spell.*|\d[\d.,]* ?(ms|s|requests?)?\b`)
	repeated = regexp.MustCompile(`(N )+`)
)

// patient keeps a search's verdict from depending on the machine's speed.
const patient = `hocket() { [ "$1" != explore ] || set -- "$@" --budget 5m; command hocket "$@"; }; `

// transcribe runs the commands of a console block, and gives the block as it should read.
func (r *reader) transcribe(block string) string {
	var transcript string
	for _, match := range prompted.FindAllStringSubmatch(block, -1) {
		output, err := r.shell(match[1])
		if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
			r.t.Fatal(err)
		}
		transcript += match[0] + trailingSpaces.ReplaceAllString(output, "")
	}
	return transcript
}

// steady leaves out what was measured in a block that is marked "varies".
func steady(block codeBlock, text string) string {
	if block.marked("varies") {
		words := strings.Fields(measured.ReplaceAllString(text, "N "))
		return repeated.ReplaceAllString(strings.Join(words, " "), "N ")
	}
	return text
}
