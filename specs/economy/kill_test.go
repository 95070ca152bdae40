package economy

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/sqlite"
)

var kills = flag.Int("kills", 4, "how many times to kill a process in the middle of trades")

// traderEnv makes the test binary a game server on the SQLite file that it names.
const traderEnv = "KEEPBLOX_SPEC_TRADER"

const merchants, itemsEach = 6, 5

// merchant counts its trades with each partner, so the two counts of a pair must agree.
type merchant struct {
	Items  []string
	Trades [merchants]int
}

type market struct {
	backend *services.Backend
	store   *keepblox.Store[merchant]
}

func openMarket(ctx context.Context, path string) (m market, err error) {
	m.backend, err = sqlite.Open(ctx, path)
	if err != nil {
		return m, err
	}
	server, err := keepblox.NewServer(m.backend, keepblox.ServerOptions{})
	if err == nil {
		m.store, err = keepblox.NewStore(server, players, keepblox.StoreOptions[merchant]{})
	}
	return m, err
}

func (m market) loadAll(ctx context.Context) (all [merchants]*keepblox.Profile[merchant], err error) {
	for i := 0; i < merchants && err == nil; i++ {
		all[i], err = m.store.Load(ctx, fmt.Sprint(i))
	}
	return all, err
}

// tradeUntilKilled prints "i j n" once the nth trade between i and j is acknowledged.
// It ends by itself if the test goes away, as printing then fails.
func tradeUntilKilled(path string) {
	ctx := context.Background()
	m, err := openMarket(ctx, path)
	if err != nil {
		log.Fatal(err)
	}
	all, err := m.loadAll(ctx)
	if err != nil {
		log.Fatal(err)
	}
	var traders sync.WaitGroup
	for seed := range uint64(4) {
		traders.Go(func() {
			for random := rand.New(rand.NewPCG(seed, 0)); ; {
				pair, n := random.Perm(merchants), 0
				i, j := pair[0], pair[1]
				err := keepblox.Trade(ctx, all[i], all[j], func(a, b *merchant) error {
					a.Items, b.Items = append(a.Items[1:], b.Items[0]), append(b.Items[1:], a.Items[0])
					a.Trades[j]++
					b.Trades[i]++
					n = a.Trades[j]
					return nil
				})
				if err == nil {
					_, err = fmt.Println(i, j, n)
				}
				if err != nil {
					log.Fatal(err)
				}
			}
		})
	}
	traders.Wait()
}

type acknowledgements [merchants][merchants]int

// killTrader runs a trader until it has acknowledged some trades, and then a little longer.
func killTrader(t *testing.T, path string, random *rand.Rand, acknowledged *acknowledgements) {
	trader := exec.CommandContext(t.Context(), os.Args[0])
	trader.Env, trader.Stderr = append(os.Environ(), traderEnv+"="+path), t.Output()
	out, err := trader.StdoutPipe()
	check(t, err)
	check(t, trader.Start())
	left := 1 + random.IntN(30)
	for lines := bufio.NewScanner(out); lines.Scan(); {
		var i, j, n int
		_, err := fmt.Sscan(lines.Text(), &i, &j, &n)
		check(t, err)
		acknowledged[i][j] = max(acknowledged[i][j], n)
		left--
		if left == 0 {
			time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
			check(t, trader.Process.Kill())
		}
	}
	if err := trader.Wait(); left > 0 {
		t.Fatalf("the trader ended by itself: %v", err)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestKillingAProcessInTheMiddleOfTradesKeepsEveryItemAndAcknowledgedTrade(t *testing.T) {
	t.Parallel()
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "game.db")
	m, err := openMarket(ctx, path)
	check(t, err)
	var minted []string
	for i := range merchants {
		for item := range itemsEach {
			minted = append(minted, fmt.Sprint(i, "-", item))
		}
		check(t, m.store.Edit(ctx, fmt.Sprint(i), func(d *merchant) error {
			d.Items = slices.Clone(minted[i*itemsEach:])
			return nil
		}, keepblox.Create()))
	}
	check(t, m.backend.Close())

	var acknowledged acknowledgements
	random := rand.New(rand.NewPCG(1, 2))
	for kill := range *kills {
		killTrader(t, path, random, &acknowledged)
		if err := auditMarket(ctx, path, minted, &acknowledged); err != nil {
			t.Fatalf("after kill %d: %v", kill+1, err)
		}
	}
}

func auditMarket(ctx context.Context, path string, minted []string, acknowledged *acknowledgements) (err error) {
	m, err := openMarket(ctx, path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.backend.Close()) }()
	all, err := m.loadAll(ctx)
	if err != nil {
		return err
	}
	var held []string
	for i, p := range all {
		d := p.Data()
		held = append(held, d.Items...)
		for j, n := range d.Trades {
			if theirs := all[j].Data().Trades[i]; n != theirs || n < acknowledged[i][j] {
				return fmt.Errorf("%d has %d trades with %d, who has %d; %d were acknowledged",
					i, n, j, theirs, acknowledged[i][j])
			}
		}
	}
	slices.Sort(held)
	if !slices.Equal(held, minted) {
		return fmt.Errorf("the items are %v, not %v", held, minted)
	}
	return nil
}
