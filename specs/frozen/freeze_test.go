package frozen

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"go.uber.org/goleak"
	_ "modernc.org/sqlite"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/connect"
	"github.com/keepblox-go/keepblox/wire"
)

var freeze = flag.String("freeze", "", "write a new pair of fixtures with this name")

const urlVariable = "KEEPBLOX_FREEZE_BACKEND"

func TestMain(m *testing.M) {
	if url := os.Getenv(urlVariable); url != "" {
		backend := must(connect.Open(ctx, url))
		playInPeace(backend)
		playUntilTheCrash(backend)
		os.Exit(0) // with no shutdown
	}
	goleak.VerifyTestMain(testservers.Main(m))
}

func TestFreeze(t *testing.T) {
	if *freeze == "" {
		t.Skip("pass -freeze NAME to write new fixtures")
	}
	run := func(cmd *exec.Cmd) []byte {
		cmd.Stderr = os.Stderr
		return must(cmd.Output())
	}
	fill := func(url string) {
		cmd := exec.Command(must(os.Executable()))
		cmd.Env = append(os.Environ(), urlVariable+"="+url)
		run(cmd)
	}
	keep := func(extension string, content []byte) {
		path := filepath.Join("testdata", *freeze+extension)
		file := must(os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644))
		must(file.Write(content))
		check(file.Close())
	}

	url, path := testservers.Database(t), filepath.Join(t.TempDir(), "game.db")
	fill("sqlite:" + path)
	onSQLite(path, "VACUUM") // closing moves the log into the file
	keep(".sqlite", must(os.ReadFile(path)))

	fill(url)
	dump := run(exec.Command("pg_dump", "--inserts", "--no-owner", "--no-privileges", url))
	// This drops comments, and lines that only psql reads.
	keep(".sql", regexp.MustCompile(`(?m)^(\\|--).*\n+`).ReplaceAll(dump, nil))
}

func onSQLite(path, statements string) {
	db := must(sql.Open("sqlite", path))
	must(db.Exec(statements))
	check(db.Close())
}

// playInPeace leaves every form of record that no server holds.
func playInPeace(backend *services.Backend) {
	g := newGame(backend, "peaceful", nil)
	for range 2 {
		p := g.load("plain")
		check(errors.Join(p.AddUserID(77), p.SetMetadata(keepblox.Fields{"Region": "eu"}), p.Mutate(func(d *Player) {
			*d = Player{Coins: d.Coins + 20, Big: math.MaxUint64, Items: []string{"nul\x00 😀"}, Icon: []byte{0, 255}}
		}), p.Release(ctx)))
	}
	packed := g.load("packed")
	check(errors.Join(packed.Mutate(func(d *Player) { d.Items = items(499) }), packed.Save(ctx)))
	check(packed.Mutate(func(d *Player) { d.Items = items(500) }))
	long := g.load("long")
	check(errors.Join(long.Mutate(func(d *Player) { d.Icon = make([]byte, iconBytes) }), long.Save(ctx)))
	for n := range longEdits {
		check(errors.Join(long.Mutate(func(d *Player) { d.Items = items(n + 1) }), long.Save(ctx)))
	}
	check(long.Release(ctx))
	check(g.load("long").Update(earn(2)))
	buyer := g.load("buyer")
	for i := range receipts {
		check(buyer.Purchase(ctx, fmt.Sprint("order-", i), earn(1)))
	}
	check(errors.Join(
		g.Send(ctx, "mailed", gift{1}, keepblox.WithID("letter")),
		g.Send(ctx, "mailed", gift{10}, keepblox.AsReceipt("order")),
		g.Send(ctx, "mailed", 100),
		g.Edit(ctx, "edited", earn(5), keepblox.Create(), keepblox.WithID("edit")),
		g.banks.Update(ctx, "guild", earn(8), keepblox.WithID("update")),
		g.banks.Send(ctx, "guild", gift{1}),
	))

	// An operator's drop of a transfer was cut short before it reached its sender.
	sender := &wire.Address{Store: players, Key: "refunded"}
	queue := must(wire.Queue{}.Posted(wire.Label{ID: "parcel", From: sender}, []byte(`{"Coins":7}`)))
	bouncing := wire.Record{Mail: queue}.Bounced(queue.Letters[0])

	for key, value := range map[string]string{
		"bouncing": string(bouncing.Encode()),
		"foreign":  `{"gold":5}`,
		"profilestore": `{"Data":{"Coins":3,"Pet":"cat"},"MetaData":{"SessionLoadCount":6,"MetaTags":[]},` +
			`"GlobalUpdates":[1,[[1,{"Coins":2}]]]}`,
	} {
		must(backend.Data.Put(ctx, services.Write{Key: services.Key{Store: players, Name: key}, Value: []byte(value)}))
	}
	if _, err := g.Load(ctx, "foreign"); !errors.Is(err, keepblox.ErrForeign) {
		panic(err)
	}
	check(g.srv.Shutdown(ctx))

	operator := must(admin.New(backend, admin.Options{Operator: "sam"}))
	patch := jsontext.Value(`[{"op":"replace","path":"/Coins","value":6}]`)
	must(operator.Edit(ctx, players, "edited", patch, admin.EditOptions{}))
	check(operator.Close(ctx))
}

