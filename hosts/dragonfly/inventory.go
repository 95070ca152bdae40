package dragonfly

import (
	"maps"
	"slices"
	"unsafe"

	"github.com/df-mc/dragonfly/server/item"
	"github.com/df-mc/dragonfly/server/item/inventory"
	"github.com/df-mc/dragonfly/server/player"
)

// inventoryCount is the length of the arrays below, which list a player's inventories in one order.
const inventoryCount = 5

func inventoriesOf(c player.Config, crafting *inventory.Inventory) [inventoryCount]*inventory.Inventory {
	return [...]*inventory.Inventory{c.Inventory, c.EnderChestInventory, c.Armour.Inventory(), c.OffHand, crafting}
}

func (p *Player) slotMaps() [inventoryCount]*map[int]Item {
	return [...]*map[int]Item{&p.Inventory, &p.EnderChest, &p.Armour, &p.OffHand, &p.Crafting}
}

// slot is a stack together with its stored form.
type slot struct {
	stack item.Stack
	item  *Item // nil if the stack is empty
	// volatile is set if the game could change what the stack refers to.
	volatile bool
}

// holds reports whether a stack is a copy of the slot's. Dragonfly replaces a stack's parts and never changes them,
// so comparing its bytes is enough, except for the lore, which it shares with the game. Stack.Equal would leave some
// fields out, and encode both items' NBT.
func (s slot) holds(stack item.Stack) bool {
	type bytes = [unsafe.Sizeof(stack)]byte
	if s.volatile || *(*bytes)(unsafe.Pointer(&s.stack)) != *(*bytes)(unsafe.Pointer(&stack)) {
		return false
	}
	return s.item == nil || slices.Equal(s.item.Lore, stack.Lore())
}

// slots converts between one inventory and its stored form. Few slots change from one beat to the next, so it
// keeps what it has converted.
type slots struct {
	known []slot
	items map[int]Item // of the known slots; it is replaced and never changed
}

// read returns the inventory's stored form. It is never nil, which would be stored as a null that no patch can add to.
func (s *slots) read(inv *inventory.Inventory) map[int]Item {
	stacks := inv.Slots()
	if slices.EqualFunc(s.known, stacks, slot.holds) {
		return s.items
	}
	known, items := make([]slot, len(stacks)), make(map[int]Item, len(s.items))
	for i, stack := range stacks {
		known[i] = s.convert(stack, i)
		if !stack.Empty() {
			items[i] = *known[i].item
		}
	}
	s.known, s.items = known, items
	return items
}

// convert looks first in the slot that the stack is in now, and then in those that it may have been moved from.
func (s *slots) convert(stack item.Stack, at int) slot {
	if stack.Empty() {
		return slot{stack: stack}
	}
	if at < len(s.known) && s.known[at].holds(stack) {
		return s.known[at]
	}
	for _, other := range s.known {
		if other.holds(stack) {
			return other
		}
	}
	it := ItemOf(stack)
	return slot{stack, &it, it.mayChangeInPlace()}
}

// write makes the inventory hold the items. It returns those that cannot be in their slots, in the slots' order.
func (s *slots) write(inv *inventory.Inventory, items map[int]Item) (left []Item) {
	has := s.read(inv)
	for i := range has {
		if _, wanted := items[i]; !wanted {
			_ = inv.SetItem(i, item.Stack{}) // the slot exists
		}
	}
	for _, i := range slices.Sorted(maps.Keys(items)) {
		it := items[i]
		if has[i].equal(it) {
			continue
		}
		it.Count -= put(inv, i, it)
		if !it.isEmpty() {
			left = append(left, it)
		}
	}
	return left
}

// put empties a slot, and returns how many of the item it then takes. Dragonfly silently cuts a stack that is too
// large, and ignores one that does not belong in the slot.
func put(inv *inventory.Inventory, slot int, it Item) (taken int) {
	if inv.SetItem(slot, item.Stack{}) != nil {
		return 0
	}
	stack, err := it.Stack()
	if err != nil {
		return 0
	}
	_ = inv.SetItem(slot, stack) // the slot exists
	held, _ := inv.Item(slot)
	return held.Count()
}

// waiting is the items that a player owns and has in no slot.
type waiting struct {
	stacks  []waitingStack
	unknown []Item // to this server
}

// waitingStack has its count in item.
type waitingStack struct {
	stack item.Stack
	item  Item
}

// set replaces the items. It calls report for each that this server does not know, unless it had that one before.
func (w *waiting) set(items []Item, report func(error)) {
	reported := w.unknown
	*w = waiting{}
	for _, it := range items {
		stack, err := it.Stack()
		if err != nil {
			w.unknown = append(w.unknown, it)
			if !slices.ContainsFunc(reported, it.equal) {
				report(err)
			}
		} else if !stack.Empty() {
			w.stacks = append(w.stacks, waitingStack{stack, it})
		}
	}
}

// deliver moves what fits into the inventory. While that is full, only the first few stacks are tried, so that
// a long list costs a beat little.
func (w *waiting) deliver(inv *inventory.Inventory) {
	const maxRefused = 4
	refused := 0
	for i := 0; i < len(w.stacks) && refused < maxRefused; i++ {
		s := &w.stacks[i]
		// No inventory has room for more, and AddItem miscounts above 32 bits.
		offered := min(s.item.Count, inv.Size()*s.stack.MaxCount())
		added, _ := inv.AddItem(s.stack.Grow(offered - s.stack.Count())) // it fails only for lack of room
		s.item.Count -= added
		if !s.item.isEmpty() {
			refused++
		}
	}
	w.stacks = slices.DeleteFunc(w.stacks, func(s waitingStack) bool { return s.item.isEmpty() })
}

func (w *waiting) items() []Item {
	items := make([]Item, 0, len(w.stacks)+len(w.unknown))
	for _, s := range w.stacks {
		items = append(items, s.item)
	}
	return append(items, w.unknown...)
}
