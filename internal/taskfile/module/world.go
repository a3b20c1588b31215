package module

import (
	"math"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/dates"
	"github.com/hocket-dev/hocket/internal/engine/exact"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

var worldFunctions = functions{
	"now":    func(r *Run, c realm.Call) goja.Value { return r.Value(trace.Millis(r.Kernel.ReadClock())) },
	"random": func(r *Run, c realm.Call) goja.Value { return r.Value(r.Uniform()) },
	"dates": func(r *Run, c realm.Call) goja.Value {
		days, err := dates.Range(c.Argument(0, "from").Text(), c.Argument(1, "to").Text())
		if err != nil {
			r.Throw(kernel.NewError("RangeError", "dates: %v", err))
		}
		items := make([]any, len(days))
		for i, day := range days {
			items[i] = day
		}
		return r.Value(items)
	},
}

func randomExp(c realm.Call) goja.Value {
	mean := c.Argument(0, "mean").Number(0, math.MaxFloat64)
	return c.Runtime.Value(math.Abs(mean * exact.Log(1-c.Runtime.Uniform())))
}
