//go:build !linux

package proc

import (
	"os"
	"syscall"
)

// Elsewhere the guard alone ends commands, and a goroutine waits for each exit.
func tieToParent(*syscall.SysProcAttr) {}
func exitDescriptor(int) int           { return -1 }

// Self returns the path of this program.
func Self() string {
	path, _ := os.Executable() // without one, Run looks for the command's name
	return path
}

// Elsewhere the first process reaps orphans.
func (*guard) adoptOrphans() {}

// AnonymousFile makes an empty file that has no name, and is gone once nobody has it open.
func AnonymousFile() (*os.File, error) {
	file, err := os.CreateTemp("", "hocket-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

func pipe() (read, write int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var ends [2]int
	err = syscall.Pipe(ends[:])
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	return ends[0], ends[1], err
}
