//go:build !linux

package poll

import "golang.org/x/sys/unix"

func writeByte(fd int) bool {
	_, err := unix.Write(fd, []byte{0})
	return err == nil
}

func readByte(fd int) bool {
	_, err := unix.Read(fd, make([]byte, 1))
	return err == nil
}
