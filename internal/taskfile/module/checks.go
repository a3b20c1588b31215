package module

import (
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

var checkFunctions = functions{
	"assert": func(r *Run, c realm.Call) goja.Value {
		condition := c.Argument(0, "ok").Value
		if o := realm.AsOperation(condition); o != nil {
			o.Blame()
		} else if _, isFunction := goja.AssertFunction(condition); isFunction {
			r.Mistake(r.Here(), "assert takes a value, and a function always counts as true; call it, or use invariant()")
		} else if !condition.ToBoolean() {
			place, who := r.Here(), ""
			if t, flow := r.Running(); flow.ID() != 0 {
				who = " in " + flow.Name()
			} else if t != nil {
				who = " in " + t.Name()
			}
			r.Fail(kernel.Assert, place, "assertion failed"+who+": "+r.checkMessage(c.Argument(1, "message"), place))
		}
		return nil
	},
	"invariant": func(r *Run, c realm.Call) goja.Value {
		if holds, place := c.Argument(0, "fn").Predicate(), r.Here(); !r.Options.IgnoreTasks {
			r.Kernel.Invariant(holds, r.checkMessage(c.Argument(1, "message"), place), place)
		}
		return nil
	},
	"outcome": func(r *Run, c realm.Call) goja.Value {
		r.outcome, r.Output.Replaced = c.Argument(0, "fn").PlainFunction(), true
		return nil
	},
}

// checkMessage is the message of a check, or else its source line.
func (r *Run) checkMessage(message realm.Argument, place *kernel.Place) string {
	if !message.Given() {
		return taskfile.Clip(strings.TrimSpace(r.Program.Line(place)), 200)
	}
	return taskfile.Clip(r.Format([]goja.Value{message.Value}), 2000)
}
