package dragonfly_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/df-mc/dragonfly/server"
	"github.com/df-mc/dragonfly/server/entity/effect"
	"github.com/df-mc/dragonfly/server/item"
	"github.com/df-mc/dragonfly/server/item/inventory"
	"github.com/df-mc/dragonfly/server/player"
	"github.com/df-mc/dragonfly/server/player/playerdb"
	"github.com/df-mc/dragonfly/server/world"
	"github.com/df-mc/goleveldb/leveldb"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/hosts/dragonfly"
	"github.com/keepblox-go/keepblox/hosts/dragonfly/internal/network"
)

// writeLevelDB stores ana with Dragonfly's own provider, and two damaged entries.
func writeLevelDB(t *testing.T) (folder string) {
	samples()
	folder = t.TempDir()
	old, err := playerdb.NewProvider(folder)
	must(t, err)
	ana := player.Config{
		UUID: network.ID("ana"), Name: "ana", GameMode: world.GameModeCreative, Position: mgl64.Vec3{8, 4, -8},
		Health: 13, MaxHealth: 20, Food: 12, Experience: 77, AirSupply: 300, MaxAirSupply: 300, HeldSlot: 2,
		Inventory: inventory.New(36, nil), EnderChestInventory: inventory.New(27, nil),
		OffHand: inventory.New(1, nil), Armour: inventory.NewArmour(nil),
		Effects: []effect.Effect{effect.New(effect.Haste, 2, time.Hour)},
	}
	must(t, ana.Inventory.SetItem(3, diamonds(5)))
	must(t, ana.EnderChestInventory.SetItem(0, network.Elaborate()[0]))
	ana.Armour.SetBoots(item.NewStack(item.Boots{Tier: item.ArmourTierGold{}}, 1))
	nether := world.Config{Dim: world.Nether, Log: quiet.Log}.New()
	must(t, errors.Join(old.Save(ana.UUID, ana, nether), old.Close(), nether.Close()))

	db, err := leveldb.OpenFile(folder, nil)
	must(t, err)
	for name, entry := range map[string]string{"cut": `{"UUID": "`, "odd": `{"UUID": "none"}`} {
		id := network.ID(name)
		must(t, db.Put(id[:], []byte(entry), nil))
	}
	must(t, db.Close())
	return folder
}

func TestFirstLoginImportsFromLevelDBAndAFailureStartsNobodyAnew(t *testing.T) {
	t.Parallel()
	url := sqliteURL(t)
	f := startFleetOf(t, network.Settings{Backend: url, LevelDB: writeLevelDB(t)}, network.Settings{Backend: url})
	client := f.red.join("ana")
	got := f.red.look("ana")
	if got.Diamonds != 5 || got.Coins != 100 || got.Dimension != "Nether" || got.Position != (mgl64.Vec3{8, 4, -8}) {
		t.Errorf("she was imported as %+v", got)
	}
	for _, part := range []string{
		"Boots", "Épée", "slot 2", "haste 2 1h", "health 13 of 20", "food 12 experience 77", "world.creative",
	} {
		if !strings.Contains(got.State, part) {
			t.Errorf("%q is not in %s", part, got.State)
		}
	}
	must(t, errors.Join(client.Say("drop"), client.Do("wait")))
	f.green.join("ana")
	f.red.join("ana")
	f.red.mustHave("ana", 4)

	f.red.join("newcomer")
	for _, name := range []string{"cut", "odd"} {
		f.red.mustRefuse(name, "could not be loaded")
		if _, err := f.store.Peek(t.Context(), network.Key(name)); !errors.Is(err, keepblox.ErrNotFound) {
			t.Errorf("%s has a profile: %v", name, err)
		}
	}
}

type ownProvider struct{ player.NopProvider }

func TestNewServerRefusesWhatWouldLosePlayers(t *testing.T) {
	samples()
	type options = dragonfly.Options[struct{}]
	if _, err := dragonfly.NewServer(openKeep(t), quiet, options{}); !errors.Is(err, keepblox.ErrInvalid) {
		t.Errorf("a server without a World gave %v", err)
	}
	conf := quiet
	conf.PlayerProvider = ownProvider{}
	if _, err := dragonfly.NewServer(openKeep(t), conf, options{World: "red"}); !errors.Is(err, keepblox.ErrInvalid) {
		t.Errorf("a server with a provider that cannot be imported gave %v", err)
	}
	conf, inUse := quiet, errors.New("the port is in use")
	conf.Listeners = append(conf.Listeners, func(server.Config) (server.Listener, error) { return nil, inUse })
	if _, err := dragonfly.NewServer(openKeep(t), conf, options{World: "red"}); !errors.Is(err, inUse) {
		t.Errorf("a server that cannot listen gave %v", err)
	}
}
