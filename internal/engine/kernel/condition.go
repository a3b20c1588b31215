package kernel

import "errors"

// Condition lets the holder of a mutex wait until another task says that something has changed.
type Condition struct {
	*Object
	mutex   *Mutex
	waiters queue[*Task]
}

var conditionPhrases = map[string]string{"wait": "a notify on %s"}

// NewCondition returns a condition on mutex.
func (k *Kernel) NewCondition(name string, mutex *Mutex) *Condition {
	c := &Condition{Object: k.NewObject("condition", name, 0), mutex: mutex}
	c.waitPhrases = conditionPhrases
	return c
}

// Wait takes two turns: one unlocks the mutex and waits for a notify, and one locks it again. So
// another task can get in between, as with real threads.
func (c *Condition) Wait() *Op {
	sleep := &Op{Name: "wait", Object: c.Object, Do: func(t *Task) {
		if c.mutex.heldBy(t, "waits on "+c.Name()+", and so unlocks") {
			c.mutex.permit.release(t)
			entry := c.waiters.push(t)
			t.Wait(Wait{Abort: func() { c.waiters.remove(entry) }})
		}
	}}
	return Then(sleep, func(t *Task, chosen any, err error) *Op {
		if err != nil && (!errors.Is(err, ErrUnwind) || c.mutex.permit.holder == t.standsFor) {
			return Done(nil, err) // it never let go of the mutex
		}
		return Then(c.mutex.Lock(), func(_ *Task, _ any, err error) *Op {
			if err == nil {
				return Nothing
			}
			if chosen != nil {
				c.wakeOne()
			}
			return c.mutex.Lock()
		})
	})
}

// Notify wakes one waiter: which one is the chooser's choice.
func (c *Condition) Notify() *Op {
	return &Op{Name: "notify", Object: c.Object, Do: func(*Task) { c.wakeOne() }}
}

// NotifyAll wakes every waiter.
func (c *Condition) NotifyAll() *Op {
	return &Op{Name: "notifyAll", Object: c.Object, Do: func(*Task) {
		for c.waiters.len() > 0 {
			c.waiters.pop().Return(nil, nil)
		}
	}}
}

// wakeOne is also how a waiter that is cancelled passes its notification on.
func (c *Condition) wakeOne() {
	c.Touch()
	if c.waiters.len() > 0 {
		t := c.waiters.remove(c.waiters.at(c.kernel.Choose(WaiterChoice, c.waiters.len())))
		t.Return(true, nil)
		t.OnUnused(c.wakeOne)
	}
}
