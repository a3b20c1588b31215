package module

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/sim"
	"github.com/hocket-dev/hocket/internal/engine/record"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

// The limits of a simulated job, which lives in memory and in the trace.
const (
	maxSimulatedInput   = 16_000_000
	maxSimulatedWorkers = 256
	maxSimulatedSplits  = 1024
	maxSlowdown         = 1000
	defaultSlowdown     = 10
)

func mapReduce(r *Run, c realm.Call) goja.Value {
	settings := c.Argument(0, "the job").Settings("input", "map", "combine", "reduce", "workers", "reducers", "faults",
		"splits", "attempts", "backups", "format", "separator", "header")
	asJobFunction(settings.Get("map"))
	options := sim.Options{Job: r.newJob(new([2]mr.Watch), settings.Get), Inputs: asJobInputs(settings.Get("input")), Format: asJobFormat(settings)}
	options.Workers = settings.Get("workers").Or(3).Integer(1, maxSimulatedWorkers)
	options.Reducers = settings.Get("reducers").Or(2).Integer(1, maxSimulatedWorkers)
	options.Splits = settings.Get("splits").Or(2*options.Workers).Integer(1, maxSimulatedSplits)
	options.Attempts = settings.Get("attempts").Or(max(4, options.Workers)).Integer(1, maxSimulatedSplits)
	options.Backups = settings.Get("backups").Or(true).Boolean()
	for _, fault := range settings.Get("faults").Or([]any{}).List() {
		options.Faults = append(options.Faults, asFault(fault, options.Workers))
	}
	r.addPageInputs(&options)
	size := 0
	for _, input := range options.Inputs {
		size += len(input.Text)
	}
	if size > maxSimulatedInput {
		r.Throw(kernel.NewError("RangeError", "mapReduce simulates up to 16 MB of input; run `hocket mapreduce` on more"))
	}
	return c.Operation(kernel.Then(sim.Run(options), r.jobOutcome))
}

func asJobInputs(a realm.Argument) (inputs []sim.Input) {
	const unnamed = "input"
	object, isObject := a.Value.(*goja.Object)
	switch {
	case goja.IsString(a.Value) || isObject && object.ClassName() == "Array":
		return []sim.Input{{Name: unnamed, Text: asFileText(a)}}
	case !isObject || !realm.Faithful(object):
		a.Refuse("a string, an array of lines or { fileName: text }")
	}
	for _, name := range object.Keys() {
		inputs = append(inputs, sim.Input{Name: name, Text: asFileText(a.Runtime.Argument(a.Function, "the input "+name, object.Get(name)))})
	}
	return inputs
}

// asFileText reads a string, or an array of lines.
func asFileText(a realm.Argument) string {
	if _, isObject := a.Value.(*goja.Object); !isObject {
		return a.Text()
	}
	var text strings.Builder
	for _, line := range a.List() {
		if text.Len() <= maxSimulatedInput {
			text.WriteString(strings.TrimSuffix(line.Text(), "\n") + "\n")
		}
	}
	return text.String()
}

func asJobFormat(s realm.Settings) record.Format {
	format, err := record.ParseFormat(s.Get("format").Or("").Text(), s.Get("separator").Or("").Text(), !s.Get("header").Or(true).Boolean())
	if err != nil {
		panic(s.Runtime.VM.NewTypeError("%s: %v", s.Function, err))
	}
	return format
}

func asFault(a realm.Argument, workers int) sim.Fault {
	settings := a.Settings("worker", "at", "kind", "factor")
	fault := sim.Fault{Worker: settings.Get("worker").Integer(1, workers) - 1, At: settings.Get("at").Or(0).Duration()}
	if settings.Get("kind").OneOf("crash", "slow") == "slow" {
		fault.Slowdown = settings.Get("factor").Or(defaultSlowdown).Number(1.0/maxSlowdown, maxSlowdown)
	}
	return fault
}

// addPageInputs drops a fault that does not fit the job, since clicks outlive edits.
func (r *Run) addPageInputs(options *sim.Options) {
	page := r.Options.Page
	r.Options.Page = taskfile.PageInputs{} // only the first job gets them
	if len(page.Files) > 0 {
		options.Inputs = nil
		for _, name := range slices.Sorted(maps.Keys(page.Files)) {
			options.Inputs = append(options.Inputs, sim.Input{Name: name, Text: page.Files[name]})
		}
	}
	var faults []map[string]any
	_ = json.Unmarshal(page.Faults, &faults)
	for _, f := range faults {
		_, _ = r.Try(func() goja.Value {
			fault := r.Object("worker", f["worker"], "at", f["at"], "kind", f["kind"], "factor", f["factor"])
			options.Faults = append(options.Faults, asFault(r.Argument("mapReduce", "a fault", fault), options.Workers))
			return nil
		})
	}
}

// jobOutcome turns the end of a simulated job into its pairs, or into a JobFailed error.
func (r *Run) jobOutcome(_ *kernel.Task, result any, failure error) *kernel.Op {
	if errors.Is(failure, kernel.ErrUnwind) || r.Failure() != nil {
		return kernel.Nothing
	}
	value, err := r.Try(func() goja.Value {
		if failure != nil {
			return r.ErrorValue(kernel.NewError("JobFailed", "%v", failure))
		}
		codec, pairs := r.newValueCodec(), []any{}
		for _, pair := range result.([]sim.Pair) {
			pairs = append(pairs, r.VM.NewArray(pair.Key, codec.decode(pair.Value)))
		}
		return r.VM.NewArray(pairs...)
	})
	if failure == nil || err != nil {
		return kernel.Done(value, err)
	}
	failed := &realm.Thrown{Runtime: r.Runtime, Value: value}
	if inJob, ok := errors.AsType[*jobError](failure); ok {
		failed.Frames = inJob.cause.Frames
		_ = value.(*goja.Object).DefineDataProperty("cause", inJob.cause.Value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE)
	}
	return kernel.Done(nil, failed)
}
