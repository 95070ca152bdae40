package dragonfly

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/df-mc/dragonfly/server/item"
)

// Data is what a profile holds. Its key is the player's UUID.
type Data[G any] struct {
	// Player is copied from the world at each beat. Change it in an edit, a purchase, a trade or a message, and
	// never by Mutate or Update, whose changes the next copy would undo.
	Player Player
	// Game is the game's own data, which any call may change.
	Game G
}

// Player is Dragonfly's state of a player.
type Player struct {
	Name string // as at the last login
	XUID string `json:",omitzero"`

	// The keys of these maps are slots, from 0. The first nine of the inventory are the hotbar.
	Inventory  map[int]Item
	EnderChest map[int]Item
	Armour     map[int]Item // helmet, chestplate, leggings, boots
	OffHand    map[int]Item
	// Crafting is what is on the cursor, or in a crafting grid or an anvil. The next login puts it in the inventory.
	Crafting map[int]Item
	// Waiting has the items that go into the inventory as soon as there is room. It also keeps those that the
	// player's server does not know, until they join one that does.
	Waiting  []Item
	HeldSlot int

	Health, MaxHealth float64 // MaxHealth is without a health boost
	Absorption        float64
	Food              int
	Saturation        float64
	Experience        int // points
	Air, MaxAir       int // ticks
	Fire              int // ticks
	Effects           []Effect
	// GameMode is "survival", "creative", "adventure" or "spectator". Any other text means the world's default.
	GameMode string

	// Dragonfly takes these only at a login, so a change to an online player's is lost.
	Exhaustion      float64
	FoodTick        int
	EnchantmentSeed int64

	// Places says where the player is in each of the last worlds that they have played in, the latest first.
	Places []Place `json:",omitempty"`
}

// Effect is a lasting effect, such as speed.
type Effect struct {
	ID              int // Minecraft's number for it
	Level           int
	Ticks           int  // that are left
	Infinite        bool `json:",omitzero"`
	Ambient         bool `json:",omitzero"`
	ParticlesHidden bool `json:",omitzero"`
}

// Place is where a player is in one world.
type Place struct {
	World        string // see [Options.World]
	Dimension    string // "overworld", "nether" or "end"
	X, Y, Z      float64
	Yaw, Pitch   float64
	FallDistance float64 `json:",omitzero"`
}

// maxPlaces keeps a network that names each match's world from growing its profiles without end.
const maxPlaces = 32

// ErrNotEnough is the error of [Player.Take].
var ErrNotEnough = errors.New("the player does not have enough")

// Give adds a stack of any count. What does not fit in the inventory waits until there is room.
func (p *Player) Give(stack item.Stack) {
	if !stack.Empty() {
		p.Waiting = append(p.Waiting, ItemOf(stack))
	}
}

// Count is how many of the items in the inventory or in Waiting would stack with like.
func (p *Player) Count(like item.Stack) (count int) {
	for _, it := range slices.Concat(slices.Collect(maps.Values(p.Inventory)), p.Waiting) {
		if it.stacksWith(like) {
			count += it.Count
		}
	}
	return count
}

// Take removes a stack's count of the items that [Player.Count] counts. If there are too few, it removes none.
// A tool's wear is not compared, so to move one as it is, take it from its slot.
func (p *Player) Take(stack item.Stack) error {
	left := stack.Count()
	if has := p.Count(stack); has < left {
		return fmt.Errorf("%w %s: %d of %d", ErrNotEnough, ItemOf(stack).Name, has, left)
	}
	takeFrom := func(it Item) Item {
		if it.stacksWith(stack) {
			taken := min(it.Count, left)
			it.Count -= taken
			left -= taken
		}
		return it
	}
	for i, it := range p.Waiting {
		p.Waiting[i] = takeFrom(it)
	}
	for _, slot := range slices.Sorted(maps.Keys(p.Inventory)) {
		p.Inventory[slot] = takeFrom(p.Inventory[slot])
	}
	p.Waiting = slices.DeleteFunc(p.Waiting, Item.isEmpty)
	maps.DeleteFunc(p.Inventory, func(_ int, it Item) bool { return it.isEmpty() })
	return nil
}

// carried is the number of items that Give and Take change.
func (p *Player) carried() (count int) {
	for _, it := range p.Inventory {
		count += it.Count
	}
	for _, it := range p.Waiting {
		count += it.Count
	}
	return count
}

// placeIn returns the player's place in a world, if they have one.
func (p *Player) placeIn(world string) (Place, bool) {
	i := slices.IndexFunc(p.Places, func(place Place) bool { return place.World == world })
	if i < 0 {
		return Place{}, false
	}
	return p.Places[i], true
}

// withPlace returns a new list of places that begins with the latest.
func withPlace(places []Place, latest Place) []Place {
	list := []Place{latest}
	for _, place := range places {
		if place.World != latest.World && len(list) < maxPlaces {
			list = append(list, place)
		}
	}
	return list
}

// withDefaults gives a template the health, food and air of a new player, where it has none. It also makes the maps
// and lists, so that a patch or an edit can add to them.
func (p Player) withDefaults() Player {
	for _, items := range p.slotMaps() {
		if *items == nil {
			*items = map[int]Item{}
		}
	}
	p.Waiting, p.Effects = append([]Item{}, p.Waiting...), append([]Effect{}, p.Effects...)
	if p.MaxHealth == 0 {
		p.MaxHealth = 20
	}
	if p.Health == 0 {
		p.Health = p.MaxHealth
	}
	if p.Food == 0 {
		p.Food, p.Saturation = 20, 5
	}
	if p.MaxAir == 0 {
		p.Air, p.MaxAir = 300, 300
	}
	return p
}
