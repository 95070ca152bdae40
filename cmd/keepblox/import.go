package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
)

func importVerb(a *app) *cobra.Command {
	var o admin.ImportOptions
	verb := &cobra.Command{
		Use:   "import STORE FILE",
		Short: "Store the records in a JSON Lines file",
		Long: `Store JSON Lines of {"key": ..., "value": the whole record} from a file, or from standard input for
"-". The whole file is checked first, so a bad one changes nothing. A key that holds another value
is skipped unless --overwrite is given. Even then it is skipped if it has a purchase that the file
lacks, or a trade or a transfer lies in between. A held key is never overwritten.`,
		Example: `  keepblox import Players players.jsonl
  gunzip -c players.jsonl.gz | keepblox import Players - --overwrite --dry-run`,
		Args: cobra.ExactArgs(2),
		RunE: func(verb *cobra.Command, args []string) error {
			ctx := verb.Context()
			return a.withFile(ctx, args[1], func(file io.ReadSeeker) error {
				check := func(c *admin.Client) error {
					checked, err := c.CheckImport(ctx, args[0], file)
					file = checked
					if err == nil && checked.Records == 0 {
						err = fmt.Errorf("%w: the file holds no records", keepblox.ErrInvalid)
					}
					return err
				}
				return a.withTarget(ctx, a.url(), o.DryRun, check, func(c *admin.Client) error {
					o.Watcher = a.watcher()
					tally, err := c.Import(ctx, args[0], file, o)
					return a.reportImport("Imported", o, tally, err)
				})
			})
		},
	}
	importFlags(verb, &o)
	return verb
}

// withFile calls fn with the input at path, or with standard input for "-". An import reads its
// input twice, so a pipe is first copied to a private temporary file.
func (a *app) withFile(ctx context.Context, path string, fn func(io.ReadSeeker) error) error {
	from := a.stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && (info.Mode().IsRegular() || info.IsDir()) {
			return fn(file)
		}
		from = file
	}
	spool, err := os.CreateTemp("", "keepblox-import-")
	if err != nil {
		return err
	}
	if os.Remove(spool.Name()) != nil { // Windows cannot remove an open file
		defer os.Remove(spool.Name())
	}
	defer spool.Close()
	err = interruptibly(ctx, func() error {
		_, err := io.Copy(spool, from)
		return err
	})
	if err != nil {
		return fmt.Errorf("spooling the input to a temporary file: %w", err)
	}
	return fn(spool)
}
