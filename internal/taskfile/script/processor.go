package script

import (
	"time"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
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

func init() {
	define("work", func(c call) goja.Value {
		return c.operation(c.runtime.processor().Work(c.argument(0, "ms").finiteDuration()))
	})
	define("config", configure)
}

func configure(c call) goja.Value {
	r, state := c.runtime, local[cpu](c.runtime)
	if state.processor != nil || r.kernel.Current() != nil {
		r.mistake(r.here(), "config() comes too late; call it at the top level, before any work()")
	}
	s := c.argument(0, "options").settings("cores", "policy", "quantum", "switchCost")
	name := "first-come"
	if s.get("quantum").given() {
		name = "round-robin"
	}
	policy, ok := policies[s.get("policy").or(name).text()]
	if !ok {
		s.get("policy").oneOf("first-come", "shortest-job", "round-robin")
	}
	state.options = kernel.ProcessorOptions{
		Cores: s.get("cores").or(1).integer(1, maxCores), Policy: policy,
		Quantum: s.get("quantum").or(10).duration(), SwitchCost: s.get("switchCost").or(0).finiteDuration(),
	}
	if state.options.Quantum == 0 {
		s.get("quantum").refuse("more than 0")
	}
	return nil
}

// processor is the run's simulated processor, made when it is first needed.
func (r *Runtime) processor() *kernel.Processor {
	state := local[cpu](r)
	if state.processor == nil {
		state.options.Cores = max(state.options.Cores, 1)
		state.processor = r.kernel.NewProcessor(state.options)
	}
	return state.processor
}

func (a argument) finiteDuration() time.Duration {
	d := a.duration()
	if d == kernel.Never {
		a.refuse("a finite number of milliseconds")
	}
	return d
}
