package typed

import (
	"errors"
	"fmt"
	"slices"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/once"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// A letter whose handler fails must leave no trace, and its result must be checked. Both cost about a
// copy of the data. So if a copy for each letter would come to more than this many bytes, letters are
// handled in batches that share one.
const batchAbove = 8 << 20

// ErrNoHandler is why a store without OnMessage takes no letter.
var ErrNoHandler = errors.New("the store has no OnMessage")

// MaxRounds is how many rounds a caller waits for. Without refusals, the mail never takes more. But each
// letter whose result is refused costs a round of its own, and there may be thousands of those.
func MaxRounds(dataBytes int) int { return 64 + batchAbove/max(dataBytes, 1) }

// Round is one step in handling a key's mail, which costs a few copies of the data at most.
type Round[T any] struct {
	Key services.Key
	// Letters are those that have yet to be offered, oldest first. None is a patch.
	Letters []wire.Letter
	// Lookup already knows what the archive says of their ids.
	Lookup    *once.Lookup
	DataBytes int
	// Limit is the last round's.
	Limit int
	// Stop is asked before each letter of a batch but the first. True leaves the rest to the next round.
	Stop func() bool
	// Try applies a change and checks its result. After an error it leaves no trace.
	Try func(Change[T]) error
}

// Offered is the result of a round.
type Offered struct {
	// Count is how many of the first letters are done with. It is zero if a batch must be split.
	Count int
	// Refusals are about those of them that stay queued.
	Refusals []error
	// Deferred are those of them that should be offered again, once the outbox has room.
	Deferred []wire.Letter
	// Changed says that a handler took one of the others.
	Changed bool
	// Limit is the most letters for the next batch, or zero for any number.
	Limit int
}

// Offer offers the first of a round's letters to the store's handler.
func (s *Store[T]) Offer(r Round[T]) Offered {
	size := len(r.Letters)
	if size*r.DataBytes <= batchAbove {
		size = 1
	} else if r.Limit > 0 {
		size = min(size, r.Limit)
	}
	b := &batch[T]{store: s, round: r, letters: r.Letters[:size]}
	err := r.Try(b)
	if errors.Is(err, errSomeFailed) {
		err = r.Try(b)
	}
	count := len(b.letters)
	switch {
	case err == nil:
		return b.withFailures(Offered{Count: count, Changed: b.ran, Limit: min(2*r.Limit, len(r.Letters))})
	case count == 1:
		b.failures = map[int64]error{b.letters[0].Index: err}
		return b.withFailures(Offered{Count: 1, Limit: r.Limit})
	}
	return Offered{Limit: count / 2}
}

// batch is letters that are applied together.
//
// A handler that fails may have changed the data first, and later letters then saw that. So after any
// failure the batch is undone, and applied again without the letters that failed. If that gives the
// same data, the failures had changed nothing, and so each letter was judged on the right data.
type batch[T any] struct {
	store   *Store[T]
	round   Round[T]
	letters []wire.Letter
	ran     bool
	sent    []wire.Parcel // by the handlers that have succeeded

	// The first try sets these if a handler fails.
	failures map[int64]error // by the letter's index
	first    *codec.Value[T] // the data that it gave
}

var (
	errSomeFailed  = errors.New("some letters of a batch have failed")
	errLeftChanges = errors.New("a letter that failed had changed the data")
)

// Apply is the batch's first try or, after errSomeFailed, its second.
func (b *batch[T]) Apply(live *codec.Live[T], state wire.SessionState) (wire.SessionState, bool, error) {
	b.ran, b.sent = false, nil
	applyAll := func() (err error) {
		state, err = b.applyEach(live.Data, state)
		return err
	}
	sent := func() []wire.Parcel { return b.sent }
	err := task.Guard(func() error { return codec.Run(applyAll, sent, live) })
	switch {
	case err != nil || b.failures == nil:
	case b.first == nil:
		b.first, err = new(b.store.Codec.Copy(live.Value, codec.Value[T]{})), errSomeFailed
	case !b.store.Codec.Same(*b.first, live.Value):
		err = errLeftChanges
	}
	return state, b.ran, err
}

func (b *batch[T]) applyEach(data *T, state wire.SessionState) (wire.SessionState, error) {
	secondTry := b.first != nil
	for i, letter := range b.letters {
		if i > 0 && b.round.Stop() && !secondTry {
			b.letters = b.letters[:i]
			break
		}
		if b.failures[letter.Index] != nil {
			continue
		}
		mutation, err := b.mutationFor(letter, state)
		if err == nil && mutation.Change != nil {
			b.ran = true
			err = handle(mutation, data, state)
		}
		switch {
		case err == nil:
			state = mutation.noteIn(state)
			b.sent = append(b.sent, mutation.Outbox.Parcels()...)
		case len(b.letters) == 1 || secondTry || errors.Is(err, errs.ErrPanicked):
			b.letters = b.letters[:i+1]
			return state, err
		case b.failures == nil:
			b.failures = map[int64]error{letter.Index: err}
		default:
			b.failures[letter.Index] = err
		}
	}
	return state, nil
}

// errUnknownStore stands in for a search of the back end, which a letter cannot wait for.
var errUnknownStore = fmt.Errorf("%w: OnMessage can send only to the message's FromStore, "+
	"and to stores that this server has opened", errs.ErrInvalid)

func handle[T any](mutation Mutation[T], data *T, state wire.SessionState) error {
	err := mutation.Outbox.Collect(state.Outbox, func() error {
		return task.Guard(func() error { return mutation.Change(data) })
	})
	if errors.Is(err, mail.ErrUnknownStore) {
		return errUnknownStore
	}
	return err
}

// mutationFor returns the mutation that handles a letter and removes it from the queue.
func (b *batch[T]) mutationFor(letter wire.Letter, state wire.SessionState) (Mutation[T], error) {
	s, mutation := b.store, Mutation[T]{IDs: letter.IDs(), letter: &letter}
	if use, _ := b.round.Lookup.Use(once.Lists{Receipts: state.Receipts}, mutation.IDs); use != once.Unused {
		return mutation, nil
	}
	if from := letter.Label.From; from != nil && !letter.Label.Returned {
		s.KnownStores.Add(from.Store, nil)
	}
	out := mail.NewOutbox(s.Client, s.SchemaVersion())
	mutation.Outbox = out
	mutation.Change = func(data *T) error { return s.OnMessage(b.round.Key.Name, data, letter, out) }
	return mutation, s.canOffer(letter)
}

// canOffer returns why this store cannot offer a letter to the game at all, or nil.
func (s *Store[T]) canOffer(letter wire.Letter) error {
	switch version := letter.Label.Version; {
	case s.OnMessage == nil:
		return ErrNoHandler
	case version != nil && *version > s.SchemaVersion():
		return fmt.Errorf("%w: it was sent for schema version %d, and waits for a server that knows that",
			errs.ErrNewerSchema, *version)
	}
	return nil
}

// CheckNoPurchaseWaits refuses an edit while a purchase stays among the letters up to the index last. The
// edit may be that purchase's refund, and would then take back what was not yet given.
func CheckNoPurchaseWaits(letters []wire.Letter, last int64, state wire.SessionState, editIDs []string) error {
	isTheEdit := func(id string) bool { return slices.Contains(editIDs, id) }
	for _, letter := range letters {
		waits := letter.Index <= last && letter.Label.Receipt != "" && !slices.Contains(state.Handled, letter.Index)
		if waits && !slices.ContainsFunc(letter.IDs(), isTheEdit) {
			return fmt.Errorf("%w: the purchase %q must come first, and this server's OnMessage cannot take it; "+
				"send the change as a message, or drop the purchase if no server can",
				errs.ErrInUse, letter.Label.Receipt)
		}
	}
	return nil
}

// withFailures bounces the letters whose handlers have asked for that, and adds the other failures to a result.
func (b *batch[T]) withFailures(offered Offered) Offered {
	for _, letter := range b.letters {
		switch refusal := b.round.refusalOf(letter, b.failures[letter.Index]); {
		case errors.Is(refusal, mail.ErrNoRoom):
			offered.Deferred = append(offered.Deferred, letter)
		case refusal != nil:
			offered.Refusals = append(offered.Refusals, refusal)
		}
	}
	return offered
}
