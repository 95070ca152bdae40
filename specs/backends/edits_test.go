package backends

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
)

func (s *site) decoded(p admin.Profile, err error) (d Player) {
	s.Helper()
	s.must(err)
	s.must(json.Unmarshal(p.Data, &d))
	return d
}

func TestEveryReaderSeesTheWholeRecordOfASessionThatSendsEdits(t *testing.T) {
	everywhere(t, func(s *site) {
		a := s.start(options{Config: keepblox.Config{Heartbeat: time.Second / 5, ShutdownDeadline: time.Second / 5}})
		operator, p := s.operator(), a.load("ana")
		played := []Player{p.Data()}
		for i := range 30 { // these add up to a whole value at least once
			s.must(p.Purchase(ctx, fmt.Sprint("order-", i), func(d *Player) error {
				d.Coins++
				d.Items = slices.Insert(d.Items, len(d.Items)/2, fmt.Sprintf("item-%040d", i))
				return nil
			}))
			played = append(played, p.Data())
			same(s, s.decoded(operator.Get(ctx, players, "ana")), p.Data())
		}
		peeked, err := a.Peek(ctx, "ana")
		s.must(err)
		same(s, peeked, p.Data())

		var export bytes.Buffer
		_, err = operator.Export(ctx, players, &export, admin.ExportOptions{})
		s.must(err)
		items, err := json.Marshal(p.Data().Items)
		s.must(err)
		s.contains(export.String(), string(items))
		s.contains(export.String(), "order-29")

		// The release never lands, so a rescue must apply the last beat's edits on top of the stored ones.
		s.must(p.Mutate(func(d *Player) { d.Coins, d.Items = d.Coins+1, d.Items[1:] }))
		played = append(played, p.Data())
		a.holds("ana", 31)
		a.link.noWrites.Store(true)
		s.is(a.srv.Shutdown(ctx), keepblox.ErrUnknownOutcome)
		s.eventually("the key is rescued", func() bool {
			_, err := operator.Rescue(ctx, players)
			s.must(err)
			return bytes.Contains(s.entry(players, "ana").Value, []byte(`"Coins":31`))
		})
		same(s, s.decoded(operator.Get(ctx, players, "ana")), played[31])

		history, err := operator.History(ctx, players, "ana", admin.Query{})
		s.must(err)
		same(s, len(history.Items) > 1, true)
		for _, revision := range history.Items {
			d := s.decoded(operator.Version(ctx, players, "ana", revision.Version))
			same(s, d, played[d.Coins])
		}

		_, err = operator.Erase(ctx, players, "ana")
		s.must(err)
		same(s, s.entry(players, "ana").Value, nil)
		same(s, s.start().load("ana").Data(), Player{})
	})
}
