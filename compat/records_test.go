package compat

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/sim"
	"github.com/keepblox-go/keepblox/sim/scenario"
)

// The tour writes every kind of record that the library has.
var tour = []func(w world, a, b *host){
	tourSessions, tourGiveBacks, tourMail, tourTrades, tourRescue, tourDocuments, tourOperator,
}

func tourSessions(w world, a, b *host) {
	v := a.open(player).play("a").save()
	a.do(func(ctx context.Context) error {
		p := v.profile()
		return errors.Join(p.AddUserID(1<<40), p.SetMetadata(nil), p.Purchase(ctx, "receipt", counting("bought")),
			p.RemoveUserID(1<<40), p.SetMetadata(keepblox.Fields{"tier": "gold"}),
			p.Mutate(func(d *data) { d.Note = "é" }), p.Save(ctx))
	})
	w.Run(10 * minute) // renewals
	empty := a.open("nil map")
	a.do(func(context.Context) error { return empty.profile().Mutate(func(d *data) { d.Steps = nil }) })
	empty.release()
	a.Partition(sim.Messaging | sim.BeatStore)
	w.After(20*second, func() {
		a.Go(func(ctx context.Context) error { return v.profile().Purchase(ctx, "second", counting("bought")) })
	})
	b.open(player).release()
	b.do(func(ctx context.Context) error {
		return errors.Join(b.store.Edit(ctx, player, counting("edit"), keepblox.WithID("edit")),
			b.store.Edit(ctx, "created", counting("edit"), keepblox.Create()))
	})
	importing, err := keepblox.NewStore(b.KeepBlox(), "Imported", keepblox.StoreOptions[data]{
		Import: func(context.Context, keepblox.ImportRequest) (keepblox.Imported, error) {
			return keepblox.Imported{Source: "SQL", Data: []byte(`{"p":{"old":1}}`), UserIDs: []int64{7}}, nil
		},
	})
	must(w.t, err)
	_, err = sim.Load(b.Server, importing, player)
	must(w.t, err)
}

// tourGiveBacks cancels loads whose claims are in doubt.
func tourGiveBacks(w world, a, _ *host) {
	a.open("existing").play("a").release()
	for _, key := range []string{"missing", "existing"} {
		for _, effect := range []sim.Effect{sim.Hang, sim.HangAfter} {
			w.Inject(sim.Fault{Cause: "claim", Effect: effect, Times: 1})
			load := a.Go(func(ctx context.Context) error {
				_, err := a.store.Load(ctx, key)
				return err
			})
			w.Run(2 * second)
			load.Cancel()
			w.Run(minute)
		}
	}
}

func tourMail(w world, a, _ *host) {
	v := a.open(player)
	a.do(func(ctx context.Context) error {
		return errors.Join(
			a.store.Send(ctx, "new", letter{"plain"}),
			a.store.Send(ctx, "new", letter{"with an id"}, keepblox.WithID("id")),
			a.store.Send(ctx, "new", letter{"paid"}, keepblox.AsReceipt("receipt")),
			a.store.Send(ctx, "new", "not a table"),
			v.profile().Transfer(ctx, func(d *data, out keepblox.Outbox) error {
				out.Send(a.store, "new", letter{"transfer"})
				out.Send(a.store, "foreign", letter{"comes back"})
				return counting("gave")(d)
			}))
	})
	w.Run(minute)
	a.open("new").release()
}

func tourTrades(w world, a, b *host) {
	x, y := a.open("x").profile(), a.open("y").profile()
	trade := func(ctx context.Context) error {
		return keepblox.Trade(ctx, x, y, func(x, y *data) error {
			return errors.Join(counting("x")(x), counting("y")(y))
		})
	}
	a.do(trade)
	w.Run(minute)
	w.Inject(sim.Fault{Key: "y", Cause: "trade", Effect: sim.CrashAfter, Times: 1})
	_ = a.Do(trade)
	b.open("x").release()
}

func tourRescue(w world, a, b *host) {
	b.open("other")
	a.open(player).play("unsaved")
	w.Run(10 * second)
	a.Crash()
	w.Run(5 * minute)
}

