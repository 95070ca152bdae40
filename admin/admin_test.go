package admin_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/go-json-experiment/json"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/memory"
	"github.com/keepblox-go/keepblox/sim"
)

func (s *site) edit(patch string) (admin.Edited, error) {
	return s.Edit(s.t.Context(), store, "ann", jsontext.Value(patch), admin.EditOptions{})
}

func (s *site) versions() []admin.Revision {
	return must(s.History(s.t.Context(), store, "ann", admin.Query{})).Items
}

func TestAnOnlineEditGoesThroughTheOwner(t *testing.T) {
	s, o := newSite(t), gameOptions()
	o.Template.Items = []string{"sword", "bow"}
	o.Validate = func(d *player) error {
		if d.Coins < 0 {
			return errors.New("debt")
		}
		return nil
	}
	p := must(game(s, o).Load(t.Context(), "ann"))
	check(t, p.Mutate(func(d *player) { d.Items = d.Items[1:] })) // after the operator has looked
	for patch, why := range map[string]string{
		`[{"op":"test","path":"/Items/0","value":"sword"},{"op":"remove","path":"/Items/0"}]`: "test",
		`[{"op":"replace","path":"/Coins","value":-1}]`:                                       "debt",
		`[{"op":"replace","path":"/Coins","value":"many"}]`:                                   "Coins",
		`[{"op":"add","path":"/Coinz","value":1}]`:                                            "spelling",
	} {
		_, err := s.edit(patch)
		wantError(t, err, admin.ErrRefused, why)
	}
	equal(t, "online", must(s.edit(`[{"op":"replace","path":"/Coins","value":9007199254740993}]`)).Online, true)
	check(t, p.Err())
	equal(t, "live data", p.Data(), player{Coins: 1<<53 + 1, Items: []string{"bow"}})
	versions := s.versions()
	equal(t, "the cause", versions[0].Cause, "patch")
	equal(t, "the diff", must(s.Diff(t.Context(), store, "ann", versions[1].Version, admin.Current)),
		[]admin.Change{{Path: "/Coins", Before: []byte("0"), After: []byte("9007199254740993")}})
	profile := must(s.Get(t.Context(), store, "ann"))
	equal(t, "mail left", len(profile.Mail), 0)
	equal(t, "the holder", profile.Lock.Server, must(s.Servers(t.Context()))[0].ID)
}

func TestAnOfflineEditChecksWhatItCan(t *testing.T) {
	s := newSite(t)
	_, err := s.edit(`[]`)
	wantError(t, err, keepblox.ErrNotFound)
	const data = `{"Coins":9223372036854775807,"Id":18446744073709551615,"Items":[]}`
	s.plant(line("ann", record(data, 1)))
	for patch, want := range map[string]error{
		``:                                       keepblox.ErrInvalid,
		`null`:                                   keepblox.ErrInvalid,
		`{"Coins":1}`:                            keepblox.ErrInvalid,
		`[{"op":"increase","path":"/Coins"}]`:    keepblox.ErrInvalid,
		`[{"op":"replace","path":"/Coins"}]`:     keepblox.ErrInvalid,
		`["` + strings.Repeat("x", 1<<16) + `"]`: keepblox.ErrTooLarge,
		`[{"op":"test","path":"/Coins","value":9223372036854775806}]`: admin.ErrRefused,
		`[{"op":"replace","path":"/Coinz","value":1}]`:                admin.ErrRefused,
		`[{"op":"replace","path":"/Coins","value":"5"}]`:              admin.ErrRefused,
		`[{"op":"replace","path":"","value":5}]`:                      admin.ErrRefused,
	} {
		_, err := s.edit(patch)
		wantError(t, err, want)
	}
	_, err = s.edit(`[{"op":"Replace","path":"/Coins","value":1}]`)
	wantError(t, err, keepblox.ErrInvalid, "Replace")
	equal(t, "a preview", len(must(s.PreviewEdit(t.Context(), store, "ann", addItem("bow"), admin.EditOptions{}))), 1)
	equal(t, "versions after refusals", len(s.versions()), 1)
	equal(t, "online", must(s.edit(string(addItem("bow")))).Online, false)
	profile := must(s.Get(t.Context(), store, "ann"))
	sameJSON(t, "data", profile.Data, strings.Replace(data, "[]", `["bow"]`, 1))
	equal(t, "load count", profile.LoadCount, 2)
	equal(t, "receipts", profile.Receipts, nil)
	must(s.Edit(t.Context(), store, "ann", []byte(`[{"op":"replace","path":"/Coins","value":"5"}]`),
		admin.EditOptions{Force: true}))
}

