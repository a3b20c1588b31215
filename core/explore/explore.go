// Package explore searches the schedules of a program written with package sched.
//
// It runs the program again and again, trying every choice of a run: which task goes next, and
// which waiter a notify wakes. Schedules with few preemptions come first, and random ones run beside
// them. A small program is covered whole. A failure is cut down, told as a story, and given a token
// that repeats it.
//
// The program's setup is called once for each schedule. It must make all its state anew, and use no
// wall clock, unseeded randomness or order of a map.
package explore

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hocket-dev/hocket/core/sched"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/search"
)

// Verdict is what a search has shown.
type Verdict string

// Only Pass proves anything about the schedules that were not run.
const (
	// Pass: every schedule was covered, and none fails. Turns take no time, so a Sleep can hide a race.
	Pass Verdict = search.Pass
	// Failure: a schedule fails.
	Failure Verdict = search.Failed
	// Inconclusive: the search stopped first.
	Inconclusive Verdict = search.Inconclusive
)

// Options configure [Search]. The zero value is ready.
type Options struct {
	// Budget is 10 seconds if zero.
	Budget time.Duration
	// Workers is how many schedules run at once: 1 if zero. With more, setup must be safe to call
	// from several goroutines.
	Workers int
}

// Report is the result of a search.
type Report struct {
	Verdict   Verdict
	Schedules int
	// Err is what [sched.Run] would return for the simplest failing schedule found, and Token is for
	// [Replay].
	Err   error
	Token string

	text string
}

// String gives the verdict in words, with a failure's story and token.
func (r Report) String() string { return r.text }

// Search runs until it has a verdict, the budget is spent or ctx ends.
func Search(ctx context.Context, setup func(*sched.Program), options Options) Report {
	found := search.Run(ctx, func(attempt search.Attempt) search.Ending {
		return search.Ending{Failure: run(setup, attempt), Outcome: "null"}
	}, search.Options{Inputs: search.Inputs{Seed: 1}, Budget: cmp.Or(options.Budget, 10*time.Second), Workers: options.Workers})

	report := Report{Verdict: Verdict(found.Verdict), Schedules: found.Schedules}
	headline, _, _ := strings.Cut(found.Message, "\n")
	lines := []string{headline}
	if failure := found.Failure; failure != nil {
		report.Err, report.Token = failure.Cause, failure.Replay
		for i, step := range failure.Story {
			if lines = append(lines, fmt.Sprintf("%3d. %s", i+1, step.Text)); step.Line > 0 {
				lines[len(lines)-1] += fmt.Sprintf(" (%s:%d)", step.File, step.Line)
			}
		}
		lines = append(lines, failure.Message, "replay token: "+failure.Replay)
	}
	report.text = strings.Join(lines, "\n")
	return report
}

// Replay runs the one schedule of a token, as under a debugger, and returns its failure. It also
// fails if the token is damaged, or the program now takes other turns.
func Replay(setup func(*sched.Program), token string) error {
	parsed, err := search.ParseToken(token)
	if err != nil {
		return err
	}
	replay := parsed.Replay()
	failure := run(setup, search.Attempt{Chooser: replay, MaxTurns: parsed.MaxTurns})
	if !replay.Fits() {
		return search.ErrMisfit
	} else if failure != nil {
		return failure
	}
	return nil
}

func run(setup func(*sched.Program), attempt search.Attempt) *kernel.Failure {
	var k *kernel.Kernel
	k = kernel.New(kernel.Options{Chooser: attempt.Chooser, MaxTurns: attempt.MaxTurns, Trace: attempt.Trace, Pulse: func() {
		if attempt.Pulse != nil && attempt.Pulse() != nil {
			k.Fail(&kernel.Failure{Kind: kernel.Interrupted})
		}
	}})
	defer k.Close()
	setup((*sched.Program)(k))
	return k.Run()
}
