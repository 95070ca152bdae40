package concurrent

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/memory"
)

const (
	stressServers = 3
	stressPlayers = 12
	stressWorkers = 18
	stressSteps   = 1000 // for each worker
	stressTime    = 4 * time.Second
	startingCoins = 1000
)

// ledger bounds a count by what its callers were told.
type ledger struct{ sure, doubtful atomic.Int64 }

func (l *ledger) note(err error) error {
	if err == nil {
		l.sure.Add(1)
	} else if errors.Is(err, keepblox.ErrUnknownOutcome) {
		l.doubtful.Add(1)
	}
	return err
}

func (l *ledger) check(t *testing.T, what string, got int64) {
	t.Helper()
	if sure, doubtful := l.sure.Load(), l.doubtful.Load(); got < sure || got > sure+doubtful || sure == 0 {
		t.Errorf("%d %s are stored; %d were acknowledged and %d in doubt", got, what, sure, doubtful)
	}
}

type node struct {
	*keepblox.Server
	players *store
	banks   *keepblox.Shared[purse]
}

// world moves coins about, and makes them only by mail.
type world struct {
	t              *testing.T
	backend        *services.Backend
	nodes          [stressServers]atomic.Pointer[node]
	mailed, bought ledger
	ids            atomic.Int64
}

func (w *world) newNode() *node {
	o := quiet()
	o.Config.Heartbeat = 50 * time.Millisecond
	o.OnError = func(err error) {
		unexpected := []string{"internal", "hook", "quarantine", "refused", "message"}
		if e, ok := errors.AsType[*keepblox.Error](err); !ok || slices.Contains(unexpected, e.Op) {
			w.t.Errorf("reported: %v", err)
		}
	}
	n := &node{Server: serve(w.t, w.backend, o)}
	n.banks = banks(w.t, n.Server, keepblox.SharedOptions[purse]{OnMessage: receive})
	n.players = players(w.t, n.Server, options{
		Template: purse{Coins: startingCoins}, OnMessage: receive,
		OnSaving: func(string, *purse, error) {}, OnSaved: func(string, purse) {},
		OnChanged: func(key string) {
			if p, open := n.players.Profile(key); open {
				p.Data()
			}
		},
		Leaderboards: []keepblox.Leaderboard[purse]{
			{Name: "coins", Score: func(d *purse, _ int64) (int64, bool) { return d.Coins, true }},
		},
	})
	return n
}

func buy(d *purse) error { d.Bought++; return nil }

func give(to keepblox.Destination, key string) func(*purse, keepblox.Outbox) error {
	return func(d *purse, out keepblox.Outbox) error {
		d.Coins--
		out.Send(to, key, gift{1})
		return nil
	}
}

var errDeclined = errors.New("declined")

func (w *world) step(r *rand.Rand) error {
	ctx := w.t.Context()
	if r.IntN(5) == 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, time.Duration(r.IntN(3000))*time.Microsecond)
		defer cancel()
	}
	n, key, id := w.nodes[r.IntN(stressServers)].Load(), strconv.Itoa(r.IntN(stressPlayers)), fmt.Sprint(w.ids.Add(1))
	var open []*profile
	for _, p := range n.players.Profiles() {
		open = append(open, p)
	}
	r.Shuffle(len(open), func(i, j int) { open[i], open[j] = open[j], open[i] })
	if len(open) >= 2 && r.IntN(3) > 0 {
		return w.play(ctx, r.IntN(12), n, open, key, id)
	}
	var err error
	switch r.IntN(11) {
	case 0:
		err = w.mailed.note(n.players.Send(ctx, key, gift{1}, keepblox.WithID(id)))
	case 1:
		err = w.bought.note(n.players.Edit(ctx, key, buy, keepblox.Create()))
	case 2:
		_, err = n.players.Peek(ctx, key)
	case 3:
		err = n.banks.Transfer(ctx, "guild", give(n.players, key))
	case 4:
		stop, _ := n.banks.Watch("guild", func(purse) { n.Health() })
		defer stop()
		err = w.bought.note(n.banks.Update(ctx, "guild", buy))
	case 5:
		_, err = n.players.Top(ctx, "coins", 3)
	default:
		modes := []keepblox.LoadOption{keepblox.Replace(), keepblox.Replace(), keepblox.IfFree(), keepblox.Steal()}
		_, err = n.players.Load(ctx, key, modes[r.IntN(len(modes))])
	}
	return err
}

