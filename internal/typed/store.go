// Package typed is the part of a store that needs the game's type and no session: shared documents,
// edits of players who are offline, reads without a lock, and a new player's first record.
//
// It also defines [Mutation], the one form in which a game's callback changes data, with or without
// a session. It guarantees that what it stores has passed the store's codec. It relies on packages
// once and offline to store that once.
package typed

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/offline"
	"github.com/keepblox-go/keepblox/internal/once"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Store is a name, a type and the settings for both. Its fields do not change once it is in use.
type Store[T any] struct {
	ops.Client
	Name   string
	Codec  *codec.Codec[T]
	Import Importer // may be nil
	// OnMessage, which may be nil, is the game's handler of mail.
	OnMessage func(key string, data *T, letter wire.Letter, out *mail.Outbox) error

	// Closed is set to refuse all later calls.
	Closed atomic.Bool

	catalogRead, kindChecked task.Future           // see CheckKind
	catalogFailure           atomic.Pointer[error] // why that check has not ended yet
}

// BeginOp is [ops.Client.Begin] for a call on one key. It refuses a bad name, and a closed store.
func (s *Store[T]) BeginOp(ctx context.Context, name string) (op *ops.Op, key services.Key, end func(), err error) {
	err = names.Check("key", name, s.Backend.Traits.KeyBytes)
	if err == nil && s.Closed.Load() {
		err = errs.ErrClosing
	}
	if err == nil {
		op, end, err = s.Begin(ctx)
	}
	return op, services.Key{Store: s.Name, Name: name}, end, err
}

// Peek returns a profile's newest data that would survive a crash.
func (s *Store[T]) Peek(ctx context.Context, name string) (*T, error) {
	op, key, end, err := s.BeginOp(ctx, name)
	if err != nil {
		return nil, err
	}
	defer end()
	// A caller that has just released the profile expects to see its last state.
	if session := s.Sessions.Find(key); session != nil && session.Phase() == registry.Releasing {
		if err := registry.Await(op.Context(), s.Runtime, session); err != nil {
			return nil, err
		}
	}
	return s.Current(op, key)
}

// Current is Peek within an operation. It does not wait for a release.
func (s *Store[T]) Current(op *ops.Op, key services.Key) (*T, error) {
	// A first load creates the record before it opens, and removes the profile again if it fails.
	session := s.Sessions.Find(key)
	loading := session != nil && session.Phase() == registry.Loading
	found, err := offline.Peek(op, key)
	if err != nil {
		return nil, err
	}
	holder, _ := found.Holder()
	if !found.Exists() || loading && holder.ID == session.ID() && session.Creating() {
		return nil, errs.ErrNotFound
	}
	image, err := s.Open(key, found.Record)
	if err != nil {
		return nil, err
	}
	return image.Data, nil
}

// Granted reports whether a key has had a receipt, or holds it in its mail.
func (s *Store[T]) Granted(ctx context.Context, name, receipt string) (bool, error) {
	op, key, end, err := s.BeginOp(ctx, name)
	if err != nil {
		return false, err
	}
	defer end()
	// The caller acts on the answer, so a failover must not be able to undo what it rests on.
	found, err := commit.ReadDurable(op, key)
	if err != nil || found.Foreign != nil {
		return false, cmp.Or(err, found.Foreign)
	}
	found, err = offline.Current(op, key, found)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(found.Mail.Letters, func(l wire.Letter) bool { return l.Label.Receipt == receipt }) {
		return true, nil
	}
	return once.Has(op, key, wire.ReceiptIDs, found.IDs(wire.ReceiptIDs), names.ReceiptID(receipt))
}

// RunHook queues game code that may call the library, and reports its panic. A hook with a topic
// replaces a waiting one of the same topic.
func (s *Store[T]) RunHook(queue *task.SerialQueue, key services.Key, name, topic string, run func()) {
	queue.Do(s.Runtime, &s.Hooks, key, topic, func() { s.callHook(key, name, run) })
}

func (s *Store[T]) callHook(key services.Key, name string, run func()) {
	s.Watchdog.Run(key, name, func(func()) {
		if err := task.Catch(run); err != nil {
			s.Report("hook", key, fmt.Errorf("%s: %w", name, err))
		}
	})
}

// ReportRepairs reports bad values that were replaced in what was stored.
func (s *Store[T]) ReportRepairs(key services.Key, repairs ...codec.Repair) {
	for _, repair := range repairs {
		s.Report("repair", key, fmt.Errorf("stored with a repair: %w", &repair))
		s.Emit(ops.Event{Kind: ops.Repaired, Store: key.Store})
	}
}
