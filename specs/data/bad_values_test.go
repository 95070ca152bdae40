package data

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/sim"
)

// stamp is stored as its number, unless it has been given a defect.
type stamp struct {
	number int
	defect string
}

func (s stamp) MarshalJSON() ([]byte, error) {
	switch s.defect {
	case "fails":
		return nil, errors.New("a bug in the marshaler")
	case "panics":
		panic("a bug in the marshaler")
	case "writes no JSON":
		return []byte(`{"cut`), nil
	case "writes the wrong type":
		return []byte(`"smudged"`), nil
	}
	return strconv.AppendInt(nil, int64(s.number), 10), nil
}

func (s *stamp) UnmarshalJSON(text []byte) error {
	*s = stamp{}
	return json.Unmarshal(text, &s.number)
}

// album holds memory that can change and has no Clone, so the marshaler that breaks is also what copies it.
type album struct{ stamps []stamp }

func (a album) MarshalJSON() ([]byte, error)     { return json.Marshal(a.stamps) }
func (a *album) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, &a.stamps) }

type ship struct{ Speed float64 }

type merchant struct {
	Coins   int64
	Name    string
	Balance float64
	Seen    time.Time
	Stamp   stamp
	Album   album
	Ship    *ship
	Rates   map[string]float64
	Extra   map[string]any
}

// worth has n in every place that can go bad, so a test can tell which state a value came from.
func worth(n int) merchant {
	return merchant{
		Balance: float64(n),
		Seen:    time.Unix(int64(n), 0).UTC(),
		Stamp:   stamp{number: n},
		Album:   album{[]stamp{{number: n}}},
		Ship:    &ship{float64(n)},
		Rates:   map[string]float64{"gold": float64(n)},
		Extra:   map[string]any{"luck": float64(n)},
	}
}

func (m merchant) withCoins(coins int64) merchant {
	m.Coins = coins
	return m
}

func (m *merchant) earn() { m.Coins += 50 }

const rich = 2_000_000

// richMerchant is worth(rich) as it is stored.
const richMerchant = `{"Coins":0,"Name":"","Balance":2000000,"Seen":"1970-01-24T03:33:20Z","Stamp":2000000,` +
	`"Album":[2000000],"Ship":{"Speed":2000000},"Rates":{"gold":2000000},"Extra":{"luck":2000000}}`

// merchants has a template, which is what a value that was merely left out would load as.
func merchants() *options[merchant] { return &options[merchant]{Template: worth(100)} }

// farFuture is a time in milliseconds that was taken for seconds.
var farFuture = time.Unix(1_700_000_000_000, 0).UTC()

type badValue struct {
	name, path string
	spoil      func(d *merchant)
}

var badValues = []badValue{
	{"NaN", "Data.Balance", func(d *merchant) { d.Balance = math.NaN() }},
	{"infinity", "Data.Balance", func(d *merchant) { d.Balance = math.Inf(1) }},
	{"NaN behind a pointer", "Data.Ship.Speed", func(d *merchant) { d.Ship.Speed = math.NaN() }},
	{"infinity in a map", "Data.Rates.gold", func(d *merchant) { d.Rates["gold"] = math.Inf(-1) }},
	{"NaN in an any", "Data.Extra.luck", func(d *merchant) { d.Extra["luck"] = math.NaN() }},
	{"time out of range", "Data.Seen", func(d *merchant) { d.Seen = farFuture }},
	{"marshaler fails", "Data.Stamp", func(d *merchant) { d.Stamp.defect = "fails" }},
	{"marshaler panics", "Data.Stamp", func(d *merchant) { d.Stamp.defect = "panics" }},
	{"marshaler writes no JSON", "Data.Stamp", func(d *merchant) { d.Stamp.defect = "writes no JSON" }},
	{"unmarshaler rejects it", "Data.Stamp", func(d *merchant) { d.Stamp.defect = "writes the wrong type" }},
	{"copying marshaler fails", "Data.Album", func(d *merchant) { d.Album.stamps[0].defect = "fails" }},
	{"copying marshaler panics", "Data.Album", func(d *merchant) { d.Album.stamps[0].defect = "panics" }},
	{"copying unmarshaler rejects it", "Data.Album", func(d *merchant) {
		d.Album.stamps[0].defect = "writes the wrong type"
	}},
}

func everyBadValue(t *testing.T, test func(t *testing.T, bad badValue)) {
	for _, bad := range badValues {
		t.Run(bad.name, func(t *testing.T) { test(t, bad) })
	}
}

