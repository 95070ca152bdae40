package economy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

// answer is a handler that obeys a gift's note: it bounces the gift, or sends it on to that player.
func answer(d *bag, m keepblox.Message) error {
	var g gift
	if err := m.Decode(&g); err != nil {
		return err
	}
	switch to := g.Note; {
	case to == "" || m.Returned:
		return receive(d, m)
	case to == "bounce":
		d.Items = nil
		m.Outbox().Send(keepblox.StoreName(players), "nobody", g)
		return fmt.Errorf("the bag is full: %w", keepblox.ErrBounce)
	default:
		g.Note = ""
		m.Outbox().Send(keepblox.StoreName(players), to, g)
		return nil
	}
}

func answering(g *game) {
	g.tune = func(o *options) { o.OnMessage = answer }
	g.answers = true
}

// postNoted transfers every item with a note.
func (n *node) postNoted(p *profile, name, note, store, key string) *sim.Task {
	return n.try(name, 1, func(ctx context.Context) error {
		return p.Transfer(ctx, func(d *bag, out keepblox.Outbox) error {
			out.Send(keepblox.StoreName(store), key, gift{Name: name, Items: d.Items, Note: note})
			d.Items = nil
			return nil
		})
	})
}

func TestABouncedTransferGoesBackAndItsHandlerIsUndone(t *testing.T) {
	play(t, func(g *game) {
		answering(g)
		m := g.fair()
		for i, to := range [][2]string{{players, "bo"}, {players, "cy"}, {guilds, "owls"}, {players, "ada"}} {
			g.done(m.a.postNoted(m.ada, to[1], "bounce", to[0], to[1]))
			if to[1] == "cy" {
				g.done(m.b.edit("cy", "edit"))
			}
			g.until("it came back", func() bool { return len(m.a.data(m.ada).Returned) > i })
			g.list("ada's", m.a.data(m.ada).Items, "owl")
		}
		equal(g, "reports", m.a.reports("message")+m.b.reports("message"), 0)
		equal(g, "what the undone handlers sent", g.Stored(players, "nobody").Raw, "")
		g.audit()
	})
}

func TestAMessageWithoutASenderCannotBounce(t *testing.T) {
	play(t, func(g *game) {
		answering(g)
		m := g.fair()
		ad := gift{Name: "ad", Note: "bounce"}
		m.a.must(func(ctx context.Context) error { return m.a.players.Send(ctx, "ada", ad) })
		g.Run(g.soon)
		equal(g, "reports", m.a.reports("message"), 1)
		g.holds(players, "ada", `"ad"`, true)
		g.list("ada's", m.a.data(m.ada).Items, "owl")
	})
}

func TestAHandlersMailArrivesOnceFromASessionAnEditOrADocument(t *testing.T) {
	for _, via := range [][2]string{{players, "bo"}, {players, "cy"}, {guilds, "owls"}} {
		t.Run(via[1], func(t *testing.T) {
			play(t, func(g *game) {
				answering(g)
				m := g.fair()
				di := m.b.load("di")
				g.done(m.a.postNoted(m.ada, "gift", "di", via[0], via[1]))
				g.done(m.b.edit("cy", "edit"))
				g.until("it arrived", func() bool { return slices.Contains(m.b.data(di).Items, "owl") })
				g.audit()
			})
		})
	}
}

func TestAHandlersMailArrivesIfItsServerDiesAtOnce(t *testing.T) {
	for cause, call := range map[string]func(n *node) *sim.Task{
		"save": func(n *node) *sim.Task {
			return n.Go(func(ctx context.Context) error {
				_, err := n.players.Load(ctx, "cy")
				return err
			})
		},
		"edit":   func(n *node) *sim.Task { return n.edit("cy", "edit") },
		"update": func(n *node) *sim.Task { return n.update("owls", "update") },
	} {
		t.Run(cause, func(t *testing.T) {
			play(t, func(g *game) {
				answering(g)
				store, key, stored := players, "cy", record(`{}`, `{"Items":["owl"],"Note":"di"}`)
				if cause == "update" {
					store, key, stored = guilds, "owls", strings.Replace(stored, `Count":1`, `Count":0`, 1)
				}
				g.Plant(store, key, stored)
				a, b := g.start("A"), g.start("B")
				di := b.load("di")
				g.Inject(sim.Fault{Server: "A", Op: sim.Put, Cause: cause, Effect: sim.CrashAfter})
				call(a)
				g.until("it arrived", func() bool { return slices.Contains(b.data(di).Items, "owl") })
			})
		})
	}
}

