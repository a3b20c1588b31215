package poll

import (
	"errors"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// bell is a pipe that any goroutine can make readable. It holds one byte at most.
type bell struct {
	fd, writeFD int

	mu           sync.Mutex
	rung, closed bool
}

func newBell() (*bell, error) {
	// Not every system has pipe2, so keep a fork from coming between the pipe and its flags.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var ends [2]int
	if err := unix.Pipe(ends[:]); err != nil {
		return nil, os.NewSyscallError("pipe", err)
	}
	unix.CloseOnExec(ends[0])
	unix.CloseOnExec(ends[1])
	return &bell{fd: ends[0], writeFD: ends[1]}, nil
}

func (b *bell) ring() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.rung && !b.closed {
		b.rung = writeByte(b.writeFD)
	}
}

func (b *bell) silence() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.rung {
		b.rung = !readByte(b.fd)
	}
}

func (b *bell) close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return os.ErrClosed
	}
	b.closed = true
	return errors.Join(unix.Close(b.fd), unix.Close(b.writeFD))
}
