package typed

import (
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/catalog"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// SchemaVersion is the newest that the store knows.
func (s *Store[T]) SchemaVersion() int64 { return int64(len(s.Codec.Steps)) }

// Register records the store's kind and type in the back end. It does not wait for that.
func (s *Store[T]) Register(kind catalog.Kind) {
	s.KnownStores.Add(s.Name, new(s.SchemaVersion()))
	s.Chores.Add()
	s.Go(func() {
		defer s.Chores.Done()
		noConflict := func(recorded bool) {
			s.catalogRead.Resolve(nil)
			if recorded {
				s.kindChecked.Resolve(nil)
			}
		}
		op := s.NewOp(s.Life, ops.PriorityCaller)
		op.OnFailure = func(err error) { s.catalogFailure.Store(&err) }
		own := catalog.Type{Version: s.SchemaVersion(), Schema: string(s.Codec.Schema())}
		err := catalog.Record(op, s.Name, kind, own, noConflict)
		if err != nil && s.Life.Err() == nil {
			s.Report("catalog", services.Key{Store: s.Name}, fmt.Errorf("the store's type is not recorded: %w", err))
		}
		// A back end may refuse this server the catalog for good, and the game must still run.
		if !errors.Is(err, catalog.ErrOtherKind) {
			err = nil
		}
		s.kindChecked.Resolve(err)
		s.catalogRead.Resolve(err)
	})
}

// CheckKind returns nil once the back end has shown that the store holds the kind of value that it was
// opened for. A record that has been locked is a profile, and needs no such check. A key without data
// does, and so does one that has never been locked.
func (s *Store[T]) CheckKind(op *ops.Op, r wire.Record) error {
	check := &s.kindChecked
	// Where calls are rationed and slow, a new store's first player would wait long for its record.
	// A key that holds nothing has nothing to lose, so it waits only to hear of no other kind.
	if s.Backend.Budget != nil && !r.Exists() && r.Mail.Last == 0 && !check.Resolved() {
		check = &s.catalogRead
	}
	resolved, err := check.Wait(op.Context(), s.Runtime)
	if failure := s.catalogFailure.Load(); !resolved && failure != nil {
		return fmt.Errorf("%w while recording the store; the back end's last answer: %w", err, *failure)
	}
	return err
}
