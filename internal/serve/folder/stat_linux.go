//go:build amd64 || arm64

package folder

import (
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

var localFileSystems = []int64{
	unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC,
}

// isLocal reports whether the kernel answers from memory about a file that it has just seen.
func isLocal(fd int) bool {
	var system unix.Statfs_t
	return unix.Fstatfs(fd, &system) == nil && slices.Contains(localFileSystems, system.Type)
}

// restat is stat for a local file that was seen a moment ago. It does not tell the Go scheduler, which
// would wake its monitor thread some fifty times after each pause in the traffic.
func restat(path []byte, stat *unix.Stat_t) error {
	folder := unix.AT_FDCWD
	_, _, errno := unix.RawSyscall6(unix.SYS_NEWFSTATAT, uintptr(folder), uintptr(unsafe.Pointer(&path[0])), uintptr(unsafe.Pointer(stat)), 0, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
