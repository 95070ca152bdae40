//go:build unix

package sqlite_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/keepblox-go/keepblox/internal/fleettest"
	"github.com/keepblox-go/keepblox/services"
)

func putOne(ctx context.Context, backend *services.Backend, name string) error {
	_, err := backend.Data.Put(ctx, services.Write{Key: key(name), Value: []byte("1")})
	return err
}

func TestNoWriteIsAcknowledgedIntoAFileThatIsGone(t *testing.T) {
	losses := map[string]func(file string) error{
		"deleted": os.Remove,
		"renamed": func(file string) error { return os.Rename(file, file+".old") },
		"replaced": func(file string) error {
			return errors.Join(os.WriteFile(file+".new", nil, 0o600), os.Rename(file+".new", file))
		},
	}
	for _, suffix := range []string{"", "-wal", "-shm"} {
		for how, lose := range losses {
			t.Run("game.db"+suffix+" is "+how, func(t *testing.T) {
				ctx, path := t.Context(), newPath(t)
				backend := open(t, path)
				check(t, putOne(ctx, backend, "before"))
				check(t, lose(path+suffix))
				put := putOne(ctx, backend, "after")
				_, beat := backend.Beats.Beat(ctx, services.Beat{Server: "s", Seq: 1})
				_, get := backend.Data.Get(ctx, key("before"))
				for call, err := range map[string]error{"Put": put, "Beat": beat, "Get": get} {
					saysWhy := says(err, "game.db"+suffix+" has been") && says(err, how)
					if !saysWhy || errors.Is(err, services.ErrRefused) {
						t.Errorf("%s: %v", call, err)
					}
				}
			})
		}
	}
}

func TestServerIsNotReadyUntilItsFolderIsPutBack(t *testing.T) {
	ctx, folder := t.Context(), filepath.Join(t.TempDir(), "data")
	game := fleettest.NewGame(t, open(t, filepath.Join(folder, "game.db")))
	players := game.Join(1)
	check(t, os.Rename(folder, folder+".old"))
	fleettest.SetCoins(t, players, 5)
	eventually(t, "Ready says why", func() bool { return says(game.Ready(ctx), "has been deleted or renamed") })
	check(t, os.Rename(folder+".old", folder))
	eventually(t, "the server is ready", func() bool { return game.Ready(ctx) == nil })
	fleettest.SaveAll(t, players)
}

// The log has the latest saves, and only a process that has it open can still read it.
func TestSavesInALogThatIsLeftBehindReachTheDatabase(t *testing.T) {
	for name, lose := range map[string]func(path string) (database string){
		"the log is deleted":      func(path string) string { check(t, os.Remove(path+"-wal")); return path },
		"the database is renamed": func(path string) string { check(t, os.Rename(path, path+"2")); return path + "2" },
	} {
		t.Run(name, func(t *testing.T) {
			ctx, path := t.Context(), newPath(t)
			backend := open(t, path)
			check(t, putOne(ctx, backend, "purchase"))
			database := lose(path)
			if putOne(ctx, backend, "later") == nil {
				t.Fatal("a write was acknowledged")
			}
			eventually(t, "the database has the purchase", func() bool {
				var found int
				alone := plain(t, "file:"+database+"?immutable=1") // it reads no log
				defer alone.Close()
				return alone.QueryRow("SELECT 1 FROM bases WHERE name = 'purchase'").Scan(&found) == nil
			})
		})
	}
}
