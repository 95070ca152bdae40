package economy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

type party = keepblox.Party[bag]

// parties names players, and documents by keys that start with #.
func (n *node) parties(keys ...string) (all []*party) {
	for _, key := range keys {
		if name, isDocument := strings.CutPrefix(key, "#"); isDocument {
			all = append(all, n.guilds.Party(name))
		} else {
			all = append(all, n.players.Party(key))
		}
	}
	return all
}

func transact(ctx context.Context, parties []*party, change func([]*bag) error, o ...keepblox.Option) error {
	all := make([]keepblox.AnyParty, len(parties))
	for i, p := range parties {
		all[i] = p
	}
	return keepblox.Transact(ctx, all, func() error {
		data := make([]*bag, len(parties))
		for i, p := range parties {
			data[i] = p.Data()
		}
		return change(data)
	}, o...)
}

// transact starts a transaction that the ledger does not follow.
func (n *node) transact(parties []*party, change func([]*bag) error, o ...keepblox.Option) *sim.Task {
	return n.Go(func(ctx context.Context) error { return transact(ctx, parties, change, o...) })
}

// rotate passes every key's items to the next.
func (n *node) rotate(name string, keys []string, o ...keepblox.Option) *sim.Task {
	return n.try(name, len(keys), func(ctx context.Context) error {
		return transact(ctx, n.parties(keys...), rotate(name), o...)
	})
}

// everyKind has ada on A, bo on B, cy offline and a guild.
var everyKind = []string{"ada", "bo", "cy", "#owls"}

type fair struct {
	a, b    *node
	ada, bo *profile
}

func (g *game) fair() fair {
	g.own(players, "ada", "owl")
	g.own(players, "bo", "axe")
	g.own(players, "cy", "cup")
	g.own(guilds, "owls", "gem")
	a, b := g.start("A"), g.start("B")
	return fair{a, b, a.load("ada"), b.load("bo")}
}

// playsOn requires that the players can change their data and store it.
func (m fair) playsOn() {
	m.a.g.t.Helper()
	m.a.change(m.ada, func(d *bag) { d.Coins++ })
	m.b.change(m.bo, func(d *bag) { d.Coins++ })
	m.a.must(m.ada.Save)
	m.b.must(m.bo.Save)
}

func (n *node) mutate(p *profile) error {
	return n.Do(func(context.Context) error { return p.Mutate(func(d *bag) { d.Coins++ }) })
}

func (g *game) awaitLoan(key string) {
	g.t.Helper()
	if !g.RunUntil(time.Minute, func() bool { return g.Stored(players, key).LentTo != "" }) {
		g.t.Fatalf("%s was never lent", key)
	}
}

func TestATransactionReachesEveryKindOfPartyAndKicksNobody(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		var changed []string
		g.tune = func(o *options) { o.OnChanged = func(key string) { changed = append(changed, key) } }
		m := g.fair()
		m.a.change(m.ada, func(d *bag) { d.Coins = 5 })
		m.b.change(m.bo, func(d *bag) { d.Coins = 7 })
		call := m.a.rotate("swap", everyKind)
		g.done(call)
		equal(g, "whether it was quick", call.Took() < g.soon, true)

		g.list("ada's", m.a.data(m.ada).Items, "gem")
		g.list("bo's", m.b.data(m.bo).Items, "owl")
		g.list("cy's", g.stored(players, "cy").Items, "axe")
		g.list("the guild's", m.b.read("owls").Items, "cup")
		equal(g, "ada's play", g.stored(players, "ada").Coins, 5)
		equal(g, "bo's play", g.stored(players, "bo").Coins, 7)
		equal(g, "bo's load count", g.Stored(players, "bo").LoadCount, 2)
		m.playsOn()
		g.list("who was told", changed, "bo")
		g.list("bo's, saved again", g.stored(players, "bo").Items, "owl")
		g.audit()
	})
}

func TestPlayAfterALoanSurvivesACrash(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		m := g.fair()
		for i := range 3 {
			m.b.change(m.bo, func(d *bag) { d.Coins++ })
			g.Run(2 * g.beat)
			g.done(m.a.rotate(fmt.Sprint("swap", i), everyKind))
		}
		m.b.change(m.bo, func(d *bag) { d.Coins++ })
		g.Run(2 * g.beat)
		m.b.Crash()
		equal(g, "coins", m.a.data(m.a.load("bo")).Coins, 4)
		g.audit()
	})
}

