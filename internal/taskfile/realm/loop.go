package realm

import (
	"slices"
	"time"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

// MaxMicrotasks bounds those of one turn.
const MaxMicrotasks = 1_000_000

// loop is goja's side of the event loop: microtasks, and whose code they are. When timers and
// events happen is the kernel's business. A program with no async code has none.
type loop struct {
	*Runtime
	frame     goja.Callable
	operation *goja.Object // the prototype of operations
	work      func()

	// top is the scope of the top level, and running the code that runs now.
	top     *scope
	running *activation
	// awaiting is the code that is just about to wait, until goja asks for its context.
	awaiting *activation
	// strand is the one that is being resumed, which can take on its scope's next operation.
	strand *performer

	ticks      []tick
	microtasks int // of this turn
	// ticksFirst is false at the top level of a module, which is itself a microtask.
	ticksFirst bool
	unhandled  []*goja.Promise
	lastThrow  *throwing
	used       bool
	callCount  int           // of remote calls
	log        *microtaskLog // nil unless the run is traced
}

type tick struct {
	job goja.Callable
	by  *activation
	// In a traced run: where it was made, and in which step of the turn.
	place *kernel.Place
	step  int
}

// resumption is the context of an await, as against that of a callback which the same code set.
type resumption activation

func (r *Runtime) startLoop() {
	l := &loop{Runtime: r}
	var main *kernel.Task
	if r.Program.Awaits {
		body := kernel.Lazy(func(*kernel.Task) *kernel.Op { return kernel.Call(l.top.body) })
		main = r.Kernel.Spawn(body, kernel.TaskOptions{Name: "main", Role: kernel.MainRole, Wait: &kernel.Wait{For: "a promise"}})
	}
	l.top = l.newScope(main)
	r.loop, l.running, l.used = l, &l.top.root, main != nil
	r.VM.SetAsyncContextTracker(l)
	r.VM.SetPromiseRejectionTracker(l.trackRejection)
	if fault := r.VM.Try(func() {
		exports := r.Require("loop")
		l.frame, l.operation = r.Method(exports, "frame"), exports.Get("operation").(*goja.Object)
		if r.Kernel.Tracing() {
			l.log = &microtaskLog{loop: l, marker: exports.Get("marker").(*goja.Object)}
			r.VM.SetAsyncContextTracker(l.log)
		}
	}); fault != nil {
		panic(fault)
	}
}

// UsedLoop says whether any async code has run.
func (r *Runtime) UsedLoop() bool { return r.loop != nil && r.loop.used }

// Running gives the task that the running code belongs to, and its flow if it is async.
func (r *Runtime) Running() (*kernel.Task, *kernel.Flow) {
	if r.UsedLoop() {
		return r.loop.running.scope.task, r.loop.running.flow
	}
	return r.Kernel.Current(), nil
}

// AtTopLevel says whether the running code is the top level, or what that awaits.
func (r *Runtime) AtTopLevel() bool {
	return r.Kernel.Current() == nil || r.loop != nil && r.loop.running.scope == r.loop.top && r.loop.used
}

// turn runs call, which calls JavaScript, and then all the ticks and microtasks that follow from it.
func (l *loop) turn(call func()) {
	var yieldedAt *kernel.Place
	returnedAt := l.returnedAt
	l.microtasks = 0
	if l.log != nil {
		l.log.beginTurn()
	}
	l.inFrame(func() {
		call()
		// Generators that microtasks drive are not the kernel's.
		l.resuming, yieldedAt, returnedAt = false, l.yieldedAt, l.returnedAt
		if l.ticksFirst {
			l.runTicks()
		}
	})
	for l.ticksFirst = true; len(l.ticks) > 0 && l.Failure() == nil; {
		l.inFrame(l.runTicks)
	}
	l.yieldedAt, l.returnedAt, l.running = yieldedAt, returnedAt, &l.top.root
	for _, promise := range l.unhandled {
		if l.Failure() == nil && !l.isCancellation(promise.Result()) {
			l.FailWith(l.Raise(promise.Result()), "a promise that nothing handles")
		}
	}
	l.unhandled = l.unhandled[:0]
}

// inFrame runs work, and then goja runs the microtasks.
func (l *loop) inFrame(work func()) {
	l.work = work
	if _, err := l.frame(goja.Undefined()); err != nil {
		l.FailWith(l.caught(err), "the event loop")
	}
}

func (l *loop) doWork(Call) goja.Value {
	if l.log != nil {
		l.log.busy = true
		defer func() { l.log.busy = false }()
	}
	l.work()
	return nil
}

func (l *loop) nextTick(c Call) goja.Value {
	next := tick{job: c.Argument(0, "job").Callable(), by: l.running}
	if l.log != nil {
		next.place, next.step = l.Here(), l.log.steps
	}
	l.ticks = append(l.ticks, next)
	return nil
}

func (l *loop) runTicks() {
	for len(l.ticks) > 0 && l.Failure() == nil {
		next := l.ticks[0]
		l.ticks = l.ticks[1:]
		if l.log != nil {
			l.log.begin("nextTick", next.by, next.place, next.step)
		}
		l.Resumed(next.by)
		if _, err := l.Call(next.job); err != nil {
			l.FailWith(err, "a callback of nextTick")
		}
	}
}

func (l *loop) uncaught(c Call) goja.Value {
	l.FailWith(l.Raise(c.Argument(0, "error").Value), "a callback")
	if l.Failure() != nil {
		l.VM.Interrupt(l.Failure())
	}
	return nil
}

// Grab implements [goja.AsyncContextTracker]. goja calls it when a reaction is added to a promise.
func (l *loop) Grab() any {
	if a := l.awaiting; a != nil {
		l.awaiting = nil
		return (*resumption)(a)
	}
	return l.running
}

// Resumed implements [goja.AsyncContextTracker]. A microtask begins.
func (l *loop) Resumed(context any) {
	switch a := context.(type) {
	case *resumption:
		l.running = (*activation)(a)
		a.flow.Resume()
	case *activation:
		l.running = a
	}
	l.microtasks++
	if l.microtasks == 1 {
		l.used = true
	} else if l.microtasks%StepsPerPulse == 0 && !l.Program.Options.Unguarded {
		l.beats.Add(2) // counting will end this, so the watchdog need not
		if l.microtasks > MaxMicrotasks {
			l.Fail(kernel.Limit, l.lastPlace(), "microtasks have followed each other "+units.Plural(MaxMicrotasks, "time")+
				", so no timer or reply gets a turn; give the chain an end, or wait for a timer inside it")
		}
	}
}

// Exited implements [goja.AsyncContextTracker].
func (l *loop) Exited() { l.running = &l.top.root }

func (l *loop) trackRejection(promise *goja.Promise, operation goja.PromiseRejectionOperation) {
	if operation == goja.PromiseRejectionReject {
		l.unhandled = append(l.unhandled, promise)
	} else if i := slices.Index(l.unhandled, promise); i == 0 {
		l.unhandled = l.unhandled[1:]
	} else if i > 0 {
		l.unhandled = slices.Delete(l.unhandled, i, i+1)
	}
}

var callbackClass = &Class[*kernel.Callback]{Name: "Callback", Methods: map[string]func(*kernel.Callback, Call) goja.Value{
	"clear":   func(c *kernel.Callback, _ Call) goja.Value { c.Clear(); return nil },
	"refresh": func(c *kernel.Callback, _ Call) goja.Value { c.Refresh(); return nil },
	"hold":    func(c *kernel.Callback, call Call) goja.Value { c.Hold(call.Argument(0, "held").Boolean()); return nil },
}}

func (l *loop) setCallback(c Call) goja.Value {
	name, fire, by := c.Argument(0, "name").Text(), c.Argument(2, "fire").Callable(), l.running
	var delay time.Duration
	if ms := c.Argument(1, "delay"); ms.Given() {
		delay = kernel.CallbackDelay(ms.Value.ToFloat())
	}
	l.used = true
	return callbackClass.Wrap(l.Runtime, l.Kernel.SetCallback(name, delay, l.origin(), func() {
		l.running = by
		if _, err := l.Call(fire); err != nil {
			l.FailWith(err, "a callback of "+name)
		}
	}))
}
