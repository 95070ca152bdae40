package sim_test

import (
	"fmt"
	"testing"

	"github.com/keepblox-go/keepblox/sim"
)

func TestEconomyAuditsAmounts(t *testing.T) {
	type amounts = map[string]int64
	for want, held := range map[string][2]amounts{
		`<nil>`: {{"coins": 60}, {"coins": 10, "gems": 0}},
		`seed 0: amount-lost at 0s: the keys hold 69 of "coins", not 70`:     {{"coins": 60}, {"coins": 9}},
		`seed 0: amount-lost at 0s: the keys hold 0 of "coins", not 70`:      {},
		`seed 0: amount-invented at 0s: the keys hold 71 of "coins", not 70`: {{"coins": 60}, {"coins": 11}},
		`seed 0: amount-invented at 0s: the keys hold 1 of "gems", not 0`:    {{"coins": 70}, {"gems": 1}},
	} {
		w := sim.New(sim.Options{})
		ledger := sim.NewEconomy(w)
		ledger.Adjust("coins", 100)
		ledger.Adjust("coins", -30)
		ledger.Audit(sim.Holding{Key: "ann", Amounts: held[0]}, sim.Holding{Key: "bo", Amounts: held[1]})
		equal(t, "audit", fmt.Sprint(w.Close()), want)
	}
}
