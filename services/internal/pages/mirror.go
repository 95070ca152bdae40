package pages

import (
	"context"
	"fmt"
	"sync"

	"github.com/keepblox-go/keepblox/services"
)

// Update is a beat as a store writes it.
type Update struct {
	// Beat gives the server, Seq, Interval and TTL. If its Base is zero, all of
	// the server's pages are deleted first.
	Beat    services.Beat
	On      int64  // the stamp of the state that Changed was worked out from
	Stamp   int64  // the stamp to store with Beat.Seq
	Changed []Page // in order of ID; empty Data deletes the page
}

// Lands reports whether the update is to be written over a stored head.
func (u *Update) Lands(stored Head) bool {
	return u.Beat.Seq > stored.Seq && (u.Beat.Base == 0 || u.On == stored.Stamp)
}

// Store is where a back end keeps heads and pages.
type Store interface {
	// Write locks the server's head and returns it as it was found. Only if the
	// update [Update.Lands] on it, it stores the new head and the pages and takes
	// the notices, all in the same transaction.
	Write(ctx context.Context, u *Update) (found Head, echo services.Echo, err error)
	// Read returns a server's head and all of its pages as of one instant.
	Read(ctx context.Context, server string) (Head, []Page, error)
}

// Mirror remembers what is stored for this process's servers, so that a beat
// reads nothing and writes only the pages that it changes.
//
// Every write is conditional on the stamp of the state that it was planned
// from. So whatever else has happened (a beat that failed and landed anyway,
// two beats at once, a Forget by another process, a failover to an older state)
// the write does not land, and the beat is planned again from what is stored.
//
// The zero value is ready, and it is safe for concurrent use.
type Mirror struct {
	mu      sync.Mutex
	servers map[string]*images
}

// images is what a Mirror knows of one server's stored state.
type images struct {
	landed *image // the last known to be stored
	unsure *image // of the last beat that failed, and may have landed
}

// attempts bounds how often one beat is planned again.
const attempts = 8

// Beat is [services.Beats.Beat] on a store.
func (m *Mirror) Beat(ctx context.Context, store Store, b services.Beat) (services.Echo, error) {
	var none services.Echo
	known := m.server(b.Server)
	m.mu.Lock()
	from := known.landed
	m.mu.Unlock()
	for range attempts {
		if b.Base == 0 {
			from = &image{}
		} else if from == nil || from.Seq < b.Base {
			var err error
			from, err = read(ctx, store, b.Server)
			if err != nil {
				return none, err
			}
			if rejected, err := rejects(from.Head, b); rejected {
				return none, err
			}
		}
		next, changed := from.apply(b)
		update := &Update{Beat: b, On: from.Stamp, Stamp: next.Stamp, Changed: changed}
		found, echo, err := store.Write(ctx, update)
		if err == nil && !update.Lands(found) {
			if rejected, err := rejects(found, b); rejected {
				return none, err
			}
			from = m.recall(known, found)
			continue
		}
		m.record(known, next, err == nil)
		return echo, err
	}
	// The caller answers ErrBeatsLost with a beat that carries every snapshot. That beat does not
	// depend on the stored stamp, so other writers cannot keep it from landing.
	return none, fmt.Errorf("%w: its snapshots keep being changed by others", services.ErrBeatsLost)
}

// rejects reports whether a stored head rules a beat out, and with what answer: nil if the beat is
// out of date, and ErrBeatsLost if the beat that it builds on is missing.
func rejects(stored Head, b services.Beat) (bool, error) {
	if stored.Seq >= b.Seq {
		return true, nil
	}
	if stored.Seq < b.Base {
		return true, services.ErrBeatsLost
	}
	return false, nil
}

// read loads a server's stored state. A damaged page counts as lost beats, so that the server sends
// all of its snapshots again.
func read(ctx context.Context, store Store, server string) (*image, error) {
	head, pages, err := store.Read(ctx, server)
	if err != nil {
		return nil, err
	}
	stored := &image{head, make(map[int64]heldPage, len(pages))}
	for _, page := range pages {
		if err := scan(page.Data, func(entry) {}); err != nil {
			return nil, fmt.Errorf("%w: %w", services.ErrBeatsLost, err)
		}
		stored.pages[page.ID] = heldPage{data: page.Data}
	}
	return stored, nil
}

func (m *Mirror) server(name string) *images {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.servers == nil {
		m.servers = map[string]*images{}
	}
	if m.servers[name] == nil {
		m.servers[name] = &images{}
	}
	return m.servers[name]
}

// recall returns the image of a stored head, or nil if it must be read.
func (m *Mirror) recall(known *images, stored Head) *image {
	m.mu.Lock()
	defer m.mu.Unlock()
	if known.unsure != nil && known.unsure.Head == stored {
		known.landed, known.unsure = known.unsure, nil
	}
	if known.landed != nil && known.landed.Head == stored {
		return known.landed
	}
	return nil
}

// record remembers the state that a write stored, or may have stored if it failed.
func (m *Mirror) record(known *images, sent *image, landed bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !landed {
		known.unsure = sent
	} else if known.landed == nil || known.landed.Seq <= sent.Seq {
		known.landed, known.unsure = sent, nil
	}
}

// Drop frees what is remembered of a server. It is always safe.
func (m *Mirror) Drop(server string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.servers, server)
}
