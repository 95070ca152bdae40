package dragonfly

import (
	"cmp"
	"slices"
	"time"

	"github.com/df-mc/dragonfly/server/entity/effect"
	"github.com/df-mc/dragonfly/server/player"
	"github.com/df-mc/dragonfly/server/world"
)

// This file copies all of a player's state but their items and their place.

const tick = time.Second / 20

var gameModes = map[string]world.GameMode{
	"survival":  world.GameModeSurvival,
	"creative":  world.GameModeCreative,
	"adventure": world.GameModeAdventure,
	"spectator": world.GameModeSpectator,
}

// nameOf returns the name under which a table has a value.
func nameOf[V comparable](table map[string]V, value V) (string, bool) {
	for name, other := range table {
		if other == value {
			return name, true
		}
	}
	return "", false
}

// readStatus sets the fields that Dragonfly gives a provider. It keeps the effects that this server does not know,
// and the last game mode if the player has one of the game's own.
func (p *Player) readStatus(c player.Config) {
	p.HeldSlot = c.HeldSlot
	p.Food, p.Saturation, p.Exhaustion, p.FoodTick = c.Food, c.Saturation, c.Exhaustion, c.FoodTick
	p.Experience, p.EnchantmentSeed = c.Experience, c.EnchantmentSeed
	p.Air, p.MaxAir, p.Fire = c.AirSupply, c.MaxAirSupply, int(c.FireTicks)
	if name, ok := nameOf(gameModes, c.GameMode); ok {
		p.GameMode = name
	}
	p.Effects = slices.DeleteFunc(slices.Clone(p.Effects), Effect.isKnown)
	for _, active := range c.Effects {
		if id, ok := effect.ID(active.Type()); ok {
			p.Effects = append(p.Effects, Effect{
				ID: id, Level: active.Level(), Ticks: int(active.Duration() / tick),
				Infinite: active.Infinite(), Ambient: active.Ambient(), ParticlesHidden: active.ParticlesHidden(),
			})
		}
	}
	slices.SortFunc(p.Effects, func(a, b Effect) int { return cmp.Compare(a.ID, b.ID) })
	// A health boost adds to the maximum each time that it starts, which it does again at every login.
	p.Health, p.MaxHealth = c.Health, c.MaxHealth-healthBoost(c.Effects)
}

func healthBoost(effects []effect.Effect) float64 {
	const pointsPerLevel = 4
	for _, active := range effects {
		if active.Type() == effect.HealthBoost {
			return pointsPerLevel * float64(active.Level())
		}
	}
	return 0
}

func (e Effect) lastingType() (effect.LastingType, bool) {
	kind, _ := effect.ByID(e.ID)
	lasting, ok := kind.(effect.LastingType)
	return lasting, ok
}

func (e Effect) isKnown() bool {
	_, known := e.lastingType()
	return known
}

// start does nothing if the effect is over, or unknown to this server.
func (e Effect) start(p *player.Player) {
	kind, known := e.lastingType()
	if !known || e.Level < 1 || e.Ticks <= 0 && !e.Infinite {
		return
	}
	left := time.Duration(min(e.Ticks, maxTicks)) * tick
	active := effect.New(kind, e.Level, left)
	if e.Infinite {
		active = effect.NewInfinite(kind, e.Level)
	} else if e.Ambient {
		active = effect.NewAmbient(kind, e.Level, left)
	}
	if e.ParticlesHidden {
		active = active.WithoutParticles()
	}
	p.AddEffect(active)
}

// maxTicks is the most that the protocol carries. Far more would overflow a duration, on which Dragonfly panics.
const maxTicks = 1<<31 - 1

// writeStatus sets only what differs between two states, so that it undoes nothing that has happened since from.
func writeStatus(p *player.Player, from, to *Player) {
	if to.GameMode != from.GameMode {
		p.SetGameMode(cmp.Or(gameModes[to.GameMode], p.Tx().World().DefaultGameMode()))
	}
	if to.HeldSlot != from.HeldSlot {
		_ = p.SetHeldSlot(to.HeldSlot) // one outside the hotbar changes nothing
	}
	if to.Food != from.Food || to.Saturation != from.Saturation {
		p.SetFood(to.Food)
		p.Saturate(0, to.Saturation-p.Data().Saturation)
	}
	if to.Experience != from.Experience {
		// AddExperience would play a sound and ask the game's handler.
		p.RemoveExperience(p.Experience() - max(to.Experience, 0))
	}
	if to.Air != from.Air || to.MaxAir != from.MaxAir {
		p.SetMaxAirSupply(time.Duration(to.MaxAir) * tick)
		p.SetAirSupply(time.Duration(to.Air) * tick)
	}
	if to.Fire != from.Fire {
		p.SetOnFire(time.Duration(to.Fire) * tick)
	}
	effectsDiffer := writeEffects(p, from.Effects, to.Effects)
	if to.Absorption != from.Absorption || effectsDiffer {
		p.SetAbsorption(to.Absorption) // an absorption effect has filled it as it started
	}
	if to.Health != from.Health || to.MaxHealth != from.MaxHealth || effectsDiffer {
		writeHealth(p, to)
	}
}

func writeEffects(p *player.Player, from, to []Effect) (differ bool) {
	for _, old := range from {
		if kind, known := old.lastingType(); known && !slices.Contains(to, old) {
			p.RemoveEffect(kind)
		}
	}
	for _, wanted := range to {
		if !slices.Contains(from, wanted) {
			wanted.start(p)
		}
	}
	return !slices.Equal(from, to)
}

// writeHealth neither kills nor revives, since Dragonfly does much else at those moments.
func writeHealth(p *player.Player, to *Player) {
	health := healthOf(p)
	health.SetMaxHealth(to.MaxHealth + healthBoost(p.Effects()))
	if to.Health > 0 && !p.Dead() {
		health.AddHealth(to.Health - health.Health())
	}
	p.SetMaxHealth(health.MaxHealth()) // this tells the client
}
