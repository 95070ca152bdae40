package fleettest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
)

// Player is the data of a [Game].
type Player struct {
	Coins int64
	Name  string
	Speed float64
	Items map[string]int
}

// Profile is a player's session.
type Profile = keepblox.Profile[Player]

// Game is a server with one store. Closing its back end shuts it down.
type Game struct {
	*keepblox.Server
	Players *keepblox.Store[Player]
	t       testing.TB
}

// NewGame starts a server with the back end's defaults.
func NewGame(t testing.TB, backend *services.Backend) Game {
	t.Helper()
	server, err := keepblox.NewServer(backend, keepblox.ServerOptions{Logger: slog.New(slog.DiscardHandler)})
	Must(t, err)
	players, err := keepblox.NewStore(server, "Players", keepblox.StoreOptions[Player]{})
	Must(t, err)
	return Game{server, players, t}
}

// All runs n tasks at once, and returns the first error.
func All(n int, task func(i int) error) error {
	var tasks errgroup.Group
	for i := range n {
		tasks.Go(func() error { return task(i) })
	}
	return tasks.Wait()
}

// Join loads n players at once.
func (g Game) Join(n int) []*Profile {
	g.t.Helper()
	profiles := make([]*Profile, n)
	Must(g.t, All(n, func(i int) (err error) {
		profiles[i], err = g.Players.Load(g.t.Context(), fmt.Sprint("player", i))
		return err
	}))
	return profiles
}

// SetCoins changes profiles, whose sessions must be open.
func SetCoins(t testing.TB, profiles []*Profile, coins int64) {
	t.Helper()
	for _, p := range profiles {
		Must(t, p.Mutate(func(d *Player) { d.Coins = coins }))
	}
}

// SaveAll saves profiles at once.
func SaveAll(t testing.TB, profiles []*Profile) {
	t.Helper()
	Must(t, All(len(profiles), func(i int) error { return profiles[i].Save(t.Context()) }))
}

// Sees waits until the crash-safe data of the profiles has this many coins.
func (g Game) Sees(profiles []*Profile, coins int64) {
	g.t.Helper()
	for _, p := range profiles {
		Eventually(g.t, fmt.Sprint(p.Key(), " safely has ", coins, " coins"), func() bool {
			data, err := g.Players.Peek(g.t.Context(), p.Key())
			return err == nil && data.Coins == coins
		})
	}
}

// CannotTake checks that a key's owner is not taken for dead.
func (g Game) CannotTake(key string) {
	g.t.Helper()
	ctx, cancel := context.WithTimeout(g.t.Context(), time.Minute)
	defer cancel()
	if _, err := g.Players.Load(ctx, key, keepblox.IfFree()); !errors.Is(err, keepblox.ErrInUse) {
		g.t.Fatalf("loading a live server's player gave %v; want ErrInUse", err)
	}
}

// CrashLosesNoBeat cuts an owner off after a beat, and checks that an heir gets
// the unsaved play and that the owner's sessions end.
func CrashLosesNoBeat(t *testing.T, owner, heir *services.Backend, networks ...*testservers.Proxy) {
	next, profiles := NewGame(t, heir), NewGame(t, owner).Join(50)
	SetCoins(t, profiles, 7)
	next.Sees(profiles, 7)
	for _, network := range networks {
		network.Down()
	}
	for _, p := range next.Join(len(profiles)) {
		if coins := p.Data().Coins; coins != 7 {
			t.Errorf("%s was taken over with %d coins", p.Key(), coins)
		}
	}
	for _, network := range networks {
		network.Up()
	}
	for _, p := range profiles {
		Eventually(t, "the old owner's session ends", func() bool { return p.Err() != nil })
		if err := p.Err(); !errors.Is(err, keepblox.ErrLost) {
			t.Error(err)
		}
	}
}
