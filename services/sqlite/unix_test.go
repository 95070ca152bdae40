//go:build unix

package sqlite_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/keepblox-go/keepblox/services"
)

func TestOddPathWorksAndItsFilesArePrivate(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	top := filepath.Join(t.TempDir(), "a b?c=d#e%41")
	path := filepath.Join(top, "é", "file:x?mode=ro#%2F .db")
	backend := open(t, path)
	beat(t, backend, "../../server", 1)
	check(t, backend.Messaging.Publish(t.Context(), "t", []byte("{}")))
	must(os.Stat(path + "-wal"))
	var found int
	check(t, filepath.Walk(top, func(name string, info fs.FileInfo, err error) error {
		found++
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
		return err
	}))
	if want := 3 + 3 + 3; found != want { // folders; database, -wal, -shm; turns, bell, lock
		t.Errorf("found %d files and folders; want %d", found, want)
	}
}

func TestEveryPathToTheFileSeesTheSameLock(t *testing.T) {
	dir := t.TempDir()
	check(t, os.MkdirAll(filepath.Join(dir, "real", "deep"), 0o700))
	owner := open(t, filepath.Join(dir, "real", "game.db"))
	beat(t, owner, "s", 1)
	check(t, os.Symlink(filepath.Join(dir, "real", "game.db"), filepath.Join(dir, "link.db")))
	check(t, os.Symlink(filepath.Join(dir, "real", "deep"), filepath.Join(dir, "door")))
	t.Chdir(filepath.Join(dir, "door"))
	var judges []*services.Backend
	for _, path := range []string{"../game.db", "../../link.db", dir + "/link.db", dir + "/door/../game.db"} {
		judges = append(judges, open(t, path))
	}
	t.Chdir(t.TempDir())
	for _, judge := range judges {
		wantLock(t, judge, "s", services.LockHeld)
	}
}

func TestFrozenProcessHoldsItsLock(t *testing.T) {
	path := newPath(t)
	judge, owner := open(t, path), startChild(t, path)
	owner.do(t, "beat")
	freeze(t, owner)
	wantLock(t, judge, "child", services.LockHeld)
	must(judge.Data.Put(t.Context(), services.Write{Key: key("k"), Value: []byte("1")}))
	check(t, judge.Close())
}

func freeze(t *testing.T, c *child) {
	check(t, c.Process.Signal(syscall.SIGSTOP))
	must(syscall.Wait4(c.Process.Pid, nil, syscall.WUNTRACED, nil))
}

func TestWriterFrozenInTheQueueIsPassedOver(t *testing.T) {
	path := newPath(t)
	backend, waiter := open(t, path), startChild(t, path)
	waiter.do(t, "nothing")
	check(t, os.Truncate(path+"-servers/turns", 0))
	blocker := plain(t, path, "BEGIN IMMEDIATE")
	waiter.do(t, "hammer 1")
	eventually(t, "the child queued", func() bool { return must(os.Stat(path+"-servers/turns")).Size() > 0 })
	freeze(t, waiter)
	must(blocker.Exec("ROLLBACK"))
	must(backend.Data.Put(t.Context(), services.Write{Key: key("k"), Value: []byte("1")}))
}

func TestLockFileThatWasDeletedOrRestoredProvesNothing(t *testing.T) {
	path := newPath(t)
	owner, judge := open(t, path), open(t, path)
	beat(t, owner, "s", 1)
	for i, damage := range []func(file string){
		func(file string) { check(t, os.Remove(file)) },
		func(file string) { check(t, errors.Join(os.Remove(file), os.WriteFile(file, nil, 0o600))) },
		func(string) { check(t, os.RemoveAll(path+"-servers")) },
	} {
		damage(lockFiles(path)[0])
		wantLock(t, judge, "s", services.LockUnknown)
		beat(t, owner, "s", uint64(i+2))
		wantLock(t, judge, "s", services.LockHeld)
	}
	check(t, owner.Close())
	wantLock(t, judge, "s", services.LockDead)
}

func TestMessagesFlowAfterTheFolderIsDeleted(t *testing.T) {
	path := newPath(t)
	once := handOver(t, open(t, path), startChild(t, path))
	once()
	check(t, os.Rename(path+"-servers", path+"-gone"))
	check(t, os.RemoveAll(path+"-gone"))
	once()
}

func TestDiskThatRefusesWritesLosesNothingAndRecovers(t *testing.T) {
	ctx, path := t.Context(), newPath(t)
	backend := open(t, path)
	var limit syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	put := func(i int) error {
		_, err := backend.Data.Put(ctx, services.Write{Key: key(fmt.Sprint(i)), Value: text("x", 100_000)})
		return err
	}
	saved, err := 0, put(0)
	for ; err == nil && saved < 100; err = put(saved) {
		saved++
	}
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	wantOutage(t, err, "disk")
	check(t, put(saved))
	if page := must(backend.Data.List(ctx, services.Listing{Store: "Players"})); len(page.Items) != saved+1 {
		t.Errorf("%d keys are stored; want %d", len(page.Items), saved+1)
	}
	wantSound(t, path)
}

// A process that believes itself the last one removes the log, under those who still write to it.
func TestReadingTheFileInTheGameLosesNoSave(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has locks that outlast the closing of another descriptor")
	}
	path := newPath(t)
	backend := open(t, path)
	must(os.ReadFile(path))
	must(os.ReadFile(path + "-shm"))
	startChild(t, path).do(t, "close")
	must(backend.Data.Put(t.Context(), services.Write{Key: key("k"), Value: []byte("1")}))
	startChild(t, path).do(t, "get")
}
