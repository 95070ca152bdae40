package engine

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// surelyInPlace reports whether the name still leads to the file. It may report false for one that does.
//
// Once a file's times have been asked for, as os.Stat does, Linux stamps the next write to it exactly.
// The sync of that write must then store the file's inode too, which takes a third longer. So this asks
// only for the file's number.
func (f file) surelyInPlace() bool {
	var now unix.Statx_t
	if f.info == nil || unix.Statx(unix.AT_FDCWD, f.path, 0, unix.STATX_INO, &now) != nil {
		return false
	}
	then, known := f.info.Sys().(*syscall.Stat_t)
	if !known || now.Mask&unix.STATX_INO == 0 {
		return false
	}
	device := uint64(then.Dev) //nolint:unconvert // it has 32 bits on MIPS
	return now.Ino == then.Ino && unix.Mkdev(now.Dev_major, now.Dev_minor) == device
}
