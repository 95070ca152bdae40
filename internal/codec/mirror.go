package codec

import (
	"sync"

	"github.com/keepblox-go/keepblox/internal/shape"
)

// A migration may read anything, so each check of a store that writes an older version must run the real Down and
// Up steps on all of the data. But it need not encode and parse the data for that. A mirror keeps it parsed from
// one check to the next and makes only the changes in it. That leaves one walk after the Down steps, to see what
// they gave, and one after the Up steps, to see that they gave the data back.
//
// A mirror only ever says that all is well. Whatever else it meets is left to the whole encoding in downgrade.go.

// mirror is one profile's data in all of its forms. Images that are made of edits share one.
type mirror[T any] struct {
	codec *Codec[T]
	// inUse is never waited for. Its holder may be paused, and the whole encoding will do as well.
	inUse sync.Mutex

	value  Value[T] // a copy of its own
	newest tree     // value as it is encoded; nil if that is not known
	older  tree     // what the Down steps last gave
	sound  bool     // older is of newest, and the Up steps restore that
	space  workspace
}

// olderEdits is quickEdits for a store that writes an older version.
func (c *Codec[T]) olderEdits(from *Image[T], next Value[T], pause func()) (edits []byte, older tree, ok bool) {
	if from.mirror.Load() == nil {
		from.mirror.Store(&mirror[T]{codec: c})
	}
	older = from.mirror.Load().olderForm(next, pause)
	if older == nil {
		return nil, nil, false
	}
	p := &pace{pause: pause}
	if from.parsed == nil {
		plain, err := from.Text.Plain()
		if err != nil {
			return nil, nil, false
		}
		parsed, err := shape.Parse(plain, pause)
		if err != nil {
			return nil, nil, false
		}
		from.parsed = treeOf(parsed, older, p)
	}
	log, ok := treeEdits(from.toParsed, from.parsed, older, c.DropsNulls, p)
	// After Track, edits are allowed to add up. The next check then has to find only those that are new.
	if ok && next.Data == from.Data && len(log.JSON) < from.Text.Size() {
		from.parsed, from.toParsed = older, log
	}
	return log.JSON, older, ok
}

// olderForm returns v as it is stored at WriteVersion. It returns nil unless v needs no repair and the Up steps
// restore it.
func (m *mirror[T]) olderForm(v Value[T], pause func()) tree {
	if v.source != nil || !m.inUse.TryLock() {
		return nil
	}
	defer m.inUse.Unlock()
	p := &pace{pause: pause}
	if !m.follow(v, p) {
		return nil
	}
	if !m.sound { // a write often checks what a durable call or a snapshot just has
		m.sound = m.migrate(p)
	}
	if !m.sound {
		return nil
	}
	return m.older
}

// follow brings value and newest up to date with v. It reports false if v needs a repair.
func (m *mirror[T]) follow(v Value[T], p *pace) (ok bool) {
	c := m.codec
	var newest tree
	if m.newest != nil && m.value.Unknown == v.Unknown {
		edits, found := c.plan.Diff(m.value.Data, v.Data, v.Unknown, p.pause)
		if found && edits == nil {
			return true
		}
		if found {
			newest, _ = withEdits(m.newest, edits, p)
		}
	}
	if root := branchOf(newest); root == noBranch || root.isList {
		newest = m.encoded(v, p)
	}
	if newest == nil {
		return false
	}
	m.newest, m.sound = nil, false // in case one of the game's marshalers does not return
	v.Good = nil                   // it would keep stored data of long ago alive
	m.value = c.Copy(v, m.value)
	if m.value.source != nil {
		return false
	}
	m.newest = newest
	return true
}

// encoded returns v's whole encoding as a tree, or nil if it needs a repair.
func (m *mirror[T]) encoded(v Value[T], p *pace) tree {
	draft, err := m.codec.draft(v, p.pause)
	if err != nil {
		return nil
	}
	text, err := draft.Exact()
	if err != nil {
		return nil
	}
	data, err := parseObject(text, p.pause)
	if err != nil {
		return nil
	}
	return treeOf(data, m.newest, p)
}

// migrate sets older, and reports whether the Up steps turn it back into newest.
func (m *mirror[T]) migrate(p *pace) bool {
	steps, version := m.codec.Steps, m.codec.WriteVersion
	down := func(data object) error { return steps.down(data, version) }
	up := func(data object) error {
		return steps.up(version, func(step Step) error { return step.Up(data) })
	}
	m.space.set(m.newest, p)
	older, ok := m.space.run(down, m.older)
	if !ok || mayLookPacked(older) {
		return false
	}
	m.older = older
	back, ok := m.space.run(up, m.newest)
	return ok && equalTrees(m.newest, back, true, p)
}

// mayLookPacked reports whether a load could take the data for the compressed form, which has this member.
func mayLookPacked(data tree) bool { return branchOf(data).member("__KeepBlox") != nil }
