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

	hookValues []goja.Value
	loaded     map[*compile.File]*goja.Object // the CommonJS record of each file
	library    goja.Value                     // the hocket module

	guard
	vitals
	resuming bool // the kernel is inside a generator's next, throw or return
	Unused   unusedOperations
	Output   output
	Warnings []taskfile.Problem
	// OnTopLevelUse hears of each call of a method of a named object that the top level made.
	OnTopLevelUse func(class, name string)
}

// New makes a runtime in which nothing has run yet.
func New(p *compile.Program, options taskfile.Options) *Runtime {
	r := &Runtime{Program: p, Options: options, VM: goja.New(), loaded: map[*compile.File]*goja.Object{}}
	r.random = rand.New(rand.NewPCG(options.Seed, 0x686f636b6574))
	var host kernel.Host
	if options.Real != nil {
		host, options.MaxTurns = options.Real.Host, cmp.Or(options.MaxTurns, -1)
	}
	r.Kernel = kernel.New(kernel.Options{
		Chooser: options.Chooser, Host: host, MaxTurns: options.MaxTurns,
		Trace: r.unwatchedTrace(), Show: r.Show, Pulse: r.pulse,
	})
	r.VM.SetMaxCallStackSize(MaxCalls)
	r.VM.SetParserOptions(parser.WithDisableSourceMaps) // the default would read local files
	r.watch()
	return r
}

// Load runs the program's top level, with library as the hocket module. [Runtime.Failure] tells
// whether it failed.
func (r *Runtime) Load(library goja.Value) {
	defer r.RecoverFault()
	r.library = library
	r.installGlobals()
	r.hookValues = r.hooks()
	if _, err := r.Try(func() goja.Value { return r.load(r.Program.Main) }); err != nil {
		r.FailWith(err, "the top level")
	}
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

// load runs a module, once, and gives its exports.
func (r *Runtime) load(m *compile.File) goja.Value {
	if record := r.loaded[m]; record != nil {
		return record.Get("exports")
	}
	record, exports := r.VM.NewObject(), r.VM.NewObject()
	_ = record.Set("exports", exports)
	r.loaded[m] = record
	require := r.VM.ToValue(func(c goja.FunctionCall) goja.Value {
		name := c.Argument(0).String()
		if name == "hocket" {
			return r.library
		}
		if m.Imports[name] == nil {
			r.Throw(kernel.NewError("Error", "cannot load %q while running; import it at the top of the file", name))
		}
		return r.load(m.Imports[name])
	})
	function, _ := goja.AssertFunction(r.Must(r.VM.RunProgram(m.Code)))
	r.Must(function(goja.Undefined(), append([]goja.Value{exports, require, record}, r.hookValues...)...))
	return record.Get("exports")
}

// Exported gives what the task file exports under name, or nil.
func (r *Runtime) Exported(name string) goja.Value {
	if exports, ok := r.loaded[r.Program.Main].Get("exports").(*goja.Object); ok && Given(exports.Get(name)) {
		return exports.Get(name)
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
