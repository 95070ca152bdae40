package data

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/internal/testpb/opaquepb"
	"github.com/keepblox-go/keepblox/internal/testpb/openpb"
)

type weapon struct {
	Name string
	Wear int
}

// knight has fields that are not stored and that point into those that are, as a game's indexes do.
type knight struct {
	Coins  int64
	Bag    []*weapon
	Belt   []weapon
	Skills map[string]int

	Hand    *weapon            `json:"-"` // Bag[0]
	Holster *weapon            `json:"-"` // &Belt[0]
	ByName  map[string]*weapon `json:"-"` // all of Bag
	Combo   int                `json:"-"`
}

const armedKnight = `{"Coins":10,` +
	`"Bag":[{"Name":"sword","Wear":1},{"Name":"shield","Wear":2},{"Name":"bow","Wear":3}],` +
	`"Belt":[{"Name":"knife","Wear":4},{"Name":"sling","Wear":5}],"Skills":{"parry":1}}`

// newKnight is armedKnight as a Go value.
func newKnight() *knight {
	return &knight{
		Coins:  10,
		Bag:    []*weapon{{"sword", 1}, {"shield", 2}, {"bow", 3}},
		Belt:   []weapon{{"knife", 4}, {"sling", 5}},
		Skills: map[string]int{"parry": 1},
	}
}

// equip sets the fields that are not stored, as a game does after a load.
func (k *knight) equip() {
	k.Hand = k.Bag[0]
	k.Holster = &k.Belt[0]
	k.ByName = map[string]*weapon{}
	for _, item := range k.Bag {
		k.ByName[item.Name] = item
	}
	k.Combo = 7
}

// stillEquipped says which part of equip no longer holds.
func (k *knight) stillEquipped() error {
	switch {
	case k.Hand != k.Bag[0]:
		return errors.New("the hand no longer points at Bag[0]")
	case k.Holster != &k.Belt[0]:
		return errors.New("the holster no longer points at Belt[0]")
	case k.Combo != 7:
		return fmt.Errorf("the combo is %d, want 7", k.Combo)
	}
	for _, item := range k.Bag {
		if k.ByName[item.Name] != item {
			return fmt.Errorf("the index no longer points at the %s", item.Name)
		}
	}
	return nil
}

// fight wears out weapons through the aliases only.
func (k *knight) fight() {
	k.Hand.Wear += 10
	k.Holster.Wear += 10
	k.ByName["shield"].Wear += 10
}

// afterFights is the stored data after that many calls of fight.
func afterFights(fights int) *knight {
	k := newKnight()
	k.equip()
	for range fights {
		k.fight()
	}
	return k
}

func TestFailedCallLeavesAliasesPointingAtTheStoredData(t *testing.T) {
	for _, attempt := range []struct {
		name   string
		change func(d *knight)
	}{
		{"touches nothing", func(*knight) {}},
		{"changes items", (*knight).fight},
		{"removes items", func(d *knight) {
			d.Bag = slices.Delete(d.Bag, 0, 1)
			d.Belt = slices.Delete(d.Belt, 0, 1)
			delete(d.ByName, "sword")
		}},
		{"reorders items", func(d *knight) {
			slices.Reverse(d.Bag)
			slices.Reverse(d.Belt)
		}},
		{"outgrows the lists", func(d *knight) {
			d.Bag = append(slices.Clip(d.Bag), &weapon{Name: "axe"})
			d.Belt = append(slices.Clip(d.Belt), weapon{Name: "dart"})
			d.equip()
			d.fight()
		}},
		{"moves the aliases", func(d *knight) {
			d.Hand = d.Bag[1]
			d.Holster = &d.Belt[1]
			d.Combo = 0
		}},
		{"replaces everything", func(d *knight) { *d = knight{} }},
	} {
		t.Run(attempt.name, func(t *testing.T) {
			everyCall(t, sessionCalls, &options[knight]{}, armedKnight, func(w *world, c *caller[knight]) {
				c.p.mutate((*knight).equip)
				w.refused(c.try(failing(attempt.change)), errGame)
				c.p.verify((*knight).stillEquipped)
				c.p.mutate((*knight).fight)
				w.same(c.reloaded(), afterFights(1))
			})
		})
	}
}

