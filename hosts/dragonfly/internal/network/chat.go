package network

import (
	"context"
	"errors"
	"fmt"
	"log"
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

// handler runs the commands that a player says.
type handler struct {
	player.NopHandler
	game      *game
	profile   *keepblox.Profile[Data]
	notedMode world.GameMode
}

func (h *handler) HandleChat(event *player.Context, text *string) {
	event.Cancel()
	p := event.Val()
	verb, argument, _ := strings.Cut(*text, " ")
	if verb == "drop" { // it gets no answer, so that a client can say it without pause
		h.game.ground.drop(p)
		return
	}
	handle := p.H()
	answer := func(err error) {
		handle.ExecWorld(func(_ *world.Tx, e world.Entity) { e.(*player.Player).Message(answerText(err)) })
	}
	switch verb {
	case "buy", "sell", "pin":
		go func() { answer(h.call(verb, argument)) }()
	default:
		p.Message(answerText(h.run(p, verb, argument)))
	}
}

func answerText(err error) string {
	if err != nil {
		return answerPrefix + err.Error()
	}
	return answerPrefix
}

// HandleQuit drops all of a player's diamonds if they leave during a fight, and logs what they leave with.
func (h *handler) HandleQuit(p *player.Player) {
	if p.ScoreTag() != "fighting" {
		return
	}
	for h.game.ground.drop(p) {
	}
	log.Printf("%s has fled with %d coins", p.Name(), h.profile.Data().Game.Coins)
}

// call carries out a command that waits for the database.
func (h *handler) call(verb, argument string) error {
	ctx := context.Background()
	switch verb {
	case "sell":
		return h.sell(ctx, argument)
	case "pin":
		_, err := h.profile.Pin(time.Minute)
		return err
	}
	return h.profile.Purchase(ctx, argument, func(d *Data) error {
		d.Game.Coins -= 10
		d.Player.Give(diamonds(1))
		return nil
	})
}

// run carries out a command in the player's transaction.
func (h *handler) run(p *player.Player, verb, argument string) error {
	switch verb {
	case "wait":
	case "fight":
		p.SetScoreTag("fighting")
	case "buy-here":
		return h.call("buy", argument)
	case "mutate":
		return h.profile.Mutate(func(d *Data) { d.Player.Give(diamonds(1)) })
	case "note-mode":
		h.notedMode = p.GameMode()
	case "restore-mode":
		p.SetGameMode(h.notedMode)
	case "travel":
		h.travel(p)
	default:
		return fmt.Errorf("no command is named %q", verb)
	}
	return nil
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

// travel moves a player between the overworld and the nether.
func (h *handler) travel(p *player.Player) {
	to := h.game.Nether()
	if p.Tx().World() == to {
		to = h.game.World()
	}
	go p.H().ExecWorld(func(tx *world.Tx, e world.Entity) {
		handle := tx.RemoveEntity(e)
		to.Exec(func(tx *world.Tx) { tx.AddEntity(handle).(*player.Player).Teleport(to.Spawn().Vec3Centre()) })
	})
}
