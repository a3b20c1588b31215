package kernel

import (
	"slices"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
)

// Child is a task for [All], [Race] or [Timeout] to start.
type Child struct {
	Body *Op
	// Stem begins the task's name.
	Stem string
}

// group is one performance of an operation that owns child tasks. It never returns before they
// have ended, whether it succeeds, fails or is cancelled.
type group struct {
	name      string
	key       Key
	caller    *Task
	children  []*Task
	alive     int
	waiting   bool
	decided   bool
	abandoned bool  // the caller was cancelled
	decider   *Task // the child whose end decided
	timer     *Timer
	// decides says whether the end of this child makes the others pointless.
	decides func(child *Task) bool
}

// All runs the children side by side, and gives their results in order, as a []any. The first
// failure cancels the rest. It takes one turn of the caller.
func All(children []Child) *Op {
	return Lazy(func(t *Task) *Op {
		g := &group{name: "all", caller: t, decides: func(child *Task) bool { return child.err != nil }}
		return g.run(children, Never, func() *Op {
			if g.decider != nil {
				return Done(g.decider.Result())
			}
			results := make([]any, len(g.children))
			for i, child := range g.children {
				results[i] = child.value
			}
			return Done(results, nil)
		})
	})
}

// Race gives the result or error of the first child to end, and cancels the rest. It needs at least
// one child, and takes one turn of the caller.
func Race(children []Child) *Op {
	return Lazy(func(t *Task) *Op {
		g := &group{name: "race", caller: t, decides: func(*Task) bool { return true }}
		return g.run(children, Never, func() *Op { return Done(g.decider.Result()) })
	})
}

// Timeout gives the child's result, or cancels it after limit and fails with TimeoutError. It takes
// one turn of the caller, and one more to cancel. The child stands for its caller at mutexes, so
// that a lock or a condition's wait can be given a time limit.
func Timeout(limit time.Duration, child Child) *Op {
	return Lazy(func(t *Task) *Op {
		g := &group{name: "timeout", caller: t, decides: func(*Task) bool { return true }}
		return g.run([]Child{child}, limit, func() *Op {
			if g.decider == nil {
				return Done(nil, NewError("TimeoutError", "no result within %v ms", trace.Millis(limit)))
			}
			return Done(g.decider.Result())
		})
	})
}

func (g *group) run(children []Child, limit time.Duration, result func() *Op) *Op {
	k := g.caller.kernel
	g.key = endKey(g.caller) // the caller cannot end while it has a group, so the key is free
	start := &Op{Name: g.name, Do: func(t *Task) {
		for _, child := range children {
			task := k.Spawn(child.Body, TaskOptions{Stem: child.Stem, Daemon: t.Daemon(), OnEnd: g.childEnded})
			g.children = append(g.children, task)
		}
		g.alive, t.group = len(children), g
		if g.name == "timeout" {
			g.children[0].standsFor = t.standsFor
			g.timer = k.setTimer(limit, g.wakeCaller)
		}
		g.wait(t)
	}}
	return Then(start, func(_ *Task, _ any, err error) *Op {
		g.abandoned = err != nil
		if g.alive > 0 {
			g.decide(nil) // the time is up
		}
		return g.settle(result)
	})
}

// settle waits for the children's clean-up, even if the caller is cancelled meanwhile.
func (g *group) settle(result func() *Op) *Op {
	g.caller.kernel.touch(g.key, Write)
	switch {
	case g.alive > 0:
		return Then(&Op{Name: g.name, Do: g.wait}, func(_ *Task, _ any, err error) *Op {
			g.abandoned = g.abandoned || err != nil
			return g.settle(result)
		})
	case g.abandoned:
		g.caller.group = nil
		return Nothing
	}
	g.caller.group = nil
	return result()
}

func (g *group) wait(t *Task) {
	if g.alive == 0 {
		return
	}
	g.waiting = true
	tasks := g.children
	if g.alive < len(tasks) {
		tasks = slices.DeleteFunc(slices.Clone(tasks), (*Task).Ended)
	}
	t.Wait(g.timer.bound(Wait{Tasks: tasks, Abort: g.abandon}))
}

func (g *group) abandon() {
	g.waiting, g.abandoned = false, true
	g.decide(nil)
}

func (g *group) wakeCaller() {
	if g.waiting {
		g.waiting = false
		g.caller.Return(nil, nil)
		g.caller.OnUnused(g.abandon)
	}
}

func (g *group) decide(decider *Task) {
	g.caller.kernel.touch(g.key, Write)
	if g.decided {
		return
	}
	g.decided, g.decider = true, decider
	g.timer.Stop()
	g.timer = nil
	if decider != nil {
		_, _ = decider.Result() // the group answers for this error, even if it is then dropped
	}
	for _, child := range g.children {
		child.Cancel()
	}
}

func (g *group) childEnded(child *Task) {
	k := child.kernel
	k.touch(g.key, Read)
	if g.waiting {
		k.enable(g.caller)
	}
	g.alive--
	g.caller.inherit(child.reach)
	if !g.decided && g.decides(child) {
		g.decide(child)
	}
	if g.alive > 0 {
		return
	}
	g.wakeCaller()
	if decider := g.decider; decider != nil && decider.giveBack != nil {
		// The child was a single action, so what it took has not been used yet.
		k.touch(taskKey(g.caller), Write)
		if g.abandoned {
			decider.giveBack()
		} else {
			g.caller.OnUnused(decider.giveBack)
		}
	}
}
