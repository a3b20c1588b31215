//go:build !linux

package dialect

import "net"

// Elsewhere the system's own limit holds.
func giveUpOnSilence(*net.TCPConn) {}
