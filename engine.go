package keepblox

import (
	"reflect"
	"time"

	"github.com/keepblox-go/keepblox/actors"
)

// Engine joins a profile to a game that keeps the player's live state itself, on a thread of its own. Pull, Push,
// Hold and Stop run on that thread. They are callbacks, so a library call from them gets [ErrReentrant].
// docs/engines.md has an example.
type Engine[T any] struct {
	// Run has the engine's thread run f soon, after what it was given before. It does not wait for that.
	Run func(f func())
	// Pull writes the player's state into d, for each beat and before each change by the library. The fields that
	// it leaves alone are for [Profile.Mutate] and [Profile.Update]. What it puts in d is copied.
	Pull func(d *T)
	// Push sets the player's state from d, which it may keep. It is called first of all, and then after each
	// change by the library.
	Push func(d *T)
	// Hold says that a trade of the player's has begun or is over. While held, the player must not spend, drop or
	// gain anything, as the trade's Push would undo that. Without Hold, the profile cannot trade.
	Hold func(held bool)
	// Stop ends play, because the session has ended. It is called once, and last.
	Stop func(reason error)
	// Thread is optional, and must be comparable. Profiles with equal values share the functions given to Run.
	Thread any
	// NoWaiting refuses the calls that may wait, such as Edit and Release, on the engine's thread: they get
	// [ErrReentrant] there. Set it if the engine runs the game's handlers in the middle of changing a player, where
	// a Pull or a Push would be wrong, or if it moves players between threads.
	NoWaiting bool
}

// Attach makes an engine the owner of the player's state for the rest of the session. It does not wait for the
// engine, and play must not begin before the first Push.
//
// From then on, the callbacks of edits, purchases, transfers and mail run on the engine's thread, between a Pull
// and a Push. If the engine does not answer for three seconds, such a call fails with [ErrBusy], and a session that
// is ending stores the last Pull. Unless NoWaiting is set, a call from the engine's own thread runs that thread's
// visits while it waits, so any player there may be pulled, pushed or stopped before it returns.
func (p *Profile[T]) Attach(e Engine[T]) error {
	switch {
	case e.Run == nil || e.Pull == nil || e.Push == nil || e.Stop == nil:
		return p.fail("attach", invalid("an engine needs Run, Pull, Push and Stop"))
	case e.Thread != nil && !reflect.ValueOf(e.Thread).Comparable():
		return p.fail("attach", invalid("a Thread of type %T cannot be compared; use a pointer", e.Thread))
	}
	return p.fail("attach", p.handle.Attach(actors.Engine[T](e)))
}

// maxPin is far longer than any match. It keeps a mistaken unit from locking a player to a server.
const maxPin = 24 * time.Hour

// Pin keeps the profile on this server, so that a second login cannot end a match. Until unpin is called or the
// limit has passed, a load on another server fails with [ErrInUse] and names this one. Each waits for one write.
//
// A pin ends with its session, and does not hold against [Steal], an operator or a crash. Pins may overlap. The
// limit is at most 24 hours. After an error the profile is not pinned, and unpin does nothing.
func (p *Profile[T]) Pin(limit time.Duration) (unpin func(), err error) {
	if limit <= 0 || limit > maxPin {
		return func() {}, p.fail("pin", invalid("the limit is %v; it must be above 0 and at most %v", limit, maxPin))
	}
	var remove func(wait bool)
	err = p.call("pin", func() (err error) {
		remove, err = p.handle.Pin(limit)
		return err
	})
	if err != nil {
		return func() {}, err
	}
	return func() {
		refusal := p.call("unpin", func() error {
			remove(true)
			return nil
		})
		if refusal != nil {
			remove(false)
		}
	}, nil
}
