package poll

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

func writeByte(fd int) bool { return moveByte(unix.SYS_WRITE, fd) }
func readByte(fd int) bool  { return moveByte(unix.SYS_READ, fd) }

// moveByte cannot block on a bell's pipe, so it does not tell the scheduler, which would wake its monitor thread.
func moveByte(call uintptr, fd int) bool {
	var b byte
	_, _, errno := unix.RawSyscall(call, uintptr(fd), uintptr(unsafe.Pointer(&b)), 1)
	return errno == 0
}
