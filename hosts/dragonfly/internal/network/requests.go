package network

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/df-mc/dragonfly/server/entity"
	"github.com/df-mc/dragonfly/server/entity/effect"
	"github.com/df-mc/dragonfly/server/item"
	"github.com/df-mc/dragonfly/server/item/inventory"
	"github.com/df-mc/dragonfly/server/player"
	"github.com/df-mc/dragonfly/server/world"
	"github.com/go-gl/mathgl/mgl64"
)

// Verb is what a request asks of a server. All but the first four are about one player.
type Verb string

// The verbs. Each is carried out through Dragonfly alone, as a game's own code would.
const (
	Count   Verb = "count"
	Hang    Verb = "hang"    // the overworld, for Number milliseconds
	Shuffle Verb = "shuffle" // from now on, swap two stacks of each player at each tick
	Visits  Verb = "visits"  // since they were last asked for
	Look    Verb = "look"
	Add     Verb = "add"   // Number diamonds
	Learn   Verb = "learn" // until the player has Number points of experience
	Equip   Verb = "equip" // with something in each kind of state
	Kill    Verb = "kill"
	Fill    Verb = "fill"  // with page Number of [Samples]
	Check   Verb = "check" // that the player has exactly that page
)

// Request is one line of a server's standard input.
type Request struct {
	Verb   Verb
	Player string
	Number int
}

// Reply is one line of a server's standard output.
type Reply struct {
	Err         string
	Address, ID string // in the first

	Ground, Players, Profiles int // for Count
	Visits                    VisitTimes

	// The rest describe the request's player, after the request.
	Diamonds  int // in the inventory
	Coins     int
	Held      bool
	Dimension string
	Position  mgl64.Vec3
	State     string // all else that should move between servers
}

func (g *game) handle(r Request) (reply Reply) {
	switch r.Verb {
	case Hang:
		hanging := make(chan struct{})
		g.World().Exec(func(*world.Tx) {
			close(hanging)
			time.Sleep(time.Duration(r.Number) * time.Millisecond)
		})
		<-hanging
		return reply
	case Shuffle:
		go g.shuffle()
		return reply
	case Visits:
		reply.Visits = g.visits.collect()
		return reply
	case Count:
		<-g.World().Exec(g.ground.collect)
		reply.Ground, reply.Players = int(g.ground.collected.Load()), g.PlayerCount()
		for range g.Store.Profiles() {
			reply.Profiles++
		}
		return reply
	}
	reply.Err = r.Player + " is not here"
	if handle, online := g.Player(ID(r.Player)); online {
		handle.ExecWorld(func(_ *world.Tx, e world.Entity) { reply = g.handlePlayer(e.(*player.Player), r) })
	}
	return reply
}

func (g *game) handlePlayer(p *player.Player, r Request) (reply Reply) {
	var err error
	switch r.Verb {
	case Add:
		_, err = p.Inventory().AddItem(diamonds(r.Number))
	case Learn:
		p.AddExperience(r.Number - p.Experience())
	case Equip:
		equip(p)
	case Kill:
		p.Hurt(1000, entity.VoidDamageSource{})
	case Fill:
		err = fill(p, SamplePage(r.Number))
	case Check:
		err = check(p, SamplePage(r.Number))
	}
	if err != nil {
		reply.Err = err.Error()
	}
	for _, stack := range p.Inventory().Items() {
		if stack.Comparable(diamonds(1)) {
			reply.Diamonds += stack.Count()
		}
	}
	reply.Coins, reply.Held = g.Profile(p).Data().Game.Coins, g.Held(p)
	reply.Dimension, reply.Position, reply.State = fmt.Sprint(p.Tx().World().Dimension()), p.Position(), describe(p)
	return reply
}

// Tick is how often Dragonfly ticks a world.
const Tick = time.Second / 20

func (g *game) shuffle() {
	for range time.Tick(Tick) {
		<-g.World().Exec(func(tx *world.Tx) {
			for e := range tx.Players() {
				inv := e.(*player.Player).Inventory()
				_ = inv.Swap(rand.N(inv.Size()), rand.N(inv.Size())) // both slots exist
			}
		})
	}
}

// Equipped is where Equip puts a player.
var Equipped = mgl64.Vec3{100.5, -60, -33.5}

func equip(p *player.Player) {
	p.Armour().Set(
		item.NewStack(item.Helmet{Tier: item.ArmourTierIron{}}, 1).Damage(7),
		item.NewStack(item.Elytra{}, 1),
		item.NewStack(item.Leggings{Tier: item.ArmourTierGold{}}, 1).WithCustomName("Shiny"),
		item.NewStack(item.Boots{Tier: item.ArmourTierDiamond{}}, 1),
	)
	_ = p.SetHeldSlot(5) // which is in the hotbar
	p.SetHeldItems(item.NewStack(item.Apple{}, 3), item.NewStack(item.Totem{}, 1))
	_ = p.EnderChestInventory().SetItem(26, item.NewStack(item.Emerald{}, 9)) // which is its last slot
	p.SetMaxHealth(30)
	p.AddEffect(effect.NewInfinite(effect.HealthBoost, 2))
	p.AddEffect(effect.NewAmbient(effect.Absorption, 2, time.Hour))
	p.AddEffect(effect.New(effect.Speed, 3, time.Hour).WithoutParticles())
	p.Hurt(5, entity.VoidDamageSource{})
	p.SetFood(11)
	p.AddExperience(1234)
	p.SetGameMode(world.GameModeAdventure)
	p.Teleport(Equipped)
}

func describe(p *player.Player) string {
	c := p.Data()
	var effects []string
	for _, e := range c.Effects {
		effects = append(effects, fmt.Sprintf("%T %d %v %t %t %t",
			e.Type(), e.Level(), e.Duration().Round(time.Hour), e.Ambient(), e.Infinite(), e.ParticlesHidden()))
	}
	slices.Sort(effects)
	return fmt.Sprintf("inventory %v armour %v off hand %v ender chest %v slot %d effects %v health %v of %v and %v "+
		"food %d experience %d seed %d mode %T speed %.3f",
		c.Inventory, c.Armour.Inventory(), c.OffHand, c.EnderChestInventory, c.HeldSlot, effects, c.Health, c.MaxHealth,
		p.Absorption(), c.Food, c.Experience, c.EnchantmentSeed, c.GameMode, p.Speed())
}

// slotOf returns the place of a sample: first the inventory, and then the ender chest.
func slotOf(p *player.Player, i int) (*inventory.Inventory, int) {
	if size := p.Inventory().Size(); i >= size {
		return p.EnderChestInventory(), i - size
	}
	return p.Inventory(), i
}

func fill(p *player.Player, stacks []item.Stack) error {
	for i, stack := range stacks {
		inv, slot := slotOf(p, i)
		if err := inv.SetItem(slot, stack); err != nil {
			return err
		}
	}
	return nil
}

func check(p *player.Player, stacks []item.Stack) error {
	for i, want := range stacks {
		inv, slot := slotOf(p, i)
		if got, _ := inv.Item(slot); !Same(got, want) {
			return fmt.Errorf("slot %d has %#v, and should have %#v", i, got, want)
		}
	}
	return nil
}
