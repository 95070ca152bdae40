package bazaar

import (
	"context"
	"fmt"
	"slices"

	"github.com/keepblox-go/keepblox"
)

// This is the first release, with only a shop and gifts. A game keeps as much of
// its last release as it takes to test the two side by side.

type firstPlayer struct {
	Gold  int64
	Items []Packed
}

type firstServer struct{ players *keepblox.Store[firstPlayer] }

func openFirst(srv *keepblox.Server) (game, error) {
	players, err := keepblox.NewStore(srv, "Players", keepblox.StoreOptions[firstPlayer]{
		Template: firstPlayer{Gold: startCoins},
		OnMessage: func(d *firstPlayer, m keepblox.Message) error {
			var mail Mail
			if err := m.Decode(&mail); err != nil {
				return err
			}
			if mail.Kind != "goods" {
				return fmt.Errorf("unknown kind of mail %q", mail.Kind)
			}
			d.Gold, d.Items = d.Gold+mail.Goods.Coins, append(d.Items, mail.Goods.Items...)
			return nil
		},
	})
	return firstServer{players}, err
}

func (s firstServer) Do(ctx context.Context, player string, r Request) (reply Reply, err error) {
	p, err := s.players.Load(ctx, player, keepblox.Reuse())
	if err != nil {
		return reply, err
	}
	if !slices.Contains(firstVerbs, r.Verb) {
		return reply, fmt.Errorf("unknown verb %q", r.Verb)
	}
	id := fmt.Sprintf("%q/%s", player, r.ID)
	err = p.Transfer(ctx, func(d *firstPlayer, out keepblox.Outbox) error {
		if r.Verb == "buy" {
			d.Gold, d.Items = d.Gold-swordPrice, append(d.Items, Packed{id, "sword", 1})
		} else {
			goods := Goods{Coins: r.Give.Coins}
			if i := slices.IndexFunc(d.Items, func(p Packed) bool { return p.ID == r.Give.Item }); i >= 0 {
				goods.Items = []Packed{d.Items[i]}
				d.Items = slices.Delete(d.Items, i, i+1)
			}
			d.Gold -= goods.Coins
			out.Send(s.players, r.To, Mail{Kind: "goods", Goods: goods})
		}
		if d.Gold < 0 {
			return ErrRefused
		}
		return nil
	}, keepblox.WithID(id))
	d := p.Data()
	reply.Player.add(Goods{Coins: d.Gold, Items: d.Items})
	return reply, err
}
