package engine

import "golang.org/x/sys/unix"

// mountedAlone reports whether a file is a mount point, as one is that a container was given without
// its folder. Linux can tell from 5.8 on.
func mountedAlone(path string) bool {
	var info unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, 0, 0, &info)
	return err == nil && info.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
}
