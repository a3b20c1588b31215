//go:build !linux

package broker

import "net"

// Elsewhere the system's own limit holds.
func giveUpOnSilence(*net.TCPConn) {}
