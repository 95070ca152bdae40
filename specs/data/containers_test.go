package data

import (
	"container/list"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

// pair opens ana and bob on one server.
func pair[T any](t *testing.T) (w *world, a, b *session[T]) {
	w = newWorld(t, sim.Database())
	s := start(w, new(options[T]))
	return w, s.load(ana), s.load(bob)
}

func (p *session[T]) update(change func(d *T) error) error {
	return p.s.Do(func(context.Context) error { return p.Update(change) })
}

func (p *session[T]) edit(change func(d *T), o ...keepblox.Option) error {
	return p.s.Do(func(ctx context.Context) error { return p.Edit(ctx, succeeding(change), o...) })
}

// undo makes a change in an Update that fails.
func (p *session[T]) undo(change func(d *T)) {
	p.w.t.Helper()
	p.w.refused(p.update(failing(change)), errGame)
}

// expect checks the live data.
func (p *session[T]) expect(what string, holds func(d *T) bool) {
	p.w.t.Helper()
	p.verify(func(d *T) error {
		if !holds(d) {
			return fmt.Errorf("want that %s", what)
		}
		return nil
	})
}

// chest has private state, and its zero value is stored like an empty one.
type chest struct{ amounts map[string]float64 }

func newChest() chest { return chest{map[string]float64{}} }

func (c chest) MarshalJSON() ([]byte, error) {
	if c.amounts == nil {
		return []byte("{}"), nil
	}
	return json.Marshal(c.amounts)
}

func (c *chest) UnmarshalJSON(text []byte) error {
	*c = newChest()
	return json.Unmarshal(text, &c.amounts)
}

// crate is chest with its state exported.
type crate struct{ Amounts map[string]float64 }

func (c crate) MarshalJSON() ([]byte, error)     { return json.Marshal(c.Amounts) }
func (c *crate) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, &c.Amounts) }

type keeper struct {
	Coins     int
	Bag, Bank chest
	Crate     crate
	Chests    []chest
}

func TestDurableCallCannotChangeAContainerThatHoldsABadValue(t *testing.T) {
	for name, amounts := range map[string]func(d *keeper) map[string]float64{
		"private":  func(d *keeper) map[string]float64 { return d.Bag.amounts },
		"exported": func(d *keeper) map[string]float64 { return d.Crate.Amounts },
	} {
		t.Run(name, func(t *testing.T) {
			w, a, _ := pair[keeper](t)
			w.ok(a.edit(func(d *keeper) {
				d.Crate.Amounts = map[string]float64{}
				amounts(d)["sword"] = 1
			}))
			a.mutate(func(d *keeper) { amounts(d)["potion"] = math.NaN() })
			sell := func(d *keeper) {
				delete(amounts(d), "sword")
				d.Coins += 500
			}
			w.refused(a.edit(sell), keepblox.ErrSchema)
			a.undo(sell)
			a.expect("the sword is unsold", func(d *keeper) bool { return amounts(d)["sword"] == 1 && d.Coins == 0 })

			w.ok(a.edit(func(d *keeper) { d.Coins = 7 }))
			stored := a.reloaded()
			w.check(stored.Coins == 7 && amounts(stored)["sword"] == 1, "got %v", stored)
		})
	}
}

func TestEmptyContainersStayUsableAndApart(t *testing.T) {
	w, a, b := pair[keeper](t)
	usable := func(d *keeper) bool { return d.Chests[0].amounts != nil }
	w.ok(tradeTwo(a, b, func(a, _ *keeper) error {
		a.Chests = append(a.Chests, newChest())
		return nil
	}))
	a.expect("a trade leaves the chest usable", usable)
	a.undo(func(d *keeper) { d.Chests = slices.Delete(d.Chests, 0, 1) })
	a.expect("a rollback leaves the chest usable", usable)
	w.ok(w.patch(`[{"op":"add","path":"/Chests/-","value":{"gem":1}}]`))
	a.expect("a patch leaves the chest usable", usable)

	a.undo(func(d *keeper) { d.Bank = d.Bag })
	a.mutate(func(d *keeper) { d.Bag.amounts["sword"] = 1 })
	a.expect("the bank is not the bag", func(d *keeper) bool { return len(d.Bank.amounts) == 0 })
}

type tool struct {
	Name string
	Wear int
}

func (t *tool) use() { t.Wear++ }

// secretTool can be read only by the marshaler of the slot that holds it.
type secretTool struct{ tool tool }

func (t *secretTool) use() { t.tool.use() }

