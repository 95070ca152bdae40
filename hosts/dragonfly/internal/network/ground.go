package network

import (
	"sync/atomic"

	"github.com/df-mc/dragonfly/server/entity"
	"github.com/df-mc/dragonfly/server/player"
	"github.com/df-mc/dragonfly/server/world"
)

// ground counts the diamonds that have been dropped on a server.
type ground struct{ collected atomic.Int64 }

// drop moves one diamond from a player into the world, and reports whether they had one.
func (g *ground) drop(p *player.Player) bool {
	if p.Inventory().RemoveItem(diamonds(1)) != nil {
		return false
	}
	p.Drop(diamonds(1))
	g.collect(p.Tx())
	return true
}

// collect takes the items off the ground as a hopper would, since thousands of them would stall the world.
func (g *ground) collect(tx *world.Tx) {
	var items []*entity.Ent
	for e := range tx.Entities() {
		if e.H().Type() == entity.ItemType {
			items = append(items, e.(*entity.Ent))
		}
	}
	for _, dropped := range items {
		if stack := dropped.Behaviour().(*entity.ItemBehaviour).Item(); stack.Comparable(diamonds(1)) {
			g.collected.Add(int64(stack.Count()))
		}
		_ = dropped.Close() // it has no error to return
	}
}