func tourDocuments(w world, a, _ *host) {
	guilds, err := keepblox.NewShared(a.KeepBlox(), "Guilds", keepblox.SharedOptions[data]{OnMessage: deliver})
	must(w.t, err)
	a.do(func(ctx context.Context) error {
		return errors.Join(
			guilds.Update(ctx, "nil map", func(d *data) error { d.Note = "only"; return nil }),
			guilds.Send(ctx, "g", letter{"deposit"}),
			guilds.Update(ctx, "g", counting("update"), keepblox.WithID("id")),
			guilds.Transfer(ctx, "g", func(d *data, out keepblox.Outbox) error {
				out.Send(a.store, player, letter{"withdrawal"})
				return counting("withdrew")(d)
			}))
	})
	w.Run(minute)
}

func operatorOn(t *testing.T, s *sim.Server) *admin.Client {
	o := s.Options()
	operator, err := admin.New(s.Backend(), admin.Options{
		Logger:      o.Logger,
		ActorSystem: o.ActorSystem,
		Runtime:     o.Runtime,
	})
	must(t, err)
	return operator
}

func patch(ctx context.Context, operator *admin.Client) error {
	operations := jsontext.Value(`[{"op":"add","path":"/p/patched","value":1}]`)
	_, err := operator.Edit(ctx, scenario.Store, player, operations, admin.EditOptions{})
	return err
}

func tourOperator(w world, a, b *host) {
	operator := operatorOn(w.t, b.Server)
	v := a.open(player).play("a").save()
	b.do(func(ctx context.Context) error { return patch(ctx, operator) })
	v.release()
	version := string(w.entry().Version)
	b.do(func(ctx context.Context) error {
		return b.store.Edit(ctx, player, func(d *data) error { d.Note = "undone"; return nil })
	})
	a.open(player)
	b.do(func(ctx context.Context) error {
		_, err := operator.Restore(ctx, scenario.Store, player, version)
		return err
	})
}

// toured returns each value that the tour writes to a game's key, with its cause.
func toured(t *testing.T) map[string]string {
	causes := map[string]string{}
	for _, leg := range tour {
		w := newWorld(t, 1)
		w.Plant(scenario.Store, "foreign", `"not a profile"`)
		w.OnCommit(func(c sim.Commit) {
			if !strings.Contains(c.Key.Store, "__") && c.After.Raw != "" {
				causes[c.After.Raw] = c.Cause
			}
		})
		leg(w, w.host("A", keepBlox), w.host("B", keepBlox))
	}
	return causes
}

func TestNoRecordOfOursLooksForeignOrMakesAPeerThrow(t *testing.T) {
	causes := toured(t)
	records := slices.Sorted(maps.Keys(causes))
	for _, cause := range []string{
		"claim", "save", "renew", "request", "release", "fence", "trade", "rescue", "edit", "patch", "restore",
	} {
		if !slices.Contains(slices.Collect(maps.Values(causes)), cause) {
			t.Errorf("the tour made no write for %q, only %v",
				cause, slices.Compact(slices.Sorted(maps.Values(causes))))
		}
	}
	for _, part := range []string{
		`"trade":`, `"outbox":`, `"receipts":`, `"returned":`, `"wrapped":`, `"importedFrom":`,
		`"p":{}`, `{"GlobalUpdates":[0,[]]}`,
	} {
		if !strings.Contains(strings.Join(records, "\n"), part) {
			t.Errorf("no record of the tour has %s", part)
		}
	}
	t.Logf("%d records", len(records))
	for _, value := range records {
		for _, library := range []string{profileStore, profileService} {
			if library == profileService && string(parse([]byte(value)).GlobalUpdates[1]) != "[]" {
				continue // see TestQueuedMailMakesProfileServiceThrowWhoeverSentIt
			}
			t.Run(causes[value]+" to "+library, func(t *testing.T) {
				t.Log(value)
				passThrough(newWorld(t, 1), library, value)
			})
		}
	}
}

