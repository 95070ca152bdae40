//go:build unix

package torture

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services/connect"
	"github.com/keepblox-go/keepblox/sim/scenario"
)

const startingCoins = 1000

type player struct {
	// Mark is the ledger's number of the last move made on this data.
	Mark int64
	// Deal is the mark of the last deal that had this key.
	Deal int64
	Goods
	// Pack changes with each move, so that writes carry edits of every kind and now and then the whole value.
	Pack scenario.Pack
}

// Goods are what must be conserved. A transfer's message holds some.
type Goods struct {
	Coins int64
	Items []string
}

func (g *Goods) add(more Goods) {
	g.Coins, g.Items = g.Coins+more.Coins, append(g.Items, more.Items...)
}

// take removes some coins, and the oldest item if there is one.
func (g *Goods) take() Goods {
	n := min(1, len(g.Items))
	taken := Goods{Coins: g.Coins / 10, Items: append([]string(nil), g.Items[:n]...)}
	g.Coins, g.Items = g.Coins-taken.Coins, g.Items[n:]
	return taken
}

type move string

const (
	join     move = "join"
	play     move = "play"
	save     move = "save"
	leave    move = "leave"
	buy      move = "buy"
	trade    move = "trade"
	transfer move = "transfer"
	deal     move = "deal"
	measure  move = "measure"
)

// session names one load of a key.
type session struct {
	Key   string
	Count int64
}

type request struct {
	ID        int64
	Move      move
	On, Other session
	Mark      int64
	Receipt   string
	Parties   []string // of a deal
}

// reply answers a request. With no ID, it tells of an ended session or a background problem.
type reply struct {
	ID      int64
	Err     string
	Unknown bool // the move may have taken effect despite Err
	Gone    bool // the session or its process has ended
	Session session
	Data    player
	Saw     []int64 // the Deal of each party before a deal

	Ended   string // how the session ended
	Problem string // the Op of a background problem

	Heap, Goroutines float64
}

// Short leases bring renewals and takeovers by the lease rule into a short run.
var impatient = keepblox.Config{
	Renew: 3 * time.Second, Death: 6 * time.Second, CallTimeout: 2 * time.Second, LoadTimeout: 15 * time.Second,
}

// game is the program of each game process.
type game struct {
	players *keepblox.Store[player]
	guilds  *keepblox.Shared[player]
	open    sync.Map // of session to *keepblox.Profile[player]
	tasks   sync.WaitGroup

	mu  sync.Mutex
	out *json.Encoder
}

// serve takes requests from standard input, and shuts down when that closes.
func serve(url string, config keepblox.Config) error {
	ctx := context.Background()
	backend, err := connect.Open(ctx, url)
	for giveUp := time.Now().Add(patience); err != nil && time.Now().Before(giveUp); {
		time.Sleep(100 * time.Millisecond) // it may start during an outage
		backend, err = connect.Open(ctx, url)
	}
	if err != nil {
		return err
	}
	g := &game{out: json.NewEncoder(os.Stdout)}
	srv, err := keepblox.NewServer(backend, keepblox.ServerOptions{
		Name: "game", Config: config, Logger: slog.New(slog.DiscardHandler), OnError: g.problem,
	})
	if err != nil {
		return err
	}
	g.players, err = keepblox.NewStore(srv, "Players", playerOptions())
	if err != nil {
		return err
	}
	guildOptions := keepblox.SharedOptions[player]{Template: playerOptions().Template}
	g.guilds, err = keepblox.NewShared(srv, "Guilds", guildOptions)
	if err != nil {
		return err
	}
	for in := json.NewDecoder(os.Stdin); ; {
		var r request
		if in.Decode(&r) != nil {
			break
		}
		g.tasks.Go(func() { g.answer(ctx, r) })
	}
	_ = srv.Shutdown(ctx) // each session reports its own end
	g.tasks.Wait()
	return backend.Close()
}

func playerOptions() keepblox.StoreOptions[player] {
	return keepblox.StoreOptions[player]{
		Template: player{Goods: Goods{Coins: startingCoins}},
		OnMessage: func(d *player, m keepblox.Message) error {
			var parcel Goods
			err := m.Decode(&parcel)
			d.add(parcel)
			return err
		},
	}
}

