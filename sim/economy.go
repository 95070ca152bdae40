package sim

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
)

// The invariants that [Economy.Audit] checks, beside [AckLost].
const (
	// ItemLost means that nobody holds an item that exists.
	ItemLost Invariant = "item-lost"
	// ItemDuplicated means that an item is held more than once.
	ItemDuplicated Invariant = "item-duplicated"
	// ItemInvented means that someone holds an item that was burnt or never minted.
	ItemInvented Invariant = "item-invented"
	// AmountLost means that the keys hold less of something than exists.
	AmountLost Invariant = "amount-lost"
	// AmountInvented means that they hold more.
	AmountInvented Invariant = "amount-invented"
	// AppliedTwice means that a message, a receipt or another call took effect again.
	AppliedTwice Invariant = "applied-twice"
	// PartlyApplied means that a call took effect on only some of its keys.
	PartlyApplied Invariant = "partly-applied"
	// FailureApplied means that a call took effect although it was never made, or
	// its every error said that it had not.
	FailureApplied Invariant = "failure-applied"
)

// Economy is the ledger of a game's items and amounts. The test tells it what
// comes into the game and what leaves, once each request has a definite answer,
// and [Economy.Audit] compares that with what the keys hold. Only the optional
// [Economy.Try] needs anything added to the game's data.
type Economy struct {
	world   *World
	items   map[string]bool
	amounts map[string]int64
	calls   map[string]*attempts
}

// attempts are all the tries of one call.
type attempts struct {
	keys         int
	acknowledged bool
	doubtful     int // tries that have not returned, or whose outcome is unknown
}

// Holding is what one key's data shows.
type Holding struct {
	Store, Key string
	// Items are the names of the items that it holds.
	Items []string
	// Amounts is how much it holds of each kind that is counted and not named,
	// such as coins or potions.
	Amounts map[string]int64
	// Effects has the name of a call under [Economy.Try] for each time that the
	// call changed it.
	Effects []string
}

// NewEconomy returns an empty ledger, whose breaches are the world's violations.
func NewEconomy(w *World) *Economy {
	return &Economy{world: w, items: map[string]bool{}, amounts: map[string]int64{}, calls: map[string]*attempts{}}
}

// Mint says that the items exist from now on.
func (e *Economy) Mint(items ...string) {
	for _, item := range items {
		e.items[item] = true
	}
}

// Burn says that the items are gone for good.
func (e *Economy) Burn(items ...string) {
	for _, item := range items {
		delete(e.items, item)
	}
}

// Adjust says that n more of a kind exist from now on, or fewer if n is negative.
// A total cannot show a payment that was made twice; a kind for each owner, such
// as "ann's coins", can.
func (e *Economy) Adjust(kind string, n int64) { e.amounts[kind] += n }

// Try runs one try of a call that is to change the given number of keys, and
// returns its error. Retries under one id or receipt share a name. After nil the
// call must take effect, after a crash or keepblox.ErrUnknownOutcome it may, and
// after any other error this try must not. The call must add its name to the data
// that it changes, for [Holding.Effects].
func (e *Economy) Try(name string, keys int, call func() error) error {
	a := e.calls[name]
	if a == nil {
		a = &attempts{keys: keys}
		e.calls[name] = a
	}
	a.doubtful++
	err := call()
	if !errors.Is(err, keepblox.ErrUnknownOutcome) && !errors.Is(err, ErrCrashed) {
		a.doubtful--
	}
	a.acknowledged = a.acknowledged || err == nil
	e.world.Logf("%s returns %v", name, err)
	return err
}

// Audit records a violation for each breach. Give it every key, once the faults
// have ended and all mail has been handled.
func (e *Economy) Audit(all ...Holding) {
	items, effects := places{}, places{}
	for _, h := range all {
		key := services.Key{Store: h.Store, Name: h.Key}
		items.add(key, h.Items)
		effects.add(key, h.Effects)
	}
	for _, item := range namesIn(e.items, items) {
		switch at := items[item]; {
		case !e.items[item]:
			e.world.Violate(ItemInvented, at[0], "%q does not exist", item)
		case len(at) == 0:
			e.world.Violate(ItemLost, services.Key{}, "nobody holds %q", item)
		case len(at) > 1:
			e.world.Violate(ItemDuplicated, at[0], "%q is held by %v", item, at)
		}
	}
	e.auditAmounts(all)
	for _, name := range namesIn(e.calls, effects) {
		e.auditCall(name, cmp.Or(e.calls[name], &attempts{}), effects[name])
	}
}

func (e *Economy) auditAmounts(all []Holding) {
	held := map[string]int64{}
	for _, h := range all {
		for kind, n := range h.Amounts {
			held[kind] += n
		}
	}
	for _, kind := range namesIn(e.amounts, held) {
		if got, want := held[kind], e.amounts[kind]; got != want {
			breach := AmountLost
			if got > want {
				breach = AmountInvented
			}
			e.world.Violate(breach, services.Key{}, "the keys hold %d of %q, not %d", got, kind, want)
		}
	}
}

func (e *Economy) auditCall(name string, a *attempts, at []services.Key) {
	switch {
	case len(at) == 0:
		if a.acknowledged {
			e.world.Violate(AckLost, services.Key{}, "%q was acknowledged and took no effect", name)
		}
	case !a.acknowledged && a.doubtful == 0:
		e.world.Violate(FailureApplied, at[0], "%q did not succeed, and changed %v", name, at)
	case len(at) > a.keys || len(slices.Compact(slices.Clone(at))) < len(at):
		e.world.Violate(AppliedTwice, at[0], "%q changed %v", name, at)
	case len(at) < a.keys:
		e.world.Violate(PartlyApplied, at[0], "%q changed only %v of its %d keys", name, at, a.keys)
	}
}

// places lists where each name was found. Repeats in one key are neighbours.
type places map[string][]services.Key

func (p places) add(key services.Key, names []string) {
	for _, name := range names {
		p[name] = append(p[name], key)
	}
}

func namesIn[E, F any](expected map[string]E, found map[string]F) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(expected)), maps.Keys(found))
	slices.Sort(names)
	return slices.Compact(names)
}
