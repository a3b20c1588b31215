package script

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/mr/record"
	"github.com/hocket-dev/hocket/internal/engine/mr/sim"
)

// The limits of a simulated job, which lives in memory and in the trace.
const (
	maxSimulatedInput   = 16_000_000
	maxSimulatedWorkers = 256
	maxSimulatedSplits  = 1024
	maxSlowdown         = 1000
	defaultSlowdown     = 10
)

func init() { define("mapReduce", mapReduce) }

func mapReduce(c call) goja.Value {
	r := c.runtime
	settings := c.argument(0, "the job").settings("input", "map", "combine", "reduce", "workers", "reducers", "faults",
		"splits", "attempts", "backups", "format", "separator", "header")
	settings.get("map").jobFunction()
	options := sim.Options{Job: r.newJob(settings.get), Inputs: settings.get("input").jobInputs(), Format: settings.jobFormat()}
	options.Workers = settings.get("workers").or(3).integer(1, maxSimulatedWorkers)
	options.Reducers = settings.get("reducers").or(2).integer(1, maxSimulatedWorkers)
	options.Splits = settings.get("splits").or(2*options.Workers).integer(1, maxSimulatedSplits)
	options.Attempts = settings.get("attempts").or(max(4, options.Workers)).integer(1, maxSimulatedSplits)
	options.Backups = settings.get("backups").or(true).boolean()
	for _, fault := range settings.get("faults").or([]any{}).list() {
		options.Faults = append(options.Faults, fault.fault(options.Workers))
	}
	r.addPageInputs(&options)
	size := 0
	for _, input := range options.Inputs {
		size += len(input.Text)
	}
	if size > maxSimulatedInput {
		r.throw(kernel.NewError("RangeError", "mapReduce simulates up to 16 MB of input; run `hocket mapreduce` on more"))
	}
	return c.operation(kernel.Then(sim.Run(options), r.jobOutcome))
}

func (a argument) jobInputs() (inputs []sim.Input) {
	const unnamed = "input"
	object, isObject := a.value.(*goja.Object)
	switch {
	case goja.IsString(a.value) || isObject && object.ClassName() == "Array":
		return []sim.Input{{Name: unnamed, Text: a.fileText()}}
	case !isObject || !faithful(object):
		a.refuse("a string, an array of lines or { fileName: text }")
	}
	for _, name := range object.Keys() {
		inputs = append(inputs, sim.Input{Name: name, Text: argument{a.runtime, a.function, "the input " + name, object.Get(name)}.fileText()})
	}
	return inputs
}

// fileText reads a string, or an array of lines.
func (a argument) fileText() string {
	if _, isObject := a.value.(*goja.Object); !isObject {
		return a.text()
	}
	var text strings.Builder
	for _, line := range a.list() {
		if text.Len() <= maxSimulatedInput {
			text.WriteString(strings.TrimSuffix(line.text(), "\n") + "\n")
		}
	}
	return text.String()
}

func (s settings) jobFormat() record.Format {
	format, err := record.ParseFormat(s.get("format").or("").text(), s.get("separator").or("").text(), !s.get("header").or(true).boolean())
	if err != nil {
		panic(s.runtime.vm.NewTypeError("%s: %v", s.function, err))
	}
	return format
}

func (a argument) fault(workers int) sim.Fault {
	settings := a.settings("worker", "at", "kind", "factor")
	fault := sim.Fault{Worker: settings.get("worker").integer(1, workers) - 1, At: settings.get("at").or(0).duration()}
	if settings.get("kind").oneOf("crash", "slow") == "slow" {
		fault.Slowdown = settings.get("factor").or(defaultSlowdown).number(1.0/maxSlowdown, maxSlowdown)
	}
	return fault
}

// pageInputsTaken says that a job has been given what the visitor added: only the first is.
type pageInputsTaken bool

// addPageInputs drops a fault that does not fit the job, since clicks outlive edits.
func (r *Runtime) addPageInputs(options *sim.Options) {
	page, _ := service[PageInputs](r)
	if *local[pageInputsTaken](r) {
		return
	}
	*local[pageInputsTaken](r) = true
	if len(page.Files) > 0 {
		options.Inputs = nil
		for _, name := range slices.Sorted(maps.Keys(page.Files)) {
			options.Inputs = append(options.Inputs, sim.Input{Name: name, Text: page.Files[name]})
		}
	}
	var faults []map[string]any
	_ = json.Unmarshal(page.Faults, &faults)
	for _, f := range faults {
		_, _ = r.try(func() goja.Value {
			fault := r.object("worker", f["worker"], "at", f["at"], "kind", f["kind"], "factor", f["factor"])
			options.Faults = append(options.Faults, argument{r, "mapReduce", "a fault", fault}.fault(options.Workers))
			return nil
		})
	}
}

// jobOutcome turns the end of a simulated job into its pairs, or into a JobFailed error.
func (r *Runtime) jobOutcome(_ *kernel.Task, result any, failure error) *kernel.Op {
	if errors.Is(failure, kernel.ErrUnwind) || r.Failure() != nil {
		return kernel.Nothing
	}
	value, err := r.try(func() goja.Value {
		if failure != nil {
			return r.errorValue(kernel.NewError("JobFailed", "%v", failure))
		}
		codec, pairs := r.newValueCodec(), []any{}
		for _, pair := range result.([]sim.Pair) {
			pairs = append(pairs, r.vm.NewArray(pair.Key, codec.decode(pair.Value)))
		}
		return r.vm.NewArray(pairs...)
	})
	if failure == nil || err != nil {
		return kernel.Done(value, err)
	}
	failed := &thrown{runtime: r, value: value}
	if inJob, ok := errors.AsType[*jobError](failure); ok {
		failed.frames = inJob.cause.frames
		_ = value.(*goja.Object).DefineDataProperty("cause", inJob.cause.value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE)
	}
	return kernel.Done(nil, failed)
}
