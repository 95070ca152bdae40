package economy

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

// busy is a server whose update "first" of the document "owls" is on its way to the back end. The updates
// that join it wait, and then share a commit.
type busy struct {
	*node
	first *sim.Task
}

func (n *node) busy() *busy {
	n.g.Run(n.g.soon) // the store is recorded meanwhile
	slow := n.g.Inject(sim.Fault{
		Server: n.Name(), Op: sim.Put, Key: "owls", Effect: sim.Hold, Delay: 2 * time.Second, Times: 1,
	})
	b := &busy{n, n.update("owls", "first")}
	n.g.reach(slow)
	return b
}

// join starts an update that arrives before the next one.
func (b *busy) join(name string, change func(*bag) error, o ...keepblox.Option) *sim.Task {
	call := b.try(name, 1, func(ctx context.Context) error { return b.guilds.Update(ctx, "owls", change, o...) })
	b.g.Run(time.Millisecond)
	return call
}

func (b *busy) add(name string, o ...keepblox.Option) *sim.Task {
	return b.join(name, effect(name), o...)
}

// strike is a fault at the write that follows the first.
func (b *busy) strike(effect sim.Effect, delay time.Duration) *sim.Rule {
	return b.g.Inject(sim.Fault{Server: b.Name(), Op: sim.Put, Key: "owls", Effect: effect, Delay: delay, Times: 1})
}

func (g *game) countUpdates() *int {
	count := new(int)
	g.OnCommit(func(c sim.Commit) {
		if c.Cause == "update" {
			*count++
		}
	})
	return count
}

// unless refuses an update of a document that has an effect.
func unless(name string, change func(*bag) error) func(*bag) error {
	return func(d *bag) error {
		if slices.Contains(d.Effects, name) {
			return errNo
		}
		return change(d)
	}
}

func TestWaitingUpdatesShareOneCommitInOrderOfArrival(t *testing.T) {
	play(t, func(g *game) {
		commits := g.countUpdates()
		a := g.start("A").busy()
		want, calls := []string{"first"}, []*sim.Task{a.first}
		for i := range 300 {
			want, calls = append(want, fmt.Sprint(i)), append(calls, a.add(fmt.Sprint(i)))
		}
		g.done(calls...)
		g.list("the effects", a.read("owls").Effects, want...)
		equal(g, "the commits of one update, 256 and the rest", *commits, 3)
	})
}

func TestAnUpdateThatFailsAmongOthersIsUndoneAlone(t *testing.T) {
	play(t, func(g *game) {
		g.own(guilds, "owls", "gem")
		commits := g.countUpdates()
		a := g.start("A").busy()
		var good, bad []*sim.Task
		for i, s := range spoilers {
			id := keepblox.WithID(fmt.Sprint(i))
			bad, good = append(bad, a.join("spoiled", s.spoil, id)), append(good, a.add(fmt.Sprint(i), id))
		}
		reentrant := a.join("reentrant", func(*bag) error {
			return a.guilds.Update(context.Background(), "owls", effect("inner"))
		})
		g.done(good...)
		for i, s := range spoilers {
			g.refused(bad[i].Wait(), s.want)
		}
		g.refused(reentrant.Wait(), keepblox.ErrReentrant)
		g.list("the effects", a.read("owls").Effects, "first", "0", "1", "2", "3")
		equal(g, "the note", a.read("owls").Note, "")
		equal(g, "the commits", *commits, 2)
		g.audit()
	})
}

func TestAnUpdateThatIsTooLargeOnlyWhenCompressedIsUndoneAlone(t *testing.T) {
	t.Parallel()
	g := onSQLite(t)
	g.tune = func(o *options) { o.CompressAbove = 1000 }
	noise, random := make([]byte, 4_150_000), rand.New(rand.NewPCG(1, 2))
	for i := range noise {
		noise[i] = byte('#' + random.IntN(91))
		if slices.Contains([]byte(`\<>&`), noise[i]) {
			noise[i] = ' '
		}
	}
	a := g.start("A").busy()
	before := a.add("before")
	large := a.join("large", func(d *bag) error { d.Note = string(noise); return nil })
	g.done(before, a.add("after"))
	g.refused(large.Wait(), keepblox.ErrTooLarge)
	g.list("the effects", a.read("owls").Effects, "first", "before", "after")
}

