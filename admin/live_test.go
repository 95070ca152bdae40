package admin_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/services"
)

// listed makes a back end list given servers, or none at all, as Roblox cannot.
type listed struct {
	services.Beats
	pulses []services.Pulse
}

func (l listed) Servers(context.Context) ([]services.Pulse, error) {
	if l.pulses == nil {
		return nil, errors.ErrUnsupported
	}
	return l.pulses, nil
}

// seenWith returns a client of the site whose back end lists these servers. Without any, that back end is
// like Roblox's, and has no instants either.
func (s *site) seenWith(pulses ...services.Pulse) *admin.Client {
	b := s.backend
	view := &services.Backend{
		Data: b.Data, Beats: listed{b.Beats, pulses}, Messaging: b.Messaging, Ordered: b.Ordered, Traits: b.Traits,
	}
	if pulses != nil {
		view.Instant = b.Instant
	}
	s.t.Cleanup(func() { check(s.t, view.Close()) })
	return must(admin.New(view, admin.Options{Logger: quiet}))
}

func TestACopyDoesNotStartBesideAServerThatMayBeAlive(t *testing.T) {
	s := newSite(t)
	s.plant(line("ann", record(`{}`, 1)))
	for _, c := range []struct {
		lock    services.Lock
		silence time.Duration
		refusal string
	}{
		{services.LockHeld, 0, "is alive"},
		{services.LockHeld, 2 * time.Second, "still exists"},
		{services.LockHeld, time.Hour, "still exists"},
		{services.LockUnknown, 59 * time.Second, "under a minute"},
		{services.LockFreed, 2 * time.Second, "under a minute"},
		{services.LockUnknown, time.Minute, ""},
		{services.LockFreed, time.Minute, ""},
		{services.LockDead, 0, ""},
	} {
		pulse := services.Pulse{Server: "eu1", Seq: 9, Interval: time.Second / 2, Age: c.silence, Lock: c.lock}
		from, to := s.seenWith(pulse), newSite(t)
		_, err := from.Copy(t.Context(), to.Client, nil, admin.ImportOptions{})
		if c.refusal == "" {
			check(t, err)
			continue
		}
		wantError(t, err, admin.ErrLive, "eu1", c.refusal)
		equal(t, "stores written", must(to.backend.Data.Stores(t.Context())), nil)
		equal(t, "a live copy", must(from.Copy(t.Context(), to.Client, nil, admin.ImportOptions{Live: true})).Done, 1)
	}
}

// visit starts a server on which a player buys something.
func (s *site) visit(store, key string) *keepblox.Server {
	server := must(keepblox.NewServer(s.backend, keepblox.ServerOptions{Logger: quiet}))
	p := must(must(keepblox.NewStore(server, store, gameOptions())).Load(s.t.Context(), key))
	check(s.t, p.Purchase(s.t.Context(), "order", func(d *player) error { d.Coins += 500; return nil }))
	return server
}

func (s *site) visitAndLeave(store, key string) {
	check(s.t, s.visit(store, key).Shutdown(s.t.Context()))
}

func TestACopyFailsIfAServerAppearsMeanwhile(t *testing.T) {
	for name, appear := range map[string]func(*site){
		"and stays":          func(s *site) { s.visit(store, "ann") },
		"and leaves":         func(s *site) { s.visitAndLeave(store, "ann") },
		"with a new player":  func(s *site) { s.visitAndLeave(store, "bob") },
		"with another store": func(s *site) { s.visitAndLeave("Pets", "rex") },
	} {
		for _, likeRoblox := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", like Roblox ", likeRoblox), func(t *testing.T) {
				s := newSite(t)
				s.plant(line("ann", record(`{}`, 1)))
				from := s.Client
				if likeRoblox {
					from = s.seenWith()
				}
				meanwhile := admin.Watcher{Progress: func(admin.Tally) { appear(s) }}
				_, err := from.Copy(t.Context(), newSite(t).Client, nil, admin.ImportOptions{Watcher: meanwhile})
				wantError(t, err, admin.ErrLive, "may lack play")
			})
		}
	}
}

