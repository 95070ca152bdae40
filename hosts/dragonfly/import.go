package dragonfly

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/df-mc/dragonfly/server/item/inventory"
	"github.com/df-mc/dragonfly/server/player"
	"github.com/df-mc/dragonfly/server/player/playerdb"
	"github.com/df-mc/dragonfly/server/world"
	"github.com/df-mc/goleveldb/leveldb"
	"github.com/google/uuid"

	"github.com/keepblox-go/keepblox"
)

// PlayerOf converts what a provider has loaded, for a game that imports from a provider of its own. The place is
// in the given world and dimension. The config must have all four of its inventories.
func PlayerOf(c player.Config, worldName string, dimension world.Dimension) Player {
	p := Player{Name: c.Name, XUID: c.XUID, Waiting: []Item{}, Effects: []Effect{}}
	for i, inv := range inventoriesOf(c, inventory.New(1, nil)) {
		*p.slotMaps()[i] = new(slots).read(inv)
	}
	p.readStatus(c)
	if name, ok := nameOf(dimensions, dimension); ok {
		p.Places = []Place{placeOf(c, worldName, name)}
	}
	return p
}

// importerFor returns nil if a provider can hold no players.
func importerFor(old player.Provider, worldName string, schemaVersion int) (keepblox.Importer, error) {
	switch old := old.(type) {
	case nil, player.NopProvider, *player.NopProvider:
		return nil, nil
	case *playerdb.Provider:
		return func(_ context.Context, r keepblox.ImportRequest) (keepblox.Imported, error) {
			data, err := importPlayer(old, r.Key, worldName)
			if data == nil {
				return keepblox.Imported{}, err
			}
			return keepblox.Imported{Source: "Dragonfly's LevelDB provider", Data: data, Version: schemaVersion}, nil
		}, nil
	}
	// A provider's errors do not tell a new player from a failure, and a failure must never start a player anew.
	return nil, fmt.Errorf("the config's PlayerProvider is a %T, whose players would be lost; "+
		"import them with Profiles.Import and PlayerOf, or set it to nil", old)
}

var errUnreadable = fmt.Errorf("%w: the player's entry in LevelDB cannot be read", keepblox.ErrForeign)

// importPlayer returns nil for a player whom the provider does not have.
func importPlayer(old *playerdb.Provider, key, worldName string) (data []byte, err error) {
	id, err := uuid.Parse(key)
	if err != nil {
		return nil, nil // the game has loaded a key of its own
	}
	defer func() {
		if cause := recover(); cause != nil { // the provider panics on a damaged entry
			data, err = nil, fmt.Errorf("%w: %v", errUnreadable, cause)
		}
	}()
	var dimension world.Dimension
	config, _, err := old.Load(id, func(d world.Dimension) *world.World {
		dimension = d
		return nil
	})
	if errors.Is(err, leveldb.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUnreadable, err)
	}
	// The game's own data is left out, so that the template fills it in.
	return json.Marshal(struct{ Player Player }{PlayerOf(config, worldName, dimension)})
}
