package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
)

func copyVerb(a *app) *cobra.Command {
	var o admin.ImportOptions
	var target string
	verb := &cobra.Command{
		Use:   "copy [STORE...] --to URL",
		Short: "Copy stores to another back end, and verify them",
		Long: `Copy stores, or all of them, from --backend to another back end, with unsaved play, archived
receipts, scores and quarantine copies. Each record is read back. Run it again to finish a copy
that was interrupted; --dry-run compares the two sides. The history stays behind.

It is refused while a game server may be running, and fails if one writes during the copy.`,
		Example: `  keepblox copy --backend sqlite:game.db --to postgres://game@db.example/game
  keepblox copy Players --to sqlite:staging.db --overwrite`,
		RunE: a.action(func(ctx context.Context, from *admin.Client, stores []string) error {
			check := func(*admin.Client) error { return checkSource(ctx, from, stores, o.Live || o.DryRun) }
			return a.withTarget(ctx, target, o.DryRun, check, func(to *admin.Client) error {
				o.Watcher = a.watcher()
				tally, err := from.Copy(ctx, to, stores, o)
				if !o.Live {
					return a.reportImport("Copied and verified", o, tally, err)
				}
				a.warnOfNoInstant(from)
				return a.reportImport("Copied, without later play", o, tally, err)
			})
		}),
	}
	verb.Flags().StringVar(&target, "to", "", "the destination's `URL`")
	verb.Flags().BoolVar(&o.Live, "live", false, "copy though the game is running; later play stays behind")
	_ = verb.MarkFlagRequired("to") // it exists
	importFlags(verb, &o)
	return verb
}

// checkSource refuses a copy of stores that hold no keys and, unless live is set, a copy from a
// back end on which a game server may be running. The copy checks that too, but only once its
// destination has been created.
func checkSource(ctx context.Context, from *admin.Client, stores []string, live bool) error {
	if len(stores) == 0 {
		if all, err := from.Stores(ctx); err != nil || len(all) == 0 {
			return cmp.Or(err, fmt.Errorf("%w: the source holds no stores", keepblox.ErrNotFound))
		}
	}
	for _, store := range stores {
		found := false
		err := pages(1, func(keys ...string) error {
			found = len(keys) > 0
			return nil
		}, func(cursor string) (admin.Page[string], error) {
			return from.List(ctx, store, admin.Query{Cursor: cursor, Limit: 1})
		})
		if err != nil || !found {
			return cmp.Or(err, noKeys(store))
		}
	}
	if live {
		return nil
	}
	return from.CheckCopy(ctx)
}
