package data

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

// traffic counts the writes of players' keys that servers send.
type traffic struct{ edits, wholes, bytes int }

type watchedData struct {
	services.DataStore
	traffic *traffic
}

func (d watchedData) Put(ctx context.Context, write services.Write) (services.Version, error) {
	d.traffic.note(write)
	return d.DataStore.Put(ctx, write)
}

func (t *traffic) watch(s *sim.Server) {
	backend := s.Backend()
	putAll := backend.PutAll
	backend.Data = watchedData{backend.Data, t}
	backend.PutAll = func(ctx context.Context, writes []services.Write) ([]services.Version, error) {
		t.note(writes...)
		return putAll(ctx, writes)
	}
}

func (t *traffic) note(writes ...services.Write) {
	for _, write := range writes {
		switch {
		case write.Key.Store != players:
			continue
		case write.Edit == nil:
			t.wholes++
		default:
			t.edits++
		}
		t.bytes += write.Size()
	}
}

// largeExplorer has about 30 KB of data.
func largeExplorer() *options[explorer] {
	o := &options[explorer]{OnMessage: func(d *explorer, _ keepblox.Message) error { d.Coins++; return nil }}
	for i := range 1000 {
		o.Template.Bag = append(o.Template.Bag, find{Name: fmt.Sprint("find-", i)})
	}
	return o
}

// isStored requires that the record holds the live data.
func (p *session[T]) isStored() {
	p.w.t.Helper()
	stored := new(T)
	p.w.ok(p.w.Stored(players, p.Key()).Decode(stored))
	p.w.same(stored, p.data())
}

func TestSmallChangeOfALargeProfileSendsFewBytes(t *testing.T) {
	w := newWorld(t, sim.Database())
	s := start(w, largeExplorer())
	p, partner := s.load(ana), s.load(bob)
	partner.save() // a trade that comes before a session's first check of its data is sent whole
	var sent traffic
	sent.watch(s.Server)
	levelUp := func(d *explorer) { d.Bag[500].Level++ }
	for _, step := range []struct {
		name string
		call func() error
	}{
		{"a save", func() error { p.mutate(levelUp); return s.Do(p.Save) }},
		{"an edit", func() error { return p.edit(levelUp, keepblox.WithID("potion")) }},
		{"a letter and its handling", func() error { defer w.awaitBeat(); return s.send(ana, "gift") }},
		{"a trade", func() error {
			return tradeTwo(p, partner, func(a, b *explorer) error {
				a.Bag, b.Bag = a.Bag[1:], append(b.Bag, a.Bag[0])
				return nil
			})
		}},
		{"a release", func() error { p.mutate(levelUp); return s.Do(p.Release) }},
		{"a claim", func() error { return s.tryLoad(ana) }},
	} {
		sent = traffic{}
		w.ok(step.call())
		w.check(sent.edits > 0 && sent.wholes == 0 && sent.bytes < 1500, "%s sent %+v", step.name, sent)
		p.isStored()
	}
}

func TestEditsGiveWayToAWholeValueNowAndThen(t *testing.T) {
	// The edits of a profile whose data never changes are those of its lists of ids and letters.
	for name, change := range map[string]func(*explorer){
		"data":     func(d *explorer) { d.Coins++ },
		"only ids": func(*explorer) {},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, sim.Database())
			p := start(w, &options[explorer]{}).load(ana)
			var sent traffic
			sent.watch(p.s.Server)
			const calls = 200 // enough for the oldest ids to be archived
			for i := range calls {
				w.ok(p.edit(change, keepblox.WithID(fmt.Sprint("call-", i))))
			}
			w.check(sent.wholes >= 2 && sent.wholes < calls/10, "%d calls sent %+v", calls, sent)
			p.isStored()

			w.crashes = true
			want, next := p.data(), p.s.restart().load(ana)
			for _, i := range []int{0, calls / 2, calls - 1} {
				w.ok(next.edit(func(d *explorer) { d.Diary = "again" }, keepblox.WithID(fmt.Sprint("call-", i))))
			}
			w.same(next.data(), want)
		})
	}
}

