package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/search"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

func init() { register("async", asyncSuite) }

const bugSeeds = 31

// sample is one measurement of async/measure.mjs.
type sample struct{ Schedules, Ms, Rate float64 }

// samples are by the name of a bug.
type samples map[string][]sample

func inBugs(name string, args ...string) *exec.Cmd {
	command := exec.Command(name, args...)
	command.Dir, command.Stderr = inRepo("bench/async"), os.Stderr
	return command
}

func measureInNode(into samples, args ...string) error {
	output, err := inBugs("node", append([]string{"measure.mjs"}, args...)...).Output()
	var more samples
	if err == nil {
		err = json.Unmarshal(output, &more)
	}
	for bug := range more {
		into[bug] = append(into[bug], more[bug]...)
	}
	return err
}

// each sums up one figure for each bug, in the order of their names.
func (s samples) each(figure func(sample) float64, sumUp func([]float64) float64) (figures []float64) {
	for _, bug := range slices.Sorted(maps.Keys(s)) {
		var values []float64
		for _, one := range s[bug] {
			values = append(values, figure(one))
		}
		figures = append(figures, sumUp(values))
	}
	return figures
}

func schedulesOf(s sample) float64 { return s.Schedules }
func millisOf(s sample) float64    { return s.Ms }
func rateOf(s sample) float64      { return s.Rate }

func geometricMean(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += math.Log(value)
	}
	return math.Exp(sum / float64(len(values)))
}

// asyncSuite sets the command line against fast-check's scheduler.
func asyncSuite(r *report) error {
	err := inBugs("npm", "ci", "--silent").Run()
	if err != nil {
		return err
	}
	return errors.Join(bugsAgainstPeer(r, "bugs", "that the search was tuned on"), bugsAgainstPeer(r, "reported", "from public reports"), freshRuntime(r))
}

// bugsAgainstPeer measures the bugs of the file async/SET.mjs.
func bugsAgainstPeer(r *report, set, which string) error {
	peer, own := samples{}, samples{}
	err := measureInNode(peer, "fast-check", set, strconv.Itoa(bugSeeds))
	if err != nil {
		return err
	}
	for bug := range peer {
		own[bug], err = exploreBug(set, bug)
		if err != nil {
			return fmt.Errorf("%s: %w", bug, err)
		}
	}
	ours, theirs := own.each(schedulesOf, geometricMean), peer.each(schedulesOf, geometricMean)
	for i, bug := range slices.Sorted(maps.Keys(peer)) {
		r.note(fmt.Sprintf("schedules to %q; fast-check takes %.1f", bug, theirs[i]), ours[i], "")
	}
	r.atMost("schedules to a bug "+which+", against fast-check", geometricMean(ours)/geometricMean(theirs), 1, "×")
	r.atMost("the slowest search, as a whole command", slices.Max(own.each(millisOf, slices.Max))/1000, 1, "s")
	return nil
}

// exploreBug runs hocket explore with each seed, on a task file that calls the bug.
func exploreBug(set, bug string) (found []sample, err error) {
	folder, err := os.MkdirTemp("", "bugs")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	bugs, _ := filepath.Rel(folder, inRepo("bench/async/"+set+".mjs"))
	file := filepath.Join(folder, "bug.mjs")
	if err := os.WriteFile(file, fmt.Appendf(nil, `import { assert, remote, sleep } from "hocket"; import { bugs } from %q;
		await bugs[%q]({ assert, remote, sleep });`, bugs, bug), 0o600); err != nil {
		return nil, err
	}
	for seed := 1; seed <= bugSeeds; seed++ {
		began := time.Now()
		output, err := inBugs(inRepo("bin/hocket"), "explore", file, "--json", "--seed", strconv.Itoa(seed)).Output()
		var report search.Report
		if json.Unmarshal(output, &report) != nil || report.Failure == nil || report.Failure.Kind != "assert" {
			return nil, errors.Join(fmt.Errorf("not found: %s", bytes.TrimSpace(output)), err)
		}
		found = append(found, sample{Schedules: float64(report.Schedules), Ms: time.Since(began).Seconds() * 1000})
	}
	return found, nil
}

func freshRuntime(r *report) error {
	const runs, source = 500, `import limit from "p-limit"; await limit(1)(async () => {});`
	dir := inRepo("bench/async")
	program, err := session.Compile("limit.mjs", []byte(source), compile.Options{Dir: dir, Read: func(path string) ([]byte, error) {
		return os.ReadFile(filepath.Join(dir, path))
	}})
	if err != nil {
		return err
	}
	times, err := medians(9, func() error {
		for range runs {
			if result := program.Run(taskfile.Options{}); result.Failure != nil {
				return result.Failure
			}
		}
		return nil
	})
	if err == nil {
		r.atMost("a fresh runtime that loads p-limit, and runs a job through it", times[0]/runs*1000, 0.5, "ms")
	}
	return err
}
