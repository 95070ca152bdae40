package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
)

const dryRunHelp = "show what would happen, and change nothing"

// confirmFlags adds the flags of a verb that asks before it acts.
func confirmFlags(verb *cobra.Command, yes, dryRun *bool) {
	verb.Flags().BoolVarP(yes, "yes", "y", false, "do not ask")
	verb.Flags().BoolVar(dryRun, "dry-run", false, dryRunHelp)
}

func editVerb(a *app) *cobra.Command {
	var text string
	var dryRun bool
	var o admin.EditOptions
	var schemaVersion int64
	verb := &cobra.Command{
		Use:   "edit STORE KEY --patch JSON",
		Short: "Change a player's data, online or offline",
		Long: `Apply an RFC 6902 patch to the game's data, once, and return when it is stored. An online
player's server applies it and checks it against the game's type and rules, and play goes on.
For an offline player it is checked against the type that the game has recorded.
Start the patch with a "test" to have it refused if the data has changed since you looked.`,
		Example: `  keepblox edit Players user_42 --patch '[{"op":"add","path":"/Items/-","value":"sword"}]'
  keepblox edit Players user_42 --patch '[{"op":"test","path":"/Coins","value":40},` +
			`{"op":"replace","path":"/Coins","value":140}]'
  keepblox edit Players user_42 --patch @fix.json --dry-run`,
		Args: cobra.ExactArgs(2), ValidArgsFunction: a.completeNames,
		RunE: a.action(func(ctx context.Context, c *admin.Client, args []string) error {
			patch, err := a.argument(ctx, text)
			if err != nil {
				return err
			}
			if dryRun {
				changes, err := c.PreviewEdit(ctx, args[0], args[1], patch, o)
				if err != nil {
					return err
				}
				return a.showChanges(changes)
			}
			edited, err := c.Edit(ctx, args[0], args[1], patch, o)
			switch {
			case err != nil:
				return err
			case edited.Repeat:
				return report(a, edited, "That edit was stored before; nothing more was changed.")
			case edited.Online:
				return report(a, edited, "Stored by the player's server, which checked it.")
			}
			return report(a, edited,
				"Stored. The player is offline, so the game's rules check it at the next load.")
		}),
	}
	verb.PreRun = func(verb *cobra.Command, _ []string) {
		if verb.Flags().Changed("schema-version") {
			o.SchemaVersion = &schemaVersion
		}
	}
	verb.Flags().Int64Var(&schemaVersion, "schema-version", 0,
		"refuse the edit unless the data is at this schema `VERSION`, as get showed it")
	verb.Flags().StringVar(&text, "patch", "", "the patch: `JSON`, @FILE, or - for standard input")
	verb.Flags().StringVar(&o.ID, "id", "", "apply an edit with this `ID` once, however often it is given")
	verb.Flags().BoolVar(&o.Force, "force", false,
		"store an offline edit that fails its checks, although the game may be unable to load it")
	verb.Flags().BoolVar(&dryRun, "dry-run", false, dryRunHelp)
	_ = verb.MarkFlagRequired("patch") // it exists
	return verb
}

func sendVerb(a *app) *cobra.Command {
	var o admin.SendOptions
	var create bool
	verb := &cobra.Command{
		Use:   "send STORE KEY JSON",
		Short: "Queue a message for the game's OnMessage",
		Long: `Queue a message for a player who is online or offline. It is JSON, @FILE, or - for standard input.
Send what a player has paid for with --receipt: the game then grants it once, even if its own
Purchase has that receipt too, earlier or later.`,
		Example: `  keepblox send Players user_42 '{"Coins":500}'
  keepblox send Players user_42 @gift.json --id ticket-1234
  keepblox send Players user_42 '{"Gems":100}' --receipt order-9`,
		Args: cobra.ExactArgs(3), ValidArgsFunction: a.completeNames,
		RunE: a.action(func(ctx context.Context, c *admin.Client, args []string) error {
			body, err := a.argument(ctx, args[2])
			if err == nil && !create {
				err = mustHave(ctx, c, args[0], args[1])
			}
			if err == nil {
				err = c.Send(ctx, args[0], args[1], body, o)
			}
			if err != nil {
				return err
			}
			return report(a, map[string]bool{"queued": true}, "Queued.")
		}),
	}
	verb.Flags().StringVar(&o.ID, "id", "", "queue a message with this `ID` once, however often it is given")
	verb.Flags().StringVar(&o.Receipt, "receipt", "", "send it as the purchase with this receipt `ID`")
	verb.Flags().BoolVar(&create, "create", false,
		"send to a key that holds nothing, such as a player who has never played")
	return verb
}

// mustHave keeps a message from going to a mistyped key, where nobody would read it.
func mustHave(ctx context.Context, c *admin.Client, store, key string) error {
	_, err := c.Get(ctx, store, key)
	if errors.Is(err, keepblox.ErrNotFound) {
		return fmt.Errorf("%w; check the spelling, or pass --create for a player who has never played", err)
	}
	return err
}

// forceOptions returns the options for a verb's --force.
func forceOptions(force bool) []admin.Option {
	if force {
		return []admin.Option{admin.Force()}
	}
	return nil
}

