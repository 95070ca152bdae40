package actors

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/lease"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/internal/scores"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/internal/transact"
	"github.com/keepblox-go/keepblox/internal/typed"
	"github.com/keepblox-go/keepblox/services"
)

// Store is what the profiles of one name and type share. Its exported fields do not change once it is in use.
type Store[T any] struct {
	typed.Store[T]
	Hooks  Hooks[T]
	Boards scores.Boards[T]
	// IdleRelease, unless 0, is how long a profile may stay open without being used.
	IdleRelease time.Duration
	// Public makes the value by which the game knows a new handle.
	Public func(*Handle[T]) Public

	hookQueue task.SerialQueue
	giveBacks task.WaitGroup // failed loads that are still giving their keys back
	closing   task.Future    // resolved once Close has set unsaved
	unsaved   []ops.Unsaved
}

// own returns a session's actor if it is this store's, and otherwise nil.
func (s *Store[T]) own(session registry.Session) *profile[T] {
	if p, ok := session.(*profile[T]); ok && p.store == s {
		return p
	}
	return nil
}

// handleOf returns the handle of a session that is open in this store, and otherwise nil.
func (s *Store[T]) handleOf(session registry.Session) *Handle[T] {
	if p := s.own(session); p != nil {
		if h := p.newest.Load(); h != nil && h.Err() == nil {
			return h
		}
	}
	return nil
}

// Find returns the handle of an open profile, or nil. That counts as a use of it.
func (s *Store[T]) Find(name string) *Handle[T] {
	return s.use(s.Sessions.Find(services.Key{Store: s.Name, Name: name}))
}

// use is handleOf for a caller that will use the handle.
func (s *Store[T]) use(session registry.Session) *Handle[T] {
	if h := s.handleOf(session); h != nil && h.p.idleness.use() {
		return h
	}
	return nil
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

// Edit applies a mutation to a profile, wherever it is. A session on this server applies it in its turn, so that
// play need not wait for the write. Such a session may begin or end at any moment, so Edit tries each way
// until one of them takes the mutation.
func (s *Store[T]) Edit(ctx context.Context, name string, mutation typed.Mutation[T], create bool) error {
	op, key, end, err := s.BeginOp(ctx, name)
	if err != nil {
		return err
	}
	defer end()
	for {
		session, err := s.Sessions.AwaitOpen(op.Context(), s.Runtime, key)
		if err != nil {
			return err
		}
		if session == nil {
			err := s.editElsewhere(op, name, mutation, create)
			if !errors.Is(err, lease.ErrOpenHere) || errors.Is(err, errs.ErrUnknownOutcome) {
				return err
			}
			continue
		}
		p := s.own(session)
		if p == nil {
			return lease.ErrOpenHere
		}
		h := p.newest.Load()
		err = h.awaitMail(op, mutation.IDs)
		if err == nil {
			err = h.ApplyAndSave(op.Context(), mutation)
		}
		// The handle's own error, unwrapped, means that it ended before the mutation could run.
		if h.Err() == nil || err != h.Err() { //nolint:errorlint // the callback's error may wrap the same one
			return err
		}
	}
}

// editElsewhere is Edit as a transaction. It returns lease.ErrOpenHere if the key has a session on this server.
func (s *Store[T]) editElsewhere(op *ops.Op, name string, mutation typed.Mutation[T], create bool) error {
	p := &party[T]{Party: s.Store.Party(name, create), store: s, elsewhere: true}
	return transact.Run(op, transact.Call{
		Kind:    transact.Edit,
		Parties: []transact.Party{p},
		IDs:     mutation.IDs,
		Change:  func() error { return mutation.Change(p.View.Data) },
	})
}

// Close releases the store's profiles, and names those that it could not save.
func (s *Store[T]) Close(ctx context.Context) ([]ops.Unsaved, error) {
	if err := task.Outside(); err != nil {
		return nil, err
	}
	if !s.Closed.Swap(true) {
		own := slices.DeleteFunc(s.Sessions.All(), func(session registry.Session) bool { return s.own(session) == nil })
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
