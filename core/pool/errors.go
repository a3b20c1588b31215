package pool

import (
	"context"
	"errors"
	"fmt"
)

var (
	// ErrFull means that the queue is full, and [Config.Reject] is set.
	ErrFull = errors.New("pool: the queue is full")
	// ErrClosed means that the pool was closed before the job came, or stopped before it ended.
	ErrClosed = errors.New("pool: closed")
	// ErrTimeout means that a job's last attempt was overdue. It wraps [context.DeadlineExceeded].
	ErrTimeout = fmt.Errorf("pool: the job ran too long: %w", context.DeadlineExceeded)
	// ErrQueueTimeout means that a job waited too long for a worker. It wraps
	// [context.DeadlineExceeded].
	ErrQueueTimeout = fmt.Errorf("pool: the job waited too long: %w", context.DeadlineExceeded)
	// ErrDeadlock means that a job called its own pool, and the call could never have returned.
	ErrDeadlock = errors.New("pool: deadlock: a job waits for its own pool, and no worker is left to end the wait; give nested jobs a pool of their own")

	errGoexit = errors.New("pool: the job called runtime.Goexit")
)

// PanicError is the error of a job that panicked.
type PanicError struct {
	// Value was passed to panic.
	Value any
	// Stack is that of the job's goroutine at the panic.
	Stack []byte
}

func (e *PanicError) Error() string {
	return fmt.Sprintf("pool: the job panicked: %v\n\n%s", e.Value, e.Stack)
}

// Unwrap returns Value if it is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}
