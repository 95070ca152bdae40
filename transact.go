package keepblox

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/transact"
	"github.com/keepblox-go/keepblox/internal/typed"
)

// Party names one key for [Transact]. It may be used for any number of transactions. All of its methods but Key are
// for the callback, and panic anywhere else.
type Party[T any] struct {
	key      string
	newParty func(create bool) (transact.Party, *typed.View[T])
	view     atomic.Pointer[typed.View[T]] // nil outside a callback
}

// AnyParty is a [*Party] of any type.
type AnyParty interface {
	// Key is the party's key.
	Key() string
	join(create bool) (joined, bool)
}

// Party names a player for a transaction, whether they are on this server, on another, or offline.
func (s *Store[T]) Party(key string) *Party[T] {
	newParty := func(create bool) (transact.Party, *typed.View[T]) { return s.inner.Party(key, create) }
	return &Party[T]{key: key, newParty: newParty}
}

// Party names a document for a transaction. A missing one is the template, and is created if the callback changes that.
func (s *Shared[T]) Party(key string) *Party[T] {
	newParty := func(bool) (transact.Party, *typed.View[T]) { return s.inner.Party(key) }
	return &Party[T]{key: key, newParty: newParty}
}

// Key is the party's key.
func (p *Party[T]) Key() string { return p.key }

// Data is the party's data, for the callback to read and change. The callback must not keep it.
func (p *Party[T]) Data() *T { return p.inCallback("Data").Data }

// Outbox sends mail from this party, as in [Profile.Transfer]. Mail that cannot be delivered comes back to this party.
func (p *Party[T]) Outbox() Outbox { return Outbox{p.inCallback("Outbox").Outbox} }

// Exists reports whether the key had data before the transaction. It is false for a missing document, and for a
// player that [Create] has just made.
func (p *Party[T]) Exists() bool { return p.inCallback("Exists").Exists }

// Delete removes a document, whatever the callback does to its data. The key still remembers its ids. A transaction
// that deletes a profile fails with [ErrInvalid].
func (p *Party[T]) Delete() { p.inCallback("Delete").Delete = true }

func (p *Party[T]) inCallback(op string) *typed.View[T] {
	view := p.view.Load()
	if view == nil {
		panic(fail(op, "", p.key, invalid("a Party is valid only in the callback of a Transact that lists it")))
	}
	return view
}

// joined is a party in one transaction.
type joined struct {
	transact.Party
	// show makes the Party show this transaction's data until hide is called. It fails if it is showing another's.
	show func() bool
	hide func()
}

func (p *Party[T]) join(create bool) (joined, bool) {
	if p == nil || p.newParty == nil {
		return joined{}, false
	}
	party, view := p.newParty(create)
	show := func() bool { return p.view.CompareAndSwap(nil, view) }
	hide := func() { p.view.CompareAndSwap(view, nil) }
	return joined{party, show, hide}, true
}

// Transact changes 1 to 256 keys of any stores together: all of them or none, through a crash of any server at any
// point. nil means that it is stored. Transactions take effect one after the other, and no player is kicked.
//
// change works on copies, which it gets from the parties. If a key without a session changes meanwhile, or a player
// moves, change runs again, and only its last run counts. So it must change nothing else that matters.
//
// Until the outcome is known, Update and Mutate on the players who are online return [ErrBusy], on whichever server
// they are. That takes milliseconds. A callback that runs for over three seconds aborts the transaction with [ErrBusy].
// If a player's server does not answer, the call ends at its deadline with nothing applied. A key without a profile
// gives [ErrNotFound] unless [Create] is passed.
//
// [WithID] takes effect on every party. A repeat among the same keys does nothing. If any of them has had the id in
// another way, the error is [ErrInvalid].
//
// Roblox's services write one key at a time. There several parties must all be profiles that are open on this server,
// and cannot send mail; anything else gives [errors.ErrUnsupported]. One party that is on another server gives
// [ErrInUse].
func Transact(ctx context.Context, parties []AnyParty, change func() error, options ...Option) error {
	o, err := collectWithCreate(options, change != nil)
	if err != nil {
		return fail("transact", "", "", err)
	}
	all, err := join(parties, o.create)
	if err != nil {
		return fail("transact", "", "", err)
	}
	client, first := all[0].Location()
	err = client.Waiting(func() error {
		call, err := transaction(transact.AnyKeys, partiesOf(all), o, change)
		if err != nil {
			return err
		}
		call.Change = showing(all, call.Change)
		op, end, err := client.Begin(ctx)
		if err != nil {
			return err
		}
		defer end()
		return transact.Run(op, call)
	})
	return fail("transact", first.Store, first.Name, err)
}

func join(parties []AnyParty, create bool) ([]joined, error) {
	if len(parties) == 0 || len(parties) > transact.MaxParties {
		return nil, invalid("a transaction takes 1 to %d parties, not %d", transact.MaxParties, len(parties))
	}
	all := make([]joined, len(parties))
	for i, party := range parties {
		ok := party != nil
		if ok {
			all[i], ok = party.join(create)
		}
		if !ok {
			return nil, invalid("party %d is nil, or does not come from a store's Party", i)
		}
	}
	return all, nil
}

func partiesOf(all []joined) []transact.Party {
	parties := make([]transact.Party, len(all))
	for i, party := range all {
		parties[i] = party.Party
	}
	return parties
}

// showing returns a callback during which the parties show their data.
func showing(all []joined, change func() error) func() error {
	return func() error {
		for _, party := range all {
			defer party.hide()
			shown := party.show()
			if !shown {
				_, key := party.Location()
				return fmt.Errorf("%w: another transaction's callback is still using the Party of %s", ErrBusy, key)
			}
		}
		return change()
	}
}

func transaction(kind transact.Kind, parties []transact.Party, o options, change func() error) (transact.Call, error) {
	if o.id != "" && o.receipt != "" {
		return transact.Call{}, invalid("a trade or a transaction takes WithID or AsReceipt, and not both")
	}
	ids := names.ListedIDs(o.id, o.receipt)
	run := func() error { return fromCallback(change()) }
	return transact.Call{Kind: kind, Parties: parties, IDs: ids, Change: run}, nil
}
