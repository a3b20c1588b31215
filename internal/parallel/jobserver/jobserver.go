// Package jobserver shares one limit between programs, by the protocol of GNU make: a pipe holds a
// byte for each job that may run, and a program takes one before a job and puts it back after.
package jobserver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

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
		var token [1]byte
		switch n, err := syscall.Read(t.read, token[:]); {
		case errors.Is(err, syscall.EAGAIN), errors.Is(err, syscall.EINTR):
			return false, nil
		case err != nil:
			return false, fmt.Errorf("reading a token: %w", err)
		case n == 0:
			return false, errors.New("the jobserver has gone")
		}
		t.taken = append(t.taken, token[0])
	}
	t.inUse++
	return true, nil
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
