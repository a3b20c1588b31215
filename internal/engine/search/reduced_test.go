package search

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/testenv/property"
)

// These programs are made of kernel operations, so that they can be larger than those in JavaScript.
// A deadlock is one more outcome here, and no random run helps the reduction out.

type numbers struct{}

func (numbers) Mutable(any) bool   { return false }
func (numbers) Snapshot(v any) any { return v }
func (numbers) Same(a, b any) bool { return a == b }

type world struct {
	*kernel.Kernel
	x, y                     *kernel.Shared
	m                        *kernel.Mutex
	s                        *kernel.Semaphore
	c                        *kernel.Condition
	open, tight, lossy, wild *kernel.Channel
	tasks                    []*kernel.Task
}

func inTurn(ops ...*kernel.Op) *kernel.Op {
	if len(ops) == 1 {
		return ops[0]
	}
	return kernel.AndThen(ops[0], func(*kernel.Task, any) *kernel.Op { return inTurn(ops[1:]...) })
}

func unless(test *kernel.Op, bad any, then func() *kernel.Op) *kernel.Op {
	return kernel.AndThen(test, func(_ *kernel.Task, value any) *kernel.Op {
		if selected, _ := value.(kernel.Selected); value == bad || selected.Index < 0 {
			return then()
		}
		return kernel.Done(value, nil)
	})
}

func poll(test *kernel.Op, bad any) *kernel.Op {
	return unless(test, bad, func() *kernel.Op { return inTurn(kernel.Spin, poll(test, bad)) })
}

const ms = time.Millisecond

func (w *world) action(name string, me int) *kernel.Op {
	other := 1 + me%2
	child := func(op *kernel.Op) kernel.Child { return kernel.Child{Body: op} }
	later := func(op func() *kernel.Op) *kernel.Op {
		return kernel.Lazy(func(*kernel.Task) *kernel.Op { return op() })
	}
	spawn := func(op *kernel.Op, daemon bool) *kernel.Op {
		return &kernel.Op{Do: func(t *kernel.Task) { t.Return(w.Spawn(op, kernel.TaskOptions{Daemon: daemon}).ID(), nil) }}
	}
	switch name {
	case "yield":
		return kernel.Yield
	case "get x":
		return w.x.Get()
	case "get y":
		return w.y.Get()
	case "set x":
		return w.x.Set(me)
	case "set y":
		return w.y.Set(me)
	case "reset x":
		return w.x.Set(0)
	case "update":
		return w.x.Update(func(v any) (any, error) { return 2*v.(int) + 1, nil })
	case "if x":
		return unless(w.x.Get(), 0, func() *kernel.Op { return w.y.Set(me) })
	case "if y":
		return unless(w.y.Get(), 0, w.x.Get)
	case "peek and set":
		return later(func() *kernel.Op { return map[bool]*kernel.Shared{true: w.x, false: w.y}[w.x.Peek(nil) == 0].Set(me) })
	case "peek and get":
		return later(func() *kernel.Op {
			return map[bool]*kernel.Op{true: kernel.Yield, false: w.x.Get()}[w.y.Peek(nil) == 0]
		})
	case "choose":
		return later(func() *kernel.Op { return []*kernel.Op{w.x.Get(), w.y.Set(7)}[w.Choose(kernel.ValueChoice, 2)] })
	case "now":
		return later(func() *kernel.Op { return kernel.Done(w.Now(), nil) })
	case "lock":
		return w.m.Lock()
	case "unlock":
		return w.m.Unlock()
	case "tryLock":
		return w.m.TryLock()
	case "with":
		return kernel.With(w.m.Lock(), w.y.Set(me+5), w.m.Unlock())
	case "pass":
		return inTurn(w.m.Lock(), w.m.Unlock())
	case "acquire":
		return w.s.Acquire()
	case "release":
		return w.s.Release()
	case "notify":
		return w.c.Notify()
	case "notifyAll":
		return w.c.NotifyAll()
	case "wait":
		return kernel.With(w.m.Lock(), w.c.Wait(), w.m.Unlock())
	case "send":
		return w.open.Send(me)
	case "recv":
		return w.open.Recv()
	case "close":
		return w.open.Close()
	case "hand":
		return w.tight.Send(me)
	case "take":
		return w.tight.Recv()
	case "send lossy":
		return w.lossy.Send(me)
	case "recv lossy":
		return w.lossy.Recv()
	case "send wild":
		return w.wild.Send(me)
	case "recv wild":
		return w.wild.Recv()
	case "select recv":
		return kernel.Select([]*kernel.Op{w.open.Recv(), w.tight.Recv(), kernel.Sleep(ms)})
	case "select send":
		return kernel.Select([]*kernel.Op{w.open.Send(me), w.tight.Send(me)})
	case "select or":
		return kernel.SelectOr([]*kernel.Op{w.open.Recv(), w.lossy.Send(me)}, 0)
	case "poll x":
		return poll(w.x.Get(), 0)
	case "poll both":
		return poll(unless(w.x.Get(), 0, w.y.Get), 0)
	case "poll lock":
		return poll(w.m.TryLock(), false)
	case "poll channel":
		return poll(kernel.SelectOr([]*kernel.Op{w.open.Recv()}, 0), "never")
	case "until":
		return kernel.Until(func() (bool, error) { return w.x.Peek(nil) != 0 && w.y.Peek(nil) == 0, nil })
	case "sleep":
		return kernel.Sleep(ms)
	case "sleep long":
		return kernel.Sleep(2 * ms)
	case "kill":
		return kernel.Kill(other)
	case "crash":
		return kernel.Crash(other)
	case "join":
		return later(func() *kernel.Op { return w.tasks[other-1].Join() })
	case "throw":
		return kernel.Done(nil, errors.New("thrown"))
	case "spawn":
		return spawn(w.y.Set(9), false)
	case "daemon":
		return spawn(w.y.Set(8), true)
	case "timeout take":
		return kernel.Timeout(ms, child(w.tight.Recv()))
	case "timeout lock":
		return kernel.Timeout(ms, child(w.m.Lock()))
	case "race":
		return kernel.Race([]kernel.Child{child(w.x.Get()), child(w.open.Recv())})
	case "all":
		return kernel.All([]kernel.Child{child(w.x.Get()), child(w.y.Set(7))})
	}
	panic(name)
}

