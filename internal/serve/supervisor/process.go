package supervisor

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"strings"
	"syscall"

	"github.com/hocket-dev/hocket/internal/system/proc"
)

// childVariable marks a child, and lists the names of its kept descriptors in their order.
const childVariable = "HOCKET_SERVE_CHILD"

// A child's descriptors. Number 2 is a pipe to the parent, since that is where Go writes its dump.
const (
	stderrFD = 3 + iota
	controlFD
	boardFD
	firstKeptFD
)

// A child's messages are one byte: one of these, or a [KeptName] with its descriptor. The parent's
// are the numbers of signals.
const (
	ready     = '+'
	replaceMe = '-'
)

// process is a child as its parent sees it.
type process struct {
	*os.Process
	control     *net.UnixConn
	dump, board *os.File
	ready       bool
}

// ending says how a process ended. If it did not choose to, crash says why, and requests what it was doing.
type ending struct {
	status          int
	crash, requests string
}

func startProcess(kept map[KeptName]int) (_ *process, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &process{}
	ours, theirs, pairErr := socketPair()
	dump, dumpWriter, pipeErr := os.Pipe()
	board, boardErr := proc.AnonymousFile()
	defer closeAll(ours, theirs, dumpWriter)
	defer func() {
		if err != nil {
			closeAll(dump, board)
		}
	}()
	if err := errors.Join(pairErr, pipeErr, boardErr); err != nil {
		return nil, err
	}
	p.control, err = unixConn(ours)
	if err != nil {
		return nil, err
	}
	// These are plain numbers, since os.File could take a shared socket out of non-blocking mode.
	files, names := []uintptr{0, 1, dumpWriter.Fd(), 2, theirs.Fd(), board.Fd()}, ""
	for name, fd := range kept {
		files, names = append(files, uintptr(fd)), names+string(name)
	}
	pid, err := syscall.ForkExec(self, os.Args, &syscall.ProcAttr{Env: append(os.Environ(), childVariable+"="+names), Files: files})
	if err != nil {
		return nil, errors.Join(err, p.control.Close())
	}
	p.Process, _ = os.FindProcess(pid) // on Unix it always succeeds
	p.dump, p.board = dump, board
	return p, nil
}

func socketPair() (ours, theirs *os.File, err error) {
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	return os.NewFile(uintptr(ends[0]), "control"), os.NewFile(uintptr(ends[1]), "control"), nil
}

func unixConn(file *os.File) (*net.UnixConn, error) {
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		file.Close()
	}
}

func (p *process) tell(received syscall.Signal) {
	_, _ = p.control.Write([]byte{byte(received)}) // it may have ended
}

// watch passes on the process's messages, with a descriptor or -1, until it has ended.
func (p *process) watch(hear func(message byte, fd int)) ending {
	defer closeAll(p.dump, p.board)
	causes := make(chan string)
	go func() { causes <- readDump(p.dump) }()
	message, rights := make([]byte, 1), make([]byte, syscall.CmsgSpace(4))
	for {
		n, size, _, _, err := p.control.ReadMsgUnix(message, rights)
		if n <= 0 || err != nil {
			break
		}
		fd := -1
		if parts, _ := syscall.ParseSocketControlMessage(rights[:size]); len(parts) > 0 {
			if fds, _ := syscall.ParseUnixRights(&parts[0]); len(fds) > 0 {
				fd = fds[0]
			}
		}
		hear(message[0], fd)
	}
	state, err := p.Wait()
	crash := <-causes
	switch {
	case err != nil:
		crash = cmp.Or(crash, err.Error())
	case state.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL:
		crash = "it was killed, as when the system runs out of memory"
	case !state.Exited():
		crash = cmp.Or(crash, state.String())
	case crash == "" || state.Success():
		return ending{status: state.ExitCode()}
	}
	return ending{statusFailed, crash, readBoard(p.board)}
}

var dumpStart = regexp.MustCompile(`^(runtime: |fatal error: |panic: |SIG[A-Z]+: |unexpected fault)`)

// readDump gives the cause of a crash, if there is one. The stacks that follow it are shown only for
// a fault of Hocket's own. Other lines, such as those of a log sent to /dev/stderr, pass through.
func readDump(dump io.Reader) (cause string) {
	var preamble string
	for lines := bufio.NewReader(dump); ; {
		line, err := lines.ReadString('\n')
		inDump := preamble != "" || dumpStart.MatchString(line)
		if inDump {
			preamble += line
		}
		switch {
		case !inDump:
			fmt.Fprint(os.Stderr, line)
		case strings.Contains(line, "stack overflow"), strings.Contains(line, "goroutine stack exceeds"):
			cause = "a stack overflow, from code or data that nests too deep"
		case strings.Contains(line, "out of memory"), strings.Contains(line, "cannot allocate"):
			cause = "it ran out of memory"
		case strings.HasPrefix(line, ownCause):
			cause = strings.TrimSpace(line[len(ownCause):])
		case !strings.HasPrefix(line, "runtime: "):
			fmt.Fprint(os.Stderr, preamble)
			_, _ = io.Copy(os.Stderr, lines)
			return "a fault in Hocket; please report the lines above"
		}
		if cause != "" || err != nil {
			_, _ = io.Copy(io.Discard, lines)
			return cause
		}
	}
}