func TestBadValueKeepsItsLastGoodValueAndCostsNoOtherPlay(t *testing.T) {
	everyBadValue(t, func(t *testing.T, bad badValue) {
		bothEndings(t, func(w *world) {
			w.plant(ana, richMerchant)
			p := start(w, merchants()).load(ana)
			p.mutate(bad.spoil)
			p.mutate((*merchant).earn)
			w.awaitBeat()
			p.mutate((*merchant).earn)
			p.save()
			p.mutate((*merchant).earn)
			w.same(p.reloaded(), worth(rich).withCoins(150))
			p.s.reportedOnce(bad.path)
		})
	})
}

func TestLastGoodValueIsThatOfTheLatestBeatOrSave(t *testing.T) {
	for name, secure := range map[string]func(p *session[merchant]){
		"beat": func(p *session[merchant]) { p.w.awaitBeat() },
		"save": (*session[merchant]).save,
	} {
		t.Run(name, func(t *testing.T) {
			everyBadValue(t, func(t *testing.T, bad badValue) {
				bothEndings(t, func(w *world) {
					w.plant(ana, richMerchant)
					p := start(w, merchants()).load(ana)
					p.mutate(func(d *merchant) { *d = worth(6) })
					w.awaitBeat()
					p.mutate(func(d *merchant) { *d = worth(7) })
					secure(p)
					p.mutate(bad.spoil)
					p.mutate((*merchant).earn)
					w.same(p.reloaded(), worth(7).withCoins(50))
				})
			})
		})
	}
}

func TestLastGoodValueIsThatOfTheLatestDurableCall(t *testing.T) {
	everyCall(t, durableSessionCalls, merchants(), richMerchant, func(w *world, c *caller[merchant]) {
		c.p.mutate(func(d *merchant) { *d = worth(6) })
		w.awaitBeat()
		c.apply(func(d *merchant) { *d = worth(7) })
		for _, bad := range badValues {
			c.p.mutate(bad.spoil)
		}
		c.p.mutate((*merchant).earn)
		w.same(c.reloaded(), worth(7).withCoins(50))
	})
}

func TestValueThatIsGoodAgainIsStoredAgain(t *testing.T) {
	everyBadValue(t, func(t *testing.T, bad badValue) {
		bothEndings(t, func(w *world) {
			w.plant(ana, richMerchant)
			p := start(w, merchants()).load(ana)
			p.mutate(bad.spoil)
			p.save()
			p.mutate(func(d *merchant) { *d = worth(7) })
			w.same(p.reloaded(), worth(7))
		})
	})
}

func TestBadValueKeepsItsLastGoodValueUnderWriteVersion(t *testing.T) {
	o := merchants()
	o.WriteVersion = new(0)
	o.Migrations = []keepblox.Migration{{Up: renaming("Money", "Balance"), Down: renaming("Balance", "Money")}}
	everyBadValue(t, func(t *testing.T, bad badValue) {
		bothEndings(t, func(w *world) {
			w.plant(ana, strings.Replace(richMerchant, "Balance", "Money", 1))
			p := start(w, o).load(ana)
			p.mutate(func(d *merchant) { *d = worth(7) })
			w.awaitBeat()
			p.mutate(bad.spoil)
			p.mutate((*merchant).earn)
			w.same(p.reloaded(), worth(7).withCoins(50))

			var older struct{ Money float64 }
			w.ok(w.Stored(players, ana).Decode(&older))
			equal(w, "what the release before reads", older.Money, 7)
		})
	})
}

func TestUpdatesAfterOneThatSetsABadValueAreKept(t *testing.T) {
	everyBadValue(t, func(t *testing.T, bad badValue) {
		everyCall(t, []call{update}, merchants(), richMerchant, func(w *world, c *caller[merchant]) {
			// Update promises nothing about storage, so it is free to take the value or to refuse it.
			if err := c.try(succeeding(bad.spoil)); err != nil {
				w.refused(err, keepblox.ErrSchema)
			}
			for range 20 {
				c.apply((*merchant).earn)
			}
			w.same(c.reloaded(), worth(rich).withCoins(1000))
		})
	})
}

func TestBadValueThatNeverWasGoodIsLeftOut(t *testing.T) {
	bothEndings(t, func(w *world) {
		w.plant(ana, richMerchant)
		p := start(w, merchants()).load(ana)
		p.mutate(func(d *merchant) { d.Rates["silver"] = math.NaN() })
		p.mutate((*merchant).earn)
		w.same(p.reloaded(), worth(rich).withCoins(50))
	})
}

