// Package realm is a JavaScript runtime whose generators are the tasks of a kernel. It has the
// globals, the limits, and the means to offer Go functions and values to a program.
package realm

import (
	"cmp"
	"fmt"
	"math/rand/v2"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

// Runtime is one run of a program: a JavaScript realm and a kernel. It belongs to one goroutine at
// a time, and must be closed.
type Runtime struct {
	Program *compile.Program
	Options taskfile.Options
	VM      *goja.Runtime
	Kernel  *kernel.Kernel
	random  *rand.Rand

	// exports are the task file's, and record is where it puts them if it does so as CommonJS does.
	exports  goja.Value
	record   *goja.Object
	required map[string]*goja.Object // the exports of each file of lib
	engine   *goja.Object            // goja's own global object
	loop     *loop
	memory   *memory
	http     *httpGate
	// trampoline calls tried. One function serves every [Runtime.Try], since making one is slow.
	trampoline goja.Callable
	tried      func() goja.Value

	guard
	checks
	vitals
	resuming bool // the kernel is inside a generator's next, throw or return
	Unused   unusedOperations
	Output   output
	Warnings []taskfile.Problem
	// OnTopLevelUse hears of each call of a method of a named object that the top level made.
	OnTopLevelUse func(class, name string)
	// OnUncaught, if set, hears of the errors in callbacks and of the rejections that nothing handles,
	// with the task whose turn it is. They then do not end the run.
	OnUncaught func(*kernel.Failure, *kernel.Task)
	// culprit is the task whose code was running when the run failed.
	culprit *kernel.Task
}

// New makes a runtime in which nothing has run yet.
func New(p *compile.Program, options taskfile.Options) *Runtime {
	r := &Runtime{Program: p, Options: options, VM: goja.New(), required: map[string]*goja.Object{}}
	r.random = rand.New(rand.NewPCG(options.Seed, 0x686f636b6574))
	var host kernel.Host
	if options.Real != nil {
		host, options.MaxTurns = options.Real.Host, cmp.Or(options.MaxTurns, -1)
	}
	r.Kernel = kernel.New(kernel.Options{
		Chooser: options.Chooser, Host: host, MaxTurns: options.MaxTurns, Epoch: options.Epoch, OldClock: options.OldClock,
		Trace: r.unwatchedTrace(), Show: r.Show, Pulse: r.pulse, MadeAt: r.madeAt,
	})
	r.VM.SetMaxCallStackSize(MaxCalls)
	r.VM.SetParserOptions(parser.WithDisableSourceMaps) // the default would read local files
	r.watch()
	return r
}

// Load runs the program's top level, as far as that goes without waiting. imported makes an export
// of the hocket module. [Runtime.Failure] tells whether it failed.
func (r *Runtime) Load(imported func(name string) goja.Value) {
	defer r.RecoverFault()
	r.startMemory()
	r.installGlobals()
	if r.needsLoop() {
		r.startLoop()
		r.loop.ticksFirst = r.Program.IsScript()
	}
	_, err := r.Try(func() goja.Value {
		r.watchChecks()
		if r.Program.Awaits {
			top := r.loop.top
			top.body, top.own = &performer{scope: top}, &top.root
		}
		function := r.run(r.Program.Code)
		if result := r.Must(function(goja.Undefined(), r.hooks(imported)...)); r.Program.Awaits {
			r.loop.top.finishWith(result)
		}
		return nil
	})
	if err != nil {
		r.FailWith(err, "the top level")
	} else if r.Program.Awaits && r.loop.top.task.Awaits() {
		r.loop.top.task.Continue(nil, nil) // onto its body, which alone can be cancelled
	}
}

// Main is the task of a top level that awaits, or nil.
func (r *Runtime) Main() *kernel.Task {
	if r.loop == nil {
		return nil
	}
	return r.loop.top.task
}

// Close ends the run.
func (r *Runtime) Close() {
	r.Kernel.Close()
	r.unwatch()
}

// Failure returns what has ended the run, or nil.
func (r *Runtime) Failure() *kernel.Failure { return r.Kernel.Failure() }

// Interrupt ends the run from any goroutine, as soon as it is in JavaScript code, with no clean-up.
// The runtime is of no more use afterwards.
func (r *Runtime) Interrupt(kind kernel.FailureKind, message string) {
	r.VM.Interrupt(&kernel.Failure{Kind: kind, Message: message})
}

// Exported gives what the task file exports under name, or nil.
func (r *Runtime) Exported(name string) goja.Value {
	places := []goja.Value{r.exports}
	if r.record != nil {
		places = append(places, r.record.Get("exports"))
	}
	for _, place := range places {
		if exports, ok := place.(*goja.Object); ok && Given(exports.Get(name)) {
			return exports.Get(name)
		}
	}
	return nil
}

func (r *Runtime) pulse() {
	if r.Options.Pulse != nil {
		if err := r.Options.Pulse(); err != nil {
			r.Fail(kernel.Interrupted, nil, err.Error())
		}
	}
}

// Fail ends the run. JavaScript that is running stops at its next instruction, and cannot catch that.
func (r *Runtime) Fail(kind kernel.FailureKind, place *kernel.Place, message string) {
	if r.Failure() == nil {
		r.culprit, _ = r.Running()
	}
	r.Kernel.Fail(&kernel.Failure{Kind: kind, Message: message, Place: place, Task: r.Kernel.Current().ID()})
	r.VM.Interrupt(r.Kernel.Failure())
}

// Mistake ends the run for a misuse that no catch should hide.
func (r *Runtime) Mistake(place *kernel.Place, message string) {
	r.Fail(kernel.Uncaught, place, message)
}

// Warn adds a warning to the result, once.
func (r *Runtime) Warn(place *kernel.Place, message string) {
	for _, warning := range r.Warnings {
		if warning.Message == message {
			return
		}
	}
	r.Warnings = append(r.Warnings, taskfile.Problem{Place: place, Message: message})
}

// recoverFault, deferred, turns a panic in the engine into a message.
func (r *Runtime) RecoverFault() {
	if fault := recover(); fault != nil {
		r.Fail(kernel.Uncaught, r.lastPlace(), fmt.Sprintf("the JavaScript engine failed near here: %v", fault))
	}
}
