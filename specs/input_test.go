package specs

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

func badNames(limit int) map[string]string {
	return map[string]string{"": "empty", strings.Repeat("k", limit+1): "too long", "a\xff": "UTF-8", "a\x00b": "NUL"}
}

func TestBadKeyIsRefusedWithoutACall(t *testing.T) {
	specOver(t, 1, func(w *world) {
		a := w.start("A")
		for key, cause := range badNames(w.Traits.KeyBytes) {
			_, peeked := a.peek(key)
			for _, err := range []error{a.try(key), peeked} {
				w.is(err, keepblox.ErrInvalid)
				w.mentions(err, cause)
			}
		}
		w.is(a.try(ana, keepblox.Steal(), keepblox.IfFree()), keepblox.ErrInvalid)
		equal(w, "the requests", a.Usage().Requests()-a.Usage().Catalog, 0)
		between(w, "the length of an error about a huge key", len(a.try(strings.Repeat("k", 1<<20)).Error()), 0, 1000)
	})
}

func TestLongestAndOddestNamesWorkEverywhere(t *testing.T) {
	specOver(t, 1, func(w *world) {
		limit := w.Traits.KeyBytes
		name := strings.Repeat(`"`, limit)
		open := func(s *sim.Server) *server {
			store, err := keepblox.NewStore(s.KeepBlox(), name, options{})
			w.ok(err)
			return &server{s, w, store}
		}
		a, b := open(w.Start(strings.Repeat("a", 40))), open(w.Start("B"))
		for _, key := range []string{strings.Repeat("\x01", limit), "a/b", "😀 \n"} {
			b.load(key).set(1)
			between(w, "the hand-over's time", a.load(key).has(1).set(2).load.Took(), 0, w.soon+w.soon/4)
			b.load(key).has(2)
		}
		w.Plant(name, ana, `7`)
		w.is(a.try(ana), keepblox.ErrForeign)
		a.reported("quarantine", "a copy is in")
	})
}

func TestBadStoreOrServerIsRefused(t *testing.T) {
	specOver(t, 1, func(w *world) {
		s := w.Start("A")
		names := badNames(w.Traits.KeyBytes)
		names["Players__quarantine"] = "beside"
		for name, cause := range names {
			_, err := keepblox.NewStore(s.KeepBlox(), name, options{})
			w.is(err, keepblox.ErrInvalid)
			w.mentions(err, cause)
		}
		_, noServer := keepblox.NewStore(nil, players, options{})
		_, negative := keepblox.NewStore(s.KeepBlox(), players, options{CompressAbove: -1})
		_, noBackend := keepblox.NewServer(nil, s.Options())
		o := s.Options()
		o.Name = strings.Repeat("n", 41)
		_, longName := keepblox.NewServer(s.Backend(), o)
		for _, err := range []error{noServer, negative, noBackend, longName} {
			w.is(err, keepblox.ErrInvalid)
		}
	})
}

func TestTypeOrTemplateThatCannotBeStoredIsRefusedWithItsPath(t *testing.T) {
	type pet struct{ OnFeed func() }
	type profile struct{ Pets []pet }
	specOver(t, 1, func(w *world) {
		srv := w.Start("A").KeepBlox()
		_, badType := keepblox.NewStore(srv, players, keepblox.StoreOptions[profile]{})
		_, scalar := keepblox.NewStore(srv, players, keepblox.StoreOptions[int]{})
		_, repaired := keepblox.NewStore(srv, players, options{Template: Player{Name: "\xff"}})
		_, invalid := keepblox.NewStore(srv, players, options{Template: Player{Coins: -1}, Validate: noDebt.Validate})
		for mention, err := range map[string]error{
			"OnFeed": badType, "not int": scalar, "Data.name": repaired, "template": invalid,
		} {
			w.is(err, keepblox.ErrSchema)
			w.mentions(err, mention)
		}
	}, databases...)
}

