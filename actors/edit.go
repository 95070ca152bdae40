package actors

import (
	"context"
	"errors"

	"github.com/keepblox-go/keepblox/actors/errand"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
	"github.com/keepblox-go/keepblox/wire/codec"
)

// Edit does a deed to a profile that is open here or nowhere.
func (s *Store[T]) Edit(ctx context.Context, name string, deed Deed[T], create bool) error {
	e, key, end, err := s.Admit(ctx, name)
	if err != nil {
		return err
	}
	defer end()
	for {
		session, err := e.Settled(key)
		if err != nil {
			return err
		}
		if session == nil {
			if err := s.editOffline(e, key, deed, create); !errors.Is(err, errand.ErrOpenHere) || errors.Is(err, wire.ErrUnknownOutcome) {
				return err
			}
			continue
		}
		p := s.own(session)
		if p == nil {
			return errand.ErrOpenHere
		}
		h := p.current.Load()
		// A handle that ended first has run nothing.
		if err := h.Commit(e.Context(), deed); h.Err() == nil || err != h.Err() { //nolint:errorlint // the handle's own error, not the callback's
			return err
		}
	}
}

func (s *Store[T]) editOffline(e *errand.Errand, key services.Key, deed Deed[T], create bool) error {
	var repairs []codec.Repair
	_, err := e.Amend(key, errand.Amendment{Cause: "edit", ID: deed.ID, Change: func(r wire.Record) (_ wire.Record, err error) {
		if !r.Exists() {
			if r, err = s.newPlayer(e, key, errand.Found{Stored: errand.Stored{Record: r}}, nil, create); err != nil {
				return r, err
			}
		}
		image, err := s.Codec.Open(r)
		if err != nil {
			return r, err
		}
		live := s.Codec.Live(image.Value)
		if err := run(&live, nil, deed.Change); err != nil {
			return r, err
		}
		r, repairs, err = s.holding(r, live.Value, r.Books())
		return r, err
	}})
	if err == nil {
		s.repaired(key, repairs...)
		s.refreshScores(key).await(e.Context())
	}
	return err
}

// holding checks data that was opened and changed without a session, and puts it in its record.
func (s *Store[T]) holding(r wire.Record, v codec.Value[T], books wire.Books) (wire.Record, []codec.Repair, error) {
	image, err := s.Codec.SealOpened(v, s.DataLimit(r, books), s.Runtime.Yield)
	if err != nil {
		return r, nil, err
	}
	return r.Holding(image.Stored, s.Codec.WriteVersion, books), image.Repairs, nil
}
