package opencloud_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
)

const valueLimit = 4 << 20

// pets makes a list that takes 100 bytes for each pet as compact JSON, and 101 with spaces.
func pets(n int) []string { return slices.Repeat([]string{strings.Repeat("x", 97)}, n) }

// tooManyPets fit the limit only as compact JSON.
const tooManyPets = valueLimit/101 + 100

func TestNewPlayerLoadsWithNumericCodes(t *testing.T) {
	beside(t, variants{NumericCodes: true}, func(t *testing.T, g *game) {
		p, err := g.players.Load(t.Context(), "new")
		must(t, err)
		must(t, p.Release(t.Context()))
	})
}

func TestGatewaysNumberIsNotAMissingKey(t *testing.T) {
	beside(t, variants{NumericCodes: true}, func(t *testing.T, g *game) {
		for _, body := range []string{`{"code":404}`, `{"code":0}`, `{"code":-1}`, `{"errors":[{"code":5}]}`} {
			g.Inject(func(request) fault { return fault{Status: 404, Body: body} })
			if _, err := g.backend.Data.Get(t.Context(), key); err == nil {
				t.Errorf("%s was taken for a missing key", body)
			}
		}
	})
}

func TestDataThatFitsOnlyWithoutSpacesIsRefusedBeforeItIsSent(t *testing.T) {
	for _, spaced := range []bool{false, true} {
		beside(t, variants{MeasureSpaced: spaced}, func(t *testing.T, g *game) {
			p, err := g.players.Load(t.Context(), "new")
			must(t, err)
			grow := func(d *player) error { d.Pets = pets(tooManyPets); return nil }
			if err := g.players.Edit(t.Context(), "new", grow); !errors.Is(err, keepblox.ErrTooLarge) {
				t.Errorf("in a session, the edit gave %v", err)
			}
			if len(p.Data().Pets) > 0 {
				t.Error("the edit was not rolled back")
			}
			must(t, p.Release(t.Context()))
			if err := g.players.Edit(t.Context(), "new", grow); !errors.Is(err, keepblox.ErrTooLarge) {
				t.Errorf("without a session, the edit gave %v", err)
			}
		})
	}
}

func TestRecordThatIsFullWithSpacesStillLoads(t *testing.T) {
	beside(t, variants{MeasureSpaced: true}, func(t *testing.T, g *game) {
		p, err := g.players.Load(t.Context(), "new")
		must(t, err)
		most := valueLimit / 101
		for ; ; most -= 2 {
			err := g.players.Edit(t.Context(), "new", func(d *player) error { d.Pets = pets(most); return nil })
			if !errors.Is(err, keepblox.ErrTooLarge) {
				must(t, err)
				break
			}
		}
		must(t, p.Release(t.Context()))
		if err := g.players.Send(t.Context(), "new", gift{1}); !errors.Is(err, keepblox.ErrFull) {
			t.Errorf("mail to the full record gave %v", err)
		}
		time.Sleep(time.Minute)
		p, err = g.players.Load(t.Context(), "new")
		must(t, err)
		if got := len(p.Data().Pets); got != most {
			t.Errorf("%d of %d pets are left", got, most)
		}
		must(t, p.Release(t.Context()))
	})
}

func TestOperatorsEditThatFitsOnlyWithoutSpacesIsRefusedAndNotCompressed(t *testing.T) {
	beside(t, variants{MeasureSpaced: true}, func(t *testing.T, g *game) {
		const added = 200
		p, err := g.players.Load(t.Context(), "new")
		must(t, err)
		must(t, p.Mutate(func(d *player) { d.Pets = pets(tooManyPets - added) }))
		must(t, p.Release(t.Context()))
		add := fmt.Sprintf(`{"op":"add","path":"/pets/-","value":%q}`, pets(1)[0])
		patch := "[" + strings.Repeat(add+",", added-1) + add + "]"
		_, err = operator(t, g.backend).Edit(t.Context(), key.Store, "new", []byte(patch), admin.EditOptions{})
		if !errors.Is(err, keepblox.ErrTooLarge) {
			t.Errorf("the edit gave %v", err)
		}
		data, err := g.players.Peek(t.Context(), "new")
		must(t, err)
		if len(data.Pets) != tooManyPets-added {
			t.Errorf("it has %d pets", len(data.Pets))
		}
	})
}

func TestRecoveredSnapshotIsCompressedIfOnlyThatFitsWithSpaces(t *testing.T) {
	beside(t, variants{MeasureSpaced: true}, func(t *testing.T, g *game) {
		g.plant(keepBloxLock)
		list := `"` + strings.Join(pets(tooManyPets), `","`) + `"`
		g.SetItem("KB_servers", "job-A",
			fmt.Sprintf(`{"n":1,"s":{"%s/%s":{"c":3,"q":15,"d":{"pets":[%s]}}}}`, key.Store, key.Name, list))
		p := g.load()
		if got := len(p.Data().Pets); got != tooManyPets {
			t.Errorf("it has %d pets", got)
		}
		must(t, p.Mutate(func(d *player) { d.Pets = nil }))
		must(t, p.Release(t.Context()))
	})
}
