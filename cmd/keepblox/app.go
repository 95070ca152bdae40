package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/user"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/connect"
)

// app is what the verbs share: the streams and the common flags.
type app struct {
	stdin io.Reader
	// Nothing that is written to these can control a terminal.
	stdout, stderr *screen

	backend, operator string
	timeout           time.Duration
	json              bool

	started    bool      // the arguments were accepted
	progressAt time.Time // when progress was last shown
	progressed bool      // a line of progress on the terminal has yet to be ended
}

func newApp(stdin io.Reader, stdout, stderr io.Writer) *app {
	return &app{stdin: stdin, stdout: &screen{to: stdout}, stderr: &screen{to: stderr}, progressAt: time.Now()}
}

func (a *app) url() string {
	return cmp.Or(a.backend, os.Getenv("KEEPBLOX_BACKEND"), "sqlite:keepblox.db")
}

func (a *app) open(ctx context.Context, url string, options ...connect.Option) (*services.Backend, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(a.timeout, 2*time.Minute))
	defer cancel()
	return connect.Open(ctx, url, options...)
}

// with runs fn on a client of the back end at url.
func (a *app) with(ctx context.Context, url string, fn func(*admin.Client) error, options ...connect.Option) error {
	backend, err := a.open(ctx, url, options...)
	if err != nil {
		return err
	}
	client, err := admin.New(backend, admin.Options{
		Operator: cmp.Or(a.operator, os.Getenv("KEEPBLOX_OPERATOR"), login()),
		Config:   keepblox.Config{LoadTimeout: a.timeout},
		Logger:   slog.New(slog.NewTextHandler(a.stderr, nil)),
	})
	if err == nil {
		err = fn(client)
	}
	return errors.Join(err, backend.Close())
}

// action makes a verb's body. It never creates a database.
func (a *app) action(
	fn func(ctx context.Context, c *admin.Client, args []string) error,
) func(*cobra.Command, []string) error {
	return func(verb *cobra.Command, args []string) error {
		ctx := verb.Context()
		body := func(c *admin.Client) error { return fn(ctx, c, args) }
		return a.with(ctx, a.url(), body, existing(onlyReads(verb))...)
	}
}

// existing returns the options that open a database and never create one. The command may be newer than
// the game, whose servers could not start after an upgrade. So only a change upgrades a database.
func existing(onlyReading bool) []connect.Option {
	if onlyReading {
		return []connect.Option{connect.MustExist(), connect.KeepSchema()}
	}
	return []connect.Option{connect.MustExist()}
}

func login() string {
	const longest = 40
	me, err := user.Current()
	if err != nil {
		return ""
	}
	return strings.ToValidUTF8(me.Username[:min(len(me.Username), longest)], "")
}

// completeNames completes STORE and KEY from the back end.
func (a *app) completeNames(
	verb *cobra.Command, args []string, start string,
) (names []string, _ cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(verb.Context(), 2*time.Second)
	defer cancel()
	_ = a.with(ctx, a.url(), func(c *admin.Client) (err error) { // without a back end there is nothing to offer
		var keys admin.Page[string]
		switch len(args) {
		case 0:
			names, err = c.Stores(ctx)
		case 1:
			keys, err = c.List(ctx, args[0], admin.Query{Prefix: start, Limit: 100})
			names = keys.Items
		}
		return err
	}, existing(true)...)
	for i, name := range names {
		names[i] = cell(name)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
