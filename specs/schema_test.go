package specs

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

// The stories here are of a migration that turns coins into cents.

type payment struct{ Amount int64 }

// gameRelease is one step of a rolling restart.
type gameRelease struct {
	name          string
	knows, writes int
}

var releases = []gameRelease{{"old", 0, 0}, {"transitional", 1, 0}, {"new", 1, 1}}

// unit is how many of what the release counts make a coin.
func (r gameRelease) unit() int64 { return []int64{1, 100}[r.knows] }

func scaleCoins(times, over int64) func(keepblox.Fields) error {
	return func(d keepblox.Fields) error {
		coins, _ := d.Int("coins")
		d["coins"] = coins * times / over
		return nil
	}
}

var toCents = keepblox.Migration{
	Up:   scaleCoins(100, 1),
	Down: scaleCoins(1, 100),
	Mail: func(m keepblox.Message) (any, error) {
		var p payment
		err := m.Decode(&p)
		return payment{p.Amount * 100}, err
	},
}

func receivePayment(d *Player, m keepblox.Message) error {
	var p payment
	err := m.Decode(&p)
	d.Coins += p.Amount
	return err
}

func (r gameRelease) options() options {
	migrations := []keepblox.Migration{toCents}[:r.knows]
	return options{Migrations: migrations, WriteVersion: &r.writes, OnMessage: receivePayment}
}

// coinsAtTheEnd is what a key holds once the newest release has handled its mail.
func (w *world) coinsAtTheEnd(key string) float64 {
	w.t.Helper()
	p := w.start("Z-"+key, releases[2].options()).load(key)
	return float64(p.data().Coins) / 100
}

// Each of these gives ana five coins, by a server that does not hold her.
var waysToPay = map[string]func(ctx context.Context, from *server, unit int64) error{
	"Send": func(ctx context.Context, from *server, unit int64) error {
		return from.store.Send(ctx, ana, payment{5 * unit})
	},
	"Send as a receipt": func(ctx context.Context, from *server, unit int64) error {
		return from.store.Send(ctx, ana, payment{5 * unit}, keepblox.AsReceipt("order"))
	},
	"Transfer": func(ctx context.Context, from *server, unit int64) error {
		return payByTransfer(ctx, from, from.store, unit)
	},
	"Transfer by name": func(ctx context.Context, from *server, unit int64) error {
		return payByTransfer(ctx, from, keepblox.StoreName(players), unit)
	},
}

func payByTransfer(ctx context.Context, from *server, to keepblox.Destination, unit int64) error {
	p, err := from.store.Load(ctx, bob)
	if err != nil {
		return err
	}
	return p.Transfer(ctx, func(_ *Player, out keepblox.Outbox) error {
		out.Send(to, ana, payment{5 * unit})
		return nil
	})
}

func eachPairOfReleases(t *testing.T, story func(t *testing.T, first, second gameRelease)) {
	for _, first := range releases {
		for _, second := range releases {
			t.Run(first.name+" and "+second.name, func(t *testing.T) { story(t, first, second) })
		}
	}
}

func TestMailKeepsItsValueBetweenAnyTwoReleases(t *testing.T) {
	eachPairOfReleases(t, func(t *testing.T, sender, holder gameRelease) {
		for name, pay := range waysToPay {
			for _, online := range []bool{true, false} {
				t.Run(fmt.Sprint(name, "/online=", online), func(t *testing.T) {
					specOver(t, 1, func(w *world) {
						w.plant(ana, `{"coins":40}`)
						a, b := w.start("A", sender.options()), w.start("B", holder.options())
						var p *session
						if online {
							p = b.load(ana)
						}
						w.ok(a.Do(func(ctx context.Context) error { return pay(ctx, a, sender.unit()) }))
						if !online {
							p = b.load(ana)
						}
						w.beats(2)
						if holder.knows >= sender.knows {
							p.has(45 * holder.unit())
						} else {
							p.has(40 * holder.unit())
							b.reported("message", "schema version 1")
						}
						w.ok(p.tryRelease())
						equal(w, "the coins", w.coinsAtTheEnd(ana), 45)
					}, database)
				})
			}
		}
	})
}

