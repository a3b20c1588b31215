package httpd

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

func acceptSocket(listener int) (int, unix.Sockaddr, error) {
	return unix.Accept4(listener, unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC)
}

func readSocket(fd int, buffer []byte) (int, error) {
	return transfer(unix.SYS_RECVFROM, fd, buffer, 0)
}

// writeSocket lets data share a packet with what follows, if more does at once.
func writeSocket(fd int, data []byte, more bool) (int, error) {
	flags := uintptr(unix.MSG_NOSIGNAL)
	if more {
		flags |= unix.MSG_MORE
	}
	return transfer(unix.SYS_SENDTO, fd, data, flags)
}

// transfer cannot block, so it does not tell the scheduler. The socket calls also skip the file
// layer that read and write pass through.
func transfer(call uintptr, fd int, data []byte, flags uintptr) (int, error) {
	n, _, errno := unix.RawSyscall6(call, uintptr(fd), uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)), flags, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
