package admin_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
	"github.com/keepblox-go/keepblox/wire"
)

// A sender is bob after he has sent ann 30 of his 100 coins.
var senders = []situation{
	{"online", func(*sim.World, *sim.Server, *keepblox.Profile[player]) {}},
	{"offline", func(w *sim.World, b *sim.Server, p *keepblox.Profile[player]) { _ = b.Do(p.Release) }},
	{"crashed with the parcel in his outbox", func(_ *sim.World, b *sim.Server, _ *keepblox.Profile[player]) {
		b.Crash()
	}},
}

// sendToAnn has bob send ann 30 coins, which wait in her mail.
func sendToAnn(t *testing.T, w *sim.World) (*sim.Server, *keepblox.Profile[player]) {
	w.Plant(store, "bob", record(`{"Coins":100}`, 1))
	b := w.Start("B")
	players := storeOn(b, gameOptions())
	bob := must(sim.Load(b, players, "bob"))
	check(t, b.Do(func(ctx context.Context) error { return give(ctx, players, bob, "ann", 30) }))
	return b, bob
}

// coinsOf loads players on a new server once the faults have stopped and dead servers are rescued.
func coinsOf(w *sim.World, keys ...string) (coins []int64) {
	w.Settle()
	z := w.Start("Z")
	players := storeOn(z, gameOptions())
	w.Run(5 * time.Second)
	for _, key := range keys {
		coins = append(coins, must(sim.Load(z, players, key)).Data().Coins)
	}
	return coins
}

func sweepSenders(t *testing.T, story func(t *testing.T, w *sim.World, rule *sim.Rule)) {
	for _, sender := range senders {
		t.Run(sender.name, func(t *testing.T) {
			o := sim.Options{Seed: 3, Model: withLocks()}
			sim.Sweep(t, o, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
				if sender.name != "offline" { // there ann has never played, so her key holds only mail
					w.Plant(store, "ann", record(`{}`, 1))
				}
				b, bob := sendToAnn(t, w)
				sender.then(w, b, bob)
				story(t, w, arm(sim.Fault{Server: "ops"}))
				equal(t, "the coins of bob and ann", coinsOf(w, "bob", "ann"), []int64{100, 0})
			})
		})
	}
}

func TestAnEraseSendsTransfersBackOnceWhateverCallFails(t *testing.T) {
	sweepSenders(t, func(t *testing.T, w *sim.World, rule *sim.Rule) {
		twice(t, w, rule, erasing)
		equal(t, "ann's key", w.Stored(store, "ann").Raw, "")
	})
}

func TestADropSendsATransferBackOnceWhateverCallFails(t *testing.T) {
	sweepSenders(t, func(t *testing.T, w *sim.World, rule *sim.Rule) {
		_, err := operate(w, dropping(1))
		rule.Clear()
		if errors.Is(err, sim.ErrCrashed) {
			_, err = operate(w, dropping(1))
		}
		if !errors.Is(err, admin.ErrNoLetter) {
			check(t, err)
		}
		// The erase removes the id that keeps bob's parcel from arriving again.
		w.Plant(store, "ann", "")
	})
}

func TestTransfersThatArriveDuringAnEraseGoBackToo(t *testing.T) {
	for name, fault := range map[string]sim.Fault{
		"while the first goes back": {Op: sim.Put, Key: "bob", Effect: sim.Hold},
		"just before the deletion":  {Op: sim.Delete, Key: "ann", Effect: sim.Hold},
		"just after the deletion":   {Op: sim.Delete, Key: "ann", Effect: sim.HoldAfter},
	} {
		t.Run(name, func(t *testing.T) {
			w := sim.Test(t, sim.Options{Seed: 1, Model: withLocks()})
			w.Plant(store, "ann", record(`{}`, 1))
			b, bob := sendToAnn(t, w)
			fault.Server, fault.Delay, fault.Times = "ops", 5*time.Second, 1
			fault.Then = func() {
				b.Go(func(ctx context.Context) error {
					b.Sleep(time.Second)
					return give(ctx, keepblox.StoreName(store), bob, "ann", 5)
				})
			}
			w.Inject(fault)
			erased := must(operate(w, erasing))
			equal(t, "transfers sent back", erased.Returned, 2)
			equal(t, "ann's key and history", w.Stored(store, "ann").Raw+fmt.Sprint(versionsOf(w)), "[]")
			equal(t, "the coins of bob and ann", coinsOf(w, "bob", "ann"), []int64{100, 0})
		})
	}
}

func TestAnEraseBringsNoErasedSenderBack(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	players := game(s, gameOptions())
	bob := must(players.Load(ctx, "bob"))
	check(t, give(ctx, players, bob, "ann", 30))
	must(s.Erase(ctx, store, "bob"))
	_, err := s.Drop(ctx, store, "ann", 1)
	wantError(t, err, admin.ErrNeedsForce, "sender")
	equal(t, "transfers sent back", must(s.Erase(ctx, store, "ann")).Returned, 0)
	equal(t, "what is left", s.exported(), "")
}

