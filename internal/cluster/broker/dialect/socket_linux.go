package dialect

import (
	"net"

	"golang.org/x/sys/unix"
)

// giveUpOnSilence ends a connection whose peer has acknowledged nothing for 15 seconds. River's
// fetch has no time limit, and the system would keep sending for a quarter of an hour.
// Where this is refused, as under an emulator, the system's own limit holds.
func giveUpOnSilence(conn *net.TCPConn) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(3*idleLimit.Milliseconds()))
		})
	}
}
