package typed

import (
	"cmp"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Importer looks for a key's data in an older system. here is the key's own
// entry if that holds something other than a profile.
type Importer func(op *ops.Op, key services.Key, here services.Entry) (Imported, error)

// Imported is an importer's answer. The zero value is a new player.
type Imported struct {
	Source  string
	Data    []byte
	Version int // how many of the store's migrations the data has had
	UserIDs []int64
	InPlace bool // the data came from the key's own value, which the claim replaces
	Locked  bool // the old system is still using it
}

// FirstRecord makes a profile of a key that has none: from an older system's data or, with
// fromTemplate, from the template. It stores nothing.
func (s *Store[T]) FirstRecord(
	op *ops.Op, key services.Key, found commit.Found, fromTemplate bool,
) (wire.Record, error) {
	var old Imported
	err := s.CheckKind(op, found.Record)
	if err != nil {
		return found.Record, err
	}
	if s.Import != nil {
		here := services.Entry{}
		if found.Foreign != nil {
			here = found.Entry
		}
		old, err = s.Import(op, key, here)
	}
	switch {
	case err != nil:
		return found.Record, fmt.Errorf("importing: %w", err)
	case old.Locked:
		err = op.WaitOut(fmt.Errorf("%w: %s still has it locked", errs.ErrInUse, old.Source))
		return found.Record, cmp.Or(err, commit.ErrAgain)
	case found.Foreign != nil && (old.Data == nil || !old.InPlace):
		return found.Record, found.Foreign
	case old.Data == nil && !fromTemplate:
		return found.Record, fmt.Errorf("%w; check the key, or pass Create", errs.ErrNotFound)
	case old.Data == nil:
		return found.Created(s.Codec.Blank(), s.Codec.WriteVersion, op.Unix()), nil
	}
	record, err := s.importedRecord(op, key, found, old)
	if err != nil {
		return found.Record, fmt.Errorf("importing from %s: %w", old.Source, err)
	}
	return record, nil
}

// importedRecord makes a profile's first record from an older system's data.
func (s *Store[T]) importedRecord(
	op *ops.Op, key services.Key, found commit.Found, old Imported,
) (wire.Record, error) {
	switch newest := len(s.Codec.Steps); {
	case old.Version < 0:
		return wire.Record{}, fmt.Errorf("%w: the importer gave schema version %d; it must be from 0 to %d, "+
			"the number of the store's Migrations that the data has had", errs.ErrInvalid, old.Version, newest)
	case old.Version > newest:
		return wire.Record{}, fmt.Errorf("%w: it is at schema version %d and this store knows up to %d; "+
			"map the version with importers.Options.ConvertVersioned or in your own importer, "+
			"or add the missing Migrations, which will also run on the profiles that the store already holds",
			errs.ErrNewerSchema, old.Version, newest)
	}
	data, err := op.Repacked(found.Record, old.Data)
	if err != nil {
		return wire.Record{}, err
	}
	record := found.Created(data, old.Version, op.Unix()).Tagged(old.UserIDs, nil)
	record.Meta.Own.Imported = old.Source
	if old.Version <= s.Codec.WriteVersion {
		return record, nil
	}
	// The release before this one cannot read a record above WriteVersion, so the data is migrated down first.
	d, err := s.decode(key, record)
	if err != nil {
		return wire.Record{}, err
	}
	record, repairs, err := s.encode(d)
	if err != nil {
		return wire.Record{}, err
	}
	s.ReportRepairs(key, repairs...)
	return record, nil
}
