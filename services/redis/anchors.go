package redis

import (
	"maps"
	"slices"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// anchors are the keys that one server's keepalives list in the database. Like a beat, a keepalive
// carries only what has changed since the last one that is known to have landed.
type anchors struct {
	keys    map[services.Key]bool
	changed map[services.Key]uint64 // the beat that anchored or dropped each key, until a keepalive has said so
	base    uint64                  // the last keepalive that landed; zero if the next must carry everything
}

func newAnchors() anchors {
	return anchors{keys: map[services.Key]bool{}, changed: map[services.Key]uint64{}}
}

// note takes in the keys that a beat anchors and drops.
func (p *anchors) note(b services.Beat) {
	dropped := b.Drop
	if b.Base == 0 && len(p.keys) > 0 {
		absent := maps.Clone(p.keys)
		for _, snapshot := range b.Put {
			delete(absent, snapshot.Key)
		}
		dropped = slices.Collect(maps.Keys(absent))
	}
	for _, key := range dropped {
		if p.keys[key] {
			delete(p.keys, key)
			p.changed[key] = b.Seq
		}
	}
	for _, key := range b.Anchor {
		if !p.keys[key] {
			p.keys[key] = true
			p.changed[key] = b.Seq
		}
	}
}

// keepalive returns the keepalive that follows a beat.
func (p *anchors) keepalive(b services.Beat) services.Beat {
	next := services.Beat{Server: b.Server, Seq: b.Seq, Base: p.base, Interval: b.Interval, TTL: b.TTL}
	carried := maps.Keys(p.changed)
	if p.base == 0 {
		carried = maps.Keys(p.keys)
	}
	for key := range carried {
		if p.keys[key] {
			next.Put = append(next.Put, services.Snapshot{Key: key, Body: wire.Listed})
		} else {
			next.Drop = append(next.Drop, key)
		}
	}
	return next
}

func (p *anchors) landed(seq uint64) {
	p.base = max(p.base, seq)
	maps.DeleteFunc(p.changed, func(_ services.Key, at uint64) bool { return at <= seq })
}

// startOver makes the next keepalive carry everything. That needs no list of the dropped keys, which
// would otherwise grow for as long as an outage lasts.
func (p *anchors) startOver() {
	p.base = 0
	maps.DeleteFunc(p.changed, func(key services.Key, _ uint64) bool { return !p.keys[key] })
}

// stored returns those of the keys that the database is known to list.
func (p *anchors) stored(keys []services.Key) []services.Key {
	return slices.DeleteFunc(slices.Clone(keys), func(key services.Key) bool {
		return p.base == 0 || !p.keys[key] || p.changed[key] != 0
	})
}
