package httpd

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"
)

// ListenTCP opens a socket for [New].
func ListenTCP(address string) (*net.TCPListener, error) {
	var config net.ListenConfig
	config.SetMultipathTCP(false)
	listener, err := config.Listen(context.Background(), "tcp", address)
	if err != nil {
		return nil, err
	}
	return listener.(*net.TCPListener), nil
}

// tuneSocket sets options that only help, so a failure does not matter. On Linux, accepted sockets
// inherit them from the listener.
func tuneSocket(fd int) {
	_ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1)
	// Left alone, the kernel takes megabytes for a slow reader, and then reports no progress until
	// a third of them are gone.
	_ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, 128<<10)
}

// duplicate returns a descriptor that outlives its original.
func duplicate(original syscall.Conn) (int, error) {
	raw, err := original.SyscallConn()
	if err != nil {
		return 0, err
	}
	var fd int
	controlErr := raw.Control(func(old uintptr) { fd, err = unix.FcntlInt(old, unix.F_DUPFD_CLOEXEC, 0) })
	return fd, errors.Join(controlErr, err)
}

// connectionRoom is how many clients may be connected, leaving descriptors for handlers' files,
// processes and databases.
func connectionRoom() int64 {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil || limit.Cur > 1<<30 {
		return 1 << 30
	}
	return int64(limit.Cur - min(limit.Cur/2, 256))
}

func peerAddress(peer unix.Sockaddr) netip.AddrPort {
	switch peer := peer.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(peer.Addr), uint16(peer.Port))
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(peer.Addr).Unmap(), uint16(peer.Port))
	}
	return netip.AddrPort{}
}

// notReady reports whether a call failed only because it came too soon.
func notReady(err error) bool {
	errno, _ := err.(unix.Errno) //nolint:errorlint // system calls wrap nothing
	return errno == unix.EAGAIN || errno == unix.EINTR
}
