package kernel

import (
	"errors"
	"fmt"
	"iter"
)

// Coroutine is a Go function on a task's stack. It costs a goroutine until it ends, so operations
// that run by the million are better built with [Then].
type Coroutine struct {
	task  *Task
	next  func() (*Op, bool)
	stop  func()
	yield func(*Op) bool
	value any
	err   error
}

// unwinding is the panic that carries a cancellation through a Go function's deferred calls.
type unwinding struct{}

// Func runs fn as a coroutine. A panic in it becomes its error.
func Func(fn func(c *Coroutine) (any, error)) *Op {
	return Lazy(func(t *Task) *Op {
		c := &Coroutine{task: t}
		t.kernel.coroutines++
		c.next, c.stop = iter.Pull(func(yield func(*Op) bool) {
			c.yield = yield
			defer func() {
				switch r := recover().(type) {
				case nil:
				case unwinding:
					c.value, c.err = nil, nil
				case error:
					c.value, c.err = nil, fmt.Errorf("panic: %w", r)
				default:
					c.value, c.err = nil, fmt.Errorf("panic: %v", r)
				}
			}()
			c.value, c.err = fn(c)
		})
		return Call(c)
	})
}

// Task returns the task that the function runs on.
func (c *Coroutine) Task() *Task { return c.task }

// Do performs op and returns its result. If the task is cancelled it does not return: the
// function's deferred calls run, and may themselves call Do.
func (c *Coroutine) Do(op *Op) (any, error) {
	if !c.yield(op) || c.err != nil && errors.Is(c.err, ErrUnwind) {
		panic(unwinding{})
	}
	return c.value, c.err
}

// Resume implements [Body].
func (c *Coroutine) Resume(_ *Task, value any, err error) (*Op, bool) {
	c.value, c.err = value, err
	if op, more := c.next(); more {
		return op, true
	}
	return Done(c.value, c.err), false
}