func TestDataPastALimitIsStillRefused(t *testing.T) {
	var deep any
	for range 300 {
		deep = []any{deep}
	}
	small := sim.Database()
	small.Traits.ValueBytes = 20_000
	for _, c := range []struct {
		name  string
		value any
		want  error
	}{
		{"too large", strings.Repeat("n", 30_000), keepblox.ErrTooLarge},
		{"too deep", deep, keepblox.ErrSchema},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, small)
			w.plant(ana, richMerchant)
			p := start(w, merchants()).load(ana)
			p.mutate(func(d *merchant) { d.Extra["luck"] = c.value })
			p.mutate((*merchant).earn)
			w.refused(p.s.Do(p.Save), c.want, "Data.Extra")
			w.refused(p.s.Do(p.Release), c.want)
			w.same(start(w, merchants()).load(ana).data(), worth(rich))
		})
	}
}

type gear struct {
	ID    string  `json:"id,omitempty"`
	UUID  string  `json:"uuid,omitempty"`
	Key   string  `json:"key,omitempty"`
	Name  string  `json:"name,omitempty"`
	Kind  string  `json:"kind,omitempty"`
	Count int     `json:"count"`
	Wear  float64 `json:"wear"`
}

type smith struct {
	Gear   []gear
	Scores []float64
}

const threePieces = `{"Gear":[{"kind":"axe","wear":1},{"kind":"bow","wear":2},{"kind":"cap","wear":3}],` +
	`"Scores":[1,2,3]}`

func TestLastGoodValueFollowsAListItemByItsOtherContents(t *testing.T) {
	bothEndings(t, func(w *world) {
		w.plant(ana, threePieces)
		p := start(w, &options[smith]{}).load(ana)
		p.mutate(func(d *smith) {
			d.Gear[1].Wear = math.NaN()
			d.Gear = d.Gear[1:]
		})
		w.awaitBeat()
		p.mutate(func(d *smith) { d.Gear = append([]gear{{Kind: "dart"}, {Kind: "egg"}}, d.Gear...) })
		want := []gear{{Kind: "dart"}, {Kind: "egg"}, {Kind: "bow", Wear: 2}, {Kind: "cap", Wear: 3}}
		w.same(p.reloaded().Gear, want)
	})
}

func TestLastGoodValueFollowsAListItemByTheFieldThatNamesIt(t *testing.T) {
	for _, field := range []string{"id", "uuid", "key", "name"} {
		t.Run(field, func(t *testing.T) {
			bothEndings(t, func(w *world) {
				w.plant(ana, strings.ReplaceAll(threePieces, "kind", field))
				p := start(w, &options[smith]{}).load(ana)
				want := p.data().Gear
				want[0].Count = 9
				slices.Reverse(want)

				p.mutate(func(d *smith) {
					d.Gear[0].Wear = math.NaN()
					d.Gear[0].Count = 9 // so that its other contents match nothing
					slices.Reverse(d.Gear)
				})
				w.same(p.reloaded().Gear, want)
			})
		})
	}
}

func TestBadValueInAListNeverTakesTheValueThatHadItsIndex(t *testing.T) {
	bothEndings(t, func(w *world) {
		w.plant(ana, threePieces)
		p := start(w, &options[smith]{}).load(ana)
		p.mutate(func(d *smith) {
			d.Gear[1] = gear{Kind: "dart", Wear: math.NaN()}
			d.Scores = []float64{2, 3, math.NaN()}
		})
		w.same(p.reloaded(), smith{
			Gear:   []gear{{Kind: "axe", Wear: 1}, {Kind: "dart"}, {Kind: "cap", Wear: 3}},
			Scores: []float64{2, 3},
		})
	})
}

func TestDurableCallThatBringsInABadValueIsRefused(t *testing.T) {
	everyBadValue(t, func(t *testing.T, bad badValue) {
		everyCall(t, durableCalls, merchants(), richMerchant, func(w *world, c *caller[merchant]) {
			err := c.try(succeeding(func(d *merchant) {
				d.earn()
				bad.spoil(d)
			}))
			w.refused(err, keepblox.ErrSchema, bad.path)
			w.same(c.data(), worth(rich))
			w.same(c.reloaded(), worth(rich))
			equal(w, "the record of a transfer's recipient", w.Stored(players, carl).Raw, "")
		})
	})
}