func (w *world) play(ctx context.Context, move int, n *node, open []*profile, key, id string) error {
	p := open[0]
	switch move {
	case 0:
		return errors.Join(p.Mutate(func(d *purse) { d.Coins++; d.Coins-- }), p.View(func(*purse) {}))
	case 1:
		return p.Update(func(d *purse) error { d.Coins += 1e6; return errDeclined })
	case 2:
		return errors.Join(p.AddUserID(p.Data().Bought%4), p.Save(ctx))
	case 3, 4:
		again := start(func() error { return p.Purchase(ctx, id, buy) })
		first, second := p.Purchase(ctx, id, buy), <-again
		if first == nil || second == nil {
			return w.bought.note(nil)
		}
		return w.bought.note(errors.Join(first, second))
	case 5, 6:
		return keepblox.Trade(ctx, p, open[1], func(a, b *purse) error { a.Coins--; b.Coins++; return nil })
	case 7:
		return keepblox.TradeAll(ctx, open, func(all []*purse) error {
			for _, d := range all {
				all[0].Coins--
				d.Coins++
			}
			return nil
		}, keepblox.WithID(id))
	case 8, 9:
		return p.Transfer(ctx, give(n.players, key))
	case 10:
		return p.Transfer(ctx, give(n.banks, "guild"))
	}
	return p.Release(ctx)
}

func expected(err error) bool {
	return err == nil || slices.ContainsFunc([]error{
		errDeclined, keepblox.ErrTimeout, keepblox.ErrEnded, keepblox.ErrBusy, keepblox.ErrClosing, keepblox.ErrInUse,
		keepblox.ErrAlreadyOpen, keepblox.ErrOutbid, keepblox.ErrNotFound, keepblox.ErrInvalid,
	}, func(known error) bool { return errors.Is(err, known) })
}

func (w *world) hammer() {
	var workers sync.WaitGroup
	began := time.Now()
	for seed := range uint64(stressWorkers) {
		workers.Go(func() {
			r := rand.New(rand.NewPCG(seed, 0))
			for i := 0; i < stressSteps && (i < 20 || time.Since(began) < stressTime); i++ {
				if seed == 0 && i%40 == 10 {
					old := w.nodes[r.IntN(stressServers)].Swap(w.newNode())
					must(w.t, ignoring(keepblox.ErrLost, old.Shutdown(w.t.Context())))
				}
				if err := w.step(r); !expected(err) {
					w.t.Errorf("unexpected: %v", err)
				}
			}
		})
	}
	workers.Wait()
}

func ignoring(harmless, err error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}

// total loads everything on a new server, which takes in the mail that waits.
func (w *world) total() (sum purse) {
	n := w.newNode()
	sum, err := n.banks.Read(w.t.Context(), "guild")
	must(w.t, err)
	for i := range stressPlayers {
		d := load(w.t, n.players, strconv.Itoa(i)).Data()
		sum.Coins, sum.Bought = sum.Coins+d.Coins-startingCoins, sum.Bought+d.Bought
	}
	return sum
}

// flaky fails some writes, half of them after they have landed.
type flaky struct {
	services.DataStore
	writes *atomic.Int64
}

var errFlaky = errors.New("the connection was reset")

func (d flaky) Put(ctx context.Context, w services.Write) (services.Version, error) {
	switch d.writes.Add(1) % 37 {
	case 1:
		return "", errFlaky
	case 19:
		_, _ = d.DataStore.Put(ctx, w) // the answer is lost
		return "", errFlaky
	}
	return d.DataStore.Put(ctx, w)
}

func openFlaky(*testing.T) *services.Backend {
	backend := memory.New()
	backend.Data = flaky{backend.Data, new(atomic.Int64)}
	backend.Traits.Defaults.BackoffMin, backend.Traits.Defaults.BackoffMax = time.Millisecond, 20*time.Millisecond
	return backend
}

func TestEveryCallAtOnceConservesTheEconomy(t *testing.T) {
	for name, open := range map[string]func(*testing.T) *services.Backend{
		"memory": openFlaky,
		"sqlite": openSQLite,
	} {
		t.Run(name, func(t *testing.T) {
			w := &world{t: t, backend: open(t)}
			for i := range w.nodes {
				w.nodes[i].Store(w.newNode())
			}
			w.hammer()
			for i := range w.nodes {
				n := w.nodes[i].Load()
				must(t, ignoring(keepblox.ErrLost, errors.Join(n.players.Close(t.Context()), n.Shutdown(t.Context()))))
			}
			sum := w.total()
			t.Logf("%d steps", w.ids.Load())
			w.mailed.check(t, "new coins", sum.Coins)
			w.bought.check(t, "purchases", sum.Bought)
		})
	}
}
