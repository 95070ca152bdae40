package admin_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/internal/names"
)

var (
	overwrite = admin.ImportOptions{Overwrite: true}
	forced    = admin.ImportOptions{Overwrite: true, Force: true}
)

// town is a game in which ann and bob start with 100 coins each.
type town struct {
	*site
	players *keepblox.Store[player]
}

func newTown(t *testing.T) town {
	s := newSite(t)
	s.plant(line("ann", record(`{"Coins":100}`, 1)), line("bob", record(`{"Coins":100}`, 1)))
	return town{s, game(s, gameOptions())}
}

// session loads a player, who takes any mail, plays and leaves. It returns the player's coins.
func (g town) session(key string, play func(*profile) error) int64 {
	p := must(g.players.Load(g.t.Context(), key))
	if play != nil {
		check(g.t, play(p))
	}
	check(g.t, p.Release(g.t.Context()))
	return p.Data().Coins
}

func (g town) file(key string) string {
	var text strings.Builder
	must(g.Export(g.t.Context(), store, &text, admin.ExportOptions{Prefix: key}))
	return text.String()
}

func (g town) wantReplaced(file string, o admin.ImportOptions) {
	g.t.Helper()
	tally, skips, err := g.load(file, o)
	if err != nil || tally.Done != 1 {
		g.t.Fatal(tally, skips, err)
	}
}

// wantSkipped checks a dry run and a real one.
func (g town) wantSkipped(file string, because string) {
	g.t.Helper()
	before := g.exported()
	for _, dryRun := range []bool{true, false} {
		_, skips, err := g.load(file, admin.ImportOptions{Overwrite: true, DryRun: dryRun})
		check(g.t, err)
		wantError(g.t, skips["ann"], admin.ErrNeedsForce, because)
	}
	equal(g.t, "the store after a skip", g.exported(), before)
}

func (g town) buy(from, to int) {
	g.session("ann", func(p *profile) error {
		for i := from; i < to; i++ {
			check(g.t, p.Purchase(g.t.Context(), fmt.Sprint("r", i), func(d *player) error { d.Coins++; return nil }))
		}
		return nil
	})
}

func TestAnOverwriteKeepsWhatWaitsInTheFileAndWasTakenSince(t *testing.T) {
	for name, option := range map[string]keepblox.Option{
		"a purchase": keepblox.AsReceipt("order-9"), "a message with an id": keepblox.WithID("gift-1"),
	} {
		t.Run(name, func(t *testing.T) {
			g := newTown(t)
			check(t, g.players.Send(t.Context(), "ann", gift{500}, option))
			file := g.file("ann")
			equal(t, "coins", g.session("ann", nil), 600)
			g.wantReplaced(file, overwrite)
			check(t, g.players.Send(t.Context(), "ann", gift{500}, option))
			equal(t, "coins after the import and a repeat", g.session("ann", nil), 600)
		})
	}
}

func TestAnOverwriteSkipsAKeyWithAPurchaseThatTheFileLacks(t *testing.T) {
	g := newTown(t)
	g.buy(0, 1)
	file := g.file("ann")
	g.buy(1, 2)
	g.wantSkipped(file, `"r1"`)
	g.wantReplaced(file, forced)
	g.buy(1, 2)
	equal(t, "coins, without a second grant", g.session("ann", nil), 101)
}

func TestAnOverwriteSkipsAKeyWhoseWaitingPurchaseHasReachedTheArchive(t *testing.T) {
	g, ctx := newTown(t), t.Context()
	check(t, g.players.Send(ctx, "ann", gift{500}, keepblox.AsReceipt("order-9")))
	file := g.file("ann")
	g.session("ann", nil)
	for i := range 140 { // ids that are no purchases push the receipt out of the record
		step := func(d *player) error { d.Steps++; return nil }
		check(t, g.players.Edit(ctx, "ann", step, keepblox.WithID(fmt.Sprint(i))))
	}
	equal(t, "receipts in the record", must(g.Get(ctx, store, "ann")).Receipts, nil)
	g.wantSkipped(file, `"order-9"`)
}

