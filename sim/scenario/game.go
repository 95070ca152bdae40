package scenario

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

const (
	// NeverLoads means that a key would not open after the faults had stopped.
	NeverLoads sim.Invariant = "never-loads"
	// StepInvented means that a load returned more steps than were ever played.
	StepInvented sim.Invariant = "step-invented"
)

const (
	// closeLimit is how long Roblox lets a server close before it kills it.
	closeLimit = 30 * time.Second
	// auditLimit outlasts the lease of an owner that left no evidence.
	auditLimit = 20 * time.Minute
	staleGrain = 10 * time.Millisecond
)

// game is one run of a scenario.
type game struct {
	*sim.World
	library Library
	dice    *dice
	players []*player
	played  map[string]map[string]int // steps by key and tag
	opened  map[string]int            // sessions by server name, across restarts
	packs   bool                      // play changes the players' packs too
	result  Result
}

// host is a server with the library on it.
type host struct {
	*sim.Server
	game     *game
	instance Instance
	frozen   bool // it has been paused, so its loads may overrun
}

func (g *game) host(name string, options ...sim.ServerOptions) *host {
	return g.boot(g.Start(name, options...))
}

func (g *game) boot(server *sim.Server) *host {
	instance, err := g.library(server, g.acknowledge)
	if err != nil {
		panic(fmt.Sprintf("the library did not start: %v", err))
	}
	return &host{Server: server, game: g, instance: instance}
}

func (g *game) acknowledge(key string, stored Data) { g.Acknowledge(Store, key, stored) }

// shutDown sends the players away and closes the library. The server dies when
// that is done, or at closeLimit.
func (h *host) shutDown() {
	g, began := h.game, h.game.Now()
	h.Logf("shuts down")
	for _, p := range g.players {
		if p.host == h {
			p.leave()
		}
	}
	die := func() {
		if !h.Crashed() {
			g.result.Shutdown = max(g.result.Shutdown, Seconds(g.Now()-began))
			h.Crash()
		}
	}
	g.After(closeLimit, die)
	h.Go(func(ctx context.Context) error {
		err := h.instance.Shutdown(ctx)
		h.Logf("has shut down; error: %v", err)
		die()
		return err
	})
}

// load opens a key and returns how many steps it lacks.
func (h *host) load(ctx context.Context, key string) (s Session, lost int, err error) {
	g := h.game
	check := g.Loading(Store, key)
	s, err = h.instance.Load(ctx, key)
	if err != nil {
		return nil, 0, err
	}
	data := s.Data()
	check(data)
	for tag, played := range g.played[key] {
		lost = max(lost, played-data.Steps[tag])
	}
	for _, tag := range slices.Sorted(maps.Keys(data.Steps)) {
		if got, played := data.Steps[tag], g.played[key][tag]; got > played {
			g.Violate(StepInvented, services.Key{Store: Store, Name: key},
				"%d steps of %s, of %d played", got, tag, played)
		}
	}
	return s, lost, nil
}

func (g *game) leaveAll() {
	for _, p := range g.players {
		p.leave()
	}
}

// audit ends the faults and opens every key on a new server.
func (g *game) audit() {
	for _, p := range g.players {
		if p.loading && !p.host.Crashed() {
			p.answered()
		}
	}
	g.leaveAll()
	g.Heal()
	keys := slices.Sorted(maps.Keys(g.played))
	auditor := g.host("Z", sim.ServerOptions{Players: len(keys)})
	failures := map[string]error{}
	for _, key := range keys {
		failures[key] = context.DeadlineExceeded
		auditor.Go(func(ctx context.Context) error {
			for {
				_, lost, err := auditor.load(ctx, key)
				if err == nil {
					auditor.Logf("%s OPENS for the audit; steps lost: %d", key, lost)
					g.result.StepsLostAtEnd = max(g.result.StepsLostAtEnd, lost)
					delete(failures, key)
					return nil
				}
				failures[key] = err
				auditor.Sleep(time.Second)
			}
		})
	}
	if g.RunUntil(auditLimit, func() bool { return len(failures) == 0 }) || g.Stopped() {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(failures)) {
		g.Violate(NeverLoads, services.Key{Store: Store, Name: key}, "after %v: %v", auditLimit, failures[key])
	}
}
