package dragonfly

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/df-mc/dragonfly/server/player"
	"github.com/df-mc/dragonfly/server/session"
	"github.com/df-mc/dragonfly/server/world"
	"github.com/google/uuid"
	"github.com/sandertv/gophertunnel/minecraft"
	"github.com/sandertv/gophertunnel/minecraft/protocol/packet"

	"github.com/keepblox-go/keepblox"
)

const (
	// loadingLimit is how long a client may stay on its loading screen.
	loadingLimit = 2 * time.Minute
	// releaseWait is how long anything waits for a release, which goes on after that.
	releaseWait = 20 * time.Second
)

// ErrLoggedIn turns away a login of a player who is already playing on this server.
var ErrLoggedIn = errors.New("the player is already on this server")

// connection is one login, from before its profile is loaded until after that is released. A player has at most
// one on a server, so Dragonfly's calls, which give only a UUID, always find the right one.
type connection[G any] struct {
	session.Conn
	server  *Server[G]
	id      uuid.UUID
	profile *keepblox.Profile[Data[G]]
	engine  atomic.Pointer[engine[G]]

	// loading ends when the login is given up before the player has spawned.
	loading context.Context
	giveUp  context.CancelCauseFunc

	playing   atomic.Bool
	finishing sync.Once
	finished  chan struct{}
}

// connections are a server's logins.
type connections[G any] struct {
	mu   sync.Mutex
	byID map[uuid.UUID]*connection[G]
}

func (all *connections[G]) get(id uuid.UUID) *connection[G] {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.byID[id]
}

// add returns the player's connection instead if they have one.
func (all *connections[G]) add(c *connection[G]) (older *connection[G]) {
	all.mu.Lock()
	defer all.mu.Unlock()
	older = all.byID[c.id]
	if older == nil {
		all.byID = with(all.byID, c.id, c)
	}
	return older
}

func (all *connections[G]) remove(c *connection[G]) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.byID, c.id)
}

// open loads the profile of a client that has logged in.
func (s *Server[G]) open(ctx context.Context, conn session.Conn) (*connection[G], error) {
	id, err := uuid.Parse(conn.IdentityData().Identity)
	if err != nil {
		return nil, err
	}
	c := &connection[G]{Conn: conn, server: s, id: id, finished: make(chan struct{})}
	c.loading, c.giveUp = context.WithCancelCause(ctx)
	err = c.displaceOlder()
	if err != nil {
		c.giveUp(err)
		return nil, err
	}
	c.profile, err = s.Store.Load(c.loading, id.String())
	if err != nil {
		c.forget()
		return nil, err
	}
	return c, nil
}

// displaceOlder makes this the player's connection. It ends one that is still loading, and waits for one that is
// leaving.
func (c *connection[G]) displaceOlder() error {
	ctx, cancel := context.WithTimeout(c.loading, releaseWait)
	defer cancel()
	for {
		older := c.server.connections.add(c)
		if older == nil {
			return nil
		}
		if older.playing.Load() {
			return ErrLoggedIn
		}
		older.giveUp(keepblox.ErrReplaced)
		select {
		case <-older.finished:
		case <-ctx.Done():
			return ErrLoggedIn
		}
	}
}

// config returns what Dragonfly needs before the player spawns. Their items follow as they do.
func (c *connection[G]) config() (player.Config, *world.World) {
	stored := c.profile.Data().Player
	place, w := c.server.home.arrive(&stored)
	mode, known := gameModes[stored.GameMode]
	if !known {
		mode = w.DefaultGameMode()
	}
	return player.Config{
		GameMode: mode,
		Position: place.position(), Rotation: [2]float64{place.Yaw, place.Pitch}, FallDistance: place.FallDistance,
		Food: stored.Food, Saturation: stored.Saturation, Exhaustion: stored.Exhaustion, FoodTick: stored.FoodTick,
		FireTicks: int64(stored.Fire), EnchantmentSeed: stored.EnchantmentSeed,
	}, w
}

// StartGameContext shows the loading screen. If it fails, Dragonfly calls the listener's Disconnect.
func (c *connection[G]) StartGameContext(ctx context.Context, data minecraft.GameData) error {
	ctx, cancel := context.WithTimeout(ctx, loadingLimit)
	defer cancel()
	go func() {
		select {
		case <-c.profile.Done():
			c.giveUp(c.profile.Err())
		case <-c.loading.Done():
		case <-ctx.Done():
		}
		cancel()
	}()
	err := c.Conn.StartGameContext(ctx, data)
	c.playing.Store(err == nil)
	return err
}

// spawn is called in the transaction that adds the player to a world. It reports whether they may stay.
func (c *connection[G]) spawn(p *player.Player) bool {
	e := newEngine(c.server, p)
	c.engine.Store(e)
	if err := e.attach(c.profile, p); err != nil {
		e.left = true
		c.server.logRefusal(c.Conn, err)
		expel(p, c.server.message(err))
	}
	return !e.left
}

// ReadPacket gives Dragonfly the client's next packet.
func (c *connection[G]) ReadPacket() (packet.Packet, error) {
	pk, err := c.Conn.ReadPacket()
	if err != nil {
		c.playing.Store(false)
		return nil, err
	}
	e := c.engine.Load()
	if e == nil {
		return pk, c.checkAccepted()
	}
	e.delayPacket()
	return pk, nil
}

var errBypassed = errors.New("the player was not accepted by dragonfly.Server.Accept, so nothing of theirs is kept")

// checkAccepted ends a connection that the game has taken from the embedded server's Accept.
func (c *connection[G]) checkAccepted() error {
	// Dragonfly begins to read just before Accept gets the player, so wait for that transaction.
	if handle, online := c.server.Player(c.id); online {
		handle.ExecWorld(func(*world.Tx, world.Entity) {})
	}
	if c.engine.Load() != nil {
		return nil
	}
	c.server.logRefusal(c.Conn, errBypassed)
	return errBypassed
}

// Close is how Dragonfly begins to remove a player.
func (c *connection[G]) Close() error {
	c.playing.Store(false)
	return c.Conn.Close()
}

// finish releases the profile, once the player is in no world and can enter none. It does not wait.
func (c *connection[G]) finish() {
	c.finishing.Do(func() {
		go func() {
			defer c.forget()
			ctx, cancel := context.WithTimeout(context.Background(), releaseWait)
			defer cancel()
			if err := c.profile.Release(ctx); err != nil {
				c.server.log.Warn("A player's last save is not confirmed.", "uuid", c.id, "err", err)
			}
		}()
	})
}

func (c *connection[G]) forget() {
	c.giveUp(nil)
	c.server.connections.remove(c)
	close(c.finished)
}
