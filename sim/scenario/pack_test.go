package scenario_test

import (
	"bytes"
	"context"
	"strings"
	"testing"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
	"github.com/keepblox-go/keepblox/sim/scenario"
)

// tapped shows each write to see before it is sent.
type tapped struct {
	services.DataStore
	see func(writes ...services.Write)
}

func (t tapped) Put(ctx context.Context, write services.Write) (services.Version, error) {
	t.see(write)
	return t.DataStore.Put(ctx, write)
}

// runTapped runs a scenario on SQLite, and shows see the writes of each call.
func runTapped(t *testing.T, name string, see func(writes ...services.Write)) scenario.Result {
	s := named(t, name)
	s.Model = sim.SQLite()
	s.Library = func(server *sim.Server, saved func(string, scenario.Data)) (scenario.Instance, error) {
		backend := server.Backend()
		putAll := backend.PutAll
		backend.Data = tapped{backend.Data, see}
		backend.PutAll = func(ctx context.Context, writes []services.Write) ([]services.Version, error) {
			see(writes...)
			return putAll(ctx, writes)
		}
		return scenario.KeepBlox(server, saved)
	}
	r, err := s.Run(t.Context(), 1, 1)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestMixedScenariosHaveEditsWholeValuesAndTransactionsInPlay(t *testing.T) {
	for _, name := range []string{"mixed", "economy"} {
		var edits, wholes, trades int
		runTapped(t, name, func(writes ...services.Write) {
			switch write := writes[0]; {
			case write.Cause == "trade" && len(writes) > 1:
				trades++
			case write.Cause != "save" && write.Cause != "release": // only a session's own writes count
			case write.Edit == nil:
				wholes++
			case bytes.Contains(write.Edit.Changes, []byte("Pack")):
				edits++
			}
		})
		t.Logf("%s: %d edits of packs, %d whole values, %d trades", name, edits, wholes, trades)
		if edits < 5 || wholes == 0 || name == "economy" && trades == 0 {
			t.Errorf("%s has too few of some kind", name)
		}
	}
}

func TestAWrongEditIsAViolation(t *testing.T) {
	r := runTapped(t, "mixed", func(writes ...services.Write) {
		if edit := writes[0].Edit; edit != nil {
			edit.Changes = bytes.Replace(edit.Changes, []byte("0000"), []byte("9999"), 1)
		}
	})
	if len(r.Failures) == 0 || !strings.Contains(r.Failures[0].Error(), string(scenario.DataGarbled)) {
		t.Errorf("the failures are %v", r.Failures)
	}
}
