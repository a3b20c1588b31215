package module

import (
	"math"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

var ownID = &kernel.Op{Name: "taskId", Do: func(t *kernel.Task) { t.Return(t.Self().PublicID(), nil) }}

var taskFunctions = functions{
	"task": declareTask,
	"spawn": func(r *Run, c realm.Call) goja.Value {
		body, options := taskArguments(c)
		return c.Operation(&kernel.Op{Name: "spawn", Do: func(t *kernel.Task) {
			if e := exchangeOf(t); e != nil && !e.over {
				t.Return(e.spawn(body, options), nil)
				return
			}
			t.Return(t.Kernel().Spawn(body, options), nil)
		}})
	},
	"taskId": func(r *Run, c realm.Call) goja.Value { return c.Operation(ownID) },
	"join":   func(r *Run, c realm.Call) goja.Value { return c.Operation(asTask(c.Argument(0, "task")).Join()) },
	"kill": func(r *Run, c realm.Call) goja.Value {
		return c.Operation(kernel.Kill(asTaskID(c.Argument(0, "task"))))
	},
	"crash": func(r *Run, c realm.Call) goja.Value {
		return c.Operation(kernel.Crash(asTaskID(c.Argument(0, "task"))))
	},
	"spin": func(r *Run, c realm.Call) goja.Value { return c.Operation(kernel.Spin) },
	"sleep": func(r *Run, c realm.Call) goja.Value {
		return c.Operation(kernel.Sleep(c.Argument(0, "ms").Duration()))
	},
	"until": func(r *Run, c realm.Call) goja.Value {
		return c.Operation(kernel.Until(r.predicate(c.Argument(0, "condition"))))
	},
	"all": func(r *Run, c realm.Call) goja.Value { return c.Operation(kernel.All(children(c))) },
	"race": func(r *Run, c realm.Call) goja.Value {
		racers := children(c)
		if len(racers) == 0 {
			c.Argument(0, "bodies").Refuse("an array of at least one")
		}
		return c.Operation(kernel.Race(racers))
	},
	"timeout": func(r *Run, c realm.Call) goja.Value {
		return c.Operation(kernel.Timeout(c.Argument(0, "ms").Duration(), asChild(c.Argument(1, "body"))))
	},
}

func declareTask(r *Run, c realm.Call) goja.Value {
	if !r.AtTopLevel() {
		r.Mistake(r.Here(), "task() declares a task at the top level; inside a task, write `yield* spawn(…)`")
		return nil
	}
	body, options := taskArguments(c)
	r.declared++
	if r.Options.IgnoreTasks || !options.Daemon && r.inJudgedFile() {
		return r.Object("id", r.declared, "name", options.Name)
	}
	if options.Name == "" && options.Stem != "" && !r.stems[options.Stem] {
		if r.stems == nil {
			r.stems = map[string]bool{}
		}
		options.Name, r.stems[options.Stem] = options.Stem, true
	}
	options.Place = r.Here()
	return r.Value(r.Kernel.Spawn(body, options))
}

func (r *Run) inJudgedFile() bool {
	return r.Options.Judged != "" && r.Here() != nil && r.Here().File == r.Options.Judged
}

func taskArguments(c realm.Call) (*kernel.Op, kernel.TaskOptions) {
	body, options := c.Argument(0, "body"), c.Argument(1, "options").Settings("name", "daemon")
	return body.Body(), kernel.TaskOptions{Name: options.Get("name").Name(), Stem: body.Stem(), Daemon: options.Get("daemon").Boolean()}
}

func asTask(a realm.Argument) *kernel.Task {
	t, ok := realm.Unwrap[*kernel.Task](a.Value)
	if !ok {
		a.Refuse("what task() or `yield* spawn(…)` gave")
	}
	return t
}

func asTaskID(a realm.Argument) int {
	if goja.IsNumber(a.Value) {
		return a.Integer(math.MinInt, math.MaxInt)
	}
	return asTask(a).ID()
}

func asChild(a realm.Argument) kernel.Child { return kernel.Child{Body: a.Body(), Stem: a.Stem()} }

func children(c realm.Call) []kernel.Child {
	var result []kernel.Child
	for _, body := range c.Argument(0, "bodies").List() {
		result = append(result, asChild(body))
	}
	return result
}
