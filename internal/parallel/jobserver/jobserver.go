// Package jobserver shares one limit between programs, by the protocol of GNU make: a pipe holds a
// byte for each job that may run, and a program takes one before a job and puts it back after.
package jobserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hocket-dev/hocket/internal/system/poll"
)

// Tokens is a connection to a pipe of tokens. One goroutine may Wait while another uses the rest.
type Tokens struct {
	read, write int
	watcher     poll.Poller
	// own is 1 if this program may run one job without a token, since it runs as a job itself.
	own int
	// path is the FIFO, if the pipe has a name. made is a folder to remove at the end.
	path, made string

	taken []byte
	inUse int
}

func connect(read, write, own int) (*Tokens, error) {
	watcher, err := poll.New()
	if err == nil {
		err = watcher.Add(read, 0, poll.Read)
	}
	if err != nil {
		return nil, fmt.Errorf("watching the tokens: %w", err)
	}
	return &Tokens{read: read, write: write, watcher: watcher, own: own}, nil
}

// TryAcquire takes the right to run one job, if that needs no waiting.
func (t *Tokens) TryAcquire() (bool, error) {
	if t.inUse >= t.own {
		token, err := t.readToken()
		switch {
		case errors.Is(err, syscall.EAGAIN), errors.Is(err, syscall.EINTR):
			return false, nil
		case err != nil:
			return false, fmt.Errorf("reading a token: %w", err)
		case len(token) == 0:
			return false, errors.New("the jobserver has gone")
		}
		t.taken = append(t.taken, token[0])
	}
	t.inUse++
	return true, nil
}

// readToken gives EAGAIN if there is none, also from a descriptor that blocks. Such a one is make's
// too, so its mode must stay.
func (t *Tokens) readToken() ([]byte, error) {
	flags, err := unix.FcntlInt(uintptr(t.read), unix.F_GETFL, 0)
	if err != nil || flags&unix.O_NONBLOCK != 0 {
		return readByte(t.read)
	}
	if ready, err := unix.Poll([]unix.PollFd{{Fd: int32(t.read), Events: unix.POLLIN}}, 0); ready <= 0 {
		return nil, cmp.Or(err, error(syscall.EAGAIN))
	}
	return t.readBriefly()
}

// readBriefly is for a token that another program may take first. It then leaves the read behind,
// which puts back whatever it gets.
func (t *Tokens) readBriefly() ([]byte, error) {
	const patience = 20 * time.Millisecond
	var token []byte
	read, abandoned := make(chan error), make(chan struct{})
	go func() {
		var err error
		token, err = readByte(t.read)
		select {
		case read <- err:
		case <-abandoned:
			_, _ = syscall.Write(t.write, token) // if that fails, make has gone
		}
	}()
	select {
	case err := <-read:
		return token, err
	case <-time.After(patience):
		close(abandoned)
		return nil, syscall.EAGAIN
	}
}

func readByte(fd int) ([]byte, error) {
	var buffer [1]byte
	n, err := syscall.Read(fd, buffer[:])
	return buffer[:max(n, 0)], err
}

// Wait blocks until TryAcquire is worth trying again, or ctx ends. It takes nothing, so no token is
// lost when it is abandoned.
func (t *Tokens) Wait(ctx context.Context) error {
	defer context.AfterFunc(ctx, t.watcher.Wake)()
	_, err := t.watcher.Wait(make([]poll.Event, 1), time.Time{})
	return err
}

// Release gives back the right to run one job.
func (t *Tokens) Release() error {
	t.inUse--
	last := len(t.taken) - 1
	if last < 0 {
		return nil
	}
	// The protocol wants the very byte back.
	_, err := syscall.Write(t.write, t.taken[last:])
	t.taken = t.taken[:last]
	if err != nil {
		return fmt.Errorf("giving back a token: %w", err)
	}
	return nil
}

// Close gives back every token. No Wait may be running.
func (t *Tokens) Close() error {
	var errs []error
	for len(t.taken) > 0 {
		errs = append(errs, t.Release())
	}
	errs = append(errs, t.watcher.Close(), syscall.Close(t.read))
	if t.made != "" {
		errs = append(errs, os.RemoveAll(t.made))
	}
	return errors.Join(errs...)
}
