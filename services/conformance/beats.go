package conformance

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/keepblox-go/keepblox/services"
)

var beatChecks = []check{
	{"beats/a beat changes only what it names", beatChanges},
	{"beats/base zero replaces everything", beatReplaces},
	{"beats/an old beat changes nothing", oldBeats},
	{"beats/a beat on a missing base is lost", lostBeats},
	{"beats/a beat may build on an earlier base", earlierBase},
	{"beats/the highest of racing beats stays", racingBeats},
	{"beats/a reader sees whole beats, in order", wholeBeats},
	{"beats/snapshots grow and shrink", snapshotSizes},
	{"beats/many snapshots come in a repeatable order", manySnapshots},
	{"beats/odd names stay apart", oddServers},
	{"beats/age counts from the last beat", pulseAge},
	{"beats/a notice is returned once", notices},
	{"beats/leaving frees the lock and keeps the snapshots", leave},
	{"beats/a forgotten snapshot stays forgotten", forget},
	{"beats/retiring spares a newer beat", retire},
	{"beats/calls honour their context", beatContext},
}

func beatChanges(t *trial) {
	s := t.server("s")
	s.verify("before any beat", "a")
	s.beat()
	s.verify("after an empty beat", "a")
	s.beat(t.snapshot("a", number(1)), t.snapshot("b", number(2)), t.snapshot("c", []byte(`["\u0000","é"]`)))
	s.beat(t.snapshot("a", number(4)))
	s.verify("after a change", "a", "b", "c")
	s.drop(t.held("b"), t.held("never held"))
	s.beat()
	s.verify("after a drop", "a", "b", "c")
}

func beatReplaces(t *trial) {
	s := t.server("s")
	s.beat(t.snapshot("a", number(1)), t.snapshot("b", sized(2000)), t.snapshot("c", number(3)))
	s.land(services.Beat{Seq: 5, Put: []services.Snapshot{t.snapshot("c", number(4))}})
	s.verify("after base zero", "a", "b", "c")
	s.land(services.Beat{Seq: 6})
	s.verify("after an empty beat on base zero", "c")
}

func oldBeats(t *trial) {
	s := t.server("s")
	s.beat(t.snapshot("a", number(1)))
	s.land(services.Beat{Seq: 5, Base: 1, Put: []services.Snapshot{t.snapshot("b", number(5))}})
	late := []services.Snapshot{t.snapshot("b", number(-1))}
	for _, b := range []services.Beat{{Seq: 5, Base: 1, Put: late}, {Seq: 3, Base: 1, Put: late}, {Seq: 2, Put: late}} {
		_, err := s.send(b)
		t.ok(err, "an old beat")
		s.verify(fmt.Sprint("after the old beat ", b.Seq), "a", "b")
	}
	s.beat(t.snapshot("c", number(6)))
	s.verify("after the next beat", "a", "b", "c")
}

func lostBeats(t *trial) {
	s := t.server("s")
	put := []services.Snapshot{t.snapshot("a", number(1))}
	_, err := s.send(services.Beat{Seq: 2, Base: 1, Put: put})
	t.fails(err, services.ErrBeatsLost, "a first beat on base 1")
	s.verify("after a lost first beat", "a")
	s.land(services.Beat{Seq: 3, Put: []services.Snapshot{t.snapshot("b", number(2))}})
	_, err = s.send(services.Beat{Seq: 5, Base: 4, Put: put})
	t.fails(err, services.ErrBeatsLost, "a beat on a base above the stored beat")
	s.verify("after a lost beat", "a", "b")
	s.retire()
	_, err = s.send(services.Beat{Seq: 6, Base: 3, Put: put})
	t.fails(err, services.ErrBeatsLost, "a beat on a retired base")
	s.land(services.Beat{Seq: 7, Put: put})
	s.verify("after starting again", "a", "b")
	t.require(s.lock() <= services.LockHeld, "a server that was retired and beats again has Lock %d", s.lock())
}

// earlierBase is what a server sends when the answer to a beat was lost.
func earlierBase(t *trial) {
	s := t.server("s")
	s.beat(t.snapshot("a", number(1)), t.snapshot("b", number(1)))
	s.beat(t.snapshot("a", sized(2000)), t.snapshot("brief", number(2)))
	s.land(services.Beat{
		Seq: 3, Base: 1, Put: []services.Snapshot{t.snapshot("a", number(1))}, Drop: []services.Key{t.held("brief")},
	})
	s.verify("after a beat on an earlier base", "a", "b", "brief")
}

func racingBeats(t *trial) {
	s := t.server("s")
	s.beat(t.snapshot("steady", number(0)))
	for range 3 {
		const racers = 6
		base := s.seq
		t.together(racers, func(i int, _ *services.Backend) {
			seq := base + uint64(i) + 1
			_, err := s.send(services.Beat{
				Seq:  seq,
				Base: base,
				Put:  []services.Snapshot{t.snapshot("a", number(int(seq)))},
			})
			t.ok(err, "Beat")
		})
		s.seq += racers
		s.want[t.held("a")] = number(int(s.seq))
		s.verify("after racing beats", "a", "steady")
	}
}

