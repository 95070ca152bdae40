package actors

import (
	"context"
	"errors"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Edit applies a mutation to a profile that is open here or nowhere.
func (s *Store[T]) Edit(ctx context.Context, name string, mutation Mutation[T], create bool) error {
	op, key, end, err := s.Admit(ctx, name)
	if err != nil {
		return err
	}
	defer end()
	for {
		session, err := op.AwaitOpen(key)
		if err != nil {
			return err
		}
		if session == nil {
			if err := s.editOffline(op, key, mutation, create); !errors.Is(err, ops.ErrOpenHere) || errors.Is(err, errs.ErrUnknownOutcome) {
				return err
			}
			continue
		}
		p := s.own(session)
		if p == nil {
			return ops.ErrOpenHere
		}
		h := p.current.Load()
		// A handle that ended first has run nothing.
		if err := h.Commit(op.Context(), mutation); h.Err() == nil || err != h.Err() { //nolint:errorlint // the handle's own error, not the callback's
			return err
		}
	}
}

func (s *Store[T]) editOffline(op *ops.Op, key services.Key, mutation Mutation[T], create bool) error {
	var repairs []codec.Repair
	_, err := op.UpdateOffline(key, ops.OfflineUpdate{Cause: "edit", ID: mutation.ID, Change: func(r wire.Record) (_ wire.Record, err error) {
		if !r.Exists() {
			r, err = s.newPlayer(op, key, ops.Found{Stored: ops.Stored{Record: r}}, nil, create)
			if err != nil {
				return r, err
			}
		}
		image, err := s.Codec.Open(r)
		if err != nil {
			return r, err
		}
		live := s.Codec.Live(image.Value)
		if err := run(&live, nil, mutation.Change); err != nil {
			return r, err
		}
		r, repairs, err = s.withData(r, live.Value, r.SessionState())
		return r, err
	}})
	if err == nil {
		s.repaired(key, repairs...)
		s.refreshScores(key).await(op.Context())
	}
	return err
}

// withData checks data that was opened and changed without a session, and puts it in its record.
func (s *Store[T]) withData(r wire.Record, v codec.Value[T], sessionState wire.SessionState) (wire.Record, []codec.Repair, error) {
	image, err := s.Codec.EncodeOpened(v, s.DataLimit(r, sessionState), s.Runtime.Yield)
	if err != nil {
		return r, nil, err
	}
	return r.WithData(image.Stored, s.Codec.WriteVersion, sessionState), image.Repairs, nil
}