func TestATransactionThatFailsChangesNoPartyAndLeavesItsIDFree(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		m := g.fair()
		for _, s := range spoilers {
			for spoilt := range everyKind {
				g.refused(m.a.transact(m.a.parties(everyKind...), func(all []*bag) error {
					return errors.Join(rotate("spoilt")(all), s.spoil(all[spoilt]))
				}, once).Wait(), s.want)
			}
			m.playsOn()
		}
		g.done(m.a.rotate("swap", everyKind, once))
		g.audit()
	})
}

func TestATransactionIsRepeatedOnlyAmongTheSameKeysAndDisturbsNobody(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		m := g.fair()
		g.done(m.a.rotate("swap", everyKind, once))
		backwards := slices.Clone(everyKind)
		slices.Reverse(backwards)
		writes := m.a.Usage().Writes
		g.done(m.b.rotate("swap", backwards, once), g.start("C").rotate("swap", everyKind, once))
		equal(g, "A's writes", m.a.Usage().Writes, writes)
		for _, others := range [][]string{{"ada", "bo"}, {"cy", "#owls"}, {"bo", "#hawks"}} {
			g.refused(m.a.rotate("other", others, once).Wait(), keepblox.ErrInvalid)
		}
		m.b.must(func(ctx context.Context) error { return m.bo.Edit(ctx, effect("again"), once) })
		g.list("bo's effects", m.b.data(m.bo).Effects, "swap")
	})
}

func TestALentPlayerIsBusyUntilTheOutcomeIsKnown(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		m := g.fair()
		g.Inject(sim.Fault{Server: "A", Op: sim.Put, Cause: "trade", Effect: sim.Hold, Delay: 2 * g.beat, Times: 1})
		call := m.a.rotate("swap", []string{"ada", "bo"})
		g.awaitLoan("bo")
		g.refused(m.b.mutate(m.bo), keepblox.ErrBusy)
		g.list("meanwhile", m.b.data(m.bo).Items, "axe")
		purchase, mail := m.b.buy(m.bo, "order"), g.start("C").send("bo", "letter")
		g.done(call, purchase, mail)
		g.Run(g.soon)
		equal(g, "what came first", m.b.data(m.bo).Effects[0], "swap")
		g.audit()
	})
}

func TestAnEditReachesAPlayerElsewhereAfterTheirMailAndPlayWaitsForIt(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		m := g.fair()
		g.Inject(sim.Fault{Server: "B", Op: sim.Deliver, Effect: sim.Drop, Times: 1})
		g.done(m.a.send("bo", "order", keepblox.AsReceipt("order")))
		g.Inject(sim.Fault{Server: "A", Op: sim.Put, Cause: "edit", Effect: sim.Hold, Delay: g.soon, Times: 1})
		edit := m.a.edit("bo", "refund")
		g.awaitLoan("bo")
		g.ok(m.b.mutate(m.bo))
		g.done(edit)
		g.list("effects", m.b.data(m.bo).Effects, "order", "refund")
		equal(g, "coins", m.b.data(m.bo).Coins, 1)
		g.audit()
	})
}

func TestAHolderTakesItsKeyBackFromABorrowerThatDies(t *testing.T) {
	for _, c := range []struct {
		effect sim.Effect
		want   string
	}{{sim.Crash, "axe"}, {sim.CrashAfter, "owl"}, {sim.Hold, "axe"}} {
		t.Run(c.effect.String(), func(t *testing.T) {
			playWhere(t, isDatabase, func(g *game) {
				m := g.fair()
				commit := g.Inject(sim.Fault{
					Server: "A", Op: sim.Put, Cause: "trade", Effect: c.effect, Delay: 5 * time.Second,
				})
				m.a.rotate("swap", []string{"ada", "bo"})
				g.reach(commit)
				g.Run(g.soon)
				m.a.Crash()
				g.Run(3*time.Second + g.soon)
				g.ok(m.b.mutate(m.bo))
				g.Run(5 * time.Second)
				g.list("bo's", m.b.data(m.bo).Items, c.want)
				g.audit()
			})
		})
	}
}

