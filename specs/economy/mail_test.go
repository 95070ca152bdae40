package economy

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

func TestMailReachesAPlayerWhoNeverPlayedOnTopOfTheTemplate(t *testing.T) {
	play(t, func(g *game) {
		g.tune = func(o *options) { o.Template.Coins = 100 }
		a := g.start("A")
		g.done(a.send("ada", "first"))
		g.done(a.send("ada", "second"))
		g.refused(a.Do(func(ctx context.Context) error {
			_, err := a.players.Peek(ctx, "ada")
			return err
		}), keepblox.ErrNotFound)
		d := a.data(a.load("ada"))
		g.list("effects", d.Effects, "first", "second")
		equal(g, "coins", d.Coins, 100)
	})
}

func TestMailReachesAnOnlinePlayerAtOnceAndTellsTheGame(t *testing.T) {
	play(t, func(g *game) {
		var changed []string
		g.tune = func(o *options) { o.OnChanged = func(key string) { changed = append(changed, key) } }
		a, b := g.start("A"), g.start("B")
		ada := a.load("ada")
		a.change(ada, func(d *bag) { d.Coins++ })
		g.Run(g.beat)
		g.list("changes without mail", changed)
		g.done(b.send("ada", "far"))
		g.Run(g.soon)
		g.list("stored", g.stored(players, "ada").Effects, "far")
		g.Outage(sim.Messaging)
		g.done(a.send("ada", "near"))
		g.Run(g.soon / 4)
		g.list("live", a.data(ada).Effects, "far", "near")
		g.list("changes", changed, "ada", "ada")
		g.ok(ada.Err())
	})
}

func TestMailReachesAnOnlinePlayerWhenMessagingIsDown(t *testing.T) {
	play(t, func(g *game) {
		a, b := g.start("A"), g.start("B")
		ada := a.load("ada")
		g.Run(g.beat)
		g.Outage(sim.Messaging)
		g.done(b.send("ada", "hello"))
		g.Run(3 * g.beat)
		g.list("effects", a.data(ada).Effects, "hello")
	})
}

func TestAMessageLeavesTheQueueInTheWriteThatStoresItsEffect(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A")
		g.done(a.send("ada", "hello"))
		g.OnCommit(func(c sim.Commit) {
			if copies := strings.Count(c.After.Raw, `"hello"`); c.Key.Name == "ada" && copies != 1 {
				g.t.Errorf("a %s left the message or its effect %d times: %s", c.Cause, copies, c.After.Raw)
			}
		})
		a.load("ada")
		g.Run(g.soon)
		g.list("stored", g.stored(players, "ada").Effects, "hello")
	})
}

func TestMailIsHandledOnceThroughAFaultAtAnyCallOfTheFirstLoad(t *testing.T) {
	t.Parallel()
	eachWorld(t, anyModel, func(t *testing.T, o sim.Options) {
		sim.Sweep(t, o, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
			g := gameIn(t, w)
			a, b := g.start("A"), g.start("B")
			g.done(b.send("ada", "hello", once))
			rule := arm(sim.Fault{Server: "A", Op: sim.DataStore | sim.Beat, Delay: 3 * g.beat})
			_, _ = sim.Load(a.Server, a.players, "ada") // it may crash
			g.Run(g.beat)
			rule.Clear()
			a.Crash()
			g.done(b.send("ada", "hello", once))
			g.audit()
		})
	})
}

// unsavable makes a server's writes of profiles fail while its beats land.
func (n *node) unsavable() *sim.Rule { return n.g.Inject(sim.Fault{Server: n.Name(), Op: sim.Put}) }

// snapshotted waits for the beats to carry the player's data, and checks that they alone do.
func (n *node) snapshotted(key string, effects ...string) {
	n.g.t.Helper()
	n.g.Run(3 * n.g.beat)
	n.g.list("crash-safe", n.peek(key).Effects, effects...)
	n.g.list("stored", n.g.stored(players, key).Effects)
}

func TestAMessageHandledIntoASnapshotIsNotHandledAgain(t *testing.T) {
	play(t, func(g *game) {
		a, b := g.start("A"), g.start("B")
		a.load("ada")
		a.unsavable()
		g.done(b.send("ada", "hello"))
		a.snapshotted("ada", "hello")
		a.Crash()
		g.audit()
	})
}

func TestAMessageWhoseEffectWasNeverStoredIsHandledAgain(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A")
		g.done(a.send("ada", "hello"))
		g.Inject(sim.Fault{Op: sim.Put, Cause: "save", Effect: sim.Crash, Times: 1})
		_, _ = sim.Load(a.Server, a.players, "ada") // it may crash
		g.until("A crashed", a.Crashed)
		g.list("stored", g.stored(players, "ada").Effects)
		g.audit()
	})
}