func TestAnEditIsNeverMailedToProfileStore(t *testing.T) {
	s := newSite(t)
	s.plant(line("ann", fmt.Sprintf(`{"Data":{"Items":[]},`+
		`"MetaData":{"SessionLoadCount":1,"LastUpdate":%d,"ActiveSession":[1,"job","id"]},`+
		`"GlobalUpdates":[0,[]]}`, time.Now().Unix())))
	_, err := s.edit(string(addItem("bow")))
	wantError(t, err, keepblox.ErrInUse, "ProfileStore")
	equal(t, "mail", len(must(s.Get(t.Context(), store, "ann")).Mail), 0)
}

func TestCompressedProfilesAreShownAndEditedAsPlainOnes(t *testing.T) {
	s, o := newSite(t), gameOptions()
	o.CompressAbove, o.Template.Note = 10, strings.Repeat("x", 1000)
	players := game(s, o)
	check(t, players.Edit(t.Context(), "ann", func(*player) error { return nil }, keepblox.Create()))
	must(s.edit(`[{"op":"replace","path":"/Coins","value":5}]`))
	profile := must(s.Get(t.Context(), store, "ann"))
	largest := admin.Fields(profile.Data)[0]
	if largest.Name != "Note" || largest.Bytes != 1002 || profile.Bytes > 500 {
		t.Errorf("%d bytes are stored, and the largest field is %s", profile.Bytes, largest.Name)
	}
	equal(t, "coins", must(players.Peek(t.Context(), "ann")).Coins, 5)
}

func TestSendQueuesOnceForAnID(t *testing.T) {
	s := newSite(t)
	for range 2 {
		check(t, s.Send(t.Context(), store, "ann", []byte(`{"Coins":9007199254740993}`), admin.SendOptions{ID: "t1"}))
	}
	for _, bad := range []string{``, `null`, `{`, `{} {}`} {
		wantError(t, s.Send(t.Context(), store, "ann", []byte(bad), admin.SendOptions{}), keepblox.ErrInvalid)
	}
	equal(t, "coins", must(game(s, gameOptions()).Load(t.Context(), "ann")).Data().Coins, 1<<53+1)
}

// slowHints answers a publish or a notice only after a while, unless its caller has left.
type slowHints struct {
	services.Messaging
	services.Beats
	delivered *atomic.Int32
}

func (s slowHints) Notify(ctx context.Context, _ string, _ []byte) error {
	return s.Publish(ctx, "", nil)
}

func (s slowHints) Publish(ctx context.Context, _ string, _ []byte) error {
	select {
	case <-time.After(100 * time.Millisecond):
		s.delivered.Add(1)
	case <-ctx.Done():
	}
	return ctx.Err()
}

func TestAMessageReachesAnOnlinePlayerThoughTheSenderClosesAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		backend := memory.New()
		hints := slowHints{backend.Messaging, backend.Beats, new(atomic.Int32)}
		backend.Messaging, backend.Beats = hints, hints
		s := &site{Client: must(admin.New(backend, admin.Options{Logger: quiet})), t: t, backend: backend}
		s.plant(line("ann", `{"Data":{},"MetaData":{"SessionLoadCount":1,"ActiveSession":[0,"A","s"],`+
			`"KeepBlox":{"owner":"s"}},"GlobalUpdates":[0,[]]}`))
		check(t, s.Send(t.Context(), store, "ann", []byte(`{}`), admin.SendOptions{}))
		check(t, backend.Close())
		equal(t, "hints that went out", hints.delivered.Load(), 2)
		time.Sleep(time.Second) // for the actor system's own timers
	})
}

