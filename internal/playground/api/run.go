package api

import (
	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/capacity"
	"github.com/hocket-dev/hocket/internal/engine/search"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

// The limits of a trace that is sent to a page, which has to keep it in memory.
const (
	// maxLatePrints bounds the printed lines that still go out after that.
	maxLatePrints = 100_000
	// maxRecorded bounds the choices of a run that gets a replay token.
	maxRecorded = 2_000_000
)

// maxEvents is a variable for the sake of tests.
var maxEvents = 4_000_000

func run(s *stream, request RunRequest) {
	program := s.compile(request.Program)
	if program == nil {
		return
	}
	options := request.options()
	options.Pulse = s.pulse
	schedule := session.Schedule{Random: request.Policy == "random", Replay: request.Replay}
	if request.Steer != nil {
		schedule.SteerTurn, schedule.SteerTask = request.Steer.Turn, request.Steer.Task
		schedule.SteerFault, schedule.SteerRisk, schedule.SteerOption = request.Steer.Fault, request.Steer.Risk, request.Steer.Option
	}
	if err := program.Follow(&options, schedule); err != nil {
		s.refuse(err)
		return
	}
	recorder := search.Record(options.Chooser, maxRecorded)
	options.Chooser = recorder
	writer := trace.NewWriter(s, program.Header())
	events, latePrints := 0, 0
	var summariser capacity.Summariser
	options.Trace = func(event trace.Event) {
		summariser.Add(event)
		events++
		if events <= maxEvents {
			writer.Write(event)
		} else if event.Kind == trace.Print && latePrints < maxLatePrints {
			latePrints++
			writer.Write(event)
		}
	}
	s.beforeFlush = writer.Flush
	outcome := program.Run(options)
	writer.Write(outcome.Event())
	_ = writer.Flush() // the stream keeps the error
	result := Describe(outcome)
	summariser.Add(outcome.Event())
	result.Truncated, result.Pools = events > maxEvents, summariser.Summaries()
	if recorder.Whole() {
		result.Replay = recorder.Token(outcome.Inputs(options)).String()
	}
	s.send("result", result)
}

// Describe is the result of a run as the page gets it.
func Describe(r taskfile.Result) RunResult {
	result := RunResult{
		Verdict: r.Verdict(), Message: r.Message(), Turns: r.Turns,
		Problems: []Problem{}, Params: append([]taskfile.Param{}, r.Params...),
	}
	if len(r.Outcome) <= maxOutcome {
		result.Outcome = r.Outcome
	}
	if r.Failure != nil && r.Failure.Place != nil {
		result.Problems = append(result.Problems, problem(taskfile.Problem{Place: r.Failure.Place, Message: r.Failure.Message}, false))
	}
	for _, warning := range r.Warnings {
		result.Problems = append(result.Problems, problem(warning, true))
	}
	for _, u := range r.Usages.First {
		result.Jobs = append(result.Jobs, Job{Task: u.Task, Name: u.Name, Times: u.Times()})
	}
	if r.Usages.Tasks > 0 {
		result.Processor = &Processor{Tasks: r.Usages.Tasks, Mean: r.Usages.Mean}
	}
	return result
}

// maxOutcome keeps a long output, which is the default outcome, from being sent twice.
const maxOutcome = 64 << 10
