package typed

import (
	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/offline"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// EditOffline applies a mutation to a profile that nobody is playing, after that profile's waiting
// mail. With create, a key that has no profile gets one from the template. It returns the record that
// it stored, which does not exist if the edit was a repeat.
func (s *Store[T]) EditOffline(op *ops.Op, key services.Key, mutation Mutation[T], create bool) (wire.Record, error) {
	var edited wire.Record
	var repairs []codec.Repair
	var edits func() []byte
	change := func(r wire.Record) (_ wire.Record, err error) {
		if !r.Exists() {
			r, err = s.FirstRecord(op, key, commit.Found{Stored: commit.Stored{Record: r}}, create)
		} else if r.Document() {
			err = s.CheckKind(op, r)
		}
		if err != nil {
			return r, err
		}
		d, err := s.decode(key, r)
		if err != nil {
			return r, err
		}
		edits = s.watchEdits(d, &edited)
		if err := s.applyMailBefore(op, d, mutation); err != nil {
			return r, err
		}
		if err := s.apply(d, mutation); err != nil {
			return r, err
		}
		edited, repairs, err = s.encode(d)
		return edited, err
	}
	update := offline.Update{Cause: "edit", IDs: mutation.IDs, Change: change, Edits: func() []byte { return edits() }}
	stored, err := update.Apply(op, key)
	if err != nil || !edited.Exists() {
		return wire.Record{}, err
	}
	s.ReportRepairs(key, repairs...)
	return stored, nil
}

// watchEdits copies data that is about to be changed. It returns a function that finds the edits which lead to
// the data of after. Small data is cheaper to write whole, so for that there are none.
func (s *Store[T]) watchEdits(d *decoded[T], after *wire.Record) func() []byte {
	const worthwhile = 8 << 10
	if !s.Backend.Traits.Edits || len(d.record.Data) < worthwhile {
		return func() []byte { return nil }
	}
	before := s.Codec.Copy(d.live.Value, codec.Value[T]{})
	return func() []byte {
		return s.Codec.ExactEdits(before, d.live.Value, d.record.Data, after.Data, s.Runtime.Yield)
	}
}

// applyMailBefore handles the mail that an edit must follow. A session reports the letters that are
// refused, so an edit need not.
func (s *Store[T]) applyMailBefore(op *ops.Op, d *decoded[T], edit Mutation[T]) error {
	if _, err := s.applyMail(op, d, MaxRounds(len(d.stored.Plain))); err != nil {
		return err
	}
	return CheckNoPurchaseWaits(d.record.Mail.Letters, d.state, edit.IDs)
}
