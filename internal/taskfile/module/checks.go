package module

import (
	"reflect"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

var checkFunctions = functions{
	"assert": func(r *Run, c realm.Call) goja.Value {
		condition := c.Argument(0, "ok").Value
		r.Kernel.Checked()
		if realm.AsOperation(condition) != nil {
			realm.AsOperation(condition).Blame()
		} else if what, cure := alwaysTrue(condition); what != "" {
			r.Mistake(r.Here(), "assert takes a value, and "+what+" always counts as true; "+cure)
		} else if !condition.ToBoolean() {
			place, who := r.Here(), ""
			if t, flow := r.Running(); flow.ID() != 0 {
				who = " in " + flow.Name()
			} else if t != nil {
				who = " in " + t.Name()
			}
			message := "assertion failed" + who + ": " + r.CheckMessage([]goja.Value{c.Argument(1, "message").Value}, place)
			if r.handler != nil { // its finally blocks must run, since other requests go on with what they release
				r.Throw(kernel.NewError("AssertionError", "%s", message))
			}
			r.Fail(kernel.Assert, place, message)
		}
		return nil
	},
	"invariant": func(r *Run, c realm.Call) goja.Value {
		if holds, place := r.predicate(c.Argument(0, "fn")), r.Here(); !r.Options.IgnoreTasks && !r.inJudgedFile() {
			r.Kernel.Invariant(holds, r.CheckMessage([]goja.Value{c.Argument(1, "message").Value}, place), place)
		}
		return nil
	},
	"outcome": func(r *Run, c realm.Call) goja.Value {
		if r.inJudgedFile() {
			return nil
		}
		r.outcomeAt = r.Here()
		r.outcome, r.Output.Replaced = c.Argument(0, "fn").PlainFunction(), true
		return nil
	},
}

// alwaysTrue names a value that has been mistaken for its result, if it is one, and gives the cure.
func alwaysTrue(value goja.Value) (what, cure string) {
	object, ok := value.(*goja.Object)
	if !ok {
		return "", ""
	}
	switch _, isFunction := goja.AssertFunction(value); {
	case isFunction:
		return "a function", "call it, or use invariant()"
	case is[*kernel.Shared](value):
		return "a shared cell", "add .peek()"
	case realm.IsGenerator(value):
		return "a generator", "write `yield*` before the call"
	case object.ExportType() == reflect.TypeFor[*goja.Promise]():
		return "a promise", "await it"
	}
	return "", ""
}

// predicate reads a function that gives true or false, and that must be able to give false.
func (r *Run) predicate(a realm.Argument) kernel.Predicate {
	function, place := a.PlainFunction(), r.Here()
	return func() (bool, error) {
		result, err := r.Call(function)
		if o := realm.AsOperation(result); o != nil {
			r.Mistake(o.Problem().Place, "the function of "+a.Function+" cannot yield, so "+o.Op.Name+"(…) does nothing there; "+
				"read a shared value with peek()")
		} else if what, _ := alwaysTrue(result); what != "" {
			r.Mistake(place, "the function of "+a.Function+" gives "+what+", which always counts as true; "+
				"let it give true or false, with no yield or await, and read cells with peek()")
		}
		return err == nil && result.ToBoolean(), err
	}
}
