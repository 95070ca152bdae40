package actors

import (
	"cmp"
	"sync/atomic"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/wire"
)

// liveData is what the game changes: the data and the session state. It counts the changes, so that
// other parts can tell which of them a copy holds.
type liveData[T any] struct {
	changes uint64
	dirty   atomic.Bool // it has changed since the last snapshot; the beat reads this without the turn
	codec.Live[T]

	state   wire.SessionState
	stateAt uint64 // the value of changes when state last changed

	// needsGoodCopy is set from the time that a durable call changes the data until the next copy for a check.
	needsGoodCopy bool
	// trackedAt, unless zero, is the value of changes at which a durable call has tracked the data. That call's
	// write begins in the same turn, and need not track it again.
	trackedAt uint64
	// torn is set once a Mutate has panicked, or a transaction's result could not be taken in. The data is then only
	// for show, and is never stored.
	torn        bool
	spare       codec.Value[T] // memory for the next copy
	copiesOften bool
	// staged, unless nil, is a copy for an engine's next Pull, made when changes was stagedAt.
	staged   *codec.Staged[T]
	stagedAt uint64
}

func (l *liveData[T]) open(data codec.Live[T], state wire.SessionState) {
	l.Live, l.state = data, state
}

func (l *liveData[T]) changed() {
	l.changes++
	l.markDirty()
}

// markDirty reads the flag first, because that is far cheaper than an atomic store in every Mutate.
func (l *liveData[T]) markDirty() {
	if !l.dirty.Load() {
		l.dirty.Store(true)
	}
}

func (l *liveData[T]) markClean() { l.dirty.Store(false) }

func (l *liveData[T]) setState(state wire.SessionState) {
	l.changed()
	l.state, l.stateAt = state, l.changes
}

// setStateDurably is setState for a durable call, whose result has passed the checks.
func (l *liveData[T]) setStateDurably(state wire.SessionState) {
	l.setState(state)
	l.needsGoodCopy = true
}

// forgetHandled drops the notes on handled letters that have left the stored queue.
func (l *liveData[T]) forgetHandled(stored *wire.Queue) {
	if len(l.state.Handled) > 0 {
		l.state.Handled = stored.StillQueued(l.state.Handled)
	}
}

// copy returns a copy of the data, and what there is to report about it. This is all that a save or
// a beat makes the game wait for. forCheck says that the copy supplies the good values if it passes.
func (l *liveData[T]) copy(forCheck bool) (codec.Value[T], []codec.Repair) {
	spare := l.spare
	l.freeSpare()
	l.needsGoodCopy = l.needsGoodCopy && !forCheck
	return l.Capture(spare)
}

func (l *liveData[T]) noteTracked(tracked bool) {
	l.trackedAt = 0
	if tracked {
		l.trackedAt = l.changes
	}
}

func (l *liveData[T]) isTracked() bool { return l.trackedAt != 0 && l.trackedAt == l.changes }

// takeTracked is copy for a check, when the image's typed value has just been brought up to date.
func (l *liveData[T]) takeTracked(image *codec.Image[T]) (codec.Value[T], []codec.Repair) {
	l.freeSpare()
	l.trackedAt, l.needsGoodCopy, l.copiesOften = 0, false, false
	return l.Tracked(image), l.TakeDoubts()
}

// noteUntracked notes that a check has needed a copy where it might have done without.
func (l *liveData[T]) noteUntracked() { l.copiesOften = true }

// recycle keeps the memory of a copy that nothing uses any more, if it is likely to be needed again.
func (l *liveData[T]) recycle(copied codec.Value[T]) {
	if copied.Data != nil && l.copiesOften {
		copied.Good = nil // it would keep stored data of long ago alive
		l.spare = copied
	}
}

func (l *liveData[T]) freeSpare() { l.spare = codec.Value[T]{} }

// setGoodValues replaces the values that are stored in place of bad ones, such as a NaN.
func (l *liveData[T]) setGoodValues(good *codec.LastGood[T]) { l.Good = good }

func (l *liveData[T]) markTorn() { l.torn = true }

// replaceTorn puts a record's data in the place of data that is half changed.
func (l *liveData[T]) replaceTorn(c *codec.Codec[T], r wire.Record) {
	l.torn = true
	data := lastSafeData(c, r)
	data.Good = cmp.Or(data.Good, l.Good)
	l.Live = c.Live(data)
}

// lastSafeData is what a game is shown of a session that has ended on a record. If that cannot be
// opened, it is the template.
func lastSafeData[T any](c *codec.Codec[T], r wire.Record) codec.Value[T] {
	if image, err := c.Open(r); err == nil {
		return image.Value
	}
	return codec.Value[T]{Data: c.Clone(codec.Value[T]{Data: c.Template})}
}

// stageAhead makes the copy for a Pull now, so that the engine's thread need not. After a failure, it does so itself.
func (l *liveData[T]) stageAhead() {
	_ = task.Guard(func() (err error) {
		l.staged, err = l.takeStaged()
		l.stagedAt = l.changes
		return err
	})
}

// takeStaged returns a staged copy of the data as it is now.
func (l *liveData[T]) takeStaged() (*codec.Staged[T], error) {
	ahead := l.staged
	l.staged = nil
	if ahead == nil {
		return l.Stage()
	}
	if l.stagedAt == l.changes {
		return ahead, nil
	}
	ahead.Release()
	return l.Stage()
}
