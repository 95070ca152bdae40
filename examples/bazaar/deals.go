package bazaar

import (
	"context"
	"fmt"

	"github.com/keepblox-go/keepblox"
)

const (
	startCoins = 500
	swordPrice = 20
	guild      = "owls" // everyone is a member
)

type profile = keepblox.Profile[Player]

func (s *Server) change(ctx context.Context, p *profile, r Request) error {
	if r.ID == "" || r.Price < 0 {
		return fmt.Errorf("%w: the request has no id, or a negative price", ErrRefused)
	}
	// Others write to the guild too, so an id names its sender.
	id := fmt.Sprintf("%q/%s", p.Key(), r.ID)
	once := keepblox.WithID(id)
	switch r.Verb {
	case "buy":
		return p.Edit(ctx, func(d *Player) error {
			_, err := d.take(Lot{Coins: swordPrice})
			d.Items = append(d.Items, Item{ID: id, Kind: "sword", Level: 1})
			return err // an error undoes it all
		}, once)
	case "gift":
		return p.Transfer(ctx, func(d *Player, out keepblox.Outbox) error {
			goods, err := d.take(r.Give)
			out.Send(s.players, r.To, Mail{Kind: "goods", Goods: goods})
			return err
		}, once)
	case "deposit":
		return s.bank(ctx, p.Key(), r.Price, once)
	case "withdraw":
		return s.bank(ctx, p.Key(), -r.Price, once)
	case "list":
		return s.list(ctx, p.Key(), r, once)
	case "cancel":
		return s.cancel(ctx, p.Key(), r, once)
	case "bid":
		return s.bid(ctx, p.Key(), r, once)
	case "challenge":
		return s.challenge(ctx, p.Key(), r, once)
	case "resign":
		return s.resign(ctx, p.Key(), r, once)
	}
	// Not a refusal: a later release may know the verb, and may have done it already.
	return fmt.Errorf("unknown verb %q", r.Verb)
}

// bank moves coins from a player to the guild, or back if they are negative.
func (s *Server) bank(ctx context.Context, player string, coins int64, once keepblox.Option) error {
	member, bank := s.players.Party(player), s.guilds.Party(guild)
	return keepblox.Transact(ctx, []keepblox.AnyParty{member, bank}, func() error {
		if coins > member.Data().Coins || -coins > bank.Data().Bank {
			return fmt.Errorf("%w: not enough coins", ErrRefused)
		}
		member.Data().Coins -= coins
		bank.Data().Bank += coins
		return nil
	}, once)
}
