// Package postgres is the back end for a fleet: any number of processes on any number of machines,
// sharing one database on PostgreSQL 15 or later.
//
// A save or a beat returns nil only once it is on the primary's disk, and on the synchronous
// standby's if there is one. That relies on fsync and full_page_writes being on, and on a failover
// promoting only a synchronous standby. docs/deploying.md has these settings. A read may show a
// write that has not reached the standby yet; see [services.Traits.EarlyReads].
//
// Each back end holds an advisory lock on a connection of its own, by which others soon notice that
// its process has died. Behind a pooler it takes no lock, and only beats show that it is alive.
//
// It keeps everything in the schema keepblox, which it creates and upgrades.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/beatstore"
	"github.com/keepblox-go/keepblox/services/internal/secret"
)

// Option changes how [Open] and [OpenPool] work.
type Option func(*options)

type options struct {
	mustExist     bool
	keepSchema    bool
	assumeDurable bool
	choice        *beatstore.Choice
}

// MustExist makes opening fail, with an error that matches [io/fs.ErrNotExist],
// where it would have created KeepBlox's tables.
func MustExist() Option { return func(o *options) { o.mustExist = true } }

// KeepSchema is for a program that only reads. The tables of an earlier release are then read as they
// are and not upgraded, so that release's servers can go on using them. Writes to them are denied.
func KeepSchema() Option { return func(o *options) { o.keepSchema = true } }

// ForRedis opens a back end to be handed to redis.Open. Without it, a database
// whose servers keep their beats in Redis is refused.
func ForRedis() Option { return func(o *options) { o.choice = new(beatstore.Choice) } }

// AssumeDurable accepts a server whose settings could lose acknowledged saves: for test data, or for
// storage that is safe in another way. In a URL, write assume_durable=true.
func AssumeDurable() Option { return func(o *options) { o.assumeDurable = true } }

const connectTimeout = 5 * time.Second

// Open connects to the database that a postgres:// URL names. It takes the
// parameters of [pgxpool.ParseConfig], such as pool_max_conns, and assume_durable. Of
// several hosts, it uses the one that can be written. ctx bounds the opening only.
//
// For a host on another machine, sslmode defaults to verify-full. No error shows a password.
func Open(ctx context.Context, url string, opts ...Option) (*services.Backend, error) {
	if err := secret.CheckURL(url, "postgres", "postgresql"); err != nil {
		return nil, fmt.Errorf("postgres: %w", err)
	}
	config, tlsByDefault, err := parseURL(url)
	if err != nil {
		return nil, fmt.Errorf("postgres: %w", secret.Unquoted(err))
	}
	opts, err = takeOptions(config.ConnConfig.RuntimeParams, opts)
	if err != nil {
		return nil, fmt.Errorf("postgres: %w", err)
	}
	// An unescaped "&" in a password parameter turns the rest of the password into the name of
	// another parameter. The driver would send that name as a setting, and the server would quote
	// it in an error.
	if slices.ContainsFunc(secret.AfterPassword(url), func(name string) bool {
		_, setting := config.ConnConfig.RuntimeParams[name]
		return setting && name != "application_name" && name != "options"
	}) {
		return nil, errors.New("postgres: an unknown parameter follows the password; " +
			"percent-encode each & in it, or put it last")
	}
	seekPrimary(config)
	pool, closePool, err := newPool(config)
	if err != nil {
		return nil, fmt.Errorf("postgres: %w", err)
	}
	backend, err := open(ctx, pool, closePool, opts)
	if err != nil && tlsByDefault && strings.Contains(strings.ToLower(err.Error()), "tls") {
		return nil, fmt.Errorf("%w; a host on another machine needs verified TLS by default, so give its CA as "+
			"sslrootcert, or set sslmode=disable on a network that you trust", err)
	}
	return backend, err
}

// takeOptions turns our own parameter into an option, so that it is not sent to the server.
func takeOptions(parameters map[string]string, opts []Option) ([]Option, error) {
	const name = "assume_durable"
	text, given := parameters[name]
	if !given {
		return opts, nil
	}
	delete(parameters, name)
	switch strings.ToLower(text) {
	case "true", "on", "1":
		return append(slices.Clip(opts), AssumeDurable()), nil
	case "false", "off", "0":
		return opts, nil
	}
	return nil, errors.New("the parameter " + name + " must be true or false")
}

