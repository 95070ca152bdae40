package admin_test

import (
	"fmt"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
)

func TestAnIDTakesEffectOnceBetweenOperatorsAndTheGame(t *testing.T) {
	options := keepblox.StoreOptions[player]{OnMessage: func(d *player, _ keepblox.Message) error {
		d.Items = append(d.Items, "sword")
		return nil
	}}
	type call func(s *site, players *keepblox.Store[player]) error
	calls := map[string]call{
		"edit": func(s *site, _ *keepblox.Store[player]) error {
			patch := jsontext.Value(`[{"op":"add","path":"/Items/-","value":"sword"}]`)
			_, err := s.Edit(t.Context(), store, "ada", patch, admin.EditOptions{ID: "x"})
			return err
		},
		"send": func(s *site, _ *keepblox.Store[player]) error {
			return s.Send(t.Context(), store, "ada", jsontext.Value(`{}`), admin.SendOptions{ID: "x"})
		},
		"the game's Edit": func(_ *site, players *keepblox.Store[player]) error {
			give := func(d *player) error { return options.OnMessage(d, keepblox.Message{}) }
			return players.Edit(t.Context(), "ada", give, keepblox.WithID("x"))
		},
		"the game's Send": func(_ *site, players *keepblox.Store[player]) error {
			return players.Send(t.Context(), "ada", gift{}, keepblox.WithID("x"))
		},
	}
	for firstName, first := range calls {
		for secondName, second := range calls {
			for _, online := range [][2]bool{{false, false}, {false, true}, {true, false}, {true, true}} {
				s := newSite(t)
				s.plant(line("ada", record(`{"Items":["shield"]}`, 1)))
				players := game(s, options)
				for i, call := range []call{first, second} {
					if !online[i] {
						check(t, call(s, players))
						continue
					}
					p := must(players.Load(t.Context(), "ada"))
					check(t, call(s, players))
					check(t, players.Edit(t.Context(), "ada", func(*player) error { return nil })) // after the mail
					check(t, p.Release(t.Context()))
				}
				what := fmt.Sprint(firstName, " then ", secondName, ", online ", online)
				equal(t, what, must(players.Load(t.Context(), "ada")).Data().Items, []string{"shield", "sword"})
				check(t, s.backend.Close())
			}
		}
	}
}

func inCents() keepblox.StoreOptions[player] {
	return keepblox.StoreOptions[player]{Migrations: []keepblox.Migration{{Up: func(d keepblox.Fields) error {
		coins, _ := d.Int("Coins")
		d["Coins"] = 100 * coins
		return nil
	}}}}
}

func TestAPatchAppliesToWhatWasShownOrIsRefused(t *testing.T) {
	t.Run("the player is online and has changed nothing", func(t *testing.T) {
		s := newSite(t)
		s.plant(line("ada", record(`{"Coins":40}`, 1)))
		p := must(game(s, inCents()).Load(t.Context(), "ada"))
		var shown player
		check(t, json.Unmarshal(must(s.Get(t.Context(), store, "ada")).Data, &shown))
		patch := fmt.Appendf(nil, `[{"op":"replace","path":"/Coins","value":%d}]`, shown.Coins*5/4)
		must(s.Edit(t.Context(), store, "ada", patch, admin.EditOptions{}))
		equal(t, "the cents", p.Data().Coins, 5000)
	})
	t.Run("the patch waits in the mail for a newer release", func(t *testing.T) {
		s := newSite(t)
		s.plant(line("ada", `{"Data":{"Coins":40},"MetaData":{"SessionLoadCount":1},"GlobalUpdates":[1,[[1,`+
			`{"id":"x","patch":true,"once":true,"v":0},[{"op":"replace","path":"/Coins","value":50}]]]]}`))
		equal(t, "the cents", must(game(s, inCents()).Load(t.Context(), "ada")).Data().Coins, 4000)
	})
}
