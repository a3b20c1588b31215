// Package sched runs Go functions as tasks that take turns on one thread, on a virtual clock.
//
// A turn resumes one task and runs it up to its next operation: a method of [Task], [Mutex],
// [Semaphore], [Condition] or [Channel] that takes or is called on the running task. Every operation
// ends the turn, also one that need not wait. Between two operations nothing else runs, so tasks share plain
// variables without data races, and a run is the same every time. Package explore searches the
// other orders of turns.
//
// The ready queue is first in, first out. Tasks that an operation starts or wakes are queued before
// its caller, and waiters are served in order of arrival. The clock moves only when no task is
// ready. A run ends when every task has; if some remain and nothing can wake them, that is a
// deadlock.
//
// A cancelled task's operation does not return: the task's deferred calls run, and may themselves
// perform operations. So a task must not recover from panics that it did not start. Nor may it
// start goroutines that use this package, or block on anything else.
//
// These are the rules of Hocket's task files, and the same kernel runs both.
package sched

import (
	"math/rand/v2"
	"path/filepath"
	"runtime"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

// The errors of operations. Test for them with [errors.Is].
var (
	ErrCancelled = kernel.NewError("Cancelled", "the task was cancelled")
	ErrCrashed   = kernel.NewError("Crashed", "the task crashed")
	ErrTimeout   = kernel.NewError("TimeoutError", "the time is up")
	ErrClosed    = kernel.NewError("Closed", "the channel is closed")
)

// Program is a run that is being set up.
type Program kernel.Kernel

// Options configure [Run]. The zero value is ready.
type Options struct {
	// Seed, unless 0, gives each turn to a random ready task. The same seed gives the same run.
	Seed uint64
	// Trace receives the run's events. [trace.Writer.Write] makes a file that the playground opens.
	Trace func(trace.Event)
}

// Run calls setup, and runs the tasks that it declared. It fails on a deadlock, a broken invariant,
// a run of more than 20 million turns, or an error or panic of a task that no other task joined.
// The error says who and where, and wraps the task's own. Run leaves no goroutine behind.
func Run(setup func(*Program), options Options) error {
	settings := kernel.Options{Trace: options.Trace, Seed: max(options.Seed, 1)}
	if options.Seed != 0 {
		settings.Chooser = kernel.Random(options.Seed)
	}
	k := kernel.New(settings)
	defer k.Close()
	setup((*Program)(k))
	if failure := k.Run(); failure != nil {
		k.Emit(trace.Event{Kind: trace.Verdict, Op: string(failure.Kind), Text: failure.Error()})
		return failure
	}
	k.Emit(trace.Event{Kind: trace.Verdict, Op: "ok", Text: "finished after " + units.Plural(k.Turns(), "turn")})
	return nil
}

func (p *Program) kernel() *kernel.Kernel { return (*kernel.Kernel)(p) }

// Go declares a task. Reports call it by name.
func (p *Program) Go(name string, body func(*Task) error) *Task {
	t := new(Task)
	t.task = p.kernel().Spawn(t.run(body), kernel.TaskOptions{Name: name, Place: caller(1)})
	return t
}

// Rand returns a new generator, started from the run's seed. A search can vary that.
func (p *Program) Rand() *rand.Rand { return rand.New(rand.NewPCG(p.kernel().Seed(), 0)) }

// Invariant fails the run with message as soon as holds is false after a turn.
func (p *Program) Invariant(holds func() bool, message string) {
	p.kernel().Invariant(func() (bool, error) { return holds(), nil }, message, caller(1))
}

// caller is the place of the call that is so many frames above the function that asks.
func caller(frames int) *kernel.Place {
	_, file, line, _ := runtime.Caller(frames + 1)
	return &kernel.Place{File: filepath.Base(file), Line: line, Imported: true}
}