func TestCallThatIsRefusedForABadValueUsesUpNoIDOrReceipt(t *testing.T) {
	calls := without(durableCalls, onMessage) // a message is not sent again: it waits
	everyCall(t, calls, merchants(), richMerchant, func(w *world, c *caller[merchant]) {
		err := c.tryAs("order-9", succeeding(func(d *merchant) { d.Balance = math.NaN() }))
		w.refused(err, keepblox.ErrSchema)
		w.ok(c.tryAs("order-9", succeeding((*merchant).earn)))
		w.ok(c.tryAs("order-9", succeeding((*merchant).earn)))
		w.same(c.reloaded(), worth(rich).withCoins(50))
	})
}

func TestMessageWhoseHandlerBringsInABadValueWaitsForALaterSession(t *testing.T) {
	paying := func(amount float64) *options[merchant] {
		o := merchants()
		o.OnMessage = func(d *merchant, _ keepblox.Message) error {
			d.Balance += amount
			return nil
		}
		return o
	}
	bothEndings(t, func(w *world) {
		w.plant(ana, richMerchant)
		broken := start(w, paying(math.NaN()))
		w.ok(broken.send(ana, postcard{"your wages"}))
		equal(w, "the balance", broken.load(ana).data().Balance, rich)
		broken.end()
		equal(w, "the balance in a mended release", start(w, paying(500)).load(ana).data().Balance, rich+500)
	})
}

func TestSharedDocumentTakesNoBadValueFromAMessage(t *testing.T) {
	w := newWorld(t, sim.Database())
	w.plant(ana, richMerchant)
	process := w.startProcess()
	shared, err := keepblox.NewShared(process.KeepBlox(), players, keepblox.SharedOptions[merchant]{
		Template: worth(100),
		OnMessage: func(d *merchant, _ keepblox.Message) error {
			d.Name = "handled"
			d.Balance = math.NaN()
			return nil
		},
	})
	w.ok(err)
	w.ok(process.Do(func(ctx context.Context) error { return shared.Send(ctx, ana, postcard{"dues"}) }))
	w.ok(process.Do(func(ctx context.Context) error { return shared.Update(ctx, ana, succeeding((*merchant).earn)) }))

	var stored merchant
	w.ok(json.Unmarshal([]byte(w.stored()), &stored))
	w.same(stored, worth(rich).withCoins(50))
}

func TestTradeAtAPriceOfNaNIsRefused(t *testing.T) {
	bothTrades(t, func(w *world, trade trade[merchant]) {
		w.plant(ana, w.asJSON(worth(3)))
		w.plant(bob, richMerchant)
		s := start(w, merchants())
		price := math.NaN()
		err := trade(s.load(ana), s.load(bob), func(buyer, seller *merchant) error {
			if buyer.Balance < price { // false, as is every comparison with NaN
				return errGame
			}
			buyer.Balance -= price
			seller.Balance += price
			return nil
		})
		w.refused(err, keepblox.ErrSchema, "Data.Balance")
		next := s.restart()
		w.same(next.load(ana).data(), worth(3))
		w.same(next.load(bob).data(), worth(rich))
	})
}

func TestTradeCannotPassAnOlderBadValueToTheOtherSide(t *testing.T) {
	bothTrades(t, func(w *world, trade trade[merchant]) {
		w.plant(bob, richMerchant)
		s := start(w, merchants())
		giver, taker := s.load(ana), s.load(bob)
		giver.mutate(func(d *merchant) { d.Balance = math.NaN() })
		err := trade(giver, taker, func(a, b *merchant) error {
			b.Balance += a.Balance
			a.Balance = 0
			return nil
		})
		w.refused(err, keepblox.ErrSchema, "Data.Balance")
		w.same(taker.reloaded(), worth(rich))
	})
}

func TestPatchThatBringsInABadValueIsRefused(t *testing.T) {
	bothEndings(t, func(w *world) {
		w.plant(ana, richMerchant)
		p := start(w, merchants()).load(ana)
		const robloxNaN = `{"m":null,"t":"numeric","v":"nan"}`
		w.refused(w.patch(`[{"op":"replace","path":"/Balance","value":`+robloxNaN+`}]`), admin.ErrRefused)
		w.same(p.reloaded(), worth(rich))
	})
}

func TestOlderBadValueNeverHoldsUpACall(t *testing.T) {
	everyBadValue(t, func(t *testing.T, bad badValue) {
		everyCall(t, sessionCalls, merchants(), richMerchant, func(w *world, c *caller[merchant]) {
			c.p.mutate(bad.spoil)
			c.apply((*merchant).earn) // before any beat has seen the value
			w.awaitBeat()
			c.apply((*merchant).earn)
			w.same(c.reloaded(), worth(rich).withCoins(100))
		})
	})
}

