package data

import (
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/keepblox-go/keepblox/internal/testpb/opaquepb"
	"github.com/keepblox-go/keepblox/internal/testpb/openpb"
	"github.com/keepblox-go/keepblox/sim"
)

func TestOptionalFieldsAndOneofsAreNeverWrittenThroughASharedPointer(t *testing.T) {
	w, a, b := pair[openpb.Player](t)
	shop := &openpb.Player{Lives: new(int32(9)), Companion: &openpb.Player_PetName{PetName: "dragon"}}
	want := proto.CloneOf(shop)
	buy := func(d *openpb.Player) { d.Lives, d.Companion = shop.Lives, shop.Companion }
	own := func(d *openpb.Player) { d.Lives, d.Companion = new(int32(1)), &openpb.Player_PetName{PetName: "rat"} }

	a.mutate(own)
	a.undo(buy)
	w.sameMessage(shop, want)

	a.mutate(buy)
	w.ok(tradeTwo(a, b, func(a, _ *openpb.Player) error {
		own(a)
		return nil
	}))
	w.sameMessage(shop, want)

	a.mutate(buy)
	w.ok(w.patch(`[{"op":"replace","path":"/lives","value":2},{"op":"replace","path":"/petName","value":"owl"}]`))
	w.sameMessage(shop, want)
}

func TestEmptyMapsOfAMessageCanBeWrittenToAfterEveryCall(t *testing.T) {
	type holder struct {
		Open   *openpb.Player
		Opaque *opaquepb.Player
	}
	writable := func(d *holder) bool { return d.Open.GetCounters() != nil && d.Opaque.GetCounters() != nil }
	w := newWorld(t, sim.Database())
	w.plant(ana, `{}`)
	s := start(w, &options[holder]{Template: holder{new(openpb.Player), new(opaquepb.Player)}})
	a, b := s.load(ana), s.load(bob)
	a.expect("the template gives maps", writable)

	a.undo(func(d *holder) {
		d.Open.Counters = nil
		proto.Reset(d.Opaque)
	})
	a.expect("a rollback leaves maps", writable)

	w.ok(tradeTwo(a, b, func(a, b *holder) error {
		b.Open.Counters["trades"]++
		b.Opaque.GetCounters()["trades"]++
		a.Open = &openpb.Player{Counters: map[string]int64{}}
		return nil
	}))
	a.expect("a trade leaves maps", writable)
}

func TestAliasOfAMessagesMapOutlivesARollback(t *testing.T) {
	type holder struct {
		Player   *openpb.Player
		Counters map[string]int64 `json:"-"`
	}
	w, a, _ := pair[holder](t)
	a.mutate(func(d *holder) {
		d.Counters = map[string]int64{"wins": 1}
		d.Player = &openpb.Player{Counters: d.Counters}
	})
	a.undo(func(d *holder) { d.Player.Counters["wins"]++ })
	a.mutate(func(d *holder) { d.Counters["wins"] += 10 })
	equal(w, "the wins", a.reloaded().Player.GetCounters()["wins"], 11)
}

func TestRollbackGivesEachMessageItsOwnMapBack(t *testing.T) {
	type seasons struct {
		Current, Last *openpb.Player
		Past          []*openpb.Player
	}
	changes := map[string]func(d *seasons){
		"shared, then emptied": func(d *seasons) {
			d.Last.Counters = d.Current.Counters
			clear(d.Last.Counters)
		},
		"shared with one that had no map": func(d *seasons) {
			d.Past[0].Counters = d.Current.Counters
			clear(d.Current.Counters)
		},
		"filled, then moved": func(d *seasons) {
			d.Last.Counters["gold"] = 5
			d.Current.Counters = d.Last.Counters
			d.Last.Counters = nil
		},
	}
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, sim.Database())
			w.plant(ana, `{"Current":{"counters":{"gold":5}},"Last":{},"Past":[{}]}`)
			p := start(w, new(options[seasons])).load(ana)
			p.undo(change)
			p.mutate(func(d *seasons) { d.Current.Counters["gold"]++ })

			d := p.reloaded()
			equal(w, "the gold", d.Current.Counters["gold"], 6)
			equal(w, "the counters elsewhere", len(d.Last.Counters)+len(d.Past[0].Counters), 0)
		})
	}
}
