package admin_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/sqlite"
	"github.com/keepblox-go/keepblox/sim"
)

func openSite(t *testing.T, path string) *site {
	s := &site{t: t, dir: filepath.Dir(path), backend: must(sqlite.Open(t.Context(), path, sqlite.MustExist()))}
	t.Cleanup(func() { check(t, s.backend.Close()) })
	s.Client = must(admin.New(s.backend, admin.Options{Logger: quiet}))
	return s
}

func filesIn(folder string) (names []string) {
	for _, file := range must(os.ReadDir(folder)) {
		names = append(names, file.Name())
	}
	return names
}

func TestABackupOfARunningGameOpensAsADatabaseWithEverything(t *testing.T) {
	w, ctx := sim.Test(t, sim.Options{Seed: 1, Model: withLocks()}), t.Context()
	a := w.Start("A")
	players := storeOn(a, boarded())
	p := must(sim.Load(a, players, "ann"))
	grant := func(d *player) error { d.Coins++; return nil }
	check(t, a.Do(func(ctx context.Context) error {
		for i := range 140 { // enough for the first to be archived
			check(t, p.Purchase(ctx, fmt.Sprint("r", i), grant))
		}
		return nil
	}))
	must(operate(w, editing("e1", []byte(`[{"op":"replace","path":"/Note","value":"audited"}]`))))
	w.Run(10 * time.Second)
	w.Inject(sim.Fault{Op: sim.Put, Key: "bob"})
	a.Go(func(ctx context.Context) error { return give(ctx, players, p, "bob", 40) })
	w.Run(time.Second)
	check(t, mutate(a, p, func(d *player) { d.Steps = 77 }))
	w.Run(time.Second)
	w.Plant(store, "foreign", `"junk"`)

	source := must(admin.New(w.Direct(), admin.Options{Logger: quiet}))
	defer source.Close(context.Background())
	path := filepath.Join(t.TempDir(), "backup.db")
	equal(t, "tally", must(source.Backup(ctx, path, admin.BackupOptions{})), admin.Tally{Done: 2, Foreign: 1})
	equal(t, "files", filesIn(filepath.Dir(path)), []string{"backup.db"})
	if runtime.GOOS != "windows" {
		equal(t, "mode", must(os.Stat(path)).Mode(), 0o600)
	}

	s := openSite(t, path)
	equal(t, "stores", must(s.backend.Data.Stores(ctx)), must(w.Direct().Data.Stores(ctx)))
	equal(t, "servers", must(s.Servers(ctx)), nil)
	equal(t, "locks", locks(s), nil)
	equal(t, "the audited key", must(s.Audit(ctx, admin.AuditQuery{})).Items[0].Key, "ann")
	equal(t, "the foreign value", string(s.raw(store, "foreign").Value), `"junk"`)
	ranking := services.Ranking{Board: "Players__rich", Limit: 10}
	equal(t, "scores", must(s.backend.Ordered.Rank(ctx, ranking)), must(w.Direct().Ordered.Rank(ctx, ranking)))
	restored := game(s, gameOptions())
	equal(t, "bob", must(restored.Load(ctx, "bob")).Data().Coins, 40)
	ann := must(restored.Load(ctx, "ann", keepblox.IfFree()))
	check(t, ann.Purchase(ctx, "r0", grant))
	equal(t, "ann", ann.Data(), player{Coins: 100, Steps: 77, Note: "audited"})
	w.Heal()
}

func give(ctx context.Context, to keepblox.Destination, from *keepblox.Profile[player], key string, coins int64) error {
	return from.Transfer(ctx, func(d *player, out keepblox.Outbox) error {
		d.Coins -= coins
		out.Send(to, key, gift{coins})
		return nil
	})
}

func TestABackupReplacesNothingAndLeavesNothingPartial(t *testing.T) {
	s, ctx, folder := newSite(t), t.Context(), t.TempDir()
	path := filepath.Join(folder, "backup.db")
	backUp := func(ctx context.Context, meanwhile func()) error {
		_, err := s.Backup(ctx, path, admin.BackupOptions{Progress: func(admin.Tally) { meanwhile() }})
		return err
	}
	wantError(t, backUp(ctx, func() {}), keepblox.ErrNotFound, "no profiles")
	s.plant(line("ann", record(`{}`, 1)))

	interrupted, cancel := context.WithCancel(ctx)
	wantError(t, backUp(interrupted, func() {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			t.Error("an unfinished backup has its name")
		}
		cancel()
	}), context.Canceled)
	equal(t, "files after two failures", filesIn(folder), nil)

	for _, name := range []string{path, path + "-wal"} {
		takeName := func() { check(t, os.WriteFile(name, []byte("precious"), 0o600)) }
		wantError(t, backUp(ctx, takeName), fs.ErrExist, "another name")
		wantError(t, backUp(ctx, func() { t.Error("it started on a name that is taken") }), fs.ErrExist)
		equal(t, "the other file", string(must(os.ReadFile(name))), "precious")
		check(t, os.Remove(name))
		equal(t, "files", filesIn(folder), nil)
	}
	_, err := s.Backup(ctx, "postgres://ada:hunter2@db.example/game", admin.BackupOptions{})
	wantError(t, err, keepblox.ErrInvalid, "not a URL")
	_, err = s.Backup(ctx, filepath.Join(folder, "missing", "backup.db"), admin.BackupOptions{})
	wantError(t, err, fs.ErrNotExist, "missing")
}

func TestClosingTheBackEndEndsABackup(t *testing.T) {
	s, folder := newSite(t), t.TempDir()
	s.plant(line("ann", record(`{}`, 1)))
	closing := admin.BackupOptions{Progress: func(admin.Tally) { check(t, s.backend.Close()) }}
	_, err := s.Backup(t.Context(), filepath.Join(folder, "backup.db"), closing)
	wantError(t, err, keepblox.ErrClosing)
	equal(t, "files", filesIn(folder), nil)
}
