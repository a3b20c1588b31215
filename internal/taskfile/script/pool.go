package script

import (
	"math"
	"time"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/core/pool"
	"github.com/hocket-dev/hocket/internal/engine/capacity"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/simpool"
)

const (
	defaultWorkers = 8
	defaultQueue   = 10_000
)

type taskPool struct {
	*simpool.Pool
	retries bool
}

func init() {
	define("pool", func(c call) goja.Value {
		r := c.runtime
		s := c.argument(0, "options").settings("workers", "queue", "onFull", "timeout", "queueTimeout", "attempts", "backoff", "name")
		config := s.poolConfig()
		config.Reject = s.get("onFull").or("block").oneOf("block", "reject") == "reject"
		config.Attempts = s.get("attempts").or(1).integer(1, math.MaxInt)
		config.Backoff = s.get("backoff").or(0).finiteDuration()
		return poolClass.wrap(r, taskPool{simpool.New(r.kernel, s.get("name").name(), config, r.measurements()), config.Attempts > 1})
	})
	define("resources", func(c call) goja.Value {
		r, items := c.runtime, c.argument(0, "items").list()
		if len(items) == 0 {
			c.argument(0, "items").refuse("an array of at least one")
		}
		return resourcesClass.wrap(r, lender{simpool.NewResources(r.kernel, c.argument(1, "name").name(), len(items), r.measurements()), items})
	})
}

// measurements is nil unless the run is part of a sweep.
func (r *Runtime) measurements() *capacity.Run {
	run, _ := service[*capacity.Run](r)
	return run
}

// poolConfig reads what a pool and a load test have in common.
func (s settings) poolConfig() pool.Config {
	return pool.Config{
		Workers:      min(s.get("workers").or(defaultWorkers).integer(1, math.MaxInt), math.MaxInt32),
		Queue:        s.get("queue").or(defaultQueue).integer(0, math.MaxInt),
		Timeout:      s.get("timeout").limit(),
		QueueTimeout: s.get("queueTimeout").limit(),
	}
}

// limit reads an optional time-out, and gives 0 for none.
func (a argument) limit() time.Duration {
	limit := a.or(math.Inf(1)).duration()
	switch limit {
	case 0:
		a.refuse("more than 0, or left out for no limit")
	case kernel.Never:
		return 0
	}
	return limit
}

var poolClass = &class[taskPool]{name: "Pool", fields: nameField[taskPool](), methods: map[string]func(taskPool, call) goja.Value{
	"submit": taskPool.submit,
	"map":    taskPool.mapItems,
	"drain":  action(taskPool.Drain),
	"stats": func(p taskPool, c call) goja.Value {
		s := p.Stats()
		return c.runtime.object(
			"submitted", s.Submitted, "running", s.Running, "queued", s.Queued, "blocked", s.Blocked, "retrying", s.Retrying,
			"completed", s.Done, "failed", s.Failed, "timedOut", s.TimedOut, "cancelled", s.Cancelled, "rejected", s.Rejected,
			"retries", s.Retries, "peakQueued", s.PeakQueued)
	},
}}

func (p taskPool) submit(c call) goja.Value {
	body := c.argument(0, "body")
	if p.retries && isGenerator(body.value) {
		panic(c.runtime.vm.NewTypeError("submit: %s retries its jobs, and a generator runs only once; pass a function, as in submit(() => job(…))", p.Name()))
	}
	return c.operation(p.Submit(body.child()))
}

func (p taskPool) mapItems(c call) goja.Value {
	r, items, fn := c.runtime, c.argument(0, "items").list(), c.argument(1, "fn")
	function, stem := fn.callable(), fn.stem()
	settle := c.argument(2, "options").settings("settle").get("settle").boolean()
	child := func(i int) kernel.Child {
		return kernel.Child{Body: r.invoke(function, items[i].value, r.value(i)), Stem: stem}
	}
	return c.operation(kernel.AndThen(p.Map(len(items), child, settle), func(_ *kernel.Task, settled any) *kernel.Op {
		results := make([]any, len(items))
		for i, result := range settled.([]simpool.Settled) {
			switch {
			case !settle:
				results[i] = result.Value
			case result.Err != nil:
				results[i] = r.object("ok", false, "error", r.errorValue(result.Err))
			default:
				results[i] = r.object("ok", true, "value", result.Value)
			}
		}
		return kernel.Done(results, nil)
	}))
}

type lender struct {
	*simpool.Resources
	items []argument
}

var resourcesClass = &class[lender]{name: "Resources", fields: nameField[lender](), methods: map[string]func(lender, call) goja.Value{
	"with": func(l lender, c call) goja.Value {
		use := c.argument(0, "fn").callable()
		return c.operation(l.With(func(item int) *kernel.Op { return c.runtime.invoke(use, l.items[item].value) }))
	},
}}