func (g *game) say(r reply, err error) {
	if err != nil {
		r.Err, r.Unknown = err.Error(), r.Unknown || errors.Is(err, keepblox.ErrUnknownOutcome)
		r.Gone = errors.Is(err, keepblox.ErrEnded)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	_ = g.out.Encode(r) // with the reader gone, standard input closes too
}

func (g *game) problem(err error) {
	where, _ := errors.AsType[*keepblox.Error](err)
	g.say(reply{Problem: where.Op}, err)
}

func (g *game) answer(ctx context.Context, r request) {
	answer := reply{ID: r.ID}
	switch r.Move {
	case join:
		g.host(ctx, r)
	case deal:
		err := g.deal(ctx, r, &answer)
		g.say(answer, err)
	case measure:
		runtime.GC()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		answer.Heap, answer.Goroutines = float64(memory.HeapAlloc), float64(runtime.NumGoroutine())
		g.say(answer, nil)
	default:
		err := g.act(ctx, r, &answer)
		g.say(answer, err)
	}
}

// host runs one session from its load to its last write.
func (g *game) host(ctx context.Context, r request) {
	p, err := g.players.Load(ctx, r.On.Key)
	if err != nil {
		g.say(reply{ID: r.ID}, err)
		return
	}
	s := session{p.Key(), p.Info().LoadCount}
	g.open.Store(s, p)
	defer g.open.Delete(s)
	g.say(reply{ID: r.ID, Session: s, Data: p.Data()}, nil)

	<-p.Done()
	err = p.Release(ctx)
	ended := "released"
	for name, reason := range map[string]error{
		"handed over": keepblox.ErrHandedOver, "lost": keepblox.ErrLost, "shut down": keepblox.ErrShutdown,
	} {
		if errors.Is(p.Err(), reason) {
			ended = name
		}
	}
	g.say(reply{Session: s, Data: p.Data(), Ended: ended}, err)
}

// guild is the one party of a deal that is a document.
const guild = "guild"

// deal passes goods round its parties, wherever they are. It answers with the first one's data.
func (g *game) deal(ctx context.Context, r request, answer *reply) error {
	var parties []*keepblox.Party[player]
	var all []keepblox.AnyParty
	for _, key := range r.Parties {
		party := g.players.Party(key)
		if key == guild {
			party = g.guilds.Party(key)
		}
		parties, all = append(parties, party), append(all, party)
	}
	return keepblox.Transact(ctx, all, func() error {
		answer.Saw = nil
		for i, party := range parties {
			d := party.Data()
			answer.Saw, d.Deal = append(answer.Saw, d.Deal), r.Mark
			d.Pack.Rummage(int(r.Mark))
			parties[(i+1)%len(parties)].Data().add(d.take())
		}
		answer.Data.Goods = parties[0].Data().Goods
		return nil
	})
}

func (g *game) profile(s session) (*keepblox.Profile[player], error) {
	if p, open := g.open.Load(s); open {
		return p.(*keepblox.Profile[player]), nil
	}
	return nil, keepblox.ErrEnded
}

func (g *game) act(ctx context.Context, r request, answer *reply) error {
	p, err := g.profile(r.On)
	if err != nil {
		return err
	}
	mark := func(d *player) {
		d.Mark = max(d.Mark, r.Mark) // requests may overtake each other
		d.Pack.Rummage(int(r.Mark))
	}
	switch r.Move {
	case buy:
		return p.Purchase(ctx, r.Receipt, func(d *player) error {
			d.Items = append(d.Items, r.Receipt)
			return nil
		})
	case transfer:
		return p.Transfer(ctx, func(d *player, out keepblox.Outbox) error {
			mark(d)
			out.Send(g.players, r.Other.Key, d.take())
			return nil
		})
	case trade:
		other, err := g.profile(r.Other)
		if err != nil {
			return err
		}
		return keepblox.Trade(ctx, p, other, func(a, b *player) error {
			mark(a)
			mark(b)
			fromA, fromB := a.take(), b.take()
			a.add(fromB)
			b.add(fromA)
			return nil
		})
	}
	if err := p.Mutate(mark); err != nil || r.Move == play {
		return err
	}
	answer.Unknown = true // the mark stays in the data if the write fails
	if r.Move == leave {
		return p.Release(ctx)
	}
	return p.Save(ctx)
}
