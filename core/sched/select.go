package sched

import (
	"time"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// Case is one thing that [Task.Select] may do. The zero Case is its default.
type Case struct {
	op       *kernel.Op
	received func(value any)
}

// SendCase sends value.
func (c *Channel[T]) SendCase(value T) Case { return Case{op: c.channel.Send(item[T]{value})} }

// RecvCase receives, and stores what [Channel.Recv] would return. Either pointer may be nil.
func (c *Channel[T]) RecvCase(value *T, ok *bool) Case {
	return Case{op: c.channel.Recv(), received: func(received any) {
		got, open := received.(item[T])
		if value != nil {
			*value = got.value
		}
		if ok != nil {
			*ok = open
		}
	}}
}

// SleepCase wins if no other case has become possible after d.
func SleepCase(d time.Duration) Case { return Case{op: kernel.Sleep(d)} }

// DefaultCase wins if no other case is possible at once.
func DefaultCase() Case { return Case{} }

// Select waits until one of cases is possible, performs only that one, and returns its index. Among
// several it takes the first, and a search tries each. If that sends on a closed channel, it returns
// -1 and [ErrClosed].
func (t *Task) Select(cases ...Case) (int, error) {
	var ops []*kernel.Op
	var indexes []int
	otherwise := -1
	for i, c := range cases {
		if c.op == nil {
			otherwise = i
		} else {
			ops, indexes = append(ops, c.op), append(indexes, i)
		}
	}
	op := kernel.Select(ops)
	if otherwise >= 0 {
		op = kernel.SelectOr(ops, nil)
	}
	result, err := t.do(op)
	if err != nil {
		return -1, err
	}
	selected := result.(kernel.Selected)
	if selected.Index < 0 {
		return otherwise, nil
	}
	index := indexes[selected.Index]
	if received := cases[index].received; received != nil {
		received(selected.Value)
	}
	return index, nil
}
