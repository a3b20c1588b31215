package jobserver

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// MaxTokens fit in the smallest pipe.
const MaxTokens = 4096

// ErrNotPassed means that make has a jobserver, but kept it from this program.
var ErrNotPassed = errors.New("make did not pass on its jobserver; begin the recipe with + to share make's -j")

var makeAuth = regexp.MustCompile(`(?:^| )--jobserver-(?:auth|fds)=((?:\\.|[^ ])+)`)

// Inherit connects to the jobserver that makeflags, the value of $MAKEFLAGS, names. It gives nil if
// there is none.
func Inherit(makeflags string) (*Tokens, error) {
	options, _, _ := strings.Cut(makeflags, " -- ") // variables follow
	found := makeAuth.FindAllStringSubmatch(options, -1)
	if found == nil {
		return nil, nil
	}
	auth := found[len(found)-1][1]
	if path, isFIFO := strings.CutPrefix(auth, "fifo:"); isFIFO {
		return openFIFO(strings.ReplaceAll(path, `\ `, " "), 1)
	}
	var read, write int
	if _, err := fmt.Sscanf(auth, "%d,%d", &read, &write); err != nil || !inheritedPipe(read) || !inheritedPipe(write) {
		return nil, ErrNotPassed
	}
	// Opened anew, the pipe can be non-blocking here without becoming so for make.
	// Where that is refused, or gives only a copy as on macOS, reading it may block.
	own, err := syscall.Open("/dev/fd/"+strconv.Itoa(read), syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		own, err = unix.FcntlInt(uintptr(read), unix.F_DUPFD_CLOEXEC, 0)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open make's jobserver: %w", err)
	}
	return connect(own, write, 1)
}

// inheritedPipe guards against numbers that make closed and this program has since used again.
func inheritedPipe(fd int) bool {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	var info syscall.Stat_t
	return err == nil && flags&unix.FD_CLOEXEC == 0 && syscall.Fstat(fd, &info) == nil && info.Mode&syscall.S_IFMT == syscall.S_IFIFO
}

func openFIFO(path string, own int) (*Tokens, error) {
	if info, err := os.Stat(path); err == nil && info.Mode().Type() != fs.ModeNamedPipe {
		return nil, fmt.Errorf("%s is not a FIFO; name one, or a path where one can be made", path)
	}
	fd, err := syscall.Open(path, syscall.O_RDWR|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot open the FIFO %s: %w", path, err)
	}
	tokens, err := connect(fd, fd, own)
	if err == nil {
		tokens.path = path
	}
	return tokens, err
}

// Share connects to the FIFO at path, where every job needs a token. A FIFO forgets its contents
// when nobody has it open, so the first to come makes it, if need be, and puts in count tokens.
func Share(path string, count int) (*Tokens, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// The lock lets only one of two that start together be the first.
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		defer folder.Close()
		_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX) // not every file system has locks
	}
	if err := syscall.Mkfifo(path, 0o666); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("cannot make the FIFO %s: %w", path, err)
	}
	probe, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	unused := errors.Is(err, syscall.ENXIO)
	if err == nil {
		defer syscall.Close(probe)
	}
	tokens, err := openFIFO(path, 0)
	if err != nil || !unused {
		return tokens, err
	}
	if _, err := syscall.Write(tokens.write, bytes.Repeat([]byte("+"), min(count, MaxTokens))); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot fill the FIFO %s: %w", path, err), tokens.Close())
	}
	return tokens, nil
}

// Create starts a jobserver with count tokens, which lasts until Close.
func Create(count int) (*Tokens, error) {
	folder, err := os.MkdirTemp("", "hocket-tokens-")
	if err != nil {
		return nil, err
	}
	tokens, err := Share(filepath.Join(folder, "fifo"), count)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	tokens.made = folder
	return tokens, nil
}

// Offer returns the entry of the environment that lets jobs take tokens too. It names the FIFO,
// which needs make 4.4, or else descriptors that every child inherits from now on.
func (t *Tokens) Offer(makeflags string, byName bool) (string, error) {
	if t.path == "" {
		return "MAKEFLAGS=" + makeflags, nil // they are inherited already
	}
	auth := "--jobserver-auth=fifo:" + strings.ReplaceAll(t.path, " ", `\ `)
	if !byName {
		var ends [2]int
		for i := range ends {
			var err error
			ends[i], err = syscall.Open(t.path, syscall.O_RDWR, 0)
			if err != nil {
				return "", fmt.Errorf("cannot open the FIFO %s: %w", t.path, err)
			}
		}
		// Before 4.2, make knows only the first spelling, and would take the -j for no limit.
		auth = fmt.Sprintf("--jobserver-fds=%d,%d --jobserver-auth=%[1]d,%[2]d", ends[0], ends[1])
	}
	options, variables, hasVariables := strings.Cut(makeflags, " -- ")
	entry := "MAKEFLAGS=" + makeAuth.ReplaceAllString(options, "") + " -j " + auth
	if hasVariables {
		entry += " -- " + variables
	}
	return entry, nil
}
