package specs

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/keepblox-go/keepblox/services"
)

func (s *server) editOffline(change func(*Player)) {
	s.w.ok(s.Do(func(ctx context.Context) error {
		return s.store.Edit(ctx, ana, func(d *Player) error {
			change(d)
			return nil
		})
	}))
}

func (w *world) editBytes() int {
	entry, err := w.Direct().Data.Get(context.Background(), services.Key{Store: players, Name: ana})
	w.ok(err)
	return entry.EditBytes
}

func TestOfflineEditsOfALargeProfileAreSentAsEdits(t *testing.T) {
	specOver(t, 1, func(w *world) {
		want := Player{Items: items(9000), Stats: map[string]int64{}}
		a := w.start("A", options{Template: want})
		a.load(ana).release()
		asEdits := 0
		for i := range 30 {
			change := func(d *Player) {
				d.Coins++
				d.Items = slices.Concat(d.Items[1:], []string{fmt.Sprint("new-", i)})
				d.Stats[fmt.Sprint(i*7%10)]++
			}
			a.editOffline(change)
			change(&want)
			equal(w, "the stored data", fmt.Sprint(w.stored(ana)), fmt.Sprint(want))
			asEdits += min(w.editBytes(), 1)
		}
		between(w, "the edits that were not written whole", asEdits, 24, 29)
	}, database)
}

func TestOfflineEditStoresTheUnsavedPlayThatItRecovers(t *testing.T) {
	specOver(t, 1, func(w *world) {
		a, b := w.start("A", options{Template: Player{Items: items(9000)}}), w.start("B")
		a.load(ana).set(7)
		w.beats(1)
		a.Crash()
		b.editOffline(func(d *Player) { d.Name = "edited" })
		equal(w, "the coins", w.stored(ana).Coins, 7)
		equal(w, "the name", w.stored(ana).Name, "edited")
	}, sqlite)
}
