package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
)

func mailVerb(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "mail STORE KEY",
		Short: "List the messages that wait for a player",
		Long: `List the messages that no handler has taken yet, the oldest first. One that the game refuses
is offered again at every session, until a newer game takes it or "keepblox drop" removes it.`,
		Example: "  keepblox mail Players user_42",
		Args:    cobra.ExactArgs(2), ValidArgsFunction: a.completeNames,
		RunE: a.action(func(ctx context.Context, c *admin.Client, args []string) error {
			p, err := c.Get(ctx, args[0], args[1])
			if err != nil {
				return err
			}
			if p.Problem != "" {
				fmt.Fprintln(a.stderr, "warning:", p.Problem)
			}
			return a.printMail(p.Mail...)
		}),
	}
}

func (a *app) printMail(letters ...admin.Letter) error {
	return table(a, "INDEX\tKIND\tFROM\tID\tBODY", func(l admin.Letter) []string {
		return []string{strconv.FormatInt(l.Index, 10), string(l.Kind), l.From, cmp.Or(l.Receipt, l.ID), string(l.Body)}
	}, allOf(letters))
}

func dropVerb(a *app) *cobra.Command {
	var yes, dryRun, force bool
	verb := &cobra.Command{
		Use:   "drop STORE KEY INDEX",
		Short: "Remove one waiting message",
		Long: `Remove the message that "keepblox mail" lists under INDEX. The history keeps it. A transfer goes
back to its sender. A purchase or a returned transfer would be destroyed, so it needs --force. It is
refused while a session holds the key, because that session may have handled the message and not
saved yet.`,
		Example: `  keepblox drop Players user_42 3 --dry-run
  keepblox drop Players user_42 3 --yes`,
		Args: cobra.ExactArgs(3), ValidArgsFunction: a.completeNames,
		RunE: a.action(func(ctx context.Context, c *admin.Client, args []string) error {
			index, err := strconv.ParseInt(args[2], 10, 64)
			if err != nil {
				return fmt.Errorf(`%w: INDEX must be a number that "keepblox mail" lists`, keepblox.ErrInvalid)
			}
			if dryRun || !yes {
				letter, err := c.PreviewDrop(ctx, args[0], args[1], index, forceOptions(force)...)
				if err == nil && (dryRun || !a.json) {
					err = a.printMail(letter)
				}
				a.tellOfContents(letter, "would be")
				if err != nil || dryRun {
					return err
				}
				if err := a.confirm(ctx, "Drop this message?"); err != nil {
					return err
				}
			}
			dropped, err := c.Drop(ctx, args[0], args[1], index, forceOptions(force)...)
			if err != nil {
				return err
			}
			a.tellOfContents(dropped, "are")
			return report(a, dropped, "Dropped message %d, which the history keeps: %s",
				index, cell(string(dropped.Body)))
		}),
	}
	confirmFlags(verb, &yes, &dryRun)
	verb.Flags().BoolVar(&force, "force", false, "drop it even if that destroys what was paid for")
	return verb
}

// tellOfContents says what becomes of a dropped letter that holds something of value.
func (a *app) tellOfContents(l admin.Letter, are string) {
	switch {
	case l.SentBack:
		fmt.Fprintf(a.stderr, "This is a transfer from %q. Its contents %s sent back.\n", l.From, are)
	case l.Kind == admin.PurchaseLetter:
		fmt.Fprintf(a.stderr, "warning: this is the paid receipt %q. "+
			"Its goods %s gone, and the player is owed them: "+
			"mail with that receipt is not queued again.\n", l.Receipt, are)
	case l.Kind == admin.ReturnedLetter:
		fmt.Fprintf(a.stderr, "warning: this is the player's own transfer to %q, which came back. "+
			"Its contents %s gone, and the player is owed them.\n", l.From, are)
	case l.From != "":
		fmt.Fprintf(a.stderr, "warning: this is a transfer from %q, who no longer exists. "+
			"Its contents %s gone.\n", l.From, are)
	}
}