// slot holds any kind of tool, and has marshalers that know the kinds.
type slot struct {
	Tool interface{ use() }
	Seen map[string]bool `json:"-"`
}

func (s slot) MarshalJSON() ([]byte, error) {
	if secret, ok := s.Tool.(*secretTool); ok {
		return json.Marshal(secret.tool)
	}
	return json.Marshal(s.Tool)
}

func (s *slot) UnmarshalJSON(text []byte) error {
	own := new(tool)
	err := json.Unmarshal(text, own)
	s.Tool = own
	if own.Name == "secret" {
		s.Tool = &secretTool{*own}
	}
	return err
}

type worker struct {
	Slots []slot
	Hand  *tool `json:"-"`
}

func TestAliasIntoATypeWithMarshalersAndExportedFieldsStaysAnAlias(t *testing.T) {
	for name, call := range map[string]func(w *world, a, b *session[worker]){
		"rollback": func(_ *world, a, _ *session[worker]) { a.undo(func(d *worker) { d.Hand.use() }) },
		"trade": func(w *world, a, b *session[worker]) {
			w.ok(tradeTwo(a, b, func(a, b *worker) error {
				b.Slots = append(b.Slots, a.Slots[0])
				a.Slots = slices.Delete(a.Slots, 0, 1)
				return nil
			}))
		},
		"patch": func(w *world, _, _ *session[worker]) {
			w.ok(w.patch(`[{"op":"replace","path":"/Slots/1/Wear","value":5},{"op":"remove","path":"/Slots/0"}]`))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, a, b := pair[worker](t)
			a.mutate(func(d *worker) {
				d.Hand = &tool{Name: "sword"}
				d.Slots = []slot{{Tool: &tool{Name: "rock"}}, {Tool: d.Hand, Seen: map[string]bool{}}}
			})
			call(w, a, b)
			a.expect("the hand holds the sword", func(d *worker) bool {
				last := d.Slots[len(d.Slots)-1]
				return last.Tool == d.Hand && last.Seen != nil
			})
		})
	}
}

func TestPrivateStateBehindAnExportedFieldIsNotShared(t *testing.T) {
	w, a, _ := pair[worker](t)
	a.mutate(func(d *worker) { d.Slots = []slot{{&secretTool{tool{Name: "secret"}}, map[string]bool{}}} })
	a.undo(func(d *worker) { d.Slots[0].Tool.use() })
	a.data().Slots[0].Tool.use()
	a.expect("the tool is unworn", func(d *worker) bool { return d.Slots[0].Tool.(*secretTool).tool.Wear == 0 })
	w.ok(w.patch(`[{"op":"replace","path":"/Slots/0/Wear","value":5}]`))
	a.expect("the unstored field is still there", func(d *worker) bool { return d.Slots[0].Seen != nil })
}

// notebook has the usual marshalers that only wrap the default ones.
type notebook struct{ Notes map[string]any }

func (n notebook) MarshalJSON() ([]byte, error)     { return json.Marshal(n.Notes) }
func (n *notebook) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, &n.Notes) }

func TestUntypedValuesInsideATypeWithMarshalersKeepTheirTypes(t *testing.T) {
	type writer struct{ Book notebook }
	w, a, _ := pair[writer](t)
	a.mutate(func(d *writer) { d.Book.Notes = map[string]any{"id": int64(1<<53 + 1)} })
	a.undo(func(d *writer) { d.Book.Notes["x"] = 1 })
	a.save()
	equal(w, "the stored data", w.stored(), `{"Book":{"id":9007199254740993}}`)
}

type toolIndex struct{ byName map[string]*tool }

type indexed struct {
	Tools []*tool
	Index *toolIndex `json:"-"`
}

func TestTradeThatReachesTheLiveDataIsRefusedAndUndone(t *testing.T) {
	for _, result := range []error{nil, errGame} {
		w, a, b := pair[indexed](t)
		a.mutate(func(d *indexed) {
			d.Tools = []*tool{{Name: "axe"}}
			d.Index = &toolIndex{map[string]*tool{"axe": d.Tools[0]}}
		})
		err := tradeTwo(a, b, func(a, _ *indexed) error {
			a.Index.byName["axe"].use()
			return result
		})
		w.check(errors.Is(err, keepblox.ErrInvalid) || result != nil && errors.Is(err, result), "got %v", err)
		a.expect("the axe is unworn", func(d *indexed) bool { return d.Tools[0].Wear == 0 })
	}
}