func TestMailDuringHandOversIsHandledOnceAndInOrder(t *testing.T) {
	play(t, func(g *game) {
		nodes, c := []*node{g.start("A"), g.start("B")}, g.start("C")
		var want []string
		for i := range 12 {
			want = append(want, fmt.Sprint("m", i))
			sent := c.send("ada", want[i])
			nodes[i%2].load("ada")
			g.done(sent)
		}
		g.Run(2 * g.soon)
		g.list("effects", g.stored(players, "ada").Effects, want...)
	})
}

func TestARepeatedSendIsHarmlessHoweverLate(t *testing.T) {
	play(t, func(g *game) {
		a, b := g.start("A"), g.start("B")
		g.done(a.send("ada", "first", once), b.send("ada", "first", once))
		a.load("ada")
		for i := range 160 {
			name := fmt.Sprint("m", i)
			g.done(b.send("ada", name, keepblox.WithID(name)))
		}
		g.holds(players, "ada", "#call:call", false) // it has left the record
		g.done(a.send("ada", "first", once), a.send("ada", "m159", keepblox.WithID("m159")))
		g.done(a.send("bo", "another key's", once))
		g.audit()
	})
}

func TestSendsWithoutAnIDAreEachDelivered(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A")
		g.done(a.send("ada", "same"), a.send("ada", "same"))
		g.list("effects", a.data(a.load("ada")).Effects, "same", "same")
	})
}

// fill gives a key a queue of this many messages, which the ledger expects.
func (g *game) fill(key string, count int) {
	letters := make([]string, count)
	for i := range letters {
		name := fmt.Sprint(key, i)
		letters[i] = fmt.Sprintf(`{"Name":%q}`, name)
		g.ok(g.ledger.Try(name, 1, func() error { return nil }))
	}
	g.Plant(players, key, record("{}", letters...))
}

func TestAFullQueueRefusesAndDropsNothing(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A")
		g.fill("ada", 999)
		g.done(a.send("ada", "last", once))
		before := g.Stored(players, "ada").Raw
		g.refused(a.send("ada", "late", keepblox.WithID("late")).Wait(), keepblox.ErrFull)
		g.done(a.send("ada", "last", once))
		equal(g, "the record", g.Stored(players, "ada").Raw, before)
		equal(g, "messages handled by the load", len(a.data(a.load("ada")).Effects), 1000)
		g.Run(g.soon)
		g.done(a.send("ada", "late", keepblox.WithID("late")))
		g.audit()
	})
}

func TestAQueueIsAlsoFullAtAMegabyte(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A")
		big := gift{Note: strings.Repeat("x", 60<<10)}
		g.Plant(players, "ada", record("{}", slices.Repeat([]string{fmt.Sprintf(`{"Note":%q}`, big.Note)}, 16)...))
		send := func(ctx context.Context) error { return a.players.Send(ctx, "ada", big) }
		a.must(send)
		g.refused(a.Do(send), keepblox.ErrFull)
	})
}

func TestASendThatWasRefusedAsFullNeverLandsLater(t *testing.T) {
	play(t, func(g *game) {
		a, b := g.start("A"), g.start("B")
		g.fill("ada", 999)
		late := g.Inject(sim.Fault{Server: "A", Op: sim.Put, Effect: sim.LandLate, Times: 1})
		slow := a.send("ada", "slow")
		g.reach(late)
		a.Pause()
		g.done(b.send("ada", "quick"))
		a.Resume()
		g.refused(slow.Wait(), keepblox.ErrFull)
		b.load("ada") // there is room again when the first try arrives
		g.audit()
	})
}

func TestALostAnswerAmongManyOtherWritesIsNeverAppliedTwice(t *testing.T) {
	t.Parallel()
	eachWorld(t, anyModel, func(t *testing.T, o sim.Options) {
		for _, c := range []struct {
			others  int
			options []keepblox.Option
			known   bool
		}{{99, nil, true}, {100, nil, false}, {100, []keepblox.Option{once}, true}} {
			g := newGame(t, o)
			a, b := g.start("A"), g.start("B")
			lost := g.Inject(sim.Fault{Server: "A", Op: sim.Put, Effect: sim.LoseAnswer, Times: 1})
			slow := a.send("ada", "slow", c.options...)
			g.reach(lost)
			a.Pause()
			g.Run(g.soon)
			for i := range c.others {
				g.done(b.send("ada", fmt.Sprint("m", i)))
			}
			a.Resume()
			if err := slow.Wait(); c.known {
				g.ok(err)
			} else {
				g.unknown(err)
			}
			g.audit()
		}
	})
}