func TestALoanIsNotUsedBeforeItsHolderKnowsThatItIsStored(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		m := g.fair()
		g.Inject(sim.Fault{Server: "B", Op: sim.Put, Effect: sim.LoseAnswer, Times: 1})
		outage := g.Inject(sim.Fault{Server: "B", Op: sim.DataStore, Err: services.ErrDenied})
		call := m.a.rotate("swap", everyKind)
		g.awaitLoan("bo")
		g.Run(time.Second)
		equal(g, "done", call.Done(), false)
		outage.Clear()
		g.done(call)
		m.b.must(m.bo.Save)
		g.list("bo's", m.b.data(m.bo).Items, "owl")
		g.audit()
	})
}

func TestAPartyWhoseServerIsDeadIsRecoveredFirst(t *testing.T) {
	t.Parallel()
	eachWorld(t, isDatabase, func(t *testing.T, o sim.Options) {
		o.Model.Traits.RescueEvery = 0
		g := newGame(t, o)
		m := g.fair()
		m.b.change(m.bo, func(d *bag) { d.Coins = 7 })
		g.Run(2 * g.beat)
		m.b.Crash()
		g.done(m.a.rotate("swap", everyKind))
		equal(g, "bo's play", g.stored(players, "bo").Coins, 7)
		equal(g, "bo's holder", g.Stored(players, "bo").Holder, "")
		g.audit()
	})
}

func TestASlowHolderEndsTheCallAtItsDeadlineAndHoldsUpNoOtherParty(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		m := g.fair()
		g.own(players, "di", "die")
		c := g.start("C")
		di := c.load("di")
		hang := g.Inject(sim.Fault{Server: "C", Op: sim.Put, Effect: sim.Hold, Delay: 20 * time.Second})
		call := m.a.try("swap", 5, func(ctx context.Context) error {
			ctx, cancel := m.a.WithTimeout(ctx, 10*time.Second)
			defer cancel()
			return transact(ctx, m.a.parties(append(everyKind, "di")...), rotate("swap"))
		})
		g.Run(2*time.Second + 2*g.soon)
		m.playsOn()
		other := m.a.rotate("other", everyKind)
		g.done(other)
		equal(g, "whether the other was quick", other.Took() < g.soon, true)
		g.refused(call.Wait(), keepblox.ErrTimeout)
		equal(g, "the time taken", call.Took().Round(time.Second), 10*time.Second)
		hang.Clear()
		c.must(di.Save)
		g.audit()
	})
}

func TestAPlayerWhoseWritesFailIsFrozenOnlyWhileABorrowerWaits(t *testing.T) {
	for name, c := range map[string]struct{ saving, dies bool }{
		"a save is in flight": {saving: true}, "the loan is in flight": {}, "the borrower dies": {dies: true},
	} {
		t.Run(name, func(t *testing.T) {
			playWhere(t, isDatabase, func(g *game) {
				m := g.fair()
				outage := m.b.unsavable()
				m.b.change(m.bo, func(d *bag) { d.Coins++ })
				if c.saving {
					m.b.Go(m.bo.Save)
					g.Run(g.soon)
				}
				edit := m.a.edit("bo", "refund")
				g.Run(time.Second)
				if c.dies {
					m.a.Crash()
					g.Run(3 * time.Second)
				} else {
					edit.Cancel()
					g.refused(edit.Wait(), context.Canceled)
				}
				g.Run(g.soon)
				g.ok(m.b.mutate(m.bo))
				outage.Clear()
				m.b.must(m.bo.Save)
				equal(g, "the stored play", g.stored(players, "bo").Coins, 2)
				g.audit()
			})
		})
	}
}

