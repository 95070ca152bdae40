package sqlite_test

import (
	"errors"
	"os"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/keepblox-go/keepblox/services/sqlite"
)

func TestFileThatIsMountedWithoutItsFolderIsRefused(t *testing.T) {
	outside, inside := newPath(t), newPath(t)
	check(t, open(t, outside).Close())
	check(t, os.WriteFile(inside, nil, 0o600))

	// Only this thread sees the mount, and it ends with the test.
	runtime.LockOSThread()
	err := unix.Unshare(unix.CLONE_NEWNS)
	if errors.Is(err, unix.EPERM) {
		t.Skip("this user may not mount files")
	}
	check(t, err)
	check(t, unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
	check(t, unix.Mount(outside, inside, "", unix.MS_BIND, ""))
	defer func() { check(t, unix.Unmount(inside, unix.MNT_DETACH)) }()

	if _, err := sqlite.Open(t.Context(), inside); !says(err, "mount its folder") {
		t.Error(err)
	}
}
