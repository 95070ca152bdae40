package actors

import (
	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/task"
)

// A write or a snapshot checks the data away from the actor, so it needs a value that the game cannot change.
// Making that value is all that it keeps the game waiting for.

// capture returns the data of this instant, for a check that is about to begin. No other may be under way.
func (p *profile[T]) capture() codec.Value[T] {
	if !p.live.isTracked() && !p.trackIfBrief() {
		// A session that often copies keeps spare memory for that. Its first check is always of a copy, and so
		// says nothing about the later ones.
		if p.snapshots.count > 0 || p.writer.copiedAt != 0 || !p.store.Backend.Traits.Edits {
			p.live.noteUntracked()
		}
		return p.copyData(true)
	}
	value, repairs := p.live.takeTracked(p.writer.image)
	p.reportRepairs(repairs)
	return value
}

// mostTracked is the size of the largest data that a save or a beat tracks. Tracking takes less work and memory in
// all than a copy and a comparison. But all of it keeps the game waiting, and for many changes that is several
// times as long as a copy. Up to this size it is still well under a millisecond.
const mostTracked = 64 << 10

// trackIfBrief is track for a caller that could as well compare a copy, away from the actor.
func (p *profile[T]) trackIfBrief() bool {
	return p.writer.image.Text.Size() <= mostTracked && p.track()
}

// track brings the stored image's typed value up to date with the live data, if that is cheaper than a copy.
// Its edits then only add up, so a back end that limits their size gets copies instead.
func (p *profile[T]) track() (ok bool) {
	if p.store.Backend.Traits.Edits && !p.writer.usesImage() {
		task.Callback(func() { _, ok = p.live.Track(p.writer.image, p.scores != nil) })
	}
	return ok
}

// copyData is liveData.copy, with the repairs reported.
func (p *profile[T]) copyData(forCheck bool) (copied codec.Value[T]) {
	var repairs []codec.Repair
	task.Callback(func() { copied, repairs = p.live.copy(forCheck) }) // a copy may run the game's marshalers
	p.reportRepairs(repairs)
	return copied
}

// recycle keeps the memory of a value that its check no longer needs, unless it is an image's.
func (p *profile[T]) recycle(value codec.Value[T]) {
	if !p.writer.holds(value) {
		p.live.recycle(value)
	}
}
