package sim

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// This file models what the database knows of servers whose beats are in Redis. A keepalive is not a
// call of its own. It lands at once, unless an outage or a partition keeps its server from the database.

const keepaliveEvery = 5 * time.Second

// keepalive is a server's entry in the database's list.
type keepalive struct {
	seq          uint64
	at, interval time.Duration
	anchored     map[services.Key]bool
}

// reachesDatabase is false while a rule stops all of the server's reads and writes of records.
func (s *Server) reachesDatabase() bool {
	return !slices.ContainsFunc(s.world.rules, func(r *Rule) bool {
		f := &r.fault
		stops := f.Effect == Fail || f.Effect == Drop || f.Effect == Hang
		always := f.Times == 0 && f.Chance == 0 && r.matched >= f.Skip
		return stops && always && f.matches(s, &call{op: Get}) && f.matches(s, &call{op: Put})
	})
}

// keepAlive follows a beat that landed or failed, and returns those of its keys that are anchored.
func (s *Server) keepAlive(beat services.Beat, failed bool) (anchored []services.Key) {
	w := s.world
	if !w.model.Traits.Keepalives || s.Crashed() {
		return nil
	}
	s.noteAnchors(beat)
	last := w.keepalives[beat.Server]
	due := last == nil || failed || w.Now()-last.at >= keepaliveEvery || !maps.Equal(last.anchored, s.anchors)
	switch {
	case !due || w.hasLeft(beat.Server):
	case !s.reachesDatabase() || w.lacksStandby(Put):
		s.doubtsUntil = w.Now() + 2*keepaliveEvery
	default:
		last = &keepalive{seq: beat.Seq, at: w.Now(), interval: beat.Interval, anchored: maps.Clone(s.anchors)}
		w.keepalives[beat.Server] = last
		w.lockOwners[beat.Server] = s
		s.retakeLock()
	}
	return slices.DeleteFunc(slices.Clone(beat.Anchor), func(key services.Key) bool {
		return last == nil || !last.anchored[key]
	})
}

func (s *Server) noteAnchors(beat services.Beat) {
	if s.anchors == nil {
		s.anchors = map[services.Key]bool{}
	}
	if beat.Base == 0 {
		maps.DeleteFunc(s.anchors, func(key services.Key, _ bool) bool { return !lists(beat.Put, key) })
	}
	for _, key := range beat.Drop {
		delete(s.anchors, key)
	}
	for _, key := range beat.Anchor {
		s.anchors[key] = true
	}
}

func lists(snapshots []services.Snapshot, key services.Key) bool {
	return slices.ContainsFunc(snapshots, func(s services.Snapshot) bool { return s.Key == key })
}

// storedPulse is a server's pulse in the beat store alone.
func (w *World) storedPulse(server string) services.Pulse {
	pulse, _, err := w.storage.Beats.Look(instant, server, services.Key{})
	w.fail(err)
	return pulse
}

func (w *World) hasLeft(server string) bool { return w.storedPulse(server).Lock == services.LockDead }

// withKeepalive adds all that the database knows to a pulse from the beat store.
func (s *Server) withKeepalive(pulse services.Pulse) services.Pulse {
	w := s.world
	pulse = s.withLock(pulse)
	if !w.model.Traits.Keepalives {
		return pulse
	}
	pulse.Keepalive.Interval = keepaliveEvery
	if k := w.keepalives[pulse.Server]; k != nil {
		pulse.Keepalive = services.Keepalive{Seq: k.seq, Age: w.Now() - k.at, Interval: keepaliveEvery + k.interval}
		pulse.Age, pulse.Lost = min(pulse.Age, pulse.Keepalive.Age), pulse.Seq == 0
	}
	pulse.Keepalive.SharedOutage = w.Now() < s.doubtsUntil
	return pulse
}

// listed is a server's pulse in the database alone.
func (s *Server) listed(server string) services.Pulse {
	whole := s.withKeepalive(s.world.storedPulse(server))
	return services.Pulse{Server: server, Lock: whole.Lock, Keepalive: whole.Keepalive}
}

// withLostServers adds the servers that only the database lists. A listing has the later of a server's
// beat and keepalive.
func (s *Server) withLostServers(pulses []services.Pulse) []services.Pulse {
	w := s.world
	for _, server := range slices.Sorted(maps.Keys(w.keepalives)) {
		i, found := slices.BinarySearchFunc(pulses, server, func(p services.Pulse, name string) int {
			return cmp.Compare(p.Server, name)
		})
		if !found {
			pulses = slices.Insert(pulses, i, s.withKeepalive(w.storedPulse(server)))
		}
		if pulse := &pulses[i]; pulse.Seq < pulse.Keepalive.Seq {
			pulse.Seq, pulse.Age = pulse.Keepalive.Seq, pulse.Keepalive.Age
			pulse.Interval = w.keepalives[server].interval
		}
	}
	return pulses
}

// lostAnchors are a server's anchored keys, if the beat store is behind the database.
func (w *World) lostAnchors(pulse services.Pulse) map[services.Key]bool {
	if k := w.keepalives[pulse.Server]; k != nil && pulse.Seq < k.seq {
		return k.anchored
	}
	return nil
}

func (w *World) withLostAnchors(server string, snapshots []services.Snapshot) []services.Snapshot {
	anchored := slices.SortedFunc(maps.Keys(w.lostAnchors(w.storedPulse(server))), func(a, b services.Key) int {
		return cmp.Or(cmp.Compare(a.Store, b.Store), cmp.Compare(a.Name, b.Name))
	})
	for _, key := range anchored {
		if !lists(snapshots, key) {
			snapshots = append(snapshots, services.Snapshot{Key: key, Body: wire.Listed})
		}
	}
	return snapshots
}
