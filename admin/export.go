package admin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/actors/errand"
	"github.com/keepblox-go/keepblox/actors/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// MaxLine is the most bytes in one line of an export or an import.
const MaxLine = 32 << 20

// width is how many keys a long operation works on at a time: enough to fill a group commit.
const width = 256

// Tally counts the keys of a long operation.
type Tally struct {
	// Done counts keys that were exported, stored or changed.
	Done int `json:"done"`
	// Unchanged counts keys that needed nothing, as in a second run.
	Unchanged int `json:"unchanged"`
	// Skipped counts keys that were left out. Each went to Watcher.Skipped.
	Skipped int `json:"skipped"`
	// Foreign counts values that are not profiles and were moved as they are.
	Foreign int `json:"foreign,omitzero"`
	// Outgoing counts moved profiles with undelivered transfers; see [Client.Rescue].
	Outgoing int `json:"outgoing,omitzero"`
}

// Watcher follows a long operation. Its functions may be nil, and are called one at a time.
type Watcher struct {
	// Progress is called after each page.
	Progress func(Tally)
	// Skipped is told of a key that was left out. The operation goes on.
	Skipped func(store, key string, why error)
}

// line is one key as it moves.
type line struct {
	Key   string         `json:"key"`
	Value jsontext.Value `json:"value"`
	// Foreign marks a value that is known not to be a record.
	Foreign bool    `json:"foreign,omitzero"`
	Archive archive `json:"archive,omitzero"`

	record    wire.Record
	unchanged bool
	skipped   error
}

// ledger keeps a long operation's tally.
type ledger struct {
	Tally
	Watcher
}

func (l *ledger) count(store string, lines []line) {
	for _, line := range lines {
		switch {
		case line.skipped != nil:
			if l.Tally.Skipped++; l.Watcher.Skipped != nil {
				l.Watcher.Skipped(store, line.Key, line.skipped)
			}
			continue
		case line.unchanged:
			l.Unchanged++
		default:
			l.Done++
		}
		if line.Foreign {
			l.Foreign++
		}
		if len(line.record.Meta.Own.Outbox) > 0 {
			l.Outgoing++
		}
	}
	if l.Progress != nil {
		l.Progress(l.Tally)
	}
}

// pipeline works on two batches while its caller reads the next, and finishes them in order.
type pipeline struct {
	desk    errand.Desk
	pending []stage
}

type stage struct {
	worked *task.Outcome
	finish func() error
}

func (p *pipeline) push(work, finish func() error) error {
	worked := new(task.Outcome)
	p.desk.Runtime.Go(func() { worked.Settle(work()) })
	if p.pending = append(p.pending, stage{worked, finish}); len(p.pending) < 2 {
		return nil
	}
	return p.pop(nil)
}

func (p *pipeline) pop(failed error) error {
	first := p.pending[0]
	p.pending = slices.Delete(p.pending, 0, 1)
	_, err := first.worked.Wait(context.Background(), p.desk.Runtime) // the work honours its own context
	switch {
	case failed != nil:
		return failed
	case err != nil:
		return err
	}
	return first.finish()
}

// drain waits for all work. After an error it finishes no more of it.
func (p *pipeline) drain(err error) error {
	for len(p.pending) > 0 {
		err = p.pop(err)
	}
	return err
}

// gather reads a store. Each page goes to work, beside other pages, and then to finish, in order.
func (c *Client) gather(ctx context.Context, store, prefix string, work, finish func([]line) error) error {
	refusers, err := c.refusers(ctx, store)
	if err != nil {
		return err
	}
	pipe := pipeline{desk: c.desk}
	return pipe.drain(c.scan(ctx, services.Listing{Store: store, Prefix: prefix, Values: true}, func(page services.Page) error {
		lines := make([]line, len(page.Items))
		return pipe.push(func() error {
			err := c.errand(ctx, func(e *errand.Errand) error {
				return e.Parallel(len(lines), width/16, func(e *errand.Errand, i int) error {
					item := page.Items[i]
					return lines[i].read(e, services.Key{Store: store, Name: item.Name}, item.Entry, refusers[item.Name])
				})
			})
			if err != nil {
				return err
			}
			lines = slices.DeleteFunc(lines, func(l line) bool { return l.Value == nil }) // erased since it was listed
			return work(lines)
		}, func() error { return finish(lines) })
	}))
}

func (l *line) read(e *errand.Errand, key services.Key, entry services.Entry, refuser bool) error {
	l.Key, l.Value = key.Name, entry.Value
	stored, err := wire.Parse(entry.Value)
	l.record = stored.Tagged(entry.UserIDs, entry.Attributes)
	_, unsaved := stored.Unsaved()
	retagged := len(l.record.UserIDs) != len(stored.UserIDs) || !bytes.Equal(l.record.Attributes, stored.Attributes)
	if err == nil && (unsaved || retagged || stored.Meta.Own.Journal != nil) {
		var found errand.Found
		found, err = e.Current(key, errand.Found{Stored: errand.Stored{Record: l.record, Version: entry.Version}, Entry: entry})
		if l.record, l.Value = found.Record, found.Entry.Value; err == nil && found.Version != "" {
			l.Value = valueOf(found)
		}
	}
	switch l.Foreign = errors.Is(err, wire.ErrForeign); {
	case l.Foreign && !l.Value.IsValid():
		l.skipped = fmt.Errorf("%w, and not valid JSON", wire.ErrForeign)
	case errors.Is(err, wire.ErrSchema):
		l.skipped = err
	case err != nil && !l.Foreign:
		return fmt.Errorf("key %q: %w", key.Name, err)
	case refuser || l.record.Meta.Own.Archived > 0 || l.record.Mail.Seen.IDs.Archived > 0:
		l.Archive, err = readArchive(e, key)
		slices.Sort(l.Archive.Receipts)
		slices.Sort(l.Archive.Mail)
		return err
	}
	return nil
}

// appendTo splices the value in, as an encoder would scan all of it again.
func (l *line) appendTo(text []byte) []byte {
	if bytes.IndexByte(l.Value, '\n') >= 0 || bytes.IndexByte(l.Value, '\r') >= 0 {
		l.Value = l.Value.Clone()
		_ = l.Value.Compact() // it has been parsed
	}
	text, _ = jsontext.AppendQuote(append(text, `{"key":`...), l.Key) // names are valid UTF-8
	text = append(append(text, `,"value":`...), l.Value...)
	if l.Foreign {
		text = append(text, `,"foreign":true`...)
	}
	if len(l.Archive.Receipts)+len(l.Archive.Mail) > 0 {
		text = append(append(text, `,"archive":`...), encode(l.Archive)...)
	}
	return append(text, "}\n"...)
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
	tally := ledger{Watcher: o.Watcher}
	var text []byte
	write := func(lines []line) error {
		for i := range lines {
			if l := &lines[i]; l.skipped != nil {
				continue
			} else if text = l.appendTo(text[:0]); len(text) > MaxLine {
				l.skipped = fmt.Errorf("%w: its line would have %d bytes, over the limit of %d; move it with copy", wire.ErrTooLarge, len(text), MaxLine)
			} else if _, err := to.Write(text); err != nil {
				return err
			}
		}
		tally.count(store, lines)
		return nil
	}
	err := c.checkStore(store)
	if err == nil {
		err = c.gather(ctx, store, o.Prefix, func([]line) error { return nil }, write)
	}
	return tally.Tally, fail("export", services.Key{Store: store}, err)
}
