package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

// Place is a position in a source file. Lines and columns count from 1.
type Place struct {
	File         string
	Line, Column int
	// Imported says that File is not the run's own, and so has to be named in the trace.
	Imported bool
}

// String gives file:line:column.
func (p *Place) String() string {
	if p.Column == 0 {
		return p.Short()
	}
	return fmt.Sprintf("%s:%d", p.Short(), p.Column)
}

// Short gives file:line.
func (p *Place) Short() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Mark returns event with the place, if there is one.
func (p *Place) Mark(event trace.Event) trace.Event {
	if p != nil {
		event.Line = p.Line
		if p.Imported {
			event.File = p.File
		}
	}
	return event
}

// Error is a failure of an operation that a task can catch.
type Error struct {
	// Name is the kind, as in JavaScript's error.name.
	Name, Message string
}

// NewError returns an [Error].
func NewError(name, format string, args ...any) error {
	return &Error{name, fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Name + ": " + e.Message }

// Is matches any error of the same name.
func (e *Error) Is(target error) bool {
	other, ok := target.(*Error)
	return ok && other.Name == e.Name
}

// Placed is an error that knows where it was thrown.
type Placed interface {
	error
	Place() *Place
}

func placeOf(err error, otherwise *Place) *Place {
	if placed, ok := errors.AsType[Placed](err); ok {
		return cmp.Or(placed.Place(), otherwise)
	}
	return otherwise
}

// FailureKind is the Op of a [trace.Verdict].
type FailureKind string

// The ways in which a run fails.
const (
	Deadlock    FailureKind = "deadlock"
	Assert      FailureKind = "assert"
	Uncaught    FailureKind = "error"
	Limit       FailureKind = "limit"
	Interrupted FailureKind = "interrupted"
	// Void ends a schedule that breaks what the program was told to assume. A search passes over it.
	Void FailureKind = "void"
)

// Failure ends a run. No task can catch it, and no clean-up runs.
type Failure struct {
	Kind    FailureKind
	Message string
	Place   *Place
	Task    int
	// Flow is where async code threw Cause, if it did.
	Flow *Flow
	// Cause is the error that nobody caught.
	Cause error
	// Hung says that the error was followed by a deadlock or an endless run.
	Hung bool
	// Livelock says that in this deadlock some task spins.
	Livelock bool
}

// Error gives the place and the message.
func (f *Failure) Error() string {
	if f.Place == nil {
		return f.Message
	}
	return f.Place.String() + ": " + f.Message
}

func (f *Failure) Unwrap() error { return f.Cause }

// Fail ends the run. Only the first failure counts.
func (k *Kernel) Fail(failure *Failure) {
	if k.failure == nil {
		k.failure = failure
	}
}

// Failure returns what ended the run, or nil.
func (k *Kernel) Failure() *Failure { return k.failure }

// Fail ends the run, blaming the task where it stands.
func (t *Task) Fail(kind FailureKind, message string) {
	t.kernel.Fail(&Failure{Kind: kind, Message: message, Place: t.place, Task: t.id})
}

// uncaught reports the first task whose error nobody received.
func (k *Kernel) uncaught() *Failure {
	if len(k.failed) == 0 {
		return nil
	}
	t := k.failed[slices.Min(slices.Collect(maps.Keys(k.failed)))]
	message := fmt.Sprintf("%s failed with %v", t.Name(), t.err)
	if others := len(k.failed) - 1; others > 0 {
		message += "\n" + units.Plural(others, "other task") + " failed too"
	}
	return &Failure{Kind: Uncaught, Message: message, Place: placeOf(t.err, t.place), Task: t.id, Cause: t.err}
}

// blame prefers an uncaught error or a failed check to the hang that it probably caused.
func (k *Kernel) blame(hang *Failure) *Failure {
	cause := cmp.Or(k.uncaught(), k.swallowed())
	if cause == nil {
		return hang
	}
	cause.Message, cause.Hung = cause.Message+"\nand then: "+hang.Message, true
	return cause
}

func (k *Kernel) outOfTurns() *Failure {
	failure := &Failure{Kind: Limit, Message: fmt.Sprintf("the run has not ended after %s; ", units.Plural(k.options.MaxTurns, "turn"))}
	busy := k.previous
	if k.ready.len() > 0 {
		busy = k.ready.tasks()[0]
	}
	if busy != nil {
		failure.Place, failure.Task = busy.place, busy.id
	}
	switch {
	case busy != nil && busy.options.Role == TimerRole:
		failure.Message += "this " + busy.Name() + " keeps firing: clear it when the work is done, or call its unref()"
	case len(k.timers) > 0 && k.ready.len() > 0 && k.now == 0:
		failure.Message += fmt.Sprintf("the clock moves only when no task is ready, and %s always is: let it sleep, or end each idle round with spin()", busy.Name())
	case busy != nil && busy.Daemon():
		failure.Message += "daemons go on while other tasks wait:" + k.describeWaits(false)
	default:
		failure.Message += "give its loop an end, or make the task a daemon"
	}
	return k.blame(failure)
}

// Unwind lets what a failed run has left go on, first in, first out, for up to so many turns, so that
// it can give back what it holds outside the kernel. The failure and the trace stay as they are.
func (k *Kernel) Unwind(turns int) {
	failure := k.failure
	k.options.Chooser, k.options.Trace, k.options.Pulse, k.options.MaxTurns = nil, nil, nil, k.ticks+turns
	k.failure, k.invariants, k.woken = nil, nil, 0
	_ = k.Run() // how the rest ends does not matter
	k.failure = failure
}