// withMail returns a record without coins whose queue holds these letters, and whose outbox holds parcels.
func withMail(parcels string, letters ...string) string {
	return fmt.Sprintf(`{"Data":{},"MetaData":{"SessionLoadCount":1,"KeepBlox":{"outbox":[%s]}},`+
		`"GlobalUpdates":[%d,[%s]]}`, parcels, len(letters), strings.Join(letters, ","))
}

// returnedLetters fills a queue's room for transfers that have come back.
func returnedLetters() (letters []string) {
	for i := range wire.MaxLetters {
		letters = append(letters,
			fmt.Sprintf(`[%d,{"id":"old%[1]d","returned":true,"from":{"store":"P","key":"x"}},{}]`, i+1))
	}
	return letters
}

func TestAnEraseWaitsForRoomAtTheSenderButNotInItsOwnQueue(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	s.put(store, "junk", `"no record"`)
	s.plant(
		line("ann", withMail("", `[1,{"id":"t1","from":{"store":"Players","key":"bob"}},{"Coins":30}]`)),
		line("bob", withMail("", returnedLetters()...)),
		line("cy", withMail(`{"id":"t2","to":{"store":"Players","key":"junk"},"body":{}}`, returnedLetters()...)),
	)
	equal(t, "cy was erased", must(s.Erase(ctx, store, "cy")).Record, true)

	_, err := s.Erase(ctx, store, "ann")
	wantError(t, err, keepblox.ErrUnknownOutcome, "cannot go back to its sender yet", "run it again")
	must(s.Drop(ctx, store, "bob", 1, admin.Force()))
	must(s.Erase(ctx, store, "ann"))
	equal(t, "bob's coins", must(game(s, gameOptions()).Load(ctx, "bob")).Data().Coins, 30)
}

func TestAnExportHasATransferThatIsGoingBackOnce(t *testing.T) {
	w := sim.Test(t, sim.Options{Seed: 1, Model: withLocks()})
	w.Plant(store, "ann", record(`{}`, 1))
	b, bob := sendToAnn(t, w)
	check(t, b.Do(bob.Release))
	source := must(admin.New(w.Direct(), admin.Options{Logger: quiet}))
	defer source.Close(context.Background())
	w.Inject(sim.Fault{Server: "ops", Op: sim.Put, Effect: sim.HoldAfter, Delay: time.Second})
	drop := start(w, func(ctx context.Context, c *admin.Client) error {
		_, err := dropping(1)(ctx, c)
		return err
	})
	for range 20 {
		var file strings.Builder
		must(source.Export(t.Context(), store, &file, admin.ExportOptions{}))
		equal(t, "places that hold the transfer", strings.Count(file.String(), `{"Coins":30}`), 1)
		w.Run(time.Second / 2)
	}
	check(t, drop.Wait())
}

// An exchange moves 30 of ann's 100 coins to bob, or 30 of his to her.
var exchanges = map[string]func(context.Context, *keepblox.Store[player], *profile, *profile) error{
	"a trade": func(ctx context.Context, _ *keepblox.Store[player], ann, bob *profile) error {
		return keepblox.Trade(ctx, ann, bob, func(a, b *player) error {
			a.Coins, b.Coins = a.Coins-30, b.Coins+30
			return nil
		})
	},
	"a transfer away": func(ctx context.Context, players *keepblox.Store[player], ann, _ *profile) error {
		return give(ctx, players, ann, "bob", 30)
	},
	"a transfer received": func(ctx context.Context, players *keepblox.Store[player], _, bob *profile) error {
		return give(ctx, players, bob, "ann", 30)
	},
}

type profile = keepblox.Profile[player]

func firstVersion(w *sim.World) string {
	all := must(w.Direct().History.Revisions(context.Background(), services.Key{Store: store, Name: "ann"}, "", 100))
	return string(all[len(all)-1].Version)
}

func restoring(version string, o ...admin.Option) func(context.Context, *admin.Client) (admin.Restored, error) {
	return func(ctx context.Context, c *admin.Client) (admin.Restored, error) {
		return c.Restore(ctx, store, "ann", version, o...)
	}
}

// pair leaves ann and bob online with 100 coins each.
func pair(w *sim.World) (a *sim.Server, players *keepblox.Store[player], ann, bob *profile) {
	w.Plant(store, "ann", record(`{"Coins":100}`, 1))
	w.Plant(store, "bob", record(`{"Coins":100}`, 1))
	a = w.Start("A")
	players = storeOn(a, gameOptions())
	return a, players, must(sim.Load(a, players, "ann")), must(sim.Load(a, players, "bob"))
}

