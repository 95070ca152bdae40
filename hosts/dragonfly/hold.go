package dragonfly

import (
	"time"

	"github.com/df-mc/dragonfly/server/item"
	"github.com/df-mc/dragonfly/server/player"
	"github.com/df-mc/dragonfly/server/world"
)

// A held player must not spend or gain anything. Handlers could refuse that, but the game may replace them, and its
// own code asks none. So a hold takes the items out of the player's inventories: there is then nothing to spend,
// and whatever is found there afterwards is a gain, which is kept.
//
// Most holds last a few milliseconds. The client is not told, and its packets wait, so the player sees nothing.

// unnoticed is how long a held player's packets wait. After that the server answers them as it would for a player
// with no items.
const unnoticed = 250 * time.Millisecond

// hold is what is needed to lift one.
type hold struct {
	began  time.Time
	lifted chan struct{} // in the world, which is early if the player leaves it
	taken  takenItems
}

// heldMode is a game mode in which a player cannot be hurt, pick things up or touch the world.
type heldMode struct{ world.GameMode }

func (heldMode) AllowsTakingDamage() bool { return false }
func (heldMode) AllowsInteraction() bool  { return false }

func restoreGameMode(p *player.Player) {
	for mode, held := p.GameMode().(heldMode); held; mode, held = mode.GameMode.(heldMode) {
		p.SetGameMode(mode.GameMode)
	}
}

func beginHold(p *player.Player) *hold {
	p.SetGameMode(heldMode{p.GameMode()})
	return &hold{began: time.Now(), lifted: make(chan struct{}), taken: takeItems(p)}
}

// lift gives the player's items back, and returns what they have gained during the hold.
func (h *hold) lift(p *player.Player) (gained []Item) {
	defer close(h.lifted)
	return h.taken.putBack(p)
}

// awaitLift waits for as long as the hold may go unnoticed.
func (h *hold) awaitLift() {
	select {
	case <-h.lifted:
	case <-time.After(unnoticed - time.Since(h.began)):
	}
}

// takenItems are the stacks of each of a player's inventories.
type takenItems [inventoryCount][]item.Stack

// takeItems empties the player's inventories without telling their client.
func takeItems(p *player.Player) (taken takenItems) {
	for i, inv := range inventoriesOf(p.Data(), craftingOf(p)) {
		taken[i] = takeAll(inv)
	}
	return taken
}

// putBack does tell the client, which may have asked for its inventory meanwhile. It returns what it has found in
// the place of the taken items.
func (t *takenItems) putBack(p *player.Player) (gained []Item) {
	for i, inv := range inventoriesOf(p.Data(), craftingOf(p)) {
		for _, stack := range inv.Clear() {
			gained = append(gained, ItemOf(stack))
		}
		for slot, stack := range t[i] {
			if !stack.Empty() {
				_ = inv.SetItem(slot, stack) // the slot exists
			}
		}
	}
	return gained
}
