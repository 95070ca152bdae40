package dragonfly

import (
	"context"
	"errors"

	"github.com/df-mc/dragonfly/server/player"
	"github.com/df-mc/dragonfly/server/world"
	"github.com/google/uuid"
)

// provider is how Dragonfly asks where a player starts, and says that they have left or that it is closing.
type provider[G any] struct {
	server *Server[G]
	// old is the provider that the game had configured, or nil.
	old player.Provider
}

// Load cannot fail, since the listener has loaded the profile.
func (p provider[G]) Load(id uuid.UUID, _ func(world.Dimension) *world.World) (player.Config, *world.World, error) {
	config, w := p.server.connections.get(id).config()
	return config, w, nil
}

// Save runs on the goroutine of the player's world, which must not wait for the write.
func (p provider[G]) Save(id uuid.UUID, _ player.Config, from *world.World) error {
	c := p.server.connections.get(id)
	if e := c.engine.Load(); e != nil {
		e.leave(from)
	}
	c.finish()
	return nil
}

// Close is called when every player has left, and waits for their last writes.
func (p provider[G]) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), releaseWait)
	defer cancel()
	err := p.server.Store.Close(ctx)
	if p.old != nil {
		err = errors.Join(err, p.old.Close())
	}
	return err
}
