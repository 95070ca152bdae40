package main

import (
	"context"
	"fmt"
	"net/url"
	"os"

	"github.com/spf13/cobra"

	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/admin/console"
)

func consoleVerb(a *app) *cobra.Command {
	var options console.Options
	var address string
	verb := &cobra.Command{
		Use:   "console",
		Short: "Serve a web page for looking at and repairing players",
		Long: `Serve the console on this machine until interrupted, and print a link that signs you in.
Its token is new on each run, unless $KEEPBLOX_CONSOLE_TOKEN sets one, which is never printed.`,
		Example: `  keepblox console --backend sqlite:game.db
  keepblox console --read-only --listen 127.0.0.1:9000`,
		Args: cobra.NoArgs,
		RunE: a.action(func(ctx context.Context, c *admin.Client, _ []string) error {
			options.Token, options.Label = os.Getenv("KEEPBLOX_CONSOLE_TOKEN"), backendLabel(a.url())
			return a.serveConsole(ctx, c, address, options)
		}),
	}
	verb.Flags().StringVar(&address, "listen", "127.0.0.1:7480", "a loopback `HOST:PORT`; port 0 picks a free one")
	verb.Flags().BoolVar(&options.ReadOnly, "read-only", false, "refuse edit, send, restore and erase")
	return verb
}

type consoleLink struct {
	URL string `json:"url"`
}

func (a *app) serveConsole(ctx context.Context, c *admin.Client, address string, options console.Options) error {
	page, err := console.New(c, options)
	if err != nil {
		return err
	}
	listener, err := console.Listen(address)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer listener.Close()
	link := "http://" + listener.Addr().String() + "/"
	if page.Token() != options.Token { // it made its own
		link += "#token=" + page.Token()
	}
	err = report(a, consoleLink{link}, "The console for %s is at %s\nPress Ctrl-C to stop it.", options.Label, link)
	if err != nil {
		return err
	}
	return page.Serve(ctx, listener)
}

// backendLabel leaves out the parts of a URL that may hold a password.
func backendLabel(backend string) string {
	u, err := url.Parse(backend)
	if err != nil {
		return "the back end"
	}
	u.User, u.RawQuery, u.Fragment = nil, "", ""
	return u.String()
}