// families are the actions that meet each other.
var families = [][]string{
	{"get x", "get y", "set x", "set y", "reset x", "update", "if x", "if y", "peek and set", "peek and get", "choose"},
	{"poll x", "poll both", "until", "set x", "set y", "reset x", "kill"},
	{"lock", "unlock", "tryLock", "with", "pass", "poll lock", "timeout lock", "get y", "kill", "crash"},
	{"wait", "notify", "notifyAll", "pass", "get x", "set x", "kill"},
	{"acquire", "release", "set x", "get x", "kill", "crash"},
	{"send", "recv", "close", "select recv", "select send", "select or", "poll channel", "race", "set x", "get x", "kill", "crash"},
	{"hand", "take", "select recv", "select send", "timeout take", "set x", "get x", "kill"},
	{"send lossy", "recv lossy", "select or", "send wild", "recv wild", "set x", "get x"},
	{"sleep", "sleep long", "now", "yield", "set x", "get x", "set y", "timeout take", "hand", "kill"},
	{"join", "throw", "kill", "crash", "spawn", "daemon", "all", "yield", "get y", "set y"},
}

type model struct {
	Bodies  [][]string
	Daemons []bool
	Early   bool
}

func (m model) run(chooser kernel.Chooser) string {
	w := &world{Kernel: kernel.New(kernel.Options{Chooser: chooser, EarlyTimers: m.Early, MaxTurns: 500})}
	w.x, w.y, w.m, w.s = w.NewShared("", 0, numbers{}), w.NewShared("", 0, numbers{}), w.NewMutex(""), w.NewSemaphore("", 1)
	w.c, w.open, w.tight = w.NewCondition("", w.m), w.NewChannel("", 1, kernel.Faults{}), w.NewChannel("", 0, kernel.Faults{})
	w.lossy, w.wild = w.NewChannel("", 1, kernel.Faults{Lose: 1}), w.NewChannel("", 2, kernel.Faults{Repeat: 1, Reorder: true})
	logs := make([][]any, len(m.Bodies))
	for i, names := range m.Bodies {
		var ops []*kernel.Op
		for _, name := range names {
			ops = append(ops, kernel.Then(w.action(name, i+1), func(_ *kernel.Task, value any, err error) *kernel.Op {
				logs[i] = append(logs[i], value, err != nil)
				return kernel.Done(nil, map[bool]error{true: err}[name == "throw"])
			}))
		}
		w.tasks = append(w.tasks, w.Spawn(inTurn(ops...), kernel.TaskOptions{Daemon: m.Daemons[i]}))
	}
	var kind kernel.FailureKind
	if failure := w.Run(); failure != nil {
		kind = failure.Kind
	}
	return fmt.Sprint(kind, w.x.Peek(nil), w.y.Peek(nil), logs)
}

// outcomes runs a strategy alone. It gives nil if that takes more than limit runs.
func (m model) outcomes(s strategy, limit int) (found []string, runs int) {
	seen := map[string]bool{}
	for t := s.next(); t != nil; t = s.next() {
		runs++
		if runs > limit {
			return nil, runs
		}
		recorder := Record(t.chooser, math.MaxInt)
		seen[m.run(t.watching(recorder))] = true
		if t.analyse != nil {
			t.analyse()
		}
		t.done(recorder)
	}
	return slices.Sorted(maps.Keys(seen)), runs
}

func TestReductionAloneReachesEveryOutcome(t *testing.T) {
	limit := 400
	if os.Getenv("HOCKET_THOROUGH") != "" {
		limit = 4000
	}
	property.Check(t, func(t *rapid.T) {
		palette := rapid.SliceOfN(rapid.SampledFrom(rapid.SampledFrom(families).Draw(t, "family")), 2, 5).Draw(t, "palette")
		m, count := model{Early: rapid.Bool().Draw(t, "early")}, rapid.IntRange(2, 4).Draw(t, "tasks")
		for i := range count {
			m.Bodies = append(m.Bodies, rapid.SliceOfN(rapid.SampledFrom(palette), 1, 5-count).Draw(t, "body"))
			m.Daemons = append(m.Daemons, i > 0 && rapid.IntRange(0, 3).Draw(t, "daemon") == 0)
		}
		size := scaleOf(20, 0)
		want, all := m.outcomes(newSystematic(size, math.MaxInt), limit)
		if want == nil {
			return
		}
		reduction := newReduced(size)
		got, runs := m.outcomes(reduction, all)
		if !slices.Equal(got, want) || reduction.gap != "" || reduction.planned != 0 {
			t.Fatalf("%+v: %d runs of %d, %d still planned; %s\ngot  %q\nwant %q", m, runs, all, reduction.planned, reduction.gap, got, want)
		}
	})
}