func restoreVerb(a *app) *cobra.Command {
	var yes, dryRun, force bool
	verb := &cobra.Command{
		Use:   "restore STORE KEY VERSION",
		Short: "Bring back the data of an earlier version",
		Long: `Bring back an earlier version's data and schema version. A live session is ended first, and the
history keeps its last state. Mail and receipts stay current: purchases made since are listed,
because their goods are gone and they will not be granted again.

It is refused if a trade or a transfer may lie in between, as the other side would keep its part.`,
		Example: `  keepblox restore Players user_42 1798873200000000 --dry-run
  keepblox restore Players user_42 1798873200000000 --yes`,
		Args: cobra.ExactArgs(3), ValidArgsFunction: a.completeNames,
		RunE: a.action(func(ctx context.Context, c *admin.Client, args []string) error {
			if dryRun || !yes {
				preview, err := c.PreviewRestore(ctx, args[0], args[1], args[2])
				if err == nil && (dryRun || !a.json) {
					err = a.printRestore(preview, "would end", force)
				}
				if err == nil && !force {
					err = preview.Exchanges.Refusal()
				}
				if err != nil || dryRun {
					return err
				}
				if err := a.confirm(ctx, "Restore this version?"); err != nil {
					return err
				}
			}
			restored, err := c.Restore(ctx, args[0], args[1], args[2], forceOptions(force)...)
			if err == nil {
				err = a.printRestore(restored, "ended", force)
			}
			if err == nil && !a.json {
				_, err = fmt.Fprintf(a.stdout, "Restored version %s.\n", cell(args[2]))
			}
			return err
		}),
	}
	confirmFlags(verb, &yes, &dryRun)
	verb.Flags().BoolVar(&force, "force", false, "restore across a trade or a transfer, which can duplicate items")
	return verb
}

const duplicates = `warning: this restore can duplicate items. Whatever left the profile by a trade or a transfer
since that version comes back, and the other side keeps it too. Whatever came by one is lost.`

func (a *app) printRestore(r admin.Restored, ends string, force bool) error {
	if force && r.Exchanges != admin.NotExchanged {
		defer fmt.Fprintln(a.stderr, duplicates) // last, where a long list of changes cannot hide it
	}
	if a.json {
		return printJSON(a.stdout, r)
	}
	var text strings.Builder
	if r.Holder != "" {
		fmt.Fprintf(&text, "This %s the session on %s.\n", ends, cell(r.Holder))
	}
	if len(r.PurchasesSince) > 0 {
		text.WriteString("Purchases since that version, which the player is owed:\n")
	}
	for _, receipt := range r.PurchasesSince {
		fmt.Fprintf(&text, "  %s\n", cell(receipt))
	}
	if err := a.printChanges(r.Changes); err != nil {
		return err
	}
	_, err := io.WriteString(a.stdout, text.String())
	return err
}

func eraseVerb(a *app) *cobra.Command {
	var yes, dryRun bool
	verb := &cobra.Command{
		Use:   "erase STORE KEY",
		Short: "Remove everything held on a player, for good",
		Long: `End the player's session and remove the record, history, snapshots, mail, receipts, scores and
quarantine copies. It cannot be undone. --dry-run prints all of that, as "export STORE KEY" does.
Other players' transfers that wait in the mail go back to them.`,
		Example: `  keepblox erase Players user_42 --dry-run
  keepblox erase Players user_42 --yes`,
		Args: cobra.ExactArgs(2), ValidArgsFunction: a.completeNames,
		RunE: a.action(func(ctx context.Context, c *admin.Client, args []string) error {
			if dryRun {
				return c.ExportPlayer(ctx, args[0], args[1], a.stdout)
			}
			if !yes {
				question := fmt.Sprintf("Erase %q in %q for good, with its history?", args[1], args[0])
				if err := a.confirm(ctx, question); err != nil {
					return err
				}
			}
			erased, err := c.Erase(ctx, args[0], args[1])
			if err != nil {
				return err
			}
			for _, remains := range erased.Remains {
				fmt.Fprintln(a.stderr, "warning: not removed:", remains)
			}
			what, missing := "the record and the history", error(nil)
			if !erased.Record {
				what = "any leftovers"
				missing = fmt.Errorf("%w: there was no such record; "+
					"check the spelling, unless an earlier run erased it", keepblox.ErrNotFound)
			}
			err = report(a, erased,
				"Erased %s; snapshots: %d, archived ids: %d, scores: %d, trades: %d. Transfers sent back: %d.",
				what, erased.Snapshots, erased.Archived, erased.Scores, erased.Trades, erased.Returned)
			return cmp.Or(err, missing)
		}),
	}
	confirmFlags(verb, &yes, &dryRun)
	return verb
}

func rescueVerb(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "rescue STORE",
		Short: "Free dead servers' keys and deliver outgoing transfers",
		Long: `Free the keys whose holders are dead, with their unsaved play, and deliver outgoing transfers.
It ends no live session. Running servers do this for each other; run it after an import or a
copy, once every store has been moved.`,
		Example: "  keepblox rescue Players",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.completeNames,
		RunE: a.action(func(ctx context.Context, c *admin.Client, args []string) error {
			r, err := c.Rescue(ctx, args[0])
			if err != nil {
				return err
			}
			return report(a, r, "Keys freed: %d, transfers delivered: %d, keys left to live servers: %d.",
				r.Freed, r.Delivered, r.Alive)
		}),
	}
}
