package poll

import (
	"errors"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// epoll never blocks in the kernel. Its own descriptor is parked in the Go runtime's poller, which
// spares the scheduler from handing over a blocked thread and is about twice as fast.
type epoll struct {
	fd     int
	file   *os.File
	parked syscall.RawConn
	bell   *bell

	// The state of the current Wait, kept here so that it does not allocate.
	deadline time.Time
	buffer   []unix.EpollEvent
	count    int
	errno    syscall.Errno
	collect  func(uintptr) bool
}

// New returns the best poller of this system.
func New() (Poller, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("epoll_create1", err)
	}
	// The runtime only adopts a descriptor that is non-blocking.
	err = unix.SetNonblock(fd, true)
	p := &epoll{fd: fd, file: os.NewFile(uintptr(fd), "epoll")}
	p.collect = p.collectReady
	if err == nil {
		p.parked, err = p.file.SyscallConn()
	}
	if err == nil {
		p.bell, err = newBell()
	}
	if err != nil {
		p.file.Close()
		return nil, err
	}
	if err := p.Add(p.bell.fd, 0, Read); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *epoll) Add(fd int, tag uint32, interest Events) error {
	return p.control(unix.EPOLL_CTL_ADD, fd, tag, interest)
}

func (p *epoll) Modify(fd int, tag uint32, interest Events) error {
	return p.control(unix.EPOLL_CTL_MOD, fd, tag, interest)
}

func (p *epoll) Remove(fd int) error { return p.control(unix.EPOLL_CTL_DEL, fd, 0, 0) }

func (p *epoll) control(op, fd int, tag uint32, interest Events) error {
	event := unix.EpollEvent{Fd: int32(fd), Pad: int32(tag)}
	if interest&Read != 0 {
		event.Events |= unix.EPOLLIN
	}
	if interest&Write != 0 {
		event.Events |= unix.EPOLLOUT
	}
	if interest&OneShot != 0 {
		event.Events |= unix.EPOLLONESHOT
	}
	_, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_CTL, uintptr(p.fd), uintptr(op), uintptr(fd), uintptr(unsafe.Pointer(&event)), 0, 0)
	if errno != 0 {
		return os.NewSyscallError("epoll_ctl", errno)
	}
	return nil
}

func (p *epoll) Wait(events []Event, deadline time.Time) (int, error) {
	if cap(p.buffer) < len(events) {
		p.buffer = make([]unix.EpollEvent, len(events))
	}
	p.buffer = p.buffer[:len(events)]
	p.count, p.errno = 0, 0
	if deadline.IsZero() || time.Until(deadline) > 0 {
		if err := p.park(deadline); err != nil { // which looks before it sleeps
			return 0, err
		}
	}
	if p.count == 0 {
		p.collectReady(0)
	}
	if p.errno != 0 {
		return 0, os.NewSyscallError("epoll_wait", p.errno)
	}
	n := 0
	for _, event := range p.buffer[:p.count] {
		if int(event.Fd) == p.bell.fd {
			p.bell.silence()
			continue
		}
		events[n] = Event{int(event.Fd), uint32(event.Pad), readiness(event.Events)}
		n++
	}
	return n, nil
}

func (p *epoll) park(deadline time.Time) error {
	if !deadline.Equal(p.deadline) {
		p.deadline = deadline
		if err := p.file.SetReadDeadline(deadline); err != nil {
			return err
		}
	}
	if err := p.parked.Read(p.collect); !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	return nil
}

// collectReady fetches what is ready now, and reports whether there is any news.
func (p *epoll) collectReady(uintptr) bool {
	n, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(p.fd), uintptr(unsafe.Pointer(&p.buffer[0])), uintptr(len(p.buffer)), 0, 0, 0)
	p.count, p.errno = int(n), errno
	return n != 0
}

func (p *epoll) Wake() { p.bell.ring() }

func (p *epoll) Close() error { return errors.Join(p.bell.close(), p.file.Close()) }
