package economy

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

// post is a transfer whose one effect is on whoever ends up with the gift.
func (n *node) post(p *profile, name, key string) *sim.Task {
	return n.try(name, 1, func(ctx context.Context) error { return p.Transfer(ctx, postAll(name, players, key)) })
}

// arrives waits, with no session of the sender's, until a key has been sent a gift.
func (g *game) arrives(key, name string) {
	g.t.Helper()
	g.until(name+" reached "+key, func() bool { return strings.Contains(g.Stored(players, key).Raw, `"`+name+`"`) })
}

func TestATransferStoresItsDebitAndItsMessagesInOneWrite(t *testing.T) {
	play(t, func(g *game) {
		var senders []string
		g.tune = func(o *options) {
			o.OnMessage = func(d *bag, m keepblox.Message) error {
				senders = append(senders, fmt.Sprint(m.FromStore, "/", m.FromKey, " ", m.Returned, " ", m.ID != ""))
				return receive(d, m)
			}
		}
		a, ada, bo := g.traders()
		var writes []sim.Commit
		g.OnCommit(func(c sim.Commit) { writes = append(writes, c) })
		g.done(a.post(ada, "gift", "bo"))
		first := writes[0]
		if first.Key.Name != "ada" || strings.Contains(first.After.Data, "owl") ||
			!strings.Contains(first.After.Raw, "owl") {
			g.t.Errorf("the first write, to %v, is not the debit with its message: %s", first.Key, first.After.Raw)
		}
		g.holds(players, "bo", "owl", true)
		g.Run(g.soon)
		g.list("bo's items", a.data(bo).Items, "axe", "owl")
		g.list("senders", senders, "Players/ada false true")
		a.must(ada.Release)
		g.holds(players, "ada", "owl", false)
	})
}

func TestATransferReachesManyKeysInAnyStoreAndItsOwnSender(t *testing.T) {
	play(t, func(g *game) {
		a, ada, _ := g.traders()
		g.start("B").load("far")
		g.done(a.try("prizes", 45, func(ctx context.Context) error {
			return ada.Transfer(ctx, func(_ *bag, out keepblox.Outbox) error {
				prize := gift{Name: "prizes"}
				for _, key := range []string{"ada", "bo", "far"} {
					out.Send(a.players, key, prize)
				}
				for i := range 40 {
					out.Send(a.players, fmt.Sprint("new", i), prize)
				}
				out.Send(a.stalls, "ada", prize)
				out.Send(a.guilds, "owls", prize)
				return nil
			})
		}))
		a.Crash()
		g.audit()
	})
}

func TestATransferArrivesThoughItsServerDiesAndItsSenderNeverReturns(t *testing.T) {
	t.Parallel()
	eachWorld(t, anyModel, func(t *testing.T, o sim.Options) {
		for _, from := range []string{players, guilds} {
			sim.Sweep(t, o, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
				g := gameIn(t, w)
				g.own(from, "giver", "owl")
				a := g.start("A")
				g.start("B")
				start := func() *sim.Task { return a.withdraw("giver", "gift", "bo") }
				if from == players {
					giver := a.load("giver") // no beat has listed it yet
					start = func() *sim.Task { return a.give(giver, "gift", players, "bo") }
				}
				rule := arm(sim.Fault{Server: "A", Op: sim.DataStore})
				_ = start().Wait() // the ledger has the result
				rule.Clear()
				a.Crash()
				if len(g.stored(from, "giver").Items) == 0 {
					g.arrives("bo", "gift")
					g.until("the outbox was cleared", func() bool {
						return !strings.Contains(g.Stored(from, "giver").Raw, "owl")
					})
				}
				g.audit()
			}, sim.CrashAfter)
		}
	})
}

func TestATransferArrivesAfterItsSenderLeftOrItsServerShutDown(t *testing.T) {
	for _, shutDown := range []bool{false, true} {
		t.Run(fmt.Sprint("shut down ", shutDown), func(t *testing.T) {
			play(t, func(g *game) {
				a, ada, _ := g.traders()
				g.start("B")
				outage := g.Inject(sim.Fault{Op: sim.Put, Key: "cy"})
				g.done(a.post(ada, "gift", "cy"))
				a.must(ada.Release)
				if shutDown {
					_ = a.Do(a.KeepBlox().Shutdown) // it may name the delivery
					a.Crash()
				}
				outage.Clear()
				g.arrives("cy", "gift")
				g.until("the outbox was cleared", func() bool {
					return !strings.Contains(g.Stored(players, "ada").Raw, "owl")
				})
				g.audit()
			})
		})
	}
}