func TestReturnedTransferKeepsItsValueBetweenAnyTwoReleases(t *testing.T) {
	eachPairOfReleases(t, func(t *testing.T, sender, rescuer gameRelease) {
		specOver(t, 1, func(w *world) {
			w.Plant(players, ana, `"not a profile"`)
			a := w.start("A", sender.options())
			w.Inject(sim.Fault{Server: "A", Op: sim.Get, Key: ana, Effect: sim.Crash})
			w.is(a.Do(func(ctx context.Context) error { return payByTransfer(ctx, a, a.store, sender.unit()) }),
				sim.ErrCrashed)
			w.start("B", rescuer.options())
			w.within(time.Minute, "the return", func() bool {
				return strings.Contains(w.record(bob).Raw, `"returned"`)
			})
			equal(w, "the coins that came back", w.coinsAtTheEnd(bob), 5)
		}, sqlite)
	})
}

func TestMailToADocumentKeepsItsValueBetweenAnyTwoReleases(t *testing.T) {
	open := func(s *sim.Server, r gameRelease) *keepblox.Shared[Player] {
		o := r.options()
		guilds, _ := keepblox.NewShared(s.KeepBlox(), "Guilds", keepblox.SharedOptions[Player]{
			Migrations: o.Migrations, WriteVersion: o.WriteVersion, OnMessage: o.OnMessage,
		})
		return guilds
	}
	eachPairOfReleases(t, func(t *testing.T, sender, updater gameRelease) {
		specOver(t, 1, func(w *world) {
			a, b := w.Start("A"), w.Start("B")
			onA, onB := open(a, sender), open(b, updater)
			// The sender would apply its own mail at once, so it dies first.
			w.Inject(sim.Fault{Server: "A", Op: sim.Put, Cause: "mail", Effect: sim.CrashAfter})
			send := func(ctx context.Context) error { return onA.Send(ctx, "owls", payment{5 * sender.unit()}) }
			w.is(a.Do(send), sim.ErrCrashed)
			w.ok(b.Do(func(ctx context.Context) error {
				return onB.Update(ctx, "owls", func(d *Player) error { d.Coins += updater.unit(); return nil })
			}))
			z := w.Start("Z")
			onZ := open(z, releases[2])
			w.ok(z.Do(func(ctx context.Context) error {
				d, err := onZ.Read(ctx, "owls")
				equal(w, "the cents", d.Coins, 600)
				return err
			}))
		}, database)
	})
}

func succeeding(change func(*Player)) func(*Player) error {
	return func(d *Player) error { change(d); return nil }
}

// Each of these gives ana five coins by the server that holds her, and leaves her key to the next.
var waysToStore = map[string]func(w *world, p *session, earn func(*Player)){
	"release":   func(w *world, p *session, earn func(*Player)) { w.ok(p.change(earn).tryRelease()) },
	"hand-over": func(_ *world, p *session, earn func(*Player)) { p.change(earn) },
	"snapshot": func(w *world, p *session, earn func(*Player)) {
		p.change(earn)
		w.beats(2)
		p.s.Crash()
	},
	"purchase": func(w *world, p *session, earn func(*Player)) {
		w.ok(p.s.Do(func(ctx context.Context) error { return p.Purchase(ctx, "order", succeeding(earn)) }))
		p.s.Crash()
	},
	"trade": func(w *world, p *session, earn func(*Player)) {
		other, change := p.s.load(bob), func(d, _ *Player) error { return succeeding(earn)(d) }
		w.Inject(sim.Fault{Op: sim.Put, Cause: "save", Effect: sim.Hang, Server: "A"}) // a journal stays
		w.ok(p.s.Do(func(ctx context.Context) error { return keepblox.Trade(ctx, p.Profile, other.Profile, change) }))
		p.s.Crash()
	},
	"offline edit": func(w *world, p *session, earn func(*Player)) {
		w.ok(p.tryRelease())
		w.ok(p.s.Do(func(ctx context.Context) error { return p.s.store.Edit(ctx, ana, succeeding(earn)) }))
	},
}

