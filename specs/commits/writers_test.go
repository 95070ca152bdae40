package commits

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/sim"
)

// importer imports ana with a number of archived receipts.
func importer(receipts int) func(context.Context, *admin.Client) error {
	ids := make([]string, receipts)
	for i := range ids {
		ids[i] = fmt.Sprintf(`"r%d"`, i)
	}
	line := fmt.Sprintf(`{"key":%q,"value":%s,"archive":{"receipts":[%s]}}`, ana, record, strings.Join(ids, ","))
	return func(ctx context.Context, c *admin.Client) error {
		_, err := c.Import(ctx, players, strings.NewReader(line), admin.ImportOptions{})
		return err
	}
}

func TestImportThatAFailoverUndoesIsMadeAgain(t *testing.T) {
	w := newWorld(t, sim.Postgres())
	w.Inject(sim.Fault{Op: sim.Put, Key: "Players/ana", Effect: sim.Undo, Delay: 3 * time.Second, Times: 1})
	check(t, asOperator(w, "operator", importer(1)))
	if stored := w.Stored(players, ana).Raw; !strings.Contains(stored, `"Coins":7`) {
		t.Errorf("the key holds %s", stored)
	}
}

func TestImportingAgainCostsOneCallForEachArchivedID(t *testing.T) {
	w := newWorld(t, sim.Postgres())
	check(t, asOperator(w, "first", importer(100)))
	before := w.Usage().Requests()
	check(t, asOperator(w, "second", importer(100)))
	if requests := w.Usage().Requests() - before; requests > 120 {
		t.Errorf("it made %d requests", requests)
	}
}

func TestFailedQuarantineNeitherDelaysTheLoadNorStoresARecord(t *testing.T) {
	w := newWorld(t, sim.Postgres())
	w.Plant(players, ana, `"junk"`)
	w.Inject(sim.Fault{Op: sim.Put, Cause: "quarantine", Effect: sim.Undo, Delay: 20 * time.Second, Times: 1})
	a := w.Start("A")
	if _, err := sim.Load(a, storeOn(a), ana); !errors.Is(err, keepblox.ErrForeign) || w.Now() > time.Second {
		t.Errorf("at %v the load returned %v", w.Now(), err)
	}
	w.Run(time.Minute)
	if stored := w.Stored(players+"__quarantine", ana).Raw; strings.Contains(stored, "GlobalUpdates") {
		t.Errorf("the quarantine holds %s", stored)
	}
}

func TestClaimThatLandsLateOpensItsOwnData(t *testing.T) {
	w := newWorld(t, sim.Database())
	w.Plant(players, ana, record)
	runs := 0
	failsOnce := keepblox.Migration{Up: func(keepblox.Fields) error {
		runs++
		if runs == 2 {
			return errors.New("a passing failure")
		}
		return nil
	}}
	a := w.Start("A")
	store := must(keepblox.NewStore(a.KeepBlox(), players, options{Migrations: []keepblox.Migration{failsOnce}}))
	// The first claim lands after the second decision has failed, and before that decision's fence.
	w.Inject(sim.Fault{Op: sim.Put, Cause: "claim", Effect: sim.LandLate, Delay: 3 * time.Second, Times: 1})
	w.Inject(sim.Fault{Op: sim.Put, Cause: "fence", Effect: sim.Hold, Delay: 5 * time.Second, Times: 1})
	p, err := sim.Load(a, store, ana)
	check(t, err)
	requireCoins(t, a, p, 7)
}

func requireCoins(t *testing.T, s *sim.Server, p *keepblox.Profile[player], want int64) {
	t.Helper()
	var coins int64
	check(t, s.Do(func(context.Context) error { return p.View(func(d *player) { coins = d.Coins }) }))
	if coins != want {
		t.Errorf("the profile has %d coins, want %d", coins, want)
	}
}

func TestLostSessionWritesNothingToConfirmItsLoss(t *testing.T) {
	w := newWorld(t, sim.Postgres())
	a, b := w.Start("A"), w.Start("B")
	old := must(sim.Load(a, storeOn(a), ana))
	// B saves while A is confirming its read, so A must start again.
	w.Inject(sim.Fault{Server: "A", Op: sim.Delete, Effect: sim.Hold, Delay: time.Second, Times: 1})
	p := must(sim.Load(b, storeOn(b), ana, keepblox.Steal()))
	w.OnCommit(func(c sim.Commit) {
		if c.Server == a {
			t.Errorf("A wrote %v, with the cause %q", c.Key, c.Cause)
		}
	})
	w.Run(500 * time.Millisecond)
	setCoins(t, b, p, 1)
	check(t, b.Do(p.Save))
	w.Run(5 * time.Second)
	if !errors.Is(old.Err(), keepblox.ErrLost) {
		t.Errorf("A's session ended with %v", old.Err())
	}
}

func TestAbsentIDProvesThatALostWriteDidNotLand(t *testing.T) {
	w := newWorld(t, sim.Database())
	a, b := w.Start("A"), w.Start("B")
	onA := must(keepblox.NewShared(a.KeepBlox(), "Docs", keepblox.SharedOptions[player]{}))
	onB := must(keepblox.NewShared(b.KeepBlox(), "Docs", keepblox.SharedOptions[player]{}))
	add := func(ctx context.Context) error {
		return onB.Update(ctx, "doc", func(d *player) error { d.Coins++; return nil })
	}
	check(t, b.Do(add))
	// A's write fails, and by its next read B has pushed every mark of that time out of the record.
	w.Inject(sim.Fault{Server: "A", Op: sim.Put, Times: 1})
	w.Inject(sim.Fault{Server: "A", Op: sim.Get, Skip: 1, Times: 1, Effect: sim.Hold, Delay: 10 * time.Second})
	soldOut := errors.New("sold out")
	buy := func(d *player) error {
		if d.Coins > 50 {
			return soldOut
		}
		return nil
	}
	buying := a.Go(func(ctx context.Context) error { return onA.Update(ctx, "doc", buy, keepblox.WithID("x")) })
	w.Run(time.Second)
	for range 110 {
		check(t, b.Do(add))
	}
	if err := buying.Wait(); !errors.Is(err, soldOut) || errors.Is(err, keepblox.ErrUnknownOutcome) {
		t.Errorf("the update returned %v", err)
	}
}

func TestTimeoutWhileSettlingATradeNamesTheHolderOnce(t *testing.T) {
	model := sim.Database()
	model.Traits.RescueEvery, model.Transactions = 0, false
	w := newWorld(t, model)
	a, b := w.Start("A"), w.Start("B")
	store := storeOn(a)
	p, q := must(sim.Load(a, store, ana)), must(sim.Load(a, store, "bob"))
	w.Inject(sim.Fault{Server: "A", Op: sim.Put, Cause: "trade", Skip: 3, Effect: sim.Crash})
	err := a.Do(func(ctx context.Context) error {
		return keepblox.Trade(ctx, p, q, func(x, y *player) error { x.Coins++; y.Coins--; return nil })
	})
	if !errors.Is(err, sim.ErrCrashed) {
		t.Fatalf("the trade returned %v", err)
	}
	w.Inject(sim.Fault{Server: "B", Op: sim.Delete})
	if _, err := sim.Load(b, storeOn(b), ana); strings.Count(fmt.Sprint(err), "held the profile") != 1 {
		t.Errorf("the load returned %v", err)
	}
}
