package api

import (
	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/kernel"
	"github.com/hocket-dev/hocket/internal/script"
)

// The limits of a trace that is sent to a page, which has to keep it in memory.
const (
	maxEvents = 4_000_000
	// maxLatePrints bounds the printed lines that still go out after that.
	maxLatePrints = 100_000
)

func init() { route("run", run) }

func run(s *stream, request RunRequest) {
	program := s.compile(request.Program)
	if program == nil {
		return
	}
	options := request.options()
	if request.Policy == "random" {
		options.Chooser = kernel.Random(options.Seed)
	}
	writer := trace.NewWriter(s, program.Header())
	events, latePrints := 0, 0
	options.Trace = func(event trace.Event) {
		if events++; events <= maxEvents {
			writer.Write(event)
		} else if event.Kind == trace.Print && latePrints < maxLatePrints {
			latePrints++
			writer.Write(event)
		}
	}
	options.Pulse, s.beforeFlush = s.pulse, writer.Flush
	outcome := program.Run(options)
	writer.Write(outcome.Event())
	_ = writer.Flush() // the stream keeps the error
	result := describe(outcome)
	result.Truncated = events > maxEvents
	s.send("result", result)
}

func describe(r script.Result) RunResult {
	result := RunResult{
		Verdict: r.Verdict(), Message: r.Message(), Turns: r.Turns,
		Problems: []Problem{}, Params: append([]script.Param{}, r.Params...),
	}
	if len(r.Outcome) <= maxOutcome {
		result.Outcome = r.Outcome
	}
	if r.Failure != nil && r.Failure.Place != nil {
		result.Problems = append(result.Problems, problem(script.Problem{Place: r.Failure.Place, Message: r.Failure.Message}, false))
	}
	for _, warning := range r.Warnings {
		result.Problems = append(result.Problems, problem(warning, true))
	}
	for _, u := range r.Usages {
		result.Jobs = append(result.Jobs, Job{
			Task: u.Task, Name: u.Name, Work: trace.Millis(u.Work), Waiting: trace.Millis(u.Waiting),
			Turnaround: trace.Millis(u.Turnaround()), Response: trace.Millis(u.Response()),
		})
	}
	return result
}

// maxOutcome keeps a long output, which is the default outcome, from being sent twice.
const maxOutcome = 64 << 10
