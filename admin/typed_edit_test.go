package admin_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/internal/testpb/openpb"
	"github.com/keepblox-go/keepblox/sim"
)

type Boosts struct{ Luck, Haste int }

type knight struct {
	*Boosts
	Coins  int64
	Level  uint8
	Speed  float32
	Serial int16 `json:",string"`
	Seen   time.Time
	Guild  *int
	Titles []string
	Pets   []pet
	Spot   [2]int
	Slots  map[uint8]string
	Blob   []byte
	ID     uuid.UUID
	Notes  any
	Gear   []*openpb.Item
}

const knightData = `{"Luck":null,"Haste":null,"Coins":40,"Level":7,"Speed":1,"Serial":"5",
	"Seen":"2030-01-02T03:04:05Z","Guild":null,"Titles":[],"Pets":[{"Name":"a","Weight":2,"Age":3}],"Spot":[1,2],
	"Slots":{},"Blob":null,"ID":"00000000-0000-0000-0000-000000000000","Notes":1,"Gear":[{"name":"axe"}]}`

var knightOptions = keepblox.StoreOptions[knight]{Template: knight{Coins: 100, Spot: [2]int{8, 9}}}

func operation(op, path, value string) []byte {
	if op == "remove" {
		return fmt.Appendf(nil, `[{"op":"remove","path":%q}]`, path)
	}
	return fmt.Appendf(nil, `[{"op":%q,"path":%q,"value":%s}]`, op, path, value)
}

func TestAnEditThatWouldNotLoadAsWrittenIsRefusedOnBothRoutes(t *testing.T) {
	onBothRoutes(t, knightOptions, func(t *testing.T, s *site, join func(string)) {
		s.put(store, "ann", record(knightData, 1))
		join("ann")
		for _, c := range [][3]string{
			{"remove", "/Coins"},
			{"replace", "/Coins", "null"},
			{"replace", "/Coins", "1.5"},
			{"add", "/coins", "1"},
			{"replace", "/Level", "300"},
			{"replace", "/Speed", "0.123456789"},
			{"replace", "/Speed", "16777217"},
			{"replace", "/Speed", "1e-60"},
			{"replace", "/Speed", "1e999999999"},
			{"replace", "/Serial", "6"},
			{"replace", "/Serial", `"40000"`},
			{"replace", "/Seen", `"2030-01-02T03:04:05.1234567891Z"`},
			{"replace", "/Seen", `"2030-02-30T03:04:05Z"`},
			{"remove", "/Guild"},
			{"replace", "/Guild", `"reds"`},
			{"replace", "/Luck", "1"},
			{"add", "/Titles/-", "5"},
			{"add", "/Titles/-", "null"},
			{"remove", "/Pets/0/Weight"},
			{"replace", "/Pets/0/Age", "null"},
			{"replace", "/Pets/0", "[]"},
			{"add", "/Pets/-", `{"Name":"b"}`},
			{"add", "/Pets/-", `{"name":"b","Weight":1}`},
			{"remove", "/Spot/0"},
			{"add", "/Spot/-", "3"},
			{"add", "/Slots/256", `"a"`},
			{"add", "/Slots/01", `"a"`},
			{"add", "/Slots/1", "null"},
			{"replace", "/Blob", `"not base64"`},
			{"replace", "/ID", `"7"`},
			{"replace", "/Gear/0/name", "null"},
			{"add", "/Gear/0/count", "1e10"},
			{"replace", "", "{}"},
		} {
			patch := operation(c[0], c[1], c[2])
			if _, err := s.Edit(t.Context(), store, "ann", patch, admin.EditOptions{}); err == nil {
				t.Errorf("%s was taken", patch)
				restore := operation("replace", "", knightData)
				must(s.Edit(t.Context(), store, "ann", restore, admin.EditOptions{Force: true}))
			} else {
				wantError(t, err, admin.ErrRefused)
			}
			if _, err := s.PreviewEdit(t.Context(), store, "ann", patch, admin.EditOptions{}); err == nil {
				t.Errorf("%s has a preview", patch)
			}
		}
		sameJSON(t, "the data", must(s.Get(t.Context(), store, "ann")).Data, knightData)
	})
}