func TestEditsOfShortSessionsAddUpToAWholeValueToo(t *testing.T) {
	w := newWorld(t, sim.Database())
	s := start(w, &options[explorer]{})
	w.ok(s.Do(s.load(ana).Release))
	var sent traffic
	sent.watch(s.Server)
	for i := range 10 {
		p := s.load(ana)
		p.mutate(func(d *explorer) { d.Diary = strings.Repeat(fmt.Sprint(i), 500) })
		w.ok(s.Do(p.Release))
	}
	w.check(sent.wholes > 0 && sent.edits > 10, "the writes were %+v", sent)
}

func TestSnapshotsStaySmallThroughALongSessionOfScatteredPlay(t *testing.T) {
	w := newWorld(t, sim.Database())
	s := start(w, largeExplorer())
	p := s.load(ana)
	var sent traffic
	sent.watch(s.Server)
	const beats = 150
	for i := range beats {
		p.mutate(func(d *explorer) { d.Bag[i*37%len(d.Bag)].Level++ })
		w.Run(beat)
		carried, err := w.Direct().Beats.Snapshots(t.Context(), s.KeepBlox().ID())
		w.ok(err)
		for _, snapshot := range carried {
			w.check(len(snapshot.Body) < 1500, "after %d beats the snapshot has %d bytes", i, len(snapshot.Body))
		}
	}
	w.check(sent.edits+sent.wholes < beats/10, "%d beats of play sent %+v", beats, sent)
	w.crashes = true
	w.same(p.data(), p.reloaded())
}

func TestOwnerSendsTheWholeValueWhenTheKeyHoldsOtherData(t *testing.T) {
	replacements := map[string]func(older, newer string) string{
		"an older state": func(older, _ string) string { return older },
		"data with another stamp": func(_, newer string) string {
			return strings.NewReplacer(`"data":2`, `"data":1`, `"Bag":[`, `"Bag":[{"Name":"planted"},`).Replace(newer)
		},
	}
	// Each of these is how the owner comes upon the change.
	meetings := map[string]func(p, partner *session[explorer]){
		"a save":   func(*session[explorer], *session[explorer]) {},
		"a letter": func(p, _ *session[explorer]) { p.w.ok(p.s.send(ana, "gift")); p.w.Run(10 * beat) },
		"a lease":  func(p, _ *session[explorer]) { p.w.Run(time.Minute) },
		"a trade": func(p, partner *session[explorer]) {
			p.w.ok(tradeTwo(partner, p, func(_, d *explorer) error { d.Bag[0].Level++; return nil }))
			p.isStored()
		},
	}
	for replacement, replace := range replacements {
		for meeting, meet := range meetings {
			t.Run(replacement+"/"+meeting, func(t *testing.T) {
				w := newWorld(t, sim.Database())
				s := start(w, &options[explorer]{
					OnMessage: largeExplorer().OnMessage,
					// After one write of data, a renewal may store only the lease.
					Config: keepblox.Config{Renew: 20 * time.Second, WriteBytesPerMinute: 1},
				})
				p, partner := s.load(ana), s.load(bob)
				grow := func(d *explorer) { d.Bag = append(d.Bag, find{Name: fmt.Sprint(len(d.Bag))}) }
				w.ok(p.edit(grow))
				older := w.Stored(players, ana).Raw
				w.ok(p.edit(grow))
				w.Plant(players, ana, replace(older, w.Stored(players, ana).Raw))
				meet(p, partner)
				w.ok(p.edit(func(d *explorer) { d.Bag[1].Level++ }))
				p.isStored()
			})
		}
	}
}

func TestEditsThatTheBackEndRefusedGoWithTheNextWrite(t *testing.T) {
	bothEndings(t, func(w *world) {
		p := start(w, largeExplorer()).load(ana)
		w.ok(p.edit(func(d *explorer) { d.Coins++ }))
		refusal := w.Inject(sim.Fault{Op: sim.Put, Key: ana, Err: services.ErrRefused, Times: 1})
		p.mutate(func(d *explorer) { d.Bag = d.Bag[1:] })
		w.refused(p.s.Do(p.Save), services.ErrRefused)
		equal(w, "the refusals", refusal.Fired(), 1)
		w.mentions(w.stored(), `"find-0"`)
		p.mutate(func(d *explorer) { d.Bag[0].Level++ })
		w.same(p.data(), p.reloaded())
	})
}

