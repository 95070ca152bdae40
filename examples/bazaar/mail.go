package bazaar

import (
	"fmt"

	"github.com/keepblox-go/keepblox"
)

// Mail is every message of the game. A gift can wait for years, and the game's
// migrations leave mail alone, so these three types are frozen. A new need gets a new Kind.
type Mail struct {
	Kind  string // only "goods" so far
	Goods Goods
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
	if mail.Kind != "goods" { // it waits for a release that knows it
		return fmt.Errorf("unknown kind of mail %q", mail.Kind)
	}
	d.add(mail.Goods)
	return nil
}