func TestOlderBadValueNeverHoldsUpAPatch(t *testing.T) {
	everyBadValue(t, func(t *testing.T, bad badValue) {
		bothEndings(t, func(w *world) {
			w.plant(ana, richMerchant)
			p := start(w, merchants()).load(ana)
			p.mutate(bad.spoil)
			w.ok(w.patch(`[{"op":"replace","path":"/Coins","value":50}]`))
			w.same(p.reloaded(), worth(rich).withCoins(50))
		})
	})
}

func TestOlderBadValueThatACallMovesWithinItsListDoesNotHoldItUp(t *testing.T) {
	everyCall(t, sessionCalls, &options[smith]{}, threePieces, func(w *world, c *caller[smith]) {
		c.p.mutate(func(d *smith) { d.Gear[1].Wear = math.NaN() })
		c.apply(func(d *smith) { d.Gear = d.Gear[1:] })
		w.same(c.reloaded().Gear, []gear{{Kind: "bow", Wear: 2}, {Kind: "cap", Wear: 3}})
	})
}

func TestOlderBadValueDoesNotExcuseANewOne(t *testing.T) {
	everyCall(t, durableSessionCalls, merchants(), richMerchant, func(w *world, c *caller[merchant]) {
		c.p.mutate(func(d *merchant) { d.Balance = math.NaN() })
		err := c.try(succeeding(func(d *merchant) {
			d.Balance = 1 // so the number of bad values stays the same
			d.Ship.Speed = math.NaN()
		}))
		w.refused(err, keepblox.ErrSchema, "Data.Ship.Speed")
		w.same(c.reloaded(), worth(rich))
	})
}

func TestCallThatBringsInBadUTF8IsOnlyRepaired(t *testing.T) {
	everyCall(t, allCalls, merchants(), richMerchant, func(w *world, c *caller[merchant]) {
		c.apply(func(d *merchant) { d.Name = "An\xff" })
		equal(w, "the name", c.reloaded().Name, "An\uFFFD")
	})
}

func TestPurchaseKeepsItsGrantThoughTheFieldTurnsBadBeforeItIsWritten(t *testing.T) {
	bothEndings(t, func(w *world) {
		w.plant(ana, richMerchant)
		p := start(w, merchants()).load(ana)
		w.awaitBeat()

		// All of this happens between two beats, so only the purchase itself has seen the granted balance.
		slowWrite := w.Inject(sim.Fault{Op: sim.Put, Key: ana, Times: 1, Effect: sim.Hold, Delay: beat / 5})
		p.mutate((*merchant).earn)
		saving := p.s.Go(p.Save)
		w.within(beat, "the save's write", func() bool { return slowWrite.Fired() > 0 })
		granted := false
		buying := p.s.Go(func(ctx context.Context) error {
			return p.Purchase(ctx, "order-9", succeeding(func(d *merchant) {
				d.Balance += 500
				granted = true
			}))
		})
		w.within(beat, "the grant", func() bool { return granted })
		p.mutate(func(d *merchant) { d.Balance = math.NaN() })
		w.check(!saving.Done(), "the save's write is no longer in flight")

		w.ok(buying.Wait())
		var acknowledged struct{ Balance float64 }
		w.ok(w.Stored(players, ana).Decode(&acknowledged))
		equal(w, "the balance that was acknowledged", acknowledged.Balance, rich+500)
		equal(w, "the balance", p.reloaded().Balance, rich+500)
	})
}

func TestTradeDuringABeatStoresTheLastGoodValueThatTheBeatTook(t *testing.T) {
	type trader struct {
		Balance float64
		Coins   int
	}
	bothTrades(t, func(w *world, trade trade[trader]) {
		var s *server[trader]
		var slow, checking bool
		s = start(w, &options[trader]{Validate: func(*trader) error {
			if slow {
				slow, checking = false, true
				s.Sleep(200 * time.Millisecond)
			}
			return nil
		}})
		a, b := s.load(ana), s.load(bob)
		a.mutate(func(d *trader) { d.Balance = 7 })
		slow = true
		w.within(2*beat, "the beat to check the data", func() bool { return checking })
		a.mutate(func(d *trader) { d.Balance = math.NaN() })

		w.ok(trade(a, b, func(a, b *trader) error {
			a.Coins, b.Coins = 1, -1
			return nil
		}))
		w.mentions(w.stored(), `"Balance":7`)
		w.same(a.reloaded(), trader{Balance: 7, Coins: 1})
	})
}