func TestATransferThatReachedOnlyASnapshotIsDeliveredByTheRescue(t *testing.T) {
	play(t, func(g *game) {
		a, ada, _ := g.traders()
		g.start("B")
		a.unsavable()
		a.give(ada, "gift", players, "cy")
		g.Run(g.beat)
		a.snapshotted("ada", "gift")
		g.holds(players, "cy", "gift", false) // nothing leaves before its debit is stored
		a.Crash()
		g.arrives("cy", "gift")
		g.audit()
	})
}

func TestATransferArrivesWhenAnEditTakesItsSenderFromAFrozenServer(t *testing.T) {
	playWithoutLocks(t, false, func(g *game) {
		a, ada, _ := g.traders()
		b := g.start("B")
		outage := a.unsavable()
		a.give(ada, "gift", players, "cy")
		g.Run(g.beat)
		a.snapshotted("ada", "gift")
		a.Pause()
		g.Run(90 * time.Second)
		g.done(b.edit("ada", "edit"))
		outage.Clear()
		a.Resume() // it finds the key lost, and no rescue will ever come
		g.arrives("cy", "gift")
		g.audit()
	})
}

func TestATransferArrivesWhenItsSendersNextLoadFails(t *testing.T) {
	play(t, func(g *game) {
		a, ada, _ := g.traders()
		g.Inject(sim.Fault{Server: "A", Op: sim.Put, Key: "cy", Effect: sim.Crash})
		equal(g, "the result", a.give(ada, "gift", players, "cy").Wait(), sim.ErrCrashed)
		g.tune = func(o *options) {
			o.Validate = func(d *bag) error {
				if len(d.Effects) > 0 {
					return errNo
				}
				return nil
			}
		}
		b := g.start("B")
		_, err := sim.Load(b.Server, b.players, "ada")
		g.refused(err, keepblox.ErrSchema)
		g.arrives("cy", "gift")
	})
}

func TestAVeryLateRetryOfADeliveryIsHarmless(t *testing.T) {
	playWithoutLocks(t, true, func(g *game) {
		a, ada, _ := g.traders()
		b := g.start("B")
		g.Run(g.beat)
		reading := g.Inject(sim.Fault{Server: "A", Op: sim.Get, Key: "cy", Effect: sim.Fail, Times: 1})
		a.post(ada, "gift", "cy")
		g.reach(reading)
		a.Pause()
		g.arrives("cy", "gift")
		parcel := g.Stored(players, "cy").Raw
		parcel = parcel[strings.Index(parcel, `"id":"`)+6:][:36]
		b.load("cy")
		for i := range 140 {
			g.done(b.send("cy", fmt.Sprint("m", i), keepblox.WithID(fmt.Sprint(i))))
		}
		g.holds(players, "cy", parcel, false)
		a.Resume()
		g.Run(3 * g.beat)
		g.audit()
	})
}

func TestATransferThatCannotBeDeliveredComesBack(t *testing.T) {
	play(t, func(g *game) {
		a, ada, _ := g.traders()
		g.fill("full", 1000)
		g.Plant(players, "junk", foreign)
		for _, key := range []string{"full", "junk"} {
			g.done(a.post(ada, "to "+key, key))
			g.Run(g.soon)
			g.list("items", a.data(ada).Items, "owl")
		}
		g.list("returned", a.data(ada).Returned, "to full", "to junk")
		equal(g, "the foreign value", g.Stored(players, "junk").Raw, foreign)
		g.audit()
	})
}

func TestATransferComesBackEvenToAFullQueue(t *testing.T) {
	play(t, func(g *game) {
		g.tune = func(o *options) { o.OnMessage = nil }
		g.fill("ada", 1000)
		g.Plant(players, "junk", foreign)
		a := g.start("A")
		g.done(a.post(a.load("ada"), "gift", "junk"))
		g.holds(players, "ada", `"returned":true`, true)
		g.tune = func(*options) {}
		g.audit()
	})
}

// stuff fills a key's queue with one large message.
func (g *game) stuff(key string) {
	size := 1 << 20
	if limit := g.Model().Traits.ValueBytes; limit > 0 {
		size = min(size, limit-4<<10)
	}
	g.Plant(players, key, record("{}", fmt.Sprintf(`{"Name":"stuffing","Note":%q}`, strings.Repeat("x", size))))
	g.ok(g.ledger.Try("stuffing", 1, func() error { return nil }))
}

