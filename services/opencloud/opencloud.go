// Package opencloud is the back end for a live Roblox game, reached through Open Cloud. With it a
// Go service or an operator can read, mail, edit, restore and briefly hold the profiles that the
// game's servers play.
//
// A write lands only on the version that it names, which relies on Roblox honouring etags, and is
// never sent twice. A delete cannot be made conditional. The back end can read game servers' beats,
// but can neither beat nor exchange messages; see [services.Traits.Outsider].
//
// It is written to Roblox's published contract and has not been run against Roblox. docs/roblox.md
// says how to check it, and what it cannot do.
package opencloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/keepblox-go/keepblox/services"
)

// The environment variables that [Open] reads when it is given no option.
const (
	APIKeyVariable  = "ROBLOX_API_KEY"
	BaseURLVariable = "ROBLOX_BASE_URL"
)

// Option changes how [Open] works.
type Option func(*options)

type options struct {
	apiKey, baseURL, scope string
	perMinute              int
	transport              http.RoundTripper
}

// APIKey sets the key. The default is $ROBLOX_API_KEY.
func APIKey(key string) Option { return func(o *options) { o.apiKey = key } }

// BaseURL sets where requests go, and the key with them. It must be https, or
// http to a loopback address. The default is $ROBLOX_BASE_URL, then Roblox's own.
func BaseURL(base string) Option { return func(o *options) { o.baseURL = base } }

// Scope sets the scope of every store. The default is "global", which
// ProfileStore and KeepBlox use.
func Scope(scope string) Option { return func(o *options) { o.scope = scope } }

// RequestsPerMinute limits each kind of request. The default is 100, a third of
// what Roblox gives a game with no players. The game's own saves draw on the
// same budget.
func RequestsPerMinute(n int) Option { return func(o *options) { o.perMinute = n } }

// Transport replaces the HTTP transport. It must not repeat a request.
func Transport(t http.RoundTripper) Option { return func(o *options) { o.transport = t } }

// Open returns the back end of one experience, whose id is game.GameId and not
// a place's. It sends no request.
func Open(ctx context.Context, universe int64, opts ...Option) (*services.Backend, error) {
	o := options{scope: "global", perMinute: 100}
	for _, opt := range opts {
		opt(&o)
	}
	o.apiKey = strings.TrimSpace(cmp.Or(o.apiKey, os.Getenv(APIKeyVariable)))
	o.baseURL = cmp.Or(o.baseURL, os.Getenv(BaseURLVariable), "https://apis.roblox.com")
	if err := cmp.Or(ctx.Err(), o.check(universe)); err != nil {
		return nil, fmt.Errorf("opencloud: %w", err)
	}
	c := newClient(strings.TrimSuffix(o.baseURL, "/")+"/cloud/v2/universes/"+strconv.FormatInt(universe, 10), o)
	data := entries{c, o.scope}
	return &services.Backend{
		Data:      data,
		History:   data,
		Ordered:   scores{c, o.scope},
		Beats:     beats{c},
		Messaging: messaging{},
		Budget:    c.budget,
		Traits:    traits(),
		Disconnect: func() error {
			c.http.CloseIdleConnections()
			return nil
		},
	}, nil
}

func (o options) check(universe int64) error {
	switch {
	case universe <= 0:
		return fmt.Errorf("the universe id is %d; use the experience's game.GameId", universe)
	case o.apiKey == "":
		return errors.New("there is no API key; set " + APIKeyVariable)
	case strings.ContainsFunc(o.apiKey, func(r rune) bool { return r <= ' ' || r > '~' }):
		return errors.New("the API key has a space, a line break or a character outside ASCII in it")
	case o.perMinute <= 0:
		return fmt.Errorf("RequestsPerMinute is %d; it must be positive", o.perMinute)
	case !safeForAPIKey(o.baseURL):
		return errors.New("the base URL must be https, or http to a loopback address, with no user, query or fragment")
	}
	return checkScope(o.scope)
}

// safeForAPIKey reports whether a base URL is encrypted or stays on this machine, and has no part
// that a path cannot be appended to.
func safeForAPIKey(base string) bool {
	u, err := url.Parse(base)
	if err != nil || u.Host == "" || u.User != nil || strings.ContainsAny(base, "?#") {
		return false
	}
	address, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Scheme == "http" && (address.IsLoopback() || u.Hostname() == "localhost")
}

func traits() services.Traits {
	t := services.RobloxTraits()
	t.Outsider = true
	t.SpacedValues = true
	t.RescueEvery = 0 // a beat holds no time, so this client cannot search for dead servers
	t.Poll = 5 * time.Second
	t.Defaults = services.Config{
		// An owner sees a request only when it saves, which ProfileStore does every 300 s.
		LoadTimeout: 6 * time.Minute,
		// This back end sends no beats, so a crash loses all play since the last save. This is the
		// time between saves.
		RenewFallback: 10 * time.Second,
		BackoffMax:    10 * time.Second,
	}
	return t
}
