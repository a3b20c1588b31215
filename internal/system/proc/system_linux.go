package proc

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// tieToParent ends a command that is still on its way to exec, where the guard cannot see it.
func tieToParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }

// exitDescriptor returns one that reports a child's exit, or -1 where the system has none. It is
// asked for after the start, since some emulators start nothing with CLONE_PIDFD.
func exitDescriptor(pid int) int {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return -1
	}
	return fd
}

// Self returns a path that starts this very program, also after an upgrade has replaced its file.
func Self() string { return "/proc/self/exe" }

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