func TestATransferThatCameBackIsNeverAlsoDelivered(t *testing.T) {
	t.Parallel()
	eachWorld(t, anyModel, func(t *testing.T, o sim.Options) {
		o.Model.Traits.RescueEvery = 0
		o.Model.Traits.ValueBytes = 64 << 10 // such a record is far cheaper to fill than a queue
		cameBack := 0
		sim.Sweep(t, o, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
			g := gameIn(t, w)
			a, ada, _ := g.traders()
			b := g.start("B")
			g.stuff("full")
			rule := arm(sim.Fault{Server: "A", Op: sim.DataStore, Delay: g.beat})
			a.post(ada, "gift", "full")
			g.Run(2 * g.soon)
			rule.Clear()
			b.load("full") // there is room by the time that anyone tries again
			g.Run(g.soon)
			b.load("ada", keepblox.Steal())
			g.audit()
			cameBack += len(g.start("C").peek("ada").Returned)
		}, sim.CrashAfter, sim.Hold)
		if cameBack == 0 {
			t.Error("the transfer never came back")
		}
	})
}

func TestTwoServersDeliveringOneTransferAgreeOnWhereItGoes(t *testing.T) {
	t.Parallel()
	eachWorld(t, anyModel, func(t *testing.T, o sim.Options) {
		o.Model.Traits.RescueEvery = 0
		// The first finds room and stalls at each of its calls in turn; the second finds none.
		sim.Sweep(t, o, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
			g := gameIn(t, w)
			a, ada, _ := g.traders()
			b := g.start("B")
			g.Plant(players, "cy", record("{}"))
			rule := arm(sim.Fault{Server: "A", Op: sim.DataStore, Delay: 4 * g.beat})
			a.post(ada, "gift", "cy")
			g.Run(g.soon)
			rule.Clear()
			if !strings.Contains(g.Stored(players, "cy").Raw, "gift") {
				g.stuff("cy")
			}
			b.load("ada", keepblox.Steal())
			g.Run(2 * g.soon)
			b.load("cy")
			g.Settle()
			g.audit()
		}, sim.Hold, sim.HoldAfter)
	})
}

func TestATransferThatFailsSendsNothing(t *testing.T) {
	play(t, func(g *game) {
		a, ada, _ := g.traders()
		g.own(guilds, "owls", "gem")
		refuse := func(want error, change func(*bag, keepblox.Outbox) error) {
			g.t.Helper()
			all := func(d *bag, out keepblox.Outbox) error {
				g.ok(giveAll("bad", players, "cy")(d, out))
				return change(d, out)
			}
			g.refused(a.Do(func(ctx context.Context) error { return ada.Transfer(ctx, all) }), want)
			g.refused(a.Do(func(ctx context.Context) error { return a.guilds.Transfer(ctx, "owls", all) }), want)
		}
		sending := func(times int, store, key string, body any) func(*bag, keepblox.Outbox) error {
			return func(_ *bag, out keepblox.Outbox) error {
				for range times {
					out.Send(keepblox.StoreName(store), key, body)
				}
				return nil
			}
		}
		writes := a.Usage().Writes
		for _, s := range spoilers {
			refuse(s.want, func(d *bag, _ keepblox.Outbox) error { return s.spoil(d) })
		}
		for _, bad := range badBodies {
			refuse(bad.want, sending(1, players, "bo", bad.body))
		}
		for _, name := range badNames {
			refuse(keepblox.ErrInvalid, sending(1, players, name, gift{}))
			refuse(keepblox.ErrInvalid, sending(1, name, "bo", gift{}))
		}
		refuse(keepblox.ErrInvalid, sending(1, trades, "bo", gift{}))
		refuse(keepblox.ErrTooLarge, sending(1000, players, "bo", gift{}))
		refuse(keepblox.ErrTooLarge, sending(18, players, "bo", strings.Repeat("x", 60<<10)))
		equal(g, "writes", a.Usage().Writes, writes)
		g.audit()
	})
}

func TestUndeliveredMailIsBounded(t *testing.T) {
	play(t, func(g *game) {
		a, ada, _ := g.traders()
		g.Inject(sim.Fault{Op: sim.Get, Key: "cy", Effect: sim.Hang})
		transfer := func(ctx context.Context) error {
			return ada.Transfer(ctx, func(_ *bag, out keepblox.Outbox) error {
				for range 10 {
					out.Send(a.players, "cy", strings.Repeat("x", 60<<10))
				}
				return nil
			})
		}
		a.Go(transfer)
		g.Run(g.soon)
		g.refused(a.Do(transfer), keepblox.ErrBusy)
	})
}