func wholeBeats(t *trial) {
	s := t.server("s")
	all := func(n int) (put []services.Snapshot) {
		for _, name := range sixNames {
			put = append(put, t.snapshot(name, number(n)))
		}
		return put
	}
	s.beat(all(1)...)
	t.together(2, func(role int, _ *services.Backend) {
		var last uint64
		for n := 2; n < 30; n++ {
			if role == 0 {
				s.beat(all(n)...)
				continue
			}
			pulse, body := s.look(t.held(sixNames[0]))
			var seen struct {
				N uint64 `json:"n"`
			}
			t.ok(json.Unmarshal(body, &seen), "reading a snapshot")
			t.require(pulse.Seq >= last, "the pulse went back from %d to %d", last, pulse.Seq)
			t.require(seen.N >= pulse.Seq, "pulse %d came with the snapshot of beat %d", pulse.Seq, seen.N)
			last = pulse.Seq
			snapshots := s.snapshots()
			t.require(len(snapshots) == len(sixNames), "Snapshots gave %d of %d", len(snapshots), len(sixNames))
			for _, snapshot := range snapshots {
				t.same("one snapshot beside another of the same beat", snapshot.Body, snapshots[0].Body)
			}
		}
	})
}

func snapshotSizes(t *trial) {
	largest := 4 << 20
	if limit := t.A.Traits.BeatBytes; limit > 0 {
		largest = limit / 2
	}
	s := t.server("s")
	s.beat(t.snapshot("steady", number(1)))
	for _, size := range []int{10, 200, 5000, 20, largest, 300, 40} {
		s.beat(t.snapshot("a", sized(min(size, largest))))
		s.verify(fmt.Sprint("after a snapshot of ", size, " bytes"), "a", "steady")
	}
}

func manySnapshots(t *trial) {
	count := 3000
	if limit := t.A.Traits.BeatBytes; limit > 0 {
		count = limit / 300
	}
	s := t.server("s")
	for round := range 3 {
		b := services.Beat{Seq: s.seq + 1, Base: s.seq}
		for i := 0; i < count; i += round + 1 {
			if name := fmt.Sprint("k", i); (i+round)%5 == 0 {
				b.Drop = append(b.Drop, t.held(name))
			} else {
				b.Put = append(b.Put, t.snapshot(name, sized(10+(7*i+60*round)%150)))
			}
		}
		s.land(b)
		s.verify(fmt.Sprint("after beat ", s.seq), "k0", "k1", "k2", "k3", "k4", "k6")
	}
	sameKey := func(a, b services.Snapshot) bool { return a.Key == b.Key }
	first := s.snapshots()
	t.require(slices.EqualFunc(first, s.snapshots(), sameKey), "Snapshots gave two different orders")
}

func oddServers(t *trial) {
	var servers []*beater
	var names []string
	for i, suffix := range []string{"b", "é", "a/../b", "B", `a'"%_ ?`, "a"} {
		s := t.server(suffix)
		put := []services.Snapshot{
			{Key: services.Key{Store: "s/a", Name: "b"}, Body: number(-1)},
			{Key: services.Key{Store: "s", Name: "a/b"}, Body: number(-2)},
		}
		for j, name := range oddNames {
			put = append(put, t.snapshot(name, number(100*i+j)))
		}
		s.land(services.Beat{Seq: 1<<40 + uint64(i), Put: put})
		servers, names = append(servers, s), append(names, s.name)
	}
	servers[0].verify("with odd keys", oddNames...)
	var listed []string
	for _, pulse := range t.pulses() {
		listed = append(listed, pulse.Server)
		if i := slices.Index(names, pulse.Server); i >= 0 {
			t.require(pulse.Seq == servers[i].seq && pulse.Interval == interval && pulse.Lock <= services.LockHeld,
				"Servers gave %+v for a live server at beat %d", pulse, servers[i].seq)
			servers[i].verify("beside other servers", "a")
		}
	}
	slices.Sort(names)
	t.require(slices.Equal(listed, names), "Servers gave %q; want %q", listed, names)
}

func pulseAge(t *trial) {
	s := t.server("s")
	for range 2 {
		before := t.Runtime.Elapsed()
		s.beat()
		after := t.Runtime.Elapsed()
		t.sleep(2 * t.tick())
		// A notice, a Forget and an outdated beat do not show that the server is alive, so none may
		// reset its Age.
		s.notify(number(1))
		t.ok(t.B.Beats.Forget(t.ctx, s.name, t.held("a")), "Forget")
		_, err := s.send(services.Beat{Seq: s.seq})
		t.ok(err, "an old beat")
		asked := t.Runtime.Elapsed()
		pulse, _ := s.look(t.held("a"))
		t.checkAge("the pulse", pulse.Age, before, after, asked)
		for _, listed := range t.pulses() {
			t.checkAge("the listed pulse", listed.Age, before, after, asked)
		}
	}
}

