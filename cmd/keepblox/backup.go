package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/keepblox-go/keepblox/admin"
)

func backupVerb(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Write a running game's database, as of one instant, to a new SQLite file",
		Long: `Write every store, the audit log, scores and unsaved play to a new SQLite file, as they were at one
instant. The game runs on meanwhile. In the file every trade is settled, every transfer has arrived
and no key is held, so it opens as a database. The history stays behind. FILE must not exist, and
appears only once it is whole.`,
		Example: `  keepblox backup --backend postgres://game@db.example/game monday.db
  keepblox get --backend sqlite:monday.db Players user_42`,
		Args: cobra.ExactArgs(1),
		RunE: a.action(func(ctx context.Context, c *admin.Client, args []string) error {
			tally, err := c.Backup(ctx, args[0], admin.BackupOptions{Progress: a.watcher().Progress})
			a.endProgress()
			if err != nil {
				return err
			}
			return report(a, tally, "Keys backed up to %s: %d.", cell(args[0]), tally.Done)
		}),
	}
}
