package actors

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// Store is what the profiles of one name and type share.
type Store[T any] struct {
	ops.Client
	Name   string
	Codec  *codec.Codec[T]
	Hooks  Hooks[T]
	Boards []Board[T]
	Import Importer
	// Public makes the value by which the game knows a new handle.
	Public func(*Handle[T]) Public

	closed    atomic.Bool
	closing   task.Future
	giveBacks task.WaitGroup
	unsaved   []ops.Unsaved
	rankings  rankings
}

// Admit is [ops.Client.Begin] for one key of a store that is open.
func (s *Store[T]) Admit(ctx context.Context, name string) (op *ops.Op, key services.Key, end func(), err error) {
	err = names.Check("key", name, s.Backend.Traits.KeyBytes)
	if err == nil && s.closed.Load() {
		err = errs.ErrClosing
	}
	if err == nil {
		op, end, err = s.Begin(ctx)
	}
	return op, services.Key{Store: s.Name, Name: name}, end, err
}

// own returns a session's actor if it is this store's, or else nil.
func (s *Store[T]) own(session ops.Session) *Profile[T] {
	if p, ok := session.(*Profile[T]); ok && p.store == s {
		return p
	}
	return nil
}

// handleOf returns the handle of a session that is open in this store.
func (s *Store[T]) handleOf(session ops.Session) *Handle[T] {
	if p := s.own(session); p != nil {
		if h := p.current.Load(); h != nil && h.Err() == nil {
			return h
		}
	}
	return nil
}

// Find returns the handle of an open profile, or nil.
func (s *Store[T]) Find(name string) *Handle[T] {
	return s.handleOf(s.Sessions.Find(services.Key{Store: s.Name, Name: name}))
}

// All returns the handles of the open profiles.
func (s *Store[T]) All() (handles []*Handle[T]) {
	for _, session := range s.Sessions.All() {
		if h := s.handleOf(session); h != nil {
			handles = append(handles, h)
		}
	}
	return handles
}

// Peek returns the newest crash-safe data.
func (s *Store[T]) Peek(ctx context.Context, name string) (*T, error) {
	op, key, end, err := s.Admit(ctx, name)
	if err != nil {
		return nil, err
	}
	defer end()
	if session := s.Sessions.Find(key); session != nil && session.Phase() == ops.Releasing {
		if err := op.AwaitSession(session); err != nil {
			return nil, err
		}
	}
	return s.peek(op, key)
}

func (s *Store[T]) peek(op *ops.Op, key services.Key) (*T, error) {
	found, err := op.Peek(key)
	if err != nil {
		return nil, err
	}
	if !found.Exists() {
		return nil, errs.ErrNotFound
	}
	image, err := s.Codec.Open(found.Record)
	if err != nil {
		return nil, err
	}
	return image.Data, nil
}

// Close releases the store's profiles and names those that it could not save.
func (s *Store[T]) Close(ctx context.Context) ([]ops.Unsaved, error) {
	if err := task.Outside(); err != nil {
		return nil, err
	}
	if !s.closed.Swap(true) {
		own := slices.DeleteFunc(s.Sessions.All(), func(session ops.Session) bool { return s.own(session) == nil })
		s.Runtime.Go(func() {
			ctx, cancel := task.Within(s.Life, s.Runtime, s.Config.ShutdownDeadline)
			defer cancel()
			s.unsaved = s.ReleaseAll(own, s.Config.ShutdownDeadline)
			s.giveBacks.Wait(ctx, s.Runtime)
			s.closing.Resolve(nil)
		})
	}
	if resolved, err := s.closing.Wait(ctx, s.Runtime); !resolved {
		return nil, fmt.Errorf("%w; the releases go on: %w", err, errs.ErrUnknownOutcome)
	}
	return s.unsaved, nil
}