func TestWhateverHappensDuringALoanTheTransactionIsWhole(t *testing.T) {
	events := map[string]func(g *game, m fair){
		"a release":               func(_ *game, m fair) { m.b.Go(m.bo.Release) },
		"a hand-over":             func(g *game, _ fair) { g.start("C").load("bo") },
		"a steal":                 func(g *game, _ fair) { g.start("C").load("bo", keepblox.Steal()) },
		"the holder shuts down":   func(_ *game, m fair) { m.b.Go(m.b.KeepBlox().Shutdown) },
		"the borrower shuts down": func(_ *game, m fair) { m.a.Go(m.a.KeepBlox().Shutdown) },
		"the holder dies":         func(_ *game, m fair) { m.b.Crash() },
	}
	for name, event := range events {
		for _, effect := range []sim.Effect{sim.Hold, sim.HoldAfter, sim.LandLate} {
			for _, delay := range []time.Duration{time.Second, 5 * time.Second} {
				t.Run(fmt.Sprint(name, "/", effect, "/", delay), func(t *testing.T) {
					g := newGame(t, sim.Options{Seed: *firstSeed, Model: sim.Postgres()})
					m := g.fair()
					commit := g.Inject(sim.Fault{
						Server: "A", Op: sim.Put, Cause: "trade", Effect: effect, Delay: delay, Times: 1,
					})
					call := m.a.rotate("swap", everyKind)
					g.reach(commit)
					event(g, m)
					_ = call.Wait() // the audit judges whatever the caller was told
					g.Run(10 * time.Second)
					g.audit()
				})
			}
		}
	}
}

func TestARefusalEndsATransactionThatHasReservedItsKeys(t *testing.T) {
	g := newGame(t, sim.Options{Seed: *firstSeed, Model: sim.Postgres()})
	a, b := g.start("A"), g.start("B")
	var keys []string
	for i := range 100 {
		keys = append(keys, fmt.Sprint("p", i))
		g.own(players, keys[i], fmt.Sprint("item", i))
	}
	runs := 0
	call := a.transact(a.parties(keys...), func([]*bag) error {
		runs++
		if runs <= 3 {
			b.edit("p0", fmt.Sprint("edit", runs))
			a.Sleep(g.soon)
		}
		return errNo
	})
	g.refused(call.Wait(), errNo)
	equal(g, "the callback's runs", runs, 4)
}

func TestAFaultInAReservationOrItsRemovalLeavesTheKeyUsable(t *testing.T) {
	effects := []sim.Effect{sim.Fail, sim.LoseAnswer, sim.LandLate, sim.Hang, sim.HangAfter, sim.Hold, sim.CrashAfter}
	for _, effect := range effects {
		// The first write with the cause "reserve" makes the reservation, and the second removes it after a refusal.
		for skip, write := range []string{"reserving", "removing"} {
			t.Run(fmt.Sprint(effect, " while ", write), func(t *testing.T) {
				playWhere(t, isDatabase, func(g *game) {
					a, b := g.start("A"), g.start("B")
					g.done(b.update("owls", "first"))
					fault := g.Inject(sim.Fault{
						Op: sim.Put, Cause: "reserve", Skip: skip, Times: 1, Effect: effect, Delay: time.Second,
					})
					runs := 0
					call := a.try("swap", 1, func(ctx context.Context) error {
						return transact(ctx, a.parties("#owls"), func(all []*bag) error {
							runs++
							if runs <= 3 {
								b.update("owls", fmt.Sprint("update", runs))
								a.Sleep(g.soon)
							} else if write == "removing" {
								return errNo
							}
							return rotate("swap")(all)
						})
					})
					_ = call.Wait() // the audit compares what the call said with what is stored
					g.Run(2 * time.Second)
					equal(g, "the fault's hits", fault.Fired(), 1)
					g.done(b.update("owls", "last"))
					g.holds(guilds, "owls", `"reserved"`, false)
					g.audit()
				})
			})
		}
	}
}

func TestATransactionGoesOnWithoutMessages(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		m := g.fair()
		g.Inject(sim.Fault{Op: sim.Publish, Effect: sim.Drop})
		g.done(g.start("C").rotate("swap", everyKind))
		g.Run(3 * g.beat)
		m.playsOn()
		g.Heal()
		g.audit()
	})
}

func TestOverlappingTransactionsOnThreeServersAllFinish(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		m := g.fair()
		c := g.start("C")
		g.own(players, "di", "die")
		c.load("di")
		keys := append([]string{"di"}, everyKind...)
		var calls []*sim.Task
		for i := range 90 {
			g.Rand().Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
			some := slices.Clone(keys[:2+i%4])
			calls = append(calls, []*node{m.a, m.b, c}[i%3].rotate(fmt.Sprint("swap", i), some))
		}
		began := g.Now()
		g.done(calls...)
		// A deadlock would be broken only by a timeout of seconds.
		if took := g.Now() - began; took > 90*g.soon/2 {
			g.t.Fatalf("they took %v", took)
		}
		g.audit()
	})
}

