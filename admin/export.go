package admin

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/services"
)

// ExportOptions narrow and follow an export.
type ExportOptions struct {
	Prefix string
	// Live accepts lines that are not of one instant, from a back end that has none.
	Live bool
	Watcher
}

// Export writes a store as JSON Lines of {"key": ..., "value": the whole record},
// one line to a Write. The lines are of one instant, even beside running servers.
// Each record has its unsaved play in it and its trade settled, and its line
// carries its archived ids. A transfer is with its sender or with its recipient, and never with both.
//
// Roblox cannot be read at one instant. There it writes every line, and then returns
// [ErrLive] unless no key was in play and a second reading finds no change.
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
	run := func(from *source) error {
		err := from.readStore(ctx, store, o.Prefix, func([]line) error { return nil }, write)
		if err != nil || from.atInstant() || o.Live {
			return err
		}
		err = from.checkUnchanged(ctx, []string{store}, o.Prefix)
		if errors.Is(err, ErrLive) {
			return fmt.Errorf("%w; every line is written, but this back end cannot be read at one instant, "+
				"so a trade may show on one side only; stop the servers, or pass --live to accept that", err)
		}
		return err
	}
	err := c.checkStore(store)
	if err == nil {
		err = c.reading(ctx, run)
	}
	return tally.Tally, fail("export", services.Key{Store: store}, err)
}

// HasInstants reports whether an export or a copy of a running game sees one instant. Roblox's does not.
func (c *Client) HasInstants() bool { return c.client.Backend.Instant != nil }
