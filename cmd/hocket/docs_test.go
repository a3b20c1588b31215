package main

import (
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/syntax"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

var (
	declaresTask = regexp.MustCompile(`(?m)^\S.*\btask\(|^task\(|^await Promise`)
	importsFile  = regexp.MustCompile(`from "\.`)
)

// A block that imports "hocket" must compile, and if it declares tasks it must run. After the
// language, "fails" marks a program in which a search finds a failure, and "fragment" one that is not whole.
func TestTheManualsProgramsRun(t *testing.T) {
	for _, page := range readManual(t) {
		for _, block := range page.blocks {
			isProgram := (block.language == "ts" || block.language == "js") && strings.Contains(block.code, `from "hocket"`)
			if !isProgram || block.marked("fragment") || importsFile.MatchString(block.code) {
				continue
			}
			program, err := session.Compile("block."+block.language, []byte(block.code), compile.Options{})
			switch {
			case err != nil:
				t.Errorf("%s does not compile: %v", block.place, err)
			case block.marked("fails"):
				file := filepath.Join(t.TempDir(), "block."+block.language)
				if err := os.WriteFile(file, []byte(block.code), 0o666); err != nil {
					t.Fatal(err)
				}
				if status, stdout, stderr := runInCases("explore", file, "--schedules", "1000"); status != base.ExitFailed {
					t.Errorf("%s should fail: %s%s", block.place, stdout, stderr)
				}
			case declaresTask.MatchString(block.code):
				if result := program.Run(taskfile.Options{Seed: 1, Stdout: io.Discard, Stderr: io.Discard}); result.Failure != nil {
					t.Errorf("%s: %s", block.place, result.Message())
				}
			}
		}
	}
}

func TestTheManualsCommandsAndFlagsExist(t *testing.T) {
	for _, page := range readManual(t) {
		for _, block := range page.blocks {
			for _, args := range hocketCalls(block) {
				if err := checkUsage(args); err != nil {
					t.Errorf("%s: hocket %s: %v", block.place, strings.Join(args, " "), err)
				}
			}
		}
	}
}

func TestAWrongCommandInTheManualIsNoticed(t *testing.T) {
	for code, wrong := range map[string]bool{
		"hocket run FILE [--seed N] [--lanes]":      false,
		"hocket parallel -j8 gzip --best ::: *.log": false,
		"hocket COMMAND --help":                     false,
		"hocket walk a.ts":                          true,
		"ls | bin/hocket parallel --jobz 2 gzip":    true,
		"hocket run \"$file\" \\\n  --lane":         true,
		"(\nhocket run FILE [--lane]":               true,
	} {
		calls := hocketCalls(codeBlock{language: "sh", code: code})
		if len(calls) != 1 || (checkUsage(calls[0]) != nil) != wrong {
			t.Errorf("%q gives %q, and should be wrong: %v", code, calls, wrong)
		}
	}
}

// hocketCalls gives the arguments of each call of hocket in a block of shell commands.
func hocketCalls(block codeBlock) (calls [][]string) {
	lines := strings.Split(strings.ReplaceAll(block.code, "\\\n", " "), "\n")
	switch block.language {
	case "console":
		lines = slices.DeleteFunc(lines, func(line string) bool { return !strings.HasPrefix(line, "$ ") })
	case "sh", "bash", "":
	default:
		return nil
	}
	for i, line := range lines {
		lines[i] = strings.TrimPrefix(line, "$ ")
	}
	if calls, err := callsIn(strings.Join(lines, "\n")); err == nil {
		return calls
	}
	for _, line := range lines { // a synopsis, or commands among their output
		found, _ := callsIn(line)
		calls = append(calls, found...)
	}
	return calls
}

func callsIn(commands string) (calls [][]string, err error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(commands), "")
	if err != nil {
		return nil, err
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 1 && path.Base(call.Args[0].Lit()) == "hocket" {
			var args []string
			for _, word := range call.Args[1:] {
				args = append(args, strings.Trim(commands[word.Pos().Offset():word.End().Offset()], "[]…"))
			}
			calls = append(calls, args)
		}
	}
	return calls, nil
}

// checkUsage looks at names only, since a value may be a placeholder.
func checkUsage(args []string) error {
	if args[0] == strings.ToUpper(args[0]) {
		return nil
	}
	root := newRoot()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	command, rest, err := root.Find(args)
	if err != nil {
		return err
	}
	command.InitDefaultHelpFlag()
	command.InitDefaultVersionFlag()
	return command.Flags().ParseAll(rest, func(*pflag.Flag, string) error { return nil })
}

func TestTheManualsLinksResolve(t *testing.T) {
	for _, page := range readManual(t) {
		for _, link := range page.links() {
			if err := checkLink(t, page.path, link); err != nil {
				t.Errorf("%s links to %s: %v", page.path, link, err)
			}
		}
	}
}

func checkLink(t *testing.T, from, link string) error {
	address, err := url.Parse(link)
	if err != nil || address.IsAbs() {
		return err
	}
	target := from
	if address.Path != "" {
		target = path.Join(path.Dir(from), address.Path)
	}
	if _, err := os.Stat(filepath.Join(projectRoot, target)); err != nil || address.Fragment == "" || path.Ext(target) != ".md" {
		return err
	}
	if anchors := readPage(t, target).anchors(); !slices.Contains(anchors, address.Fragment) {
		return fmt.Errorf("the page has only %s", strings.Join(anchors, ", "))
	}
	return nil
}
