package script

import (
	"math"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

var taskClass = &class[*kernel.Task]{name: "Task", fields: []field[*kernel.Task]{
	{"id", func(t *kernel.Task) any { return t.ID() }},
	{"name", func(t *kernel.Task) any { return t.Name() }},
}}

var ownID = &kernel.Op{Name: "taskId", Do: func(t *kernel.Task) { t.Return(t.ID(), nil) }}

func init() {
	define("task", declareTask)
	define("spawn", func(c call) goja.Value {
		body, options := taskArguments(c)
		return c.operation(&kernel.Op{Name: "spawn", Do: func(t *kernel.Task) {
			t.Return(t.Kernel().Spawn(body, options), nil)
		}})
	})
	define("taskId", func(c call) goja.Value { return c.operation(ownID) })
	define("join", func(c call) goja.Value { return c.operation(c.argument(0, "task").task().Join()) })
	define("kill", func(c call) goja.Value {
		victim := c.argument(0, "task")
		if goja.IsNumber(victim.value) {
			return c.operation(kernel.Kill(victim.integer(math.MinInt, math.MaxInt)))
		}
		return c.operation(kernel.Kill(victim.task().ID()))
	})
	define("sleep", func(c call) goja.Value { return c.operation(kernel.Sleep(c.argument(0, "ms").duration())) })
	define("until", func(c call) goja.Value { return c.operation(kernel.Until(c.argument(0, "condition").predicate())) })
	define("all", func(c call) goja.Value { return c.operation(kernel.All(children(c))) })
	define("race", func(c call) goja.Value {
		racers := children(c)
		if len(racers) == 0 {
			c.argument(0, "bodies").refuse("an array of at least one")
		}
		return c.operation(kernel.Race(racers))
	})
	define("timeout", func(c call) goja.Value {
		return c.operation(kernel.Timeout(c.argument(0, "ms").duration(), c.argument(1, "body").child()))
	})
}

func declareTask(c call) goja.Value {
	r := c.runtime
	if r.kernel.Current() != nil {
		r.mistake(r.here(), "task() declares a task at the top level; inside a task, write `yield* spawn(…)`")
		return nil
	}
	body, options := taskArguments(c)
	r.declared++
	if r.options.IgnoreTasks {
		return r.object("id", r.declared, "name", options.Name)
	}
	if options.Name == "" && options.Stem != "" && !r.stems[options.Stem] {
		if r.stems == nil {
			r.stems = map[string]bool{}
		}
		options.Name, r.stems[options.Stem] = options.Stem, true
	}
	options.Place = r.here()
	return r.value(r.kernel.Spawn(body, options))
}

func taskArguments(c call) (*kernel.Op, kernel.TaskOptions) {
	body, options := c.argument(0, "body"), c.argument(1, "options").settings("name", "daemon")
	return body.body(), kernel.TaskOptions{Name: options.get("name").name(), Stem: body.stem(), Daemon: options.get("daemon").boolean()}
}

func (a argument) task() *kernel.Task {
	t, ok := unwrap[*kernel.Task](a.value)
	if !ok {
		a.refuse("what task() or `yield* spawn(…)` gave")
	}
	return t
}

func (a argument) child() kernel.Child { return kernel.Child{Body: a.body(), Stem: a.stem()} }

func children(c call) []kernel.Child {
	var result []kernel.Child
	for _, body := range c.argument(0, "bodies").list() {
		result = append(result, body.child())
	}
	return result
}
