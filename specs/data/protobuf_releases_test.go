package data

import (
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/keepblox-go/keepblox/internal/testpb/olderpb"
	"github.com/keepblox-go/keepblox/internal/testpb/openpb"
)

// olderPlayer lacks some of what fullPlayer has: three fields, each item's enchantLevel, RARITY_MYTHIC and friendId.
type olderPlayer = *olderpb.Player

// newerBuildFinds loads a key whose session has ended.
func (w *world) newerBuildFinds(key string, want *openpb.Player) {
	w.t.Helper()
	w.sameMessage(*start(w, &options[pbPlayer]{}).load(key).data(), want)
}

func TestWhatAnOlderBuildOfAMessageLacksSurvivesEveryCall(t *testing.T) {
	everyCall(t, allCalls, &options[olderPlayer]{}, fullPlayer, func(w *world, c *caller[olderPlayer]) {
		w.refused(c.try(failing(changing(func(d olderPlayer) { d.Reset() }))), errGame)
		c.apply(changing(func(d olderPlayer) {
			d.Level++
			d.Bag[0].Count++
		}))
		c.end()

		want := w.player(fullPlayer)
		want.Level++
		want.Bag[0].Count++
		w.newerBuildFinds(ana, want)
	})
}

func TestWhatAnOlderBuildOfAMessageLacksSurvivesAPatch(t *testing.T) {
	bothEndings(t, func(w *world) {
		w.plant(ana, fullPlayer)
		p := start(w, &options[olderPlayer]{}).load(ana)
		w.ok(w.patch(`[{"op":"replace","path":"/bag/0/count","value":9}]`))
		p.mutate(changing(func(d olderPlayer) { d.Level++ }))
		p.s.end()

		want := w.player(fullPlayer)
		want.Bag[0].Count = 9
		want.Level++
		w.newerBuildFinds(ana, want)
	})
}

func TestWhatAnOlderBuildLacksMovesWithItsMessage(t *testing.T) {
	rearrange := changing(func(d olderPlayer) {
		slices.Reverse(d.Bag)
		d.Bag = append(d.Bag, d.Equipped, &olderpb.Item{Id: "dart"})
		d.Equipped = d.Stash["left"]
		d.Stash["left"] = &olderpb.Item{Id: "egg"}
	})
	rearranged := func(w *world) *openpb.Player {
		d := w.player(fullPlayer)
		slices.Reverse(d.Bag)
		d.Bag = append(d.Bag, d.Equipped, &openpb.Item{Id: "dart"})
		d.Equipped = d.Stash["left"]
		d.Stash["left"] = &openpb.Item{Id: "egg"}
		return d
	}
	everyCall(t, allCalls, &options[olderPlayer]{}, fullPlayer, func(w *world, c *caller[olderPlayer]) {
		c.apply(rearrange)
		c.end()
		w.newerBuildFinds(ana, rearranged(w))
	})
	t.Run("Mutate", func(t *testing.T) {
		bothEndings(t, func(w *world) {
			w.plant(ana, fullPlayer)
			p := start(w, &options[olderPlayer]{}).load(ana)
			p.mutate(rearrange)
			p.s.end()
			w.newerBuildFinds(ana, rearranged(w))
		})
	})
}

func TestWhatAnOlderBuildLacksIsTradedWithItsMessage(t *testing.T) {
	const (
		sword = `{"bag":[{"id":"sword","rarity":"RARITY_MYTHIC","enchantLevel":99}]}`
		stick = `{"bag":[{"id":"stick","enchantLevel":1}]}`
	)
	bothTrades(t, func(w *world, trade trade[olderPlayer]) {
		w.plant(ana, sword)
		w.plant(bob, stick)
		s := start(w, &options[olderPlayer]{})
		w.ok(trade(s.load(ana), s.load(bob), func(a, b *olderPlayer) error {
			first, second := (*a).Bag, (*b).Bag
			first[0], second[0] = second[0], first[0]
			return nil
		}))
		s.end()
		w.newerBuildFinds(ana, w.player(stick))
		w.newerBuildFinds(bob, w.player(sword))
	})
}

func TestWhatAnOlderBuildSetsItselfWinsOverWhatItCouldNotRead(t *testing.T) {
	const stored = `{"friendId":77,"rank":"RARITY_MYTHIC","motto":"onward"}`
	choose := changing(func(d olderPlayer) {
		d.Companion = &olderpb.Player_PetName{PetName: "cat"}
		d.Rank = olderpb.Rarity_RARITY_RARE
	})
	const chosen = `{"petName":"cat","rank":"RARITY_RARE","motto":"onward"}`
	everyCall(t, allCalls, &options[olderPlayer]{}, stored, func(w *world, c *caller[olderPlayer]) {
		c.apply(choose)
		c.end()
		w.newerBuildFinds(ana, w.player(chosen))
	})
	t.Run("Mutate", func(t *testing.T) {
		bothEndings(t, func(w *world) {
			w.plant(ana, stored)
			p := start(w, &options[olderPlayer]{}).load(ana)
			p.mutate(choose)
			p.s.end()
			w.newerBuildFinds(ana, w.player(chosen))
		})
	})
}

func TestUnknownFieldsThatArrivedInBinarySurvive(t *testing.T) {
	everyCall(t, allCalls, &options[olderPlayer]{}, `{}`, func(w *world, c *caller[olderPlayer]) {
		// A newer client sends the message to an older server, and later gets it back.
		sent := w.player(fullPlayer)
		binary, err := proto.Marshal(sent)
		w.ok(err)
		w.ok(c.try(func(d *olderPlayer) error { return proto.Unmarshal(binary, *d) }))

		binary, err = proto.Marshal(*c.reloaded())
		w.ok(err)
		returned := &openpb.Player{}
		w.ok(proto.Unmarshal(binary, returned))
		w.sameMessage(returned, sent)
	})
}
