package main

import (
	"fmt"
	"iter"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/core/sched"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

func init() { register("turns", turnsSuite) }

// Two tasks take turns, and do nothing else.
const goTurns, scriptTurns = 2_000_000, 400_000

func turnsSuite(r *report) error {
	times, err := medians(9, pullTurns, schedTurns)
	if err != nil {
		return err
	}
	r.note("a bare iter.Pull switch", times[0]/goTurns*1e9, "ns")
	r.atMost("a Go task's turn, against that", times[1]/times[0], 2, "×")

	program, err := session.Compile("turns.js", fmt.Appendf(nil, `import { task } from "hocket";
		function* count() { for (let i = 0; i < %d; i++) yield; }
		task(count); task(count);`, scriptTurns/2), compile.Options{})
	if err != nil {
		return err
	}
	// The same source, with the calls that Hocket adds to count steps and to know the line.
	guarded := goja.MustCompile("turns.js", fmt.Sprintf(`(function (task, step, at) {
		function* count() { step(0); for (let i = 0; i < %d; i++) { step(1); yield at(2); } }
		task(count); task(count); })`, scriptTurns/2), true)
	times, err = medians(9, func() error { return runBare(guarded) }, func() error {
		if result := program.Run(taskfile.Options{}); result.Failure != nil || result.Turns < scriptTurns {
			return fmt.Errorf("the task file: %s", result.Message())
		}
		return nil
	})
	if err != nil {
		return err
	}
	r.note("bare goja resuming a guarded generator", times[0]/scriptTurns*1e9, "ns")
	r.atMost("a JavaScript task's turn, against that", times[1]/times[0], 1.3, "×")
	return nil
}

func pullTurns() error {
	var nexts [2]func() (int, bool)
	for i := range nexts {
		next, stop := iter.Pull(func(yield func(int) bool) {
			for yield(0) {
			}
		})
		defer stop()
		nexts[i] = next
	}
	for i := range goTurns {
		nexts[i&1]()
	}
	return nil
}

func schedTurns() error {
	return sched.Run(func(p *sched.Program) {
		for range 2 {
			p.Go("", func(t *sched.Task) error {
				for range goTurns / 2 {
					t.Yield()
				}
				return nil
			})
		}
	}, sched.Options{})
}

// runBare gives a program of the form (task, step, at) => … a fresh runtime, and resumes its
// generators in turn until they end. It is the least that any scheduler on goja has to do.
func runBare(program *goja.Program) error {
	type generator struct {
		object *goja.Object
		next   goja.Callable
	}
	vm := goja.New()
	var ready []generator
	task := vm.ToValue(func(c goja.FunctionCall) goja.Value {
		start, _ := goja.AssertFunction(c.Argument(0))
		object, _ := start(goja.Undefined())
		next, _ := goja.AssertFunction(object.(*goja.Object).Get("next"))
		ready = append(ready, generator{object.(*goja.Object), next})
		return goja.Undefined()
	})
	nothing := vm.ToValue(func(goja.FunctionCall) goja.Value { return goja.Undefined() })
	value, err := vm.RunProgram(program)
	if err != nil {
		return err
	}
	topLevel, _ := goja.AssertFunction(value)
	if _, err := topLevel(goja.Undefined(), task, nothing, nothing); err != nil {
		return err
	}
	for len(ready) > 0 {
		alive := ready[:0]
		for _, g := range ready {
			step, err := g.next(g.object)
			if err != nil {
				return err
			}
			if !step.(*goja.Object).Get("done").ToBoolean() {
				alive = append(alive, g)
			}
		}
		ready = alive
	}
	return nil
}
