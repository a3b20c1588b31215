package script

import (
	"math"
	"time"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/dates"
	"github.com/hocket-dev/hocket/internal/engine/exact"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

func init() {
	// goja's Date reads the process's zone and has no setting of its own.
	time.Local = time.UTC

	define("now", func(c call) goja.Value { return c.runtime.value(trace.Millis(c.runtime.kernel.Now())) })
	definitions["random"] = func(r *Runtime) goja.Value {
		random := r.function("random", func(call) goja.Value { return r.value(r.uniform()) }).(*goja.Object)
		_ = random.Set("exp", r.function("random.exp", func(c call) goja.Value {
			return r.value(r.exponential(c.argument(0, "mean").number(0, math.MaxFloat64)))
		}))
		return random
	}
	define("dates", func(c call) goja.Value {
		days, err := dates.Range(c.argument(0, "from").text(), c.argument(1, "to").text())
		if err != nil {
			c.runtime.throw(kernel.NewError("RangeError", "dates: %v", err))
		}
		items := make([]any, len(days))
		for i, day := range days {
			items[i] = day
		}
		return c.runtime.value(items)
	})
}

// uniform draws from the run's seeded stream, from 0 up to but not including 1.
func (r *Runtime) uniform() float64 {
	r.kernel.Touch(kernel.Randomness)
	return r.random.Float64()
}

func (r *Runtime) exponential(mean float64) float64 {
	return math.Abs(mean * exact.Log(1-r.uniform()))
}

func (r *Runtime) date() time.Time {
	epoch := r.options.Epoch
	if epoch.IsZero() {
		epoch = time.Unix(0, 0)
	}
	return epoch.Add(r.kernel.Now())
}