func notices(t *trial) {
	s, other := t.server("s"), t.server("other")
	hears := func(when string, s *beater, want ...string) {
		echo := s.beat()
		var got []string
		for _, notice := range echo.Notices {
			got = append(got, meaning(notice))
		}
		t.sameNames("the notices "+when, got, want)
		t.require(!echo.Interrupted || s.seq == 1, "a beat was Interrupted with nothing amiss")
	}
	s.notify(number(0))
	s.verify("after a notice to a server without a beat")
	hears("of a first beat", s)
	hears("of another first beat", other)
	s.notify(number(1))
	s.notify(sized(1000))
	hears("of another server", other)
	hears("that were waiting", s, string(number(1)), string(sized(1000)))
	hears("of the beat after", s)
	s.notify(number(2))
	next := s.seq + 1
	s.retire()
	echo := s.land(services.Beat{Seq: next})
	t.require(len(echo.Notices) == 0, "%d notices outlived Retire", len(echo.Notices))
}

func leave(t *trial) {
	s, other := t.server("s"), t.server("other")
	s.beat(t.snapshot("a", number(1)))
	other.beat()
	alive := s.lock()
	t.require(alive <= services.LockHeld, "a live server has Lock %d", alive)
	t.ok(t.A.Beats.Leave(t.ctx, s.name), "Leave")
	if alive == services.LockHeld {
		t.eventually("the lock of a server that left was free", func() bool { return s.lock() >= services.LockFreed })
	}
	gone := s.lock()
	s.verify("after Leave", "a")
	t.require(len(t.pulses()) == 2, "Servers gave %+v; a server that left is listed until it is retired", t.pulses())
	t.require(other.lock() == alive, "one server left, and another's Lock went from %d to %d", alive, other.lock())

	_, _ = s.send(services.Beat{Seq: s.seq + 1, Base: s.seq}) // sent before Leave, say; it may fail
	t.require(s.lock() != services.LockHeld && (gone < services.LockFreed || s.lock() >= services.LockFreed),
		"a late beat changed the Lock of a server that left from %d to %d", gone, s.lock())
}

func forget(t *trial) {
	s := t.server("s")
	t.ok(t.B.Beats.Forget(t.ctx, s.name, t.held("k0")), "Forget without a beat")
	s.verify("after Forget without a beat")
	// Enough neighbours that some share whatever holds the forgotten snapshots.
	count := 4000
	if limit := t.A.Traits.BeatBytes; limit > 0 {
		count = limit / 300
	}
	others := func(n int) (put []services.Snapshot) {
		for i := range count {
			put = append(put, t.snapshot(fmt.Sprint("other", i), number(n)))
		}
		return put
	}
	names := []string{"k0", "k1", "k2", "k3", "large"}
	put := append(others(1), t.snapshot("large", sized(3000)))
	for _, name := range names[:4] {
		put = append(put, t.snapshot(name, number(1)))
	}
	s.beat(put...)
	for i, name := range names {
		t.ok(t.client(i).Beats.Forget(t.ctx, s.name, t.held(name)), "Forget")
		delete(s.want, t.held(name))
	}
	s.verify("after Forget", names...)
	s.beat(others(2)...)
	s.verify("after Forget and a beat", names...)
	s.beat(t.snapshot("k0", number(3)))
	s.verify("after a forgotten key was put again", names...)
}

func retire(t *trial) {
	s, other := t.server("s"), t.server("other")
	t.ok(t.B.Beats.Retire(t.ctx, s.name, 1), "Retire without a beat")
	other.beat(t.snapshot("a", number(0)))
	s.beat(t.snapshot("a", number(1)))
	s.beat(t.snapshot("b", sized(2000)))
	alive := s.lock()
	t.ok(t.B.Beats.Retire(t.ctx, s.name, 1), "Retire")
	s.verify("after Retire below the last beat", "a", "b")
	t.require(s.lock() == alive, "Retire below the last beat changed the Lock from %d to %d", alive, s.lock())
	s.retire()
	s.verify("after Retire", "a", "b")
	t.require(s.lock() != services.LockDead, "a live server reads as dead after Retire")
	other.verify("after another server was retired", "a")
	t.require(len(t.pulses()) == 1, "after one of two was retired, Servers gave %+v", t.pulses())
}

func beatContext(t *trial) {
	ctx, beats, name := t.cancelled(), t.A.Beats, t.server("s").name
	_, err := beats.Beat(ctx, services.Beat{Server: name, Seq: 1, Interval: interval, TTL: waitLimit})
	t.fails(err, context.Canceled, "a cancelled Beat")
	_, _, err = beats.Look(ctx, name, t.held("a"))
	t.fails(err, context.Canceled, "a cancelled Look")
	_, err = beats.Servers(ctx)
	t.fails(err, context.Canceled, "a cancelled Servers")
	_, err = beats.Snapshots(ctx, name)
	t.fails(err, context.Canceled, "a cancelled Snapshots")
	t.fails(beats.Notify(ctx, name, number(1)), context.Canceled, "a cancelled Notify")
	t.fails(beats.Forget(ctx, name, t.held("a")), context.Canceled, "a cancelled Forget")
	t.fails(beats.Retire(ctx, name, 1), context.Canceled, "a cancelled Retire")
}
