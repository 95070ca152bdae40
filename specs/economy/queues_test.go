package economy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

// queueOf is a profile's record with n letters, whose bodies come from their positions.
func queueOf(data string, n int, body func(i int) string) string {
	letters := make([]string, n)
	for i := range letters {
		letters[i] = body(i)
	}
	return record(data, letters...)
}

func plainGift(int) string { return `{"Coins":1}` }

func TestGiftsCannotKeepAPurchaseOutOfTheQueue(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		g.Plant(players, "ada", queueOf("{}", 1000, plainGift))
		a := g.start("A")
		g.refused(a.send("ada", "gift").Wait(), keepblox.ErrFull)
		g.done(a.send("ada", "paid", keepblox.AsReceipt("order")))
		equal(g, "the payments", g.payments(), 1)
	})
}

func TestPurchasesHaveALimitOfTheirOwn(t *testing.T) {
	g := newGame(t, sim.Options{Seed: *firstSeed})
	g.Plant(players, "ada", queueOf("{}", 1000, func(i int) string { return fmt.Sprintf(`{"receipt":"%d"},{}`, i) }))
	a := g.start("A")
	g.refused(a.send("ada", "paid", keepblox.AsReceipt("order")).Wait(), keepblox.ErrFull)
	g.done(a.send("ada", "gift"))
}

func TestReturnedTransfersAreBoundedAndNoneIsLost(t *testing.T) {
	g := newGame(t, sim.Options{Seed: *firstSeed, Model: sim.SQLite()})
	g.Plant(players, "wall", foreign)
	g.tune = func(o *options) { o.OnMessage = nil }
	a := g.start("A")
	ada, note := a.load("ada"), strings.Repeat("x", 60<<10)
	sent := 0
	for ; sent < 100; sent++ {
		err := a.Do(func(ctx context.Context) error {
			return ada.Transfer(ctx, func(_ *bag, out keepblox.Outbox) error {
				out.Send(a.players, "wall", gift{Name: "paid", Note: note})
				return nil
			})
		})
		if err != nil {
			g.refused(err, keepblox.ErrBusy)
			break
		}
		g.Run(g.soon)
	}
	equal(g, "whether the record is under 3 MB", len(g.Stored(players, "ada").Raw) < 3<<20, true)

	// What cannot come back yet holds up neither a rescue nor the end of the dead server's beats.
	a.Crash()
	g.tune = func(*options) {}
	b := g.start("B")
	g.until("the dead server is retired", func() bool {
		servers, _ := g.Direct().Beats.Servers(context.Background())
		return len(servers) == 1
	})
	ada = b.load("ada")
	g.Run(10 * time.Second)
	equal(g, "the transfers that came back", len(b.data(ada).Returned), sent)
}

// A large profile's letters share their copies of the data. The result must be that of one at a time.
func TestMailOfALargeProfileIsHandledAsIfOneAtATime(t *testing.T) {
	kinds := map[string]func(d *bag) error{
		"good":            solvent,
		"refused at once": nil,
		"refused halfway": func(d *bag) error { d.Coins = 1000; return errNo },
		"panics":          func(d *bag) error { d.Coins = 1000; return spoilers[1].spoil(d) },
		"invalid":         gift{Coins: -1000}.apply,
	}
	for kind, finish := range kinds {
		for _, route := range []string{"load", "edit"} {
			t.Run(kind+"/"+route, func(t *testing.T) {
				t.Parallel()
				const letters = 200
				odd := func(i int) bool { return i%50 == 7 }
				runs := 0
				g := newGame(t, sim.Options{Seed: *firstSeed})
				g.tune = func(o *options) {
					o.Validate = func(d *bag) error { runs++; return solvent(d) }
					o.OnMessage = func(d *bag, m keepblox.Message) error {
						var letter gift
						g.ok(m.Decode(&letter))
						if d.Coins == 1000 || letter.Note == "odd" && finish == nil {
							return errNo // only a failed letter that was not undone leaves 1000
						}
						g.ok(letter.apply(d))
						if letter.Note == "odd" {
							return finish(d)
						}
						return nil
					}
				}
				var want []string
				data := fmt.Sprintf(`{"Note":%q}`, strings.Repeat("x", 2<<20))
				g.Plant(players, "ada", queueOf(data, letters, func(i int) string {
					if !odd(i) || kind == "good" {
						want = append(want, fmt.Sprint(i))
					}
					return fmt.Sprintf(`{"Name":"%d","Note":%q}`, i, map[bool]string{true: "odd"}[odd(i)])
				}))
				a := g.start("A")
				if route == "edit" {
					g.done(a.edit("ada", "edit"))
					g.list("the effects", a.peek("ada").Effects, append(want, "edit")...)
				} else {
					g.list("the effects", a.data(a.load("ada")).Effects, want...)
					g.Run(g.soon)
					equal(g, "the reports", a.reports("message"), letters-len(want))
				}
				// Each check of the data runs Validate, so this counts the work that grows with the data.
				most := map[bool]int{true: 10, false: letters / 2}[kind == "good" || kind == "refused at once"]
				if runs > most {
					t.Errorf("the data was checked %d times, want at most %d", runs, most)
				}
			})
		}
	}
}

