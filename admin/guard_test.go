package admin_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
)

type pet struct {
	Name   string
	Weight float64
	Age    int32 `json:",omitzero"`
}

type hero struct {
	Coins, Debt int64
	Gems        uint64
	Level       int32
	Speed       float32
	Later       int `json:",omitzero"`
	Seen        time.Time
	Guild       *int
	Pets        []pet
	Spots       []struct{ X, Y int }
	Stable      map[string]pet
	Counts      map[string]int
	Slots       map[int]string
	Empty       map[string]int
}

const heroData = `{"Coins":5000000000,"Debt":-1,"Gems":5,"Level":7,"Speed":1.5,
	"Seen":"2030-01-02T03:04:05Z","Guild":null,
	"Pets":[{"Name":"a","Weight":2},{"Name":"b","Weight":2.5,"Age":1}],"Spots":[{"X":1,"Y":2}],
	"Stable":{"a":{"Name":"a","Weight":1}},"Counts":{"a":1,"b":2},"Slots":{"1":"a"},"Empty":{}}`

// Each edit is also forced, to see whether the game then loads the player. The game starts only after the edits, so
// they find no recorded type.
func TestAnOfflineEditIsRefusedIfItMayLockThePlayerOut(t *testing.T) {
	const loads, doubtful, locksOut = "loads", "doubtful", "locks out"
	s := newSite(t)
	cases := [][4]string{
		{"replace", "/Coins", "9223372036854775807", loads},
		{"replace", "/Coins", "1e3", loads},
		{"replace", "/Debt", "-70000", loads},
		{"replace", "/Speed", "-3", loads},
		{"replace", "/Seen", `"2031-01-02T03:04:05+01:00"`, loads},
		{"replace", "/Pets/0/Weight", "0.25", loads},
		{"replace", "/Pets", "[]", loads},
		{"replace", "/Counts", "[]", loads},
		{"add", "/Pets/0/Age", "3", loads},
		{"add", "/Pets/0", `{"Name":"c","Weight":0.5}`, loads},
		{"add", "/Stable/b", `{"Name":"c","Weight":3}`, loads},
		{"add", "/Counts/c", "3", loads},
		{"add", "/Slots/2", `"b"`, loads},
		{"add", "/Empty/a", "1", loads},
		{"add", "/Coinz", "1", doubtful},
		{"replace", "/Coins", "null", doubtful},
		{"add", "/Pets/-", "null", doubtful},
		{"replace", "/Coins", "1.5", locksOut},
		{"replace", "/Coins", "9223372036854775808", locksOut},
		{"replace", "/Debt", "-1e30", locksOut},
		{"replace", "/Gems", "-1", locksOut},
		{"replace", "/Level", "2147483648", locksOut},
		{"replace", "/Speed", "1e39", locksOut},
		{"replace", "/Seen", `"tomorrow"`, locksOut},
		{"replace", "/Guild", `"reds"`, locksOut},
		{"replace", "/Pets", `["a"]`, locksOut},
		{"add", "/Later", `"5"`, locksOut},
		{"add", "/Pets/-", `"cat"`, locksOut},
		{"add", "/Pets/-", `{"Title":"c"}`, locksOut},
		{"add", "/Pets/-", `{"Name":"c","Age":1.5}`, locksOut},
		{"add", "/Spots/0/Z", "1", locksOut},
		{"add", "/Stable/a/Colour", `"red"`, locksOut},
		{"add", "/Stable/b", `{"Name":5}`, locksOut},
		{"add", "/Counts/c", `"3"`, locksOut},
		{"add", "/Slots/x", `"b"`, locksOut},
	}
	var refusals []error
	for i, c := range cases {
		key, patch := fmt.Sprint(i), operation(c[0], c[1], c[2])
		s.put(store, key, record(heroData, 1))
		_, refusal := s.Edit(t.Context(), store, key, patch, admin.EditOptions{})
		if refusal != nil {
			wantError(t, refusal, admin.ErrRefused, "force")
			must(s.Edit(t.Context(), store, key, patch, admin.EditOptions{Force: true}))
		}
		refusals = append(refusals, refusal)
	}
	heroes := game(s, keepblox.StoreOptions[hero]{})
	for i, c := range cases {
		_, err := heroes.Peek(t.Context(), fmt.Sprint(i))
		if (refusals[i] == nil) != (c[3] == loads) || errors.Is(err, keepblox.ErrSchema) != (c[3] == locksOut) {
			t.Errorf("%s: the edit gave %v, and the game %v", c, refusals[i], err)
		}
	}
}

func TestNoForceStoresWhatNoGameCanLoad(t *testing.T) {
	s := newSite(t)
	s.plant(line("ann", record(`{"Any":1}`, 1)))
	for _, operation := range []string{
		`"path":"","value":null`,
		`"path":"/Any","value":` + strings.Repeat("[", 256) + strings.Repeat("]", 256),
	} {
		_, err := s.Edit(t.Context(), store, "ann", []byte(`[{"op":"replace",`+operation+`}]`),
			admin.EditOptions{Force: true})
		wantError(t, err, admin.ErrRefused)
	}
}