func TestAMessageThatItsHandlerCannotTakeStaysAndBlocksNoOther(t *testing.T) {
	type newer struct{ Name, Pet string }
	play(t, func(g *game) {
		a := g.start("A")
		ada := a.load("ada")
		a.must(func(ctx context.Context) error { return a.players.Send(ctx, "ada", newer{"newer", "cat"}) })
		g.done(a.send("ada", "plain"))
		a.must(ada.Save)
		g.Run(3 * g.beat)
		a.must(ada.Release)
		g.list("effects", g.stored(players, "ada").Effects, "plain")
		equal(g, "reports", a.reports("message"), 1)

		g.tune = func(o *options) {
			o.OnMessage = func(d *bag, m keepblox.Message) error {
				var body newer
				err := m.Decode(&body)
				d.Effects = append(d.Effects, body.Pet)
				return err
			}
		}
		b := g.start("B")
		g.list("effects on the newer release", b.data(b.load("ada")).Effects, "plain", "cat")
	})
}

func TestAHandlerThatFailsHalfwayLeavesNoTrace(t *testing.T) {
	t.Parallel()
	eachWorld(t, anyModel, func(t *testing.T, o sim.Options) {
		for _, s := range spoilers {
			g := newGame(t, o)
			g.own(players, "ada", "owl")
			g.own(guilds, "owls", "gem")
			g.tune = func(o *options) {
				o.OnMessage = func(d *bag, m keepblox.Message) error {
					if m.Receipt == "bad" {
						return s.spoil(d)
					}
					return receive(d, m)
				}
			}
			a := g.start("A")
			ada := a.load("ada")
			g.done(a.send("ada", "bad", keepblox.AsReceipt("bad")))
			g.done(a.send("ada", "good"))
			g.done(a.try("bad too", 1, func(ctx context.Context) error {
				return a.guilds.Send(ctx, "owls", gift{Name: "bad too"}, keepblox.AsReceipt("bad"))
			}))
			g.done(a.update("owls", "update"))
			g.Run(g.soon)
			a.must(ada.Release)
			g.list("effects", g.stored(players, "ada").Effects, "good")
			equal(g, "reports", a.reports("message"), 2)
			g.tune = func(*options) {}
			g.audit()
		}
	})
}

func TestAStoreWithoutAHandlerKeepsItsMail(t *testing.T) {
	play(t, func(g *game) {
		g.tune = func(o *options) { o.OnMessage = nil }
		a := g.start("A")
		g.done(a.send("ada", "hello"))
		ada := a.load("ada")
		a.change(ada, func(d *bag) { d.Coins++ })
		a.must(ada.Release)
		g.done(a.try("to the guild", 1, func(ctx context.Context) error {
			return a.guilds.Send(ctx, "owls", gift{Name: "to the guild"})
		}))
		g.done(a.update("owls", "update"))
		g.tune = func(*options) {}
		g.audit()
	})
}

func TestMailKeepsEveryKindOfBodyAndEveryDigit(t *testing.T) {
	play(t, func(g *game) {
		var got []string
		g.tune = func(o *options) {
			o.OnMessage = func(_ *bag, m keepblox.Message) error {
				got = append(got, fmt.Sprint(m.Key, " ", m.ID, " ", m.Receipt, " ", string(m.JSON())))
				return nil
			}
		}
		a := g.start("A")
		for _, body := range []any{
			uint64(math.MaxUint64), "text", false, []int64{1<<53 + 1}, map[string]int64{"n": math.MinInt64},
		} {
			a.must(func(ctx context.Context) error { return a.players.Send(ctx, "ada", body) })
		}
		a.must(func(ctx context.Context) error { return a.players.Send(ctx, "ada", 1, once, keepblox.AsReceipt("#r")) })
		a.load("ada")
		g.list("messages", got, "ada   18446744073709551615", `ada   "text"`, "ada   false", "ada   [9007199254740993]",
			`ada   {"n":-9223372036854775808}`, "ada call #r 1")
	})
}

func TestMailIsQueuedInProfileStoresForm(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A")
		g.Plant(players, "ada", record("{}", `{"Name":"theirs"}`))
		a.must(func(ctx context.Context) error { return a.players.Send(ctx, "ada", map[string]string{"Name": "ours"}) })
		// ProfileStore reads a letter's first and last items, and passes over the label between them.
		g.holds(players, "ada", `"GlobalUpdates":[2,[[1,{"Name":"theirs"}],[2,{"t":"`, true)
		g.holds(players, "ada", `,"v":0},{"Name":"ours"}]]`, true)
		ada := a.load("ada")
		a.must(ada.Release)
		g.list("effects", g.stored(players, "ada").Effects, "theirs", "ours")
		g.holds(players, "ada", `"GlobalUpdates":[2,[]`, true)
	})
}

