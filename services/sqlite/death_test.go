package sqlite_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/sqlite"
)

func beat(t *testing.T, backend *services.Backend, server string, seq uint64) {
	t.Helper()
	_, err := backend.Beats.Beat(t.Context(), services.Beat{Server: server, Seq: seq})
	check(t, err)
}

func wantLock(t *testing.T, judge *services.Backend, server string, want services.Lock) {
	t.Helper()
	if pulse, _, err := judge.Beats.Look(t.Context(), server, key("k")); err != nil || pulse.Lock != want {
		t.Errorf("got %+v, %v; want Lock %d", pulse, err, want)
	}
}

func wantSound(t *testing.T, path string) {
	t.Helper()
	if verdict := scalar[string](t, plain(t, path), "PRAGMA integrity_check"); verdict != "ok" {
		t.Error(verdict)
	}
}

func lockFiles(path string) []string { return must(filepath.Glob(path + "-servers/*.lock")) }

func TestKilledProcessIsDeadToEveryJudge(t *testing.T) {
	ctx, path := t.Context(), newPath(t)
	judge, owner := open(t, path), startChild(t, path)
	owner.do(t, "beat")
	spread(8, 200, func(int, int) { wantLock(t, judge, "child", services.LockHeld) })
	owner.kill()
	spread(8, 200, func(int, int) { wantLock(t, judge, "child", services.LockDead) })
	if all := must(judge.Beats.Servers(ctx)); len(all) != 1 || all[0].Lock != services.LockDead {
		t.Errorf("servers: %+v", all)
	}
	if all := must(judge.Beats.Snapshots(ctx, "child")); len(all) != 1 {
		t.Errorf("snapshots: %+v", all)
	}
	check(t, judge.Beats.Retire(ctx, "child", 1))
	wantLock(t, judge, "child", services.LockDead)
	if files := lockFiles(path); len(files) != 0 {
		t.Errorf("Retire left %q", files)
	}
}

func TestCopyWithoutLockFilesKeepsItsSnapshots(t *testing.T) {
	path, copied := newPath(t), newPath(t)
	startChild(t, path).do(t, "beat")
	must(plain(t, path).Exec("VACUUM INTO ?", copied))
	pulse, body, err := open(t, copied).Beats.Look(t.Context(), "child", key("k"))
	if err != nil || pulse.Seq != 1 || pulse.Lock != services.LockUnknown || string(body) != "1" {
		t.Errorf("got %+v, %q, %v", pulse, body, err)
	}
}

func TestBeatAfterLeaveIsRefused(t *testing.T) {
	ctx, path := t.Context(), newPath(t)
	backend := open(t, path)
	beat(t, backend, "s", 1)
	check(t, backend.Beats.Leave(ctx, "s"))
	check(t, backend.Beats.Retire(ctx, "s", 1))
	if _, err := backend.Beats.Beat(ctx, services.Beat{Server: "s", Seq: 2}); !errors.Is(err, services.ErrRefused) {
		t.Error(err)
	}
	if servers, files := must(backend.Beats.Servers(ctx)), lockFiles(path); len(servers)+len(files) != 0 {
		t.Errorf("the late beat left %v and %q", servers, files)
	}
}

func TestJanitorRemovesOnlyOrphanedLockFiles(t *testing.T) {
	path := newPath(t)
	backend := open(t, path)
	beat(t, backend, "s", 1)
	check(t, os.WriteFile(path+"-servers/orphan.lock", nil, 0o600))
	for wait, want := range []int{2, 1} {
		check(t, sqlite.Tidy(t.Context(), backend, time.Now().Add(time.Duration(wait)*time.Hour)))
		if files := lockFiles(path); len(files) != want {
			t.Errorf("after %d hours: %q", wait, files)
		}
	}
	wantLock(t, backend, "s", services.LockHeld)
}

func TestAcknowledgedSavesSurviveAKill(t *testing.T) {
	path := newPath(t)
	owner := startChild(t, path)
	owner.do(t, "report 20")
	acknowledged := map[int]int{}
	for lines := 0; owner.out.Scan(); lines++ {
		var i, n int
		must(fmt.Sscan(owner.out.Text(), &i, &n))
		acknowledged[i] = n
		if lines == 500 {
			check(t, owner.Process.Kill())
		}
	}
	owner.kill()
	backend := open(t, path)
	for i, n := range acknowledged {
		var parts []jsontext.Value
		var stored int
		check(t, json.Unmarshal(must(backend.Data.Get(t.Context(), key(fmt.Sprint("k", i)))).Value, &parts))
		check(t, json.Unmarshal(parts[0], &stored))
		if stored < n {
			t.Errorf("key %d: save %d was acknowledged, and save %d is stored", i, n, stored)
		}
	}
	wantSound(t, path)
}
