package module

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

// Finish runs the tasks to the end.
func (r *Run) Finish() taskfile.Result {
	var outcome json.RawMessage
	func() {
		defer r.RecoverFault()
		_ = r.Kernel.Run() // the kernel keeps the failure
		r.RunExitHandlers()
		r.blameForgotten()
		r.BlameUnreachedCheck()
		if r.Failure() == nil {
			outcome = r.readOutcome()
		}
		if r.Failure() != nil {
			r.Explain(r.Failure())
		}
	}()
	result := taskfile.Result{
		Failure: r.Failure(), Warnings: r.Warnings, Params: r.params, Outcome: outcome,
		Turns: r.Kernel.Turns(), Elapsed: trace.Millis(r.Kernel.Now()), Tasks: r.declared, HasOutcome: r.outcome != nil,
		Facts: r.Kernel.Facts(),
	}
	result.Async = r.UsedLoop()
	if processor := r.cpu.processor; processor != nil {
		result.Usages = processor.Usages()
	}
	return result
}

// blameForgotten fails a run that left an operation unyielded. After another failure it only adds
// a hint, as the task might still have yielded it.
func (r *Run) blameForgotten() {
	o, failure := r.Forgotten(), r.Failure()
	switch {
	case o == nil:
	case failure == nil:
		o.Blame()
	case failure.Kind != kernel.Interrupted && !strings.Contains(failure.Message, "yield") && !strings.Contains(failure.Message, "awaited"):
		if problem := o.Problem(); problem.Place != nil {
			failure.Message += fmt.Sprintf("\nperhaps because of %v: %s", problem.Place, problem.Message)
		}
	}
}

func (r *Run) readOutcome() json.RawMessage {
	text := r.Output.Printed.String()
	if r.outcome != nil {
		value, err := r.Try(func() goja.Value { return r.asJSON(r.Must(r.outcome(goja.Undefined()))) })
		if err != nil {
			r.FailWith(err, "outcome()")
			return nil
		}
		return json.RawMessage(value.String())
	}
	encoded, _ := json.Marshal(text)
	return encoded
}

// asJSON gives the JSON text of an outcome. What JSON would blur, such as a Set or NaN, goes in as
// the string that console.log would print, so that different outcomes stay different.
func (r *Run) asJSON(outcome goja.Value) goja.Value {
	if o := realm.AsOperation(outcome); o != nil {
		r.Mistake(o.Problem().Place, "the function of outcome cannot yield; read a shared value with peek()")
	}
	if is[*kernel.Shared](outcome) {
		r.Mistake(r.outcomeAt, "the function of outcome gives a shared cell and not its value; add .peek()")
	}
	if !realm.Given(outcome) {
		return r.Value("null")
	}
	if goja.IsNumber(outcome) && realm.Faithful(outcome) {
		return outcome.ToString()
	}
	replacer := r.Value(func(c goja.FunctionCall) goja.Value {
		if realm.Faithful(c.Argument(1)) {
			return c.Argument(1)
		}
		return r.Value(r.Inspect(c.Argument(1), realm.ForOutcome))
	})
	return r.Must(r.Method(r.Builtin("JSON"), "stringify")(goja.Undefined(), outcome, replacer))
}
