// Package nodeloop searches the schedules of code that runs in Node. It is the Go half of the npm
// package: Node runs the JavaScript, and the kernel says which callback comes next.
//
// Node cannot run its microtasks inside a call from WebAssembly, so the search is a coroutine. The
// host calls [Search.Next], carries out the [Order] that it gets, and reports what the JavaScript did
// through the methods of [Search.Run]. The kernel stands in the middle of a turn meanwhile.
//
// Only numbers cross the boundary in a turn. Texts and places are sent once, and then have numbers.
package nodeloop

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/search"
)

// Order is what the host does next: a kind in the low three bits, and a number above them.
type Order int32

// The kinds of order. A job is a call, a timer or a sleep, by the number that the host gave it.
const (
	Over   Order = iota // read [Search.Result]
	Begin               // run the body; the number says how
	Fire                // the job's call arrives, or its time has come
	Reply               // give the job's result to its caller
	Lose                // give its caller [Run.Lost] instead
	Finish              // the run is over; the number is one of the endings
	Clean               // after Finish, with real services: the number is one of the stages
)

// The endings of a run.
const (
	ended = iota // the host still has to give the outcome
	failed
	deadlocked
)

// The bits of the number of an order to begin.
const (
	traced = 1 << iota
	// compared marks the first run, and its repetition at the end. The host compares their calls' values.
	compared
)

// Result is how a search ended.
type Result struct {
	Report search.Report `json:"report"`
	// Thrown is the host's number for the error behind the failure, or 0.
	Thrown int32 `json:"thrown"`
	// Mistake, unless empty, says why there is no verdict.
	Mistake string `json:"mistake"`
}

// Search is one call of explore(). Nothing in it is safe for concurrent use.
type Search struct {
	// Run is the schedule under way.
	Run    *Run
	Result Result

	options   Options
	runs      int
	repeating bool // the first run
	next      func() (Order, bool)
	stop      func()
	yield     func(Order) bool
	// abandoned is set once there can be no verdict.
	abandoned error
	texts     []string
	places    []*kernel.Place
	history   history
	pulse     func()
	// traced is from the latest run that had a trace.
	traced struct {
		events  []trace.Event
		failure *kernel.Failure
		end     float64
	}
}

// Start prepares a search, which must be closed.
func Start(options Options) *Search {
	s := &Search{options: options, texts: []string{""}, places: []*kernel.Place{nil}, history: make(history, 2, 64)}
	s.Run = &Run{kernel: new(kernel.Kernel)}
	s.pulse = s.Run.checkPulse
	s.next, s.stop = iter.Pull(func(yield func(Order) bool) {
		s.yield = yield
		s.conclude(s.search())
	})
	return s
}

// Next lets the search go on until the host has something to do.
func (s *Search) Next() Order {
	order, _ := s.next()
	return order
}

// Close ends the search, wherever it stands.
func (s *Search) Close() { s.stop() }

// Text gives a number to a text. 0 is the empty one.
func (s *Search) Text(text string) int32 {
	s.texts = append(s.texts, text)
	return int32(len(s.texts) - 1)
}

// Place gives a number to a place. 0 is none.
func (s *Search) Place(file, line, column int32, imported bool) int32 {
	s.places = append(s.places, &kernel.Place{File: s.texts[file], Line: int(line), Column: int(column), Imported: imported})
	return int32(len(s.places) - 1)
}

// record gives a listener that passes events on, and keeps them if the host wants the trace.
func (s *Search) record(listen func(trace.Event)) func(trace.Event) {
	s.traced.events = nil
	return func(e trace.Event) {
		listen(e)
		if s.options.KeepTrace {
			s.traced.events = append(s.traced.events, e)
		}
	}
}

