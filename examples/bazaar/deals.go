package bazaar

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
		return p.Transfer(ctx, send(r.Give, s.players, r.To, Mail{Kind: "goods"}), once)
	case "deposit":
		return p.Transfer(ctx, send(Lot{Coins: r.Give.Coins}, s.guilds, guild, Mail{Kind: "goods"}), once)
	case "withdraw":
		return s.guilds.Transfer(ctx, guild, withdraw(r.Give.Coins, s.players, p.Key()), once)
	case "sell":
		return s.sell(ctx, p, r, id)
	case "offer":
		return p.Transfer(ctx, send(r.Give, s.players, r.To, Mail{Kind: "offer", Price: r.Price}), once)
	case "accept", "decline":
		return p.Transfer(ctx, settle(r.Offer, r.Verb == "accept", s.players), once)
	}
	// Not a refusal: a later release may know the verb, and may have done it already.
	return fmt.Errorf("unknown verb %q", r.Verb)
}

// send takes a lot from a player and mails it.
func send(lot Lot, to keepblox.Destination, key string, mail Mail) func(*Player, keepblox.Outbox) error {
	return func(d *Player, out keepblox.Outbox) (err error) {
		mail.Goods, err = d.take(lot)
		out.Send(to, key, mail)
		return err
	}
}

// settle ends a trade across servers, which began when the seller mailed an offer.
// The buyer keeps the goods and mails the price, or mails the goods back.
func settle(offerID string, accept bool, players keepblox.Destination) func(*Player, keepblox.Outbox) error {
	return func(d *Player, out keepblox.Outbox) (err error) {
		i := slices.IndexFunc(d.Offers, func(o Offer) bool { return o.ID == offerID })
		if i < 0 {
			return fmt.Errorf("%w: no such offer", ErrRefused)
		}
		offer := d.Offers[i]
		d.Offers = slices.Delete(d.Offers, i, i+1)
		back := offer.Goods
		if accept {
			back, err = d.take(Lot{Coins: offer.Price})
			d.add(offer.Goods)
		}
		out.Send(players, offer.Seller, Mail{Kind: "goods", Goods: back})
		return err
	}
}

func withdraw(coins int64, players keepblox.Destination, key string) func(*Guild, keepblox.Outbox) error {
	return func(g *Guild, out keepblox.Outbox) error {
		if coins < 0 || coins > g.Bank {
			return fmt.Errorf("%w: the bank has %d coins", ErrRefused, g.Bank)
		}
		g.Bank -= coins
		out.Send(players, key, Mail{Kind: "goods", Goods: Goods{Coins: coins}})
		return nil
	}
}

// sell is a trade face to face. A real game gets the buyer's consent first.
func (s *Server) sell(ctx context.Context, seller *profile, r Request, id string) error {
	buyer, here := s.players.Profile(r.To)
	if !here {
		// This may be the repeat of a sale that was made before the two parted.
		if sold, err := seller.Applied(ctx, id); sold || err != nil {
			return err
		}
		return fmt.Errorf("%w: %q is not here", ErrRefused, r.To)
	}
	return keepblox.Trade(ctx, seller, buyer, func(seller, buyer *Player) error {
		goods, noGoods := seller.take(r.Give)
		price, noCoins := buyer.take(Lot{Coins: r.Price})
		buyer.add(goods)
		seller.add(price)
		return errors.Join(noGoods, noCoins)
	}, keepblox.WithID(id))
}
