package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/operator"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
)

// BackupOptions follow a backup.
type BackupOptions struct {
	// Progress, if not nil, is called after each page.
	Progress func(Tally)
}

// Backup writes a SQLite file that holds a database as it was at one instant, while the game runs: every
// store, the audit log, scores and unsaved play, but not the history. In it every trade is settled,
// every transfer has arrived and no key is held, so a game can start on it at once. Tally.Done counts
// the keys of the game's own stores.
//
// Only its owner can read the file, and it gets its name only once it is whole and on the disk. If
// that name is taken, the error matches [io/fs.ErrExist]. Roblox cannot be read at one instant, so there
// the error matches [errors.ErrUnsupported].
func (c *Client) Backup(ctx context.Context, path string, o BackupOptions) (Tally, error) {
	if c.client.Backend.Instant == nil {
		return Tally{}, fail("backup", services.Key{},
			fmt.Errorf("%w: this back end cannot be read at one instant; use copy or export", errors.ErrUnsupported))
	}
	b := backup{tally: counter{Watcher: Watcher{Progress: o.Progress}}}
	err := createDatabase(ctx, path, func(database *services.Backend) (err error) {
		b.to, err = New(database, c.options)
		if err != nil {
			return err
		}
		if err := c.reading(ctx, func(from *source) error { return b.copyAll(ctx, from) }); err != nil {
			return err
		}
		return b.deliver(ctx)
	})
	b.tally.Outgoing = 0 // they have been delivered
	return b.tally.Tally, fail("backup", services.Key{}, err)
}

// backup is the state of one call of Backup.
type backup struct {
	to      *Client
	tally   counter
	sending []string // the stores that had transfers under way
}

func (b *backup) copyAll(ctx context.Context, from *source) error {
	stores, err := call(ctx, from.Client, services.DataList, from.client.Backend.Data.Stores)
	if err != nil {
		return err
	}
	for _, store := range stores {
		outgoing := b.tally.Outgoing
		if err := b.copyStore(ctx, from, store); err != nil {
			return err
		}
		if b.tally.Outgoing > outgoing {
			b.sending = append(b.sending, store)
		}
	}
	if b.tally.Done == 0 { // an empty backup would pass for a good one
		return fmt.Errorf("%w: the database holds no profiles", errs.ErrNotFound)
	}
	boards, err := call(ctx, from.Client, services.OrderedList, func(ctx context.Context) ([]string, error) {
		return from.client.Backend.Ordered.Boards(ctx, "")
	})
	for _, board := range boards {
		if err == nil {
			err = copier{from: from, to: b.to, ImportOptions: ImportOptions{Overwrite: true}}.scores(ctx, board, board)
		}
	}
	return err
}

func (b *backup) copyStore(ctx context.Context, from *source, store string) error {
	ofGame := from.checkStore(store) == nil // the library's own stores hold plain values
	pipe := pipeline{client: from.client}
	return pipe.drain(from.scan(ctx, services.Listing{Store: store, Values: true}, func(page services.Page) error {
		lines := make([]line, len(page.Items))
		keyOf := func(i int) services.Key { return services.Key{Store: store, Name: page.Items[i].Name} }
		read := func(op *ops.Op, i int) (err error) {
			lines[i].Value = page.Items[i].Entry.Value
			if ofGame {
				lines[i], err = from.readUnlocked(op, keyOf(i), page.Items[i].Entry)
			}
			return err
		}
		write := func(op *ops.Op, i int) error {
			return operator.Place(op, keyOf(i), lines[i].Value, lines[i].record, "backup")
		}
		return pipe.push(func() error {
			if err := from.parallel(ctx, len(lines), fewAtOnce/2, read); err != nil {
				return err
			}
			return b.to.parallel(ctx, len(lines), manyAtOnce, write)
		}, func() error {
			if ofGame {
				b.tally.count(store, lines)
			}
			return nil
		})
	}))
}

// readUnlocked returns a key as a backup holds it. The game's servers never see the backup, so no lock
// or request of theirs belongs in it. A value that cannot be settled is no reason to go without a
// backup, and is kept as it is.
func (s *source) readUnlocked(op *ops.Op, key services.Key, entry services.Entry) (line, error) {
	found, err := s.view(op, key, entry)
	l := line{Key: key.Name, Value: found.value, Foreign: errors.Is(err, errs.ErrForeign), record: found.Record}
	if err != nil && !l.Foreign && !errors.Is(err, errs.ErrSchema) {
		return l, fmt.Errorf("key %q: %w", key.String(), err)
	}
	if cmp.Or(found.Meta.Holder, found.Meta.Asker) != nil {
		l.record = found.Freed().Asked("")
		l.Value = l.record.Encode()
	}
	return l, nil
}

// deliver finishes, inside the backup, the transfers that were under way. No beat lists their senders
// there, so they would otherwise wait for each sender's next session.
func (b *backup) deliver(ctx context.Context) error {
	for _, store := range b.sending {
		err := b.to.scanRecords(ctx, "deliver", store, func(op *ops.Op, records []listedRecord) error {
			return op.Parallel(len(records), manyAtOnce, func(op *ops.Op, i int) error {
				return mail.FlushAllThatFit(op, records[i].key, records[i].Meta.Own.Outbox)
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
