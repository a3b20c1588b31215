package script

import (
	"math"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

func init() {
	define("shared", func(c call) goja.Value {
		return sharedClass.wrap(c.runtime, c.runtime.kernel.NewShared(c.argument(1, "name").name(), c.argument(0, "value").value))
	})
	define("mutex", func(c call) goja.Value {
		return mutexClass.wrap(c.runtime, c.runtime.kernel.NewMutex(c.argument(0, "name").name()))
	})
	define("semaphore", func(c call) goja.Value {
		permits := c.argument(0, "permits").integer(0, math.MaxInt32)
		return semaphoreClass.wrap(c.runtime, c.runtime.kernel.NewSemaphore(c.argument(1, "name").name(), permits))
	})
	define("condition", func(c call) goja.Value {
		mutex, ok := unwrap[*kernel.Mutex](c.argument(0, "mutex").value)
		if !ok {
			c.argument(0, "the first argument").refuse("a mutex")
		}
		return conditionClass.wrap(c.runtime, c.runtime.kernel.NewCondition(c.argument(1, "name").name(), mutex))
	})
	define("channel", func(c call) goja.Value {
		capacity := c.argument(0, "capacity").or(0).integer(0, math.MaxInt)
		return channelClass.wrap(c.runtime, c.runtime.kernel.NewChannel(c.argument(1, "name").name(), capacity))
	})
	define("select", selectOne)
}

// named is any of the kernel's shared objects.
type named interface{ Name() string }

func nameField[T named]() []field[T] {
	return []field[T]{{"name", func(object T) any { return object.Name() }}}
}

// action adapts a method that takes no argument.
func action[T any](method func(T) *kernel.Op) func(T, call) goja.Value {
	return func(object T, c call) goja.Value { return c.operation(method(object)) }
}

var sharedClass = &class[*kernel.Shared]{name: "Shared", fields: nameField[*kernel.Shared](), methods: map[string]func(*kernel.Shared, call) goja.Value{
	"get":  action((*kernel.Shared).Get),
	"set":  func(s *kernel.Shared, c call) goja.Value { return c.operation(s.Set(c.argument(0, "value").value)) },
	"peek": func(s *kernel.Shared, _ call) goja.Value { return s.Peek().(goja.Value) },
	"update": func(s *kernel.Shared, c call) goja.Value {
		change := c.argument(0, "fn").plainFunction()
		return c.operation(s.Update(func(old any) (any, error) { return c.runtime.call(change, old.(goja.Value)) }))
	},
}}

var mutexClass = &class[*kernel.Mutex]{name: "Mutex", fields: nameField[*kernel.Mutex](), methods: map[string]func(*kernel.Mutex, call) goja.Value{
	"lock":    action((*kernel.Mutex).Lock),
	"tryLock": action((*kernel.Mutex).TryLock),
	"unlock":  action((*kernel.Mutex).Unlock),
	"with": func(m *kernel.Mutex, c call) goja.Value {
		return c.operation(kernel.With(m.Lock(), c.argument(0, "body").body(), m.Unlock()))
	},
}}

var semaphoreClass = &class[*kernel.Semaphore]{name: "Semaphore", fields: nameField[*kernel.Semaphore](), methods: map[string]func(*kernel.Semaphore, call) goja.Value{
	"acquire": action((*kernel.Semaphore).Acquire),
	"release": action((*kernel.Semaphore).Release),
	"with": func(s *kernel.Semaphore, c call) goja.Value {
		return c.operation(kernel.With(s.Acquire(), c.argument(0, "body").body(), s.Release()))
	},
}}

var conditionClass = &class[*kernel.Condition]{name: "Condition", fields: nameField[*kernel.Condition](), methods: map[string]func(*kernel.Condition, call) goja.Value{
	"wait":      action((*kernel.Condition).Wait),
	"notify":    action((*kernel.Condition).Notify),
	"notifyAll": action((*kernel.Condition).NotifyAll),
}}

var channelClass = &class[*kernel.Channel]{name: "Channel", fields: nameField[*kernel.Channel](), methods: map[string]func(*kernel.Channel, call) goja.Value{
	"send":  func(ch *kernel.Channel, c call) goja.Value { return c.operation(ch.Send(c.argument(0, "value").value)) },
	"recv":  action((*kernel.Channel).Recv),
	"close": action((*kernel.Channel).Close),
}}

func selectOne(c call) goja.Value {
	var cases []*kernel.Op
	for _, item := range c.argument(0, "cases").list() {
		o := asOperation(item.value)
		if o == nil || !o.op.Selectable() {
			panic(c.runtime.vm.NewTypeError("select takes only recv(), send(value) and sleep(ms), not %s; use race for anything else", c.runtime.show(item.value)))
		}
		cases = append(cases, o.use())
	}
	if len(cases) == 0 {
		c.argument(0, "cases").refuse("an array of at least one")
	}
	return c.operation(kernel.Select(cases))
}
