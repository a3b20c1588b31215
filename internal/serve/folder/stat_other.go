//go:build !linux || !(amd64 || arm64)

package folder

import "golang.org/x/sys/unix"

func isLocal(int) bool { return false }

func restat([]byte, *unix.Stat_t) error { return unix.ENOSYS }
