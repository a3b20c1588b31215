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
	"context"
	"errors"
	"iter"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/search"
)

// Order is what the host does next: a kind in the low three bits, and a number above them.
type Order int32

// The kinds of order. A job is a call, a timer or a sleep, by the number that the host gave it.
const (
	Over   Order = iota // read [Search.Result]
	Begin               // run the body; the number is 1 if the run is traced
	Fire                // the job's call arrives, or its time has come
	Reply               // give the job's result to its caller
	Lose                // give its caller [Run.Lost] instead
	Finish              // the run is over; the number is one of the endings
)

// The endings of a run.
const (
	ended = iota // the host still has to give the outcome
	failed
	deadlocked
)

// firstTurnLimit is lower than the command line's, so that a loop without end is reported before
// the test runner's time is up.
const firstTurnLimit = 100_000

// The limits of a search that was given none. They are counts, so that a test's verdict does not depend
// on the machine. With enough, two clients with three calls each pass.
var (
	enough      = search.Effort{Schedules: 2000, Turns: 40_000}
	most        = search.Effort{Schedules: 20_000, Turns: 400_000}
	mostIfAsked = search.Effort{Schedules: 200_000, Turns: 4_000_000}
)

// Options are those of explore().
type Options struct {
	Seed        uint64
	Schedules   int
	Preemptions *int
	MaxTurns    int
	EarlyTimers bool
	// Epoch, unless nil, is in milliseconds since 1970. It is no part of a token.
	Epoch *float64
	// Seeds is as in [search.Options].
	Seeds int
	// Exhaustive asks for a pass, however many schedules that takes.
	Exhaustive bool
	// Budget is in milliseconds, and 0 for none. With neither it nor Schedules, counts limit the search.
	Budget float64
	Replay string
	// KeepTrace is needed for [Search.Trace].
	KeepTrace bool
}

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

	options  Options
	epoch    time.Time
	oldClock bool
	next     func() (Order, bool)
	stop     func()
	yield    func(Order) bool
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
	s := &Search{options: options, texts: []string{""}, places: []*kernel.Place{nil}, history: history{}}
	if options.Epoch != nil {
		s.epoch = time.UnixMilli(int64(*options.Epoch))
	}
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

// Trace gives the trace file of the failure. The host adds the sources to its header.
func (s *Search) Trace() []byte {
	var file bytes.Buffer
	writer := trace.NewWriter(&file, trace.Header{})
	for _, event := range s.traced.events {
		writer.Write(event)
	}
	failure := s.Result.Report.Failure
	writer.Write(failure.Cause.Place.Mark(trace.Event{
		Kind: trace.Verdict, At: s.traced.end, Op: string(failure.Kind), Text: failure.Message, Task: failure.Cause.Task,
	}))
	_ = writer.Flush() // a buffer takes everything
	return file.Bytes()
}

func (s *Search) search() (search.Report, error) {
	o := s.options
	if o.Replay != "" {
		token, err := search.ParseToken(o.Replay)
		if err != nil {
			return search.Report{}, err
		}
		s.options.EarlyTimers, s.oldClock = token.EarlyTimers, token.OldClock
		if o.Epoch == nil {
			s.epoch = token.Epoch
		}
		return search.Once(s.attempt, token)
	}
	how := search.Options{
		Inputs:         search.Inputs{Seed: o.Seed, MaxTurns: o.MaxTurns, EarlyTimers: o.EarlyTimers},
		FirstTurnLimit: firstTurnLimit, EarlyTimersName: "`earlyTimers: true`",
		Budget: time.Duration(o.Budget * float64(time.Millisecond)), Schedules: o.Schedules, Preemptions: o.Preemptions,
		Seeds: o.Seeds, Pulse: func() error { return s.abandoned },
	}
	switch {
	case o.Schedules != 0 || o.Budget != 0:
	case o.Exhaustive || o.Preemptions != nil:
		how.Most = mostIfAsked
	default:
		how.Enough, how.Most = enough, most
	}
	report := search.Run(context.Background(), s.attempt, how)
	if report.Failure != nil && report.Failure.Kind != kernel.Limit {
		// If the schedules so far have changed what the first one does, the failure may be their doing.
		s.attempt(search.Attempt{Seed: o.Seed, MaxTurns: max(o.MaxTurns, firstTurnLimit), Pulse: func() error { return nil }})
	}
	return report, s.abandoned
}

func (s *Search) conclude(report search.Report, mistake error) {
	if mistake != nil {
		s.Result.Mistake = mistake.Error()
		return
	}
	if failure := report.Failure; failure != nil {
		if cause, ok := errors.AsType[*thrown](failure.Cause); ok {
			s.Result.Thrown = cause.number
		} else if traced := s.traced.failure; traced != nil && traced.Kind == failure.Kind {
			// Only a traced run knows the names and the lines of what waits.
			failure.Message, failure.Cause = traced.Error(), traced
		}
	}
	s.Result.Report = report
}
