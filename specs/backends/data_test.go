package backends

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/services"
)

func (s *site) contains(text, part string) {
	s.Helper()
	if !strings.Contains(text, part) {
		s.Fatalf("%.500q lacks %q", text, part)
	}
}

func TestValueThatIsNoProfileIsQuarantinedAndLeftAlone(t *testing.T) {
	everywhere(t, func(s *site) {
		version, err := s.backend.Data.Put(ctx, services.Write{
			Key: services.Key{Store: players, Name: "ana"}, Value: []byte(`{"gold":5}`),
		})
		s.must(err)
		_, err = s.start().Load(ctx, "ana", keepblox.Steal())
		s.is(err, keepblox.ErrForeign)
		same(s, s.entry(players, "ana").Version, version)
		s.contains(string(s.entry(players+"__quarantine", "ana").Value), `{"gold":5}`)
	})
}

func TestDataThatDoesNotFitFailsTheLoadAndHoldsNoLock(t *testing.T) {
	everywhere(t, func(s *site) {
		a := s.start()
		s.must(a.Edit(ctx, "ana", earn(5), keepblox.Create()))
		patch := jsontext.Value(`[{"op":"add","path":"/Items","value":["sword",7]}]`)
		_, err := s.operator().Edit(ctx, players, "ana", patch, admin.EditOptions{Force: true})
		s.must(err)
		before := s.entry(players, "ana").Version
		_, err = a.Load(ctx, "ana")
		s.is(err, keepblox.ErrSchema)
		s.contains(err.Error(), "Items[1]")
		same(s, s.entry(players, "ana").Version, before)
	})
}

func TestEveryDigitSurvivesBeatsMailMigrationHistoryAndExport(t *testing.T) {
	everywhere(t, func(s *site) {
		a, operator := s.start(quickBeats), s.operator()
		migrated := s.start(options{Migrations: []keepblox.Migration{{Up: func(d keepblox.Fields) error {
			d["Items"] = []any{"new"}
			return nil
		}}}})
		for _, coins := range []int64{1<<53 + 1, math.MaxInt64, math.MinInt64} {
			key := fmt.Sprint(coins)
			s.must(a.Send(ctx, key, gift{coins}))
			p := a.load(key)
			s.must(p.Mutate(func(d *Player) { d.Big = math.MaxUint64 }))
			s.eventually("a beat holds the number", func() bool {
				d, err := migrated.Peek(ctx, key)
				return err == nil && d.Big == math.MaxUint64 && d.Coins == coins
			})
			s.must(p.Release(ctx))
			released := s.entry(players, key).Version
			patch := jsontext.Value(`[{"op":"replace","path":"/Big","value":18446744073709551614}]`)
			_, err := operator.Edit(ctx, players, key, patch, admin.EditOptions{})
			s.must(err)
			same(s, migrated.load(key).Data(), Player{Coins: coins, Big: math.MaxUint64 - 1, Items: []string{"new"}})

			earlier, err := operator.Version(ctx, players, key, string(released))
			s.must(err)
			s.contains(string(earlier.Data), `"Big":18446744073709551615`)
			var export bytes.Buffer
			_, err = operator.Export(ctx, players, &export, admin.ExportOptions{Prefix: key})
			s.must(err)
			s.contains(export.String(), `"Coins":`+key)
		}
	})
}

func TestOddTextIsKeptOrRepairedAndTheRestIsSaved(t *testing.T) {
	everywhere(t, func(s *site) {
		const key, odd = `ana'); -- {x}/*% 😀`, "nul\x00 \\u0000 \u2028 😀"
		a := s.start()
		p := a.load(key)
		s.must(p.Mutate(func(d *Player) {
			*d = Player{
				Coins: 5, Items: []string{odd, "cut \xf0\x9f"},
				Notes: map[string]string{odd: odd, "\xff": "x"}, Speed: math.NaN(),
			}
		}))
		same(s, s.start().load(key).Data(), Player{
			Coins: 5, Items: []string{odd, "cut \ufffd\ufffd"}, Notes: map[string]string{odd: odd},
		})
		for _, bad := range []string{"", "\xff", strings.Repeat("k", 256)} {
			_, err := a.Load(ctx, bad)
			s.is(err, keepblox.ErrInvalid)
		}
	})
}

const dataLimit = 4 << 20

func TestDataOverTheLimitIsRefusedAndTheLastSaveStays(t *testing.T) {
	everywhere(t, func(s *site) {
		a := s.start()
		p := a.load("ana")
		fits := strings.Repeat("x", dataLimit-100)
		s.must(errors.Join(p.Mutate(func(d *Player) { d.Items = []string{fits} }), p.Save(ctx)))
		s.must(p.Mutate(func(d *Player) { d.Items = append(d.Items, fits[:200]) }))
		err := p.Release(ctx)
		s.is(err, keepblox.ErrTooLarge)
		s.contains(err.Error(), "Items")
		same(s, a.load("ana").Data().Items, []string{fits})
	})
}

func TestCompressedDataIsReadByAServerThatDoesNotCompress(t *testing.T) {
	everywhere(t, func(s *site) {
		p := s.start(options{CompressAbove: 1000}).load("ana")
		items := []string{strings.Repeat("sword ", 20_000)}
		s.must(errors.Join(p.Mutate(func(d *Player) { d.Items = items }), p.Save(ctx)))
		if size := len(s.entry(players, "ana").Value); size > 2000 {
			s.Fatalf("the record takes %d bytes", size)
		}
		same(s, s.start().load("ana").Data().Items, items)
	})
}
