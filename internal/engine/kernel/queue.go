package kernel

import "slices"

// queue is first in, first out, and lets a cancelled waiter leave from the middle in constant time.
type queue[T any] struct {
	first, last *entry[T]
	count       int
}

type entry[T any] struct {
	value          T
	previous, next *entry[T]
}

func (q *queue[T]) len() int { return q.count }

func (q *queue[T]) push(value T) *entry[T] { return q.link(&entry[T]{value, q.last, nil}) }

func (q *queue[T]) pushFront(value T) { q.link(&entry[T]{value, nil, q.first}) }

func (q *queue[T]) link(e *entry[T]) *entry[T] {
	*q.after(e.previous), *q.before(e.next) = e, e
	q.count++
	return e
}

func (q *queue[T]) pop() T { return q.remove(q.first) }

func (q *queue[T]) remove(e *entry[T]) T {
	*q.after(e.previous), *q.before(e.next) = e.next, e.previous
	q.count--
	return e.value
}

func (q *queue[T]) at(index int) *entry[T] {
	e := q.first
	for range index {
		e = e.next
	}
	return e
}

// after and before return the link on that side of e, where nil stands for the queue's end.
func (q *queue[T]) after(e *entry[T]) **entry[T] {
	if e == nil {
		return &q.first
	}
	return &e.next
}

func (q *queue[T]) before(e *entry[T]) **entry[T] {
	if e == nil {
		return &q.last
	}
	return &e.previous
}

// readyQueue keeps its tasks side by side, so that a chooser can be shown them as a slice.
type readyQueue struct {
	slots []*Task
	head  int
	// events counts the arrivals and replies among them.
	events int
}

func (q *readyQueue) len() int { return len(q.slots) - q.head }

func (q *readyQueue) tasks() []*Task { return q.slots[q.head:] }

func (q *readyQueue) push(t *Task) {
	if len(q.slots) == cap(q.slots) && q.head >= max(q.len(), 16) {
		q.slots, q.head = q.slots[:copy(q.slots, q.tasks())], 0
	}
	q.slots = append(q.slots, t)
	if t.isEvent {
		q.events++
	}
}

func (q *readyQueue) remove(t *Task) { q.take(slices.Index(q.tasks(), t)) }

// take closes the gap from the nearer end.
func (q *readyQueue) take(index int) *Task {
	tasks := q.tasks()
	t := tasks[index]
	if t.isEvent {
		q.events--
	}
	if index > len(tasks)/2 {
		copy(tasks[index:], tasks[index+1:])
		q.slots = q.slots[:len(q.slots)-1]
		return t
	}
	if index > 0 {
		copy(tasks[1:], tasks[:index])
	}
	q.head++
	return t
}

// liveSet holds the tasks that have not ended, by id. Those that have are swept out now and then.
type liveSet struct {
	tasks []*Task
	count int
}

func (s *liveSet) add(t *Task) {
	if len(s.tasks) > 2*s.count+32 {
		s.tasks = slices.DeleteFunc(s.tasks, (*Task).Ended)
	}
	s.tasks = append(s.tasks, t)
	s.count++
}

// find gives nil for a task that has ended or never existed.
func (s *liveSet) find(id int) *Task {
	i, found := slices.BinarySearchFunc(s.tasks, id, func(t *Task, id int) int { return t.id - id })
	if !found || s.tasks[i].Ended() {
		return nil
	}
	return s.tasks[i]
}

func (k *Kernel) liveTasks() []*Task {
	return slices.DeleteFunc(slices.Clone(k.live.tasks), (*Task).Ended)
}
