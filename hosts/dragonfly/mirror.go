package dragonfly

import (
	"maps"
	"slices"

	"github.com/df-mc/dragonfly/server/player"
	"github.com/df-mc/dragonfly/server/world"
)

// mirror copies one player's state between the world and its stored form. It runs on the goroutine of the
// player's world.
type mirror struct {
	home          home
	reportUnknown func(error)

	last    Player // as last read or written; nothing changes its maps and lists
	slots   [inventoryCount]slots
	waiting waiting
	// moving is set from a write that sends the player to another dimension until they have been sent.
	moving bool
}

// read returns the player's state, after giving them those of their waiting items that fit. It must run in a
// transaction of the player's world, though p may be from an earlier one.
func (m *mirror) read(p *player.Player, in *world.World) Player {
	c, state := p.Data(), m.last
	if !p.Dead() {
		m.waiting.deliver(c.Inventory)
	}
	state.Waiting = m.waiting.items()
	for i, inv := range inventoriesOf(c, craftingOf(p)) {
		*state.slotMaps()[i] = m.slots[i].read(inv)
	}
	state.readStatus(c)
	state.Name, state.XUID, state.Absorption = p.Name(), p.XUID(), p.Absorption()
	if !m.moving {
		m.home.read(&state, c, in)
	}
	m.last = state
	return state
}

// join gives a player who has just spawned their stored state.
func (m *mirror) join(p *player.Player, state Player) {
	m.read(p, p.Tx().World())
	if state.Health <= 0 { // their server stopped before they could respawn
		state.Health, state.Fire, state.Food, state.Saturation = state.MaxHealth, 0, 20, 5
		state.Places = withPlace(state.Places, m.last.Places[0])
	}
	for _, slot := range slices.Sorted(maps.Keys(state.Crafting)) {
		state.Waiting = append(state.Waiting, state.Crafting[slot])
	}
	state.Crafting = nil
	m.write(p, state)
}

// write sets the player's items, and whatever else differs from the last read or write.
func (m *mirror) write(p *player.Player, state Player) {
	c, waiting := p.Data(), slices.Clone(state.Waiting)
	for i, inv := range inventoriesOf(c, craftingOf(p)) {
		waiting = append(waiting, m.slots[i].write(inv, *state.slotMaps()[i])...)
	}
	m.waiting.set(waiting, m.reportUnknown)
	if !p.Dead() {
		m.waiting.deliver(c.Inventory)
	}
	writeStatus(p, &m.last, &state)
	from, _ := m.home.find(&m.last)
	m.last = state
	if to, w := m.home.find(&state); w != nil && (to.Dimension != from.Dimension || to.position() != from.position()) {
		m.move(p, to, w)
	}
}

// move takes the player to a place. They must stay in their world for the rest of this transaction.
func (m *mirror) move(p *player.Player, to Place, w *world.World) {
	if w == p.Tx().World() {
		p.Teleport(to.position())
		return
	}
	m.moving = true
	go p.H().ExecWorld(func(tx *world.Tx, e world.Entity) {
		m.moving = false
		handle := tx.RemoveEntity(e)
		go w.Exec(func(tx *world.Tx) { tx.AddEntity(handle).(*player.Player).Teleport(to.position()) })
	})
}
