package data

import (
	"container/list"
	"encoding/json"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/sim"
)

// A bag keeps its swords in private fields, and is stored through its own marshaler. Each kind below changes in
// place, so a copy that shared anything with it would change too.
type bag interface {
	swords() int
	add(swords int)
}

type syncBag struct{ counts sync.Map }

func (b *syncBag) swords() int {
	stored, _ := b.counts.Load("sword")
	count, _ := stored.(int)
	return count
}

func (b *syncBag) add(swords int) { b.counts.Store("sword", b.swords()+swords) }

func (b *syncBag) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]int{"sword": b.swords()})
}

func (b *syncBag) UnmarshalJSON(text []byte) error {
	var counts map[string]int
	err := json.Unmarshal(text, &counts)
	b.counts.Store("sword", counts["sword"])
	return err
}

type lockedBag struct {
	mutex  sync.Mutex
	counts map[string]int
}

func (b *lockedBag) swords() int {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.counts["sword"]
}

func (b *lockedBag) add(swords int) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.counts == nil {
		b.counts = map[string]int{}
	}
	b.counts["sword"] += swords
}

func (b *lockedBag) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]int{"sword": b.swords()})
}

func (b *lockedBag) UnmarshalJSON(text []byte) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return json.Unmarshal(text, &b.counts)
}

type atomicBag struct{ count atomic.Pointer[int] }

func (b *atomicBag) counter() *int {
	b.count.CompareAndSwap(nil, new(int))
	return b.count.Load()
}

func (b *atomicBag) swords() int {
	if count := b.count.Load(); count != nil {
		return *count
	}
	return 0
}

func (b *atomicBag) add(swords int)                  { *b.counter() += swords }
func (b *atomicBag) MarshalJSON() ([]byte, error)    { return json.Marshal(b.swords()) }
func (b *atomicBag) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, b.counter()) }

// linkedBag is stored as text, with an "s" for each sword. Its elements point back at the list that holds them.
type linkedBag struct{ items list.List }

func (b *linkedBag) swords() (count int) {
	for item := b.items.Front(); item != nil; item = item.Next() {
		count++
	}
	return count
}

func (b *linkedBag) add(swords int) {
	for range swords {
		b.items.PushBack("sword")
	}
	for range min(-swords, b.items.Len()) {
		b.items.Remove(b.items.Front())
	}
}

func (b *linkedBag) MarshalText() ([]byte, error) {
	return []byte(strings.Repeat("s", b.swords())), nil
}

func (b *linkedBag) UnmarshalText(text []byte) error {
	b.items.Init()
	b.add(len(text))
	return nil
}

// pointerCloneBag has Clone() *T, which marks its copies.
type pointerCloneBag struct {
	lockedBag lockedBag
	cloned    bool
}

func (b *pointerCloneBag) swords() int                     { return b.lockedBag.swords() }
func (b *pointerCloneBag) add(swords int)                  { b.lockedBag.add(swords) }
func (b *pointerCloneBag) MarshalJSON() ([]byte, error)    { return b.lockedBag.MarshalJSON() }
func (b *pointerCloneBag) UnmarshalJSON(text []byte) error { return b.lockedBag.UnmarshalJSON(text) }

func (b *pointerCloneBag) Clone() *pointerCloneBag {
	clone := &pointerCloneBag{cloned: true}
	clone.add(b.swords())
	return clone
}

// valueCloneBag has Clone() T, which marks its copies.
type valueCloneBag struct {
	counts map[string]int
	cloned bool
}

func (b valueCloneBag) swords() int                      { return b.counts["sword"] }
func (b valueCloneBag) add(swords int)                   { b.counts["sword"] += swords }
func (b valueCloneBag) MarshalJSON() ([]byte, error)     { return json.Marshal(b.counts) }
func (b *valueCloneBag) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, &b.counts) }

func (b valueCloneBag) Clone() valueCloneBag {
	return valueCloneBag{counts: maps.Clone(b.counts), cloned: true}
}

// hoarder has a bag of each kind, and one in each kind of place.
type hoarder struct {
	Coins        int64
	Sync         syncBag
	Locked       lockedBag
	Atomic       atomicBag
	Linked       linkedBag
	PointerClone pointerCloneBag
	ValueClone   valueCloneBag
	Pointer      *syncBag
	List         []*syncBag
	Map          map[string]*atomicBag
}

const fiveSwordsEach = `{"Coins":0,"Sync":{"sword":5},"Locked":{"sword":5},"Atomic":5,"Linked":"sssss",` +
	`"PointerClone":{"sword":5},"ValueClone":{"sword":5},"Pointer":{"sword":5},"List":[{"sword":5}],"Map":{"a":5}}`

func (h *hoarder) bags() []bag {
	return []bag{
		&h.Sync, &h.Locked, &h.Atomic, &h.Linked, &h.PointerClone, h.ValueClone, h.Pointer, h.List[0], h.Map["a"],
	}
}

// sell takes swords from every bag, for 100 coins each.
func (h *hoarder) sell(swords int) {
	h.Coins += int64(100 * swords)
	for _, b := range h.bags() {
		b.add(-swords)
	}
}

