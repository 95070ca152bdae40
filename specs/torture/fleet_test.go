//go:build unix

package torture

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services/connect"
)

var seed = flag.Uint64("seed", 1, "picks the moves and the faults")

// fleet is three game servers, each behind its own proxies, and their services.
type fleet struct {
	t      *testing.T
	seed   uint64
	config keepblox.Config
	ledger *ledger
	hosts  [3]host

	primary, standby *database
	valkey           *testservers.Valkey // nil on PostgreSQL alone
}

// database is a server that can be removed before the test ends, as a long run goes through many.
type database struct {
	*testservers.Postgres
	test
	remove func()
}

type test = testservers.T

func (d *database) Cleanup(remove func()) {
	d.remove = sync.OnceFunc(remove)
	d.test.Cleanup(d.remove)
}

// host is one machine, on which a game is started again whenever it has ended.
type host struct {
	url     string
	proxies []*testservers.Proxy // the first leads to PostgreSQL
	game    atomic.Pointer[process]
}

func withAndWithoutValkey(t *testing.T, config keepblox.Config, run func(t *testing.T, f *fleet)) {
	for name, withValkey := range map[string]bool{"postgres": false, "valkey": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := &fleet{t: t, seed: *seed, config: config, ledger: newLedger()}
			f.primary = &database{test: t}
			f.primary.Postgres = testservers.StartPostgres(f.primary,
				"max_wal_size=128MB", "min_wal_size=32MB", "wal_keep_size=64MB", "wal_retrieve_retry_interval=100ms")
			if withValkey {
				f.valkey = testservers.StartValkey(t)
			}
			for i := range f.hosts {
				f.setUp(&f.hosts[i])
			}
			run(t, f)
		})
	}
}

func (f *fleet) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fleet) setUp(h *host) {
	h.proxies = append(h.proxies, testservers.StartProxy(f.t, f.primary.URL()))
	h.url = h.proxies[0].URL()
	if f.valkey != nil {
		h.proxies = append(h.proxies, testservers.StartProxy(f.t, f.valkey.URL()))
		h.url += "&redis=" + h.proxies[1].URL()
	}
	f.must(f.start(h))
	f.t.Cleanup(func() { f.must(h.game.Load().kill()) }) // after a run that failed
}

func (f *fleet) start(h *host) error {
	game, err := startProcess(h.url, f.config, f.ledger.hear)
	if err == nil {
		h.game.Store(game)
	}
	return err
}

// audit ends the run. With the faults over, every player must load, and the ledger must agree.
func (f *fleet) audit(people *population) {
	for i := range f.hosts {
		f.must(f.hosts[i].game.Load().shutdown())
	}
	people.calls.Wait()
	f.must(f.start(&f.hosts[0]))
	game := f.hosts[0].game.Load()

	backend, err := connect.Open(f.t.Context(), f.hosts[0].url)
	f.must(err)
	defer backend.Close()
	operator, err := admin.New(backend, admin.Options{})
	f.must(err)

	// A visit recovers a player, sends their transfers and hands them their mail.
	keys := f.ledger.keys()
	holdings := make([]Goods, len(keys))
	visit := func(i int) error {
		answer := f.ledger.call(game, request{Move: join, On: session{Key: keys[i]}})
		holdings[i] = answer.Data.Goods
		if answer.Err == "" {
			answer = f.ledger.call(game, request{Move: leave, On: answer.Session})
		}
		if answer.Err != "" {
			return errors.New(answer.Err)
		}
		return nil
	}
	atRest := func(i int) error { return nothingInTransit(f.t.Context(), operator, keys[i]) }
	for giveUp := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		err = errors.Join(each(keys, visit), each(keys, atRest))
		if err == nil {
			break
		} else if time.Now().After(giveUp) {
			f.t.Fatal("the players did not settle after the faults had ended: ", err)
		}
	}
	f.must(each(keys, visit))
	last := f.ledger.call(game, request{Move: deal, Parties: []string{guild}})
	if last.Err != "" {
		f.t.Fatal(last.Err)
	}
	byKey := map[string]Goods{guild: last.Data.Goods}
	// A last deal of each key shows which was the one before.
	for _, key := range keys {
		if !people.newcomers {
			f.ledger.call(game, request{Move: deal, Parties: []string{key}})
		}
	}
	f.must(game.shutdown())

	for i, key := range keys {
		byKey[key] = holdings[i]
	}
	f.t.Logf("seed %d, %d players, %d receipts: %v", f.seed, len(keys), len(f.ledger.receipts), f.ledger.tally)
	f.must(f.ledger.check(byKey))
	for _, m := range []move{join, play, save, leave, buy, trade, transfer, deal} {
		if f.ledger.tally[string(m)] == 0 {
			f.t.Errorf("no %s ever succeeded", m)
		}
	}
}

func each(keys []string, run func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(mostPending / 2)
	for i := range keys {
		group.Go(func() error { return run(i) })
	}
	return group.Wait()
}

func nothingInTransit(ctx context.Context, operator *admin.Client, key string) error {
	p, err := operator.Get(ctx, "Players", key)
	if err == nil && len(p.Mail)+len(p.Outgoing) > 0 {
		return fmt.Errorf("%s still has the mail %v and the transfers %v", key, p.Mail, p.Outgoing)
	}
	return err
}