func TestALoadKeepsItsDeadlineWhileItHandlesMail(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		g.Plant(players, "ada", queueOf("{}", 100, plainGift))
		var a *node
		g.tune = func(o *options) {
			o.OnMessage = func(d *bag, m keepblox.Message) error {
				a.Sleep(20 * time.Millisecond)
				return receive(d, m)
			}
		}
		a = g.start("A")
		var ada *profile
		load := a.Go(func(ctx context.Context) (err error) {
			ctx, cancel := a.WithTimeout(ctx, 500*time.Millisecond)
			defer cancel()
			ada, err = a.players.Load(ctx, "ada")
			return err
		})
		g.done(load)
		if load.Took() > 520*time.Millisecond {
			t.Errorf("the load took %v", load.Took())
		}
		g.Run(3 * time.Second)
		equal(g, "the coins", a.data(ada).Coins, 100)
	})
}

// goBack puts a key's earlier value back, as the restore of a backup would.
func (g *game) goBack(key, raw string) {
	k, data := services.Key{Store: players, Name: key}, g.Direct().Data
	entry, err := data.Get(context.Background(), k)
	g.ok(err)
	_, err = data.Put(context.Background(), services.Write{Key: k, If: entry.Version, Value: []byte(raw)})
	g.ok(err)
}

func TestMailThatFollowsADatabasesRollbackIsKept(t *testing.T) {
	for name, o := range map[string][]keepblox.Option{"plain": nil, "a receipt": {keepblox.AsReceipt("order")}} {
		for _, lost := range []string{"handled", "refused"} {
			t.Run(name+" after mail that was "+lost, func(t *testing.T) {
				playWhere(t, isDatabase, func(g *game) {
					a, shop := g.start("A"), g.start("Shop")
					send := func(letter gift, o ...keepblox.Option) {
						shop.must(func(ctx context.Context) error {
							return shop.players.Send(ctx, "ada", letter, o...)
						})
					}
					send(gift{Name: "before the backup"})
					backup := ""
					g.OnCommit(func(c sim.Commit) {
						if c.Cause == "claim" && backup == "" {
							backup = c.After.Raw
						}
					})
					ada := a.load("ada")
					want := []string{"before the backup"}
					for range 2 {
						if lost == "handled" {
							send(gift{Name: "paid"})
							want = append(want, "paid")
						} else {
							send(gift{Name: "in debt", Coins: -1})
						}
					}
					g.Run(2 * g.beat)
					g.goBack("ada", backup)
					send(gift{Name: "paid"}, o...)
					g.Run(2 * g.beat)
					a.must(ada.Release)
					g.list("the effects", shop.data(shop.load("ada")).Effects, slices.Concat(want, []string{"paid"})...)
					g.holds(players, "ada", "in debt", lost == "refused")
				})
			})
		}
	}
}

