package dragonfly

import (
	"github.com/df-mc/dragonfly/server"
	"github.com/df-mc/dragonfly/server/player"
	"github.com/df-mc/dragonfly/server/world"
	"github.com/go-gl/mathgl/mgl64"
)

var dimensions = map[string]world.Dimension{"overworld": world.Overworld, "nether": world.Nether, "end": world.End}

// home is the worlds in which a server keeps its players' places: its overworld, nether and end.
type home struct {
	name   string                  // Options.World
	worlds map[string]*world.World // by the name of the dimension
}

func homeOf(srv *server.Server, name string) home {
	return home{name, map[string]*world.World{"overworld": srv.World(), "nether": srv.Nether(), "end": srv.End()}}
}

func placeOf(c player.Config, worldName, dimension string) Place {
	return Place{
		World: worldName, Dimension: dimension,
		X: c.Position.X(), Y: c.Position.Y(), Z: c.Position.Z(),
		Yaw: c.Rotation.Yaw(), Pitch: c.Rotation.Pitch(), FallDistance: c.FallDistance,
	}
}

func (p Place) position() mgl64.Vec3 { return mgl64.Vec3{p.X, p.Y, p.Z} }

// find returns a player's place here, and its world. That is nil if they have no place here.
func (h home) find(p *Player) (Place, *world.World) {
	place, _ := p.placeIn(h.name)
	return place, h.worlds[place.Dimension]
}

// arrive returns where a player starts. That is the spawn if they are new here, or were dead when their server stopped.
func (h home) arrive(p *Player) (Place, *world.World) {
	place, w := h.find(p)
	if w != nil && p.Health > 0 {
		return place, w
	}
	w = h.worlds["overworld"]
	return placeOf(player.Config{Position: w.Spawn().Vec3Centre()}, h.name, "overworld"), w
}

// read notes the player's place, unless they are in a world of the game's own, which a login could not find.
func (h home) read(p *Player, c player.Config, w *world.World) {
	if dimension, ok := nameOf(h.worlds, w); ok {
		p.Places = withPlace(p.Places, placeOf(c, h.name, dimension))
	}
}
