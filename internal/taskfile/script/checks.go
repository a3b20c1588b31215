package script

import (
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

func init() {
	define("assert", func(c call) goja.Value {
		r, condition := c.runtime, c.argument(0, "ok").value
		if o := asOperation(condition); o != nil {
			o.blame()
		} else if _, isFunction := goja.AssertFunction(condition); isFunction {
			r.mistake(r.here(), "assert takes a value, and a function always counts as true; call it, or use invariant()")
		} else if !condition.ToBoolean() {
			place, who := r.here(), ""
			if t := r.kernel.Current(); t != nil {
				who = " in " + t.Name()
			}
			r.fail(kernel.Assert, place, "assertion failed"+who+": "+r.checkMessage(c.argument(1, "message"), place))
		}
		return nil
	})
	define("invariant", func(c call) goja.Value {
		r := c.runtime
		if holds, place := c.argument(0, "fn").predicate(), r.here(); !r.options.IgnoreTasks {
			r.kernel.Invariant(holds, r.checkMessage(c.argument(1, "message"), place), place)
		}
		return nil
	})
	define("outcome", func(c call) goja.Value {
		c.runtime.outcome = c.argument(0, "fn").plainFunction()
		return nil
	})
}

// checkMessage is the message of a check, or else its source line.
func (r *Runtime) checkMessage(message argument, place *kernel.Place) string {
	if !message.given() {
		return clip(strings.TrimSpace(r.program.Line(place)), 200)
	}
	return clip(r.format([]goja.Value{message.value}), 2000)
}