func TestRefusedMailCostsAnEditABoundedNumberOfChecks(t *testing.T) {
	g := onSQLite(t)
	const letters = 100
	checks := 0
	g.tune = func(o *options) { o.Validate = func(d *bag) error { checks++; return solvent(d) } }
	data := fmt.Sprintf(`{"Note":%q}`, strings.Repeat("x", 2<<20))
	g.Plant(players, "ada", queueOf(data, letters, func(int) string { return `{"Coins":-1}` }))
	a := g.start("A")
	g.done(a.edit("ada", "first"))
	checks = 0
	g.done(a.edit("ada", "second"))
	if checks >= letters {
		t.Errorf("every offline edit checks the whole profile %d times for %d refused letters", checks, letters)
	}
}

func TestALoadWaitsForAnArchiveThatIsSlowButAnswers(t *testing.T) {
	g := onSQLite(t)
	g.Plant(players, "ada", `{"Data":{},"GlobalUpdates":[0,[]],`+
		`"MetaData":{"SessionLoadCount":1,"KeepBlox":{"lease":3,"archived":28}}}`)
	a := g.start("A")
	a.must(func(ctx context.Context) (err error) {
		for i := 0; i < 200 && err == nil; i++ {
			err = a.players.Send(ctx, "ada", gift{Coins: 1}, keepblox.WithID(fmt.Sprint(i)))
		}
		return err
	})
	g.SetLatency(sim.Span{Min: 200 * time.Millisecond, Max: 200 * time.Millisecond})
	equal(g, "the coins when Load returns", a.data(a.load("ada")).Coins, 200)
}

func TestReceiptsArchivedSinceADatabasesBackupStayUsed(t *testing.T) {
	g := onSQLite(t)
	a := g.start("A")
	ada := a.load("ada")
	buy := func(i int) {
		a.must(func(ctx context.Context) error {
			return ada.Purchase(ctx, fmt.Sprint("order-", i), gift{Coins: 1}.apply)
		})
	}
	for i := range 127 {
		buy(i)
	}
	backup := g.Stored(players, "ada").Raw
	g.list("the archive in the backup", g.keys(players+"__receipts"))
	buy(127)
	g.Run(time.Second)
	a.must(ada.Save)
	g.goBack("ada", backup)
	for _, name := range g.keys(players + "__receipts") {
		g.remove(players+"__receipts", name)
	}
	a.must(ada.Release)
	ada = a.load("ada")
	buy(0) // the backup itself lists this one
	equal(g, "the coins", a.data(ada).Coins, 128)
}

func TestGiftsLeaveAPurchaseRoomInARecordThatIsNearlyFull(t *testing.T) {
	model := sim.Roblox()
	model.Traits.ValueBytes = 512 << 10
	g := newGame(t, sim.Options{Seed: *firstSeed, Model: model})
	g.Plant(players, "ada", record(fmt.Sprintf(`{"Note":%q}`, strings.Repeat("x", model.Traits.ValueBytes-20<<10))))
	a, note := g.start("A"), strings.Repeat("x", 4<<10)
	send := func(o ...keepblox.Option) error {
		return a.Do(func(ctx context.Context) error { return a.players.Send(ctx, "ada", gift{Note: note}, o...) })
	}
	g.ok(send())
	err := send()
	for err == nil {
		err = send()
	}
	g.refused(err, keepblox.ErrFull)
	g.ok(send(keepblox.AsReceipt("order")))
}

func TestAReceiptRepeatedStraightAfterADatabasesRollbackStaysUsed(t *testing.T) {
	g := onSQLite(t)
	a := g.start("A")
	ada := a.load("ada")
	buy := func(i int) {
		a.must(func(ctx context.Context) error {
			return ada.Purchase(ctx, fmt.Sprint("order-", i), gift{Coins: 1}.apply)
		})
	}
	for i := range 127 {
		buy(i)
	}
	backup := g.Stored(players, "ada").Raw
	buy(127)
	g.Run(time.Second)
	a.must(ada.Save)
	g.goBack("ada", backup)
	for _, name := range g.keys(players + "__receipts") {
		g.remove(players+"__receipts", name)
	}
	buy(0) // before any write has shown the session that the database went back
	equal(g, "the coins", a.data(ada).Coins, 128)
}