func TestBadConfigIsRefusedByName(t *testing.T) {
	bad := map[keepblox.Config]string{
		{Renew: 400 * time.Second}:                             "at least twice Renew",
		{Renew: time.Minute, Death: 2*time.Minute - 1}:         "at least twice Renew",
		{BackoffMin: 2 * time.Second, BackoffMax: time.Second}: "must not exceed BackoffMax",
		{Heartbeat: 4}: "Config.Heartbeat", // nanoseconds
	}
	for field := range reflect.TypeFor[keepblox.Config]().Fields() {
		var c keepblox.Config
		reflect.ValueOf(&c).Elem().FieldByIndex(field.Index).SetInt(-1)
		bad[c] = "Config." + field.Name + " is -1"
	}
	specOver(t, 1, func(w *world) {
		s := w.Start("A")
		for config, mention := range bad {
			o := s.Options()
			o.Config = config
			_, server := keepblox.NewServer(s.Backend(), o)
			_, store := keepblox.NewStore(s.KeepBlox(), players, options{Config: config})
			for _, err := range []error{server, store} {
				w.is(err, keepblox.ErrInvalid)
				w.mentions(err, mention)
			}
		}
		w.open(s, options{Config: keepblox.Config{
			Renew: time.Minute, Death: 2 * time.Minute, BackoffMin: time.Second, BackoffMax: time.Second,
		}})
	})
}

func TestDefaultsAreTheSpecifications(t *testing.T) {
	w := newWorld(t, roblox, sim.Test(t, sim.Options{}))
	got, err := services.Config{}.Over(services.RobloxTraits().Defaults)
	w.ok(err)
	equal(w, "the defaults", keepblox.Config(got), keepblox.Config{
		Renew: renew, RenewFallback: 30 * time.Second, Heartbeat: 4 * time.Second,
		SnapshotBytes: 1000, SnapshotTTL: 900 * time.Second,
		Death: death, ProfileStoreSteal: 40 * time.Second, ProfileStoreDead: 630 * time.Second,
		LoadTimeout: loadTimeout,
		CallTimeout: callTimeout, BackoffMin: time.Second, BackoffMax: 5 * time.Second,
		WriteBytesPerMinute: 3_145_728, ShutdownDeadline: deadline,
	})
	got, err = services.Config{Renew: 10 * time.Second}.Over(services.Config{})
	w.ok(err)
	equal(w, "RenewFallback under a shorter Renew", got.RenewFallback, 10*time.Second)
}

func TestStoreInheritsItsServersConfig(t *testing.T) {
	specOver(t, 1, func(w *world) {
		s := w.Start("A", sim.ServerOptions{Config: keepblox.Config{LoadTimeout: 7 * time.Second}})
		w.Outage(sim.DataStore)
		for own, want := range map[time.Duration]time.Duration{0: 7 * time.Second, 3 * time.Second: 3 * time.Second} {
			load := w.open(s, options{Config: keepblox.Config{LoadTimeout: own}}).loading(ana).load
			w.is(load.Wait(), keepblox.ErrTimeout)
			equal(w, "the load's time", load.Took(), want)
		}
	})
}

func TestStoreThatLengthensRenewKeepsItsServersRenewFallback(t *testing.T) {
	specOver(t, 1, func(w *world) {
		s := w.Start("A", sim.ServerOptions{Config: keepblox.Config{RenewFallback: 10 * time.Second, SnapshotBytes: 1}})
		w.open(s, options{Config: keepblox.Config{Renew: time.Hour, Death: 2 * time.Hour}}).load(ana).set(1)
		w.within(11*time.Second, "the write", func() bool { return w.stored(ana).Coins == 1 })
	})
}

func TestOneNameCannotHoldBothProfilesAndDocuments(t *testing.T) {
	spec(t, func(w *world) {
		srv := w.start("A").KeepBlox()
		_, err := keepblox.NewShared(srv, players, keepblox.SharedOptions[Player]{})
		w.is(err, keepblox.ErrInvalid)
		_, err = keepblox.NewShared(srv, "Guilds", keepblox.SharedOptions[Player]{})
		w.ok(err)
		_, err = keepblox.NewStore(srv, "Guilds", options{})
		w.is(err, keepblox.ErrInvalid)
	}, databases...)
}

func TestTemplateThatWouldRefillANilPointerIsRefusedWhereNullsVanish(t *testing.T) {
	type pet struct{ Name string }
	type owner struct {
		Home  struct{ Starter *pet }
		Spare *pet
	}
	spec(t, func(w *world) {
		srv := w.start("A").KeepBlox()
		var o keepblox.StoreOptions[owner]
		_, err := keepblox.NewStore(srv, "Empty", o)
		w.ok(err)
		o.Template.Home.Starter = &pet{"owl"}
		_, err = keepblox.NewStore(srv, "Owners", o)
		if !w.Rationed {
			w.ok(err)
			return
		}
		w.is(err, keepblox.ErrSchema)
		w.mentions(err, "Data.Home.Starter")
	})
}
