package base

import (
	"cmp"
	"fmt"
	"net"
	"strconv"
)

// ListenAddress reads the value of a flag such as --listen. Without a host it means loopback.
func ListenAddress(flag, text string) (string, error) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = "", text
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", fmt.Errorf("%s %q is no address; write a port, or HOST:PORT as in 127.0.0.1:8080", flag, text)
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), nil
}
