package keepblox

import (
	"cmp"

	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/typed"
)

// Option changes a call that writes: an edit, a message, a purchase, a trade or a transfer.
type Option func(*options)

type options struct {
	id, receipt string
	create      bool
	err         error
}

const maxID = 255

// WithID makes a repeat of the call harmless: it returns nil, and its callback
// does not run. The id belongs to the key that is written and is remembered for
// ever, so on a key that several players write, start it with the caller's key.
// At most 255 bytes.
func WithID(id string) Option {
	return func(o *options) { o.id, o.err = id, cmp.Or(o.err, names.Check("id", id, maxID)) }
}

// AsReceipt makes a message or an edit a purchase. A receipt is granted once,
// whether it comes this way, through [Profile.Purchase], or both.
func AsReceipt(receiptID string) Option {
	return func(o *options) {
		o.receipt, o.err = receiptID, cmp.Or(o.err, names.Check("receipt id", receiptID, maxID))
	}
}

// Create lets [Store.Edit] start a key that has no profile from the template.
func Create() Option { return func(o *options) { o.create = true } }

var errNilCallback = invalid("the callback is nil")

// collect checks a call's options, and that it was given its callback.
func collect(list []Option, hasCallback bool) (o options, err error) {
	if !hasCallback {
		return o, errNilCallback
	}
	o = applyOptions(list)
	return o, o.err
}

// applyOptions returns the settings that a list of options makes. It skips nil options.
func applyOptions[O any, F ~func(*O)](list []F) (o O) {
	for _, option := range list {
		if option != nil {
			option(&o)
		}
	}
	return o
}

// storedID is the id under which a profile remembers the call.
func (o options) storedID() string { return cmp.Or(names.ReceiptID(o.receipt), names.CallID(o.id)) }

func mutation[T any](o options, change func(*T) error) typed.Mutation[T] {
	return typed.Mutation[T]{ID: o.storedID(), Change: func(d *T) error { return fromCallback(change(d)) }}
}