func TestUpdatesThatShareACommitShareNoMemory(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A").busy()
		own := []string{"gem"}
		g.done(
			a.join("put", func(d *bag) error { d.Items = own; return nil }),
			a.join("polish", func(d *bag) error { d.Items[0] += "+"; return nil }),
		)
		g.list("the items", a.read("owls").Items, "gem+")
		g.list("the caller's own list", own, "gem")
	})
}

func TestARefusalWaitsForTheUpdateThatItRestsOn(t *testing.T) {
	play(t, func(g *game) {
		a, b := g.start("A").busy(), g.start("B")
		held := a.strike(sim.Hold, 15*time.Second)
		winner := a.join("winner", unless("other", effect("winner")))
		loser := a.join("loser", unless("winner", effect("loser")))
		g.reach(held)
		g.done(b.update("owls", "other"))
		g.refused(winner.Wait(), errNo)
		g.done(loser)
		g.audit()
	})
}

func TestARefusalNeverRestsOnAReadFromBeforeItsCall(t *testing.T) {
	play(t, func(g *game) {
		a, b := g.start("A").busy(), g.start("B")
		read := g.Inject(sim.Fault{
			Server: "A", Op: sim.Get, Key: "owls", Effect: sim.HoldAfter, Delay: 15 * time.Second, Times: 1,
		})
		early := a.join("early", func(*bag) error { return errNo })
		g.reach(read)
		g.Run(g.soon)
		g.ok(b.Do(func(ctx context.Context) error { return b.guilds.Update(ctx, "owls", gift{Coins: 5}.apply) }))
		g.done(a.join("spend", gift{Name: "spend", Coins: -5}.apply))
		g.refused(early.Wait(), errNo)
	})
}

func TestIDsInOneCommitTakeEffectOnceHoweverOld(t *testing.T) {
	play(t, func(g *game) {
		n := g.start("A")
		for round := range 2 {
			var calls []*sim.Task
			for i := range 150 {
				id := keepblox.WithID(fmt.Sprint(i))
				calls = append(calls, n.update("owls", fmt.Sprint(i), id), n.update("owls", fmt.Sprint(i), id))
			}
			g.done(append(calls, n.update("owls", fmt.Sprint("plain ", round)))...)
			g.done(n.update("owls", fmt.Sprint("last ", round)))
			g.holds(guilds, "owls", `"archived"`, true)
		}
		equal(g, "the effects", len(n.read("owls").Effects), 154)
		g.audit()
	})
}

func TestWhereCallsAreRationedACommitTakesFewIDs(t *testing.T) {
	playWhere(t, isRoblox, func(g *game) {
		commits := g.countUpdates()
		a := g.start("A").busy()
		var calls []*sim.Task
		for i := range 17 {
			calls = append(calls, a.add(fmt.Sprint(i), keepblox.WithID(fmt.Sprint(i))))
		}
		g.done(calls...)
		equal(g, "the commits of one update, 16 and one", *commits, 3)
	})
}

func TestAWriteOfSeveralUpdatesIsRepeatedAsItWas(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A").busy()
		a.strike(sim.LandLate, 30*time.Second)
		runs := 0
		g.done(a.add("steady"), a.join("fickle", func(d *bag) error { runs++; return effect("fickle")(d) }))
		equal(g, "the runs of a callback", runs, 1)
		g.audit()
	})
}

