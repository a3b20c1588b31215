package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hocket-dev/hocket/internal/system/poll"
)

const (
	// linger is how long processes may stay after the command that started them has exited.
	linger = 2 * time.Second
	// Nothing announces that a group is empty, so one that outlives its leader is asked this often.
	groupCheck = 10 * time.Millisecond
	readSize   = 64 << 10
	// A pipe holds no more than this. What comes beyond is from a process that left the group.
	maxPipeSize = 1 << 20
)

// child is a running command.
type child struct {
	group   *group
	watcher poll.Poller
	exitFD  int // readable once the leader has exited, where the system has such a thing
	outputs []output
	stdin   *os.File
	failure atomic.Pointer[error]

	watching  bool // the watcher has been given the outputs
	cutShort  bool // the group was told to stop while the leader ran
	leftovers bool
}

// output is a pipe from the child. Its writing end stays open here too, so that a command's end is
// one event and not three.
type output struct {
	read, write int
	to          io.Writer
}

var buffers = sync.Pool{New: func() any { return new([readSize]byte) }}

// capture returns the descriptor through which the child writes to to.
func (c *child) capture(to io.Writer) (uintptr, error) {
	read, write, err := pipe()
	if err != nil {
		return 0, err
	}
	c.outputs = append(c.outputs, output{read, write, to})
	_, err = unix.FcntlInt(uintptr(read), unix.F_SETFL, unix.O_NONBLOCK)
	return uintptr(write), err
}

// feed copies the command's input. It is no error for the command to leave some unread.
func (c *child) feed(input io.Reader) {
	defer c.stdin.Close()
	if _, err := io.Copy(c.stdin, input); err != nil && !errors.Is(err, syscall.EPIPE) && !errors.Is(err, os.ErrClosed) {
		c.fail(fmt.Errorf("reading the command's input: %w", err))
	}
}

// fail stops the group because of err, unless that is nil. The first such error is the one reported.
func (c *child) fail(err error) {
	if err != nil {
		first := err
		c.failure.CompareAndSwap(nil, &first)
		c.group.stop()
	}
}

// wait passes output on until the group is gone, and returns the status of its leader.
func (c *child) wait() (syscall.WaitStatus, error) {
	defer c.release()
	status := c.awaitLeader()
	c.cutShort = c.group.stopping()
	c.awaitGroup()
	c.group.forget()
	for i := range c.outputs {
		for range maxPipeSize / readSize {
			if c.copyOutput(i) < readSize {
				break
			}
		}
	}
	if err := c.failure.Load(); err != nil {
		return status, *err
	}
	return status, nil
}

func (c *child) awaitLeader() syscall.WaitStatus {
	if c.exitFD >= 0 && c.endsSoon() {
		return c.reap()
	}
	if c.exitFD >= 0 && c.watch().Add(c.exitFD, 0, poll.Read|poll.OneShot) == nil {
		for !c.pump(time.Time{}) {
		}
		return c.reap()
	}
	exited, watcher := make(chan syscall.WaitStatus, 1), c.watch()
	go func() {
		exited <- c.reap()
		watcher.Wake()
	}()
	for len(exited) == 0 {
		c.pump(time.Time{})
	}
	return <-exited
}

// endsSoon tells whether the leader exits within a moment, during which its output stays in the
// pipes. Waiting in the kernel holds a thread, but spares a short command all the work of a poller.
func (c *child) endsSoon() bool {
	const momentMs = 3
	n, _ := unix.Poll([]unix.PollFd{{Fd: int32(c.exitFD), Events: unix.POLLIN}}, momentMs) // a signal only cuts it short
	return n > 0
}

// watch returns the poller, which watches the outputs from the first call on.
func (c *child) watch() poll.Poller {
	if !c.watching {
		c.watching = true
		for i, output := range c.outputs {
			c.fail(c.watcher.Add(output.read, uint32(i+1), poll.Read))
		}
	}
	return c.watcher
}

func (c *child) reap() (status syscall.WaitStatus) {
	for {
		if _, err := syscall.Wait4(c.group.id, &status, 0, nil); !errors.Is(err, syscall.EINTR) {
			c.fail(os.NewSyscallError("wait", err))
			return status
		}
	}
}

// awaitGroup gives up on a process that even SIGKILL does not end, such as one stuck on a dead disk.
func (c *child) awaitGroup() {
	patience := linger + c.group.termSeq.Duration() + time.Second
	for since := time.Now(); c.group.alive() && time.Since(since) < patience; {
		if time.Since(since) >= linger && !c.group.stopping() {
			c.leftovers = true
			c.group.stop()
		}
		c.pump(time.Now().Add(groupCheck))
	}
}

// pump waits for news, passes on any output, and tells whether the leader has exited.
func (c *child) pump(deadline time.Time) (exited bool) {
	var events [3]poll.Event
	n, err := c.watch().Wait(events[:], deadline)
	c.fail(err)
	for _, event := range events[:n] {
		if event.Tag == 0 {
			exited = true
		} else {
			c.copyOutput(int(event.Tag - 1))
		}
	}
	return exited || err != nil
}

func (c *child) copyOutput(i int) int {
	buffer := buffers.Get().(*[readSize]byte)
	defer buffers.Put(buffer)
	output := &c.outputs[i]
	n, _ := syscall.Read(output.read, buffer[:]) // a pipe that is open at both ends can only be empty
	if n > 0 {
		if _, err := output.to.Write(buffer[:n]); err != nil {
			output.to = io.Discard
			c.fail(err)
		}
	}
	return n
}

func (c *child) release() {
	if c.watcher == nil {
		return
	}
	for _, output := range c.outputs {
		c.closeWatched(output.read)
		closeAll(output.write)
	}
	if c.exitFD >= 0 {
		c.closeWatched(c.exitFD)
	}
	if c.stdin != nil {
		c.stdin.Close()
	}
	select {
	case idleWatchers <- c.watcher:
	default:
		c.watcher.Close()
	}
}

func (c *child) closeWatched(fd int) {
	if c.watching {
		_ = c.watcher.Remove(fd) // fails only if it was never added
	}
	closeAll(fd)
}

// Pollers are dear to make, so a few are kept.
var idleWatchers = make(chan poll.Poller, 16)

func takeWatcher() (poll.Poller, error) {
	select {
	case watcher := <-idleWatchers:
		return watcher, nil
	default:
		return poll.New()
	}
}
