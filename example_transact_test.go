package keepblox_test

import (
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox"
)

type Listing struct {
	Item  string
	Price int
}

// A buyer who is online takes a listing, and its seller is paid while offline.
func ExampleTransact() {
	srv, stop := start()
	defer stop()
	players := openPlayers(srv)
	listings := must(keepblox.NewShared(srv, "Listings", keepblox.SharedOptions[Listing]{}))
	check(listings.Update(ctx, "lot-7", func(l *Listing) error {
		*l = Listing{Item: "sword", Price: 60}
		return nil
	}))
	check(must(players.Load(ctx, "bo")).Release(ctx))
	ada := must(players.Load(ctx, "ada"))

	buyer, seller, lot := players.Party("ada"), players.Party("bo"), listings.Party("lot-7")
	check(keepblox.Transact(ctx, []keepblox.AnyParty{buyer, seller, lot}, func() error {
		if !lot.Exists() || buyer.Data().Coins < lot.Data().Price {
			return errors.New("it is sold, or too dear")
		}
		buyer.Data().Coins -= lot.Data().Price
		seller.Data().Coins += lot.Data().Price
		buyer.Data().Items = append(buyer.Data().Items, lot.Data().Item)
		lot.Delete()
		return nil
	}, keepblox.WithID("ada/bid-3")))

	fmt.Println(ada.Data(), must(players.Peek(ctx, "bo")).Coins)
	// Output: {40 [sword]} 160
}

// receiveGift sends a gift back if the purse is full, and otherwise gives its sender a coin in thanks.
func receiveGift(d *Player, m keepblox.Message) error {
	var gift Gift
	if err := m.Decode(&gift); err != nil {
		return err
	}
	if m.FromKey != "" && !m.Returned && gift.Coins > 1 {
		if d.Coins+gift.Coins > 1000 {
			return keepblox.ErrBounce
		}
		gift.Coins--
		m.Outbox().Send(keepblox.StoreName(m.FromStore), m.FromKey, Gift{Coins: 1})
	}
	d.Coins += gift.Coins
	return nil
}

func ExampleNewMessage() {
	m := must(keepblox.NewMessage(Gift{Coins: 10}))
	m.FromStore, m.FromKey = "Players", "bo"
	var ada Player
	check(receiveGift(&ada, m))
	thanks := must(m.Sent())[0]

	fmt.Println(ada.Coins, thanks.Key, string(thanks.JSON()), receiveGift(&Player{Coins: 999}, m) != nil)
	// Output: 9 bo {"Coins":1} true
}
