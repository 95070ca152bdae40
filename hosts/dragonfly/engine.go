package dragonfly

import (
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/df-mc/dragonfly/server/item/inventory"
	"github.com/df-mc/dragonfly/server/player"
	"github.com/df-mc/dragonfly/server/world"

	"github.com/keepblox-go/keepblox"
)

// engine joins a profile to a player in a world.
//
// A player has joined once the first push has given them their state. They may then be held, any number of times,
// until they have left: by themselves, or because the session has ended. While they are held, and after they have
// left, the world does not have their state. A copy then stands in for it, so the library can go on pulling and
// pushing until the session is over.
type engine[G any] struct {
	server *Server[G]
	handle *world.EntityHandle
	log    *slog.Logger
	// visits has room for one, since any of the library's functions does all that waits.
	visits  chan func()
	stopped chan struct{}
	// visiting is locked while a visit waits or runs. Dragonfly serves a player's transactions in no fair order, so
	// a flood of packets could otherwise keep a visit waiting.
	visiting sync.Mutex
	hold     atomic.Pointer[hold]

	// The rest is used in visits and by the player's world. Once the player has left, only visits use it.

	// player is from the latest visit. Outside that, only the methods that need no transaction may be called.
	player  *player.Player
	mirror  mirror
	joined  bool
	left    bool
	expelBy error  // why the session has ended, until the visit that stopped play is over
	copied  Player // while held, or once left
	gained  []Item // during the last hold
	carried int    // by the profile's data, after the last pull or push
}

func newEngine[G any](s *Server[G], p *player.Player) *engine[G] {
	log := s.log.With("player", p.Name(), "uuid", p.UUID())
	return &engine[G]{
		server:  s,
		handle:  p.H(),
		log:     log,
		visits:  make(chan func(), 1),
		stopped: make(chan struct{}),
		player:  p,
		mirror: mirror{home: s.home, reportUnknown: func(err error) {
			log.Warn("An item is kept in the player's Waiting, since this server cannot give it to them.", "err", err)
		}},
	}
}

var errNotJoined = errors.New("the profile did not reach the player in time")

// attach is called in the transaction in which the player spawns, and gives them their state before it returns.
func (e *engine[G]) attach(profile *keepblox.Profile[Data[G]], p *player.Player) error {
	err := profile.Attach(keepblox.Engine[Data[G]]{
		Run: e.run, Pull: e.pull, Push: e.push, Hold: e.setHeld, Stop: e.stop, NoWaiting: true,
	})
	if err != nil {
		return err
	}
	go emptyAtEnd(profile.Done(), inventoriesOf(p.Data(), craftingOf(p)))
	defer func() { go e.runVisits() }()
	// The whole world waits, so a profile that is busy for long costs its player the login.
	tooLate := time.After(time.Second)
	for !e.joined && !e.left {
		select {
		case visit := <-e.visits:
			e.runWith(p, visit)
		case <-tooLate:
			e.left = true // the first push must not go to a player who is being turned away
			return errNotJoined
		}
	}
	return nil
}

// emptyAtEnd takes a player's items when their session ends. A world that hangs cannot be told to stop play, and
// when it goes on it first runs what was waiting: a tick, a packet, or the game's code. Those find nothing to drop.
func emptyAtEnd(ended <-chan struct{}, inventories [inventoryCount]*inventory.Inventory) {
	<-ended
	for _, inv := range inventories {
		takeAll(inv)
	}
}

func (e *engine[G]) run(visit func()) {
	select {
	case e.visits <- visit:
	default:
	}
}

func (e *engine[G]) runVisits() {
	for {
		select {
		case visit := <-e.visits:
			e.runInWorld(visit)
		case <-e.stopped:
			return
		}
	}
}

