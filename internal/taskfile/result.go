package taskfile

import (
	"encoding/json"
	"fmt"
	"math"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/search"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

// Result is how a run ended.
type Result struct {
	// Failure is nil after a success.
	Failure  *kernel.Failure
	Warnings []Problem
	Params   []Param
	Turns    int
	// Elapsed is on the run's own clock, in milliseconds.
	Elapsed float64
	// Outcome is the JSON of what outcome() gave, or of the printed text.
	Outcome json.RawMessage
	// Usages are the tasks' figures on the simulated processor.
	Usages kernel.Usages

	Tasks      int
	HasOutcome bool
	kernel.Facts
}

// Verdict is "ok", or the kind of the failure.
func (r Result) Verdict() string {
	if r.Failure != nil {
		return string(r.Failure.Kind)
	}
	return "ok"
}

// Message is the verdict in words. Its first line is a sentence of its own.
func (r Result) Message() string {
	switch {
	case r.Failure != nil:
		return r.Failure.Error()
	case r.Tasks == 0 && !r.Async:
		return "finished, with nothing concurrent: no promise, timer or task"
	}
	message := "finished after " + units.Plural(r.Turns, "turn")
	if r.Elapsed > 0 {
		message += " and " + wordMillis(r.Elapsed)
	}
	if r.HasOutcome {
		message += ", with the outcome " + Clip(string(r.Outcome), 200)
	}
	return message
}

func wordMillis(ms float64) string {
	switch {
	case ms < 1000:
		return fmt.Sprint(math.Round(ms*1000)/1000, " ms")
	case ms < 60_000:
		return fmt.Sprint(math.Round(ms)/1000, " s")
	}
	return units.FormatDuration(time.Duration(math.Round(ms)) * time.Millisecond)
}

// Event is the last event of the run's trace.
func (r Result) Event() trace.Event {
	event := trace.Event{Kind: trace.Verdict, At: r.Elapsed, Op: r.Verdict(), Text: r.Message()}
	if r.Failure != nil {
		event.Task = r.Failure.Task
		event = r.Failure.Place.Mark(event)
	}
	return event
}

// Inputs are what a token of this run has to carry: the parameters that were given and taken.
func (r Result) Inputs(options Options) search.Inputs {
	inputs := search.Inputs{
		Seed: options.Seed, MaxTurns: options.MaxTurns, Params: map[string]any{},
		EarlyTimers: options.EarlyTimers, Epoch: options.Epoch, OldClock: !r.NewClock,
	}
	for _, p := range r.Params {
		if p.Value != p.Default {
			inputs.Params[p.Name] = p.Value
		}
	}
	return inputs
}