func TestWithoutAnInstantALiveExportOrCopySaysSo(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	heldSince := func(at time.Time) string {
		return fmt.Sprintf(`{"Data":{},"MetaData":{"SessionLoadCount":1,"LastUpdate":%d,`+
			`"ActiveSession":[1,"job","id"]},"GlobalUpdates":[0,[]]}`, at.Unix())
	}
	s.plant(line("abandoned", heldSince(time.Now().Add(-time.Hour))))
	from := s.seenWith()
	must(from.Export(ctx, store, io.Discard, admin.ExportOptions{}))

	meanwhile := admin.Watcher{Progress: func(admin.Tally) { s.visitAndLeave(store, "bob") }}
	_, err := from.Export(ctx, store, io.Discard, admin.ExportOptions{Watcher: meanwhile})
	wantError(t, err, admin.ErrLive, "were written")

	s.plant(line("roblox", heldSince(time.Now())))
	s.visit(store, "native")
	for _, key := range []string{"roblox", "native"} {
		var file strings.Builder
		_, err := from.Export(ctx, store, &file, admin.ExportOptions{Prefix: key})
		wantError(t, err, admin.ErrLive, key, "one side only")
		equal(t, "lines written all the same", strings.Count(file.String(), "\n"), 1)
	}
	must(from.Export(ctx, store, io.Discard, admin.ExportOptions{Live: true}))

	to := newSite(t)
	_, err = from.Copy(ctx, to.Client, nil, admin.ImportOptions{})
	wantError(t, err, admin.ErrLive, "holds the key")
	equal(t, "keys copied", to.exported(), "")
	_, err = from.Backup(ctx, s.dir+"/backup.db", admin.BackupOptions{})
	wantError(t, err, errors.ErrUnsupported)
}

// Three pages are read before the first is written, so the trade falls between two pages' reads.
func TestATradeDuringAnExportOrACopyIsOnNeitherSide(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	lines := []string{line("ann", record(`{"Coins":100}`, 1)), line("zed", record(`{"Coins":100}`, 1))}
	for i := range 3000 {
		lines = append(lines, line(fmt.Sprint("between", i), record(`{}`, 1)))
	}
	s.plant(lines...)
	players := game(s, gameOptions())
	ann, zed := must(players.Load(ctx, "ann")), must(players.Load(ctx, "zed"))
	trading := admin.Watcher{Progress: func(admin.Tally) {
		check(t, keepblox.Trade(ctx, ann, zed, func(a, z *player) error {
			a.Coins, z.Coins = a.Coins-1, z.Coins+1
			return nil
		}))
	}}
	var file strings.Builder
	must(s.Export(ctx, store, &file, admin.ExportOptions{Watcher: trading}))
	equal(t, "sides without the trades", strings.Count(file.String(), `"Coins":100`), 2)

	to, before := newSite(t), zed.Data().Coins
	must(s.Copy(ctx, to.Client, nil, admin.ImportOptions{Live: true, Watcher: trading}))
	copied := game(to, gameOptions())
	equal(t, "ann", must(copied.Peek(ctx, "ann")).Coins, 200-before)
	equal(t, "zed", must(copied.Peek(ctx, "zed")).Coins, before)
}

func TestACopyCarriesWhatIsRecordedOfEachStore(t *testing.T) {
	from, to, ctx := newSite(t), newSite(t), t.Context()
	const entry = `{"kind":"profiles","types":[{"version":0,"schema":"{}"}]}`
	from.plant(line("ann", record(`{}`, 1)))
	from.put(names.CatalogStore, store, entry)
	from.put(names.CatalogStore, "Empty", entry)
	equal(t, "stores", must(from.Stores(ctx)), []string{store})
	equal(t, "keys copied", must(from.Copy(ctx, to.Client, nil, admin.ImportOptions{})).Done, 1)
	for _, name := range []string{store, "Empty"} {
		sameJSON(t, name, to.raw(names.CatalogStore, name).Value, entry)
	}

	other := newSite(t)
	other.put(names.CatalogStore, store, `{"kind":"shared documents"}`)
	_, err := from.Copy(ctx, other.Client, []string{store}, admin.ImportOptions{})
	wantError(t, err, keepblox.ErrInvalid, "shared documents")
	equal(t, "keys copied into a store of another kind", other.exported(), "")
}
