package data

import (
	"context"
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

var sessionSeeds = flag.Uint64("seeds", 8, "how many seeds of long sessions to run")

// A session sends edits against what it believes is stored. So one wrong edit spoils the record until the next
// whole value, and shows only if the record is read in between. This test reads it after every write.

type (
	explorer struct {
		Coins  int
		Speed  float64
		Bag    []find
		Counts map[string]int
		Camps  map[int]*camp
		Diary  string
	}
	find struct {
		Name  string
		Level int
	}
	camp struct{ Fires []int }
)

// expedition is two profiles' life under random calls.
type expedition struct {
	*world
	server   *server[explorer]
	ana, bob *session[explorer]
	traffic  traffic
	names    int
}

func (e *expedition) pick(n int) int { return e.Rand().IntN(n) }

func (e *expedition) name() string {
	e.names++
	return fmt.Sprint("find-", e.names)
}

// move changes a few parts of the data.
func (e *expedition) move(d *explorer) {
	for range 1 + e.pick(3) {
		at, key := e.pick(len(d.Bag)+1), e.pick(5)
		switch e.pick(12) {
		case 0, 1:
			d.Bag = slices.Insert(d.Bag, at, find{Name: e.name()})
		case 2:
			d.Bag = slices.Delete(d.Bag, at, min(at+2, len(d.Bag)))
		case 3:
			slices.Reverse(d.Bag[at:min(at+4, len(d.Bag))])
		case 4:
			d.Bag = append(d.Bag, find{Name: e.name()})
			d.Bag[at].Level++
		case 5:
			d.Counts[fmt.Sprint("kind/", key)] = e.pick(3)
		case 6:
			delete(d.Counts, fmt.Sprint("kind/", key))
		case 7:
			if d.Camps[key] == nil {
				d.Camps[key] = new(camp)
			}
			d.Camps[key].Fires = append(d.Camps[key].Fires, at)
		case 8:
			delete(d.Camps, key)
		case 9:
			d.Diary = strings.Repeat("x", e.pick(900))
		default:
			d.Coins, d.Speed = e.pick(3), float64(e.pick(3))
		}
	}
}

func (e *expedition) moving(d *explorer) error {
	e.move(d)
	return nil
}

// matches requires that the record holds the live data, and the field that the type lacks.
func (e *expedition) matches(p *session[explorer]) {
	e.t.Helper()
	record := e.Stored(players, p.Key())
	var stored explorer
	e.ok(record.Decode(&stored))
	e.same(&stored, p.data())
	e.mentions(record.Data, `"Later":{"kept":1}`)
}

func (e *expedition) play() { e.ana.mutate(e.move) }

func (e *expedition) save() {
	e.ana.save()
	e.matches(e.ana)
}

// saveBehind leaves a write in flight, so that the next steps meet it.
func (e *expedition) saveBehind() {
	effect := []sim.Effect{sim.Hold, sim.HoldAfter, sim.Fail, sim.LoseAnswer, sim.LandLate}[e.pick(5)]
	e.Inject(sim.Fault{Op: sim.Put, Cause: "save", Effect: effect, Delay: 2 * beat, Times: 1})
	e.play()
	e.server.Go(e.ana.Save)
	e.Run(time.Duration(e.pick(int(beat))))
}

func (e *expedition) purchase() {
	e.ok(e.server.Do(func(ctx context.Context) error { return e.ana.Purchase(ctx, e.name(), e.moving) }))
	e.matches(e.ana)
}

func (e *expedition) mail() {
	e.ok(e.server.send(ana, "move"))
	e.awaitBeat()
	handled := func() bool { return !strings.Contains(e.Stored(players, ana).Raw, "move") }
	e.within(time.Minute, "handling the letter", handled)
}

func (e *expedition) trade() {
	e.ok(tradeTwo(e.ana, e.bob, func(a, b *explorer) error {
		a.Counts, b.Counts = b.Counts, a.Counts
		e.move(a)
		return e.moving(b)
	}))
	e.matches(e.ana)
	e.matches(e.bob)
}

// spoil makes a call fail after its change has been compared with the stored data.
func (e *expedition) spoil() {
	before := e.ana.data()
	spoil := func(d *explorer) {
		e.move(d)
		if e.pick(2) == 0 {
			d.Coins = -1
		} else {
			d.Speed = math.NaN()
		}
	}
	switch e.pick(3) {
	case 0:
		e.refused(e.ana.edit(spoil), keepblox.ErrSchema)
	case 1:
		e.refused(tradeTwo(e.ana, e.bob, func(a, _ *explorer) error { spoil(a); return nil }), keepblox.ErrSchema)
	case 2: // ana's side passes its checks first
		err := tradeTwo(e.ana, e.bob, func(a, b *explorer) error { e.move(a); spoil(b); return nil })
		e.refused(err, keepblox.ErrSchema)
	}
	e.same(e.ana.data(), before)
}

// invalidForAWhile has play that no write and no beat may store, and then mends it.
func (e *expedition) invalidForAWhile() {
	for range 1 + e.pick(3) {
		e.ana.mutate(func(d *explorer) { e.move(d); d.Coins = -1 })
		if e.pick(2) == 0 {
			e.awaitBeat()
		} else {
			e.refused(e.server.Do(e.ana.Save), keepblox.ErrSchema)
		}
		e.check(!strings.Contains(e.stored(), `"Coins":-1`), "invalid data is stored")
	}
	e.ana.mutate(func(d *explorer) { d.Coins = 0 })
}

// badForAWhile has a NaN in the data before, during and after a durable call.
func (e *expedition) badForAWhile() {
	e.ok(e.ana.edit(func(d *explorer) { d.Speed = 7 }))
	e.ana.mutate(func(d *explorer) { d.Speed = math.NaN() })
	if e.pick(2) == 0 {
		e.awaitBeat()
	}
	e.ok(e.ana.edit(func(d *explorer) { e.move(d); d.Speed = math.NaN() }))
	want := e.ana.data()
	want.Speed = 7
	var stored explorer
	e.ok(e.Stored(players, ana).Decode(&stored))
	e.same(&stored, want)
	e.ana.mutate(func(d *explorer) { d.Speed = 1 })
}

// goBack puts the key back as it was before some writes, as a replica that was behind would.
func (e *expedition) goBack() {
	e.Heal()
	e.save()
	older := e.Stored(players, ana).Raw
	e.purchase()
	e.purchase()
	e.Plant(players, ana, older)
	[]func(){e.purchase, e.trade}[e.pick(2)]()
}

func (e *expedition) open(s *server[explorer]) {
	e.traffic.watch(s.Server)
	e.server, e.ana, e.bob = s, s.load(ana), s.load(bob)
}

// hop moves both players to another server, by a release or after a crash.
func (e *expedition) hop() {
	want := e.ana.data()
	e.crashes = e.pick(3) > 0
	if e.crashes {
		e.awaitBeat() // the first beat may pass over a profile that has just been saved
	}
	e.open(e.server.restart())
	e.same(e.ana.data(), want)
}

func newExpedition(w *world, compressAbove, ballast int) *expedition {
	e := &expedition{world: w}
	for _, key := range []string{ana, bob} {
		w.plant(key, fmt.Sprintf(`{"Later":{"kept":1},"Ballast":%q,"Coins":1}`, strings.Repeat("b", ballast)))
	}
	o := &options[explorer]{
		Template: explorer{
			Bag: []find{{"map", 1}}, Counts: map[string]int{"start": 1}, Camps: map[int]*camp{0: {}},
		},
		CompressAbove: compressAbove,
		OnMessage:     func(d *explorer, _ keepblox.Message) error { return e.moving(d) },
		Validate: func(d *explorer) error {
			if d.Coins < 0 {
				return errGame
			}
			return nil
		},
	}
	e.open(start(w, o))
	return e
}

func TestRecordMatchesTheLiveDataThroughLongSessionsOfEdits(t *testing.T) {
	for seed := range *sessionSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			model := []sim.Model{sim.SQLite(), sim.Postgres()}[seed%2]
			w := &world{World: sim.Test(t, sim.Options{Seed: seed, Model: model}), t: t}
			// A session holds larger data in another form, so some seeds have ballast.
			e := newExpedition(w, []int{0, 1200}[seed/2%2], []int{0, 5000}[seed/4%2])
			steps := []func(){
				e.play, e.play, e.play, e.play, e.awaitBeat, e.awaitBeat, e.save, e.save, e.saveBehind, e.purchase,
				e.purchase, e.mail, e.trade, e.spoil, e.invalidForAWhile, e.badForAWhile, e.goBack, e.hop,
			}
			for range 150 {
				steps[e.pick(len(steps))]()
			}
			e.hop()
			w.check(e.traffic.edits > 30 && e.traffic.wholes > 5, "the writes were %+v", e.traffic)
			w.same(e.bob.data(), e.bob.reloaded())
		})
	}
}
