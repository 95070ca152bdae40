package supervisor

import (
	"cmp"
	"maps"
	"slices"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// listings is what the server's beats say about its keys. A beat carries only what has changed since
// the last one that is known to have landed.
type listings struct {
	byKey    map[services.Key]*listing
	unlanded []*listing // those with a change that no landed beat has carried
	awaited  []*listing // those that a caller waits for
	base     uint64     // the last beat that landed
	sent     uint64     // the last beat that was sent
	bytes    int        // of all keys and bodies
}

// listing is one key in the beats.
type listing struct {
	key      services.Key
	holds    int            // calls of List that no Unlist has undone
	body     []byte         // nil when the beats do not carry the key
	changed  uint64         // the first beat with this body; zero once one has landed
	since    uint64         // the first beat with the key
	anchored bool           // the back end has said that the key outlasts a loss of the beats
	waiting  []*task.Future // resolved once a rescuer is sure to find the key
}

// offer is the message of Offer.
type offer struct {
	key  services.Key
	body []byte
	from registry.Session
}

// List puts a key in the beats.
func (s *supervisor) List(key services.Key, landed *task.Future) {
	if s.client.Passive {
		if landed != nil {
			landed.Resolve(nil) // there are no beats to wait for
		}
		return
	}
	s.mailbox.RunOrPost(listRequest{key, landed})
}

// listRequest is the message of List.
type listRequest struct {
	key    services.Key
	landed *task.Future
}

// Dropped answers a request that came after the beats had ended.
func (r listRequest) Dropped() {
	if r.landed != nil {
		r.landed.Resolve(errs.ErrClosing)
	}
}

func (s *supervisor) list(r listRequest) {
	l, landed := s.beats.listings.hold(r.key), r.landed
	if l.body == nil {
		s.beats.listings.set(l, wire.Listed, s.client.Backend.Traits.BeatBytes)
	}
	switch {
	case landed == nil:
	case s.beats.over:
		r.Dropped()
	case s.findable(l):
		landed.Resolve(nil)
	default:
		if l.waiting == nil {
			s.beats.listings.awaited = append(s.beats.listings.awaited, l)
		}
		l.waiting = append(slices.DeleteFunc(l.waiting, (*task.Future).Resolved), landed)
		s.beat()
	}
}

// findable reports whether a rescuer would find the key if this server died now. Where the database
// lists anchored keys, the beats may die with the server, so only an anchor counts.
func (s *supervisor) findable(l *listing) bool {
	if s.client.Backend.Traits.Keepalives {
		return l.body != nil && l.anchored
	}
	return l.body != nil && l.since <= s.beats.listings.base
}

// awaitedKeys are the listed keys that a caller waits for, which the next beat must anchor.
func (all *listings) awaitedKeys() (keys []services.Key) {
	all.awaited = slices.DeleteFunc(all.awaited, func(l *listing) bool {
		l.waiting = slices.DeleteFunc(l.waiting, (*task.Future).Resolved)
		if len(l.waiting) == 0 {
			l.waiting = nil
		} else if l.body != nil {
			keys = append(keys, l.key)
		}
		return l.waiting == nil
	})
	return keys
}

// answerAwaited follows beat number seq, and answers those whose keys it has made findable.
func (s *supervisor) answerAwaited(seq uint64, anchored []services.Key) {
	all := &s.beats.listings
	for _, key := range anchored {
		// A key that was dropped and listed again since is not the one that the beat has anchored.
		if l := all.byKey[key]; l != nil && l.since <= seq {
			l.anchored = true
		}
	}
	for _, l := range all.awaited {
		if s.findable(l) {
			l.answer(nil)
		}
	}
}

func (l *listing) answer(err error) {
	for _, waiter := range l.waiting {
		waiter.Resolve(err)
	}
}

// Unlist undoes one List.
func (s *supervisor) Unlist(key services.Key) {
	if s.client.Passive {
		return
	}
	s.mailbox.RunOrPost(step(func() {
		l := s.beats.listings.byKey[key]
		l.holds--
		if l.holds == 0 {
			s.beats.listings.set(l, nil, 0)
		}
	}))
}

// Offer replaces a listed key's body.
func (s *supervisor) Offer(key services.Key, body []byte, from registry.Session) {
	if !s.client.Passive {
		s.mailbox.RunOrPost(offer{key, body, from})
	}
}

func (s *supervisor) offer(o offer) {
	all := &s.beats.listings
	if !all.set(all.byKey[o.key], o.body, s.client.Backend.Traits.BeatBytes) {
		o.from.SnapshotRejected()
	}
}

func (all *listings) hold(key services.Key) *listing {
	l := all.byKey[key]
	if l == nil {
		if all.byKey == nil {
			all.byKey = map[services.Key]*listing{}
		}
		l = &listing{key: key}
		all.byKey[key] = l
	}
	l.holds++
	return l
}

// set reports false, and keeps the older body, if this one would overfill the beat.
func (all *listings) set(l *listing, body []byte, limit int) bool {
	growth := size(l.key, body) - size(l.key, l.body)
	if limit > 0 && growth > 0 && all.bytes+growth > limit {
		return false
	}
	if l.body == nil {
		l.since, l.anchored = all.sent+1, false
	}
	if l.changed == 0 {
		all.unlanded = append(all.unlanded, l)
	}
	all.bytes, l.body, l.changed = all.bytes+growth, body, all.sent+1
	return true
}

func size(key services.Key, body []byte) int {
	if body == nil {
		return 0
	}
	return len(key.Store) + len(key.Name) + len(body)
}

// changes returns what beat number seq must carry.
func (all *listings) changes(seq uint64) (base uint64, put []services.Snapshot, drop []services.Key) {
	all.sent = seq
	put = make([]services.Snapshot, 0, len(all.unlanded))
	for _, l := range all.unlanded {
		if l.body != nil {
			put = append(put, services.Snapshot{Key: l.key, Body: l.body})
		} else if all.base != 0 {
			drop = append(drop, l.key)
		}
	}
	return all.base, put, drop
}

// landed forgets the changes that beat number seq carried.
func (all *listings) landed(seq uint64) {
	all.base = seq
	all.unlanded = slices.DeleteFunc(all.unlanded, func(l *listing) bool {
		if l.changed > seq {
			return false
		}
		l.changed = 0
		if l.holds == 0 {
			delete(all.byKey, l.key)
		}
		return true
	})
}

// startOver makes the next beat carry everything.
func (all *listings) startOver() {
	maps.DeleteFunc(all.byKey, func(_ services.Key, l *listing) bool { return l.holds == 0 })
	all.base = 0
	all.unlanded = slices.SortedFunc(maps.Values(all.byKey), func(a, b *listing) int {
		return cmp.Or(cmp.Compare(a.key.Store, b.key.Store), cmp.Compare(a.key.Name, b.key.Name))
	})
	for _, l := range all.unlanded {
		l.changed = all.sent + 1
	}
}

// needsRescue reports whether the beats list any key, and so must outlive the server.
func (all *listings) needsRescue() bool { return all.bytes > 0 }

// dropWaiting answers those who wait for a beat that will not come.
func (all *listings) dropWaiting() {
	for _, l := range all.awaited {
		l.answer(errs.ErrClosing)
	}
}
