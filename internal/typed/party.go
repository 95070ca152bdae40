package typed

import (
	"bytes"
	"context"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/transact"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// View is one party as a transaction's callback sees it. Each attempt fills it in anew.
type View[T any] struct {
	Data   *T
	Outbox *mail.Outbox
	// Exists says that the key had data before the transaction.
	Exists bool
	// Delete is the callback's wish to remove that data.
	Delete bool
}

// Show makes the view show one attempt's data.
func (v *View[T]) Show(data *T, exists bool) { v.Data, v.Exists, v.Delete = data, exists, false }

// CheckKept refuses a callback's wish to delete a profile.
func (v *View[T]) CheckKept() error {
	if v.Delete {
		return fmt.Errorf("%w: a transaction can delete a shared document, but not a profile", errs.ErrInvalid)
	}
	return nil
}

// Party has the methods of a [transact.Party] for a profile that need no session.
type Party[T any] struct {
	View  View[T]
	store *Store[T]
	key   services.Key
	// create lets a key that has no profile get one from the template.
	create  bool
	repairs []codec.Repair // of the last attempt
}

// Party returns a key's part in one transaction.
func (s *Store[T]) Party(name string, create bool) Party[T] {
	view := View[T]{Outbox: mail.NewOutbox(s.Client, s.SchemaVersion())}
	return Party[T]{View: view, store: s, key: services.Key{Store: s.Name, Name: name}, create: create}
}

func (p *Party[T]) Location() (ops.Client, services.Key) { return p.store.Client, p.key }
func (p *Party[T]) IsDocument() bool                     { return false }
func (p *Party[T]) Outbox() *mail.Outbox                 { return p.View.Outbox }

// CheckKey refuses a bad name, and a store or a server that is closing.
func (p *Party[T]) CheckKey() error {
	if p.store.Closed.Load() || p.store.Sessions.Closed() {
		return errs.ErrClosing
	}
	return names.Check("key", p.key.Name, p.store.Backend.Traits.KeyBytes)
}

func (p *Party[T]) CanBorrow(r wire.Record) error {
	_, err := p.holdersCodec(r)
	return err
}

// holdersCodec returns a codec whose results the holder of a record can read.
func (p *Party[T]) holdersCodec(r wire.Record) (*codec.Codec[T], error) {
	version := r.Meta.Own.SchemaVersion
	if err := p.store.Codec.Readable(version); err != nil {
		return nil, fmt.Errorf("%w on server %q: %w", errs.ErrInUse, r.Meta.Holder.Server, err)
	}
	c, err := p.store.Codec.Writing(int(version))
	if err != nil {
		return nil, fmt.Errorf("%w on server %q, at schema version %d, which this release cannot write; "+
			"give the later migrations a Down, or send the player a message",
			errs.ErrInUse, r.Meta.Holder.Server, version)
	}
	return c, nil
}

func (p *Party[T]) Open(op *ops.Op, r wire.Record, how transact.Opening) (_ transact.Copy, err error) {
	s, existed := p.store, r.Exists()
	if !existed {
		r, err = s.FirstRecord(op, p.key, commit.Found{Stored: commit.Stored{Record: r}}, p.create)
	} else if r.Document() {
		err = s.CheckKind(op, r)
	}
	if err != nil {
		return nil, err
	}
	d, err := s.decode(p.key, r)
	if err != nil {
		return nil, err
	}
	own := p.copyOf(d)
	// Only a holder handles its letters. A session reports the letters that are refused, so a transaction need not.
	if how.Lent {
		d.codec, err = p.holdersCodec(r)
	} else {
		_, err = s.applyMail(op, d, MaxRounds(len(d.stored.Plain)))
	}
	if err == nil && how.IsEdit {
		err = CheckNoPurchaseWaits(r.Mail.Letters, how.Mail, d.state, how.IDs)
	}
	p.View.Show(d.live.Data, existed || r.Meta.Own.Imported != "")
	return own, err
}

// ReportRepairs follows a commit.
func (p *Party[T]) ReportRepairs() { p.store.ReportRepairs(p.key, p.repairs...) }

// partyCopy is the [transact.Copy] of a profile.
type partyCopy[T any] struct {
	party *Party[T]
	*decoded[T]
	before codec.Value[T] // Data is nil if the data is to be written whole
}

// copyOf notes the data before it is changed. Small data is cheaper to write whole.
func (p *Party[T]) copyOf(d *decoded[T]) *partyCopy[T] {
	const worthwhile = 8 << 10
	own := &partyCopy[T]{party: p, decoded: d}
	if p.store.Backend.Traits.Edits && len(d.record.Data) >= worthwhile {
		own.before = d.codec.Copy(d.live.Value, codec.Value[T]{})
	}
	return own
}

func (c *partyCopy[T]) Live() codec.Party        { return &c.live }
func (c *partyCopy[T]) State() wire.SessionState { return c.state }

func (c *partyCopy[T]) Encode(effects transact.Effects) (next wire.Record, edits []byte, err error) {
	if err := c.party.View.CheckKept(); err != nil {
		return next, nil, err
	}
	c.state = effects.AddTo(c.state)
	next, c.party.repairs, err = c.party.store.encode(c.decoded)
	if err != nil {
		return next, nil, err
	}
	return next, c.editsTo(next), nil
}

func (c *partyCopy[T]) editsTo(next wire.Record) []byte {
	if c.before.Data == nil {
		return nil
	}
	return c.codec.ExactEdits(c.before, c.live.Value, c.record.Data, next.Data, c.party.store.Runtime.Yield)
}

// documentParty is the [transact.Party] of a shared document.
type documentParty[T any] struct {
	Party[T]
	documents *Documents[T]
}

// Party returns a document's part in one transaction, and the callback's view of it.
func (d *Documents[T]) Party(name string) (transact.Party, *View[T]) {
	p := &documentParty[T]{d.Store.Party(name, false), d}
	return p, &p.View
}

func (p *documentParty[T]) IsDocument() bool { return true }

func (p *documentParty[T]) Side(context.Context, bool) (transact.Side, error) {
	return nil, p.CheckKey()
}

func (p *documentParty[T]) Open(op *ops.Op, r wire.Record, _ transact.Opening) (transact.Copy, error) {
	doc, _, err := p.documents.openToChange(op, p.key, commit.Found{Stored: commit.Stored{Record: r}})
	if err != nil {
		return nil, err
	}
	p.View.Show(doc.live.Data, !doc.isTemplate)
	return documentCopy[T]{p, doc}, nil
}

func (p *documentParty[T]) Stored(written *wire.Record) func(context.Context) {
	if written != nil {
		p.documents.announce(p.key, p.repairs)
	}
	return func(context.Context) {}
}

// documentCopy is the [transact.Copy] of a shared document.
type documentCopy[T any] struct {
	party *documentParty[T]
	*decoded[T]
}

func (c documentCopy[T]) Live() codec.Party        { return &c.live }
func (c documentCopy[T]) State() wire.SessionState { return c.state }

// Encode leaves a key without data if the document is deleted, or is missing and still the template. That key keeps
// its ids, so a repeat is still known.
func (c documentCopy[T]) Encode(effects transact.Effects) (wire.Record, []byte, error) {
	p := c.party
	c.state, p.repairs = effects.AddTo(c.state), nil
	if p.View.Delete {
		return c.record.WithData(nil, 0, c.state).AsDeleted(), nil, nil
	}
	c.isTemplate = false
	write, repairs, err := p.documents.writeOf(c.decoded)
	if err == nil && !p.View.Exists && bytes.Equal(write.Record.Data, c.codec.Blank()) {
		return write.Record.Uncreated(), nil, nil
	}
	p.repairs = repairs
	return write.Record, nil, err
}
