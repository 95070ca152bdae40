package actors

import (
	"context"

	"github.com/keepblox-go/keepblox/internal/lease"
	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/internal/transact"
	"github.com/keepblox-go/keepblox/internal/typed"
	"github.com/keepblox-go/keepblox/wire"
)

// party is the [transact.Party] of a profile.
type party[T any] struct {
	typed.Party[T]
	store *Store[T]
	// handle, unless nil, is the only session that may take part.
	handle *Handle[T]
	// elsewhere says that the caller deals with a session on this server itself. It gets lease.ErrOpenHere.
	elsewhere bool
}

// Party returns a key's part in one transaction, and the callback's view of it.
func (s *Store[T]) Party(name string, create bool) (transact.Party, *typed.View[T]) {
	p := &party[T]{Party: s.Store.Party(name, create), store: s}
	return p, &p.View
}

// Party is the store's Party for this very session.
func (h *Handle[T]) Party() (transact.Party, *typed.View[T]) {
	p := &party[T]{Party: h.p.store.Store.Party(h.p.key.Name, false), store: h.p.store, handle: h}
	return p, &p.View
}

func (p *party[T]) Side(ctx context.Context, journaled bool) (transact.Side, error) {
	h, err := p.findHandle(ctx)
	if h == nil {
		return nil, err
	}
	return &side[T]{h: h, p: h.p, view: &p.View, journaled: journaled}, nil
}

// findHandle returns nil if the key has no session on this server.
func (p *party[T]) findHandle(ctx context.Context) (*Handle[T], error) {
	if p.handle != nil {
		return p.handle, nil
	}
	s := p.store
	_, key := p.Location()
	for {
		if err := p.CheckKey(); err != nil {
			return nil, err
		}
		session, err := s.Sessions.AwaitOpen(ctx, s.Runtime, key)
		if session == nil {
			return nil, err
		}
		own := s.own(session)
		if own == nil || p.elsewhere {
			return nil, lease.ErrOpenHere
		}
		if !own.isEnding() {
			return own.newest.Load(), nil
		}
		if err := registry.AwaitEnd(ctx, s.Runtime, session); err != nil {
			return nil, err
		}
	}
}

func (p *party[T]) Stored(written *wire.Record) (await func(context.Context)) {
	_, key := p.Location()
	if written != nil {
		p.ReportRepairs()
		p.store.queueOnSaved(key, written, nil)
	}
	return p.store.Boards.Refresh(key).Await
}