func TestRestoreEndsTheSessionAndKeepsTheBooks(t *testing.T) {
	s, ctx, o := newSite(t), t.Context(), gameOptions()
	s.plant(line("ann", record(`{"Items":["sword"]}`, 7)))
	old, migrated := s.versions()[0].Version, 0
	o.Migrations = []keepblox.Migration{{Up: func(keepblox.Fields) error { migrated++; return nil }}}
	players := game(s, o)
	p := must(players.Load(ctx, "ann"))
	grant := func(d *player) error { d.Coins += 100; return nil }
	check(t, p.Purchase(ctx, "r1", grant))
	check(t, p.Mutate(func(d *player) { d.Items = nil }))
	check(t, p.Save(ctx))

	for _, version := range []string{"", "1", "-1", "x\x00", "99999999999999999999"} {
		_, err := s.Restore(ctx, store, "ann", version)
		wantError(t, err, admin.ErrNoVersion)
	}
	preview := must(s.PreviewRestore(ctx, store, "ann", old))
	check(t, p.Err())
	result := must(s.Restore(ctx, store, "ann", old))
	equal(t, "the preview", preview, result)
	equal(t, "purchases since", result.PurchasesSince, []string{"r1"})
	wantError(t, p.Err(), keepblox.ErrHandedOver)
	profile := must(s.Get(ctx, store, "ann"))
	equal(t, "schema version and load count", []int64{profile.SchemaVersion, profile.LoadCount}, []int64{0, 9})

	check(t, players.Send(ctx, "ann", gift{3}))
	must(s.Restore(ctx, store, "ann", old))
	p = must(players.Load(ctx, "ann"))
	check(t, p.Purchase(ctx, "r1", grant))
	equal(t, "data", p.Data(), player{Coins: 3, Items: []string{"sword"}})
	equal(t, "migrations", migrated, 2)
}

func TestRestoreListsArchivedPurchasesToo(t *testing.T) {
	w := sim.Test(t, sim.Options{Seed: 1})
	a := w.Start("A")
	players := storeOn(a, gameOptions())
	buy := func(from, to int) string {
		p := must(sim.Load(a, players, "ann"))
		check(t, a.Do(func(ctx context.Context) error {
			for i := from; i < to; i++ {
				check(t, p.Purchase(ctx, fmt.Sprintf("r%03d", i), func(d *player) error { d.Coins++; return nil }))
			}
			return p.Release(ctx)
		}))
		return string(must(w.Direct().Data.Get(t.Context(), services.Key{Store: store, Name: "ann"})).Version)
	}
	old := buy(0, 170)
	buy(170, 400)
	since := must(operate(w, func(ctx context.Context, c *admin.Client) (admin.Restored, error) {
		return c.Restore(ctx, store, "ann", old)
	})).PurchasesSince
	equal(t, "purchases since", len(since), 230)
	for _, receipt := range since {
		if receipt < "r170" {
			t.Errorf("%s is from before the version", receipt)
		}
	}
}

func TestHistoryIsPagedAndOrderedByWriteWhateverTheClock(t *testing.T) {
	w := sim.Test(t, sim.Options{Seed: 1})
	w.Plant(store, "ann", record(`{"Items":[]}`, 1))
	for i := range 4 {
		w.StepClock(-24 * time.Hour)
		must(operate(w, editing("", addItem(fmt.Sprint(i)))))
	}
	counts := must(operate(w, func(ctx context.Context, c *admin.Client) (counts []int64, err error) {
		for q := (admin.Query{Limit: 2}); ; {
			page := must(c.History(ctx, store, "ann", q))
			for _, r := range page.Items {
				counts = append(counts, must(c.Version(ctx, store, "ann", r.Version)).LoadCount)
			}
			q.Cursor = page.Next
			if q.Cursor == "" {
				return counts, nil
			}
		}
	}))
	equal(t, "load counts", counts, []int64{5, 4, 3, 2, 1})
}

func TestAPlayersEventsAreOnTheFirstPageHoweverOldTheyAre(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	for _, key := range []string{"ann", "ann", "bob", "cy", "di"} {
		check(t, s.Send(ctx, store, key, []byte(`{}`), admin.SendOptions{}))
	}
	page := must(s.Audit(ctx, admin.AuditQuery{Store: store, Key: "ann", Limit: 2}))
	if len(page.Items) != 2 || page.Items[1].Key != "ann" || page.Items[0].Player != page.Items[1].Player {
		t.Errorf("the page is %+v", page)
	}
}

