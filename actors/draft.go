package actors

import (
	"bytes"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/wire"
)

// tinyData is the size up to which data is cheaper to send whole than to fingerprint and compare.
const tinyData = 256

// draft is one instant of a session on its way to a beat. The actor fills in the first group of
// fields, and prepare fills in the rest, away from the actor.
type draft[T any] struct {
	wire.Snapshot
	done         func() // tells the beat
	value        codec.Value[T]
	changes      uint64
	stateAt      uint64
	stateChanged bool            // since the last write
	needsRewrite bool            // the record has a journal, or another schema version
	limit        int             // on the size of the data
	storedImage  *codec.Image[T] // the record's data
	// pending is the data of the write in flight, if any. That write may or may not land before a
	// crash, so the snapshot then has edits against both.
	pending *codec.Image[T]
	// These name the data of the two images. They are empty if it must be fingerprinted.
	storedName, pendingName string
	room                    int // the most bytes that a beat takes of one snapshot

	repairs    []codec.Repair
	goodValues *codec.LastGood[T]
	unchanged  bool // the stored data is the same as value
	err        error
}

// prepare checks the data, and fills the snapshot with its edits or, if that is smaller, with all of it.
func (d *draft[T]) prepare(c *codec.Codec[T], pause func()) (err error) {
	storedSize := d.storedImage.Text.Size()
	if storedSize > tinyData || d.storedName != "" {
		var edits codec.Edits[T]
		d.Delta, edits, err = c.Delta(d.storedImage, d.storedName, d.value, d.limit, pause)
		d.repairs, d.goodValues, d.unchanged = edits.Repairs, edits.Good, d.Edits == nil
		if err == nil && d.pending != nil {
			d.Pending.Delta, _, err = c.Delta(d.pending, d.pendingName, d.value, d.limit, pause)
		}
		editsFit := len(d.Edits) <= min(d.room, storedSize)
		// Changed data is seldom under an eighth of what is stored, so then it is not worth encoding.
		wholeIsFarLarger := storedSize > 8*min(d.room, len(d.Edits))
		if err != nil || editsFit || wholeIsFarLarger {
			return err
		}
	}
	whole, err := c.EncodeLossy(d.value, d.limit, pause)
	if err != nil {
		return err
	}
	d.repairs, d.goodValues, d.unchanged = whole.Repairs, whole.Good, whole.Repeats(d.storedImage)
	if d.Base == "" || len(whole.Plain) < len(d.Edits) {
		d.Whole, d.Delta, d.Pending = whole.Plain, wire.Delta{}, nil
	}
	return nil
}

// addsNothing reports whether a crash would recover this very state even without the snapshot.
func (d *draft[T]) addsNothing(s *snapshots) bool {
	last := s.last
	switch {
	case d.pending != nil:
		return false
	case last == nil:
		return d.unchanged && !d.stateChanged && !d.needsRewrite
	}
	sameData := d.Base == last.Base && bytes.Equal(d.Edits, last.Edits) && bytes.Equal(d.Whole, last.Whole)
	return sameData && d.stateAt == s.lastStateAt && last.Pending == nil && !s.tooLarge
}
