package conformance

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/services"
)

const interval = 1500 * time.Millisecond

// beater plays a server on client A, and knows what client B should see of it.
type beater struct {
	*trial
	name string
	seq  uint64
	want map[services.Key][]byte
}

func (t *trial) server(suffix string) *beater {
	t.skipIf(t.A.Traits.Outsider, "this client cannot be heard by others")
	s := &beater{trial: t, name: t.Prefix + suffix, want: map[services.Key][]byte{}}
	t.cleanup(func() {
		t.ok(t.A.Beats.Leave(t.ctx, s.name), "Leave")
		t.ok(t.A.Beats.Retire(t.ctx, s.name, math.MaxUint64), "Retire")
	})
	return s
}

func (t *trial) held(name string) services.Key { return services.Key{Store: t.Prefix, Name: name} }

func (t *trial) snapshot(name string, body []byte) services.Snapshot {
	return services.Snapshot{Key: t.held(name), Body: body}
}

func (s *beater) send(b services.Beat) (services.Echo, error) {
	b.Server, b.Interval, b.TTL = s.name, interval, 10*time.Minute
	return s.A.Beats.Beat(s.ctx, b)
}

// land sends a beat that must be stored.
func (s *beater) land(b services.Beat) services.Echo {
	echo, err := s.send(b)
	s.ok(err, fmt.Sprintf("beat %d on base %d", b.Seq, b.Base))
	if b.Base == 0 {
		clear(s.want)
	}
	for _, key := range b.Drop {
		delete(s.want, key)
	}
	for _, snapshot := range b.Put {
		s.want[snapshot.Key] = snapshot.Body
	}
	s.seq = b.Seq
	return echo
}

func (s *beater) beat(put ...services.Snapshot) services.Echo {
	return s.land(services.Beat{Seq: s.seq + 1, Base: s.seq, Put: put})
}

func (s *beater) drop(keys ...services.Key) {
	s.land(services.Beat{Seq: s.seq + 1, Base: s.seq, Drop: keys})
}

func (s *beater) look(key services.Key) (services.Pulse, []byte) {
	pulse, body, err := s.B.Beats.Look(s.ctx, s.name, key)
	s.ok(err, "Look")
	s.require(pulse.Server == s.name && pulse.Age >= 0, "Look of %q gave the pulse %+v", s.name, pulse)
	return pulse, body
}

func (s *beater) lock() services.Lock {
	pulse, _ := s.look(s.held("any"))
	return pulse.Lock
}

func (s *beater) snapshots() []services.Snapshot {
	all, err := s.B.Beats.Snapshots(s.ctx, s.name)
	s.ok(err, "Snapshots")
	return all
}

// verify compares all snapshots with what is wanted, and looks at the named ones.
func (s *beater) verify(when string, names ...string) {
	missing := maps.Clone(s.want)
	for _, snapshot := range s.snapshots() {
		body, wanted := missing[snapshot.Key]
		s.require(wanted, "%s, Snapshots gave %q, or gave it twice", when, snapshot.Key)
		s.same(when+", the snapshot of "+snapshot.Key.String(), snapshot.Body, body)
		delete(missing, snapshot.Key)
	}
	s.require(len(missing) == 0, "%s, Snapshots lacks %d of %d", when, len(missing), len(s.want))
	for _, name := range append(slices.Clip(names), "never held") {
		pulse, body := s.look(s.held(name))
		s.require(pulse.Seq == s.seq, "%s, the pulse has Seq %d; want %d", when, pulse.Seq, s.seq)
		s.require(s.seq == 0 || pulse.Interval == interval,
			"%s, the pulse has Interval %v; want %v", when, pulse.Interval, interval)
		s.same(fmt.Sprintf("%s, what Look gave for %q", when, name), body, s.want[s.held(name)])
	}
}

func (s *beater) retire() {
	s.ok(s.B.Beats.Retire(s.ctx, s.name, s.seq), "Retire")
	s.seq = 0
	clear(s.want)
}

func (s *beater) notify(notice []byte) { s.ok(s.B.Beats.Notify(s.ctx, s.name, notice), "Notify") }

func (t *trial) pulses() []services.Pulse {
	all, err := t.B.Beats.Servers(t.ctx)
	t.ok(err, "Servers")
	return slices.DeleteFunc(all, func(p services.Pulse) bool { return len(t.ours([]string{p.Server})) == 0 })
}
