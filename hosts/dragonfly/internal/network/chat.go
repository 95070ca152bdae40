package network

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/df-mc/dragonfly/server/player"
	"github.com/df-mc/dragonfly/server/world"

	"github.com/keepblox-go/keepblox"
)

const (
	welcome = "welcome"
	// A server's answer to a command is this, followed by its error if it had one.
	answerPrefix = "done:"
)

// handler runs the commands that a player says. It makes its durable calls on the world's goroutine, which is the
// hardest case for the library.
type handler struct {
	player.NopHandler
	game    *game
	profile *keepblox.Profile[Data]
}

func (h *handler) HandleChat(event *player.Context, text *string) {
	event.Cancel()
	p := event.Val()
	verb, argument, _ := strings.Cut(*text, " ")
	if verb == "drop" { // it gets no answer, so that a client can say it without pause
		h.game.ground.drop(p)
		return
	}
	if err := h.run(p, verb, argument); err != nil {
		p.Message(answerPrefix + err.Error())
		return
	}
	p.Message(answerPrefix)
}

// HandleQuit drops all of a player's diamonds if they leave during a fight.
func (h *handler) HandleQuit(p *player.Player) {
	for p.ScoreTag() == "fighting" && h.game.ground.drop(p) {
	}
}

func (h *handler) run(p *player.Player, verb, argument string) error {
	ctx := context.Background()
	switch verb {
	case "wait":
		return nil
	case "fight":
		p.SetScoreTag("fighting")
		return nil
	case "buy":
		return h.profile.Purchase(ctx, argument, func(d *Data) error {
			d.Game.Coins -= 10
			d.Player.Give(diamonds(1))
			return nil
		})
	case "sell":
		return h.sell(ctx, argument)
	case "sell-later":
		go func() { _ = h.sell(ctx, argument) }() // its result shows in the inventories
		return nil
	case "mutate":
		return h.profile.Mutate(func(d *Data) { d.Player.Give(diamonds(1)) })
	case "pin":
		_, err := h.profile.Pin(time.Minute)
		return err
	case "travel":
		h.travel(p)
		return nil
	}
	return fmt.Errorf("no command is named %q", verb)
}

// sell gives another player a diamond for one of their coins.
func (h *handler) sell(ctx context.Context, buyerName string) error {
	buyer, online := h.game.Store.Profile(Key(buyerName))
	if !online {
		return errors.New("the buyer is not here")
	}
	return keepblox.Trade(ctx, h.profile, buyer, func(seller, buyer *Data) error {
		seller.Game.Coins++
		buyer.Game.Coins--
		buyer.Player.Give(diamonds(1))
		return seller.Player.Take(diamonds(1))
	})
}

// travel moves a player between the overworld and the nether, and makes a purchase as they arrive.
func (h *handler) travel(p *player.Player) {
	to := h.game.Nether()
	if p.Tx().World() == to {
		to = h.game.World()
	}
	go p.H().ExecWorld(func(tx *world.Tx, e world.Entity) {
		handle := tx.RemoveEntity(e)
		to.Exec(func(tx *world.Tx) {
			arrived := tx.AddEntity(handle).(*player.Player)
			arrived.Teleport(to.Spawn().Vec3Centre())
			arrived.Messagef("arrived:%v", h.run(arrived, "buy", fmt.Sprint(time.Now().UnixNano())))
		})
	})
}
