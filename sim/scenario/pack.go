package scenario

import (
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"github.com/keepblox-go/keepblox/sim"
)

// DataGarbled means that a record holds data which no game ever had, as it would after a wrong edit.
const DataGarbled sim.Invariant = "data-garbled"

// Pack is data whose list and map grow, shrink and are reordered in play. It holds no numbers, because the
// ledger takes those for progress that must never go down.
type Pack struct {
	List []string
	Map  map[string]string
	// Seal is a checksum of the rest, which the game makes from its live data.
	Seal string
}

func (p *Pack) sum() uint32 {
	parts := slices.Clone(p.List)
	for _, key := range slices.Sorted(maps.Keys(p.Map)) {
		parts = append(parts, key+"="+p.Map[key])
	}
	return crc32.ChecksumIEEE([]byte(strings.Join(parts, ",")))
}

func (p *Pack) seal() string { return fmt.Sprint("#", p.sum()) }

// Intact reports whether the pack is new, or is as Rummage left it.
func (p *Pack) Intact() bool { return p.Seal == p.seal() || p.Seal == "" && p.sum() == 0 }

// Rummage makes one change, which depends only on the pack and on the step.
func (p *Pack) Rummage(step int) {
	roll := int(p.sum()>>8) + step
	at, key := roll/8%(len(p.List)+1), fmt.Sprint("pocket", roll/8%5)
	// Items are long enough for a run to pass several writes of the whole value.
	item := fmt.Sprintf("%060d", roll)
	switch roll % 8 {
	case 0, 1:
		p.List = slices.Insert(p.List, at, item)
	case 2:
		p.List = append(p.List, item)
	case 3:
		p.List = slices.Delete(p.List, at, min(at+3, len(p.List)))
	case 4:
		slices.Reverse(p.List[at:])
	case 5:
		delete(p.Map, key)
	default:
		if p.Map == nil {
			p.Map = map[string]string{}
		}
		p.Map[key] = item
	}
	const longest = 20
	p.List = p.List[max(0, len(p.List)-longest):]
	p.Seal = p.seal()
}

// usePacks has the players change their packs, and checks each pack that is stored. Only a back end that takes
// edits gets them, because they would crowd the play out of the small snapshots of the others.
func (g *game) usePacks() {
	g.packs = g.Model().Traits.Edits
	if !g.packs {
		return
	}
	g.OnCommit(func(c sim.Commit) {
		var stored struct{ Pack Pack }
		switch {
		case c.After.Data == c.Before.Data || c.After.Raw == "":
		case c.After.Decode(&stored) != nil && c.Before.LoadCount > 1:
			g.Violate(DataGarbled, c.Key, "a write (%s) left %.300s", c.Cause, c.After.Raw)
		case !stored.Pack.Intact():
			g.Violate(DataGarbled, c.Key, "a write (%s) left a pack that does not match its seal", c.Cause)
		}
	})
}