func TestATransferIsRefusedWhileACrashCouldStrandIt(t *testing.T) {
	playWhere(t, isRoblox, func(g *game) {
		g.Outage(sim.BeatStore)
		a, ada, _ := g.traders()
		g.refused(a.give(ada, "gift", players, "bo").Wait(), keepblox.ErrTimeout)
		g.audit()
	})
}

func TestATransferThatWouldOverfillTheRecordIsRefusedAndSavesGoOn(t *testing.T) {
	playWhere(t, isRoblox, func(g *game) {
		g.Plant(players, "ada", record(fmt.Sprintf(`{"Note":%q}`, oversize[100<<10:])))
		a := g.start("A")
		ada := a.load("ada")
		g.Run(time.Minute) // the key's allowance of bytes
		g.refused(a.Do(func(ctx context.Context) error {
			return ada.Transfer(ctx, func(_ *bag, out keepblox.Outbox) error {
				for range 2 {
					out.Send(a.players, "bo", gift{Note: oversize[:60<<10]})
				}
				return nil
			})
		}), keepblox.ErrTooLarge)
		g.done(a.buy(ada, "order"))
	})
}

func TestADeliveryThatWinsTheRaceWithItsRefusalDoesNotAlsoComeBack(t *testing.T) {
	play(t, func(g *game) {
		a, ada, _ := g.traders()
		b := g.start("B")
		g.stuff("cy")
		g.Run(2 * g.beat)
		a.Partition(sim.Messaging | sim.BeatStore) // it must not learn that it has lost ada
		hold := func(server, key, cause string, beats time.Duration) *sim.Rule {
			return g.Inject(sim.Fault{
				Server: server, Op: sim.Put, Key: key, Cause: cause, Effect: sim.Hold, Delay: beats * g.beat, Times: 1,
			})
		}
		refusal, fence, delivery := hold("A", "", "archive", 2), hold("A", "cy", "mail", 4), hold("B", "cy", "mail", 4)
		a.post(ada, "gift", "cy")
		g.reach(refusal)
		b.must(b.load("cy").Release)
		b.load("ada", keepblox.Steal())
		g.reach(delivery)
		g.reach(fence)
		g.Run(6 * g.beat)
		g.holds(players, "cy", "owl", true)
		g.audit()
	})
}

func TestNothingIsDeliveredBeforeItsDebitIsStored(t *testing.T) {
	play(t, func(g *game) {
		a, ada, _ := g.traders()
		g.Run(g.beat)
		g.Inject(sim.Fault{Server: "A", Op: sim.Beat})
		first := g.Inject(sim.Fault{Op: sim.Put, Key: "ada", Effect: sim.Hold, Delay: g.soon / 4, Times: 1})
		g.Inject(sim.Fault{Op: sim.Put, Key: "ada"})
		a.post(ada, "first", "bo")
		g.reach(first)
		a.give(ada, "gift", players, "cy")
		g.Run(g.soon)
		g.list("live", a.data(ada).Effects, "gift")
		g.list("keys", g.keys(players), "ada", "bo")
		a.Crash()
		g.audit()
	})
}

func TestATransferThatTheBackEndRefusesBothWaysStaysInTheRecord(t *testing.T) {
	play(t, func(g *game) {
		a, ada, _ := g.traders()
		g.Inject(sim.Fault{Op: sim.Put, Cause: "mail", Err: services.ErrRefused})
		g.done(a.post(ada, "gift", "cy"))
		g.Run(g.soon)
		a.must(ada.Release)
		g.holds(players, "ada", "owl", true)
		equal(g, "it is reported", a.reports("transfer") > 0, true)
		g.audit()
	})
}

func TestALateDeliveryDoesNotRepeatATransferToAKeyThatWasErased(t *testing.T) {
	play(t, func(g *game) {
		a, b := g.start("A"), g.start("B")
		ada := a.load("ada")
		stalled := g.Inject(sim.Fault{Server: "A", Op: sim.Get, Key: "bo"})
		a.give(ada, "gift", players, "bo")
		g.reach(stalled)
		again := b.load("ada", keepblox.Steal())
		g.until("the new holder has delivered it", func() bool { return g.Stored(players, "bo").Raw != "" })
		g.Run(g.soon)
		b.must(again.Release)
		g.remove(players, "bo")
		stalled.Clear()
		g.Run(time.Minute)
		equal(g, "the erased key", g.Stored(players, "bo").Raw, "")
	})
}