func TestARestoreAcrossAnExchangeNeedsForceAndKicksNobody(t *testing.T) {
	for name, exchange := range exchanges {
		t.Run(name, func(t *testing.T) {
			w := sim.Test(t, sim.Options{Seed: 1, Model: withLocks()})
			a, players, ann, bob := pair(w)
			check(t, a.Do(func(ctx context.Context) error { return exchange(ctx, players, ann, bob) }))
			w.Run(time.Second)
			version := firstVersion(w)
			_, err := operate(w, restoring(version))
			wantError(t, err, admin.ErrNeedsForce, "a trade or a transfer")
			check(t, ann.Err())

			equal(t, "what a forced restore says", must(operate(w, restoring(version, admin.Force()))).Exchanges,
				admin.Exchanged)
			// The data is that version's again, so nothing lies in between any more.
			equal(t, "what a second says", must(operate(w, restoring(version))).Exchanges, admin.NotExchanged)
			equal(t, "coins", finalData(w).Coins, 100)
		})
	}
}

func TestARestoreSeesAnExchangeThatOnlyADeadServersBeatHolds(t *testing.T) {
	w := sim.Test(t, sim.Options{Seed: 1, Model: withLocks()})
	a, players, _, bob := pair(w)
	w.Inject(sim.Fault{Op: sim.Put, Key: "ann", Cause: "save"})
	check(t, a.Do(func(ctx context.Context) error { return give(ctx, players, bob, "ann", 30) }))
	w.Run(2 * time.Second)
	a.Crash()
	w.Heal()
	equal(t, "stored", w.Stored(store, "ann").Data, `{"Coins":100}`)
	_, err := operate(w, restoring(firstVersion(w)))
	wantError(t, err, admin.ErrNeedsForce)
}

func TestARestoreSeesAnExchangeThatComesAfterItsFirstLook(t *testing.T) {
	w := sim.Test(t, sim.Options{Seed: 1, Model: withLocks()})
	a, players, ann, bob := pair(w)
	trade := func(ctx context.Context) error { return exchanges["a trade"](ctx, players, ann, bob) }
	// The restore's first notice or write follows its first look.
	w.Inject(sim.Fault{
		Server: "ops", Op: sim.Publish | sim.Notify, Effect: sim.Hold, Delay: 200 * time.Millisecond,
		Then: sync.OnceFunc(func() { a.Go(trade) }),
	})
	_, err := operate(w, restoring(firstVersion(w)))
	wantError(t, err, admin.ErrNeedsForce)
	equal(t, "the coins of ann and bob", coinsOf(w, "ann", "bob"), []int64{70, 130})
}

func TestARestoreAcrossAnOlderReleasesWritesNeedsForce(t *testing.T) {
	w := sim.Test(t, sim.Options{Seed: 1})
	w.Plant(store, "ann", record(`{"Coins":100}`, 1))
	must(operate(w, editing("", []byte(`[{"op":"replace","path":"/Coins","value":90}]`))))
	w.Plant(store, "ann",
		`{"Data":{"Coins":70},"MetaData":{"SessionLoadCount":3,"KeepBlox":{"lease":4}},"GlobalUpdates":[0,[]]}`)
	_, err := operate(w, restoring(firstVersion(w)))
	wantError(t, err, admin.ErrNeedsForce, "cannot be told")
	equal(t, "what a forced restore says", must(operate(w, restoring(firstVersion(w), admin.Force()))).Exchanges,
		admin.MayHaveExchanged)
}

func TestARescueGoesOnPastATransferThatHasNoRoomToComeBack(t *testing.T) {
	s := newSite(t)
	s.put(store, "junk", `"no record"`)
	s.plant(
		line("ann", withMail(`{"id":"t1","to":{"store":"Players","key":"junk"},"body":{}}`, returnedLetters()...)),
		line("bob", withMail(`{"id":"t2","to":{"store":"Players","key":"cy"},"body":{}}`)),
	)
	rescued, err := s.Rescue(t.Context(), store)
	check(t, err)
	equal(t, "rescue", rescued, admin.Rescued{Delivered: 1})
	equal(t, "ann's outgoing transfers", len(must(s.Get(t.Context(), store, "ann")).Outgoing), 1)
}

// The release before raises no lease on a shared document, so its transfers leave no sign there.
func TestARestoreOfADocumentAcrossAnOlderReleasesWritesNeedsForce(t *testing.T) {
	const document = `{"Data":{"Coins":%d},"MetaData":{"SessionLoadCount":0,"KeepBlox":{"lease":0}},` +
		`"GlobalUpdates":[0,[],[],[],{"writes":%d}]}`
	w := sim.Test(t, sim.Options{Seed: 1})
	w.Plant(store, "ann", fmt.Sprintf(document, 50, 1))
	must(operate(w, editing("", []byte(`[{"op":"replace","path":"/Coins","value":60}]`))))
	w.Plant(store, "ann", fmt.Sprintf(document, 30, 4)) // it has sent 30 coins away
	_, err := operate(w, restoring(firstVersion(w)))
	wantError(t, err, admin.ErrNeedsForce, "cannot be told")
}