func TestATransactionIsNotStarvedByABusyDocument(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		m := g.fair()
		busy := true
		for _, n := range []*node{m.b, g.start("C")} {
			n.Go(func(ctx context.Context) (err error) {
				for busy && err == nil {
					err = n.guilds.Update(ctx, "owls", func(d *bag) error { d.Coins++; return nil })
				}
				return err
			})
		}
		call := m.a.try("swap", 4, func(ctx context.Context) error {
			return transact(ctx, m.a.parties(everyKind...), func(all []*bag) error {
				m.a.Sleep(g.soon)
				return rotate("swap")(all)
			})
		})
		finished := g.RunUntil(2*time.Second, call.Done)
		busy = false
		equal(g, "whether it finished", finished, true)
		g.done(call)
		g.holds(guilds, "owls", `"reserved"`, false)
		g.audit()
	})
}

func TestAReservationOfADeadServerRunsOut(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		a := g.start("A")
		g.Plant(guilds, "owls", `{"GlobalUpdates":[0,[],[],[],{"writes":0,"reserved":"dead"}]}`)
		update := a.update("owls", "first")
		g.done(update)
		equal(g, "the wait", update.Took().Round(time.Second), 3*time.Second)
		g.holds(guilds, "owls", `"reserved"`, false)
	})
}

func TestMailToAPartyDoesNotMakeTheCallbackRunAgain(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		m := g.fair()
		c, runs := g.start("C"), 0
		g.done(m.a.try("swap", 3, func(ctx context.Context) error {
			return transact(ctx, m.a.parties("ada", "bo", "cy"), func(all []*bag) error {
				runs++
				for _, key := range []string{"ada", "bo", "cy"} {
					c.send(key, fmt.Sprint("to ", key, runs))
				}
				m.a.Sleep(g.soon)
				return rotate("swap")(all)
			})
		}))
		equal(g, "runs", runs, 1)
		g.audit()
	})
}

func TestARefusalRestsOnDataOfOneMoment(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		m := g.fair()
		// B gives the guild's gem to ada after A has read the guild, and before A has frozen her.
		g.Inject(sim.Fault{Server: "A", Op: sim.Get, Key: "owls", Effect: sim.HoldAfter, Delay: g.beat, Times: 1})
		var seen []string
		count := m.a.transact(m.a.parties("ada", "#owls"), func(all []*bag) error {
			seen = slices.Concat(all[0].Items, all[1].Items)
			return errNo
		})
		g.Run(g.soon)
		g.done(m.b.rotate("swap", []string{"ada", "#owls"}))
		g.refused(count.Wait(), errNo)
		g.list("what the last run saw", seen, "gem", "owl")
	})
}

func TestATransactionFollowsAPlayerWhoMoves(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		m := g.fair()
		for i := range 24 {
			to := []*node{m.a, m.b}[i%2]
			call := m.a.rotate(fmt.Sprint("swap", i), everyKind)
			g.Run(time.Duration(i) * g.soon / 100)
			bo := to.load("bo", keepblox.Reuse())
			if i%3 == 2 {
				to.must(bo.Release)
			}
			g.done(call)
		}
		g.audit()
	})
}

func TestATransactionCreatesAndDeletesDocuments(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		m := g.fair()
		all := m.a.parties("ada", "#lot", "#untouched")
		lot := all[1]
		g.done(m.a.transact(all, func(d []*bag) error {
			equal(g, "whether the lot exists", lot.Exists(), false)
			d[1].Items, d[0].Items = d[0].Items, nil
			return nil
		}))
		g.list("the lot", m.b.read("lot").Items, "owl")
		equal(g, "the other document", g.Stored(guilds, "untouched").Data, "")

		all = m.b.parties("cy", "#lot")
		lot = all[1]
		buy := func(d []*bag) error {
			if !lot.Exists() {
				return errNo
			}
			d[0].Items = append(d[0].Items, d[1].Items...)
			lot.Delete()
			return nil
		}
		g.done(m.b.transact(all, buy, once))
		g.done(m.b.transact(all, buy, once))
		g.refused(m.b.transact(all, buy).Wait(), errNo)
		equal(g, "the lot's data", g.Stored(guilds, "lot").Data, "")
		g.list("the lot", m.a.read("lot").Items)
		g.audit()
	})
}

