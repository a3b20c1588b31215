package module

import (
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

func configure(r *Run, c realm.Call) goja.Value {
	state := &r.cpu
	if state.processor != nil || r.Kernel.Current() != nil {
		r.Mistake(r.Here(), "config() comes too late; call it at the top level, before any work() or await")
	}
	s := c.Argument(0, "options").Settings("cores", "policy", "quantum", "switchCost", "timers")
	if timers := s.Get("timers"); timers.Given() {
		if timers.OneOf("early", "idle") == "early" {
			r.Kernel.AllowEarlyTimers()
		}
		if len(s.Value.(*goja.Object).Keys()) == 1 {
			return nil // it leaves the processor as an earlier call described it
		}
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

// processor is the run's simulated processor, made when it is first needed.
func (r *Run) processor() *kernel.Processor {
	state := &r.cpu
	if state.processor == nil {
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