func TestNoChangeIsMadeWithoutItsAuditEntry(t *testing.T) {
	w := sim.Test(t, sim.Options{Seed: 1})
	w.Plant(store, "ann", record(`{"Items":[]}`, 1))
	rule := w.Inject(sim.Fault{Op: sim.Put, Cause: "audit"})
	_, err := operate(w, editing("", addItem("bow")))
	wantError(t, err, keepblox.ErrTimeout, "audit log")
	equal(t, "data", w.Stored(store, "ann").Data, `{"Items":[]}`)
	rule.Clear()
	_, err = operate(w, editing("", []byte(`[{"op":"remove","path":"/Nothing"}]`)))
	wantError(t, err, admin.ErrRefused)
	event := must(operate(w, func(ctx context.Context, c *admin.Client) (admin.Page[admin.Event], error) {
		return c.Audit(ctx, admin.AuditQuery{})
	})).Items[0]
	equal(t, "the event", fmt.Sprint(event.Action, " ", event.Key, " ", event.Outcome), "edit ann failed")
}

func TestTheLibrarysOwnStoresAreOffLimits(t *testing.T) {
	s := newSite(t)
	for _, name := range []string{"", "keepblox__audit", store + names.ArchiveSuffix, "\xff"} {
		_, err := s.Erase(t.Context(), name, "ann")
		wantError(t, err, keepblox.ErrInvalid)
	}
	s.plant(line("ann", record(`{}`, 1)))
	equal(t, "stores", must(s.Stores(t.Context())), []string{store})
}

func TestWhereHistoryIsHourlyAReplacedValueIsCopied(t *testing.T) {
	ctx, backend := t.Context(), memory.New()
	defer backend.Close()
	backend.Traits.Outsider, backend.Data = true, hourly{backend.Data}
	s := &site{Client: must(admin.New(backend, admin.Options{Logger: quiet})), t: t, backend: backend}
	s.plant(line("ann", record(`{"Items":["sword"]}`, 1)))
	must(s.edit(`[{"op":"remove","path":"/Items/0"}]`))
	must(s.edit(string(addItem("bow"))))
	copies := slices.DeleteFunc(s.versions(), func(r admin.Revision) bool { return r.Cause != "kept" })
	equal(t, "copies of the first value and of what each edit stored", len(copies), 3)
	for _, r := range copies {
		if must(s.Version(ctx, store, "ann", r.Version)).LoadCount == 1 {
			must(s.Restore(ctx, store, "ann", r.Version))
		}
	}
	sameJSON(t, "data", must(s.Get(ctx, store, "ann")).Data, `{"Items":["sword"]}`)
	must(s.Erase(ctx, store, "ann"))
	equal(t, "stores", must(backend.Data.Stores(ctx)), []string{"keepblox__audit"})
}

type hourly struct{ services.DataStore }

func (h hourly) Put(ctx context.Context, w services.Write) (services.Version, error) {
	w.KeepPrevious = false
	return h.DataStore.Put(ctx, w)
}

func TestTheHistoryKeepsWhatAnOperatorStored(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	s.plant(line("ann", record(`{"Items":[]}`, 1)))
	must(s.edit(string(addItem("offline"))))
	players := game(s, gameOptions())
	p := must(players.Load(ctx, "ann"))
	must(s.edit(string(addItem("online"))))
	check(t, p.Mutate(func(d *player) { d.Items = nil }))
	check(t, p.Release(ctx))
	var stored []string
	for _, r := range s.versions() {
		var d player
		check(t, json.Unmarshal(must(s.Version(ctx, store, "ann", r.Version)).Data, &d))
		if r.Cause == "patch" {
			stored = append(stored, fmt.Sprint(d.Items))
		}
	}
	equal(t, "the patches' versions", stored, []string{"[offline online]", "[offline]"})
}

func TestAPatchThatTheMigrationsWouldUndoIsRefused(t *testing.T) {
	s, o := newSite(t), gameOptions()
	s.plant(line("ann", record(`{"Gold":5,"Items":[]}`, 1)))
	o.WriteVersion, o.Migrations = new(0), []keepblox.Migration{{
		Up:   func(d keepblox.Fields) error { d.Rename("Gold", "Coins"); return nil },
		Down: func(d keepblox.Fields) error { d.Rename("Coins", "Gold"); return nil },
	}}
	p := must(game(s, o).Load(t.Context(), "ann"))
	_, err := s.Edit(t.Context(), store, "ann", []byte(`[{"op":"add","path":"/Coins","value":9}]`),
		admin.EditOptions{Force: true})
	if err == nil || !strings.Contains(err.Error(), "the migrations undo the patch at Data.Coins") {
		t.Errorf("got %v", err)
	}
	must(s.edit(`[{"op":"replace","path":"/Gold","value":9}]`))
	equal(t, "the coins", p.Data().Coins, 9)
}
