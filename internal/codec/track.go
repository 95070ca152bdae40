package codec

import (
	"github.com/keepblox-go/keepblox/internal/shape"
)

// A session must keep a typed copy of its data, against which it finds its edits. To save or to make a snapshot,
// it needs a second copy, of the present state. When little has changed, it is far cheaper to bring the first
// copy up to date and use that. The image then remembers the edits that lead from its text to its typed value.

// leastTracked is the limit on the edits that are found while the game waits, unless the data is large.
const leastTracked = 4 << 10

// Comparable reports whether the edits from the image's text to later data can be found from its typed value.
func (c *Codec[T]) Comparable(i *Image[T]) bool {
	return i.hasLead && !i.Lossy && i.source == nil
}

// Track brings an image's typed value up to date with the live data and returns it, for use in place of a copy.
// Nothing else may be using that value. It reports false, and changes nothing, if that would not be about as
// quick as a copy.
//
// seenByGame says that the game's code other than Validate will read the result.
func (l *Live[T]) Track(i *Image[T], seenByGame bool) (Value[T], bool) {
	l.followMoves()
	c, size := l.codec, i.Text.Size()
	needsUnstored := (seenByGame || c.Validate != nil) && c.plan.HasUnstored()
	if !c.Comparable(i) || i.graph || i.Unknown != l.Unknown || needsUnstored || len(i.lead.JSON) > size+leastTracked {
		return Value[T]{}, false
	}
	lead, result, ok := c.plan.Track(i.Data, l.Data, l.Unknown, i.lead, max(leastTracked, size/16))
	if !ok {
		return Value[T]{}, false
	}
	i.lead = lead
	if result != (shape.Copied{}) {
		i.Value = c.Copy(l.Value, Value[T]{})
	}
	return l.Tracked(i), true
}

// Tracked returns what Track has just returned, if the live data has not changed since.
func (l *Live[T]) Tracked(i *Image[T]) Value[T] {
	tracked := i.Value
	tracked.Good = l.Good
	return tracked
}

// KnowsEdits reports whether the edits from an image to a value take no work to find, as Track has found them.
func (c *Codec[T]) KnowsEdits(from *Image[T], next Value[T]) bool {
	return next.Data == from.Data && !c.writesOlder()
}
