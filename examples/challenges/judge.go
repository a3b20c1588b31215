// Package challenges judges fixes of the gallery's challenges.
//
// A fix is the learner's whole file, so its own tasks and checks prove nothing. Each challenge has a
// judge in judges/, which imports the file's exports and runs them in tasks of its own, with checks
// that the work is still done. A first line "// Forbids: a b" names what a fix may not import.
package challenges

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/search"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

//go:embed judges/*.ts
var judges embed.FS

// budget counts the schedules of the two searches, so a fix gets the same judgement on any machine. A
// correct fix can have endless ones, so these need not cover it. The runs with pauses must.
type budget struct{ own, judge int }

var fullBudget = budget{own: 300, judge: 800}

const maxTurns = 5000

// Judgement is what came of a fix.
type Judgement struct {
	Accepted bool `json:"accepted"`
	// Reason says why, in a sentence that may be followed by details.
	Reason string `json:"reason"`
	// Story tells how the judge's tasks broke the fix, if they did. Only places in the fix are given.
	Story []search.Step `json:"story,omitempty"`
	// Own is the search of the file as it stands, if that failed. Its token replays the file.
	Own *search.Report `json:"own,omitempty"`
}

// Judge searches a fix of the named challenge, with early timers: first as it stands, and then under
// its judge, which also pauses its tasks. Of how it uses the workers, Progress and Pulse.
func Judge(ctx context.Context, name string, fix *session.Program, how search.Options) (Judgement, error) {
	return fullBudget.spend(ctx, name, fix, how)
}

func (b budget) spend(ctx context.Context, name string, fix *session.Program, how search.Options) (Judgement, error) {
	rules, err := judges.ReadFile("judges/" + name + ".ts")
	if err != nil || name == "judge" {
		return Judgement{}, fmt.Errorf("there is no challenge %q; hocket examples lists them", name)
	}
	firstLine, _, _ := strings.Cut(string(rules), "\n")
	if forbidden, ok := strings.CutPrefix(firstLine, "// Forbids:"); ok {
		for export := range strings.FieldsSeq(forbidden) {
			if fix.Imports(export) {
				return Judgement{Reason: "The fix uses a " + export + ", and this challenge is to do without a lock."}, nil
			}
		}
	}
	how = search.Options{Schedules: b.own, Enumerate: true, Workers: how.Workers, Progress: how.Progress, Pulse: how.Pulse}
	options := taskfile.Options{Seed: 1, EarlyTimers: true, MaxTurns: maxTurns}
	if own, _ := fix.Explore(ctx, options, how); own.Failure != nil {
		return Judgement{Reason: "The search can break it: " + own.Failure.Cause.Message, Own: &own}, nil
	}
	options.Judged, how.Schedules = name+".ts", b.judge
	program, err := session.Compile("trial.ts", fmt.Appendf(nil, `import "./judges/%s.ts";`, name), compile.Options{
		Read: func(path string) ([]byte, error) {
			if path == options.Judged {
				return []byte(fix.Source()), nil
			}
			return fs.ReadFile(judges, path)
		},
	})
	if err != nil {
		return Judgement{Reason: "The judge cannot load the fix, which has to be one file: " + err.Error()}, nil
	}
	t := &trial{program: program, options: options, how: how}
	return t.judge(ctx), nil
}

func (t *trial) judge(ctx context.Context) Judgement {
	stopped := Judgement{Reason: "The judge was stopped before it had finished."}
	failure, err := t.tryPauses(ctx)
	if failure == nil && err == nil {
		failure, err = t.tryEndurance(ctx)
	}
	switch {
	case failure != nil:
		return refusal(failure, t.options.Judged)
	case errors.Is(err, errTooLong):
		return Judgement{Reason: "The judge refuses it: it takes too many turns to be checked. Take out the sleeps and repeats that it can do without."}
	case err != nil:
		return stopped
	}
	how := t.how
	if how.Progress != nil {
		how.Progress = func(progress search.Report) {
			progress.Schedules += t.schedules
			t.how.Progress(progress)
		}
	}
	report, misuse := t.program.Explore(ctx, t.options, how)
	switch {
	case misuse != nil:
		return Judgement{Reason: "The judge cannot run the fix: " + misuse.Message}
	case report.Failure != nil:
		return refusal(report.Failure, t.options.Judged)
	case report.Verdict == search.Pass:
		return Judgement{Accepted: true, Reason: "No schedule of the judge's tasks breaks it."}
	case report.Schedules < how.Schedules:
		return stopped
	}
	tried := units.Plural(t.schedules+report.Schedules, "schedule")
	return Judgement{Accepted: true, Reason: "The judge tried " + tried + ", pausing each task at each step, and none breaks it."}
}

func refusal(failure *search.Failure, file string) Judgement {
	reason := failure.Cause.Message
	if _, check, ok := strings.Cut(reason, ": "); ok && failure.Kind == kernel.Assert {
		reason = check + "."
	}
	for i, step := range failure.Story {
		if step.File != file {
			failure.Story[i].Line = 0
		}
		failure.Story[i].File = ""
	}
	return Judgement{Reason: "The judge refuses it: " + reason, Story: failure.Story}
}