func TestCallThatPanicsOrFailsValidateLeavesAliasesToo(t *testing.T) {
	noDebt := &options[knight]{Validate: func(d *knight) error {
		if d.Coins < 0 {
			return errGame
		}
		return nil
	}}
	everyCall(t, sessionCalls, noDebt, armedKnight, func(w *world, c *caller[knight]) {
		c.p.mutate((*knight).equip)
		w.refused(c.try(func(d *knight) error {
			slices.Reverse(d.Bag)
			panic("a bug in the game")
		}), keepblox.ErrPanicked)
		c.p.verify((*knight).stillEquipped)

		w.refused(c.try(succeeding(func(d *knight) {
			slices.Reverse(d.Belt)
			d.Coins = -1
		})), keepblox.ErrSchema)
		c.p.verify((*knight).stillEquipped)

		c.p.mutate((*knight).fight)
		w.same(c.reloaded(), afterFights(1))
	})
}

func TestOnSavingThatPanicsLeavesAliases(t *testing.T) {
	bothEndings(t, func(w *world) {
		w.plant(ana, armedKnight)
		p := start(w, &options[knight]{OnSaving: func(_ string, d *knight, _ error) {
			slices.Reverse(d.Bag)
			panic("a bug in the game")
		}}).load(ana)
		p.mutate((*knight).equip)
		p.save()
		p.verify((*knight).stillEquipped)
		p.mutate((*knight).fight)
		w.same(p.reloaded(), afterFights(1))
	})
}

func TestCallThatSucceedsSeesTheAliasesAndLeavesThem(t *testing.T) {
	everyCall(t, sessionCalls, &options[knight]{}, armedKnight, func(w *world, c *caller[knight]) {
		c.p.mutate((*knight).equip)
		w.ok(c.try(func(d *knight) error {
			d.fight()
			return d.stillEquipped()
		}))
		c.p.verify((*knight).stillEquipped)
		c.p.mutate((*knight).fight)
		w.same(c.reloaded(), afterFights(2))
	})
}

func TestCallCommitsItsChangesToFieldsThatAreNotStored(t *testing.T) {
	everyCall(t, sessionCalls, &options[knight]{}, armedKnight, func(w *world, c *caller[knight]) {
		c.apply(func(d *knight) {
			d.equip()
			d.fight()
		})
		c.p.verify((*knight).stillEquipped)
		c.p.mutate((*knight).fight)
		w.same(c.reloaded(), afterFights(2))
	})
}

func TestPatchLeavesFieldsThatAreNotStoredAlone(t *testing.T) {
	for _, c := range []struct {
		name, patch string
		effect      func(d *knight)
	}{
		{"a number", `[{"op":"replace","path":"/Coins","value":99}]`, func(d *knight) { d.Coins = 99 }},
		{"the item in hand", `[{"op":"replace","path":"/Bag/0/Wear","value":0}]`, func(d *knight) { d.Hand.Wear = 0 }},
		{"the holstered item", `[{"op":"replace","path":"/Belt/0/Wear","value":0}]`, func(d *knight) {
			d.Holster.Wear = 0
		}},
		{"a new map entry", `[{"op":"add","path":"/Skills/dodge","value":2}]`, func(d *knight) {
			d.Skills["dodge"] = 2
		}},
		{"the last item removed", `[{"op":"remove","path":"/Bag/2"}]`, func(d *knight) { d.Bag = d.Bag[:2] }},
		{"a middle item removed", `[{"op":"remove","path":"/Bag/1"}]`, func(d *knight) {
			d.Bag = slices.Delete(d.Bag, 1, 2)
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			bothEndings(t, func(w *world) {
				w.plant(ana, armedKnight)
				p := start(w, &options[knight]{}).load(ana)
				p.mutate((*knight).equip)
				w.ok(w.patch(c.patch))
				p.verify((*knight).stillEquipped)
				p.mutate((*knight).fight)

				want := afterFights(0)
				c.effect(want)
				want.fight()
				w.same(p.reloaded(), want)
			})
		})
	}
}

func TestRefusedPatchLeavesAliases(t *testing.T) {
	bothEndings(t, func(w *world) {
		w.plant(ana, armedKnight)
		p := start(w, &options[knight]{}).load(ana)
		p.mutate((*knight).equip)
		const halfFits = `[{"op":"remove","path":"/Bag/0"},{"op":"replace","path":"/Coins","value":"many"}]`
		w.refused(w.patch(halfFits), admin.ErrRefused)
		p.verify((*knight).stillEquipped)
		p.mutate((*knight).fight)
		w.same(p.reloaded(), afterFights(1))
	})
}

