package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/keepblox-go/keepblox/admin"
)

func exportVerb(a *app) *cobra.Command {
	var o admin.ExportOptions
	verb := &cobra.Command{
		Use:   "export STORE [KEY]",
		Short: "Write a store as JSON Lines, or everything held on one player",
		Long: `Write a store to standard output as JSON Lines of {"key": ..., "value": the whole record}, with
unsaved play and archived receipts. On a database the lines are of one instant, even while the game
runs. With a key, write one JSON object with everything held on that player, for a privacy request.`,
		Example: `  keepblox export Players > players.jsonl
  keepblox export Players user_42 > user_42.json`,
		Args: func(verb *cobra.Command, args []string) error {
			if len(args) == 2 && verb.Flags().Changed("prefix") {
				return errors.New("--prefix chooses among a store's keys, and cannot go with a KEY")
			}
			if len(args) == 2 && verb.Flags().Changed("live") {
				return errors.New("--live is for a whole store, and cannot go with a KEY")
			}
			return cobra.RangeArgs(1, 2)(verb, args)
		},
		ValidArgsFunction: a.completeNames,
		RunE: a.action(func(ctx context.Context, c *admin.Client, args []string) error {
			return a.buffered(func(out io.Writer) error {
				if len(args) == 2 {
					return c.ExportPlayer(ctx, args[0], args[1], out)
				}
				o.Watcher = a.watcher()
				tally, err := c.Export(ctx, args[0], out, o)
				a.endProgress()
				if err != nil {
					return err
				}
				if o.Live {
					a.warnOfNoInstant(c)
				}
				if tally.Foreign > 0 {
					fmt.Fprintf(a.stderr, "warning: values that are not profiles: %d; "+
						"their lines have \"foreign\":true\n", tally.Foreign)
				}
				if tally.Done+tally.Skipped == 0 {
					return noKeys(args[0])
				}
				return skips(tally)
			})
		}),
	}
	verb.Flags().StringVar(&o.Prefix, "prefix", "", "only keys that start with `TEXT`")
	verb.Flags().BoolVar(&o.Live, "live", false,
		"export a running Roblox game, though a trade may then show on one side only")
	return verb
}
