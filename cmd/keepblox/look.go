package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
)

func getVerb(a *app) *cobra.Command {
	var data, sizes bool
	var version string
	verb := &cobra.Command{
		Use:   "get STORE KEY",
		Short: "Print a player's record",
		Long: "Print a player's whole record as JSON, with the play that only a beat holds so far. " +
			"It takes no lock and writes nothing.",
		Example: `  keepblox get Players user_42
  keepblox get Players user_42 --data --at 1798873200000000
  keepblox get Players user_42 --sizes`,
		Args: cobra.ExactArgs(2), ValidArgsFunction: a.completeNames,
		RunE: a.action(func(ctx context.Context, c *admin.Client, args []string) error {
			p, err := c.Version(ctx, args[0], args[1], version)
			if err != nil {
				return err
			}
			if p.Problem != "" {
				fmt.Fprintln(a.stderr, "warning:", p.Problem)
			}
			value := p.Record
			if data || sizes {
				value = p.Data
				if value == nil {
					return fmt.Errorf("%w: the key has no data that can be read", keepblox.ErrNotFound)
				}
			}
			switch {
			case sizes:
				return table(a, "FIELD\tBYTES",
					func(f admin.Field) []string { return []string{f.Name, strconv.Itoa(f.Bytes)} },
					allOf(admin.Fields(value)))
			case p.Problem != "" && !value.IsValid(lenient):
				_, err = fmt.Fprintf(a.stdout, "%q\n", []byte(value))
				return err
			case a.json:
				return printJSON(a.stdout, value)
			}
			return printJSON(a.stdout, value, jsontext.WithIndent("  "))
		}),
	}
	verb.Flags().BoolVar(&data, "data", false, "print only the game's data, uncompressed")
	verb.Flags().BoolVar(&sizes, "sizes", false, "print the size of each field of the data")
	verb.Flags().StringVar(&version, "at", admin.Current, "a `VERSION` from the history")
	verb.MarkFlagsMutuallyExclusive("data", "sizes")
	return verb
}

func listVerb(a *app) *cobra.Command {
	var prefix string
	var limit uint
	verb := &cobra.Command{
		Use:   "list [STORE]",
		Short: "List the stores, or a store's keys",
		Example: `  keepblox list
  keepblox list Players --prefix user_4 --limit 20`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeNames,
		RunE: a.action(func(ctx context.Context, c *admin.Client, args []string) error {
			member, read := "key", func(cursor string) (admin.Page[string], error) {
				return c.List(ctx, args[0], admin.Query{Prefix: prefix, Cursor: cursor, Limit: int(limit)})
			}
			if len(args) == 0 {
				member, read = "store", func(string) (admin.Page[string], error) {
					stores, err := c.Stores(ctx)
					stores = slices.DeleteFunc(stores, func(store string) bool {
						return !strings.HasPrefix(store, prefix)
					})
					return admin.Page[string]{Items: stores}, err
				}
			}
			return a.buffered(func(out io.Writer) error {
				return pages(int(limit), func(names ...string) (err error) {
					for i := 0; i < len(names) && err == nil; i++ {
						if a.json {
							err = printJSON(out, map[string]string{member: names[i]})
						} else {
							_, err = fmt.Fprintln(out, cell(names[i]))
						}
					}
					return err
				}, read)
			})
		}),
	}
	verb.Flags().StringVar(&prefix, "prefix", "", "only names that start with `TEXT`")
	verb.Flags().UintVar(&limit, "limit", 0, "at most `N` lines")
	return verb
}

func historyVerb(a *app) *cobra.Command {
	var limit uint
	verb := &cobra.Command{
		Use:     "history STORE KEY",
		Short:   "List a player's versions, the newest first",
		Example: "  keepblox history Players user_42",
		Args:    cobra.ExactArgs(2), ValidArgsFunction: a.completeNames,
		RunE: a.action(func(ctx context.Context, c *admin.Client, args []string) error {
			cells := func(r admin.Revision) []string {
				return []string{r.Version, when(r.At), r.Cause, r.Writer, strconv.Itoa(r.Bytes)}
			}
			const heading = "VERSION\tTIME\tCAUSE\tWRITER\tBYTES"
			return table(a, heading, cells, func(add func(...admin.Revision) error) error {
				return pages(int(limit), add, func(cursor string) (admin.Page[admin.Revision], error) {
					return c.History(ctx, args[0], args[1], admin.Query{Cursor: cursor, Limit: int(limit)})
				})
			})
		}),
	}
	verb.Flags().UintVar(&limit, "limit", 0, "at most `N` versions")
	return verb
}

