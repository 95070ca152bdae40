package scenario

import (
	"cmp"
	"context"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

// Store names the store that every scenario plays in.
const Store = "Profiles"

// Data is a player's profile. Its template is {"p":{}}.
type Data struct {
	// Steps counts the steps played in each session, by the session's tag.
	Steps map[string]int `json:"p"`
	Note  string         `json:"note,omitempty"`
	// Pack is nil except where a scenario tests edits.
	Pack *Pack `json:",omitzero"`
}

// Library starts a session library on a server, without blocking. The library
// calls saved whenever it tells the game that some data is stored.
type Library func(server *sim.Server, saved func(key string, stored Data)) (Instance, error)

// Instance is a library running on one server. Its methods are called in tasks.
type Instance interface {
	// Load opens a key. It gives up when ctx is cancelled.
	Load(ctx context.Context, key string) (Session, error)
	Shutdown(ctx context.Context) error
}

// Session is an open profile. All methods but Active are called in tasks.
type Session interface {
	// Active reports whether the game may still change the data. It never blocks.
	Active() bool
	Data() Data
	// Step adds one to a tag's count, or returns an error and changes nothing.
	Step(tag string) error
	SetNote(note string) error
	// Save and Release return nil only once the data is stored.
	Save(ctx context.Context) error
	Release(ctx context.Context) error
}

// KeepBlox is this library, with its default settings.
func KeepBlox(server *sim.Server, saved func(string, Data)) (Instance, error) {
	store, err := keepblox.NewStore(server.KeepBlox(), Store, keepblox.StoreOptions[Data]{
		Template: Data{Steps: map[string]int{}},
		OnSaved:  saved,
		OnEnded:  func(p *keepblox.Profile[Data], reason error) { server.Logf("%s ends: %v", p.Key(), reason) },
	})
	return instance{server.KeepBlox(), store}, err
}

type instance struct {
	*keepblox.Server
	store *keepblox.Store[Data]
}

func (i instance) Load(ctx context.Context, key string) (Session, error) {
	profile, err := i.store.Load(ctx, key)
	if err != nil {
		return nil, err
	}
	return session{profile}, nil
}

type session struct{ *keepblox.Profile[Data] }

func (s session) Active() bool              { return s.Err() == nil }
func (s session) Step(tag string) error     { return s.Mutate(func(d *Data) { d.Steps[tag]++ }) }
func (s session) SetNote(note string) error { return s.Mutate(func(d *Data) { d.Note = note }) }

func (s session) rummage(step int) error {
	return s.Mutate(func(d *Data) {
		d.Pack = cmp.Or(d.Pack, new(Pack))
		d.Pack.Rummage(step)
	})
}
