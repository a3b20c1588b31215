package search

import (
	"cmp"
	"math"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

// Once reports on the schedule of a token. It runs the program a single time, so that a debugger
// stops once at each breakpoint, and keeps the whole trace in memory to tell the story from it.
// Without a failure the verdict is [Inconclusive]. The error is [ErrMisfit].
func Once(program Program, token Token) (Report, error) {
	var events []trace.Event
	replay := token.Replay()
	r := &run{Recorder: Record(replay, math.MaxInt), seed: token.Seed, maxTurns: cmp.Or(token.MaxTurns, firstTurnLimit)}
	r.Ending = program(Attempt{
		Chooser: r.Recorder, Seed: r.seed, MaxTurns: r.maxTurns, Pulse: func() error { return nil },
		Trace: func(e trace.Event) { events = append(events, e) },
	})
	if !replay.Fits() || r.Failure != nil && r.Failure.Kind == kernel.Void {
		return Report{}, ErrMisfit
	}
	s := &search{options: Options{Inputs: token.Inputs}, program: func(attempt Attempt) Ending {
		for _, e := range events {
			attempt.Trace(e)
		}
		return r.Ending
	}}
	report := Report{Verdict: Inconclusive, Schedules: 1, Outcomes: []Outcome{}}
	if r.Failure == nil {
		report.Message = "inconclusive: the token's schedule does not fail, and no other was tried"
		report.Outcomes = append(report.Outcomes, Outcome{Value: []byte(r.Outcome), Count: 1, Replay: token.String()})
		report.Story = s.tell(r)
		return report, nil
	}
	report.Verdict, report.Failure = Failed, s.describe(r, true)
	report.Message = "the token's schedule ends in " + failureWords[r.Failure.Kind] + " after " + units.Plural(r.turns, "turn")
	return report, nil
}
