// Package host is the kernel's real host: the wall clock, processes and sockets.
//
// A host is cheap. It holds no descriptor until a socket
// is made, handles no signal, and uses no CPU while it waits.
package host

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/system/password"
	"github.com/hocket-dev/hocket/internal/system/poll"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

// While tasks are ready, sockets are looked at only this often, since that takes a system call.
const pollEvery = 200 * time.Microsecond

// Host serves one kernel. Only Post may be called from another goroutine than the kernel's.
type Host struct {
	began time.Time

	mutex     sync.Mutex
	posted    []func()
	poller    poll.Poller // made with the first socket
	hasPosted atomic.Bool
	bell      chan struct{}
	// spare is the last batch of posts, kept for its room.
	spare        []func()
	expectsPosts bool

	// calls are the functions of Go that are running.
	calls   map[*call]struct{}
	workers sync.WaitGroup

	newPoller func() (poll.Poller, error)
	sockets   map[int]*socket
	watched   int // sockets on which a task waits
	polledAt  time.Duration
	events    []poll.Event
	buffer    []byte
}

// New returns a host whose clock starts now.
func New() *Host {
	return &Host{began: time.Now(), bell: make(chan struct{}, 1), calls: map[*call]struct{}{}, newPoller: poll.New}
}

// Epoch is when the clock started.
func (h *Host) Epoch() time.Time { return h.began }

// Outside gives all that a real task file needs of the host, except a database.
func (h *Host) Outside() *taskfile.Outside {
	return &taskfile.Outside{
		Host: h, Processes: processes{h}, Network: &network{host: h}, Fetch: fetch,
		Background: h.Go, Passwords: password.Argon2id{},
	}
}

// Post has the kernel's goroutine call deliver between two turns. It never blocks.
func (h *Host) Post(deliver func()) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.posted = append(h.posted, deliver)
	h.hasPosted.Store(true)
	if h.poller != nil {
		h.poller.Wake()
		return
	}
	select {
	case h.bell <- struct{}{}:
	default:
	}
}

// Poll is part of [kernel.Host].
func (h *Host) Poll() time.Duration {
	if h.hasPosted.Load() {
		h.mutex.Lock()
		posted := h.posted
		h.posted = h.spare[:0]
		h.hasPosted.Store(false)
		h.mutex.Unlock()
		for _, deliver := range posted {
			deliver()
		}
		clear(posted)
		h.spare = posted
	}
	now := time.Since(h.began)
	if h.watched > 0 && now-h.polledAt >= pollEvery {
		h.serveSockets(h.began)
	}
	return now
}

// ExpectPosts makes the host wait for a Post when it has nothing else to wait for, as a server's must.
func (h *Host) ExpectPosts() { h.expectsPosts = true }

// Calling says whether a call of Go is running, such as a query, a fetch or a process.
func (h *Host) Calling() bool { return len(h.calls) > 0 }

// Wait is part of [kernel.Host].
func (h *Host) Wait(until time.Duration) bool {
	if h.hasPosted.Load() {
		return true
	}
	if until == kernel.Never && len(h.calls)+h.watched == 0 && !h.expectsPosts {
		return false
	}
	var deadline time.Time
	if until != kernel.Never {
		deadline = h.began.Add(until)
		defer poll.Punctual(deadline)()
	}
	if h.poller != nil {
		h.serveSockets(deadline)
		return true
	}
	if deadline.IsZero() {
		<-h.bell
		return true
	}
	select {
	case <-h.bell:
	case <-time.After(time.Until(deadline)):
	}
	return true
}

// Close stops the processes and calls that still run, waits for them, and closes the sockets.
func (h *Host) Close() {
	for c := range h.calls {
		c.cancel()
	}
	h.workers.Wait()
	for _, s := range h.sockets {
		s.release()
	}
	if h.poller != nil {
		h.poller.Close()
	}
}

type call struct {
	cancel context.CancelFunc
	// done is what to do with the result, on the kernel's goroutine.
	done func(value any, err error)
}

// Go is the operation, called name, that runs a blocking function on a goroutine while its task
// waits for what. Cancelling the task ends ctx, and the task's clean-up waits for the function.
func (h *Host) Go(name, what string, function func(ctx context.Context) (any, error)) *kernel.Op {
	return kernel.Lazy(func(*kernel.Task) *kernel.Op {
		c := &call{}
		start := &kernel.Op{Name: name, Do: func(t *kernel.Task) {
			c.done = t.Return
			h.start(c, function)
			t.Wait(kernel.Wait{For: what, Abort: func() {
				c.done = func(any, error) {}
				c.cancel()
			}})
		}}
		return kernel.Then(start, func(_ *kernel.Task, value any, err error) *kernel.Op {
			if _, running := h.calls[c]; !running {
				return kernel.Done(value, err)
			}
			return &kernel.Op{Name: name, Do: func(t *kernel.Task) {
				c.done = func(any, error) { t.Return(nil, nil) }
				t.Wait(kernel.Wait{For: what + " to stop"})
			}}
		})
	})
}

func (h *Host) start(c *call, function func(ctx context.Context) (any, error)) {
	ctx, cancel := context.WithCancel(context.Background())
	c.cancel, h.calls[c] = cancel, struct{}{}
	h.workers.Go(func() {
		defer cancel()
		value, err := function(ctx)
		h.Post(func() {
			delete(h.calls, c)
			c.done(value, err)
		})
	})
}