func TestHandlersOfABatchBounceAndSendEachByItself(t *testing.T) {
	g := onSQLite(t)
	answering(g)
	g.Plant(players, "bo", record(fmt.Sprintf(`{"Note":%q}`, strings.Repeat("x", 1<<20))))
	a := g.start("A")
	ada := a.load("ada")
	for i := range 30 {
		g.ledger.Mint(fmt.Sprint("item", i))
		a.change(ada, func(d *bag) { d.Items = []string{fmt.Sprint("item", i)} })
		g.done(a.postNoted(ada, fmt.Sprint("gift", i), []string{"", "bounce", "cy"}[i%3], players, "bo"))
	}
	bo := a.load("bo")
	g.Run(g.beat)
	got := [...]int{len(a.data(ada).Items), len(a.data(bo).Items), len(a.data(a.load("cy")).Items)}
	equal(g, "the items of each", got, [...]int{10, 10, 10})
	g.audit()
}

func TestAHandlerThatSendsBadMailIsUndone(t *testing.T) {
	g := onSQLite(t)
	g.tune = func(o *options) {
		o.OnMessage = func(d *bag, m keepblox.Message) error {
			d.Coins++
			if m.ID == "store" {
				m.Outbox().Send(keepblox.StoreName("Plyers"), "bo", gift{})
			} else {
				m.Outbox().Send(keepblox.StoreName(players), "", gift{})
			}
			return nil
		}
	}
	a := g.start("A")
	ada := a.load("ada")
	g.done(a.send("ada", "store", keepblox.WithID("store")), a.send("ada", "key"))
	g.Run(g.soon)
	equal(g, "coins", a.data(ada).Coins, 0)
	equal(g, "reports", a.reports("message"), 2)
}

func TestAHandlerIsTestedWithoutAServer(t *testing.T) {
	m, err := keepblox.NewMessage(gift{Name: "gift", Note: "di"})
	check(t, err)
	check(t, answer(new(bag), m))
	sent, err := m.Sent()
	check(t, err)
	if len(sent) != 1 || sent[0].Store != players || sent[0].Key != "di" {
		t.Fatalf("it sent %+v", sent)
	}
	var di bag
	check(t, answer(&di, sent[0].Message))
	if !slices.Equal(di.Effects, []string{"gift"}) {
		t.Fatalf("the recipient has %q", di.Effects)
	}
	m.Outbox().Send(keepblox.StoreName(players), "di", nil)
	if _, err := m.Sent(); err == nil {
		t.Fatal("a nil body was sent")
	}
	if _, err := keepblox.NewMessage(func() {}); err == nil {
		t.Fatal("a function was taken for a body")
	}
}

// A hundred of the shop's letters fill its outbox.
func fillingTheOutbox(g *game, store string) {
	g.tune = func(o *options) {
		o.OnMessage = func(d *bag, m keepblox.Message) error {
			if m.Key == "shop" {
				d.Coins++
				for i := range 10 {
					m.Outbox().Send(keepblox.StoreName(players), fmt.Sprint("p", i), gift{})
				}
			}
			return nil
		}
	}
	g.plant(store, "shop", record(`{}`, slices.Repeat([]string{`{"Name":"order"}`}, 110)...))
}

func TestLettersThatFindTheOutboxFullAreHandledOnceItHasRoom(t *testing.T) {
	start := func(t *testing.T, store string) (*game, *node) {
		g := newGame(t, sim.Options{Seed: *firstSeed, Model: sim.SQLite()})
		fillingTheOutbox(g, store)
		return g, g.start("A")
	}
	t.Run("in a session", func(t *testing.T) {
		g, a := start(t, players)
		shop := a.load("shop")
		g.until("all were handled", func() bool { return a.data(shop).Coins == 110 })
	})
	t.Run("before a transaction that sends too", func(t *testing.T) {
		g, a := start(t, players)
		all := a.parties("shop")
		g.done(a.transact(all, func([]*bag) error {
			all[0].Outbox().Send(keepblox.StoreName(players), "ada", gift{})
			return nil
		}))
		equal(g, "the letters handled", g.stored(players, "shop").Coins, 110)
	})
	t.Run("by a document", func(t *testing.T) {
		g, a := start(t, guilds)
		a.must(func(ctx context.Context) error { return a.guilds.Send(ctx, "shop", gift{}) })
		g.until("all were handled", func() bool { return g.stored(guilds, "shop").Coins == 111 })
	})
}