// runInWorld runs a visit in whichever world the player is in, or here if they have left.
func (e *engine[G]) runInWorld(visit func()) {
	e.visiting.Lock()
	defer e.visiting.Unlock()
	// ExecWorld's result cannot say which: it is true if the player leaves while the function waits its turn.
	var began atomic.Bool
	e.handle.ExecWorld(func(_ *world.Tx, entity world.Entity) {
		if !began.Swap(true) {
			e.runWith(entity.(*player.Player), visit)
		}
	})
	if !began.Swap(true) {
		visit()
	}
}

// runWith runs a visit in a player's transaction. If that stops play, the player is expelled in the same transaction
// but after the visit, where the game's HandleQuit may call the library.
func (e *engine[G]) runWith(p *player.Player, visit func()) {
	e.player = p
	visit()
	if e.expelBy == nil {
		return
	}
	message := e.server.message(e.expelBy)
	e.expelBy = nil
	if _, inWorld := e.handle.Entity(p.Tx()); inWorld {
		expel(p, message)
		return
	}
	// One of the game's handlers has taken the player out of their world during this visit.
	go e.handle.ExecWorld(func(_ *world.Tx, entity world.Entity) { expel(entity.(*player.Player), message) })
}

// delayPacket is called before Dragonfly gets a packet, which goes after any visit that is waiting.
func (e *engine[G]) delayPacket() {
	e.visiting.Lock()
	h := e.hold.Load()
	e.visiting.Unlock()
	if h != nil {
		h.awaitLift()
	}
}

func (e *engine[G]) usesCopy() bool { return e.left || e.hold.Load() != nil }

func (e *engine[G]) pull(d *Data[G]) {
	if d.Player.carried() != e.carried {
		e.log.Error("Mutate or Update has changed a player's items, and that change is lost. Use Edit instead.")
	}
	if e.usesCopy() {
		d.Player = e.copied
	} else {
		restoreGameMode(e.player) // the game may have noted it during a hold, and set it again since
		d.Player = e.mirror.read(e.player, e.player.Tx().World())
	}
	e.carried = d.Player.carried()
}

func (e *engine[G]) push(d *Data[G]) {
	e.carried = d.Player.carried()
	switch {
	case e.usesCopy():
		e.copied = d.Player
	case e.joined:
		e.mirror.write(e.player, d.Player)
	default:
		e.mirror.join(e.player, d.Player)
		e.joined = true
	}
}

func (e *engine[G]) setHeld(held bool) {
	switch {
	case !held:
		e.endHold()
	case !e.left:
		e.copied = e.mirror.read(e.player, e.player.Tx().World())
		e.hold.Store(beginHold(e.player))
	}
}

func (e *engine[G]) endHold() {
	e.liftHold()
	e.copied.Waiting = append(slices.Clip(e.copied.Waiting), e.gained...)
	e.gained = nil
	if !e.left {
		restoreGameMode(e.player)
		e.mirror.write(e.player, e.copied)
	}
}

func (e *engine[G]) liftHold() {
	if h := e.hold.Swap(nil); h != nil {
		e.gained = h.lift(e.player)
	}
}

// leave is called in the transaction that takes the player out of a world.
func (e *engine[G]) leave(from *world.World) {
	switch {
	case e.left:
	case e.hold.Load() != nil:
		e.liftHold()
	default:
		e.copied = e.mirror.read(e.player, from)
	}
	e.left = true
}

func (e *engine[G]) stop(reason error) {
	close(e.stopped)
	if !e.left {
		e.left, e.expelBy = true, reason
	}
}

// expel takes a player out of the world in this transaction. Player.Disconnect would leave them in it for a while,
// and Dragonfly would go on handling the packets that they have sent.
func expel(p *player.Player, message string) {
	// What they carry belongs to their profile now, so the game's handler must find nothing to drop.
	takeItems(p)
	p.RemoveExperience(p.Experience())
	handler, session := p.Handler(), p.Data().Session
	p.Handle(player.NopHandler{})
	handler.HandleQuit(p)

	session.Disconnect(message)
	session.CloseConnection()
	session.Close(p.Tx(), p)
}
