package pages

import (
	"bytes"
	"maps"
	"slices"

	"github.com/keepblox-go/keepblox/services"
)

// image is an exact copy of a server's stored state. It never changes, so
// beats that overlap can plan from the same one.
type image struct {
	Head
	pages map[int64][]byte // none is empty or damaged
}

const dropped = -1

// change is what one beat does to one key.
type change struct {
	services.Snapshot
	home   int64 // the page that it belongs in, or dropped
	found  bool  // the key's old snapshot has been met
	placed bool  // the new snapshot has been written over the old one
}

// planner works out which pages a beat changes, rewriting each at most once.
type planner struct {
	changes map[services.Key]*change
	pages   map[int64][]byte
	visited map[int64]bool
	changed []Page
	scratch []byte
}

// apply returns the image that a beat makes of this one, and the pages that differ.
func (old *image) apply(b services.Beat) (*image, []Page) {
	p := planner{
		changes: make(map[services.Key]*change, len(b.Drop)+len(b.Put)),
		pages:   make(map[int64][]byte, len(old.pages)),
		visited: map[int64]bool{},
	}
	maps.Copy(p.pages, old.pages)
	all := make([]change, 0, len(b.Drop)+len(b.Put))
	for _, key := range b.Drop {
		all = append(all, change{Snapshot: services.Snapshot{Key: key}, home: dropped})
	}
	for _, snapshot := range b.Put {
		all = append(all, change{Snapshot: snapshot, home: home(snapshot)})
	}
	for i := range all {
		p.changes[all[i].Key] = &all[i]
	}
	arrivals := map[int64][]*change{}
	repeats := len(p.changes) < len(all)
	for i := range all {
		if c := &all[i]; c.home != dropped && (!repeats || p.changes[c.Key] == c) {
			arrivals[c.home] = append(arrivals[c.home], c)
		}
	}
	for id, arriving := range arrivals {
		p.rewrite(id, arriving)
	}
	// A key that was not where it now belongs may be in one of its other pages.
	for i := range all {
		if c := &all[i]; !c.found {
			for _, id := range IDs(c.Key) {
				if old.pages[id] != nil && !p.visited[id] {
					p.rewrite(id, nil)
				}
			}
		}
	}
	slices.SortFunc(p.changed, func(a, b Page) int { return int(a.ID - b.ID) })
	return &image{Head{b.Seq, NewStamp()}, p.pages}, p.changed
}

// rewrite applies the beat's changes to the snapshots in one page, and appends the arriving ones
// that were not there before.
func (p *planner) rewrite(id int64, arriving []*change) {
	p.visited[id] = true
	data := p.scratch[:0]
	_ = scan(p.pages[id], func(e entry) {
		c := p.changes[services.Key{Store: string(e.store), Name: string(e.name)}]
		if c == nil {
			data = append(data, e.whole...)
			return
		}
		c.found = true
		if c.home == id {
			data, c.placed = appendSnapshot(data, c.Snapshot), true
		}
	})
	for _, c := range arriving {
		if !c.placed {
			data = appendSnapshot(data, c.Snapshot)
		}
	}
	p.scratch = data
	switch {
	case bytes.Equal(data, p.pages[id]):
		return
	case len(data) == 0:
		delete(p.pages, id)
	default:
		p.pages[id] = bytes.Clone(data)
	}
	p.changed = append(p.changed, Page{id, p.pages[id]})
}
