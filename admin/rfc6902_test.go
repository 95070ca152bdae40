package admin_test

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/internal/sharedfiles"
)

// patchCase is a case of github.com/json-patch/json-patch-tests.
type patchCase struct {
	Comment  string         `json:"comment"`
	Doc      jsontext.Value `json:"doc"`
	Patch    jsontext.Value `json:"patch"`
	Expected jsontext.Value `json:"expected"`
	Error    string         `json:"error"`
}

// document is data of any shape.
type document struct{ text jsontext.Value }

func (d document) MarshalJSON() ([]byte, error) {
	if d.text == nil {
		return []byte("{}"), nil
	}
	return d.text, nil
}

func (d *document) UnmarshalJSON(text []byte) error {
	d.text = text
	return nil
}

// recordType runs a game until it has recorded its store's type.
func recordType[T any](s *site, o keepblox.StoreOptions[T]) {
	srv := must(keepblox.NewServer(s.backend, keepblox.ServerOptions{Logger: quiet}))
	must(keepblox.NewStore(srv, store, o))
	check(s.t, srv.Shutdown(s.t.Context()))
}

// onBothRoutes runs a test for a player who is offline, and for one who is online. join loads the player, or not.
func onBothRoutes[T any](
	t *testing.T, o keepblox.StoreOptions[T], test func(t *testing.T, s *site, join func(key string)),
) {
	t.Run("offline", func(t *testing.T) {
		t.Parallel()
		s := newSite(t)
		recordType(s, o)
		test(t, s, func(string) {})
	})
	t.Run("online", func(t *testing.T) {
		t.Parallel()
		s := newSite(t)
		players := game(s, o)
		var joined []*keepblox.Profile[T]
		defer func() {
			for _, p := range joined {
				check(t, p.Release(t.Context()))
			}
		}()
		test(t, s, func(key string) { joined = append(joined, must(players.Load(t.Context(), key))) })
	})
}

func parsed(t *testing.T, text []byte) (v any) {
	check(t, json.Unmarshal(text, &v))
	return v
}

// The cases that the suite marks as disabled run too.
func TestThePublicPatchSuitePassesOnBothRoutes(t *testing.T) {
	var cases []patchCase
	for _, name := range []string{"tests.json", "spec_tests.json"} {
		var some []patchCase
		text := must(os.ReadFile(sharedfiles.Path(t, "json-patch-tests/"+name)))
		check(t, json.Unmarshal(text, &some, jsontext.AllowDuplicateNames(true)))
		cases = append(cases, some...)
	}
	onBothRoutes(t, keepblox.StoreOptions[document]{}, func(t *testing.T, s *site, join func(string)) {
		ran := 0
		for i, c := range cases {
			if kind := c.Doc.Kind(); kind != '{' && kind != '[' {
				continue // a player's data is an object or a list
			}
			ran++
			key := fmt.Sprint(i)
			s.put(store, key, record(string(c.Doc), 1))
			join(key)
			_, err := s.Edit(t.Context(), store, key, c.Patch, admin.EditOptions{Force: true})
			refused := errors.Is(err, admin.ErrRefused) || errors.Is(err, keepblox.ErrInvalid)
			if refused != (c.Error != "") || err != nil && !refused {
				t.Errorf("%s (%s): got the error %v, want %q", c.Patch, c.Comment, err, c.Error)
				continue
			}
			want := c.Expected
			if want == nil {
				want = c.Doc
			}
			if got := must(s.Get(t.Context(), store, key)).Data; !reflect.DeepEqual(parsed(t, got), parsed(t, want)) {
				t.Errorf("%s (%s): got %s, want %s", c.Patch, c.Comment, got, want)
			}
		}
		t.Logf("ran %d of %d cases", ran, len(cases))
		if ran < 100 {
			t.Errorf("only %d cases ran", ran)
		}
	})
}

func TestAGuardComparesExactlyOnBothRoutes(t *testing.T) {
	const data = `{"Five":5.0,"Big":9007199254740993,"List":[1,2],"None":null,"Text":"\u00e9"}`
	onBothRoutes(t, keepblox.StoreOptions[map[string]any]{}, func(t *testing.T, s *site, join func(string)) {
		s.put(store, "ann", record(data, 1))
		join("ann")
		for guard, holds := range map[string]bool{
			`"path":"/Five","value":5`:                  true,
			`"path":"/Five","value":0.5e1`:              true,
			`"path":"/Five","value":5.0000000000000001`: false,
			`"path":"/Five","value":-5`:                 false,
			`"path":"/Big","value":9007199254740993.0`:  true,
			`"path":"/Big","value":9007199254740992`:    false,
			`"path":"/List","value":[1.0,2e0]`:          true,
			`"path":"/List/01","value":2`:               false,
			`"path":"/List/00","value":1`:               false,
			`"path":"/List/+1","value":2`:               false,
			`"path":"/None","value":null`:               true,
			`"path":"/None"`:                            false,
			`"path":"/Nine","value":null`:               false,
			`"path":"/Nine"`:                            false,
			`"path":"/Text","value":"é"`:                true,
		} {
			_, err := s.Edit(t.Context(), store, "ann", []byte(`[{"op":"test",`+guard+`}]`), admin.EditOptions{})
			if (err == nil) != holds {
				t.Errorf("a test of %s gave %v", guard, err)
			}
		}
		sameJSON(t, "the data", must(s.Get(t.Context(), store, "ann")).Data, data)
	})
}
