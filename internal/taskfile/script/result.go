package script

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

// Result is how a run ended.
type Result struct {
	// Failure is nil after a success.
	Failure  *kernel.Failure
	Warnings []Problem
	Params   []Param
	Turns    int
	// Elapsed is on the run's own clock, in milliseconds.
	Elapsed float64
	// Outcome is the JSON of what outcome() gave, or of the printed text.
	Outcome json.RawMessage
	// Usages are the tasks' figures on the simulated processor.
	Usages []kernel.Usage

	tasks      int
	hasOutcome bool
}

// Run runs the tasks to the end.
func (r *Runtime) Run() Result {
	var outcome json.RawMessage
	func() {
		defer r.recoverFault()
		_ = r.kernel.Run() // the kernel keeps the failure
		r.blameForgotten()
		if r.Failure() == nil {
			outcome = r.readOutcome()
		}
	}()
	result := Result{
		Failure: r.Failure(), Warnings: r.warnings, Params: r.params, Outcome: outcome,
		Turns: r.kernel.Turns(), Elapsed: trace.Millis(r.kernel.Now()), tasks: r.declared, hasOutcome: r.outcome != nil,
	}
	if processor := local[cpu](r).processor; processor != nil {
		result.Usages = processor.Usages()
	}
	return result
}

// blameForgotten fails a run that left an operation unyielded. After another failure it only adds
// a hint, as the task might still have yielded it.
func (r *Runtime) blameForgotten() {
	o, failure := r.forgotten(), r.Failure()
	switch {
	case o == nil:
	case failure == nil:
		o.blame()
	case failure.Kind != kernel.Interrupted && !strings.Contains(failure.Message, "yield"):
		if problem := o.problem(); problem.Place != nil {
			failure.Message += fmt.Sprintf("\nperhaps because of %v: %s", problem.Place, problem.Message)
		}
	}
}

func (r *Runtime) readOutcome() json.RawMessage {
	text := r.output.printed.String()
	if r.outcome != nil {
		value, err := r.try(func() goja.Value { return r.asJSON(r.must(r.outcome(goja.Undefined()))) })
		if err != nil {
			r.failWith(err, "outcome()")
			return nil
		}
		return json.RawMessage(value.String())
	}
	encoded, _ := json.Marshal(text)
	return encoded
}

// asJSON gives the JSON text of an outcome. What JSON would blur, such as a Set or NaN, goes in as
// the string that console.log would print, so that different outcomes stay different.
func (r *Runtime) asJSON(outcome goja.Value) goja.Value {
	if o := asOperation(outcome); o != nil {
		r.mistake(o.problem().Place, "the function of outcome cannot yield; read a shared value with peek()")
	}
	if !given(outcome) {
		return r.value("null")
	}
	if goja.IsNumber(outcome) && faithful(outcome) {
		return outcome.ToString()
	}
	r.checkNesting(outcome, nil)
	replacer := r.value(func(c goja.FunctionCall) goja.Value {
		if faithful(c.Argument(1)) {
			return c.Argument(1)
		}
		return r.value(r.inspect(c.Argument(1), forOutcome))
	})
	return r.must(r.method(r.builtin("JSON"), "stringify")(goja.Undefined(), outcome, replacer))
}

func faithful(value goja.Value) bool {
	switch v := value.(type) {
	case *goja.Object:
		return v.ClassName() == "Array" || v.ClassName() == "Object" && v.GetSymbol(goja.SymToStringTag) == nil
	case *goja.Symbol:
		return false
	}
	return !goja.IsBigInt(value) && (!goja.IsNumber(value) || !math.IsNaN(value.ToFloat()) && !math.IsInf(value.ToFloat(), 0))
}

// Verdict is "ok", or the kind of the failure.
func (r Result) Verdict() string {
	if r.Failure != nil {
		return string(r.Failure.Kind)
	}
	return "ok"
}

// Message is the verdict in words. Its first line is a sentence of its own.
func (r Result) Message() string {
	switch {
	case r.Failure != nil:
		return r.Failure.Error()
	case r.tasks == 0:
		return "finished with no tasks; declare one with `task(function* () {…})`"
	}
	message := "finished after " + units.Plural(r.Turns, "turn")
	if r.Elapsed > 0 {
		message += " and " + wordMillis(r.Elapsed)
	}
	if r.hasOutcome {
		message += ", with the outcome " + clip(string(r.Outcome), 200)
	}
	return message
}

func wordMillis(ms float64) string {
	switch {
	case ms < 1000:
		return fmt.Sprint(math.Round(ms*1000)/1000, " ms")
	case ms < 60_000:
		return fmt.Sprint(math.Round(ms)/1000, " s")
	}
	return units.FormatDuration(time.Duration(math.Round(ms)) * time.Millisecond)
}

// Event is the last event of the run's trace.
func (r Result) Event() trace.Event {
	event := trace.Event{Kind: trace.Verdict, At: r.Elapsed, Op: r.Verdict(), Text: r.Message()}
	if r.Failure != nil {
		event.Task = r.Failure.Task
		event = r.Failure.Place.Mark(event)
	}
	return event
}

// Header is the first line of the program's trace.
func (p *Program) Header() trace.Header { return trace.Header{File: p.Name(), Source: p.Source()} }

// Run runs the program once, from its top level to its end.
func (p *Program) Run(options Options) Result {
	r := p.Start(options)
	defer r.Close()
	return r.Run()
}
