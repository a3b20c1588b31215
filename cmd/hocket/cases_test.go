package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/internal/engine/search"
)

// taskCase is a task file with the answer of an independent model, or of a queueing formula.
type taskCase struct {
	File, Command, Verdict, Kind, Says string
	Exit                               []int
	Stdout                             *string
	Stderr, Flags                      []string
	Near, Within                       float64
	Outcomes                           []any
	OutcomeCount                       int `json:"outcome_count"`
	MaxSchedules                       int `json:"max_schedules"`
}

func runInCases(args ...string) (status int, stdout, stderr string) {
	var out, errs bytes.Buffer
	command := exec.Command("hocket", args...)
	command.Dir, command.Stdout, command.Stderr = "testdata/cases", &out, &errs
	_ = command.Run()
	return command.ProcessState.ExitCode(), out.String(), errs.String()
}

func TestTaskFilesGiveTheirKnownAnswers(t *testing.T) {
	var cases []taskCase
	data, err := os.ReadFile("testdata/cases/expected.json")
	if err != nil || json.Unmarshal(data, &cases) != nil || len(cases) == 0 {
		t.Fatal("no cases: ", err)
	}
	for _, c := range cases {
		t.Run(strings.Join(append([]string{c.File}, c.Flags...), " "), func(t *testing.T) {
			t.Parallel()
			if c.Command == "run" {
				c.checkRun(t)
			} else {
				c.checkExplore(t)
			}
		})
	}
}

func (c taskCase) checkRun(t *testing.T) {
	status, stdout, stderr := runInCases("run", c.File)
	number, _ := strconv.ParseFloat(strings.TrimSpace(stdout), 64)
	lacking := slices.ContainsFunc(c.Stderr, func(word string) bool { return !strings.Contains(strings.ToLower(stderr), word) })
	if !slices.Contains(c.Exit, status) || lacking || strings.Contains(stderr, "goroutine ") ||
		c.Stdout != nil && stdout != *c.Stdout || c.Within > 0 && math.Abs(number-c.Near) > c.Within {
		t.Errorf("status %d\n%s%s", status, stdout, stderr)
	}
}

func (c taskCase) checkExplore(t *testing.T) {
	status, stdout, stderr := runInCases(append([]string{"explore", c.File, "--json", "--budget", "5m"}, c.Flags...)...)
	if c.Verdict == search.Refused {
		if status != 1 && status != 2 || !strings.Contains(stdout+stderr, c.Says) {
			t.Errorf("status %d\n%.500s%s", status, stdout, stderr)
		}
		return
	}
	var report search.Report
	if err := json.Unmarshal([]byte(stdout), &report); err != nil || report.Verdict != c.Verdict || (status == 0) != (c.Verdict == search.Pass) {
		t.Fatalf("status %d\n%.500s%s", status, stdout, stderr)
	}
	if failure := report.Failure; failure != nil {
		if status, _, stderr := runInCases("run", c.File, "--replay", failure.Replay); string(failure.Kind) != c.Kind || status != 1 {
			t.Errorf("found %s; its replay has status %d: %s", failure.Kind, status, stderr)
		}
		return
	}
	var values []string
	for _, outcome := range report.Outcomes {
		values = append(values, strings.Trim(string(outcome.Value), `"`))
	}
	if c.Outcomes != nil && fmt.Sprint(values) != fmt.Sprint(c.Outcomes) ||
		c.OutcomeCount > 0 && len(values) != c.OutcomeCount || c.MaxSchedules > 0 && report.Schedules > c.MaxSchedules {
		t.Errorf("%d schedules gave %v", report.Schedules, values)
	}
}
