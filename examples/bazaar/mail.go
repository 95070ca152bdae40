package bazaar

import (
	"fmt"

	"github.com/keepblox-go/keepblox"
)

// Mail is every message of the game. Migrations do not reach mail, and a gift can
// wait for years, so these three types are frozen. A new need gets a new Kind.
type Mail struct {
	Kind  string // "goods" or, since the second release, "offer"
	Goods Goods
	Price int64
}

// Goods is value on its way between two owners.
type Goods struct {
	Coins int64
	Items []Packed
}

// Packed is an item in the mail. It keeps the field names that Item once had.
type Packed struct {
	ID, Name string
	Level    int
}

func playerMail(d *Player, m keepblox.Message) error {
	var mail Mail
	if err := m.Decode(&mail); err != nil {
		return err
	}
	switch {
	case mail.Kind == "goods", m.Returned: // a returned offer is the player's own goods
		d.add(mail.Goods)
	case mail.Kind == "offer":
		d.Offers = append(d.Offers, Offer{ID: m.ID, Seller: m.FromKey, Goods: mail.Goods, Price: mail.Price})
	default: // it waits for a release that knows it
		return fmt.Errorf("unknown kind of mail %q", mail.Kind)
	}
	return nil
}

func guildMail(g *Guild, m keepblox.Message) error {
	var mail Mail
	if err := m.Decode(&mail); err != nil {
		return err
	}
	if mail.Kind != "goods" || len(mail.Goods.Items) > 0 {
		return fmt.Errorf("the bank takes only coins, not %+v", mail)
	}
	g.Bank += mail.Goods.Coins
	return nil
}