// Trace gives the trace file of the failure, or else of the schedule that was traced. The host adds the sources to its header.
func (s *Search) Trace() []byte {
	var file bytes.Buffer
	writer := trace.NewWriter(&file, trace.Header{})
	for _, event := range s.traced.events {
		writer.Write(event)
	}
	verdict := trace.Event{Kind: trace.Verdict, At: s.traced.end, Op: "ok", Text: s.Result.Report.Message}
	story := s.Result.Report.Story
	if failure := s.Result.Report.Failure; failure != nil {
		verdict.Op, verdict.Text, verdict.Task = string(failure.Kind), failure.Message, failure.Cause.Task
		verdict, story = failure.Cause.Place.Mark(verdict), failure.Story
	}
	verdict.Data, _ = json.Marshal(map[string]any{"story": story}) // it holds numbers and text
	writer.Write(verdict)
	_ = writer.Flush() // a buffer takes everything
	return file.Bytes()
}

func (s *Search) search() (search.Report, error) {
	if s.options.Replay != "" {
		return s.replay()
	}
	how := s.options.searchOptions()
	how.Pulse = func() error { return s.abandoned }
	run, first := search.Run, kernel.Chooser(nil)
	if s.options.Services {
		run, first = search.OnServices, search.FirstOnServices()
	}
	report := run(context.Background(), s.attempt, how)
	if report.Verdict == search.Refused {
		return report, errNothingToSearch
	}
	if report.Verdict != search.Inconclusive && (report.Failure == nil || report.Failure.Kind != kernel.Limit) {
		// If the schedules so far have changed what the first one does, the verdict may be their doing.
		s.repeating = true
		s.attempt(search.Attempt{Chooser: first, Seed: how.Inputs.Seed, MaxTurns: max(how.Inputs.MaxTurns, how.FirstTurnLimit), Pulse: how.Pulse})
		s.repeating = false
	}
	if s.options.TracePass && report.Failure == nil && s.abandoned == nil {
		report.Story = s.traceRoundRobin(how)
	}
	return report, s.abandoned
}

// promptReplies is first in, first out, except that a reply goes as soon as there is one.
type promptReplies struct{}

func (promptReplies) Choose(choice kernel.Choice) int {
	isReply := func(t *kernel.Task) bool { return t.Call() != nil && t.Call().State() == kernel.Answered }
	return max(0, slices.IndexFunc(choice.Ready, isReply))
}

// traceRoundRobin gives the story of the schedule in which the calls take turns.
func (s *Search) traceRoundRobin(how search.Options) []search.Step {
	recorder := search.Record(promptReplies{}, math.MaxInt)
	s.attempt(search.Attempt{Chooser: recorder, Seed: how.Inputs.Seed, MaxTurns: max(how.Inputs.MaxTurns, how.FirstTurnLimit), Pulse: how.Pulse})
	told, _ := search.Once(s.attempt, recorder.Token(how.Inputs)) // a body that goes another way has no story
	return told.Story
}

var errNothingToSearch = errors.New("there is nothing to search: the body made no remote call and set no timer\n" +
	"put what it talks to behind remote(), or list its servers in the option `services`")

func (s *Search) replay() (search.Report, error) {
	token, err := search.ParseToken(s.options.Replay)
	if err != nil {
		return search.Report{}, err
	}
	inputs := &s.options.Inputs
	inputs.EarlyTimers, inputs.OldClock = token.EarlyTimers, token.OldClock
	if inputs.Epoch.IsZero() {
		inputs.Epoch = token.Epoch
	}
	return search.Once(s.attempt, token)
}

func (s *Search) conclude(report search.Report, mistake error) {
	mistake = cmp.Or(s.abandoned, mistake)
	if mistake != nil {
		s.Result.Mistake = mistake.Error()
		return
	}
	if failure := report.Failure; failure != nil {
		if cause, ok := errors.AsType[*thrown](failure.Cause); ok {
			s.Result.Thrown = cause.number
		} else if told := s.traced.failure; told != nil && told.Kind == failure.Kind {
			// Only a traced run knows the names and the lines of what waits.
			failure.Message, failure.Cause = told.Error(), told
		}
	}
	s.Result.Report = report
}
