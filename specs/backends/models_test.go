package backends

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/opencloud/opencloudtest"
	"github.com/keepblox-go/keepblox/sim"
)

// The library branches on a back end's traits. The simulator reaches those branches only if a model
// has the same traits.

// modelOf has the model of each of the kinds.
var modelOf = map[string]sim.Model{
	"memory":    sim.Database(),
	"sqlite":    sim.SQLite(),
	"postgres":  sim.Postgres(),
	"pgbouncer": sim.Postgres(),
	"valkey":    sim.WithRedis(sim.Postgres()),
}

func allModels() []sim.Model { return append(sim.Models(), sim.OpenCloud()) }

// requireModelled compares every field of the traits, so it covers one that is added later.
func requireModelled(t *testing.T, traits services.Traits, model sim.Model) {
	t.Helper()
	if !slices.Contains(allModels(), model) {
		t.Fatalf("the simulator lists no model %q", model.Name)
	}
	actual, modelled := reflect.ValueOf(traits), reflect.ValueOf(model.Traits)
	for _, field := range reflect.VisibleFields(actual.Type()) {
		got, want := modelled.FieldByIndex(field.Index), actual.FieldByIndex(field.Index)
		if !got.Equal(want) {
			t.Errorf("Traits.%s is %+v on the back end, and %+v in the model %s", field.Name, want, got, model.Name)
		}
	}
}

func TestEveryBackEndHasAModelWithItsTraits(t *testing.T) {
	everywhere(t, func(s *site) { requireModelled(s.T, s.backend.Traits, modelOf[s.kind]) })
	t.Run("sqlite and valkey", func(t *testing.T) {
		url := fmt.Sprint("sqlite:", filepath.Join(t.TempDir(), "game.db"), "?redis=", testservers.StartValkey(t).URL())
		requireModelled(t, newSite(t, "sqlite and valkey", url).backend.Traits, sim.WithRedis(sim.SQLite()))
	})
	t.Run("opencloud", func(t *testing.T) {
		requireModelled(t, opencloudtest.InProcess(t, opencloudtest.Variants{}).Open().Traits, sim.OpenCloud())
	})
}

// This needs no server, so it catches a new trait even where the test above skips its back end.
func TestEveryTraitIsSetInSomeModel(t *testing.T) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[services.Traits]()) {
		sets := func(m sim.Model) bool { return !reflect.ValueOf(m.Traits).FieldByIndex(field.Index).IsZero() }
		if !slices.ContainsFunc(allModels(), sets) {
			t.Errorf("no model sets Traits.%s; make one in package sim behave as the back end that does", field.Name)
		}
	}
}
