package program

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/taskfile/module"
)

const (
	// NoTimeout, as a [Spec.Timeout], lets a function run for ever.
	NoTimeout      = -1
	defaultTimeout = 30 * time.Second
	// stopPatience is how long JavaScript has to stop. Nothing can stop one of its built-ins.
	stopPatience = 2 * time.Second
)

type outcome[T any] struct {
	value T
	err   error
}

// guard runs work, which uses the worker's runtime if it has one. It interrupts the runtime when ctx
// ends or a call takes too long. If the runtime is stuck in a built-in, guard leaves its goroutine behind.
func guard[T any](ctx context.Context, w *Worker, work func() (T, error)) (T, error) {
	file := w.file
	if file == nil {
		return work()
	}
	over := make(chan outcome[T], 1)
	go func() {
		var o outcome[T]
		defer func() {
			if fault := recover(); fault != nil {
				o.err = mr.Permanent(fmt.Errorf("the JavaScript engine failed: %v", fault))
			}
			over <- o
		}()
		o.value, o.err = work()
	}()
	dog := watchdog{file: file, limit: cmp.Or(w.Spec.Timeout, defaultTimeout)}
	ticker := time.NewTicker(dog.tick())
	defer ticker.Stop()
	for cancelled := ctx.Done(); ; {
		select {
		case o := <-over:
			if o.err != nil || dog.reason != "" {
				w.Close()
			}
			return o.value, o.err
		case <-cancelled:
			cancelled = nil
			dog.interrupt(kernel.Interrupted, "interrupted")
		case <-ticker.C:
			if err := dog.look(); err != nil {
				w.built, w.file, w.checker = false, nil, nil
				return *new(T), cmp.Or(ctx.Err(), mr.Permanent(err))
			}
		}
	}
}

type watchdog struct {
	file  *module.JobFile
	limit time.Duration
	// reason is why the runtime was interrupted, and ignored for how long it has run on since.
	reason  string
	ignored time.Duration
}

func (d *watchdog) tick() time.Duration {
	if d.limit == NoTimeout {
		return time.Second
	}
	return min(max(d.limit/10, time.Millisecond), 100*time.Millisecond)
}

func (d *watchdog) interrupt(kind kernel.FailureKind, reason string) {
	if d.reason == "" {
		d.reason = reason
		d.file.Interrupt(kind, reason)
	}
}

// look is called at each tick. It returns an error once the runtime must be given up.
func (d *watchdog) look() error {
	for i := range d.file.Watches {
		watch := &d.file.Watches[i]
		if d.reason != "" && watch.Running() {
			d.ignored += d.tick()
			if d.ignored >= stopPatience {
				return fmt.Errorf("%s: %s. It is inside a built-in, such as a regular expression that backtracks", watch.Where(), d.reason)
			}
		} else if d.limit != NoTimeout && watch.Overdue(d.tick(), d.limit) {
			d.interrupt(kernel.Limit, "this call has run for "+units.FormatDuration(d.limit)+"; give its loop an end, or raise --timeout")
		}
	}
	return nil
}

// fileLog takes what a task file prints. Time spent waiting for its reader does not count as the call's.
type fileLog struct {
	file *module.JobFile
	to   io.Writer
}

func (l *fileLog) Write(text []byte) (int, error) {
	for i := range l.file.Watches {
		if watch := &l.file.Watches[i]; watch.Running() {
			watch.Pause()
			defer watch.Resume()
		}
	}
	return l.to.Write(text)
}
