package admin_test

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
)

func TestAnEditForAnotherSchemaVersionIsRefusedOnBothRoutes(t *testing.T) {
	migrated := keepblox.StoreOptions[player]{
		Migrations: []keepblox.Migration{{Up: func(keepblox.Fields) error { return nil }}},
	}
	onBothRoutes(t, migrated, func(t *testing.T, s *site, join func(string)) {
		s.put(store, "ann", record(`{"Coins":40}`, 1))
		seen := must(s.Get(t.Context(), store, "ann")).SchemaVersion
		earn := func(d *player) error { d.Coins = 4000; return nil }
		check(t, game(s, migrated).Edit(t.Context(), "ann", earn))
		join("ann")

		patch := operation("replace", "/Coins", "50")
		stale := admin.EditOptions{SchemaVersion: &seen, Force: true}
		_, err := s.PreviewEdit(t.Context(), store, "ann", patch, stale)
		wantError(t, err, admin.ErrRefused, "schema version 0")
		_, err = s.Edit(t.Context(), store, "ann", patch, stale)
		wantError(t, err, admin.ErrRefused, "schema version 0")
		job := admin.Job{ID: "fix", SchemaVersion: &seen}
		job.Patch = func(string, jsontext.Value) (jsontext.Value, error) { return patch, nil }
		equal(t, "skipped", must(s.EditAll(t.Context(), store, job)).Skipped, 1)
		sameJSON(t, "the data", must(s.Get(t.Context(), store, "ann")).Data,
			`{"Coins":4000,"Steps":0,"Items":null,"Note":""}`)

		must(s.Edit(t.Context(), store, "ann", patch, admin.EditOptions{SchemaVersion: new(int64(1))}))
	})
}

func TestAServerThatWritesAnOlderVersionStoresWhatAPatchSaysOrRefuses(t *testing.T) {
	type stable struct {
		Gold int64
		Pets []pet
	}
	s := newSite(t)
	s.put(store, "ann", record(`{"Coins":40,"Pets":[{"Name":"a","Weight":2,"Age":3}]}`, 1))
	players := game(s, keepblox.StoreOptions[stable]{
		Template: stable{Gold: 100},
		Migrations: []keepblox.Migration{{
			Up:   func(d keepblox.Fields) error { d.Rename("Coins", "Gold"); return nil },
			Down: func(d keepblox.Fields) error { d.Rename("Gold", "Coins"); return nil },
		}},
		WriteVersion: new(0),
	})
	p := must(players.Load(t.Context(), "ann"))
	edit := func(op, path, value string) error {
		_, err := s.Edit(t.Context(), store, "ann", operation(op, path, value), admin.EditOptions{})
		return err
	}
	wantError(t, edit("remove", "/Coins", ""), admin.ErrRefused, "Data.Coins", "would be stored as 100")
	wantError(t, edit("replace", "/Coins", "null"), admin.ErrRefused, "null would be stored as 100")
	check(t, edit("replace", "/Pets/0/Age", "0"))
	equal(t, "the data", p.Data(), stable{40, []pet{{"a", 2, 0}}})
	check(t, p.Release(t.Context()))
}
