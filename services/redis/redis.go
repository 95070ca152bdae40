// Package redis moves beats and messages from a database to Valkey or Redis 7 or later, a single
// node or a Cluster, so that a large fleet keeps that traffic off the database.
//
// Records stay in the database, so losing Redis loses no acknowledged save. It loses the snapshots,
// which live servers then send again. Unless Redis has a working append-only file, its answers are
// marked [services.Echo.Volatile], and the library saves changed profiles every RenewFallback. The
// database also keeps the list of servers, the evidence of their locks, and the keys that have transfers.
//
// Each beat is one Lua script, and so lands whole or not at all. The package relies on Redis not
// evicting keys that have no expiry, and [Open] refuses a server that would.
package redis

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"sync"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/beatstore"
	"github.com/keepblox-go/keepblox/services/internal/roster"
)

// Option changes how [Open] works.
type Option func(*options)

type options struct{ tls *tls.Config }

// TLS sets the configuration for a rediss:// URL, such as certificates that are not in files. The
// URL's tls_ parameters apply on top of it.
func TLS(config *tls.Config) Option { return func(o *options) { o.tls = config } }

// Open returns a back end that is primary with its beats and messages in Redis.
// primary is from postgres.Open or sqlite.Open with the option ForRedis. Closing the
// result closes primary; if Open fails, primary is left open. It fails if the
// database's servers keep their beats anywhere else.
//
// The URL is redis://[USER:PASSWORD@]HOST[:PORT][/DB], or rediss:// for TLS, with
// the parameters of go-redis's ParseURL. For a Cluster it names any node, and
// addr=HOST:PORT adds others. valkey:// and valkeys:// mean the same. The parameters tls_ca, tls_cert
// and tls_key name the PEM files of the server's authority and of a client certificate.
//
// ctx bounds the opening only. No error shows a password.
func Open(ctx context.Context, url string, primary *services.Backend, opts ...Option) (*services.Backend, error) {
	var o options
	for _, opt := range opts {
		opt(&o)
	}
	database, ok := primary.Beats.(beatstore.Primary)
	if !ok || database.Choice() == nil {
		return nil, errors.New("redis: open the database with postgres.ForRedis or sqlite.ForRedis")
	}
	client, address, err := dial(ctx, url, o)
	if err != nil {
		return nil, fmt.Errorf("redis: cannot open: %w", err)
	}
	closeGuard := newCloseGuard(client)
	life, stop := context.WithCancel(context.Background())
	var tasks sync.WaitGroup
	// Beats have a batcher to themselves, so they never wait behind loads.
	shared, own := newBatcher(client, 2, 256), newBatcher(client, 4, 1)
	place := place{primary: database, batcher: shared, address: address}
	inspector := newInspector(life, client)
	keepalives := newKeepalives(life, place)
	beats := &beats{shared: shared, own: own, place: place, keepalives: keepalives, inspector: inspector}
	messages := &messaging{client: client, batcher: shared, roster: roster.New(life)}
	disconnect := func() error {
		stop()
		err := closeGuard.close(client)
		tasks.Wait()
		shared.Close()
		own.Close()
		keepalives.wait()
		return err
	}
	// Running any script shows that the server can be written, and is new enough.
	_, err = beats.look(ctx, "", nil)
	if err != nil {
		err = fmt.Errorf("KeepBlox needs scripts and INFO on a primary of version 7 or later: %w", err)
	} else {
		err = inspector.checkEviction(ctx)
	}
	if err == nil {
		err = place.join(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("redis: cannot open: %w", err), disconnect())
	}
	tasks.Go(func() { messages.listen(life) })

	traits := primary.Traits
	traits.BeatsApart = true
	traits.Keepalives = true
	traits.RescueEvery = max(traits.RescueEvery, keepaliveEvery)
	return &services.Backend{
		Data:       primary.Data,
		Ordered:    primary.Ordered,
		History:    primary.History,
		Budget:     primary.Budget,
		PutAll:     primary.PutAll,
		Beats:      beats,
		Instant:    instants(primary, beats),
		Messaging:  messages,
		Traits:     traits,
		Disconnect: func() error { return errors.Join(disconnect(), primary.Close()) },
	}, nil
}
