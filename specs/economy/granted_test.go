package economy

import (
	"context"
	"testing"

	"github.com/keepblox-go/keepblox"
)

func TestGrantedKnowsAReceiptWhereverThePlayerIs(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		a, shop := g.start("A"), g.start("Shop")
		granted := func(receipt string) (yes bool) {
			shop.must(func(ctx context.Context) (err error) {
				yes, err = shop.players.Granted(ctx, "ada", receipt)
				return err
			})
			return yes
		}
		equal(g, "a receipt of a player who has never played", granted("mailed"), false)
		g.done(shop.send("ada", "mail", keepblox.AsReceipt("mailed"), keepblox.WithID("id")))
		equal(g, "a receipt that waits in the mail", granted("mailed"), true)
		ada := a.load("ada")
		g.done(a.buy(ada, "#bought"))
		equal(g, "a receipt of a player who is online", granted("#bought"), true)
		a.must(ada.Release)
		a.buryIDs()
		g.holds(players, "ada", "bought\"]", false)
		equal(g, "archived receipts", granted("#bought") && granted("mailed"), true)
		equal(g, "an id, or a receipt that was never used", granted("id") || granted("other"), false)
		g.refused(shop.Do(func(ctx context.Context) error {
			_, err := shop.players.Granted(ctx, "ada", "")
			return err
		}), keepblox.ErrInvalid)
	})
}
