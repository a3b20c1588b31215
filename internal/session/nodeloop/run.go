package nodeloop

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/search"
)

// Run is one schedule. The host may call its methods between an order and the next.
type Run struct {
	// Lost is the message of the latest order to [Lose].
	Lost string

	search    *Search
	kernel    *kernel.Kernel
	chooser   kernel.Chooser
	pulse     func() error
	seed      uint64
	random    *rand.Rand
	node      int32 // of the history
	behaviour behaviour

	main     *kernel.Task
	services []*kernel.Service
	jobs     []job
	flows    []kernel.Origin // only that of the body, unless the run is traced
	// origin is where the JavaScript stands.
	origin kernel.Origin
	// broken is the number of the invariant that does not hold, from 1.
	broken     int32
	invariants []*kernel.Failure // how each would fail the run at its end
	outcome    string
	cleaning   bool
	checks     []*kernel.FailedCheck
}

// job is a timer or a call.
type job struct {
	timer *kernel.Callback
	call  *kernel.RemoteCall
}

// thrown is an error of the JavaScript, which the host keeps under a number.
type thrown struct {
	number int32
	text   string
}

func (t *thrown) Error() string { return t.text }

var errClosed = errors.New("the search was closed")

var mainOptions = kernel.TaskOptions{Name: "main", Role: kernel.MainRole, Wait: &kernel.Wait{For: "a promise"}}

// placeOfPromise reads what [Run.Await] gave the flow.
func placeOfPromise(awaited any) *kernel.Place {
	place, _ := awaited.(*kernel.Place)
	return place
}

// checkPulse ends the run if the search is over.
func (r *Run) checkPulse() {
	err := r.pulse()
	if err != nil {
		r.kernel.Fail(&kernel.Failure{Kind: kernel.Interrupted, Message: err.Error()})
	}
}

// attempt is the [search.Program].
func (s *Search) attempt(attempt search.Attempt) search.Ending {
	r := s.Run
	*r = Run{
		search: s, kernel: r.kernel, chooser: attempt.Chooser, pulse: attempt.Pulse, seed: attempt.Seed, node: 1,
		jobs: r.jobs[:0], services: r.services[:0], flows: r.flows[:0],
	}
	options := kernel.Options{Chooser: r, MaxTurns: attempt.MaxTurns, Pulse: s.pulse}
	inputs := &s.options.Inputs
	options.EarlyTimers, options.OldClock, options.Epoch = inputs.EarlyTimers, inputs.OldClock, inputs.Epoch
	how := int32(0)
	if s.runs == 0 || s.repeating {
		how |= compared
	}
	s.runs++
	if attempt.Trace != nil {
		how |= traced
		options.MadeAt, options.Trace = placeOfPromise, s.record(attempt.Trace)
	}
	r.kernel.Reset(options)
	r.main = r.kernel.Spawn(kernel.Nothing, mainOptions)
	r.origin = kernel.Origin{Owner: r.main, Flow: r.kernel.RootFlow(r.main)}
	r.flows = append(r.flows, r.origin)

	r.order(Begin, how)
	r.finish(r.kernel.Run())
	if attempt.Trace != nil {
		s.traced.failure, s.traced.end = r.kernel.Failure(), r.Now()
	}
	facts := r.kernel.Facts()
	// The checks of the test runner cannot be seen, so any use of the run's facilities stands for one.
	if facts.Timers || facts.Draws || facts.NewClock || len(r.invariants) > 0 {
		facts.Checks++
	}
	ending := search.Ending{Failure: r.kernel.Failure(), Outcome: r.outcome, Facts: facts}
	if s.options.Services {
		r.clean()
	}
	return ending
}

func (r *Run) finish(failure *kernel.Failure) {
	switch {
	case failure == nil && r.broken != 0: // the body had no turn, after which the kernel would have looked
		r.kernel.Fail(r.invariants[r.broken-1])
		r.order(Finish, failed)
	case failure == nil:
		r.order(Finish, ended)
	case failure.Kind == kernel.Deadlock:
		r.order(Finish, deadlocked)
	default:
		r.order(Finish, failed)
	}
	var kind kernel.FailureKind
	if r.kernel.Failure() != nil {
		kind = r.kernel.Failure().Kind
	}
	if ending := slices.Index(endings, kind); ending > 0 {
		r.behaviour.ending = int8(ending)
		r.compare()
	}
}

