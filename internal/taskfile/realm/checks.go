package realm

import (
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

// checks is what it takes to notice a check that fails and is caught, or that never runs.
type checks struct {
	failedChecks map[*goja.Object]*kernel.FailedCheck // by their errors
	// ofLibraries says that a package makes checks, whose beginnings only the counting of steps sees.
	ofLibraries bool
	// thens are the places of the user's calls of then whose callbacks have not run. Those that have are nil.
	thens []*kernel.Place
}

// judges says whether the run gives a verdict on the program. A real run or a job only does what it says.
func (r *Runtime) judges() bool {
	return r.Options.Real == nil && !r.Options.IgnoreTasks && !r.Program.Options.Unguarded
}

type callsThen struct{}

// watchChecks is called inside JavaScript, before the top level.
func (r *Runtime) watchChecks() {
	mentions := r.Program.Mentions
	r.ofLibraries = r.judges() && (mentions["showDiff"] || mentions["matcherResult"])
	if r.ofLibraries {
		r.CallLibrary("checks", "watchLibraries")
	}
	if r.loop == nil || !r.judges() {
		return
	}
	if mentions["allSettled"] && (r.ofLibraries || r.Program.ImportsBuiltin()) {
		r.CallLibrary("checks", "watchReasons")
	}
	if mentions["then"] && r.Program.Remember(callsThen{}, func() any { return r.Program.OwnCodeHas(".then(") }).(bool) {
		r.CallLibrary("loop", "watchThens", r.Function("then", r.onThen))
	}
}

// checkFailed passes over the checks that a dependency makes of its own, unless it is the library of checks.
func (r *Runtime) checkFailed(c Call) goja.Value {
	thrown, ofLibrary := c.arguments[0].(*goja.Object), c.Argument(1, "ofLibrary").Boolean()
	if !r.judges() || !ofLibrary && compile.InDependency(r.directCaller()) || r.failedChecks[thrown] != nil {
		return nil
	}
	if r.failedChecks == nil {
		r.failedChecks = map[*goja.Object]*kernel.FailedCheck{}
	}
	r.memory.goBlind() // whether a retry excuses it depends on which turn leads to which
	_, flow := r.Running()
	r.failedChecks[thrown] = r.Kernel.CheckFailed(&kernel.Failure{Message: r.describeError(thrown), Place: r.Here(), Flow: flow})
	return nil
}

func (r *Runtime) checkBegins(Call) goja.Value {
	if r.Kernel.MayRetry() {
		r.Kernel.CheckBegins(r.Here())
	}
	return nil
}

// failedCheck gives the check that threw a value, or else one that stands for none.
func (r *Runtime) failedCheck(thrown goja.Value) *kernel.FailedCheck {
	object, _ := thrown.(*goja.Object)
	if check := r.failedChecks[object]; check != nil {
		return check
	}
	return new(kernel.FailedCheck)
}

func (r *Runtime) libraryCallers(Call) goja.Value {
	var names []any
	for _, frame := range r.VM.CaptureCallStack(0, nil) {
		if compile.InDependency(r.Program.FramePlace(frame)) {
			names = append(names, strings.TrimRight(frame.FuncName(), "0123456789")) // which esbuild may have added
		}
	}
	return r.VM.NewArray(names...)
}

// consoleAssert ends the run, and gives false if the console should only warn.
func (r *Runtime) consoleAssert(c Call) goja.Value {
	place := r.directCaller()
	fails := r.judges() && !compile.InDependency(place)
	if fails {
		r.Fail(kernel.Assert, place, "console.assert failed: "+r.CheckMessage(c.arguments, place))
	}
	return r.Value(fails)
}

// CheckMessage words the message of a check as console.log would. Without one, it gives the check's source line.
func (r *Runtime) CheckMessage(message []goja.Value, place *kernel.Place) string {
	if len(message) == 0 || !Given(message[0]) {
		return taskfile.Clip(strings.TrimSpace(r.Program.Line(place)), 200)
	}
	return taskfile.Clip(r.Format(message), 2000)
}

// onThen gives the function that says that a callback of then has run, if the user's code is calling then.
func (r *Runtime) onThen(Call) goja.Value {
	r.frames = r.VM.CaptureCallStack(3, r.frames[:0])
	task, _ := r.Running()
	if len(r.frames) < 3 || task != nil && task.Daemon() {
		return nil
	}
	place := r.Program.FramePlace(r.frames[2])
	if !AskSource[bool](r, "owesCheck", place, "then") {
		return nil
	}
	index := len(r.thens)
	r.thens = append(r.thens, place)
	return r.Function("ran", func(Call) goja.Value { r.thens[index] = nil; return nil })
}

// BlameUnreachedCheck fails a run that has ended well, if some code still waits with a check ahead of it.
func (r *Runtime) BlameUnreachedCheck() {
	if r.Failure() != nil || !r.judges() {
		return
	}
	owing := slices.DeleteFunc(r.thens, func(place *kernel.Place) bool { return place == nil })
	for place := range r.Kernel.Awaits() {
		if AskSource[bool](r, "owesCheck", place, "await") {
			owing = append(owing, place)
		}
	}
	if len(owing) > 0 {
		r.Kernel.CheckNeverRan(owing[0])
	}
}
