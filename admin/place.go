package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// placement stores one line of an import or a copy.
type placement struct {
	e *ops.Op
	*line
	key services.Key
	ImportOptions
	verify bool
}

func (p placement) run() error {
	// Most keys are missing, so the write is tried without a read.
	if !p.DryRun && len(p.Archive.Receipts)+len(p.Archive.Mail) == 0 {
		if err := p.put(""); !errors.Is(err, services.ErrConflict) {
			return err
		}
	}
	for {
		if err := p.decide(); !errors.Is(err, services.ErrConflict) {
			return err
		}
	}
}

func (p placement) decide() error {
	found, err := p.e.Read(p.key)
	foreign := errors.Is(err, errs.ErrForeign)
	if err != nil && !foreign {
		return err
	}
	p.unchanged = found.Version != "" && sameMeaning(found.Entry.Value, p.Value)
	if found.Version != "" && !p.unchanged {
		if err := p.mayReplace(found.Record, foreign); err != nil {
			return err
		}
	}
	if p.DryRun {
		return nil
	}
	// The archive goes first: a record without it would grant its receipts again.
	if err := p.Archive.store(p.e, p.key); err != nil || p.unchanged {
		return err
	}
	if foreign {
		if err := keep(p.e, p.key, func() []byte { return asJSON(found.Entry.Value) }); err != nil {
			return err
		}
	}
	if found.Version == "" || foreign {
		return p.put(found.Version)
	}
	written, err := updateOffline(p.e, p.key, ops.OfflineUpdate{Cause: "import", Change: func(r wire.Record) (wire.Record, error) {
		if err := p.mayReplace(r, false); err != nil {
			return r, err
		}
		return overwritten(r, p.record, p.e.Runtime.Yield)
	}})
	if err != nil || !p.verify {
		return err
	}
	// A later session may have changed it by now, which raises the count.
	found, err = p.e.Read(p.key)
	if err == nil && found.Meta.Count <= written.Meta.Count && !sameMeaning(found.Data, written.Data) {
		return errReadBack
	}
	return err
}

var errReadBack = fmt.Errorf("%w: it read back as another value than was written", services.ErrRefused)

func (p placement) mayReplace(stored wire.Record, foreign bool) error {
	switch holder, held := stored.Holder(); {
	case !p.Overwrite:
		return fmt.Errorf("%w; it already exists, and only --overwrite replaces it", ErrExists)
	case held && (!stored.Native() || p.DryRun && p.holderLives(stored)):
		return fmt.Errorf("%w (%q), and a held key is never overwritten; if that server is gone, run rescue first", errs.ErrInUse, holder.Server)
	case stored.Exists() && !p.record.Exists() || p.Foreign && !foreign:
		return fmt.Errorf("%w, which only a profile may replace", ErrExists)
	}
	return nil
}

func (p placement) holderLives(r wire.Record) bool {
	lock := lockOf(p.key, r)
	lock.judge(p.e)
	return lock.State == Alive || lock.State == Silent
}

func (p placement) put(over services.Version) error {
	version, err := p.e.Put(services.Write{
		Key: p.key, If: over, Value: p.Value, UserIDs: p.record.UserIDs, Attributes: p.record.KeyAttributes(),
		Cause: "import", KeepPrevious: true,
	})
	if err != nil || !p.verify {
		return err
	}
	entry, err := p.e.Get(p.key)
	if err == nil && (entry.Version == "" || entry.Version == version && !sameMeaning(entry.Value, p.Value)) {
		return errReadBack
	}
	return err
}

// overwritten gives the incoming record everything of the stored one that must
// never go back: its counts, its ids, and the mail that was paid for.
func overwritten(stored, next wire.Record, pause func()) (_ wire.Record, err error) {
	if next.Meta.Own.Journal != nil {
		next, err = next.Settled(next.PlayedPast(), wire.MaxData, pause)
		if err != nil {
			return next, fmt.Errorf("%w: undoing its unfinished trade: %w", errs.ErrSchema, err)
		}
	}
	incoming, own := next.Mail, &next.Meta.Own
	next.Meta.Holder, next.Meta.Asker, next.Meta.Count = stored.Meta.Holder, nil, max(next.Meta.Count, stored.Meta.Count)
	own.Lease, own.From, own.Replies = max(own.Lease, stored.Meta.Own.Lease), stored.Meta.Own.From, stored.Meta.Own.Replies
	own.Outbox = slices.Concat(stored.Meta.Own.Outbox, next.SessionState().WithoutParcels(stored.Meta.Own.Outbox).Outbox)
	next.Mail.Last, next.Mail.Seen = max(incoming.Last, stored.Mail.Last), stored.Mail.Seen
	next.Mail.Seen.IDs = union(stored.Mail.Seen.IDs, incoming.Seen.IDs)
	for _, letter := range stored.Mail.Letters {
		if letter.Body == nil || slices.ContainsFunc(incoming.Letters, func(other wire.Letter) bool { return sameLetter(letter, other) }) {
			continue
		}
		next.Mail, err = next.Mail.Posted(letter.Label, letter.Body)
		if err != nil {
			return next, err
		}
	}
	return next.WithReceipts(union(stored.SessionState().Receipts, next.SessionState().Receipts)), nil
}

func union(a, b wire.IDs) wire.IDs {
	a.Archived = max(a.Archived, b.Archived)
	return a.With(b.Recent...)
}

func sameLetter(a, b wire.Letter) bool {
	if a.Label.ID != "" || b.Label.ID != "" {
		return a.Label.ID == b.Label.ID && a.Label.Returned == b.Label.Returned
	}
	return a.Index == b.Index && sameMeaning(a.Body, b.Body)
}

// place stores lines, and marks those that it leaves. With verify it reads each back.
func (c *Client) place(ctx context.Context, store string, lines []line, o ImportOptions, verify bool) error {
	// Where calls are rationed, a whole batch would outlast one deadline.
	size := batchLines
	if c.client.Backend.Budget != nil {
		size = 16
	}
	for lines := range slices.Chunk(lines, size) {
		err := c.runOp(ctx, func(op *ops.Op) error {
			return op.Parallel(len(lines), wide, func(op *ops.Op, i int) error {
				l := &lines[i]
				if l.skipped != nil {
					return nil
				}
				return l.settle(placement{op, l, services.Key{Store: store, Name: l.Key}, o, verify}.run())
			})
		})
		if err != nil {
			return fmt.Errorf("%w; some keys are stored, so run it again to finish: %w", err, errs.ErrUnknownOutcome)
		}
	}
	return nil
}

// settle keeps an error that is about this key alone, and returns any other.
func (l *line) settle(err error) error {
	for _, own := range []error{ErrExists, ErrRefused, errs.ErrInUse, errs.ErrFull, errs.ErrSchema, errs.ErrNotFound, errs.ErrForeign, services.ErrRefused} {
		if errors.Is(err, own) && !errors.Is(err, errs.ErrUnknownOutcome) {
			l.skipped = err
			return nil
		}
	}
	if err != nil {
		return fmt.Errorf("key %q: %w", l.Key, err)
	}
	return nil
}