var badBodies = []struct {
	body any
	want error
}{
	{nil, keepblox.ErrInvalid},
	{(*gift)(nil), keepblox.ErrInvalid},
	{gift{Note: strings.Repeat("x", 64<<10)}, keepblox.ErrTooLarge},
	{gift{Note: "\xff"}, keepblox.ErrSchema},
	{[]float64{math.NaN()}, keepblox.ErrSchema},
	{func() {}, keepblox.ErrSchema},
}

var badNames = []string{"", strings.Repeat("k", 256), "\xff", "a\x00b"}

func TestBadMailIsRefusedAndChangesNothing(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A")
		for _, bad := range badBodies {
			g.refused(a.Do(func(ctx context.Context) error { return a.players.Send(ctx, "ada", bad.body) }), bad.want)
		}
		for _, name := range badNames {
			g.refused(a.send(name, "bad").Wait(), keepblox.ErrInvalid)
			g.refused(a.send("ada", "bad", keepblox.WithID(name)).Wait(), keepblox.ErrInvalid)
			g.refused(a.send("ada", "bad", keepblox.AsReceipt(name)).Wait(), keepblox.ErrInvalid)
		}
		g.Plant(players, "junk", foreign)
		g.refused(a.send("junk", "bad").Wait(), keepblox.ErrForeign)
		a.must(a.players.Close)
		g.refused(a.send("ada", "bad").Wait(), keepblox.ErrClosing)
		equal(g, "writes", a.Usage().Writes, 0)
	})
}

func TestMailDoesNotKeepADeadOwnersLeaseAlive(t *testing.T) {
	playWhere(t, hasBeatsApart, func(g *game) {
		g.Outage(sim.BeatStore)
		a, b := g.start("A"), g.start("B")
		a.load("ada")
		a.Crash()
		for i := range 7 {
			g.Run(100 * time.Second)
			g.done(b.send("ada", fmt.Sprint("m", i)))
		}
		_, err := sim.Load(b.Server, b.players, "ada")
		g.ok(err)
	})
}

func TestMailLeavesRoomForTheLockInANearlyFullRecord(t *testing.T) {
	playWhere(t, isRoblox, func(g *game) {
		g.Plant(players, "ada", record(fmt.Sprintf(`{"Note":%q}`, oversize[3000:])))
		a := g.start("A")
		g.refused(a.Do(func(ctx context.Context) error {
			return a.players.Send(ctx, "ada", gift{Note: oversize[:2500]})
		}), keepblox.ErrFull)
	})
}

func TestMailForAStoreWithoutAHandlerIsReportedAndKept(t *testing.T) {
	play(t, func(g *game) {
		g.tune = func(o *options) { o.OnMessage = nil }
		a := g.start("A")
		g.done(a.send("ada", "one"), a.send("ada", "two"))
		a.must(a.load("ada").Release)
		g.Run(0)
		equal(g, "the reports for a session", a.reports("message"), 1)
		a.must(func(ctx context.Context) error { return a.guilds.Send(ctx, "owls", gift{Name: "three"}) })
		g.Run(0)
		equal(g, "the reports with a document's", a.reports("message"), 2)

		g.tune = func(*options) {}
		b := g.start("B")
		equal(g, "the letters handled", len(b.data(b.load("ada")).Effects)+len(b.read("owls").Effects), 3)
	})
}

func TestDecodeKeepsAnAddedFieldInTheCatchAllAndRefusesARenamedOne(t *testing.T) {
	type item struct {
		Kind  string
		Note  string `json:",omitempty"`
		Tags  []string
		Extra map[string]any `json:",embed"`
	}
	play(t, func(g *game) {
		g.tune = func(o *options) {
			o.OnMessage = func(d *bag, m keepblox.Message) error {
				var items []item
				err := m.Decode(&items)
				d.Items = append(d.Items, fmt.Sprint(items))
				return err
			}
		}
		g.Plant(players, "ada", record(`{}`,
			`[{"Name":"sword","Tags":[]}]`,
			`[{"Kind":"bow","Labels":["old"]}]`,
			`[{"Kind":"axe","Tags":null,"Glow":1}]`))
		a := g.start("A")
		g.list("the items", a.data(a.load("ada")).Items, "[{axe  [] map[Glow:1]}]")
		g.Run(0)
		report := fmt.Sprint(a.Errors())
		if !strings.Contains(report, "body[0]: ") || !strings.Contains(report, "Kind") {
			t.Errorf("the report is %s", report)
		}
	})
}
