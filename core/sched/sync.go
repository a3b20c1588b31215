package sched

import (
	"fmt"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// Mutex is a lock for one task at a time. It is not re-entrant.
type Mutex struct{ mutex *kernel.Mutex }

// NewMutex returns an unlocked mutex. Reports call it by name.
func NewMutex(p *Program, name string) *Mutex { return &Mutex{p.kernel().NewMutex(name)} }

// Lock waits for the mutex.
func (m *Mutex) Lock(t *Task) { must(t.do(m.mutex.Lock())) }

// Unlock hands the mutex to the first waiter. It panics unless t holds it.
func (m *Mutex) Unlock(t *Task) { must(t.do(m.mutex.Unlock())) }

// Semaphore is a count of permits.
type Semaphore struct{ semaphore *kernel.Semaphore }

// NewSemaphore returns a semaphore with that many permits free.
func NewSemaphore(p *Program, permits int, name string) *Semaphore {
	return &Semaphore{p.kernel().NewSemaphore(name, permits)}
}

// Acquire waits for a permit.
func (s *Semaphore) Acquire(t *Task) { must(t.do(s.semaphore.Acquire())) }

// Release adds a permit. Any task may.
func (s *Semaphore) Release(t *Task) { must(t.do(s.semaphore.Release())) }

// Condition lets the holder of a mutex wait until another task says that something has changed.
type Condition struct{ condition *kernel.Condition }

// NewCondition returns a condition on m.
func NewCondition(p *Program, m *Mutex, name string) *Condition {
	return &Condition{p.kernel().NewCondition(name, m.mutex)}
}

// Wait unlocks the mutex, waits for a notify, and locks it again, also if t is cancelled meanwhile.
// It panics unless t holds the mutex.
func (c *Condition) Wait(t *Task) { must(t.do(c.condition.Wait())) }

// Notify wakes any one waiter.
func (c *Condition) Notify(t *Task) { must(t.do(c.condition.Notify())) }

// NotifyAll wakes every waiter.
func (c *Condition) NotifyAll(t *Task) { must(t.do(c.condition.NotifyAll())) }

// Channel carries values in order.
type Channel[T any] struct{ channel *kernel.Channel }

// item tells a nil that was sent from the nil of a closed channel.
type item[T any] struct{ value T }

func (i item[T]) String() string { return fmt.Sprint(i.value) }

// NewChannel returns a channel that holds capacity values. With 0, a sender waits for a receiver.
func NewChannel[T any](p *Program, capacity int, name string) *Channel[T] {
	return NewFaultyChannel[T](p, capacity, name, Faults{})
}

// Faults are what a search may do to the messages of a channel. A run without a seed has none.
type Faults struct {
	// Lose is how many messages may vanish, and Repeat how many may come twice.
	Lose, Repeat int
	// Reorder lets any message in the channel come next.
	Reorder bool
}

// NewFaultyChannel is [NewChannel] for a link that can fail.
func NewFaultyChannel[T any](p *Program, capacity int, name string, faults Faults) *Channel[T] {
	return &Channel[T]{p.kernel().NewChannel(name, capacity, kernel.Faults(faults))}
}

// Send waits for room or a receiver. It returns [ErrClosed] if the channel is closed, also meanwhile.
func (c *Channel[T]) Send(t *Task, value T) error {
	_, err := t.do(c.channel.Send(item[T]{value}))
	return err
}

// Recv waits for a value. Once the channel is closed and empty, ok is false.
func (c *Channel[T]) Recv(t *Task) (value T, ok bool) {
	received, _ := t.do(c.channel.Recv())
	got, ok := received.(item[T])
	return got.value, ok
}

// Close ends the sending. Values in the channel can still be received.
func (c *Channel[T]) Close(t *Task) { must(t.do(c.channel.Close())) }