func TestOnceAWritesMarkIsGoneOnlyUpdatesWithoutIDsAreUnknown(t *testing.T) {
	for _, fault := range []sim.Effect{sim.Fail, sim.LoseAnswer, sim.Hold} {
		t.Run(fault.String(), func(t *testing.T) {
			playWhere(t, isDatabase, func(g *game) {
				a, b := g.start("A").busy(), g.start("B")
				struck := a.strike(fault, 15*time.Second)
				plain, withID := a.add("plain"), a.add("with id", once)
				refused := a.join("refused", unless("first", effect("refused")))
				g.reach(struck)
				g.Inject(sim.Fault{
					Server: "A", Op: sim.Get, Key: "owls", Effect: sim.Hold, Delay: 15 * time.Second, Times: 1,
				})
				for i := range 110 {
					g.done(b.update("owls", fmt.Sprint(i)))
				}
				if fault == sim.Hold { // the write conflicts, and no answer is lost
					g.done(plain)
				} else {
					g.unknown(plain.Wait())
				}
				g.done(withID)
				g.refused(refused.Wait(), errNo)
				g.audit()
			})
		})
	}
}

func TestOnlyTheUpdatesInAFailedWriteAreUnknown(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A").busy()
		lost := a.strike(sim.LoseAnswer, 0)
		applied, twin := a.add("applied", once), a.add("applied", once)
		refused := a.join("refused", unless("applied", effect("refused")))
		g.reach(lost)
		denied := g.Inject(sim.Fault{Server: "A", Op: sim.Get, Key: "owls", Err: errors.ErrUnsupported})
		g.unknown(applied.Wait())
		g.unknown(twin.Wait())
		g.refused(refused.Wait(), errors.ErrUnsupported)
		denied.Clear()
		g.audit()
	})
}

func TestACallerThatLeavesFailsNobodyElse(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A").busy()
		held := a.strike(sim.Hold, 5*time.Second)
		queued := a.join("queued", func(*bag) error { t.Error("a callback ran after its call"); return nil })
		applied, sent := a.add("applied"), a.add("sent")
		stays := a.join("stays", func(d *bag) error {
			applied.Cancel()
			a.Sleep(time.Millisecond)
			return effect("stays")(d)
		})
		queued.Cancel()
		g.refused(queued.Wait(), context.Canceled)
		g.refused(applied.Wait(), context.Canceled)
		g.reach(held)
		sent.Cancel()
		g.unknown(sent.Wait())
		equal(g, "the write has ended", stays.Done(), false)
		g.done(stays)
		g.list("the effects", a.read("owls").Effects, "first", "sent", "stays")
	})
}

func TestAWithdrawalArrivesThoughItsCallerLeavesAndItsServerDies(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		g.start("B")
		a := g.start("A").busy()
		silent := a.strike(sim.HangAfter, 0)
		withdrawal := a.withdraw("owls", "gift", "bo")
		a.add("stays")
		g.reach(silent)
		withdrawal.Cancel()
		g.Run(3 * g.beat)
		a.Crash()
		g.arrives("bo", "gift")
		g.audit()
	})
}

func TestAnIDWhoseMarkIsGoneIsUnknownUntilItsRecordIsConfirmed(t *testing.T) {
	playWhere(t, hasStandby, func(g *game) {
		a, b := g.start("A").busy(), g.start("B")
		lost := a.strike(sim.LoseAnswer, 0)
		withID := a.add("with id", once)
		g.reach(lost)
		g.Inject(sim.Fault{Server: "A", Op: sim.Get, Key: "owls", Effect: sim.Hold, Delay: 15 * time.Second, Times: 1})
		for i := range 110 {
			g.done(b.update("owls", fmt.Sprint(i)))
		}
		confirmation := g.Inject(sim.Fault{Server: "A", Op: sim.Delete, Effect: sim.Hang, Times: 1})
		g.reach(confirmation)
		withID.Cancel()
		g.unknown(withID.Wait())
	})
}

func TestAStuckUpdateIsReportedAndItsCommitGoesOnWithoutIt(t *testing.T) {
	play(t, func(g *game) {
		a, stuck := g.start("A").busy(), true
		before := a.add("before")
		slow := a.join("slow", func(d *bag) error {
			err := effect("slow")(d)
			hang(a.node, &stuck)
			return err
		})
		g.done(before, a.add("after"))
		g.done(a.update("owls", "later"))
		g.Run(10 * time.Second)
		equal(g, "the reports", a.reports("stuck"), 1)
		stuck = false
		g.done(slow)
		g.list("the effects", a.read("owls").Effects, "first", "before", "after", "later", "slow")
	})
}

