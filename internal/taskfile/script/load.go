package script

import (
	"math"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/simpool"
)

func init() {
	define("arrivals", func(c call) goja.Value {
		r, load, fn := c.runtime, c.argument(0, "options").settings("perSecond", "count").load(), c.argument(1, "fn")
		function, stem := fn.callable(), fn.stem()
		return c.operation(simpool.Arrivals(load, func(i int) kernel.Child {
			return kernel.Child{Body: r.invoke(function, r.value(i)), Stem: stem}
		}))
	})
	define("metric", func(c call) goja.Value {
		r, name, value := c.runtime, c.argument(0, "name").name(), c.argument(1, "value").number(-1e100, 1e100)
		if name == "" {
			c.argument(0, "name").refuse("a name")
		}
		r.measurements().Metric(name, value, trace.Millis(r.kernel.Now()))
		r.kernel.Emit(trace.Event{Kind: trace.Sample, Task: r.kernel.Current().ID(), Name: name, Value: value})
		return nil
	})
}

func (s settings) load() simpool.Load {
	load := simpool.Load{Random: s.runtime.uniform}
	if load.PerSecond = s.get("perSecond").number(0, math.MaxFloat64); load.PerSecond == 0 {
		s.get("perSecond").refuse("more than 0")
	}
	load.Count = s.get("count").integer(0, math.MaxInt)
	return load
}
