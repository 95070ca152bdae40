package actors

import (
	"context"
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/actors/errand"
	"github.com/keepblox-go/keepblox/actors/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
	"github.com/keepblox-go/keepblox/wire/codec"
)

// Documents is a store whose keys are never locked. Every change is one
// compare-and-swap, which also takes in the document's mail.
type Documents[T any] struct{ Store[T] }

// Start makes mail that this server delivers to a document take effect at once.
func (d *Documents[T]) Start() {
	d.OnMail.Set(d.Name, func(ctx context.Context, key services.Key) {
		if _, err := d.update(d.Errand(ctx, errand.Asking), key, Deed[T]{}); err != nil && !errors.Is(err, errand.ErrNotNeeded) {
			d.Report("message", key, fmt.Errorf("mail stays queued for the next update: %w", err))
		}
	})
}

// Read returns a document with its waiting mail applied, or the template.
func (d *Documents[T]) Read(ctx context.Context, name string) (*T, error) {
	e, key, end, err := d.Admit(ctx, name)
	if err != nil {
		return nil, err
	}
	defer end()
	found, err := e.Read(key)
	if err != nil {
		return nil, err
	}
	doc, err := d.open(e, key, found.Record)
	return doc.value.Data, err
}

type document[T any] struct {
	record  wire.Record
	stored  *codec.Image[T]
	value   codec.Live[T]
	books   wire.Books
	refused []error
}

func (d *Documents[T]) open(e *errand.Errand, key services.Key, r wire.Record) (doc document[T], err error) {
	if !r.Exists() {
		r = r.Created(d.Codec.Blank(), d.Codec.WriteVersion, d.Unix())
	} else if !r.Document() {
		return doc, fmt.Errorf("%w: the key is a player's profile, not a shared document", wire.ErrInUse)
	}
	image, err := d.Codec.Open(r)
	if err != nil {
		return doc, err
	}
	doc = document[T]{record: r, stored: image, value: d.Codec.Live(image.Value), books: r.Books()}
	if len(r.Mail.Letters) > 0 { // the letters are checked against the image, so it needs data of its own
		image.Value = d.Codec.Copy(image.Value, codec.Value[T]{})
	}
	for _, letter := range r.Mail.Letters {
		if letter.Body == nil || letter.Label.Patch {
			continue
		}
		if d.Hooks.Message == nil {
			doc.refused = []error{errNoHandler}
			break
		}
		granted, err := e.Knows(key, wire.ReceiptShelf, doc.books.Receipts, letter.Receipt())
		if err != nil {
			return doc, err
		}
		if !granted {
			if err := doc.value.Atomically(func() error { return d.handle(key, &doc, letter) }); err != nil {
				doc.refused = append(doc.refused, fmt.Errorf("message %d stays queued: %w", letter.Index, err))
				continue
			}
			doc.books = doc.books.Granting(letter.Receipt())
		}
		doc.books = doc.books.Handling(letter.Index)
	}
	return doc, nil
}

// handle applies a letter to the document's data, and checks that the result can be stored.
func (d *Documents[T]) handle(key services.Key, doc *document[T], letter wire.Letter) error {
	err := run(&doc.value, nil, func(data *T) error { return d.Hooks.Message(key.Name, data, letter) })
	if err != nil {
		return err
	}
	next := doc.value.Value
	edits, err := d.Codec.Edits(doc.stored, next, d.DataLimit(doc.record, doc.books), d.Runtime.Yield)
	if err == nil && edits.Lossy {
		err = d.Codec.RefuseNewLoss(doc.stored.Value, next)
	}
	if err != nil {
		return err
	}
	return d.Codec.Reversible(next, d.Runtime.Yield)
}

// Update does a deed once, and returns when it is stored.
func (d *Documents[T]) Update(ctx context.Context, name string, deed Deed[T]) error {
	e, key, end, err := d.Admit(ctx, name)
	if err != nil {
		return err
	}
	defer end()
	if deed.Outbox != nil {
		if err := d.AwaitListing(e.Context(), key); err != nil {
			return err
		}
		defer d.Supervisor.Unlist(key)
	}
	record, err := d.update(e, key, deed)
	switch {
	case err == nil:
		if flushed := d.FlushSoon(key, record.Meta.Own.Outbox); flushed != nil && deed.Outbox != nil {
			_, _ = flushed.Wait(e.Context(), d.Runtime) // the debit is stored, so it arrives whatever happens here
		}
	case deed.Outbox != nil && errors.Is(err, wire.ErrUnknownOutcome):
		d.FlushDoubted(key)
	}
	return err
}

func (d *Documents[T]) update(e *errand.Errand, key services.Key, deed Deed[T]) (wire.Record, error) {
	var doc document[T]
	var repairs []codec.Repair
	record, err := e.WriteOnce(errand.Once{Key: key, Cause: "update", Shelf: wire.ReceiptShelf, ID: deed.ID, Repeatable: deed.Change == nil,
		Decide: func(found errand.Found) (next wire.Record, err error) {
			if doc, err = d.open(e, key, found.Record); err != nil {
				return next, err
			}
			books := doc.books
			// A letter that was just applied may have brought the same receipt.
			if deed.Change != nil && !books.Receipts.Has(deed.ID) {
				err = run(&doc.value, deed.Outbox, func(data *T) error { return deed.run(data, doc.books) })
				books = deed.enter(books)
			} else if len(books.Handled) == 0 {
				err = errand.ErrNotNeeded
			}
			if err != nil {
				return next, err
			}
			next, repairs, err = d.holding(doc.record, doc.value.Value, books)
			next.Meta.Updated = d.Unix()
			return next, err
		}})
	if deed.Change == nil {
		for _, refusal := range doc.refused {
			d.Report("message", key, refusal)
		}
	}
	if err == nil {
		d.repaired(key, repairs...)
		d.Publish(wire.DocumentTopic(key.Store, key.Name), wire.Listed)
	}
	return record, err
}

// Watch calls changed with the document after each change that it hears of.
// Changes that come during a call are folded into one more.
func (d *Documents[T]) Watch(name string, changed func(T)) (stop func(), err error) {
	if err := wire.CheckName("key", name, d.Backend.Traits.KeyBytes); err != nil {
		return nil, err
	}
	if d.Backend.Traits.Outsider {
		return nil, fmt.Errorf("%w: this back end delivers no notices", errors.ErrUnsupported)
	}
	key := services.Key{Store: d.Name, Name: name}
	ctx, cancel := context.WithCancel(d.Life)
	lane := new(task.Lane)
	notices := d.Listen(wire.DocumentTopic(d.Name, name), func([]byte) {
		d.hook(lane, key, "a watcher", "changed", func() {
			if data, err := d.Read(ctx, name); err == nil {
				changed(*data)
			} else if ctx.Err() == nil && !errors.Is(err, wire.ErrClosing) {
				d.Report("watch", key, err)
			}
		})
	})
	// A change that follows this call should be heard, unless messaging is down.
	soon, stopWaiting := task.Within(ctx, d.Runtime, d.Config.Heartbeat)
	defer stopWaiting()
	notices.Await(soon, d.Runtime)
	return d.Watches.Keep(func() {
		cancel()
		notices.End()
	}), nil
}
