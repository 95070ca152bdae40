package keepblox

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/actors"
	"github.com/keepblox-go/keepblox/internal/shape"
	"github.com/keepblox-go/keepblox/wire"
)

// Profile is one player's data, locked to this server. It is safe for concurrent
// use. After its session ends, calls that need it return [ErrEnded].
type Profile[T any] struct {
	handle *actors.Handle[T]
}

// profileOf returns the one Profile of a handle, or nil for a nil handle.
func profileOf[T any](h *actors.Handle[T]) *Profile[T] {
	if h == nil {
		return nil
	}
	return h.Public().(*Profile[T])
}

func (p *Profile[T]) fail(op string, err error) error {
	if err == nil {
		return nil
	}
	key := p.handle.Key()
	return fail(op, key.Store, key.Name, err)
}

// call makes a call that may wait.
func (p *Profile[T]) call(op string, call func() error) error {
	return p.fail(op, p.handle.Store().Waiting(call))
}

// Key is the profile's key.
func (p *Profile[T]) Key() string { return p.handle.Key().Name }

// Mutate changes the data in place, and is cheap enough for every frame. It
// cannot roll back: if change panics, the session ends with [ErrTorn] on its
// last crash-safe state, and the panic goes on. During a trade it returns [ErrBusy].
func (p *Profile[T]) Mutate(change func(d *T)) error {
	if change == nil {
		return p.fail("mutate", errNilCallback)
	}
	return p.fail("mutate", p.handle.Mutate(change))
}

// Update changes the data, all or nothing. If change returns an error, the data
// is put back and Update returns that error. The same goes for a panic
// ([ErrPanicked]) and for a result that fails the store's Validate ([ErrSchema]).
// The data is put back in place, so pointers into it stay valid.
// It costs one copy of the data. During a trade it returns [ErrBusy].
func (p *Profile[T]) Update(change func(d *T) error) error {
	if change == nil {
		return p.fail("update", errNilCallback)
	}
	return p.fail("update", p.handle.Update(func(d *T) error { return fromCallback(change(d)) }))
}

// View reads the data in place. read must not change it.
func (p *Profile[T]) View(read func(d *T)) error {
	if read == nil {
		return p.fail("view", errNilCallback)
	}
	return p.fail("view", p.handle.View(read))
}

// Data returns a deep copy of the data, also after the end. While a callback is stuck with the profile,
// that is its last crash-safe state. It panics inside a callback.
func (p *Profile[T]) Data() T {
	data, err := p.handle.Data()
	if err != nil {
		panic(p.fail("Data", err))
	}
	return *data
}

func (p *Profile[T]) inspect(op string, read func(wire.SessionState)) {
	if err := p.handle.Inspect(read); err != nil {
		panic(p.fail(op, err))
	}
}

// Save returns nil once the data of this moment is stored. Saves that wait at
// the same time share a write, and unchanged data is not written again. After an
// error the profile still holds the data, for the next write.
func (p *Profile[T]) Save(ctx context.Context) error {
	return p.call("save", func() error { return p.handle.Save(ctx) })
}

// Release freezes the data, stores it and frees the key. It returns nil once
// that is done, also if the session had already ended that way. It always starts
// and carries on: ctx bounds only the wait. Data that cannot be stored does not
// stop it: the last good state is stored, and the error says why.
func (p *Profile[T]) Release(ctx context.Context) error {
	return p.call("release", func() error { return p.handle.Release(ctx) })
}

// Done is closed when the session ends and its data is frozen. The last write
// may still be under way: [Profile.Release] waits for it.
func (p *Profile[T]) Done() <-chan struct{} { return p.handle.Done() }

// Err is nil while the session is open, and then the reason that it ended.
func (p *Profile[T]) Err() error { return p.handle.Err() }

// Info is what a load found out about a profile.
type Info struct {
	// LoadCount numbers this session; a player's first is 1.
	LoadCount int64
	// Created is when the profile was made; zero if that is unknown.
	Created time.Time
	// LastSaved is the last write before this session; zero for a new player.
	LastSaved time.Time
}

// Info is the same for the whole session.
func (p *Profile[T]) Info() Info {
	facts := p.handle.Facts()
	at := func(seconds int64) (t time.Time) {
		if seconds != 0 {
			t = time.Unix(seconds, 0)
		}
		return t
	}
	return Info{LoadCount: facts.Count, Created: at(facts.Created), LastSaved: at(facts.LastSaved)}
}

// UserIDs returns the users that the key is tagged with, for privacy requests.
// It panics inside a callback.
func (p *Profile[T]) UserIDs() (ids []int64) {
	p.inspect("UserIDs", func(s wire.SessionState) { ids = slices.Clone(s.UserIDs) })
	return ids
}

// AddUserID tags the key with a user, from the next write on.
func (p *Profile[T]) AddUserID(id int64) error {
	if id < 0 {
		return p.fail("add user id", invalid("the user id %d is negative", id))
	}
	add := func(s wire.SessionState) wire.SessionState { return s.WithUserID(id, true) }
	return p.fail("add user id", p.handle.Tag(add))
}

// RemoveUserID undoes [Profile.AddUserID].
func (p *Profile[T]) RemoveUserID(id int64) error {
	remove := func(s wire.SessionState) wire.SessionState { return s.WithUserID(id, false) }
	return p.fail("remove user id", p.handle.Tag(remove))
}

// Metadata returns a copy of the key's metadata. It panics inside a callback.
func (p *Profile[T]) Metadata() Fields {
	fields := Fields{}
	p.inspect("Metadata", func(s wire.SessionState) {
		tree, _ := shape.Parse(s.Attributes, nil) // a key without metadata has no text to parse
		if object, ok := tree.(map[string]any); ok {
			fields = object
		}
	})
	return fields
}

// SetMetadata replaces the key's metadata, from the next write on.
func (p *Profile[T]) SetMetadata(fields Fields) error {
	if fields == nil {
		fields = Fields{}
	}
	text, err := encodeExactly("the metadata", map[string]any(fields))
	if err == nil {
		err = p.handle.Tag(func(s wire.SessionState) wire.SessionState {
			s.Attributes = text
			return s
		})
	}
	return p.fail("set metadata", err)
}

// encodeExactly encodes a value that the game passed to a call. A save repairs bad values such as NaN, because it
// has no caller to tell. Here there is one, so a bad value is an error.
func encodeExactly(what string, v any) ([]byte, error) {
	text, err := shape.Format(v, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: %s cannot be stored: %w", ErrSchema, what, err)
	}
	return text, nil
}
