package actors

import (
	"bytes"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/wire"
)

// draft is a captured instant on its way to a beat.
type draft[T any] struct {
	wire.Snapshot
	value         codec.Value[T]
	base, pending *codec.Image[T]
	dataLimit     int
	room          int
	changes       uint64
	stateAt       uint64
	journaled     bool

	repairs   []codec.Repair
	good      *codec.LastGood[T]
	unchanged bool // the stored data is this already
	err       error
}

// prepare chooses the smaller of edits and the whole data.
func (d *draft[T]) prepare(c *codec.Codec[T], pause func()) (err error) {
	if len(d.base.Plain) > tinyData {
		var edits codec.Edits[T]
		d.Patch, edits, err = c.Patch(d.base, d.value, d.dataLimit, pause)
		d.repairs, d.good = edits.Repairs, edits.Good
		if err == nil && d.pending != nil {
			d.Pending.Patch, _, err = c.Patch(d.pending, d.value, d.dataLimit, pause)
		}
		d.unchanged = d.Edits == nil
		small := len(d.Edits) <= min(d.room, len(d.base.Plain))
		if hopeless := len(d.base.Plain) > 8*min(d.room, len(d.Edits)); err != nil || small || hopeless {
			return err
		}
	}
	whole, err := c.EncodeLossy(d.value, d.dataLimit, pause)
	if err != nil {
		return err
	}
	d.repairs, d.good, d.unchanged = whole.Repairs, whole.Good, bytes.Equal(whole.Plain, d.base.Plain)
	if d.Base == "" || len(whole.Plain) < len(d.Edits) {
		d.Whole, d.Patch, d.Pending = whole.Plain, wire.Patch{}, nil
	}
	return nil
}

// needless reports whether a crash would already recover this very state.
func (d *draft[T]) needless(state *snapshots) bool {
	last := state.good
	if d.pending != nil || last == nil {
		return d.pending == nil && d.unchanged && d.OtherState == nil && !d.journaled
	}
	return !state.uncovered && last.Pending == nil && d.stateAt == state.goodStateAt &&
		d.Base == last.Base && bytes.Equal(d.Edits, last.Edits) && bytes.Equal(d.Whole, last.Whole)
}
