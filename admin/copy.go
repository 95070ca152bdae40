package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
)

// Copy moves stores to another back end, as an export and an import would, and
// reads each record back. With no stores named it copies all. Scores and the
// latest quarantine copies go along; the history and the audit log stay behind.
// Keys that are there already count as unchanged, so a second run finishes one
// that was interrupted, and a dry run compares the two sides.
func (c *Client) Copy(ctx context.Context, to *Client, stores []string, o ImportOptions) (Tally, error) {
	var err error
	if len(stores) == 0 {
		stores, err = c.Stores(ctx)
		if err != nil {
			return Tally{}, err
		}
	}
	for _, store := range stores {
		if err := cmp.Or(c.checkStore(store), to.checkStore(store)); err != nil {
			return Tally{}, fail("copy", services.Key{Store: store}, err)
		}
	}
	tally := &counter{Watcher: o.Watcher}
	for _, store := range stores {
		where, job := services.Key{Store: store}, copier{c, to, store, o, tally}
		run := func() error { return fail("copy", where, job.run(ctx)) }
		if o.DryRun {
			err = run()
		} else {
			err = to.audited(ctx, "copy", where, fmt.Sprintf("overwrite %t", o.Overwrite), run)
		}
		if err != nil {
			break
		}
	}
	return tally.Tally, err
}

type copier struct {
	from, to *Client
	store    string
	ImportOptions
	tally *counter
}

func (c copier) run(ctx context.Context) error {
	err := c.from.readStore(ctx, c.store, "", func(lines []line) error {
		for i := range lines {
			lines[i].skipped = cmp.Or(lines[i].skipped, lines[i].fits(c.to.limits()))
		}
		return c.to.storeLines(ctx, c.store, lines, c.ImportOptions, true)
	}, func(lines []line) error {
		c.tally.count(c.store, lines)
		return nil
	})
	if err != nil || c.DryRun {
		return err
	}
	if err := c.quarantine(ctx); err != nil {
		return err
	}
	boards, err := runOpFor(ctx, c.from, func(op *ops.Op) ([]board, error) { return boardsOf(op, c.store) })
	if errors.Is(err, errors.ErrUnsupported) {
		c.from.client.Report("copy", services.Key{Store: c.store},
			errors.New("the source cannot list its leaderboards; each score returns with its player"))
		return nil
	}
	for _, b := range boards {
		if err == nil {
			err = c.scores(ctx, b)
		}
	}
	return err
}

// each calls fn, in an operation on the destination, for each of n names that is short enough to be a key there.
func (c copier) each(ctx context.Context, n int, name func(int) string, fn func(*ops.Op, int) error) error {
	return c.to.parallel(ctx, n, manyAtOnce, func(op *ops.Op, i int) error {
		if len(name(i)) > c.to.traits().KeyBytes {
			return nil // the record of this name did not fit either, and has been reported as skipped
		}
		return fn(op, i)
	})
}

func (c copier) quarantine(ctx context.Context) error {
	listing := services.Listing{Store: c.from.client.Beside(c.store, names.QuarantineSuffix, "").Store, Values: true}
	return c.from.scan(ctx, listing, func(page services.Page) error {
		name := func(i int) string { return page.Items[i].Name }
		return c.each(ctx, len(page.Items), name, func(op *ops.Op, i int) error {
			key := quarantineKey(op, services.Key{Store: c.store, Name: name(i)})
			return commit.Create(op, key, page.Items[i].Entry.Value, "import")
		})
	})
}

func (c copier) scores(ctx context.Context, b board) error {
	target := c.to.client.Beside(c.store, b.suffix, "").Store
	for cursor := ""; ; {
		ranking := services.Ranking{Board: b.name, Cursor: cursor, Limit: 100}
		page, err := call(ctx, c.from, services.OrderedList, func(ctx context.Context) (services.ScorePage, error) {
			return c.from.client.Backend.Ordered.Rank(ctx, ranking)
		})
		if err != nil {
			return err
		}
		name := func(i int) string { return page.Scores[i].Name }
		err = c.each(ctx, len(page.Scores), name, func(op *ops.Op, i int) error {
			key := services.Key{Store: target, Name: name(i)}
			return op.RetryErr(services.OrderedWrite, func(ctx context.Context) error {
				if _, found, err := op.Backend.Ordered.Score(ctx, key); err != nil || found && !c.Overwrite {
					return err
				}
				return op.Backend.Ordered.SetScore(ctx, key, page.Scores[i].Value)
			})
		})
		cursor = page.Next
		if err != nil || cursor == "" {
			return err
		}
	}
}
