// Command keepblox lets an operator look at, repair and move stored profiles,
// beside running game servers. docs/command.md describes it.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
)

// groups lists the verbs as the help shows them.
var groups = []struct {
	title string
	verbs []func(*app) *cobra.Command
}{
	{"Look:", []func(*app) *cobra.Command{
		getVerb, listVerb, historyVerb, diffVerb, mailVerb, serversVerb, locksVerb, quarantineVerb, auditVerb,
	}},
	{"Change:", []func(*app) *cobra.Command{editVerb, sendVerb, dropVerb, restoreVerb, eraseVerb, rescueVerb}},
	{"Move:", []func(*app) *cobra.Command{backupVerb, exportVerb, importVerb, copyVerb}},
	{"Tools:", []func(*app) *cobra.Command{consoleVerb, simVerb, checkVerb}},
}

// The exit codes.
const (
	exitOK = iota
	exitFailed
	exitUsage
	exitNotFound
	exitRefused
	exitUnknown
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := newApp(stdin, stdout, stderr)
	root := a.root()
	root.SetArgs(append([]string{}, args...))
	verb, err := root.ExecuteContextC(ctx)
	a.endProgress()
	if err == nil {
		return exitOK
	}
	message := "keepblox: " + strings.TrimPrefix(err.Error(), "keepblox: ")
	if !a.started {
		fmt.Fprintf(a.stderr, "%s\nUsage: %s\nRun '%s --help' for more.\n",
			afterScheme.ReplaceAllString(message, "://…"), verb.UseLine(), verb.CommandPath())
		return exitUsage
	}
	fmt.Fprintln(a.stderr, message)
	return exitCode(err)
}

// A usage error quotes the argument, which may be a misplaced URL with its password. afterScheme
// matches the part to hide.
var afterScheme = regexp.MustCompile(`://[^\s"]+`)

func exitCode(err error) int {
	is := func(targets ...error) bool {
		return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
	}
	switch {
	case is(keepblox.ErrUnknownOutcome):
		return exitUnknown
	case is(keepblox.ErrNotFound, admin.ErrNoVersion, admin.ErrNoLetter):
		return exitNotFound
	case is(admin.ErrRefused, admin.ErrNeedsForce, admin.ErrLive, keepblox.ErrInUse, keepblox.ErrFull),
		is(errSkipped, errUnconfirmed):
		return exitRefused
	case is(keepblox.ErrInvalid, keepblox.ErrTooLarge, keepblox.ErrForeign, fs.ErrExist):
		return exitUsage
	}
	return exitFailed
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "keepblox",
		Short: "Look at, repair and move KeepBlox profiles, beside running game servers",
		Long: `Look at, repair and move KeepBlox profiles, beside running game servers.

Exit codes: 0 done, 1 failed, 2 bad usage or input, 3 not found,
4 refused or partly skipped, 5 outcome unknown (the message says how to go on).`,
		Example: `  keepblox list --backend sqlite:game.db
  keepblox get --backend sqlite:game.db Players user_42
  keepblox history Players user_42`,
		Version: version(), SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(verb *cobra.Command, _ []string) error {
			err := errors.Join(verb.ValidateRequiredFlags(), verb.ValidateFlagGroups(), checkFlags(verb))
			a.started = err == nil
			return err
		},
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	flags := root.PersistentFlags()
	// The help prints each flag's default, and $KEEPBLOX_BACKEND may hold a password. So the
	// defaults are empty here, and filled in where they are used.
	flags.StringVar(&a.backend, "backend", "",
		"the back end's `URL` (default $KEEPBLOX_BACKEND, then sqlite:keepblox.db)")
	flags.StringVar(&a.operator, "operator", "",
		"the `NAME` for the history and the audit log (default $KEEPBLOX_OPERATOR, then your login)")
	flags.DurationVar(&a.timeout, "timeout", 0, "how long one step may wait for the back end or a game server")
	flags.Lookup("timeout").DefValue = "2m" // zero leaves it to the back end
	flags.BoolVar(&a.json, "json", false, "print JSON, one value to a line")
	for _, group := range groups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, verb := range group.verbs {
			command := verb(a)
			command.GroupID = group.title
			refuseRepeats(command.Flags())
			root.AddCommand(command)
		}
	}
	refuseRepeats(flags)
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
