package bazaar

import (
	"fmt"
	"slices"

	"github.com/keepblox-go/keepblox"
)

// Player is a profile's data.
type Player struct {
	Coins int64 // was Gold
	Items []Item
	Wins  int // new: the first release keeps it without reading it
}

// Item is one of a kind.
type Item struct {
	ID    string
	Kind  string // was Name
	Level int
}

// Listing is a shared document that holds goods while they are for sale.
type Listing struct {
	Seller string
	Goods  Goods
	Price  int64
}

// Match is a shared document that holds the stakes until there is a winner.
type Match struct {
	Players []string
	Pot     int64
}

// Guild is a shared document.
type Guild struct{ Bank int64 }

var migrations = []keepblox.Migration{{
	Up: func(d keepblox.Fields) error {
		d.Rename("Gold", "Coins")
		return d.Each("Items", func(item keepblox.Fields) { item.Rename("Name", "Kind") })
	},
	Down: func(d keepblox.Fields) error {
		d.Rename("Coins", "Gold")
		return d.Each("Items", func(item keepblox.Fields) { item.Rename("Kind", "Name") })
	},
}}

// Lot names what a player is to give up: coins, an item or both.
type Lot struct {
	Coins int64
	Item  string
}

func (d *Player) take(lot Lot) (Goods, error) {
	i := slices.IndexFunc(d.Items, func(item Item) bool { return item.ID == lot.Item })
	if lot.Coins < 0 || lot.Coins > d.Coins || lot.Item != "" && i < 0 {
		return Goods{}, fmt.Errorf("%w: cannot give %+v", ErrRefused, lot)
	}
	goods := Goods{Coins: lot.Coins}
	d.Coins -= lot.Coins
	if i >= 0 {
		goods.Items = []Packed{{ID: lot.Item, Name: d.Items[i].Kind, Level: d.Items[i].Level}}
		d.Items = slices.Delete(d.Items, i, i+1)
	}
	return goods, nil
}

func (d *Player) add(goods Goods) {
	d.Coins += goods.Coins
	for _, item := range goods.Items {
		d.Items = append(d.Items, Item{ID: item.ID, Kind: item.Name, Level: item.Level})
	}
}
