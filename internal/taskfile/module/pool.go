package module

import (
	"math"
	"time"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/core/pool"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/simpool"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

const (
	defaultWorkers = 8
	defaultQueue   = 10_000
)

type taskPool struct {
	*simpool.Pool
	retries bool
}

var poolFunctions = functions{
	"pool": func(r *Run, c realm.Call) goja.Value {
		s := c.Argument(0, "options").Settings("workers", "queue", "onFull", "timeout", "queueTimeout", "attempts", "backoff", "name")
		config := asPoolConfig(s)
		config.Reject = s.Get("onFull").Or("block").OneOf("block", "reject") == "reject"
		config.Attempts = s.Get("attempts").Or(1).Integer(1, math.MaxInt)
		config.Backoff = asFiniteDuration(s.Get("backoff").Or(0))
		return poolClass.Wrap(r.Runtime, taskPool{simpool.New(r.Kernel, s.Get("name").Name(), config, r.Options.Measurements), config.Attempts > 1})
	},
	"resources": func(r *Run, c realm.Call) goja.Value {
		items := c.Argument(0, "items").List()
		if len(items) == 0 {
			c.Argument(0, "items").Refuse("an array of at least one")
		}
		return resourcesClass.Wrap(r.Runtime, lender{simpool.NewResources(r.Kernel, c.Argument(1, "name").Name(), len(items), r.Options.Measurements), items})
	},
}

// asPoolConfig reads what a pool and a load test have in common.
func asPoolConfig(s realm.Settings) pool.Config {
	return pool.Config{
		Workers:      min(s.Get("workers").Or(defaultWorkers).Integer(1, math.MaxInt), math.MaxInt32),
		Queue:        s.Get("queue").Or(defaultQueue).Integer(0, math.MaxInt),
		Timeout:      asLimit(s.Get("timeout")),
		QueueTimeout: asLimit(s.Get("queueTimeout")),
	}
}

// asLimit reads an optional time-out, and gives 0 for none.
func asLimit(a realm.Argument) time.Duration {
	limit := a.Or(math.Inf(1)).Duration()
	switch limit {
	case 0:
		a.Refuse("more than 0, or left out for no limit")
	case kernel.Never:
		return 0
	}
	return limit
}

var poolClass = &realm.Class[taskPool]{Name: "Pool", Fields: nameField[taskPool](), Methods: map[string]func(taskPool, realm.Call) goja.Value{
	"submit": taskPool.submit,
	"map":    taskPool.mapItems,
	"drain":  action(taskPool.Drain),
	"stats": func(p taskPool, c realm.Call) goja.Value {
		s := p.Stats()
		return c.Runtime.Object(
			"submitted", s.Submitted, "running", s.Running, "queued", s.Queued, "blocked", s.Blocked, "retrying", s.Retrying,
			"completed", s.Done, "failed", s.Failed, "timedOut", s.TimedOut, "cancelled", s.Cancelled, "rejected", s.Rejected,
			"retries", s.Retries, "peakQueued", s.PeakQueued)
	},
}}

func (p taskPool) submit(c realm.Call) goja.Value {
	body := c.Argument(0, "body")
	if p.retries && realm.IsGenerator(body.Value) {
		panic(c.Runtime.VM.NewTypeError("submit: %s retries its jobs, and a generator runs only once; pass a function, as in submit(() => job(…))", p.Name()))
	}
	return c.Operation(p.Submit(asChild(body)))
}

func (p taskPool) mapItems(c realm.Call) goja.Value {
	r, items, fn := c.Runtime, c.Argument(0, "items").List(), c.Argument(1, "fn")
	function, stem := fn.Callable(), fn.Stem()
	settle := c.Argument(2, "options").Settings("settle").Get("settle").Boolean()
	child := func(i int) kernel.Child {
		return kernel.Child{Body: r.Invoke(function, items[i].Value, r.Value(i)), Stem: stem}
	}
	return c.Operation(kernel.AndThen(p.Map(len(items), child, settle), func(_ *kernel.Task, settled any) *kernel.Op {
		results := make([]any, len(items))
		for i, result := range settled.([]simpool.Settled) {
			switch {
			case !settle:
				results[i] = result.Value
			case result.Err != nil:
				results[i] = r.Object("ok", false, "error", r.ErrorValue(result.Err))
			default:
				results[i] = r.Object("ok", true, "value", result.Value)
			}
		}
		return kernel.Done(results, nil)
	}))
}

type lender struct {
	*simpool.Resources
	items []realm.Argument
}

var resourcesClass = &realm.Class[lender]{Name: "Resources", Fields: nameField[lender](), Methods: map[string]func(lender, realm.Call) goja.Value{
	"with": func(l lender, c realm.Call) goja.Value {
		use := c.Argument(0, "fn").Callable()
		return c.Operation(l.With(func(item int) *kernel.Op { return c.Runtime.Invoke(use, l.items[item].Value) }))
	},
}}
