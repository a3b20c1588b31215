package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/internal/testenv"
)

// parallelIn prepares `hocket parallel` in dir, free of any make or shell that runs the tests.
func parallelIn(t *testing.T, dir string, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), "hocket", append([]string{"parallel"}, args...)...)
	command.Dir = dir
	command.Env = append(os.Environ(), "PARALLEL_SHELL=/bin/sh", "PARALLEL=", "PARALLEL_HOME="+dir, "MAKEFLAGS=", "GORACE=atexit_sleep_ms=0")
	return command
}

func TestParallelCases(t *testing.T) { checkParallelCases(t, "testdata/parallel/cases.json") }

// The answers were recorded from GNU parallel 20221122, as Debian 12 has it.
func TestParallelGivesWhatGNUParallelGave(t *testing.T) {
	checkParallelCases(t, "testdata/parallel/recorded.json")
}

func checkParallelCases(t *testing.T, path string) {
	var cases []struct {
		Name, Needs, Stdin, Stdout string
		Args                       []string
		Files                      map[string]string
		Exit                       int
	}
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &cases)
	}
	if err != nil || len(cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			if c.Needs != "" {
				testenv.Need(t, c.Needs)
			}
			dir := t.TempDir()
			for name, text := range c.Files {
				if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			command := parallelIn(t, dir, c.Args...)
			command.Stdin = strings.NewReader(c.Stdin)
			stdout, err := command.Output()
			if string(stdout) != c.Stdout || command.ProcessState.ExitCode() != c.Exit {
				t.Errorf("printed %q, %v; want %q, exit status %d", stdout, err, c.Stdout, c.Exit)
			}
		})
	}
}
