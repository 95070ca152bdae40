package admin_test

import (
	"strings"
	"testing"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
)

func TestAReceiptIsGrantedOnceWhoeverSendsIt(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	players := game(s, gameOptions())
	grant := func(d *player) error { d.Coins += 500; return nil }
	send := func(o admin.SendOptions) error { return s.Send(ctx, store, "ann", []byte(`{"Coins":500}`), o) }

	check(t, send(admin.SendOptions{Receipt: "before"}))
	check(t, send(admin.SendOptions{Receipt: "before"}))
	equal(t, "waiting messages", len(must(s.Get(ctx, store, "ann")).Mail), 1)
	ann := must(players.Load(ctx, "ann"))
	check(t, ann.Purchase(ctx, "before", grant))
	check(t, ann.Purchase(ctx, "after", grant))
	check(t, ann.Release(ctx))
	check(t, send(admin.SendOptions{Receipt: "after", ID: "ticket-1"}))
	equal(t, "coins", must(players.Load(ctx, "ann")).Data().Coins, 1000)

	wantError(t, send(admin.SendOptions{Receipt: strings.Repeat("r", 256)}), keepblox.ErrInvalid, "receipt")
}
