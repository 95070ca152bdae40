package shape

import (
	"bytes"
	"slices"
)

// Follow finds where the structs of some values have gone since their sites were
// noted, within one value or from one to another. It returns the new sites, and
// a Problem for each struct whose unknown fields may have been left behind. mail
// holds the bodies of the messages that were sent meanwhile.
func Follow(before []*Sites, mail [][]byte) (after []*Sites, doubts []Problem) {
	f := follower{mail: mail}
	for party, old := range before {
		now := findSites(old.root, old.data, UnknownFields{})
		after = append(after, now)
		for i := range old.sites {
			f.older = append(f.older, &tracked{site: &old.sites[i], party: party})
		}
		for i := range now.sites {
			f.newer = append(f.newer, &tracked{site: &now.sites[i], party: party})
		}
	}
	f.linkByAddress(before)
	f.linkCopies()
	f.linkAssigned()
	f.checkDepartures(after)
	for party, now := range after {
		now.Unknown, now.departed = keptAt(now.sites, before[party].Unknown), f.stillAway(party)
	}
	return after, f.doubts
}

// tracked is a site in a search, with the site that it came from or went to.
type tracked struct {
	*site
	party int
	link  *tracked
}

type follower struct {
	older, newer []*tracked
	departed     []*tracked
	mail         [][]byte
	doubts       []Problem
}

func link(old, now *tracked) {
	old.link, now.link = now, old
	now.members = old.members
}

func (f *follower) doubt(old *tracked, what string) {
	f.doubts = append(f.doubts, Problem{old.path,
		"it has stored fields that " + old.node.typ.String() + " lacks, and " + what +
			"; add them to the type, give it a catch-all field, or remove them in a migration"})
}

func (f *follower) linkByAddress(before []*Sites) {
	byAddress := map[structID]*tracked{}
	for party, sites := range before {
		for i := range sites.departed {
			gone := &tracked{site: &sites.departed[i], party: party}
			byAddress[gone.id()] = gone
			f.departed = append(f.departed, gone)
		}
	}
	for _, old := range f.older {
		byAddress[old.id()] = old
	}
	for _, now := range f.newer {
		if old := byAddress[now.id()]; old != nil {
			link(old, now)
		}
	}
}

// structID tells one struct in memory from another.
type structID struct {
	visit
	party int
	path  string
}

func (t *tracked) id() structID {
	if t.node.size == 0 { // all of these may have one address
		return structID{visit{elem: t.node}, t.party, t.path}
	}
	return structID{visit: rootVisit(t.node, t.value)}
}

// stillAway returns the latest of a party's structs with unknown fields that are in no site.
func (f *follower) stillAway(party int) (away []site) {
	const maxDeparted = 64
	for _, old := range slices.Concat(f.departed, f.older) {
		if old.party == party && old.link == nil && old.members != nil {
			away = append(away, *old.site)
		}
	}
	return away[max(0, len(away)-maxDeparted):]
}

// linkCopies links each new struct to one that has gone and that it resembles,
// first in its own place and then anywhere.
func (f *follower) linkCopies() {
	for _, anywhere := range []bool{false, true} {
		for _, now := range f.newer {
			for i := 0; now.link == nil && i < len(f.older); i++ {
				old := f.older[i]
				inReach := old.party == now.party && old.path == now.path || anywhere && !isBlank(old.scalars)
				if old.link == nil && old.node == now.node && inReach && resembles(old.scalars, now.scalars) {
					link(old, now)
				}
			}
		}
	}
}

// linkAssigned looks for structs whose contents have moved to another's memory. After a.Pet, b.Pet = b.Pet,
// a.Pet on struct values, the name "dragon" has left a's struct and come to b's. But the game may have swapped
// only the names. The link is therefore a guess, and is reported as a doubt, so that the caller can refuse the
// change.
func (f *follower) linkAssigned() {
	type move struct{ old, now *tracked }
	var moves []move
	for _, old := range f.older {
		if old.link != nil && slices.Equal(old.link.scalars, old.scalars) {
			continue
		}
		for _, now := range f.newer {
			if now.node == old.node && now != old.link &&
				!bytes.Equal(now.members, old.members) && f.assigned(old, now) {
				moves = append(moves, move{old, now})
			}
		}
	}
	for _, m := range moves {
		if m.old.link != nil {
			m.old.link.members = nil
		}
	}
	for _, m := range moves {
		m.now.members = m.old.members
		if m.old.members != nil {
			f.doubt(m.old, "seems to have been assigned to "+m.now.path+
				", which gives no sure sign of where they belong")
		} else if m.now.link != nil {
			f.doubt(m.now.link, "seems to have been overwritten by "+m.old.path)
		}
	}
}

// assigned reports whether what old held has left it and has newly come to now.
func (f *follower) assigned(old, now *tracked) bool {
	moved := func(i int) bool {
		left := old.link == nil || old.link.scalars[i] != old.scalars[i]
		came := now.scalars[i] == old.scalars[i] && (now.link == nil || now.link.scalars[i] != old.scalars[i])
		return left && came
	}
	anyMoved := false
	for i, scalar := range old.scalars {
		if isName(scalar) && moved(i) {
			return true
		}
		anyMoved = anyMoved || moved(i)
	}
	// Numbers are equal by chance too often, so they count only if all of them
	// moved, and their old place was emptied or took another struct's.
	if !anyMoved || isBlank(old.scalars) || !slices.Equal(old.scalars, now.scalars) {
		return false
	}
	return old.link == nil || isBlank(old.link.scalars) || slices.ContainsFunc(f.older, func(other *tracked) bool {
		return other.node == old.node && slices.Equal(other.scalars, old.link.scalars)
	})
}

// mayBeMailed reports whether some message has all of the struct's names. A game
// may mail a struct as another type, so the message's type says nothing.
func (f *follower) mayBeMailed(old *tracked) bool {
	return slices.ContainsFunc(f.mail, func(body []byte) bool {
		return !slices.ContainsFunc(old.scalars, func(scalar any) bool {
			quoted, _ := Format(scalar, nil) // on an error, it is found everywhere
			return isName(scalar) && !bytes.Contains(body, quoted)
		})
	})
}

// checkDepartures looks for the structs that have left all sites. Unknown fields are kept only for sites, so a
// struct that went into a list, a map or a message would lose them.
func (f *follower) checkDepartures(after []*Sites) {
	for _, old := range f.older {
		replaced := old.link != nil && slices.ContainsFunc(old.scalars, isName) &&
			!resembles(old.scalars, old.link.scalars)
		emptied := old.link != nil && isBlank(old.link.scalars) && !isBlank(old.scalars)
		if old.members == nil || old.link != nil && !replaced && !emptied {
			continue
		}
		switch {
		case (old.link == nil || replaced) && f.mayBeMailed(old):
			f.doubt(old, "they cannot be mailed with it")
		case slices.ContainsFunc(after, func(s *Sites) bool { return s.holdsElsewhere(old.site) }):
			f.doubt(old, "they cannot follow it into a list or a map")
		default:
			continue
		}
		if old.link != nil && bytes.Equal(old.link.members, old.members) {
			old.link.members = nil
		}
	}
}
