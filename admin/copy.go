package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
)

// Copy moves stores to another back end, as an export and an import would, and
// reads each record back. With no stores named it copies all, as of one instant. Scores, recorded
// types and the latest quarantine copies go along; the history and the audit log stay behind.
// Keys that are there already count as unchanged, so a second run finishes one
// that was interrupted, and a dry run compares the two sides.
//
// Without Live, nil means that the source holds nothing newer. It returns [ErrLive] if
// a server may be running at the start or at the end, or if any key was written in between.
func (c *Client) Copy(ctx context.Context, to *Client, stores []string, o ImportOptions) (Tally, error) {
	o.Live = o.Live || o.DryRun
	stores = slices.Compact(slices.Sorted(slices.Values(stores)))
	if !o.Live {
		if err := c.CheckCopy(ctx); err != nil {
			return Tally{}, err
		}
	}
	job := copier{to: to, ImportOptions: o, tally: &counter{Watcher: o.Watcher}}
	err := c.reading(ctx, func(from *source) error {
		job.from = from
		return job.all(ctx, stores)
	})
	if err == nil && !o.Live {
		err = job.checkNothingMissed(ctx, stores)
	}
	if errors.Is(err, ErrLive) {
		err = fmt.Errorf("%w, so the copy may lack play; "+
			"stop the servers and copy again into an empty database, or pass --live", err)
	}
	return job.tally.Tally, err
}

// CheckCopy returns [ErrLive] if [Client.Copy] would refuse to start without Live.
func (c *Client) CheckCopy(ctx context.Context) error {
	err := c.checkStopped(ctx)
	if errors.Is(err, ErrLive) {
		err = fmt.Errorf("%w, so a copy would miss later play; stop the servers, or pass --live", err)
	}
	return fail("copy", services.Key{}, err)
}

// copier is the state of one call of Copy.
type copier struct {
	from *source
	to   *Client
	ImportOptions
	tally *counter
}

// storesOrAll returns the stores that were named, or else all that c has.
func storesOrAll(ctx context.Context, c *Client, named []string) ([]string, error) {
	if len(named) > 0 {
		return named, nil
	}
	return c.Stores(ctx)
}

func (c copier) all(ctx context.Context, named []string) error {
	stores, err := storesOrAll(ctx, c.from.Client, named)
	if err != nil {
		return err
	}
	for _, store := range stores {
		if err := cmp.Or(c.from.checkStore(store), c.to.checkStore(store)); err != nil {
			return fail("copy", services.Key{Store: store}, err)
		}
	}
	for _, store := range stores {
		where := services.Key{Store: store}
		run := func() error { return fail("copy", where, c.store(ctx, store)) }
		if c.DryRun {
			err = run()
		} else {
			err = c.to.audited(ctx, "copy", where, c.describe(), run)
		}
		if err != nil {
			return err
		}
	}
	if len(named) > 0 || c.DryRun {
		return nil
	}
	return c.wholeCatalog(ctx)
}

func (c copier) checkNothingMissed(ctx context.Context, named []string) error {
	live := c.from.live
	stores, err := storesOrAll(ctx, live, named)
	if err != nil {
		return err
	}
	// A server that stops stores its play, so the servers are looked at before the keys. One that
	// starts may play a key that has been looked at, so they are looked at afterwards too.
	err = live.checkStopped(ctx)
	if err == nil {
		err = c.from.checkUnchanged(ctx, stores, "")
	}
	if err == nil {
		err = live.checkStopped(ctx)
	}
	return fail("copy", services.Key{}, err)
}

func (c copier) store(ctx context.Context, store string) error {
	if !c.DryRun {
		if err := c.catalog(ctx, store); err != nil {
			return err
		}
	}
	err := c.from.readStore(ctx, store, "", func(lines []line) error {
		if err := c.from.checkNoneInPlay(); err != nil && !c.Live {
			return err
		}
		for i := range lines {
			lines[i].skipped = cmp.Or(lines[i].skipped, lines[i].fits(c.to.limits()))
		}
		return c.to.storeLines(ctx, store, lines, c.ImportOptions, true)
	}, func(lines []line) error {
		c.tally.count(store, lines)
		return nil
	})
	if err != nil || c.DryRun {
		return err
	}
	if err := c.quarantine(ctx, store); err != nil {
		return err
	}
	boards, err := runOpFor(ctx, c.from.Client, func(op *ops.Op) ([]board, error) { return boardsOf(op, store) })
	if errors.Is(err, errors.ErrUnsupported) {
		c.from.live.client.Report("copy", services.Key{Store: store},
			errors.New("the source cannot list its leaderboards; each score returns with its player"))
		return nil
	}
	for _, b := range boards {
		if err == nil {
			err = c.scores(ctx, b.name, c.to.client.Beside(store, b.suffix, "").Store)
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

func (c copier) quarantine(ctx context.Context, store string) error {
	listing := services.Listing{Store: c.from.client.Beside(store, names.QuarantineSuffix, "").Store, Values: true}
	return c.from.scan(ctx, listing, func(page services.Page) error {
		name := func(i int) string { return page.Items[i].Name }
		return c.each(ctx, len(page.Items), name, func(op *ops.Op, i int) error {
			key := quarantineKey(op, services.Key{Store: store, Name: name(i)})
			return commit.Create(op, key, page.Items[i].Entry.Value, "import")
		})
	})
}

func (c copier) scores(ctx context.Context, board, target string) error {
	for cursor := ""; ; {
		ranking := services.Ranking{Board: board, Cursor: cursor, Limit: 100}
		rank := func(ctx context.Context) (services.ScorePage, error) {
			return c.from.client.Backend.Ordered.Rank(ctx, ranking)
		}
		page, err := call(ctx, c.from.Client, services.OrderedList, rank)
		if err != nil {
			return err
		}
		name := func(i int) string { return page.Scores[i].Name }
		err = c.each(ctx, len(page.Scores), name, func(op *ops.Op, i int) error {
			key := services.Key{Store: target, Name: name(i)}
			return op.RetryErr(services.OrderedWrite, func(ctx context.Context) error {
				if !c.Overwrite {
					if _, found, err := op.Backend.Ordered.Score(ctx, key); err != nil || found {
						return err
					}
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