// order returns when the host has carried it out.
func (r *Run) order(kind Order, number int32) {
	if r.search.abandoned != nil {
		r.abandon(errClosed)
		return
	}
	open := r.search.yield(kind | Order(number<<3))
	if !open {
		r.abandon(errClosed)
	}
}

func (r *Run) abandon(reason error) {
	r.search.abandoned = cmp.Or(r.search.abandoned, reason)
	r.kernel.Fail(&kernel.Failure{Kind: kernel.Interrupted, Message: reason.Error()})
}

// Now is the time since the run began, in milliseconds, for the host's own use.
func (r *Run) Now() float64 { return trace.Millis(r.kernel.Now()) }

// ReadClock is [Run.Now] for the program. It may make a choice, so call it only for code that does the
// same in every run, as a pool of connections does not. See [kernel.Kernel.ReadClock].
func (r *Run) ReadClock() float64 {
	r.Checked()
	return trace.Millis(r.kernel.ReadClock())
}

// Epoch is what Date.now() adds to the clock.
func (r *Run) Epoch() float64 {
	epoch, _ := r.kernel.Origins()
	return float64(epoch.UnixMilli())
}

// Uptime is what performance.now() adds to the clock.
func (r *Run) Uptime() float64 {
	_, uptime := r.kernel.Origins()
	return trace.Millis(uptime)
}

// Random draws the numbers that Math.random gives in a task file.
func (r *Run) Random() float64 {
	if r.random == nil {
		r.kernel.Drew()
		r.node = r.search.history.follow(r.node, -1-int64(r.seed)) // what the run does from here on depends on it
		r.random = rand.New(rand.NewPCG(r.seed, 0x686f636b6574))
	}
	return r.random.Float64()
}

// Pick is choose().
func (r *Run) Pick(options int32) int32 {
	r.Checked()
	return int32(r.kernel.Choose(kernel.ValueChoice, int(options)))
}

// Checked notes that the body has made a check, so that it is not empty.
func (r *Run) Checked() { r.kernel.Checked() }

// Picked notes in the trace what choose() gave.
func (r *Run) Picked(text int32) {
	r.kernel.Chose(r.search.texts[text], func() *kernel.Place { return r.origin.Place })
}

// Return says that the body has returned, or its promise is fulfilled.
func (r *Run) Return() { r.main.Continue(nil, nil) }

// Outcome gives the run's outcome, as JSON. What is only printed may differ between two runs.
func (r *Run) Outcome(text int32, printed bool) {
	r.outcome = r.search.texts[text]
	if !printed {
		r.Checked()
		r.behaviour.outcome = text
	}
}

// Fail ends the run at the place of [Run.At]. The message is prefix and then text, which words the
// host's error of that number.
func (r *Run) Fail(check bool, prefix, text, number int32) {
	if r.cleaning {
		return
	}
	texts, kind := r.search.texts, kernel.Uncaught
	if check {
		kind = kernel.Assert
	}
	r.kernel.Fail(&kernel.Failure{
		Kind: kind, Message: texts[prefix] + texts[text], Cause: &thrown{number, texts[text]},
		Place: r.origin.Place, Flow: r.origin.Flow, Task: r.kernel.Current().ID(),
	})
}

// Invariant adds the next invariant. The host evaluates them all after each turn.
func (r *Run) Invariant(message int32) {
	r.invariants = append(r.invariants, &kernel.Failure{
		Kind: kernel.Assert, Message: "invariant broken: " + r.search.texts[message], Place: r.origin.Place,
	})
	number := int32(len(r.invariants))
	r.kernel.Invariant(func() (bool, error) { return r.broken != number, nil }, r.search.texts[message], r.origin.Place)
}

// Break names the invariant that does not hold, counting from 1, or is given 0 once all hold again.
func (r *Run) Break(number int32) { r.broken = number }

// Print adds a line of the console to the trace.
func (r *Run) Print(text int32) {
	o := r.origin
	r.kernel.Emit(o.Place.Mark(trace.Event{Kind: trace.Print, Task: o.Owner.ID(), Flow: o.Flow.ID(), Text: r.search.texts[text]}))
}

func duration(ms float64) time.Duration {
	if nanos := math.Round(ms * float64(time.Millisecond)); nanos < float64(kernel.Never) {
		return time.Duration(nanos)
	}
	return kernel.Never
}
