// Package challenges judges fixes of the gallery's challenges.
//
// A fix is the learner's whole file, so its own tasks and checks prove nothing. Each challenge has a
// judge in judges/, which imports the file's exports and runs them in tasks of its own, with checks
// that the work is still done. A first line "// Forbids: a b" names what a fix may not import.
package challenges

import (
	"context"
	"embed"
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

// budget counts schedules, so a fix gets the same judgement on any machine. A correct fix can have
// endless ones, so it need not be covered whole.
type budget struct{ own, judge int }

var fullBudget = budget{own: 300, judge: 1200}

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
// its judge. Of how it uses the workers, Progress and Pulse.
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
	how = search.Options{Schedules: b.own, Workers: how.Workers, Progress: how.Progress, Pulse: how.Pulse}
	options := taskfile.Options{Seed: 1, EarlyTimers: true, MaxTurns: maxTurns}
	if own, _ := fix.Explore(ctx, options, how); own.Failure != nil {
		return Judgement{Reason: "The search can break it: " + own.Failure.Cause.Message, Own: &own}, nil
	}
	options.Judged, how.Schedules = name+".ts", b.judge
	trial, err := session.Compile("trial.ts", fmt.Appendf(nil, `import "./judges/%s.ts";`, name), compile.Options{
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
	report, misuse := trial.Explore(ctx, options, how)
	switch {
	case misuse != nil:
		return Judgement{Reason: "The judge cannot run the fix: " + misuse.Message}, nil
	case report.Failure != nil:
		return refusal(report.Failure, options.Judged), nil
	case report.Verdict == search.Pass:
		return Judgement{Accepted: true, Reason: "No schedule of the judge's tasks breaks it."}, nil
	case report.Schedules < b.judge:
		return Judgement{Reason: "The judge was stopped before it had finished."}, nil
	}
	return Judgement{Accepted: true, Reason: "The judge tried " + units.Plural(report.Schedules, "schedule") + ", and none breaks it."}, nil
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