func diffVerb(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "diff STORE KEY FROM [TO]",
		Short: "Compare the data in two versions",
		Long:  `Compare the game's data in two versions from the history. TO defaults to "current".`,
		Example: `  keepblox diff Players user_42 1798873200000000
  keepblox diff Players user_42 1798873200000000 1798876800000000 --json`,
		Args: cobra.RangeArgs(3, 4), ValidArgsFunction: a.completeNames,
		RunE: a.action(func(ctx context.Context, c *admin.Client, args []string) error {
			changes, err := c.Diff(ctx, args[0], args[1], args[2], append(args, admin.Current)[3])
			if err != nil {
				return err
			}
			return a.showChanges(changes)
		}),
	}
}

func (a *app) showChanges(changes []admin.Change) error {
	if a.json {
		return table(a, "", nil, allOf(changes))
	}
	return a.printChanges(changes)
}

func serversVerb(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "servers",
		Short:   "List the game servers and their beats",
		Example: "  keepblox servers --json",
		Args:    cobra.NoArgs,
		RunE: a.action(func(ctx context.Context, c *admin.Client, _ []string) error {
			servers, err := c.Servers(ctx)
			if err != nil {
				return err
			}
			return table(a, "SERVER\tSTATE\tLAST BEAT\tEVERY\tBEATS", func(s admin.Server) []string {
				return []string{
					s.ID,
					string(s.State),
					fmt.Sprintf("%.1fs ago", s.LastBeat),
					fmt.Sprintf("%gs", s.Interval),
					fmt.Sprint(s.Beats),
				}
			}, allOf(servers))
		}),
	}
}

func locksVerb(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "locks [STORE]",
		Short: "List the keys that servers hold",
		Long: `Without a store, read only the records that the servers' beats name. With one, read
all of its records, which also finds ProfileStore's locks and those of servers that left no beat.`,
		Example: `  keepblox locks
  keepblox locks Players`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeNames,
		RunE: a.action(func(ctx context.Context, c *admin.Client, args []string) error {
			cells := func(l admin.Lock) []string {
				if l.ProfileStore {
					l.State = "ProfileStore"
				}
				return []string{l.Store, l.Key, l.Server, string(l.State), when(l.Renewed), l.Waiter}
			}
			const heading = "STORE\tKEY\tSERVER\tSTATE\tRENEWED\tWAITER"
			return table(a, heading, cells, func(add func(...admin.Lock) error) error {
				if len(args) == 1 {
					return c.Locks(ctx, args[0], func(l admin.Lock) error { return add(l) })
				}
				servers, err := c.Servers(ctx)
				for i := 0; i < len(servers) && err == nil; i++ {
					var locks []admin.Lock
					locks, err = c.Held(ctx, servers[i])
					if err == nil {
						err = add(locks...)
					}
				}
				return err
			})
		}),
	}
}

func quarantineVerb(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "quarantine STORE",
		Short: "List values and snapshots that servers could not use",
		Long:  "List values and snapshots that servers could not use. With --json each line has the copy itself.",
		Example: `  keepblox quarantine Players
  keepblox quarantine Players --json`,
		Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeNames,
		RunE: a.action(func(ctx context.Context, c *admin.Client, args []string) error {
			cells := func(q admin.Quarantined) []string { return []string{q.Key, when(q.At), q.Server, q.Why} }
			return table(a, "KEY\tTIME\tSERVER\tWHY", cells, func(add func(...admin.Quarantined) error) error {
				return pages(0, add, func(cursor string) (admin.Page[admin.Quarantined], error) {
					return c.Quarantine(ctx, args[0], admin.Query{Cursor: cursor})
				})
			})
		}),
	}
}

func auditVerb(a *app) *cobra.Command {
	var limit uint
	verb := &cobra.Command{
		Use:   "audit [STORE [KEY]]",
		Short: "List operators' changes, the newest first",
		Example: `  keepblox audit
  keepblox audit Players user_42`,
		Args: cobra.MaximumNArgs(2), ValidArgsFunction: a.completeNames,
		RunE: a.action(func(ctx context.Context, c *admin.Client, args []string) error {
			args = append(args, "", "")
			cells := func(e admin.Event) []string {
				if e.Key == "" && e.Player != "" {
					e.Key = "(gone: " + e.Player + ")"
				}
				return []string{when(e.At), e.Operator, e.Action, e.Store, e.Key, string(e.Outcome), e.Detail}
			}
			const heading = "TIME\tOPERATOR\tACTION\tSTORE\tKEY\tOUTCOME\tDETAIL"
			return table(a, heading, cells, func(add func(...admin.Event) error) error {
				return pages(int(limit), add, func(cursor string) (admin.Page[admin.Event], error) {
					q := admin.AuditQuery{Store: args[0], Key: args[1], Cursor: cursor, Limit: int(limit)}
					if q.Store != "" && q.Key == "" {
						q.Limit = 0 // the page is narrowed after it is read
					}
					return c.Audit(ctx, q)
				})
			})
		}),
	}
	verb.Flags().UintVar(&limit, "limit", 100, "at most `N` changes; 0 for all")
	return verb
}
