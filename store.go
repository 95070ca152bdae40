package keepblox

import (
	"context"
	"iter"
	"time"

	"github.com/keepblox-go/keepblox/actors"
	"github.com/keepblox-go/keepblox/internal/catalog"
	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/lease"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/scores"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/internal/typed"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// StoreOptions configure a store. Every field is optional.
type StoreOptions[T any] struct {
	// Template is a new player's data. It also fills the struct fields that a
	// stored profile lacks. docs/data.md says which types can be stored.
	Template T
	// Config overrides the server's.
	Config Config
	// CompressAbove compresses data of more than this many bytes; 0 is off.
	// ProfileStore cannot read a compressed profile.
	CompressAbove int
	// IdleRelease releases a profile that has not been used for this long, or up to a quarter longer; 0 is off.
	// Each call on it counts as a use, and so does finding it by [Store.Profile] or a load with [Reuse]. Set it
	// longer than a request can take: a call that comes too late gets [ErrIdle], and changes nothing.
	// A profile that is pinned or has an engine is never idle.
	IdleRelease time.Duration

	// Validate checks data on load and before every write and snapshot. Data that
	// Mutate or OnSaving made fail is not stored; the last that passed is. Any
	// other change that fails it is rolled back. It must not change d, even by
	// sorting a list: later writes are edits against d.
	Validate func(d *T) error
	// Migrations bring older data up to date; the first leads from version 0 to
	// 1. Never change or remove one that has shipped.
	Migrations []Migration
	// WriteVersion, if set, stores data at this older schema version, so that the
	// release before can still read it, during a rolling restart or after a
	// rollback. Write it as new(1).
	WriteVersion *int
	// Import brings a player over from an older system on their first load.
	Import Importer
	// Leaderboards follow the store's profiles.
	Leaderboards []Leaderboard[T]

	// OnMessage applies one message to its recipient. The message leaves the queue
	// in the write that stores its effect. On an error the data is put back, and
	// the message waits for a later session, unless the error is [ErrBounce]. It may run more than
	// once for a message, and takes effect once, so it must change nothing but d and [Message.Outbox].
	OnMessage func(d *T, m Message) error
	// OnSaving may change the data just before each write and snapshot. ending is
	// nil, except before the last write of a session: then it is the reason. A run that would
	// overwrite a purchase or another change that has yet to be stored is undone and
	// reported. For state that lives in an engine, use [Profile.Attach].
	OnSaving func(key string, d *T, ending error)

	// The hooks below run apart from the library and may call it. For each profile
	// they run in order, and a slow one gets only the latest of what it missed.

	// OnSaved gets what a session or an offline [Store.Edit] stored.
	OnSaved func(key string, saved T)
	// OnChanged says that mail or an operator changed an open profile.
	OnChanged func(key string)
	// OnEnded is called once for each [Profile], after its last write. By then
	// its key may belong to a newer one, if the player has reconnected.
	OnEnded func(p *Profile[T], reason error)
}

// Store holds the profiles of one name and type. It is safe for concurrent use.
type Store[T any] struct {
	inner actors.Store[T]
}

// leastIdleRelease catches a number of seconds that was given without its unit.
const leastIdleRelease = time.Millisecond

// NewStore opens a store on a server. It checks the type, the template and the
// migrations. It does not wait for the back end: the store's kind and type are
// recorded there in the background.
func NewStore[T any](srv *Server, name string, o StoreOptions[T]) (*Store[T], error) {
	if o.IdleRelease != 0 && o.IdleRelease < leastIdleRelease {
		return nil, fail("open", name, "", invalid("IdleRelease is %v; it must be at least %v, or 0 for off",
			o.IdleRelease, leastIdleRelease))
	}
	s := new(Store[T])
	s.inner.IdleRelease = o.IdleRelease
	if err := o.configure(&s.inner.Store, srv, name, catalog.Profiles); err != nil {
		return nil, fail("open", name, "", err)
	}
	s.inner.Public = func(h *actors.Handle[T]) actors.Public { return &Profile[T]{h} }
	s.inner.Hooks = actors.Hooks[T]{Saving: o.OnSaving, Saved: o.OnSaved, Changed: o.OnChanged}
	if o.OnEnded != nil {
		s.inner.Hooks.Ended = func(h *actors.Handle[T], reason error) { o.OnEnded(profileOf(h), reason) }
	}
	s.inner.Boards = scores.Boards[T]{Store: &s.inner.Store, List: boards(o.Leaderboards, s.inner.Config)}
	s.inner.Boards.Start()
	return s, nil
}

// configure checks the options, and sets up what stores of profiles and of documents have in common.
func (o StoreOptions[T]) configure(s *typed.Store[T], srv *Server, name string, kind catalog.Kind) (err error) {
	if srv == nil {
		return invalid("the server is nil")
	}
	s.Client, s.Name = srv.supervisor.Client(), name
	if s.Sessions.Closed() {
		return ErrClosing
	}
	err = names.CheckStore(name, s.Backend.Traits.KeyBytes)
	if err != nil {
		return err
	}
	s.Config, err = o.Config.inherit(s.Config)
	if err != nil {
		return err
	}
	s.Codec, err = o.codec(s.Backend.Traits)
	if err != nil {
		return err
	}
	if err := checkBoards(o.Leaderboards); err != nil {
		return err
	}
	if first, _ := srv.stores.LoadOrStore(name, kind); first != kind {
		return invalid("this server has opened the name for %s; %s need another", first, kind)
	}
	s.Import = o.Import.withRetries()
	if o.OnMessage != nil {
		s.OnMessage = func(key string, d *T, letter wire.Letter, out *mail.Outbox) error {
			m, err := migrated(message(key, letter), letter.Label.Version, o.Migrations)
			if err != nil {
				return err
			}
			m.out = out
			return o.OnMessage(d, m)
		}
	}
	srv.supervisor.Tune(s.Config)
	s.Register(kind)
	return nil
}

func (o StoreOptions[T]) codec(traits services.Traits) (*codec.Codec[T], error) {
	if o.CompressAbove < 0 {
		return nil, invalid("CompressAbove is %d; it must be a number of bytes, or 0 for off", o.CompressAbove)
	}
	rules := codec.Options[T]{
		Template:      &o.Template,
		Steps:         steps(o.Migrations),
		WriteVersion:  len(o.Migrations),
		CompressAbove: o.CompressAbove,
		DropsNulls:    traits.SessionTopics,
		Spaced:        traits.SpacedValues,
	}
	if o.WriteVersion != nil {
		rules.WriteVersion = *o.WriteVersion
	}
	if o.Validate != nil {
		rules.Validate = func(d *T) error { return task.Guard(func() error { return o.Validate(d) }) }
	}
	return codec.New(rules)
}

// Name is the store's name.
func (s *Store[T]) Name() string { return s.inner.Name }

// LoadOption changes what [Store.Load] does about a key that is taken.
type LoadOption func(*loadOptions)

type loadOptions struct {
	steal, ifFree, replace, reuse bool
}

// Steal takes the key at once. A live owner loses what it played since its last beat.
func Steal() LoadOption { return func(o *loadOptions) { o.steal = true } }

// IfFree fails with [ErrInUse] rather than ask a live owner for the key.
func IfFree() LoadOption { return func(o *loadOptions) { o.ifFree = true } }

// Replace is for a player who reconnects to the same server. If the key is open
// here, the session carries on under a new handle. The old one ends with
// [ErrReplaced], and its Release does nothing.
func Replace() LoadOption { return func(o *loadOptions) { o.replace = true } }

// Reuse is for a server that answers requests, several of which may need one
// player at once. If the key is open or loading here, they all get that same
// profile, and one Release ends it for all.
func Reuse() LoadOption { return func(o *loadOptions) { o.reuse = true } }

// Load locks a key and returns its profile; a new key starts from the template.
// It asks a live owner to hand over, unless that has pinned the profile, and recovers a dead one's unsaved play.
// Waiting mail is handled before it returns, or soon after if ctx ends meanwhile. ctx bounds the load, not
// the session. A load that fails leaves the data as it was, and holds no lock.
func (s *Store[T]) Load(ctx context.Context, key string, options ...LoadOption) (*Profile[T], error) {
	o := applyOptions(options)
	elsewhere, here := lease.Ask, actors.Refuse
	switch {
	case o.steal && o.ifFree:
		return nil, s.fail("load", key, invalid("Steal and IfFree contradict each other"))
	case o.steal:
		elsewhere = lease.Steal
	case o.ifFree:
		elsewhere = lease.IfFree
	}
	switch {
	case o.replace && o.reuse:
		return nil, s.fail("load", key, invalid("Replace and Reuse contradict each other"))
	case o.replace:
		here = actors.Replace
	case o.reuse:
		here = actors.Reuse
	}
	var h *actors.Handle[T]
	err := s.inner.Waiting(func() (err error) {
		h, err = s.inner.Load(ctx, key, elsewhere, here)
		return err
	})
	return profileOf(h), s.fail("load", key, err)
}

// Profile returns a key's profile if it is open on this server.
func (s *Store[T]) Profile(key string) (*Profile[T], bool) {
	h := s.inner.Find(key)
	return profileOf(h), h != nil
}

// Profiles yields the keys and profiles that are open when it starts.
func (s *Store[T]) Profiles() iter.Seq2[string, *Profile[T]] {
	return func(yield func(string, *Profile[T]) bool) {
		for _, h := range s.inner.All() {
			if p := profileOf(h); !yield(p.Key(), p) {
				return
			}
		}
	}
}

// Peek returns a key's newest crash-safe data, or [ErrNotFound]. It takes no
// lock and writes nothing. Waiting mail is not applied.
func (s *Store[T]) Peek(ctx context.Context, key string) (data T, err error) {
	d, err := s.inner.Peek(ctx, key)
	if err != nil {
		return data, s.fail("peek", key, err)
	}
	return *d, nil
}

// Edit changes a player who is offline or on any server, and returns once that is stored. It is a [Transact] of one
// key, but the player's Update and Mutate wait for it and do not fail. A key without a profile gives [ErrNotFound]
// unless [Create] is passed.
//
// The player is never kicked. If their server cannot lend the key, the error is [ErrInUse], and [Store.Send]
// reaches them. That is so on Roblox's services, and for an [Engine] without Hold.
//
// Waiting mail is handled first. If it has a purchase that cannot be handled, as when the store has no OnMessage, the
// error is [ErrInUse] too. For a player who is not on this server, OnMessage and change may run more than once.
func (s *Store[T]) Edit(ctx context.Context, key string, change func(d *T) error, options ...Option) error {
	o, err := collectWithCreate(options, change != nil)
	if err == nil {
		err = s.inner.Waiting(func() error { return s.inner.Edit(ctx, key, mutation(o, change), o.create) })
	}
	return s.fail("edit", key, err)
}

// Close releases the store's profiles as [Server.Shutdown] does. Releases that
// miss the deadline go on for as long as the server runs.
func (s *Store[T]) Close(ctx context.Context) error {
	return s.inner.Waiting(func() error {
		unsaved, err := s.inner.Close(ctx)
		return unsavedError("close", s.Name(), unsaved, err)
	})
}

func (s *Store[T]) fail(op, key string, err error) error { return fail(op, s.inner.Name, key, err) }
