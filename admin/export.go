package admin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
)

// readStore reads a store a page at a time. It calls work for several pages at once, and then finish for each in order.
func (c *Client) readStore(ctx context.Context, store, prefix string, work, finish func([]line) error) error {
	refusals, err := c.keysWithRefusals(ctx, store)
	if err != nil {
		return err
	}
	pipe := pipeline{client: c.client}
	listing := services.Listing{Store: store, Prefix: prefix, Values: true}
	return pipe.drain(c.scan(ctx, listing, func(page services.Page) error {
		lines := make([]line, len(page.Items))
		return pipe.push(func() error {
			err := c.parallel(ctx, len(lines), fewAtOnce/2, func(op *ops.Op, i int) error {
				item := page.Items[i]
				return lines[i].read(op, services.Key{Store: store, Name: item.Name}, item.Entry, refusals[item.Name])
			})
			if err != nil {
				return err
			}
			// A key that was erased after it was listed has no value.
			lines = slices.DeleteFunc(lines, func(l line) bool { return l.Value == nil })
			return work(lines)
		}, func() error { return finish(lines) })
	}))
}

func (l *line) read(op *ops.Op, key services.Key, entry services.Entry, hasRefusal bool) error {
	found, err := currentView(op, key, entry)
	l.Key, l.Value, l.record = key.Name, found.value, found.Record
	l.Foreign = errors.Is(err, errs.ErrForeign)
	switch {
	case l.Foreign && !l.Value.IsValid():
		l.skipped = fmt.Errorf("%w, and not valid JSON", errs.ErrForeign)
	case errors.Is(err, errs.ErrSchema):
		l.skipped = err
	case err != nil && !l.Foreign:
		return fmt.Errorf("key %q: %w", key.Name, err)
	case hasRefusal || l.record.Meta.Own.Archived > 0 || l.record.Mail.Seen.IDs.Archived > 0:
		l.Archive, err = readArchive(op, key)
		slices.Sort(l.Archive.Receipts)
		slices.Sort(l.Archive.Mail)
		return err
	}
	return nil
}

// ExportOptions narrow and follow an export.
type ExportOptions struct {
	Prefix string
	Watcher
}

// Export writes a store as JSON Lines of {"key": ..., "value": the whole record},
// one line to a Write. Each record has its unsaved play in it and its trade
// settled, and its line carries its archived ids. Beside running servers each
// line is sound, but the lines are not of one instant.
func (c *Client) Export(ctx context.Context, store string, to io.Writer, o ExportOptions) (Tally, error) {
	tally := counter{Watcher: o.Watcher}
	var text []byte
	write := func(lines []line) error {
		for i := range lines {
			l := &lines[i]
			if l.skipped != nil {
				continue
			}
			text = l.appendTo(text[:0])
			if len(text) > maxLine {
				l.skipped = fmt.Errorf("%w: its line would have %d bytes, over the limit of %d; move it with copy",
					errs.ErrTooLarge, len(text), maxLine)
			} else if _, err := to.Write(text); err != nil {
				return err
			}
		}
		tally.count(store, lines)
		return nil
	}
	err := c.checkStore(store)
	if err == nil {
		err = c.readStore(ctx, store, o.Prefix, func([]line) error { return nil }, write)
	}
	return tally.Tally, fail("export", services.Key{Store: store}, err)
}
