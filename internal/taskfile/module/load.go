package module

import (
	"math"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/simpool"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

var loadFunctions = functions{
	"workload": workload,
	"arrivals": func(r *Run, c realm.Call) goja.Value {
		load, fn := asLoad(c.Argument(0, "options").Settings("perSecond", "count")), c.Argument(1, "fn")
		function, stem := fn.Callable(), fn.Stem()
		return c.Operation(simpool.Arrivals(load, func(i int) kernel.Child {
			return kernel.Child{Body: r.Invoke(function, r.Value(i)), Stem: stem}
		}))
	},
	"metric": func(r *Run, c realm.Call) goja.Value {
		name, value := c.Argument(0, "name").Name(), c.Argument(1, "value").Number(-1e100, 1e100)
		if name == "" {
			c.Argument(0, "name").Refuse("a name")
		}
		r.Options.Measurements.Metric(name, value, trace.Millis(r.Kernel.Now()))
		r.Kernel.Emit(trace.Event{Kind: trace.Sample, Task: r.Kernel.Current().ID(), Name: name, Value: value})
		return nil
	},
}

func asLoad(s realm.Settings) simpool.Load {
	load := simpool.Load{Random: s.Runtime.Uniform}
	load.PerSecond = s.Get("perSecond").Number(0, math.MaxFloat64)
	if load.PerSecond == 0 {
		s.Get("perSecond").Refuse("more than 0")
	}
	load.Count = s.Get("count").Integer(0, math.MaxInt)
	return load
}