func TestAStuckUpdateThatCameAloneHoldsUpNobodyForEver(t *testing.T) {
	play(t, func(g *game) {
		a, stuck := &busy{node: g.start("A")}, true
		slow := a.join("slow", func(d *bag) error { hang(a.node, &stuck); return effect("slow")(d) })
		g.done(a.add("one"), a.add("two"))
		later := a.update("owls", "later")
		g.Run(5 * time.Second)
		equal(g, "whether a later update is done", later.Done(), true)
		stuck = false
		g.done(slow)
		g.audit()
	})
}

func TestTheQueueOfADocumentIsBounded(t *testing.T) {
	t.Parallel()
	g := onSQLite(t)
	a := g.start("A").busy()
	calls := make([]*sim.Task, 10_000)
	for i := range calls {
		calls[i] = a.Go(func(ctx context.Context) error {
			return a.guilds.Update(ctx, "owls", func(d *bag) error { d.Coins++; return nil })
		})
	}
	g.Run(time.Millisecond)
	g.refused(a.add("one too many").Wait(), keepblox.ErrBusy)
	g.done(calls...)
	equal(g, "the coins", a.read("owls").Coins, 10_000)
}

func TestAShutdownStoresTheUpdatesThatWaitAndWatchersSeeThem(t *testing.T) {
	play(t, func(g *game) {
		var seen []string
		_, err := g.start("B").watch("owls", func(d bag) { seen = d.Effects })
		g.ok(err)
		a := g.start("A").busy()
		one, two := a.add("one"), a.add("two")
		a.must(a.KeepBlox().Shutdown)
		g.done(one, two)
		g.Run(g.soon)
		g.list("what the watcher saw", seen, "first", "one", "two")
	})
}

func TestAFaultAtAnyCallOfASharedCommitAppliesEachUpdateOnce(t *testing.T) {
	atFault := map[string]func(calls []*sim.Task, b *node){
		"nothing else happens":  nil,
		"some callers leave":    func(calls []*sim.Task, _ *node) { calls[0].Cancel(); calls[1].Cancel() },
		"another server writes": func(_ []*sim.Task, b *node) { b.update("owls", "with id", once) },
		"all callers leave": func(calls []*sim.Task, _ *node) {
			for _, call := range calls {
				call.Cancel()
			}
		},
	}
	for name, then := range atFault {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachWorld(t, anyModel, func(t *testing.T, o sim.Options) {
				sim.Sweep(t, o, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
					sweepSharedCommit(gameIn(t, w), then, arm)
				})
			})
		})
	}
}

func sweepSharedCommit(g *game, atFault func([]*sim.Task, *node), arm func(sim.Fault) *sim.Rule) {
	g.own(guilds, "owls", "gem")
	g.own(players, "ada", "owl")
	a, b := g.start("A").busy(), g.start("B")
	calls := []*sim.Task{
		a.withdraw("owls", "gift", "ada"), a.add("leaves"), a.add("plain"),
		a.add("with id", once), a.add("with id", once),
	}
	spoiled := a.join("spoiled", spoilers[0].spoil)
	fault := sim.Fault{Server: "A", Op: sim.DataStore, Delay: 3 * g.beat}
	if atFault != nil {
		fault.Then = func() { atFault(calls, b) }
	}
	rule := arm(fault)
	for _, call := range calls {
		if err := call.Wait(); !a.Crashed() && !errors.Is(err, context.Canceled) {
			g.ok(err) // one fault alone is no reason to fail
		}
	}
	if err := spoiled.Wait(); !a.Crashed() {
		g.refused(err, errNo)
	}
	rule.Clear()
	g.done(b.update("owls", "with id", once))
	g.audit()
}