func TestAnOverwriteSkipsAKeyAcrossAnExchange(t *testing.T) {
	for name, exchange := range exchanges {
		t.Run(name, func(t *testing.T) {
			g, ctx := newTown(t), t.Context()
			file := g.file("ann")
			g.session("ann", func(ann *profile) error {
				g.session("bob", func(bob *profile) error { return exchange(ctx, g.players, ann, bob) })
				return nil
			})
			g.session("ann", nil)
			g.wantSkipped(file, "a trade or a transfer")
			g.wantReplaced(file, forced)
			g.session("ann", nil)
			g.wantReplaced(file, overwrite) // the data is the file's again, so nothing lies in between
		})
	}
}

func TestAnOverwriteDoesNotBringBackATransferThatWentBack(t *testing.T) {
	g, ctx := newTown(t), t.Context()
	g.session("bob", func(bob *profile) error { return give(ctx, g.players, bob, "ann", 30) })
	file := g.file("ann")
	must(g.Drop(ctx, store, "ann", 1))
	g.wantReplaced(file, overwrite)
	equal(t, "the coins of ann and bob", []int64{g.session("ann", nil), g.session("bob", nil)}, []int64{100, 100})
}

func TestAnOverwriteDoesNotSendATransferAgain(t *testing.T) {
	g, ctx := newTown(t), t.Context()
	var file string
	g.session("ann", func(ann *profile) error {
		check(t, give(ctx, g.players, ann, "bob", 30))
		return nil
	})
	// The file is from just before the delivery.
	id := must(g.Get(ctx, store, "bob")).Mail[0].ID
	file = strings.Replace(g.file("ann"), `"KeepBlox":{`,
		`"KeepBlox":{"outbox":[{"id":"`+id+`","to":{"store":"Players","key":"bob"},"body":{"Coins":30}}],`, 1)
	must(g.Erase(ctx, store, "bob"))
	g.wantReplaced(file, overwrite)
	must(g.Rescue(ctx, store))
	equal(t, "the coins of ann and bob", []int64{g.session("ann", nil), g.session("bob", nil)}, []int64{100, 0})
}

// The stored record is from a rehearsal, and the file is from the real move.
func TestAnOverwriteByANewerFileDoesNotHandleMailAgain(t *testing.T) {
	ctx := t.Context()
	for _, hasID := range []bool{true, false} {
		source, g := newTown(t), town{site: newSite(t)}
		var options []keepblox.Option
		if hasID {
			options = append(options, keepblox.WithID("gift-1"))
		}
		source.session("cy", nil)
		check(t, source.players.Send(ctx, "cy", gift{500}, options...))
		asAnn := func() string { return strings.Replace(source.file("cy"), `"key":"cy"`, `"key":"ann"`, 1) }
		g.plant(asAnn())
		source.session("cy", nil)
		if hasID {
			g.wantReplaced(asAnn(), overwrite)
		} else {
			g.wantSkipped(asAnn(), "message 1")
			g.wantReplaced(asAnn(), forced)
		}
		g.players = game(g.site, gameOptions())
		equal(t, "coins", g.session("ann", nil), 500)
	}
}

func TestASkippedKeyGetsNoneOfTheFilesReceipts(t *testing.T) {
	g := newTown(t)
	file := `{"key":"ann","value":` + record(`{}`, 1) + `,"archive":{"receipts":["order-9"]}}`
	must(g.players.Load(t.Context(), "ann"))
	_, skips, err := g.load(file, overwrite)
	check(t, err)
	wantError(t, skips["ann"], keepblox.ErrInUse)
	archived := g.raw(store+names.ArchiveSuffix, names.ArchiveKey("ann", "receipt", "order-9"))
	equal(t, "the archived receipt", string(archived.Value), "")
}