// OpenPool is [Open] on the game's own pool, which it never closes. Close the
// back end first.
//
// Beats and the advisory lock must not wait for the game's queries, so they use two more
// connections with the pool's settings and hooks. After a lost or read-only connection, the back
// end resets the pool.
func OpenPool(ctx context.Context, pool *pgxpool.Pool, opts ...Option) (*services.Backend, error) {
	return open(ctx, pool, func() {}, opts)
}

// seekPrimary fills in the settings that the user left out, so that the pool connects only to a
// host that can be written and soon gives up on a silent one.
func seekPrimary(pool *pgxpool.Config) {
	config := pool.ConnConfig
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	// The pool pings an idle connection before lending it. If the host has vanished, a ping without
	// a timeout would use up the whole deadline of the call.
	pool.PingTimeout = cmp.Or(pool.PingTimeout, config.ConnectTimeout)
	if config.ValidateConnect == nil {
		config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "keepblox"
	}
}

func open(ctx context.Context, pool *pgxpool.Pool, closePool func(), opts []Option) (_ *services.Backend, err error) {
	var o options
	for _, opt := range opts {
		opt(&o)
	}
	life, stop := context.WithCancel(context.Background())
	var tasks sync.WaitGroup
	closers := []func(){closePool}
	disconnect := func() {
		stop()
		tasks.Wait()
		for i := range closers {
			closers[len(closers)-1-i]()
		}
	}
	defer func() {
		if err != nil {
			disconnect()
			err = fmt.Errorf("postgres: cannot open the database: %w", denial(err))
		}
	}()

	var schema int
	err = pool.AcquireFunc(ctx, func(c *pgxpool.Conn) (err error) {
		if err := checkServer(ctx, c.Conn(), o); err != nil {
			return err
		}
		schema, err = migrate(ctx, c.Conn(), o)
		if err != nil || schema < len(migrations) { // an earlier schema is only read
			return err
		}
		return checkGrants(ctx, c.Conn())
	})
	if err != nil {
		return nil, err
	}
	ownPool, closeOwn, err := newPool(ownConfig(pool.Config()))
	if err != nil {
		return nil, err
	}
	closers = append(closers, closeOwn)
	dialect := dialectOf(schema)
	shared, own := newDatabase(life, pool, dialect), newDatabase(life, ownPool, dialect)
	if o.choice == nil {
		_, err := query(ctx, shared, ignore, "SELECT keepblox.beats_are_in($1)", string(beatstore.Database))
		if err != nil {
			return nil, err
		}
	}
	session := newSession(life, ownPool, dialect)
	first, err := session.connect(ctx)
	if err != nil {
		return nil, err
	}
	data, ordered := newDataStore(shared), newOrderedStore(shared)
	beats, messages := newBeats(shared, own, session, o.choice), newMessaging(shared, session.roster)
	closers = append(closers,
		data.reads.Close, data.writes.Close, ordered.changes.Close,
		beats.looks.Close, beats.notices.Close, messages.outbox.Close)
	tasks.Go(func() { session.run(life, first) })
	tasks.Go(func() { session.monitor.run(life, own) })
	watched := &watchedBeats{beats: beats}
	tasks.Go(func() { watched.run(life) })
	if dialect.isCurrent() {
		tasks.Go(func() { runJanitor(life, shared) })
	}
	traits := services.DatabaseTraits()
	// A commit that stops waiting for its standby is visible to readers, though a failover can undo it.
	traits.EarlyReads = true
	traits.Edits = true
	return &services.Backend{
		Data:      data,
		Ordered:   ordered,
		History:   history{shared},
		Beats:     watched,
		PutAll:    data.putAll,
		Instant:   shared.openInstant,
		Messaging: messages,
		Traits:    traits,
		Disconnect: func() error {
			disconnect()
			return nil
		},
	}, nil
}

// ownConfig configures the private pool for beats and lock checks, which must not wait behind other
// statements. One connection does the work. The others replace it while one that hung is being
// closed.
func ownConfig(config *pgxpool.Config) *pgxpool.Config {
	config.MaxConns, config.MinConns, config.MinIdleConns = 4, 0, 0
	config.MaxConnIdleTime = time.Minute
	seekPrimary(config)
	return config
}