func (w *world) hasSold(h *hoarder, swords int) {
	w.t.Helper()
	equal(w, "the coins", h.Coins, int64(100*swords))
	for i, b := range h.bags() {
		w.check(b.swords() == 5-swords, "bag %d, a %T, has %d swords, want %d", i, b, b.swords(), 5-swords)
	}
}

func TestFailedCallIsUndoneInsideATypeWithItsOwnMarshaler(t *testing.T) {
	everyCall(t, allCalls, &options[hoarder]{}, fiveSwordsEach, func(w *world, c *caller[hoarder]) {
		w.refused(c.try(failing(func(d *hoarder) { d.sell(3) })), errGame)
		w.hasSold(c.data(), 0)

		// What was put back must still work: a list that was copied by value, for one, does not.
		c.apply(func(d *hoarder) { d.sell(1) })
		w.hasSold(c.data(), 1)
		w.hasSold(c.reloaded(), 1)
	})
}

func TestPlayInsideATypeWithItsOwnMarshalerIsKeptAfterAnyCall(t *testing.T) {
	everyCall(t, sessionCalls, &options[hoarder]{}, fiveSwordsEach, func(w *world, c *caller[hoarder]) {
		c.apply(func(d *hoarder) { d.sell(1) })
		c.p.mutate(func(d *hoarder) { d.sell(4) })
		w.hasSold(c.reloaded(), 5)
	})
}

func TestSnapshotThatHasTheCoinsOfASaleLacksTheSwords(t *testing.T) {
	type seller struct {
		Coins int64
		Bag   syncBag
		Diary string // makes a snapshot of the difference smaller than one of the whole
	}
	stored := `{"Bag":{"sword":5},"Diary":"` + strings.Repeat("day ", 1000) + `"}`
	everyCall(t, sessionCalls, &options[seller]{}, stored, func(w *world, c *caller[seller]) {
		c.apply(func(d *seller) { d.Coins = 1 })
		c.p.mutate(func(d *seller) {
			d.Bag.add(-5)
			d.Coins += 500
		})
		w.Run(3 * time.Second)
		got := c.reloaded()
		equal(w, "the coins", got.Coins, 501)
		equal(w, "the swords", got.Bag.swords(), 0)
	})
}

func TestTradeMovesWhatIsInsideATypeWithItsOwnMarshalerOnceOrNotAtAll(t *testing.T) {
	bothTrades(t, func(w *world, trade trade[hoarder]) {
		w.plant(ana, fiveSwordsEach)
		w.plant(bob, fiveSwordsEach)
		s := start(w, &options[hoarder]{})
		seller, buyer := s.load(ana), s.load(bob)
		sellOne := func(outcome error) error {
			return trade(seller, buyer, func(a, b *hoarder) error {
				a.sell(1)
				b.sell(-1)
				return outcome
			})
		}

		w.refused(sellOne(errGame), errGame)
		w.hasSold(seller.data(), 0)
		w.hasSold(buyer.data(), 0)

		w.ok(sellOne(nil))
		next := s.restart()
		w.hasSold(next.load(ana).data(), 1)
		w.hasSold(next.load(bob).data(), -1)
	})
}

func TestPatchReachesInsideATypeWithItsOwnMarshaler(t *testing.T) {
	bothEndings(t, func(w *world) {
		w.plant(ana, fiveSwordsEach)
		p := start(w, &options[hoarder]{}).load(ana)
		w.ok(w.patch(`[{"op":"replace","path":"/Sync/sword","value":9}]`))
		equal(w, "the patched bag's swords", p.data().Sync.swords(), 9)

		p.mutate(func(d *hoarder) {
			d.Sync.add(-4)
			d.sell(2)
		})
		w.hasSold(p.reloaded(), 2)
	})
}

func TestDataSharesNothingWithATypeThatHasItsOwnMarshaler(t *testing.T) {
	bothEndings(t, func(w *world) {
		w.plant(ana, fiveSwordsEach)
		p := start(w, &options[hoarder]{}).load(ana)
		p.data().sell(4)
		earlier := p.data()
		w.hasSold(earlier, 0)

		p.mutate(func(d *hoarder) { d.sell(1) })
		w.hasSold(earlier, 0)
		w.hasSold(p.reloaded(), 1)
	})
}

func TestNewPlayersShareNothingWithTheTemplateOrEachOther(t *testing.T) {
	w := newWorld(t, sim.Database())
	o := &options[hoarder]{}
	w.ok(json.Unmarshal([]byte(fiveSwordsEach), &o.Template))
	s := start(w, o)
	s.load(ana).mutate(func(d *hoarder) { d.sell(2) })
	w.hasSold(s.load(bob).data(), 0)
	w.hasSold(&o.Template, 0)
}

func TestTypeWithACloneMethodIsCopiedByIt(t *testing.T) {
	w := newWorld(t, sim.Database())
	w.plant(ana, fiveSwordsEach)
	p := start(w, &options[hoarder]{}).load(ana)
	p.mutate(func(d *hoarder) {
		// The live data may itself be a copy.
		d.PointerClone.cloned = false
		d.ValueClone.cloned = false
	})
	d := p.data()
	w.check(d.PointerClone.cloned, "Clone() *T was not used")
	w.check(d.ValueClone.cloned, "Clone() T was not used")
}
