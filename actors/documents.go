package actors

import (
	"context"
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Documents is a store whose keys are never locked. Every change is one
// compare-and-swap, which also takes in the document's mail.
type Documents[T any] struct{ Store[T] }

// Start makes mail that this server delivers to a document take effect at once.
func (d *Documents[T]) Start() {
	d.OnMail.Set(d.Name, func(ctx context.Context, key services.Key) {
		if _, err := d.update(d.NewOp(ctx, ops.PriorityRequest), key, Mutation[T]{}); err != nil && !errors.Is(err, ops.ErrNotNeeded) {
			d.Report("message", key, fmt.Errorf("mail stays queued for the next update: %w", err))
		}
	})
}

// Read returns a document with its waiting mail applied, or the template.
func (d *Documents[T]) Read(ctx context.Context, name string) (*T, error) {
	op, key, end, err := d.Admit(ctx, name)
	if err != nil {
		return nil, err
	}
	defer end()
	found, err := op.Read(key)
	if err != nil {
		return nil, err
	}
	doc, err := d.open(op, key, found.Record)
	return doc.value.Data, err
}

type document[T any] struct {
	record  wire.Record
	stored  *codec.Image[T]
	value   codec.Live[T]
	state   wire.SessionState
	refused []error
}

func (d *Documents[T]) open(op *ops.Op, key services.Key, r wire.Record) (doc document[T], err error) {
	if !r.Exists() {
		r = r.Created(d.Codec.Blank(), d.Codec.WriteVersion, d.Unix())
	} else if !r.Document() {
		return doc, fmt.Errorf("%w: the key is a player's profile, not a shared document", errs.ErrInUse)
	}
	image, err := d.Codec.Open(r)
	if err != nil {
		return doc, err
	}
	doc = document[T]{record: r, stored: image, value: d.Codec.Live(image.Value), state: r.SessionState()}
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
		granted, err := op.HasID(key, wire.ReceiptIDs, doc.state.Receipts, letter.Receipt())
		if err != nil {
			return doc, err
		}
		if !granted {
			if err := doc.value.Atomically(func() error { return d.handle(key, &doc, letter) }); err != nil {
				doc.refused = append(doc.refused, fmt.Errorf("message %d stays queued: %w", letter.Index, err))
				continue
			}
			doc.state = doc.state.WithReceipt(letter.Receipt())
		}
		doc.state = doc.state.WithHandled(letter.Index)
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
	edits, err := d.Codec.Edits(doc.stored, next, d.DataLimit(doc.record, doc.state), d.Runtime.Yield)
	if err == nil && edits.Lossy {
		err = d.Codec.RefuseNewLoss(doc.stored.Value, next)
	}
	if err != nil {
		return err
	}
	return d.Codec.Reversible(next, d.Runtime.Yield)
}

// Update applies a mutation once, and returns when it is stored.
func (d *Documents[T]) Update(ctx context.Context, name string, mutation Mutation[T]) error {
	op, key, end, err := d.Admit(ctx, name)
	if err != nil {
		return err
	}
	defer end()
	if mutation.Outbox != nil {
		if err := d.AwaitListing(op.Context(), key); err != nil {
			return err
		}
		defer d.Supervisor.Unlist(key)
	}
	record, err := d.update(op, key, mutation)
	switch {
	case err == nil:
		if flushed := d.FlushSoon(key, record.Meta.Own.Outbox); flushed != nil && mutation.Outbox != nil {
			_, _ = flushed.Wait(op.Context(), d.Runtime) // the debit is stored, so it arrives whatever happens here
		}
	case mutation.Outbox != nil && errors.Is(err, errs.ErrUnknownOutcome):
		d.FlushDoubted(key)
	}
	return err
}

func (d *Documents[T]) update(op *ops.Op, key services.Key, mutation Mutation[T]) (wire.Record, error) {
	var doc document[T]
	var repairs []codec.Repair
	record, err := op.WriteOnce(ops.IdempotentWrite{Key: key, Cause: "update", IDKind: wire.ReceiptIDs, ID: mutation.ID, Repeatable: mutation.Change == nil,
		Decide: func(found ops.Found) (next wire.Record, err error) {
			doc, err = d.open(op, key, found.Record)
			if err != nil {
				return next, err
			}
			sessionState := doc.state
			// A letter that was just applied may have brought the same receipt.
			if mutation.Change != nil && !sessionState.Receipts.Has(mutation.ID) {
				err = run(&doc.value, mutation.Outbox, func(data *T) error { return mutation.run(data, doc.state) })
				sessionState = mutation.enter(sessionState)
			} else if len(sessionState.Handled) == 0 {
				err = ops.ErrNotNeeded
			}
			if err != nil {
				return next, err
			}
			next, repairs, err = d.withData(doc.record, doc.value.Value, sessionState)
			next.Meta.Updated = d.Unix()
			return next, err
		}})
	if mutation.Change == nil {
		for _, refusal := range doc.refused {
			d.Report("message", key, refusal)
		}
	}
	if err == nil {
		d.repaired(key, repairs...)
		d.Publish(names.DocumentTopic(key.Store, key.Name), wire.Listed)
	}
	return record, err
}

// Watch calls changed with the document after each change that it hears of.
// Changes that come during a call are folded into one more.
func (d *Documents[T]) Watch(name string, changed func(T)) (stop func(), err error) {
	if err := names.Check("key", name, d.Backend.Traits.KeyBytes); err != nil {
		return nil, err
	}
	if d.Backend.Traits.Outsider {
		return nil, fmt.Errorf("%w: this back end delivers no notices", errors.ErrUnsupported)
	}
	key := services.Key{Store: d.Name, Name: name}
	ctx, cancel := context.WithCancel(d.Life)
	queue := new(task.SerialQueue)
	notices := d.Listen(names.DocumentTopic(d.Name, name), func([]byte) {
		d.hook(queue, key, "a watcher", "changed", func() {
			if data, err := d.Read(ctx, name); err == nil {
				changed(*data)
			} else if ctx.Err() == nil && !errors.Is(err, errs.ErrClosing) {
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
