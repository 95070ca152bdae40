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
	pages map[int64]heldPage // none is empty or damaged
}

// heldPage is a page as it is stored.
type heldPage struct {
	data []byte
	// repeats says, for each snapshot in order, how often the page has been written since that one last
	// changed. It is empty if the page was read from the store.
	repeats []uint8
}

// A medium snapshot is written again whenever one of its neighbours changes. Once a player has stopped
// changing, that soon costs more than a row would, so the snapshot moves to a page of its own. The limit
// differs from key to key, so that players who stop together do not all move in one beat.
const leastRepeats, repeatsSpread = 3, 4

const dropped = -1

// change is what one beat does to one key.
type change struct {
	services.Snapshot
	home   int64 // the page that it belongs in, or dropped
	found  bool  // the key's old snapshot has been met
	placed bool  // the new snapshot has been written over the old one
}

// planner works out which pages a beat changes.
type planner struct {
	changes map[services.Key]*change
	pages   map[int64]heldPage
	visited map[int64]bool // true for the pages that differ
	idle    []*change      // snapshots that have left their medium pages

	old, next, compressed buffer
}

// apply returns the image that a beat makes of this one, and the pages that differ.
func (old *image) apply(b services.Beat) (*image, []Page) {
	head := Head{b.Seq, NewStamp()}
	if len(b.Drop)+len(b.Put) == 0 {
		return &image{head, old.pages}, nil
	}
	p := planner{
		changes: make(map[services.Key]*change, len(b.Drop)+len(b.Put)),
		pages:   maps.Clone(old.pages),
		visited: map[int64]bool{},
	}
	if p.pages == nil {
		p.pages = map[int64]heldPage{}
	}
	all := changesOf(b)
	for i := range all {
		p.changes[all[i].Key] = &all[i]
	}
	arrivals := map[int64][]*change{}
	hasDuplicates := len(p.changes) < len(all)
	for i := range all {
		if c := &all[i]; c.home != dropped && (!hasDuplicates || p.changes[c.Key] == c) {
			arrivals[c.home] = append(arrivals[c.home], c)
		}
	}
	for id, arriving := range arrivals {
		p.rewrite(id, arriving)
	}
	for i := range all {
		p.removeElsewhere(&all[i])
	}
	for _, c := range p.idle {
		p.changes[c.Key] = c
		p.rewrite(c.home, []*change{c})
	}
	return &image{head, p.pages}, p.changedPages()
}

func changesOf(b services.Beat) []change {
	all := make([]change, 0, len(b.Drop)+len(b.Put))
	for _, key := range b.Drop {
		all = append(all, change{Snapshot: services.Snapshot{Key: key}, home: dropped})
	}
	for _, snapshot := range b.Put {
		all = append(all, change{Snapshot: snapshot, home: home(snapshot)})
	}
	return all
}

// removeElsewhere removes a key's old snapshot from its other pages, if it was not where the key now belongs.
func (p *planner) removeElsewhere(c *change) {
	if c.found {
		return
	}
	for _, id := range IDs(c.Key) {
		if _, visited := p.visited[id]; !visited && p.pages[id].data != nil {
			p.rewrite(id, nil)
		}
	}
}

// rewrite applies the beat's changes to the snapshots in one page, and appends the arriving ones
// that were not there before.
func (p *planner) rewrite(id int64, arriving []*change) {
	was := p.pages[id]
	before, _ := p.old.expand(was.data) // an image has no damaged page
	data, repeats := p.next[:0], make([]uint8, 0, len(was.repeats)+1)
	place := func(c *change) {
		data, repeats, c.placed = appendSnapshot(data, c.Snapshot), append(repeats, 0), true
	}
	index := 0
	_ = scanPlain(before, func(e entry) {
		repeated := was.repeatsAt(index) + 1
		index++
		switch c := p.changes[services.Key{Store: string(e.store), Name: string(e.name)}]; {
		case c != nil:
			c.found = true
			if c.home == id {
				place(c)
			}
		case !isMedium(id) || !p.moveIfIdle(e, repeated):
			data, repeats = append(data, e.whole...), append(repeats, repeated)
		}
	})
	for _, c := range arriving {
		if !c.placed {
			place(c)
		}
	}
	p.next = data
	differs := !bytes.Equal(data, before)
	p.visited[id] = p.visited[id] || differs
	switch {
	case len(data) == 0:
		delete(p.pages, id)
	case differs:
		p.pages[id] = heldPage{p.compressed.compress(data), repeats}
	}
}

func (h heldPage) repeatsAt(index int) uint8 {
	if index < len(h.repeats) {
		return h.repeats[index]
	}
	return 0
}

// moveIfIdle reports whether a medium snapshot that has not changed is to leave its page, and notes it if so.
func (p *planner) moveIfIdle(e entry, repeated uint8) bool {
	if repeated <= leastRepeats {
		return false
	}
	key := services.Key{Store: string(e.store), Name: string(e.name)}
	own := IDs(key)[2]
	// The low bits of the hash chose the medium page, so they are the same for all of its keys.
	if int64(repeated) <= leastRepeats+(own>>32)%repeatsSpread {
		return false
	}
	p.idle = append(p.idle, &change{Snapshot: services.Snapshot{Key: key, Body: bytes.Clone(e.body)}, home: own})
	return true
}

func (p *planner) changedPages() (changed []Page) {
	for _, id := range slices.Sorted(maps.Keys(p.visited)) {
		if p.visited[id] {
			changed = append(changed, Page{id, p.pages[id].data})
		}
	}
	return changed
}