func TestTradedProfilesNeverShareMemory(t *testing.T) {
	bothTrades(t, func(w *world, trade trade[knight]) {
		w.plant(ana, armedKnight)
		s := start(w, &options[knight]{})
		giver, taker := s.load(ana), s.load(bob)
		giver.mutate((*knight).equip)
		w.ok(trade(giver, taker, func(a, b *knight) error {
			*b = *a
			return nil
		}))

		giver.mutate(func(d *knight) {
			d.fight()
			d.Skills["parry"] = 9
		})
		w.same(taker.data(), newKnight())
		w.same(taker.reloaded(), newKnight())
	})
}

func TestAliasToAnItemThatWasTradedAwayDoesNotReachItsNewOwner(t *testing.T) {
	bothTrades(t, func(w *world, trade trade[knight]) {
		w.plant(ana, armedKnight)
		s := start(w, &options[knight]{})
		giver, taker := s.load(ana), s.load(bob)
		giver.mutate((*knight).equip)
		w.ok(trade(giver, taker, func(a, b *knight) error {
			b.Bag = append(b.Bag, a.Bag[0])
			a.Bag = a.Bag[1:]
			return nil
		}))

		giver.mutate((*knight).fight) // the game forgot to empty the hand
		w.same(taker.data().Bag, []weapon{{"sword", 1}})
		next := s.restart()
		w.same(next.load(ana).data().Bag, []weapon{{"shield", 12}, {"bow", 3}})
		w.same(next.load(bob).data().Bag, []weapon{{"sword", 1}})
	})
}

// squire has aliases into the lists of protobuf messages.
type squire struct {
	Open   *openpb.Player
	Opaque *opaquepb.Player

	OpenHand   *openpb.Item   `json:"-"`
	OpaqueHand *opaquepb.Item `json:"-"`
}

const armedSquire = `{"Open":{"bag":[{"id":"sword"},{"id":"bow"}]},"Opaque":{"bag":[{"id":"sword"},{"id":"bow"}]}}`

func (s *squire) equip() {
	s.OpenHand = s.Open.GetBag()[0]
	s.OpaqueHand = s.Opaque.GetBag()[0]
}

func (s *squire) fight() {
	s.OpenHand.Wear++
	s.OpaqueHand.SetWear(s.OpaqueHand.GetWear() + 1)
}

func (w *world) swordIsWorn(s *squire, wear int) {
	w.t.Helper()
	want := fmt.Sprintf(`{"bag":[{"id":"sword","wear":%d},{"id":"bow"}]}`, wear)
	w.holds(s.Open, want)
	w.holds(s.Opaque, want)
}

func TestAliasesIntoProtobufListsOutliveEveryCall(t *testing.T) {
	everyCall(t, sessionCalls, &options[squire]{}, armedSquire, func(w *world, c *caller[squire]) {
		c.p.mutate((*squire).equip)
		w.refused(c.try(failing(func(d *squire) {
			d.fight()
			slices.Reverse(d.Open.GetBag())
			slices.Reverse(d.Opaque.GetBag())
			d.Open.Bag = d.Open.GetBag()[:1]
			d.Opaque.SetBag(d.Opaque.GetBag()[:1])
		})), errGame)
		c.apply((*squire).fight)
		c.p.mutate((*squire).fight)
		w.swordIsWorn(c.reloaded(), 2)
	})
}

func TestAliasesIntoProtobufListsOutliveAPatch(t *testing.T) {
	bothEndings(t, func(w *world) {
		w.plant(ana, armedSquire)
		p := start(w, &options[squire]{}).load(ana)
		p.mutate((*squire).equip)
		p.mutate((*squire).fight)
		w.ok(w.patch(`[{"op":"replace","path":"/Open/bag/0/wear","value":5},` +
			`{"op":"replace","path":"/Opaque/bag/0/wear","value":5}]`))
		p.mutate((*squire).fight)
		w.swordIsWorn(p.reloaded(), 6)
	})
}

func TestPatchChangesOnlyTheNamedOneOfTwoFieldsThatShareAValue(t *testing.T) {
	type hands struct{ Left, Right *weapon }
	bothEndings(t, func(w *world) {
		p := start(w, new(options[hands])).load(ana)
		p.mutate(func(d *hands) {
			d.Left = &weapon{Name: "staff"}
			d.Right = d.Left
		})
		w.ok(w.patch(`[{"op":"replace","path":"/Left/Wear","value":5}]`))

		want := hands{Left: &weapon{Name: "staff", Wear: 5}, Right: &weapon{Name: "staff"}}
		w.same(p.data(), want)
		w.same(p.reloaded(), want)
	})
}