// passThrough has a peer mail, open, play and release a record, and then takes it back.
func passThrough(w world, library, value string) {
	w.Plant(scenario.Store, player, value)
	want, waiting := steps{"played": 1}, steps{"sent": 1}
	before := parse([]byte(value))
	maps.Copy(want, progressIn(before.Data).Steps)
	var queue [][]jsontext.Value
	must(w.t, json.Unmarshal(before.GlobalUpdates[1], &queue))
	for _, entry := range queue {
		var named letter
		var bare [1]string
		if body := entry[len(entry)-1]; json.Unmarshal(body, &named) == nil {
			waiting[named.Tag]++
		} else if json.Unmarshal(body, &bare) == nil {
			waiting[bare[0]]++
		}
	}
	all := maps.Clone(want)
	for tag, n := range waiting {
		all[tag] += n
	}
	if library == profileStore { // the game on ProfileService leaves mail alone
		want = all
	}
	if strings.Contains(value, `"patch":true`) { // an operator's edit waits for us
		all = maps.Clone(all)
		all["patched"] = 1
	}

	h := w.host("Roblox", library)
	h.mail("sent")
	v := visit{host: h}
	h.do(func(ctx context.Context) (err error) {
		v.Session, err = h.peer.load(ctx, player, true)
		return err
	})
	v.play("played").save().holds(want).release()
	w.host("Go", keepBlox).open(player).holds(all)
}

// These values are the ones to fear, and they show that the test above can fail.
func TestTheHarnessSeesAWipeAndAThrow(t *testing.T) {
	const meta = `"MetaData":{"SessionLoadCount":1}`
	for value, want := range map[string]string{
		`{"Data":null,` + meta + `,"GlobalUpdates":[0,[]]}`:              "wiped",
		`{"Data":{"p":{"a":1}},` + meta + `}`:                            "wiped",
		`{"Data":{},` + meta + `,"GlobalUpdates":[0,null]}`:              "table expected",
		`{"Data":{},"MetaData":{"LastUpdate":1},"GlobalUpdates":[0,[]]}`: "arithmetic",
	} {
		w := world{sim.New(sim.Options{Model: sim.Roblox()}), t, freshVM(t)}
		w.Plant(scenario.Store, player, value)
		h, thrown := w.host("Roblox", profileStore), ""
		h.peer.thrown = func(text string) { thrown += text }
		h.Go(func(ctx context.Context) error {
			session, err := h.Load(ctx, player)
			if err != nil {
				return err
			}
			return session.Save(ctx)
		})
		w.Run(5 * second)
		if !strings.Contains(thrown, want) {
			t.Errorf("%s gave %q, want %q", value, thrown, want)
		}
		_ = w.Close() // the ledger rightly objects to a wipe
	}
}

// ProfileService compares each entry's second item as a number.
func TestQueuedMailMakesProfileServiceThrowWhoeverSentIt(t *testing.T) {
	for _, sender := range []string{profileStore, keepBlox} {
		t.Run(sender, func(t *testing.T) {
			w := newWorld(t, 1)
			w.host("Sender", sender).mail("gift")
			old, thrown := w.host("Roblox", profileService), ""
			old.peer.thrown = func(text string) { thrown += text }
			old.open(player).play("a").save().release()
			if !strings.Contains(thrown, "attempt to compare") {
				t.Errorf("it threw %q", thrown)
			}
			w.host("Go", keepBlox).open(player).holds(steps{"a": 1, "gift": 1})
		})
	}
}

func TestANilMapIsNoTroubleToProfileStore(t *testing.T) {
	t.Run("as a field", func(t *testing.T) {
		w := newWorld(t, 1)
		v := w.host("Go", keepBlox).open(player)
		v.host.do(func(context.Context) error { return v.profile().Mutate(func(d *data) { d.Steps = nil }) })
		v.save()
		w.host("Roblox", profileStore).open(player).play("a").release()
		v.host.open(player).holds(steps{"a": 1})
	})
	t.Run("as the whole data", func(t *testing.T) {
		w := newWorld(t, 1)
		s := w.Start("Go")
		store, err := keepblox.NewStore(s.KeepBlox(), scenario.Store, keepblox.StoreOptions[map[string]steps]{})
		must(t, err)
		p, err := sim.Load(s, store, player)
		must(t, err)
		must(t, s.Do(func(ctx context.Context) error {
			return errors.Join(p.Mutate(func(d *map[string]steps) { *d = nil }), p.Save(ctx))
		}))
		w.host("Roblox", profileStore).open(player).play("a").release()
		if count := w.record(player).MetaData.SessionLoadCount; count != 2 {
			t.Fatalf("the load count is %d", count)
		}
	})
}
