package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
)

var errSkipped = errors.New("some keys were skipped")

// noKeys is the error for an empty store. Without it, an empty backup or copy would pass for a good
// one.
func noKeys(store string) error {
	return fmt.Errorf(`%w: no keys were found in %q; "keepblox list" names the stores`, keepblox.ErrNotFound, store)
}

// skips returns errSkipped if any key was skipped.
func skips(t admin.Tally) error {
	if t.Skipped > 0 {
		return fmt.Errorf("%w: %d of %d", errSkipped, t.Skipped, t.Done+t.Unchanged+t.Skipped)
	}
	return nil
}

// warnOfNoInstant follows an export or a copy that was given --live.
func (a *app) warnOfNoInstant(from *admin.Client) {
	if !from.HasInstants() {
		a.endProgress()
		fmt.Fprintln(a.stderr, "warning: this back end cannot be read at one instant, "+
			"so a trade or a transfer may show on one side only")
	}
}

func importFlags(verb *cobra.Command, o *admin.ImportOptions) {
	verb.Flags().BoolVar(&o.Overwrite, "overwrite", false, "replace keys that exist and that nobody holds")
	verb.Flags().BoolVar(&o.Force, "force", false, "overwrite even where that loses a purchase or undoes a trade")
	verb.Flags().BoolVar(&o.DryRun, "dry-run", false, dryRunHelp)
	verb.PreRunE = func(*cobra.Command, []string) error {
		if o.Force && !o.Overwrite {
			return fmt.Errorf("%w: --force goes with --overwrite", keepblox.ErrInvalid)
		}
		return nil
	}
}

// withTarget runs check and then fn on the back end at url. It creates a missing database only once
// check has passed, and never for a dry run. Until then an empty one in memory stands in for it.
func (a *app) withTarget(ctx context.Context, url string, dryRun bool, check, fn func(*admin.Client) error) error {
	opened := false
	both := func(c *admin.Client) error {
		opened = true
		if err := check(c); err != nil {
			return err
		}
		return fn(c)
	}
	if err := a.with(ctx, url, both, existing(dryRun)...); opened || !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if dryRun {
		return a.with(ctx, "memory:", both)
	}
	if err := a.with(ctx, "memory:", check); err != nil {
		return err
	}
	return a.with(ctx, url, fn)
}

// reportImport prints the outcome of an import or a copy, unless that failed with err.
func (a *app) reportImport(did string, o admin.ImportOptions, tally admin.Tally, err error) error {
	a.endProgress()
	if err != nil {
		return err
	}
	if o.DryRun {
		did = "Would store"
	} else if tally.Outgoing > 0 {
		fmt.Fprintf(a.stderr, "profiles with undelivered transfers: %d; "+
			"run \"keepblox rescue\" once every store has been moved\n", tally.Outgoing)
	}
	err = report(a, tally, "%s: %d, already there: %d, skipped: %d.", did, tally.Done, tally.Unchanged, tally.Skipped)
	if err != nil {
		return err
	}
	return skips(tally)
}