// Many of these are unlike the old data, so only the type shows that they are right.
func TestAnEditThatFitsTheTypeStoresWhatItsPreviewShowedOnBothRoutes(t *testing.T) {
	onBothRoutes(t, knightOptions, func(t *testing.T, s *site, join func(string)) {
		s.put(store, "ann", record(knightData, 1))
		join("ann")
		for _, c := range [][3]string{
			{"replace", "/Coins", "-9223372036854775808"},
			{"replace", "/Level", "2.55e2"},
			{"replace", "/Speed", "0.1"},
			{"replace", "/Serial", `"-32768"`},
			{"replace", "/Seen", `"2031-01-02T03:04:05.5+01:00"`},
			{"replace", "/Guild", "4"},
			{"replace", "/Guild", "null"},
			{"add", "/Titles/-", `"sir"`},
			{"remove", "/Pets/0/Age"},
			{"add", "/Pets/-", `{"Weight":0.5,"Name":"b"}`},
			{"replace", "/Pets", "null"},
			{"add", "/Slots/255", `"a"`},
			{"replace", "/Slots", "[]"},
			{"replace", "/Blob", `{"m":null,"t":"buffer","base64":"aGk="}`},
			{"replace", "/Notes", `{"a":[null,18446744073709551615]}`},
			{"add", "/Gear/0/count", "2"},
		} {
			patch := operation(c[0], c[1], c[2])
			before := must(s.Get(t.Context(), store, "ann")).Data
			shown, err := s.PreviewEdit(t.Context(), store, "ann", patch, admin.EditOptions{})
			if err == nil {
				_, err = s.Edit(t.Context(), store, "ann", patch, admin.EditOptions{})
			}
			if err != nil {
				t.Errorf("%s: %v", patch, err)
				continue
			}
			stored := admin.Compare(before, must(s.Get(t.Context(), store, "ann")).Data)
			if len(stored) != 1 || len(shown) != 1 || stored[0].Path != shown[0].Path ||
				admin.Compare(shown[0].After, stored[0].After) != nil {
				t.Errorf("%s showed %s and stored %s", patch, shown, stored)
			}
		}
	})
}

func TestAnotherSpellingOfTheSameValueIsTakenOnBothRoutes(t *testing.T) {
	onBothRoutes(t, knightOptions, func(t *testing.T, s *site, join func(string)) {
		s.put(store, "ann", record(knightData, 1))
		join("ann")
		must(s.Edit(t.Context(), store, "ann", []byte(`[
			{"op":"replace","path":"/Seen","value":"2031-01-02T03:04:05.000+00:00"},
			{"op":"replace","path":"/Blob","value":"aGk="},
			{"op":"replace","path":"/Pets/0/Age","value":0}]`), admin.EditOptions{}))
		got := must(game(s, knightOptions).Peek(t.Context(), "ann"))
		values := fmt.Sprintf("%d %s %v", got.Seen.Unix(), got.Blob, got.Pets)
		equal(t, "the values", values, "1925089445 hi [{a 2 0}]")
	})
}

func TestARefusalNamesThePathTheFaultAndWhatTheFieldTakes(t *testing.T) {
	s := newSite(t)
	recordType(s, knightOptions)
	s.put(store, "ann", record(knightData, 1))
	for _, c := range [][4]string{
		{"replace", "/Level", "300", `"/Level" would be 300, where the game's type takes a whole number from 0 to 255`},
		{"add", "/Titles/-", "5", `"/Titles/0" would be 5, where the game's type takes a string;`},
		{"replace", "/Titles", "{}", `"/Titles" would be an object, where the game's type takes a list, or null;`},
		{"replace", "/Guild", `"a"`, `would be "a", where the game's type takes a whole number from -9223`},
		{"replace", "/Speed", "0.123456789", "a 32-bit float holds (it would be stored as 0.12345679)"},
		{"remove", "/Seen", "", `"/Seen" would be absent, where the game's type takes a time such as`},
		{"add", "/Spot/-", "3", `"/Spot" would be a list of 3, where the game's type takes a list of 2`},
		{"add", "/Slots/256", `"a"`, `"/Slots/256" would be a key of its map, where the game's type takes a whole`},
		{"add", "/Pets/-", `{"name":"b","Weight":1}`, `"/Pets/1/name" is not a field of the game's type, ` +
			"whose fields there are: Age, Name, Weight"},
		{"replace", "/Luck", "1", "a value for all or for none of Luck, Haste"},
		{"add", "/Gear/0/rarity", `"RARE"`, "one of RARITY_"},
	} {
		_, err := s.Edit(t.Context(), store, "ann", operation(c[0], c[1], c[2]), admin.EditOptions{})
		wantError(t, err, admin.ErrRefused, c[3], "force")
	}
}