// dying holds up the writes that would finish what a crash is to interrupt.
type dying struct {
	services.DataStore
	commits, committed atomic.Bool
	stuck              atomic.Int64 // commits and deliveries
}

func (d *dying) Put(ctx context.Context, w services.Write) (services.Version, error) {
	commit := strings.HasSuffix(w.Key.Store, "__trades") && w.If != ""
	switch {
	case commit && d.commits.Load():
		d.committed.Store(true)
	case commit, w.Key.Name == "payee":
		d.stuck.Add(1)
		fallthrough
	case strings.HasPrefix(w.Key.Name, "traded") && d.committed.Load():
		<-ctx.Done()
		return "", ctx.Err()
	}
	return d.DataStore.Put(ctx, w)
}

// playUntilTheCrash leaves snapshots, an outbox, and journals on each side of a trade's commit.
func playUntilTheCrash(backend *services.Backend) {
	data := &dying{DataStore: backend.Data}
	backend.Data = data
	backend.PutAll = nil // a database can still hold the journals of an earlier release
	g := newGame(backend, "crashed", nil)
	until := func(done func() bool) {
		for giveUp := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
			if time.Now().After(giveUp) {
				panic("the game did not reach the state to freeze")
			}
		}
	}
	trade := func(name string) error {
		return keepblox.Trade(ctx, g.load(name+"-a"), g.load(name+"-b"), func(a, b *Player) error {
			a.Coins, b.Coins = -4, 4
			return nil
		}, keepblox.WithID(name))
	}
	data.commits.Store(true)
	check(trade("traded"))
	data.commits.Store(false)
	go func() { check(trade("undone")) }()
	go func() {
		check(g.load("payer").Transfer(ctx, func(d *Player, out keepblox.Outbox) error {
			d.Coins -= 9
			out.Send(g, "payee", gift{9})
			return nil
		}))
	}()
	until(func() bool { return data.stuck.Load() >= 2 })

	edits := g.load("edits")
	check(errors.Join(edits.Mutate(func(d *Player) { d.Items = items(100) }), edits.Save(ctx)))
	check(edits.Mutate(func(d *Player) { d.Coins, d.Items = 12, items(101) }))
	// Once a profile's edits have grown larger than its data, its snapshot holds the data.
	whole := g.load("whole")
	for _, next := range []Player{{Coins: 1}, {Coins: 2, Items: items(9)}, {Coins: 11}} {
		check(whole.Mutate(func(d *Player) { *d = next }))
		until(func() bool { return must(g.Peek(ctx, "whole")).Coins == next.Coins })
	}
	operator := must(admin.New(backend, admin.Options{}))
	until(func() bool {
		return must(operator.Get(ctx, players, "edits")).Unsaved && must(operator.Get(ctx, players, "whole")).Unsaved
	})
}
