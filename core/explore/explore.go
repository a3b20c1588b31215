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
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hocket-dev/hocket/core/sched"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/search"
)

// Verdict is what a search has shown.
type Verdict string

// Only Pass and Bounded prove anything about the schedules that were not run.
const (
	// Pass: every schedule was covered, and none fails. Turns take no time, so a Sleep can hide a race.
	Pass Verdict = search.Pass
	// Bounded: every schedule within [Options.Preemptions] was covered, and none fails.
	Bounded Verdict = search.Bounded
	// Failure: a schedule fails, or the program is not one that can be searched.
	Failure Verdict = search.Failed
	// Inconclusive: the search stopped first.
	Inconclusive Verdict = search.Inconclusive
)

// Options configure [Search]. The zero value is ready.
type Options struct {
	// Budget is 10 seconds if zero, or unlimited if Schedules or Preemptions is set.
	Budget time.Duration
	// Workers is how many schedules run at once: 1 if zero. With more, setup must be safe to call
	// from several goroutines.
	Workers int
	// Schedules, unless 0, stops the search after so many. The report is then the same on any machine.
	Schedules int
	// Preemptions, unless nil, has the search cover just the schedules with up to so many.
	Preemptions *int
	// EarlyTimers lets the next timer fire although tasks are ready.
	EarlyTimers bool
	// Seeds is how many seeds of [sched.Program.Rand] to cover. If zero, it is up to 100, while that is quick.
	Seeds int
}

func (o Options) budget() time.Duration {
	if o.Budget == 0 && o.Schedules == 0 && o.Preemptions == nil {
		return 10 * time.Second
	}
	return o.Budget
}

// Report is the result of a search.
type Report struct {
	Verdict   Verdict
	Schedules int
	// Err is what [sched.Run] would return for the simplest failing schedule found, and Token is for
	// [Replay]. If the program cannot be searched, Err says why, and there is no token.
	Err   error
	Token string

	text string
}

// String gives the verdict in words, with a failure's story and token.
func (r Report) String() string { return r.text }

// Search runs until it has a verdict, the budget is spent or ctx ends.
//
// A program that starts goroutines, blocks in package sync or declares no task is a Failure. One whose
// tasks never give way to each other is Inconclusive. If a turn never ends,
// Search returns without it, and its goroutine is left behind.
func Search(ctx context.Context, setup func(*sched.Program), options Options) Report {
	w := &watch{setup: setup, options: options}
	found, misused := w.search(ctx, func(ctx context.Context) search.Report {
		return search.Run(ctx, w.run, search.Options{
			Inputs: search.Inputs{Seed: 1, EarlyTimers: options.EarlyTimers}, EarlyTimersName: "Options.EarlyTimers",
			Budget: options.budget(), Schedules: options.Schedules, Preemptions: options.Preemptions,
			Seeds: options.Seeds, Workers: options.Workers,
		})
	})
	if found.Verdict == search.Refused {
		misused = &misuse{errors.New("there is nothing to search: declare a task with Program.Go"), Failure}
	}
	if misused == nil && found.Failure == nil && w.manyTasks.Load() && !w.gaveWay.Load() {
		misused = &misuse{errNeverGiveWay, Inconclusive}
	}
	if misused != nil {
		return Report{Verdict: misused.verdict, Schedules: found.Schedules, Err: misused.error, text: misused.Error()}
	}
	report := Report{Verdict: Verdict(found.Verdict), Schedules: found.Schedules}
	// The rest of a message is advice for task files, except for that on timers.
	lines := strings.Split(found.Message, "\n")
	lines = append(lines[:1], slices.DeleteFunc(lines[1:], func(line string) bool { return !strings.Contains(line, "EarlyTimers") })...)
	if failure := found.Failure; failure != nil {
		report.Err, report.Token = failure.Cause, failure.Replay
		for i, step := range failure.Story {
			lines = append(lines, fmt.Sprintf("%3d. %s", i+1, step.Text))
			if step.Line > 0 {
				lines[len(lines)-1] += fmt.Sprintf(" (%s:%d)", step.File, step.Line)
			}
		}
		lines = append(lines, failure.Message, "replay token: "+failure.Replay)
	}
	report.text = strings.Join(lines, "\n")
	return report
}

var errNeverGiveWay = errors.New("the search interleaved nothing: each task ran from its start to its end in one turn\n" +
	"tasks give way only in the operations of package sched; use its Mutex in place of that of package sync, or call Task.Yield")

// Replay runs the one schedule of a token, as under a debugger, and returns its failure. It also
// fails if the token is damaged, or the program now takes other turns.
func Replay(setup func(*sched.Program), token string) error {
	parsed, err := search.ParseToken(token)
	if err != nil {
		return err
	}
	replay := parsed.Replay()
	failure := run(setup, search.Attempt{Chooser: replay, Seed: parsed.Seed, MaxTurns: parsed.MaxTurns}, parsed.EarlyTimers).Failure
	if !replay.Fits() {
		return search.ErrMisfit
	} else if failure != nil {
		return failure
	}
	return nil
}

func run(setup func(*sched.Program), attempt search.Attempt, earlyTimers bool) search.Ending {
	var k *kernel.Kernel
	k = kernel.New(kernel.Options{
		Chooser: attempt.Chooser, Seed: attempt.Seed, EarlyTimers: earlyTimers, MaxTurns: attempt.MaxTurns, Trace: attempt.Trace,
		Pulse: func() {
			if attempt.Pulse != nil && attempt.Pulse() != nil {
				k.Fail(&kernel.Failure{Kind: kernel.Interrupted})
			}
		},
	})
	defer k.Close()
	setup((*sched.Program)(k))
	failure := k.Run()
	return search.Ending{Failure: failure, Outcome: "null", Facts: k.Facts()}
}