func TestStoredDataKeepsItsValueBetweenAnyTwoReleases(t *testing.T) {
	eachPairOfReleases(t, func(t *testing.T, writer, reader gameRelease) {
		for name, store := range waysToStore {
			models := []model{database}
			if name == "trade" {
				models = append(models, withJournals(database))
			}
			t.Run(name, func(t *testing.T) {
				specOver(t, 1, func(w *world) {
					w.plant(ana, `{"coins":40}`)
					p := w.start("A", writer.options()).load(ana)
					store(w, p, func(d *Player) { d.Coins += 5 * writer.unit() })
					b := w.start("B", reader.options())
					if reader.knows < writer.writes {
						w.is(b.try(ana), keepblox.ErrNewerSchema)
					} else {
						w.ok(b.load(ana).has(45 * reader.unit()).tryRelease())
					}
					equal(w, "the coins", w.coinsAtTheEnd(ana), 45)
				}, models...)
			})
		}
	})
}

func TestOlderReleaseNeverDisturbsASessionThatItCouldNotContinue(t *testing.T) {
	spec(t, func(w *world) {
		w.plant(ana, `{"coins":40}`)
		p := w.start("A", releases[2].options()).load(ana)
		old := w.start("B", releases[0].options())
		for _, option := range []keepblox.LoadOption{nil, keepblox.Steal()} {
			w.is(old.try(ana, option), keepblox.ErrNewerSchema)
		}
		w.beats(2)
		w.ok(p.Err())
	})
}

func TestMigrationsGrantIsNotGivenAgainAfterACrash(t *testing.T) {
	spec(t, func(w *world) {
		w.plant(ana, `{"coins":0,"name":"","items":[],"stats":{},"extra":{}}`)
		grant := options{Migrations: []keepblox.Migration{{Up: func(d keepblox.Fields) error {
			coins, _ := d.Int("coins")
			d["coins"] = coins + 100
			return nil
		}}}}
		a := w.start("A", grant)
		a.load(ana).has(100).set(0)
		w.beats(2)
		a.Crash()
		w.start("B", grant).load(ana).has(0)
	})
}

// failLoad cancels a load while the answer to its claim is on the way.
func (s *server) failLoad(key string) {
	s.w.t.Helper()
	held := s.w.Inject(sim.Fault{Op: sim.Put, Cause: "claim", Effect: sim.HoldAfter, Delay: time.Second, Times: 1})
	p := s.loading(key)
	s.w.within(loadTimeout, "the claim", func() bool { return held.Fired() > 0 && s.w.record(key).Holder != "" })
	p.load.Cancel()
	s.w.is(p.load.Wait(), context.Canceled)
}

func TestFailedLoadLeavesTheDataAtItsVersion(t *testing.T) {
	spec(t, func(w *world) {
		w.plant(ana, `{"coins":40}`)
		w.start("A", releases[2].options()).failLoad(ana)
		w.Run(10 * time.Second)
		w.start("B", releases[0].options()).load(ana).has(40)
	})
}

func TestFailedFirstLoadCreatesNoPlayer(t *testing.T) {
	for _, wait := range []time.Duration{0, 10 * time.Second} {
		spec(t, func(w *world) {
			a := w.start("A", releases[0].options())
			w.ok(a.Do(func(ctx context.Context) error { return a.store.Send(ctx, ana, payment{5}) }))
			a.failLoad(ana)
			w.Run(wait)
			_, err := a.peek(ana)
			w.is(err, keepblox.ErrNotFound)
			p := a.load(ana).has(5)
			equal(w, "the load count", p.Info().LoadCount, 1)
			equal(w, "the last save", p.Info().LastSaved, time.Time{})
		}, everyModel...)
	}
}

func TestFailedFirstLoadLeavesAnOlderSystemsValue(t *testing.T) {
	spec(t, func(w *world) {
		const theirs = `{"coins":12}`
		w.Plant(players, ana, theirs)
		inPlace := func(_ context.Context, r keepblox.ImportRequest) (keepblox.Imported, error) {
			return keepblox.Imported{Source: "old", Data: r.Here.Value, InPlace: true}, nil
		}
		a := w.start("A", options{Import: inPlace})
		a.failLoad(ana)
		w.Run(10 * time.Second)
		equal(w, "the value", w.record(ana).Raw, theirs)
		equal(w, "the load count", a.load(ana).has(12).Info().LoadCount, 1)
	})
}
