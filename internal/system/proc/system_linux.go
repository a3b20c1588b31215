package proc

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// tieToParent ends a command that is still on its way to exec, where the guard cannot see it. It
// also asks for a descriptor that reports the command's exit.
func (c *child) tieToParent(attributes *syscall.SysProcAttr) {
	attributes.Pdeathsig = syscall.SIGKILL
	attributes.PidFD = &c.exitFD
}

// adoptOrphans matters in containers, whose first process often reaps nobody: a group with a dead
// member would never be empty.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// AnonymousFile makes an empty file that has no name, and is gone once nobody has it open.
func AnonymousFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("hocket", unix.MFD_CLOEXEC)
	return os.NewFile(uintptr(fd), "a file in memory"), err
}

func pipe() (read, write int, err error) {
	var ends [2]int
	err = syscall.Pipe2(ends[:], syscall.O_CLOEXEC)
	return ends[0], ends[1], err
}
