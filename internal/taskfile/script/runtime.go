package script

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// Options are the inputs of a run.
type Options struct {
	Seed uint64
	// Params holds float64, string and bool values, or [Text] to be read as the default's type.
	Params map[string]any
	// LenientParams ignores a parameter that the file lacks or that is out of its range.
	LenientParams bool

	Chooser kernel.Chooser
	// Host makes the run real, which lifts the limits on turns and on output.
	Host kernel.Host
	// Epoch is what Date gives at the start; the beginning of 1970 if zero.
	Epoch time.Time
	// MaxTurns is as in [kernel.Options].
	MaxTurns int
	// IgnoreTasks makes task() declare nothing, for commands that only call a file's exports.
	IgnoreTasks bool
	// Services are what parts of the module need from outside, such as a [kernel.Network]. Each
	// part finds its own by type, with service.
	Services []any

	// Stdout and Stderr receive console.log and console.error. Either may be nil.
	Stdout, Stderr io.Writer
	// Trace receives every event but the verdict, which [Result.Event] gives.
	Trace func(trace.Event)
	// Pulse is called many times a second while the run makes progress. An error interrupts it.
	Pulse func() error
}

// PageInputs is a service: what a visitor added on the page, outside the source.
type PageInputs struct {
	// Faults are added to those of mapReduce, in the same form.
	Faults json.RawMessage `json:"faults,omitempty"`
	// Files, by name, replace the input of mapReduce.
	Files map[string]string `json:"files,omitempty"`
}

// Runtime is one run of a program: a JavaScript realm and a kernel. It belongs to one goroutine at
// a time, and must be closed.
type Runtime struct {
	program *Program
	options Options
	vm      *goja.Runtime
	kernel  *kernel.Kernel
	random  *rand.Rand

	hookValues []goja.Value
	loaded     map[*module]*goja.Object // the CommonJS record of each file
	library    *goja.Object             // the hocket module
	locals     map[reflect.Type]any

	guard
	vitals
	resuming bool // the kernel is inside a generator's next, throw or return
	unused   unusedOperations
	output   output
	params   []Param
	warnings []Problem
	outcome  goja.Callable
	declared int             // tasks
	stems    map[string]bool // the functions' names that a declared task has taken as its own
	// onTopLevelUse hears of each call of a method of a named object that the top level made.
	onTopLevelUse func(class, name string)
}

// Start makes a runtime and runs the program's top level. A failure there is the result of
// [Runtime.Run], and [Runtime.Failure] tells of it at once.
func (p *Program) Start(options Options) (r *Runtime) {
	r = &Runtime{program: p, options: options, vm: goja.New(), loaded: map[*module]*goja.Object{}}
	r.random = rand.New(rand.NewPCG(options.Seed, 0x686f636b6574))
	if options.Host != nil && options.MaxTurns == 0 {
		options.MaxTurns = -1
	}
	r.kernel = kernel.New(kernel.Options{
		Chooser: options.Chooser, Host: options.Host, MaxTurns: options.MaxTurns,
		Trace: r.unwatchedTrace(), Show: r.show, Pulse: r.pulse,
	})
	r.vm.SetMaxCallStackSize(MaxCalls)
	r.vm.SetParserOptions(parser.WithDisableSourceMaps) // the default would read local files
	r.watch()
	defer r.recoverFault()
	r.installGlobals()
	r.hookValues = r.hooks()
	if _, err := r.try(func() goja.Value { return r.load(p.main) }); err != nil {
		r.failWith(err, "the top level")
	}
	r.checkParamNames()
	return r
}

// Close ends the run.
func (r *Runtime) Close() {
	r.kernel.Close()
	r.unwatch()
}

// Kernel returns the run's kernel.
func (r *Runtime) Kernel() *kernel.Kernel { return r.kernel }

// Failure returns what has ended the run, or nil.
func (r *Runtime) Failure() *kernel.Failure { return r.kernel.Failure() }

// Interrupt ends the run from any goroutine, as soon as it is in JavaScript code, with no clean-up.
// The runtime is of no more use afterwards.
func (r *Runtime) Interrupt(kind kernel.FailureKind, message string) {
	r.vm.Interrupt(&kernel.Failure{Kind: kind, Message: message})
}

// load runs a module, once, and gives its exports.
func (r *Runtime) load(m *module) goja.Value {
	if record := r.loaded[m]; record != nil {
		return record.Get("exports")
	}
	record, exports := r.vm.NewObject(), r.vm.NewObject()
	_ = record.Set("exports", exports)
	r.loaded[m] = record
	require := r.vm.ToValue(func(c goja.FunctionCall) goja.Value {
		name := c.Argument(0).String()
		if name == "hocket" {
			return r.hocket()
		}
		if m.imports[name] == nil {
			r.throw(kernel.NewError("Error", "cannot load %q while running; import it at the top of the file", name))
		}
		return r.load(m.imports[name])
	})
	function, _ := goja.AssertFunction(r.must(r.vm.RunProgram(m.code)))
	r.must(function(goja.Undefined(), append([]goja.Value{exports, require, record}, r.hookValues...)...))
	return record.Get("exports")
}

// exported gives what the task file exports under name, or nil.
func (r *Runtime) exported(name string) goja.Value {
	if exports, ok := r.loaded[r.program.main].Get("exports").(*goja.Object); ok && given(exports.Get(name)) {
		return exports.Get(name)
	}
	return nil
}

func (r *Runtime) pulse() {
	if r.options.Pulse != nil {
		if err := r.options.Pulse(); err != nil {
			r.fail(kernel.Interrupted, nil, err.Error())
		}
	}
}

// fail ends the run. JavaScript that is running stops at its next instruction, and cannot catch that.
func (r *Runtime) fail(kind kernel.FailureKind, place *kernel.Place, message string) {
	r.kernel.Fail(&kernel.Failure{Kind: kind, Message: message, Place: place, Task: r.kernel.Current().ID()})
	r.vm.Interrupt(r.kernel.Failure())
}

// mistake ends the run for a misuse that no catch should hide.
func (r *Runtime) mistake(place *kernel.Place, message string) {
	r.fail(kernel.Uncaught, place, message)
}

// warn adds a warning to the result, once.
func (r *Runtime) warn(place *kernel.Place, message string) {
	for _, warning := range r.warnings {
		if warning.Message == message {
			return
		}
	}
	r.warnings = append(r.warnings, Problem{place, message})
}

// recoverFault, deferred, turns a panic in the engine into a message.
func (r *Runtime) recoverFault() {
	if fault := recover(); fault != nil {
		r.fail(kernel.Uncaught, r.lastPlace(), fmt.Sprintf("the JavaScript engine failed near here: %v", fault))
	}
}

// service finds the first of [Options.Services] that is a T.
func service[T any](r *Runtime) (found T, ok bool) {
	for _, s := range r.options.Services {
		if found, ok = s.(T); ok {
			break
		}
	}
	return found, ok
}

// local returns the runtime's one T, which starts as the zero value. It is where a part of the
// module keeps its state.
func local[T any](r *Runtime) *T {
	key := reflect.TypeFor[T]()
	if r.locals[key] == nil {
		if r.locals == nil {
			r.locals = map[reflect.Type]any{}
		}
		r.locals[key] = new(T)
	}
	return r.locals[key].(*T)
}
