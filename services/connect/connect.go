// Package connect opens the back end that a URL names. Importing it links all
// of them; a program that needs one can import that alone.
package connect

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/memory"
	"github.com/keepblox-go/keepblox/services/sqlite"
)

// Option changes how [Open] works.
type Option func(*options)

type options struct{ mustExist, keepSchema, forRedis bool }

// MustExist makes [Open] fail where it would have created a database. It has
// no effect on "memory:".
func MustExist() Option { return func(o *options) { o.mustExist = true } }

// KeepSchema is for a program that only reads. [Open] then does not upgrade a database of the release
// before, so that release's servers can still start on it.
func KeepSchema() Option { return func(o *options) { o.keepSchema = true } }

const forms = `use "sqlite:PATH", "postgres://HOST/DATABASE", "roblox://UNIVERSE" or "memory:"`

// schemeAndSlashes matches the part of an unknown URL that an error may quote. Text before a colon
// is known to be a scheme only if "//" follows: in "user:password@host" it is a user's name.
var schemeAndSlashes = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]{0,31}://`)

// Open opens a back end. ctx bounds the opening only.
//
//	sqlite:PATH        a SQLite file; the path is taken as written, with no escapes and no "?"
//	postgres://…       a PostgreSQL database; see [postgres.Open]
//	roblox://UNIVERSE  a live Roblox game, with the key in $ROBLOX_API_KEY; it takes ?scope= and ?rate=
//	memory:            a new, empty back end in this process
//
// SQLite and PostgreSQL take the parameter redis=URL, which moves beats and
// messages to Valkey or Redis; see [redis.Open]. Percent-encode that URL if it has
// an "&".
//
// No error shows a password.
func Open(ctx context.Context, url string, opts ...Option) (*services.Backend, error) {
	var o options
	for _, opt := range opts {
		opt(&o)
	}
	if scheme, rest, found := strings.Cut(url, ":"); found {
		switch strings.ToLower(scheme) {
		case "sqlite":
			return withRedis(ctx, rest, o, openSQLite)
		case "postgres", "postgresql":
			return withRedis(ctx, "postgres:"+rest, o, openPostgres)
		case "roblox":
			return openRoblox(ctx, rest)
		case "memory":
			if rest != "" && rest != "//" {
				return nil, errors.New(`connect: nothing may follow "memory:"`)
			}
			return memory.New(), nil
		}
	}
	if start := schemeAndSlashes.FindString(url); start != "" {
		return nil, fmt.Errorf("connect: there is no back end for %q; %s", start, forms)
	}
	return nil, errors.New("connect: the URL does not start with a known scheme; " + forms)
}

func openSQLite(ctx context.Context, path string, o options) (*services.Backend, error) {
	if rest, slashes := strings.CutPrefix(path, "//"); slashes {
		if !strings.HasPrefix(rest, "/") {
			return nil, errors.New(`connect: a SQLite URL has no host; ` +
				`write "sqlite:game.db" or "sqlite:/var/lib/game.db"`)
		}
		path = rest
	}
	if strings.Contains(path, "?") { // what follows may hold a password
		return nil, errors.New(`connect: the only parameter of a SQLite URL is redis; ` +
			`for a path with a "?", call sqlite.Open`)
	}
	return sqlite.Open(ctx, path, chosen(o, sqlite.MustExist(), sqlite.KeepSchema(), sqlite.ForRedis())...)
}

// chosen gives the options in a database's own terms.
func chosen[O any](o options, mustExist, keepSchema, forRedis O) (opts []O) {
	if o.mustExist {
		opts = append(opts, mustExist)
	}
	if o.keepSchema {
		opts = append(opts, keepSchema)
	}
	if o.forRedis {
		opts = append(opts, forRedis)
	}
	return opts
}