func TestAFaultThatTheDataHadBlocksNoOtherEditAndNotItsRepair(t *testing.T) {
	type hoard struct {
		Level, Rank uint8
		Pets        []pet
		Slots       []map[uint8]int8
	}
	const data = `{"Level":300,"Pets":[{"Name":"a","Weight":1},{"Name":7},{"Name":"c","Weight":1}],"Newer":1,
		"Slots":[{"x":1},{"1":1},{"2":2}]}`
	s := newSite(t)
	recordType(s, keepblox.StoreOptions[hoard]{})
	for i, c := range []struct{ patch, refusal string }{
		{`{"op":"add","path":"/Rank","value":1}`, ""},
		{`{"op":"replace","path":"/Level","value":30}`, ""},
		{`{"op":"remove","path":"/Pets/0"}`, ""},
		{`{"op":"move","from":"/Pets/1","path":"/Pets/2"}`, ""},
		{`{"op":"replace","path":"/Pets/1/Name","value":"b"}`, ""},
		{`{"op":"replace","path":"/Newer","value":2}`, ""},
		{`{"op":"remove","path":"/Newer"}`, ""},
		{`{"op":"remove","path":"/Slots/1"}`, ""},
		{`{"op":"replace","path":"/Level","value":400}`, `"/Level" would be 400`},
		{`{"op":"move","from":"/Level","path":"/Rank"}`, `"/Rank" would be 300`},
		{`{"op":"replace","path":"/Pets/0/Name","value":7}`, `"/Pets/0/Name" would be 7`},
		{`{"op":"copy","from":"/Pets/1","path":"/Pets/-"}`, `"/Pets/3/Name" would be 7`},
		{`{"op":"add","path":"/Slots/1/x","value":1}`, `"/Slots/1/x" would be a key`},
		{`{"op":"replace","path":"/Newer","value":"two"}`, "would be a string where the data has a number"},
	} {
		s.put(store, fmt.Sprint(i), record(data, 1))
		_, err := s.Edit(t.Context(), store, fmt.Sprint(i), []byte("["+c.patch+"]"), admin.EditOptions{})
		if c.refusal != "" {
			wantError(t, err, admin.ErrRefused, c.refusal)
		} else if err != nil {
			t.Errorf("%s: %v", c.patch, err)
		}
	}
}

func TestTheOldDataIsAskedOnlyWhereTheTypeSaysNothing(t *testing.T) {
	type box struct {
		Count int
		Own   document
	}
	s := newSite(t)
	recordType(s, keepblox.StoreOptions[[]box]{})
	s.put(store, "ann", record(`[{"Count":1,"Own":{"a":1,"b":"x"}}]`, 1))
	edit := func(op, path, value string) error {
		_, err := s.Edit(t.Context(), store, "ann", operation(op, path, value), admin.EditOptions{})
		return err
	}
	wantError(t, edit("replace", "/0/Own/a", `"1"`), admin.ErrRefused, `"/0/Own/a" would be a string where`)
	wantError(t, edit("add", "/-", `{"Count":1,"Own":5}`), admin.ErrRefused, `"/1/Own" would be a number`)
	check(t, edit("add", "/-", `{"Count":-1,"Own":{"a":2,"b":"y"}}`))
}

func TestDataIsCheckedAgainstTheTypeOfItsOwnSchemaVersion(t *testing.T) {
	type narrow struct{ Level uint8 }
	type broad struct{ Level int64 }
	s := newSite(t)
	widen := []keepblox.Migration{{Up: func(keepblox.Fields) error { return nil }}}
	recordType(s, keepblox.StoreOptions[broad]{Migrations: widen})
	s.put(store, "old", record(`{"Level":1}`, 1))
	edit := func(key, value string, force bool) error {
		patch := operation("replace", "/Level", value)
		_, err := s.Edit(t.Context(), store, key, patch, admin.EditOptions{Force: force})
		return err
	}
	wantError(t, edit("old", "-1", false), admin.ErrRefused, "may be unsigned")

	recordType(s, keepblox.StoreOptions[narrow]{})
	wantError(t, edit("old", "300", false), admin.ErrRefused, "0 to 255")
	check(t, edit("old", "300", true))

	players := game(s, keepblox.StoreOptions[broad]{Migrations: widen})
	check(t, must(players.Load(t.Context(), "new")).Release(t.Context()))
	check(t, edit("new", "-300", false))
}

func TestAJobIsCheckedAgainstTheType(t *testing.T) {
	type ranked struct{ Level uint8 }
	s := newSite(t)
	recordType(s, keepblox.StoreOptions[ranked]{})
	s.put(store, "low", record(`{"Level":1}`, 1))
	s.put(store, "top", record(`{"Level":255}`, 1))
	promote := func(_ string, data jsontext.Value) (jsontext.Value, error) {
		var r ranked
		err := json.Unmarshal(data, &r)
		return operation("replace", "/Level", fmt.Sprint(int(r.Level)+1)), err
	}
	tally := must(s.EditAll(t.Context(), store, admin.Job{ID: "promote", Patch: promote}))
	equal(t, "skipped", tally.Skipped, 1)
	sameJSON(t, "low", must(s.Get(t.Context(), store, "low")).Data, `{"Level":2}`)
	sameJSON(t, "top", must(s.Get(t.Context(), store, "top")).Data, `{"Level":255}`)
}

func TestAMailedPatchThatTheCommandAppliesIsCheckedAgainstTheType(t *testing.T) {
	w := sim.Test(t, sim.Options{Seed: 1, Model: withLocks()})
	a, _ := play(t, w)
	a.Pause()
	number := editing("e1", operation("add", "/Items/-", "5"))
	_, err := operate(w, number)
	wantError(t, err, keepblox.ErrUnknownOutcome, "stays in the player's mail")
	a.Crash()
	_, err = operate(w, number)
	wantError(t, err, admin.ErrRefused, `"/Items/0" would be 5`)
	equal(t, "items", finalData(w).Items, nil)
}
