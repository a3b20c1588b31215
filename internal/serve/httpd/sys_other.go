//go:build !linux

package httpd

import (
	"syscall"

	"golang.org/x/sys/unix"
)

func acceptSocket(listener int) (int, unix.Sockaddr, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, peer, err := unix.Accept(listener)
	if err != nil {
		return 0, nil, err
	}
	unix.CloseOnExec(fd)
	tuneSocket(fd)
	if err := unix.SetNonblock(fd, true); err != nil {
		unix.Close(fd)
		return 0, nil, err
	}
	return fd, peer, nil
}

func readSocket(fd int, buffer []byte) (int, error) {
	n, err := unix.Read(fd, buffer)
	return max(n, 0), err
}

func writeSocket(fd int, data []byte, _ bool) (int, error) {
	n, err := unix.Write(fd, data)
	return max(n, 0), err
}
