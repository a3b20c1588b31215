package supervisor

import (
	"fmt"
	"net"
	"os"
	"sync/atomic"
	"syscall"
)

// KeptName names a descriptor that outlives the child that opened it, such as a listening socket. It
// is a letter.
type KeptName byte

// ownCause starts the line with which a child explains its own end.
const ownCause = "fatal error: hocket: "

// Child is a supervised process's link to its parent. It is safe for concurrent use.
type Child struct {
	// Signals are those that the parent gets. The child ignores its own, since a terminal or a service
	// manager sends them to both.
	Signals <-chan os.Signal

	control     *net.UnixConn
	dump, board *os.File
	kept        map[KeptName]*os.File
	heard       chan struct{}
	replaced    atomic.Bool
}

// IsChild reports whether [Run] has started this process, which has yet to [Attach].
func IsChild() bool {
	_, supervised := os.LookupEnv(childVariable)
	return supervised
}

// Attach links a child to its parent. It must come before anything uses [os.Stderr]. From then on,
// the process ends when its parent does.
func Attach() (*Child, error) {
	names := os.Getenv(childVariable)
	os.Unsetenv(childVariable)
	Notify(make(chan os.Signal, 1))
	inherit := func(fd int) *os.File {
		syscall.CloseOnExec(fd)
		return os.NewFile(uintptr(fd), "inherited")
	}
	incoming := make(chan os.Signal, 8)
	c := &Child{Signals: incoming, dump: os.Stderr, board: inherit(boardFD), kept: map[KeptName]*os.File{}, heard: make(chan struct{})}
	os.Stderr = inherit(stderrFD)
	for i, name := range []byte(names) {
		c.kept[KeptName(name)] = inherit(firstKeptFD + i)
	}
	control := inherit(controlFD)
	defer control.Close()
	var err error
	c.control, err = unixConn(control)
	if err != nil {
		return nil, fmt.Errorf("%s is for Hocket's own use; unset it: %w", childVariable, err)
	}
	go c.listen(incoming)
	return c, nil
}

func (c *Child) listen(incoming chan<- os.Signal) {
	for message := make([]byte, 1); ; {
		if _, err := c.control.Read(message); err != nil {
			os.Exit(statusFailed)
		}
		if message[0] == 0 {
			close(c.heard)
			continue
		}
		select {
		case incoming <- syscall.Signal(message[0]):
		default: // as package signal does
		}
	}
}

// Inherited gives what an earlier child has left under a name, or nil. The caller closes it.
func (c *Child) Inherited(name KeptName) *os.File { return c.kept[name] }

// Leave gives the parent a copy of a descriptor, for the children to come.
func (c *Child) Leave(name KeptName, original syscall.Conn) error {
	raw, err := original.SyscallConn()
	if err != nil {
		return err
	}
	if failure := raw.Control(func(fd uintptr) {
		_, _, err = c.control.WriteMsgUnix([]byte{byte(name)}, syscall.UnixRights(int(fd)), nil)
	}); failure != nil {
		return failure
	}
	return err
}

// Listener gives the socket that was left under a name. If there is none, it opens one and leaves it.
func (c *Child) Listener(name KeptName, open func() (*net.TCPListener, error)) (*net.TCPListener, error) {
	file := c.Inherited(name)
	if file == nil {
		listener, err := open()
		if err != nil {
			return nil, err
		}
		return listener, c.Leave(name, listener)
	}
	defer file.Close()
	listener, err := net.FileListener(file)
	if err != nil {
		return nil, err
	}
	return listener.(*net.TCPListener), nil
}

// Ready says that the server has started, so that another must follow if it ends. When it returns,
// a signal to the parent stops the server gently. Call it once.
func (c *Child) Ready() {
	_, _ = c.control.Write([]byte{ready}) // without a parent, the process is about to end
	<-c.heard
}

// Replace has the parent start another child, and reports whether this was the first call. The
// process should then finish its requests and exit.
func (c *Child) Replace() (first bool) {
	first = !c.replaced.Swap(true)
	if first {
		_, _ = c.control.Write([]byte{replaceMe}) // without a parent, the process is about to end
	}
	return first
}

// Crash ends the process at once. The parent logs the cause, with the requests under way.
func (c *Child) Crash(cause string) {
	fmt.Fprintln(c.dump, ownCause+cause)
	os.Exit(statusFailed)
}
