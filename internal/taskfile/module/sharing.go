package module

import (
	"math"
	"slices"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

var sharingFunctions = functions{
	"shared": newCell,
	"mutex": func(r *Run, c realm.Call) goja.Value {
		return mutexClass.Wrap(r.Runtime, r.Kernel.NewMutex(c.Argument(0, "name").Name()))
	},
	"semaphore": func(r *Run, c realm.Call) goja.Value {
		permits := c.Argument(0, "permits").Integer(0, math.MaxInt32)
		return semaphoreClass.Wrap(r.Runtime, r.Kernel.NewSemaphore(c.Argument(1, "name").Name(), permits))
	},
	"condition": func(r *Run, c realm.Call) goja.Value {
		mutex, ok := realm.Unwrap[*kernel.Mutex](c.Argument(0, "mutex").Value)
		if !ok {
			c.Argument(0, "the first argument").Refuse("a mutex")
		}
		return conditionClass.Wrap(r.Runtime, r.Kernel.NewCondition(c.Argument(1, "name").Name(), mutex))
	},
	"channel": func(r *Run, c realm.Call) goja.Value {
		capacity := c.Argument(0, "capacity").Or(0).Integer(0, math.MaxInt)
		s := c.Argument(2, "options").Settings("lose", "repeat", "reorder")
		faults := kernel.Faults{
			Lose: s.Get("lose").Or(0).Integer(0, math.MaxInt), Repeat: s.Get("repeat").Or(0).Integer(0, math.MaxInt),
			Reorder: s.Get("reorder").Boolean(),
		}
		return channelClass.Wrap(r.Runtime, r.Kernel.NewChannel(c.Argument(1, "name").Name(), capacity, faults))
	},
	"select": selectOne,
}

func newCell(r *Run, c realm.Call) goja.Value {
	if r.cellPrototype == nil {
		r.cellPrototype = r.VM.NewObject()
		_ = r.cellPrototype.DefineDataProperty("valueOf", r.VM.ToValue(func(c goja.FunctionCall) goja.Value {
			if s, ok := realm.Unwrap[*kernel.Shared](c.This); ok {
				r.Mistake(r.Here(), s.Name()+" is a shared cell, and is used here as if it were its value; add .peek(), or get() it")
			}
			return c.This
		}), goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE)
	}
	cell := sharedClass.Wrap(r.Runtime, r.Kernel.NewShared(c.Argument(1, "name").Name(), c.Argument(0, "value").Value, (*values)(r)))
	_ = cell.SetPrototype(r.cellPrototype)
	return cell
}

// named is any of the kernel's shared objects.
type named interface{ Name() string }

func nameField[T named]() []realm.Field[T] {
	return []realm.Field[T]{{Name: "name", Get: func(object T) any { return object.Name() }}}
}

// action adapts a method that takes no argument.
func action[T any](method func(T) *kernel.Op) func(T, realm.Call) goja.Value {
	return func(object T, c realm.Call) goja.Value { return c.Operation(method(object)) }
}

var sharedClass = &realm.Class[*kernel.Shared]{Name: "Shared", Fields: nameField[*kernel.Shared](), Methods: map[string]func(*kernel.Shared, realm.Call) goja.Value{
	"get": action((*kernel.Shared).Get),
	"set": func(s *kernel.Shared, c realm.Call) goja.Value {
		return c.Operation(s.Set(c.Argument(0, "value").Value))
	},
	"peek": func(s *kernel.Shared, c realm.Call) goja.Value {
		_, flow := c.Runtime.Running()
		return s.Peek(flow).(goja.Value)
	},
	"update": func(s *kernel.Shared, c realm.Call) goja.Value {
		change := c.Argument(0, "fn").PlainFunction()
		return c.Operation(s.Update(func(old any) (any, error) { return c.Runtime.Call(change, old.(goja.Value)) }))
	},
}}

var mutexClass = &realm.Class[*kernel.Mutex]{Name: "Mutex", Fields: nameField[*kernel.Mutex](), Methods: map[string]func(*kernel.Mutex, realm.Call) goja.Value{
	"lock":    action((*kernel.Mutex).Lock),
	"tryLock": action((*kernel.Mutex).TryLock),
	"unlock":  action((*kernel.Mutex).Unlock),
	"with": func(m *kernel.Mutex, c realm.Call) goja.Value {
		return c.Operation(kernel.With(m.Lock(), c.Argument(0, "body").Body(), m.Unlock()))
	},
}}

var semaphoreClass = &realm.Class[*kernel.Semaphore]{Name: "Semaphore", Fields: nameField[*kernel.Semaphore](), Methods: map[string]func(*kernel.Semaphore, realm.Call) goja.Value{
	"acquire": action((*kernel.Semaphore).Acquire),
	"release": action((*kernel.Semaphore).Release),
	"with": func(s *kernel.Semaphore, c realm.Call) goja.Value {
		return c.Operation(kernel.With(s.Acquire(), c.Argument(0, "body").Body(), s.Release()))
	},
}}

var conditionClass = &realm.Class[*kernel.Condition]{Name: "Condition", Fields: nameField[*kernel.Condition](), Methods: map[string]func(*kernel.Condition, realm.Call) goja.Value{
	"wait":      action((*kernel.Condition).Wait),
	"notify":    action((*kernel.Condition).Notify),
	"notifyAll": action((*kernel.Condition).NotifyAll),
}}

var channelClass = &realm.Class[*kernel.Channel]{Name: "Channel", Fields: nameField[*kernel.Channel](), Methods: map[string]func(*kernel.Channel, realm.Call) goja.Value{
	"send": func(ch *kernel.Channel, c realm.Call) goja.Value {
		return c.Operation(ch.Send(c.Argument(0, "value").Value))
	},
	"recv":  action((*kernel.Channel).Recv),
	"close": action((*kernel.Channel).Close),
}}

func selectOne(r *Run, c realm.Call) goja.Value {
	var cases []*kernel.Op
	for _, item := range c.Argument(0, "cases").List() {
		o := realm.AsOperation(item.Value)
		if o == nil || !o.Op.Selectable() {
			panic(r.VM.NewTypeError("select takes only recv(), send(value) and sleep(ms), not %s; use race for anything else", r.Show(item.Value)))
		}
		cases = append(cases, o.Use())
	}
	if len(cases) == 0 {
		c.Argument(0, "cases").Refuse("an array of at least one")
	}
	options := c.Argument(1, "options")
	otherwise := options.Settings("default").Get("default")
	if !options.Given() || len(options.Value.(*goja.Object).Keys()) == 0 {
		return c.Operation(kernel.Select(cases))
	} else if slices.ContainsFunc(cases, (*kernel.Op).Sleeps) {
		panic(r.VM.NewTypeError("a select with a default never waits, so its sleep could never win; leave one out"))
	}
	return c.Operation(kernel.SelectOr(cases, otherwise.Value))
}
