package dragonfly

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/df-mc/dragonfly/server/entity"
	"github.com/df-mc/dragonfly/server/item"
	"github.com/df-mc/dragonfly/server/item/inventory"
	"github.com/df-mc/dragonfly/server/player"
)

// Dragonfly has no method for three things that are needed here, so this file reaches private fields for them.
// NewServer checks that the fields exist.

var (
	craftingField = findField[player.Player, *inventory.Inventory]("ui")
	healthField   = findField[player.Player, *entity.HealthManager]("health")
	lockField     = findField[inventory.Inventory, sync.RWMutex]("mu")
	slotsField    = findField[inventory.Inventory, []item.Stack]("slots")
)

func checkPrivateFields() error {
	return errors.Join(craftingField.err, healthField.err, lockField.err, slotsField.err)
}

// craftingOf returns the items on the cursor and in a crafting grid, which a hand-over or a crash must not lose.
func craftingOf(p *player.Player) *inventory.Inventory { return *craftingField.of(p) }

// healthOf can set the health exactly. Heal and Hurt cannot, since armour and the game's handlers change them.
func healthOf(p *player.Player) *entity.HealthManager { return *healthField.of(p) }

// takeAll empties an inventory and returns its slots. Clear would tell the client, and needs the world's goroutine.
func takeAll(inv *inventory.Inventory) []item.Stack {
	lock, slots := lockField.of(inv), slotsField.of(inv)
	lock.Lock()
	defer lock.Unlock()
	taken := slices.Clone(*slots)
	clear(*slots)
	return taken
}

// privateField is a field of type F in a struct of type S.
type privateField[S, F any] struct {
	index []int
	err   error
}

func findField[S, F any](name string) privateField[S, F] {
	owner := reflect.TypeFor[S]()
	field, found := owner.FieldByName(name)
	if !found || field.Type != reflect.TypeFor[F]() {
		return privateField[S, F]{err: fmt.Errorf(
			"in this version of Dragonfly, %v has no field %q; use the version in this module's go.mod", owner, name)}
	}
	return privateField[S, F]{index: field.Index}
}

func (f privateField[S, F]) of(owner *S) *F {
	return (*F)(reflect.ValueOf(owner).Elem().FieldByIndex(f.index).Addr().UnsafePointer())
}
