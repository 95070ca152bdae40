package frozen

import (
	_ "embed"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/connect"
)

// storedByTransactions has the first forms of the records that transactions leave: a profile that its holder has
// offered and the same once the loan is used, a deleted document, and a reserved one.
//
//go:embed testdata/transactions1.json
var storedByTransactions []byte

// plant stores one of those records under its own name, and starts a game beside it.
func plant(t *testing.T, store, name string) (thawed, game) {
	t.Parallel()
	var records map[string]jsontext.Value
	check(json.Unmarshal(storedByTransactions, &records))
	backend := must(connect.Open(ctx, "memory:"))
	must(backend.Data.Put(ctx, services.Write{Key: services.Key{Store: store, Name: name}, Value: records[name]}))
	g := newGame(backend, "later", nil)
	t.Cleanup(func() {
		check(g.srv.Shutdown(ctx))
		check(backend.Close())
	})
	return thawed{t, backend}, g
}

func TestFirstFormOfAnOfferedLoanStillOpens(t *testing.T) {
	f, g := plant(t, players, "offered")
	p := must(g.Load(ctx, "offered", keepblox.Steal()))
	check(p.Edit(ctx, earn(4), keepblox.WithID("deal")))
	same(f, "the coins after a deal that had not landed", p.Data().Coins, 7)
}

func TestFirstFormOfAUsedLoanStillOpens(t *testing.T) {
	f, g := plant(t, players, "used")
	p := must(g.Load(ctx, "used", keepblox.Steal()))
	check(p.Edit(ctx, earn(100), keepblox.WithID("deal")))
	same(f, "the coins after a repeat of the deal", p.Data().Coins, 7)
}

func TestFirstFormOfADeletedDocumentStillOpens(t *testing.T) {
	f, g := plant(t, "Banks", "deleted")
	check(g.banks.Update(ctx, "deleted", earn(100), keepblox.WithID("disband")))
	check(g.banks.Update(ctx, "deleted", earn(1)))
	same(f, "the coins after a repeat and a new update", must(g.banks.Read(ctx, "deleted")).Coins, 1)
}

func TestFirstFormOfAReservedDocumentStillOpens(t *testing.T) {
	f, g := plant(t, "Banks", "reserved")
	check(g.banks.Update(ctx, "reserved", earn(1)))
	same(f, "the coins", must(g.banks.Read(ctx, "reserved")).Coins, 5)
}
