package poll

import (
	"errors"
	"math"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

type portable struct {
	bell  *bell // rung by Wake, and by a change that the current Wait must take in
	woken atomic.Bool

	mu      sync.Mutex
	watches map[int]*watch
	waiting bool

	// What the current Wait asked about. The bell comes last.
	asked   []unix.PollFd
	askedOf []*watch
}

// watch is one arming of a descriptor. A change replaces it, so that a stale answer shows.
type watch struct {
	tag      uint32
	interest Events
	spent    bool
}

// NewPortable returns a poller on poll(2), whose Wait costs time for every watched descriptor.
func NewPortable() (Poller, error) {
	bell, err := newBell()
	if err != nil {
		return nil, err
	}
	return &portable{bell: bell, watches: map[int]*watch{}}, nil
}

func (p *portable) Add(fd int, tag uint32, interest Events) error {
	return p.replace(fd, false, &watch{tag: tag, interest: interest})
}

func (p *portable) Modify(fd int, tag uint32, interest Events) error {
	return p.replace(fd, true, &watch{tag: tag, interest: interest})
}

func (p *portable) Remove(fd int) error { return p.replace(fd, true, nil) }

func (p *portable) replace(fd int, shouldExist bool, next *watch) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch _, exists := p.watches[fd]; {
	case exists && !shouldExist:
		return os.NewSyscallError("poll", unix.EEXIST)
	case !exists && shouldExist:
		return os.NewSyscallError("poll", unix.ENOENT)
	case next == nil:
		delete(p.watches, fd)
	default:
		p.watches[fd] = next
	}
	if p.waiting {
		p.bell.ring()
	}
	return nil
}

func (p *portable) Wait(events []Event, deadline time.Time) (int, error) {
	for {
		p.ask()
		timeout := millisUntil(deadline)
		_, err := unix.Poll(p.asked, timeout)
		n := p.answer(events)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return 0, os.NewSyscallError("poll", err)
		}
		if p.woken.Swap(false) || n > 0 || err == nil && timeout == 0 {
			return n, nil
		}
	}
}

// ask lists the armed descriptors. The map's random order keeps a busy one from starving others.
func (p *portable) ask() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting = true
	p.asked, p.askedOf = p.asked[:0], p.askedOf[:0]
	for fd, w := range p.watches {
		if w.spent {
			continue
		}
		question := unix.PollFd{Fd: int32(fd)}
		if w.interest&Read != 0 {
			question.Events |= unix.POLLIN
		}
		if w.interest&Write != 0 {
			question.Events |= unix.POLLOUT
		}
		p.asked, p.askedOf = append(p.asked, question), append(p.askedOf, w)
	}
	p.asked = append(p.asked, unix.PollFd{Fd: int32(p.bell.fd), Events: unix.POLLIN})
}

func (p *portable) answer(events []Event) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting = false
	p.bell.silence()
	n := 0
	for i, w := range p.askedOf {
		fd, ready := int(p.asked[i].Fd), p.asked[i].Revents
		if ready != 0 && p.watches[fd] == w && n < len(events) {
			w.spent = w.interest&OneShot != 0
			events[n] = Event{fd, w.tag, readiness(uint32(ready))}
			n++
		}
	}
	return n
}

// readiness translates the bits of poll(2), which epoll shares.
func readiness(bits uint32) Events {
	var ready Events
	if bits&unix.POLLIN != 0 {
		ready |= Read
	}
	if bits&unix.POLLOUT != 0 {
		ready |= Write
	}
	if bits&(unix.POLLHUP|unix.POLLERR|unix.POLLNVAL) != 0 {
		ready |= Hangup
	}
	return ready
}

// millisUntil rounds up, so that a wait does not end early.
func millisUntil(deadline time.Time) int {
	if deadline.IsZero() {
		return -1
	}
	left := min(max(time.Until(deadline), 0), math.MaxInt32*time.Millisecond)
	return int((left + time.Millisecond - 1) / time.Millisecond)
}

func (p *portable) Wake() {
	p.woken.Store(true)
	p.bell.ring()
}

func (p *portable) Close() error { return p.bell.close() }
