package typed

import (
	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/offline"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// decoded is a record that has been opened without a session, to be changed and stored again.
type decoded[T any] struct {
	record wire.Record
	stored *codec.Image[T]
	live   codec.Live[T] // at first, this shares its memory with stored
	state  wire.SessionState
}

func (s *Store[T]) decode(r wire.Record) (*decoded[T], error) {
	image, err := s.Codec.Open(r)
	if err != nil {
		return nil, err
	}
	return &decoded[T]{record: r, stored: image, live: s.Codec.Live(image.Value), state: r.SessionState()}, nil
}

// encode checks the data, and returns the record that holds it.
func (s *Store[T]) encode(d *decoded[T]) (wire.Record, []codec.Repair, error) {
	image, err := s.Codec.EncodeOpened(d.live.Value, s.DataLimit(d.record, d.state), s.Runtime.Yield)
	if err != nil {
		return d.record, nil, err
	}
	return d.record.WithData(image.Stored, s.Codec.WriteVersion, d.state), image.Repairs, nil
}

// EditOffline applies a mutation to a profile that nobody is playing. With create, a key that has no
// profile gets one from the template.
func (s *Store[T]) EditOffline(op *ops.Op, key services.Key, mutation Mutation[T], create bool) error {
	var repairs []codec.Repair
	change := func(r wire.Record) (_ wire.Record, err error) {
		if !r.Exists() {
			r, err = s.FirstRecord(op, key, commit.Found{Stored: commit.Stored{Record: r}}, create)
		} else if r.Document() {
			err = s.CheckKind(op, r)
		}
		if err != nil {
			return r, err
		}
		d, err := s.decode(r)
		if err != nil {
			return r, err
		}
		d.state, err = mutation.Apply(&d.live, d.state)
		if err == nil {
			r, repairs, err = s.encode(d)
		}
		return r, err
	}
	_, err := offline.Update{Cause: "edit", ID: mutation.ID, Change: change}.Apply(op, key)
	if err == nil {
		s.ReportRepairs(key, repairs...)
	}
	return err
}
