// Package transact changes any keys together: profiles that are open here, open on another server or offline, and
// shared documents.
//
// An attempt holds the parties that have a session, runs the callback on copies, and stores them all in one commit.
// A session here is frozen, and one elsewhere lends its key: see package loan. A key without a session is only
// read, so the commit may find that it has changed. The attempt is then given up and made again. Where the back end
// writes one key at a time, package trade stands in for that commit.
//
// The package guarantees that a transaction lands whole or not at all, and only on the data that its callback saw. It
// relies on package commit for that. It guarantees that overlapping transactions do not deadlock, because all take
// their locks in one order: this server's Readers, then reservations, then the sessions' Traders, each by key.
//
//	transact.go   the attempts of one call       stored.go    a key that is not open here
//	attempt.go    the steps of one attempt       borrow.go    such a key with a live holder
//	ids.go        telling a repeat               reserve.go   such a key that others keep changing
//	commit.go     the write, and what follows    stall.go     game code that holds the players up
package transact

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/lease"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// MaxParties is the most keys that one transaction may have.
const MaxParties = 256

// Kind is which of the game's calls a transaction is.
type Kind uint8

const (
	// AnyKeys is a transaction that follows its keys from one session to the next.
	AnyKeys Kind = iota
	// Trade is among sessions on this server, and fails if one of them ends.
	Trade
	// Edit is of one key, and comes after the mail that was sent to it.
	Edit
)

// Call is one transaction.
type Call struct {
	Kind    Kind
	Parties []Party // 1 to MaxParties
	// IDs, as the receipts list them, take effect once on each key. With several parties there is one at most.
	IDs []string
	// Change is the game's callback, which works on the parties' staged data. It runs once in each attempt.
	Change func() error
}

// errStale ends an attempt that has stored nothing and never will, and that is worth making again.
var errStale = errors.New("a party has changed meanwhile")

// Run makes a transaction, and returns once it is stored.
func Run(op *ops.Op, call Call) error {
	t, err := newTransaction(op, call)
	if err != nil {
		return err
	}
	for {
		err := t.attempt()
		if slow, ok := errors.AsType[*slowHolder](err); ok {
			err = t.awaitAlone(slow.member)
		}
		if first, ok := errors.AsType[*mailFirst](err); ok {
			err = t.commitMail(first.member)
		}
		if t.mayRetry(err) {
			err = cmp.Or(t.pause(), errStale)
		}
		switch {
		case errors.Is(err, errStale):
		case err != nil && t.unproven && !errors.Is(err, errs.ErrUnknownOutcome):
			return fmt.Errorf("%w; %w", err, errs.ErrUnknownOutcome)
		default:
			return err
		}
	}
}

// mailFirst ends an attempt in which the answers to a member's waiting mail have filled its outbox. Those are not
// stored yet, so no wait would make room.
type mailFirst struct{ member *member }

func (*mailFirst) Error() string { return "its mail must be stored first" }

// commitMail stores a member with its mail applied, and delivers the answers. It then returns errStale.
func (t *transaction) commitMail(m *member) error {
	err := Run(t.op, Call{Parties: []Party{m.Party}, Change: func() error { return nil }})
	return cmp.Or(t.about(m, err), errStale)
}

// transaction is what lasts from one attempt to the next.
type transaction struct {
	Call
	op      *ops.Op
	members []*member // by key
	// proof are the ids that a party has only if this very call has been made before.
	proof   []string
	retries int
	// unproven is set while only the ids can tell whether an earlier attempt has landed.
	unproven bool
}

// member is a party, and what is known about it.
type member struct {
	Party
	client   ops.Client // with the settings of its store
	key      services.Key
	detector lease.Detector
	reserved Reservation
}

func newTransaction(op *ops.Op, call Call) (*transaction, error) {
	t := &transaction{Call: call, op: op}
	for _, party := range call.Parties {
		m := &member{Party: party}
		m.client, m.key = party.Location()
		if m.client.Env != op.Env {
			return nil, fmt.Errorf("%w: %s comes from another Server; name every party through one server's stores",
				errs.ErrInvalid, m.key)
		}
		t.members = append(t.members, m)
	}
	slices.SortFunc(t.members, func(a, b *member) int {
		return cmp.Or(cmp.Compare(a.key.Store, b.key.Store), cmp.Compare(a.key.Name, b.key.Name))
	})
	for i, m := range t.members[1:] {
		if m.key == t.members[i].key {
			return nil, fmt.Errorf("%w: %s is named twice, and cannot trade with itself", errs.ErrInvalid, m.key)
		}
	}
	t.proof = t.proofIDs()
	return t, nil
}

func (t *transaction) keys() []services.Key {
	keys := make([]services.Key, len(t.members))
	for i, m := range t.members {
		keys[i] = m.key
	}
	return keys
}

// about names the party that an error is about, unless there is no other.
func (t *transaction) about(m *member, err error) error {
	if err == nil || len(t.members) == 1 {
		return err
	}
	return fmt.Errorf("%s: %w", m.key, err)
}

// mayRetry reports whether another attempt should follow one that has failed.
func (t *transaction) mayRetry(err error) bool {
	if errors.Is(err, errStale) {
		return true
	}
	// The key of a session that has ended is now free, or has another session.
	sessionEnded := errors.Is(err, errs.ErrEnded) && !errors.Is(err, errs.ErrPanicked)
	return t.Kind == AnyKeys && sessionEnded && !errors.Is(err, errs.ErrUnknownOutcome)
}

// eagerRetries is how many attempts follow the first at once, and without reserving their keys.
const eagerRetries = 2

// pause comes between two attempts. Servers that keep colliding on a key spread themselves out.
func (t *transaction) pause() error {
	t.retries++
	if t.op.Context().Err() != nil {
		return task.Cause(t.op.Context())
	}
	if t.retries <= eagerRetries {
		return nil
	}
	longest := t.op.Backend.Traits.Poll * time.Duration(min(t.retries, 16)) / 16
	return t.op.Pause(time.Duration(task.Fraction(t.op.Runtime) * float64(longest)))
}