func TestADeletedDocumentRemembersItsIDs(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A")
		g.done(a.update("owls", "founded", keepblox.WithID("found")))
		guild := a.parties("#owls")
		remove := func([]*bag) error { guild[0].Delete(); return nil }
		g.done(a.transact(guild, remove, once))
		g.done(a.update("owls", "founded", keepblox.WithID("found")))
		g.list("after the repeat", a.read("owls").Effects)
		g.done(a.update("owls", "refounded"))
		g.done(a.transact(guild, remove, once))
		g.list("after the second repeat", a.read("owls").Effects, "refounded")
	})
}

func TestEveryKindOfPartySendsMailExactlyOnce(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		m := g.fair()
		all := m.a.parties(everyKind...)
		g.done(m.a.transact(all, func(d []*bag) error {
			for i, p := range all {
				p.Outbox().Send(keepblox.StoreName(players), "di", gift{Items: d[i].Items})
				d[i].Items = nil
			}
			return nil
		}))
		g.Run(g.soon)
		got := m.b.data(m.b.load("di")).Items
		g.list("di's", slices.Sorted(slices.Values(got)), "axe", "cup", "gem", "owl")
	})
}

func TestMailFromAnOfflinePartyArrivesIfTheServerDiesAtTheCommit(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		m := g.fair()
		g.Inject(sim.Fault{Server: "A", Op: sim.Put, Cause: "trade", Effect: sim.CrashAfter})
		all := m.a.parties("cy", "#owls")
		m.a.transact(all, func(d []*bag) error { return giveAll("gift", players, "bo")(d[0], all[0].Outbox()) })
		g.until("the gift arrived", func() bool { return slices.Contains(m.b.data(m.bo).Items, "cup") })
	})
}

func TestALentKeyIsWrittenAtItsHoldersSchemaVersion(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		old := g.start("Old")
		ada := old.load("ada")
		old.change(ada, func(d *bag) { d.Coins = 3 })
		g.tune = func(o *options) { o.Migrations = []keepblox.Migration{toCents} }
		next := g.start("Next")
		next.must(func(ctx context.Context) error { return next.players.Edit(ctx, "ada", gift{Coins: 200}.apply) })
		equal(g, "coins", old.data(ada).Coins, 5)

		next.load("bo")
		g.refused(old.edit("bo", "too old").Wait(), keepblox.ErrInUse)
		g.tune = func(o *options) { o.Migrations = []keepblox.Migration{{Up: toCents.Up}} }
		g.refused(g.start("OneWay").edit("ada", "no way down").Wait(), keepblox.ErrInUse)
	})
}

func TestAHolderThatCannotLoadTheResultEndsAndLeavesItStored(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		m := g.fair()
		g.tune = func(o *options) { o.Validate = nil }
		lax := g.start("Lax")
		lax.must(func(ctx context.Context) error { return lax.players.Edit(ctx, "bo", gift{Coins: -1}.apply) })
		g.Run(g.soon)
		g.refused(m.bo.Err(), keepblox.ErrLost)
		equal(g, "reports", m.b.reports("trade"), 1)
		equal(g, "coins", g.stored(players, "bo").Coins, -1)
		equal(g, "holder", g.Stored(players, "bo").Holder, "")
	})
}

func TestAHolderWhoseDataCannotBeStoredRefusesTheLoan(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		m := g.fair()
		m.b.change(m.bo, func(d *bag) { d.Coins = -1 })
		err := m.a.rotate("swap", everyKind).Wait()
		g.refused(err, keepblox.ErrInUse)
		equal(g, "whether it says why", strings.Contains(err.Error(), errDebt.Error()), true)
		m.playsOn()
		g.audit()
	})
}

