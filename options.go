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

// WithID makes a repeat of the call harmless: it returns nil, and its callback does not run. An id takes
// effect once on each key that the call changes, whichever kind of call repeats it, and is remembered for
// ever. So where several players reach one key, start it with the caller's key. At most 255 bytes.
func WithID(id string) Option { return func(o *options) { o.set(&o.id, "id", id) } }

// AsReceipt makes a message or an edit a purchase. A receipt is granted once, whether it comes this
// way, through [Profile.Purchase], or both. A call that also has an id is a repeat if either has been used.
func AsReceipt(receiptID string) Option {
	return func(o *options) { o.set(&o.receipt, "receipt id", receiptID) }
}

func (o *options) set(field *string, what, value string) {
	o.err = cmp.Or(o.err, names.Check(what, value, maxID))
	if o.err == nil && *field != "" && *field != value {
		o.err = invalid("the call has two of its %s, %q and %q; give it one", what, *field, value)
	}
	*field = value
}

// Create lets [Store.Edit] and [Transact] start a key that has no profile from the template. Other calls refuse it.
func Create() Option { return func(o *options) { o.create = true } }

var errNilCallback = invalid("the callback is nil")

// collect checks a call's options, and that it was given its callback.
func collect(list []Option, hasCallback bool) (options, error) {
	o, err := collectWithCreate(list, hasCallback)
	if err == nil && o.create {
		err = invalid("only Store.Edit and Transact take the option Create; remove it")
	}
	return o, err
}

func collectWithCreate(list []Option, hasCallback bool) (o options, err error) {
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

func mutation[T any](o options, change func(*T) error) typed.Mutation[T] {
	return typed.Mutation[T]{
		IDs:    names.ListedIDs(o.id, o.receipt),
		Change: func(d *T) error { return fromCallback(change(d)) },
	}
}
