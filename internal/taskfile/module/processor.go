package module

import (
	"math"
	"slices"
	"time"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

const maxCores = 1024

var policies = map[string]kernel.Policy{
	"first-come": kernel.FirstCome, "fcfs": kernel.FirstCome, "fifo": kernel.FirstCome,
	"shortest-job": kernel.ShortestJob, "sjf": kernel.ShortestJob, "shortest": kernel.ShortestJob, "shortest-first": kernel.ShortestJob,
	"round-robin": kernel.RoundRobin, "rr": kernel.RoundRobin,
}

type cpu struct {
	options   kernel.ProcessorOptions
	processor *kernel.Processor
}

var processorFunctions = functions{
	"work": func(r *Run, c realm.Call) goja.Value {
		return c.Operation(r.processor().Work(asFiniteDuration(c.Argument(0, "ms"))))
	},
	"config": configure,
}

var processorSettings = []string{"cores", "policy", "quantum", "switchCost"}

func configure(r *Run, c realm.Call) goja.Value {
	state := &r.cpu
	if state.processor != nil || r.Kernel.Current() != nil {
		r.Mistake(r.Here(), "config() comes too late; call it at the top level, before any work() or await")
	}
	s := c.Argument(0, "options").Settings("cores", "policy", "quantum", "switchCost", "timers", "epoch")
	if timers := s.Get("timers"); timers.Given() && timers.OneOf("early", "idle") == "early" {
		r.Kernel.AllowEarlyTimers()
	}
	if epoch := s.Get("epoch"); epoch.Given() {
		r.setEpoch(epoch)
	}
	ofClock := s.Get("timers").Given() || s.Get("epoch").Given()
	if ofClock && !slices.ContainsFunc(processorSettings, func(name string) bool { return s.Get(name).Given() }) {
		return nil // it leaves the processor as an earlier call described it
	}
	name := "first-come"
	if s.Get("quantum").Given() {
		name = "round-robin"
	}
	policy, ok := policies[s.Get("policy").Or(name).Text()]
	if !ok {
		s.Get("policy").OneOf("first-come", "shortest-job", "round-robin")
	}
	state.options = kernel.ProcessorOptions{
		Cores: s.Get("cores").Or(1).Integer(1, maxCores), Policy: policy,
		Quantum: s.Get("quantum").Or(10).Duration(), SwitchCost: asFiniteDuration(s.Get("switchCost").Or(0)),
	}
	if state.options.Quantum == 0 {
		s.Get("quantum").Refuse("more than 0")
	}
	return nil
}

// setEpoch leaves the date to --epoch if that is given, and in a real run to the machine.
func (r *Run) setEpoch(epoch realm.Argument) {
	const latest = 8.64e15 // of JavaScript's dates
	ms := epoch.Value.ToFloat()
	if goja.IsString(epoch.Value) || !(math.Abs(ms) <= latest) {
		epoch.Refuse("a Date, or milliseconds since 1970")
	}
	if r.Options.Epoch.IsZero() {
		r.Kernel.SetEpoch(time.UnixMilli(int64(ms)))
	}
}

// processor is the run's simulated processor, made when it is first needed.
func (r *Run) processor() *kernel.Processor {
	state := &r.cpu
	if state.processor == nil {
		r.Kernel.Touch(kernel.Everything) // its key depends on the turn that makes it
		state.options.Cores = max(state.options.Cores, 1)
		state.processor = r.Kernel.NewProcessor(state.options)
	}
	return state.processor
}

func asFiniteDuration(a realm.Argument) time.Duration {
	d := a.Duration()
	if d == kernel.Never {
		a.Refuse("a finite number of milliseconds")
	}
	return d
}
