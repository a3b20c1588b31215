package host

import (
	"errors"
	"slices"
	"syscall"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/system/poll"
)

// socket is a non-blocking descriptor, with the tasks that wait on it in order of arrival.
type socket struct {
	host             *Host
	fd               int // -1 once closed
	readers, writers []*waiter
	interest         poll.Events
}

// waiter tries its task's operation, and tells whether that is over. On a closed socket it must be.
type waiter struct{ try func() (over bool) }

// open adopts the descriptor that create makes.
func (h *Host) open(create func() (int, error)) (*socket, error) {
	if err := h.needPoller(); err != nil {
		return nil, err
	}
	syscall.ForkLock.RLock() // so that no child inherits it
	fd, err := create()
	if err == nil {
		syscall.CloseOnExec(fd)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	s := &socket{host: h, fd: fd}
	h.sockets[fd] = s
	// Tasks write whole messages, which should not wait for one another.
	_ = syscall.SetsockoptInt(fd, syscall.IPPROTO_TCP, syscall.TCP_NODELAY, 1)
	if err := syscall.SetNonblock(fd, true); err != nil {
		s.release()
		return nil, err
	}
	return s, nil
}

func (h *Host) needPoller() error {
	if h.poller != nil {
		return nil
	}
	poller, err := h.newPoller()
	if err != nil {
		return err
	}
	h.sockets, h.events, h.buffer = map[int]*socket{}, make([]poll.Event, 128), make([]byte, 64<<10)
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.poller = poller
	return nil
}

// serveSockets waits until the deadline for sockets to be ready, and lets their tasks try again.
func (h *Host) serveSockets(deadline time.Time) {
	n, err := h.poller.Wait(h.events, deadline)
	if err != nil {
		panic("host: the poller is broken: " + err.Error())
	}
	h.polledAt = time.Since(h.began)
	for _, event := range h.events[:n] {
		if s := h.sockets[event.FD]; s != nil {
			s.serve()
		}
	}
}

// await performs try for t, which waits in line if it has to.
func (s *socket) await(line *[]*waiter, t *kernel.Task, what string, w *waiter, abort func()) {
	if len(*line) == 0 && w.try() {
		return
	}
	*line = append(*line, w)
	t.Wait(kernel.Wait{For: what, Abort: abort})
	s.watch()
}

// leave takes w out of the lines.
func (s *socket) leave(w *waiter) {
	isIt := func(other *waiter) bool { return other == w }
	s.readers, s.writers = slices.DeleteFunc(s.readers, isIt), slices.DeleteFunc(s.writers, isIt)
	s.watch()
}

func (s *socket) serve() {
	for _, line := range []*[]*waiter{&s.readers, &s.writers} {
		for len(*line) > 0 {
			first := (*line)[0]
			*line = (*line)[1:] // before it runs, since it may close the socket and so serve again
			if !first.try() {
				*line = slices.Insert(*line, 0, first)
				break
			}
		}
	}
	s.watch()
}

// watch has the poller follow the lines. A socket that nobody waits on is not watched at all, or a
// peer's hang-up would be reported for ever.
func (s *socket) watch() {
	var interest poll.Events
	if len(s.readers) > 0 {
		interest |= poll.Read
	}
	if len(s.writers) > 0 {
		interest |= poll.Write
	}
	if s.fd >= 0 && s.setInterest(interest) != nil {
		s.close() // its tasks would never wake
	}
}

func (s *socket) setInterest(interest poll.Events) error {
	before, h := s.interest, s.host
	s.interest = interest
	switch {
	case interest == before:
		return nil
	case interest == 0:
		h.watched--
		return h.poller.Remove(s.fd)
	case before == 0:
		h.watched++
		return h.poller.Add(s.fd, 0, interest)
	}
	return h.poller.Modify(s.fd, 0, interest)
}

// close also ends every wait. It may be called again.
func (s *socket) close() {
	if s.fd >= 0 {
		s.release()
		s.serve()
	}
}

func (s *socket) release() {
	// The descriptor is gone either way.
	_ = s.setInterest(0)
	_ = syscall.Close(s.fd)
	delete(s.host.sockets, s.fd)
	s.fd = -1
}

func mustWait(err error) bool { return errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EINTR) }
