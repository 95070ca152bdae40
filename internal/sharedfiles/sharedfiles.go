// Package sharedfiles finds the test inputs that the repository does not hold, such as Roblox's OpenAPI contract,
// which is under Roblox's licence. They lie in a folder named shared, beside the repository.
package sharedfiles

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// Path returns the path of a file or folder inside the shared folder. The name is separated by slashes.
//
// A plain clone has no shared folder, so Path skips the test when the folder is absent, in CI too. It fails the
// test when the folder is there and lacks the name.
//
// The go command's cache of test results ignores files outside the module. After changing the folder, use -count 1.
func Path(t testing.TB, name string) string {
	t.Helper()
	folder := filepath.Join(filepath.Dir(repository(t)), "shared")
	_, err := os.Stat(folder)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("there is no folder named shared beside the repository; this test reads %s from it", name)
	}
	path := filepath.Join(folder, filepath.FromSlash(name))
	_, err = os.Stat(path)
	if err != nil {
		t.Fatalf("the shared folder is there, but not %s: %v", name, err)
	}
	return path
}

// repository returns the repository's top folder. Nested modules have a go.mod too, so it looks for the folder .ci.
func repository(t testing.TB) string {
	t.Helper()
	folder, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for {
		_, err := os.Stat(filepath.Join(folder, ".ci"))
		if err == nil {
			return folder
		}
		parent := filepath.Dir(folder)
		if parent == folder {
			t.Fatal("the test does not run inside the repository")
		}
		folder = parent
	}
}
