package realm

import (
	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

// question is one to sharedjs/source.ts.
type question struct {
	function, detail string
	place            kernel.Place
}

// AskSource calls a function of sharedjs/source.ts about a place in the user's own code, once for all runs
// of the program. Any other place gives the zero value. The function has a runtime of its own, so that the
// run which asks first is like every other.
func AskSource[T bool | string](r *Runtime, function string, place *kernel.Place, detail string) (answer T) {
	if place == nil || compile.InDependency(place) {
		return answer
	}
	return r.Program.Remember(question{function, detail, *place}, func() any {
		vm := goja.New()
		load, _ := goja.AssertFunction(r.Must(vm.RunProgram(compileLibrary(Shared+"source", false))))
		ask := r.Method(r.Must(load(nil)).(*goja.Object), function)
		text := vm.ToValue(r.Program.Text(place.File))
		return r.Must(ask(nil, text, vm.ToValue(place.Line), vm.ToValue(place.Column), vm.ToValue(detail))).Export()
	}).(T)
}

// directCaller gives the place of the program's innermost frame, which may be in a dependency.
func (r *Runtime) directCaller() *kernel.Place {
	r.frames = r.VM.CaptureCallStack(0, r.frames[:0])
	for _, frame := range r.frames {
		place := r.Program.FramePlace(frame)
		if place != nil {
			return place
		}
	}
	return nil
}

func (r *Runtime) isAwaited(c Call) goja.Value {
	return r.Value(AskSource[bool](r, "isAwaited", r.directCaller(), c.arguments[0].String()))
}
