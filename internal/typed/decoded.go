package typed

import (
	"slices"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/once"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// decoded is a record that has been opened without a session, to be changed and stored again.
type decoded[T any] struct {
	key    services.Key
	codec  *codec.Codec[T] // it encodes the result
	record wire.Record
	stored *codec.Image[T]
	live   codec.Live[T] // at first, this shares its memory with stored
	state  wire.SessionState
	// isTemplate is set for a missing document, until a callback or a handler has been applied to it.
	isTemplate bool
	// mailWaits says that some letters have been put off until the outbox has room.
	mailWaits bool
}

func (s *Store[T]) decode(key services.Key, r wire.Record) (*decoded[T], error) {
	image, err := s.Open(key, r)
	if err != nil {
		return nil, err
	}
	live := s.Codec.Live(image.Value)
	return &decoded[T]{key: key, codec: s.Codec, record: r, stored: image, live: live, state: r.SessionState()}, nil
}

// Open is the codec's, with the game's migrations and Validate under the watchdog.
func (s *Store[T]) Open(key services.Key, r wire.Record) (image *codec.Image[T], err error) {
	s.Watchdog.Run(key, "decoding, a migration or Validate", func(func()) { image, err = s.Codec.Open(r) })
	return image, err
}

// apply runs a mutation. After an error the data must be thrown away.
func (s *Store[T]) apply(d *decoded[T], mutation Mutation[T]) (err error) {
	s.Watchdog.Run(d.key, "a callback", func(func()) { d.state, _, err = mutation.Apply(&d.live, d.state) })
	return err
}

// encode checks the data, and returns the record that holds it.
func (s *Store[T]) encode(d *decoded[T]) (wire.Record, []codec.Repair, error) {
	image, err := d.codec.EncodeOpened(d.live.Value, s.DataLimit(d.record, d.state), s.Runtime.Yield)
	if err != nil {
		return d.record, nil, err
	}
	return d.record.WithData(image.Stored, d.codec.WriteVersion, d.state), image.Repairs, nil
}

// applyMail handles the record's waiting letters, in so many rounds at most. It returns why some were refused.
func (s *Store[T]) applyMail(op *ops.Op, d *decoded[T], rounds int) (refusals []error, err error) {
	notForTheGame := func(letter wire.Letter) bool { return letter.Body == nil || letter.Label.Patch }
	letters := slices.DeleteFunc(slices.Clone(d.record.Mail.Letters), notForTheGame)
	if len(letters) == 0 {
		return nil, nil
	}
	lookup := new(once.Lookup)
	search := lookup.SearchFor(d.state.Receipts, letters)
	if err := search.Run(op, d.key); err != nil {
		return nil, err
	}
	lookup.Learn(search)
	// Each result is compared with the stored data, which must not change along with it.
	d.stored.Value = s.Codec.Copy(d.stored.Value, codec.Value[T]{})
	round := Round[T]{
		Key:       d.key,
		Letters:   letters,
		Lookup:    lookup,
		DataBytes: len(d.stored.Plain),
		Try: func(change Change[T]) error {
			return d.live.Atomically(func() error { return s.applyStorable(d, change) })
		},
	}
	for ; len(round.Letters) > 0 && rounds > 0; rounds-- {
		if op.Context().Err() != nil {
			return nil, task.Cause(op.Context())
		}
		var offered Offered
		s.Watchdog.Run(d.key, "OnMessage", func(progress func()) {
			round.Stop = func() bool {
				progress()
				return op.Context().Err() != nil
			}
			offered = s.Offer(round)
		})
		refusals = append(refusals, offered.Refusals...)
		d.isTemplate = d.isTemplate && !offered.Changed
		d.mailWaits = d.mailWaits || len(offered.Deferred) > 0
		round.Letters, round.Limit = round.Letters[offered.Count:], offered.Limit
	}
	return refusals, nil
}

// applyStorable applies letters, and refuses a result that could not be stored. Such a letter would
// otherwise fail every later change of the key.
func (s *Store[T]) applyStorable(d *decoded[T], change Change[T]) error {
	state, ran, err := change.Apply(&d.live, d.state)
	if err == nil && ran {
		err = s.checkStorable(d, state)
	}
	if err == nil {
		d.state = state
	}
	return err
}

func (s *Store[T]) checkStorable(d *decoded[T], state wire.SessionState) error {
	next := d.live.Value
	edits, err := s.Codec.Edits(d.stored, next, s.DataLimit(d.record, state), s.Runtime.Yield)
	if err == nil && edits.Lossy {
		err = s.Codec.RefuseNewLoss(d.stored.Value, next)
	}
	if err != nil {
		return err
	}
	return s.Codec.Reversible(next, s.Runtime.Yield)
}