func TestAbortedTradeLeavesTwoViewsOfOneList(t *testing.T) {
	type note struct{ Value any }
	type views struct{ Hot, All []note }
	w, a, b := pair[views](t)
	a.mutate(func(d *views) {
		d.All = append(make([]note, 0, 8), note{1})
		d.Hot = slices.Clip(d.All)
	})
	w.refused(tradeTwo(a, b, func(a, _ *views) error {
		a.All[0].Value = 99
		return errGame
	}), errGame)
	a.expect("the note is unchanged", func(d *views) bool { return d.All[0].Value == 1 })
}

func TestPatchFindsAMapEntryByItsStoredKey(t *testing.T) {
	type diary struct{ Days map[time.Time]int }
	day := time.Date(2027, 1, 2, 0, 0, 0, 0, time.FixedZone("home", 5400))
	w, a, _ := pair[diary](t)
	a.mutate(func(d *diary) { d.Days = map[time.Time]int{day: 1} })
	w.ok(w.patch(`[{"op":"replace","path":"/Days/2027-01-02T00:00:00+01:30","value":50}]`))
	a.expect("the day has 50", func(d *diary) bool { return len(d.Days) == 1 && d.Days[day] == 50 })
	w.ok(w.patch(`[{"op":"remove","path":"/Days/2027-01-02T00:00:00+01:30"}]`))
	a.expect("the day is gone", func(d *diary) bool { return len(d.Days) == 0 })
}

func TestCallbackThatPanicsWhileItHoldsAContainersLockIsRolledBack(t *testing.T) {
	type owner struct{ Bag lockedBag }
	w, a, _ := pair[owner](t)
	w.refused(a.update(func(d *owner) error {
		d.Bag.mutex.Lock()
		panic("a bug")
	}), keepblox.ErrPanicked)
	a.mutate(func(d *owner) { d.Bag.add(1) })
	equal(w, "the swords", a.reloaded().Bag.swords(), 1)
}

func TestUnstoredStandardContainersAreRolledBackAndTraded(t *testing.T) {
	type cached struct {
		Recent list.List `json:"-"`
		Seen   sync.Map  `json:"-"`
	}
	add := func(d *cached, n int) {
		d.Recent.PushBack(n)
		d.Seen.Store(n, true)
	}
	holds := func(want ...int) func(*cached) bool {
		return func(d *cached) bool {
			var recent, seen []int
			for e := d.Recent.Front(); e != nil; e = e.Next() {
				recent = append(recent, e.Value.(int))
			}
			for n := range d.Seen.Range {
				seen = append(seen, n.(int))
			}
			slices.Sort(seen)
			return slices.Equal(recent, want) && slices.Equal(seen, want)
		}
	}
	w, a, b := pair[cached](t)
	a.mutate(func(d *cached) { add(d, 1) })
	a.undo(func(d *cached) { add(d, 2) })
	a.expect("the rollback is whole", holds(1))
	w.ok(tradeTwo(a, b, func(a, _ *cached) error {
		add(a, 3)
		return nil
	}))
	a.expect("the trade is whole", holds(1, 3))
}

func TestEmptyStructsKeepTheirOwnUnknownFields(t *testing.T) {
	type older struct{ Quests, Pets struct{} }
	const data = `{"Quests":{"Done":40},"Pets":{"Owned":7}}`
	w := newWorld(t, sim.Database())
	w.plant(ana, data)
	s := start(w, new(options[older]))
	s.load(ana)
	s.end()
	equal(w, "the stored data", w.stored(), data)
}

func TestUnknownFieldsFollowAPointerThatLeavesTheDataForAWhile(t *testing.T) {
	type owner struct{ Hand, Belt *tool }
	w := newWorld(t, sim.Database())
	w.plant(ana, `{"Hand":{"Name":"axe","Level":99}}`)
	p := start(w, new(options[owner])).load(ana)
	var thrown *tool
	w.ok(p.edit(func(d *owner) { thrown, d.Hand = d.Hand, nil }))
	w.ok(p.edit(func(d *owner) { d.Belt = thrown }))
	equal(w, "the stored data", w.stored(), `{"Hand":null,"Belt":{"Name":"axe","Wear":0,"Level":99}}`)
}

func TestCatchAllKeyOfItsOwnNameLoadsWholeIfItCouldNotBeItsContents(t *testing.T) {
	type open struct {
		Coins int
		Extra map[string]any `json:",embed"`
	}
	w := newWorld(t, sim.Database())
	w.plant(ana, `{"Coins":1,"Extra":{"Coins":5}}`)
	got := start(w, new(options[open])).load(ana).data()
	equal(w, "the data", fmt.Sprint(*got), "{1 map[Extra:map[Coins:5]]}")
}