func TestAnEngineIsHeldForALoanAndOneWithoutHoldIsNotLent(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		m := g.fair()
		var items, calls []string
		engine := keepblox.Engine[bag]{
			Run:  m.b.NewThread(g.beat / 10).Run,
			Pull: func(d *bag) { d.Items = items },
			Push: func(d *bag) { items, calls = d.Items, append(calls, "push") },
			Hold: func(held bool) { calls = append(calls, fmt.Sprint(held)) },
			Stop: func(error) {},
		}
		m.b.must(func(context.Context) error { return m.bo.Attach(engine) })
		g.Run(g.beat)
		g.done(m.a.rotate("swap", everyKind))
		g.list("the engine's items", items, "owl")
		g.list("its calls", calls, "push", "true", "push", "false")

		engine.Hold = nil
		cy := m.b.load("cy")
		m.b.must(func(context.Context) error { return cy.Attach(engine) })
		g.refused(m.a.edit("cy", "refund").Wait(), keepblox.ErrInUse)
	})
}

func TestATransactionTakes256PartiesOnAnyServers(t *testing.T) {
	g := onSQLite(t)
	nodes := []*node{g.start("A"), g.start("B"), g.start("C")}
	var keys []string
	for i := range 257 {
		keys = append(keys, fmt.Sprint("p", i))
		g.own(players, keys[i], fmt.Sprint("item", i))
		if i%4 < len(nodes) {
			nodes[i%4].load(keys[i])
		}
	}
	g.refused(nodes[0].rotate("too many", keys).Wait(), keepblox.ErrInvalid)
	g.done(nodes[0].rotate("swap", keys[:256]))
	g.audit()
}

func TestATransactionRefusesBadArguments(t *testing.T) {
	g := onSQLite(t)
	m := g.fair()
	a, nothing := m.a, func([]*bag) error { return nil }
	ada := a.parties("ada")
	for _, parties := range [][]*party{
		nil, {nil}, {new(party)}, a.parties("ada", "ada"), a.parties("ada", ""), {ada[0], m.b.players.Party("bo")},
	} {
		g.refused(a.transact(parties, nothing).Wait(), keepblox.ErrInvalid)
	}
	g.refused(a.transact(ada, nothing, once, keepblox.AsReceipt("order")).Wait(), keepblox.ErrInvalid)
	g.refused(a.transact(a.parties("ada", "new"), nothing).Wait(), keepblox.ErrNotFound)
	for _, key := range []string{"ada", "bo", "cy"} {
		one := a.parties(key)
		g.refused(a.transact(one, func([]*bag) error { one[0].Delete(); return nil }).Wait(), keepblox.ErrInvalid)
	}
	unlisted := func([]*bag) error { a.players.Party("cy").Data(); return nil }
	g.refused(a.transact(ada, unlisted).Wait(), keepblox.ErrPanicked)
	save := func([]*bag) error { return m.ada.Save(context.Background()) }
	g.refused(a.transact(ada, save).Wait(), keepblox.ErrReentrant)
	g.done(a.rotate("welcome", []string{"ada", "new"}, keepblox.Create()))
	m.playsOn()
	g.audit()
}

func TestACallbackThatHangsHoldsNoPlayerForLong(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		m := g.fair()
		call := m.a.transact(m.a.parties(everyKind...), func(all []*bag) error {
			m.a.Sleep(time.Minute)
			return rotate("swap")(all)
		})
		g.Run(3*time.Second + g.soon)
		m.playsOn()
		g.done(m.a.rotate("other", everyKind))
		g.refused(call.Wait(), keepblox.ErrBusy)
		g.audit()
	})
}

func TestOnRobloxATransactionDoesWhatJournalsCan(t *testing.T) {
	playWhere(t, isRoblox, func(g *game) {
		m := g.fair()
		m.a.load("di")
		for _, keys := range [][]string{{"ada", "di"}, {"ada"}, {"cy"}, {"#owls"}} {
			g.done(m.a.rotate(fmt.Sprint(keys), keys))
		}
		for _, other := range everyKind[1:] {
			g.refused(m.a.rotate("refused", []string{"ada", other}).Wait(), errors.ErrUnsupported)
		}
		g.refused(m.a.rotate("refused", []string{"bo"}).Wait(), keepblox.ErrInUse)
		pair := m.a.parties("di", "ada")
		send := func(d []*bag) error { return giveAll("refused", players, "bo")(d[0], pair[0].Outbox()) }
		g.refused(m.a.transact(pair, send).Wait(), errors.ErrUnsupported)
		g.audit()
	})
}