func TestEditsTakeDataAcrossTheThresholdOfCompressionAndBack(t *testing.T) {
	w := newWorld(t, sim.Database())
	p := start(w, &options[explorer]{CompressAbove: 1000}).load(ana)
	var sent traffic
	sent.watch(p.s.Server)
	compressed := func() bool { return strings.Contains(w.Stored(players, ana).Raw, `"zstd1"`) }
	for range 60 {
		w.ok(p.edit(func(d *explorer) { d.Bag = append(d.Bag, find{Name: "a rather common stone"}) }))
		p.isStored()
		equal(w, fmt.Sprint("compressed at ", len(w.stored())), compressed(), len(w.stored()) > 1000)
	}
	w.check(compressed() && sent.edits > 40, "the writes were %+v", sent)
	// Edits say little about how far the data has shrunk, so it is plain again by the next whole value.
	w.ok(p.edit(func(d *explorer) { d.Bag = nil }))
	for wholes := sent.wholes; sent.wholes == wholes; {
		w.ok(p.edit(func(d *explorer) { d.Coins++ }))
	}
	p.isStored()
	equal(w, "compressed in the end", compressed(), false)
}

func TestManySmallEditsMeetTheSizeLimit(t *testing.T) {
	grow := func(d *explorer) { d.Bag = append(d.Bag, find{Name: strings.Repeat("x", 200)}) }
	for name, store := range map[string]func(p *session[explorer]) error{
		"durable calls": func(p *session[explorer]) error { return p.edit(grow) },
		"saves":         func(p *session[explorer]) error { p.mutate(grow); return p.s.Do(p.Save) },
	} {
		t.Run(name, func(t *testing.T) {
			model := sim.Database()
			model.Traits.ValueBytes = 20_000
			w := newWorld(t, model)
			p, stored := start(w, &options[explorer]{}).load(ana), 0
			err := store(p)
			for ; err == nil; err = store(p) {
				stored++
			}
			w.refused(err, keepblox.ErrTooLarge, "Bag")

			// A server that has the data whole draws the line at the same place.
			w.crashes = true
			next := p.s.restart().load(ana)
			equal(w, "the finds", len(next.data().Bag), stored)
			w.refused(next.edit(grow), keepblox.ErrTooLarge)
			w.ok(next.edit(func(d *explorer) { d.Bag = d.Bag[1:] }))
			w.ok(next.edit(grow))
		})
	}
}

// To tell an older bad value from its own, a call looks at the data as it was before the call.
func TestCallThatLooksBackAtTheDataBeforeItKeepsTheGamesPointers(t *testing.T) {
	bothEndings(t, func(w *world) {
		p, home := start(w, &options[explorer]{}).load(ana), &camp{Fires: []int{1}}
		w.ok(p.edit(func(d *explorer) { d.Speed, d.Camps = 2, map[int]*camp{1: home} }))
		p.mutate(func(d *explorer) { d.Speed = math.NaN() })
		w.ok(p.edit(func(d *explorer) { d.Camps[1].Fires[0], d.Camps[2] = 5, &camp{} }))
		w.refused(p.edit(func(d *explorer) {
			d.Camps[1].Fires[0], d.Diary = 9, strings.Repeat("x", 4<<20)
			delete(d.Camps, 1)
		}), keepblox.ErrTooLarge)
		p.mutate(func(*explorer) { home.Fires = append(home.Fires, 6) })
		w.same(p.reloaded(), &explorer{Speed: 2, Camps: map[int]*camp{1: {Fires: []int{5, 6}}, 2: {}}})
	})
}

// A session that sends edits marks its record as lacking data. No game's data may be taken for that mark.
func TestDataThatSaysItIsAbsentIsStored(t *testing.T) {
	w := newWorld(t, sim.Database())
	p := start(w, &options[map[string]bool]{}).load(ana)
	w.ok(p.edit(func(d *map[string]bool) {
		*d = map[string]bool{}
		for i := range 300 {
			(*d)[fmt.Sprint("lesson ", i)] = true
		}
	}))
	w.ok(p.edit(func(d *map[string]bool) { (*d)[strings.Repeat("x", 2000)] = true }))
	w.ok(p.edit(func(d *map[string]bool) { *d = map[string]bool{"absent": true} }))
	p.isStored()
}
