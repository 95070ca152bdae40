package admin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/jsonpatch"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// EditOptions qualify an edit.
type EditOptions struct {
	// ID makes a repeat harmless: an edit with this id is applied once, ever. The
	// default is a new id, which an error of unknown outcome names.
	ID string
	// Force lets an offline edit store what is unlike the old data: a new field,
	// another kind of value, a null, or a number that the old one's type may not
	// hold. No game is there to check it, and the profile may not load.
	Force bool
}

// Edited describes an edit that is stored.
type Edited struct {
	ID string `json:"id"`
	// Online reports that a game server applied and checked it.
	Online bool `json:"online"`
	// Repeat reports that it had been applied before.
	Repeat bool `json:"repeat"`
}

const maxID = 255

func checkPatch(patch jsontext.Value) error {
	if err := checkJSON("patch", patch); err != nil {
		return err
	}
	if patch.Kind() != '[' {
		return invalid(`the patch must be a list of RFC 6902 operations, such as [{"op":"replace","path":"/Coins","value":5}]`)
	}
	if _, err := jsonpatch.Apply([]byte(`{}`), patch); errors.Is(err, errs.ErrInvalid) {
		return err
	}
	return nil
}

// Edit applies an RFC 6902 patch of at most 64 KB to the game's data, once, and
// returns when that is stored. An online player's server applies it to the live
// data and checks it against the game's type and rules, and the session goes on.
// A "test" operation guards against a stale view. A refusal matches [ErrRefused].
func (c *Client) Edit(ctx context.Context, store, key string, patch jsontext.Value, o EditOptions) (Edited, error) {
	o.ID = cmp.Or(o.ID, shortID(c.client.Runtime))
	if err := cmp.Or(checkPatch(patch), names.Check("id", o.ID, maxID)); err != nil {
		return Edited{}, fail("edit", services.Key{Store: store, Name: key}, err)
	}
	detail := fmt.Sprintf("a patch of %d bytes", len(patch))
	return change(ctx, c, "edit", store, key, detail, func(op *ops.Op, key services.Key) (Edited, error) {
		return (&edit{e: op, key: key, EditOptions: o, patch: func([]byte) (jsontext.Value, error) { return patch, nil }}).run()
	})
}

// PreviewEdit tells what [Client.Edit] would change in the newest crash-safe
// data, and changes nothing. An id that is used up gives no changes. A game server
// may yet refuse the edit.
func (c *Client) PreviewEdit(ctx context.Context, store, key string, patch jsontext.Value, o EditOptions) ([]Change, error) {
	return onKey(ctx, c, "edit", store, key, func(op *ops.Op, key services.Key) ([]Change, error) {
		if err := checkPatch(patch); err != nil {
			return nil, err
		}
		found, err := op.Peek(key)
		if err != nil {
			return nil, err
		}
		before, err := plain(found.Record)
		if err != nil {
			return nil, err
		}
		if o.ID != "" {
			d := &edit{e: op, key: key, EditOptions: o}
			if err := cmp.Or(d.unless(found.Record, wire.ReceiptIDs, errNoPatch), d.unless(found.Record, wire.MailIDs, errNoPatch)); errors.Is(err, errNoPatch) {
				return nil, nil
			} else if err != nil {
				return nil, err
			}
		}
		after, err := patched(before, patch, o.Force || found.Native())
		if err != nil {
			return nil, err
		}
		return Compare(before, after), nil
	})
}

// edit is one patch on its way to one key. Written offline, its id joins the
// receipts; sent to an owner, it joins the mail's ids. Either marks it for ever.
type edit struct {
	e   *ops.Op
	key services.Key
	EditOptions
	// patch is given the data that the edit starts from. It may return errNoPatch.
	patch func(data []byte) (jsontext.Value, error)

	refusalStored bool // the record says that the patch was refused, so it never will be applied
}

var (
	errNoPatch = errors.New("there is nothing to change")
	errMailed  = errors.New("the patch is in the mail")
	errWritten = errors.New("the patch has been written")
)

func (d *edit) mark() string { return names.CallID("#patch:" + d.ID) }

// unless returns found if the edit's id is among the receipts.
func (d *edit) unless(r wire.Record, kind wire.IDKind, found error) error {
	if known, err := d.e.HasID(d.key, kind, r.IDs(kind), d.mark()); !known {
		return err
	}
	return found
}

func (d *edit) run() (result Edited, err error) {
	result.ID = d.ID
	tried := false
	_, err = updateOffline(d.e, d.key, ops.OfflineUpdate{Cause: "patch", ID: d.mark(), Change: func(r wire.Record) (wire.Record, error) {
		tried = true
		if err := d.unless(r, wire.MailIDs, errMailed); err != nil {
			return r, err
		}
		return d.applied(r, d.patch)
	}})
	switch {
	case errors.Is(err, errs.ErrUnknownOutcome):
	case errors.Is(err, errs.ErrInUse) || errors.Is(err, errMailed):
		err = d.mail()
		result.Repeat = errors.Is(err, errMailed) || errors.Is(err, errWritten)
		if errors.Is(err, errWritten) {
			err = nil
		} else if err == nil || result.Repeat {
			result.Online, err = d.await()
		}
	default:
		result.Repeat = err == nil && !tried
	}
	if errors.Is(err, errs.ErrUnknownOutcome) && !errors.Is(err, errAnswerGone) {
		err = fmt.Errorf("%w; repeat the edit with the id %q, which applies it once at most", err, d.ID)
	}
	return result, err
}

func (d *edit) applied(r wire.Record, patchFor func([]byte) (jsontext.Value, error)) (wire.Record, error) {
	data, err := plain(r)
	if err != nil {
		return r, err
	}
	patch, err := patchFor(data)
	if err != nil {
		return r, err
	}
	data, err = patched(data, patch, d.Force)
	if err != nil {
		return r, err
	}
	data, err = r.Repacked(data, d.e.OfflineDataLimit(r), d.e.Runtime.Yield)
	if err != nil {
		return r, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return r.WithData(data, int(r.Meta.Own.Version), r.SessionState()), nil
}

// mail returns errMailed or errWritten if an earlier run got there first.
func (d *edit) mail() error {
	found, err := d.e.Peek(d.key)
	if err != nil {
		return err
	}
	if err := d.unless(found.Record, wire.MailIDs, errMailed); err != nil {
		return err
	}
	data, err := plain(found.Record)
	if err != nil {
		return err
	}
	patch, err := d.patch(data)
	if err == nil && found.Native() {
		err = keep(d.e, d.key, found.Encode)
	}
	if err != nil {
		return err
	}
	return d.e.SendIf(d.key, d.mark(), wire.Label{Patch: true, ID: d.ID}, bytes.TrimSpace(patch), func(r wire.Record) error {
		if holder, held := r.Holder(); held && !r.Native() {
			return fmt.Errorf("%w (%q), and it runs ProfileStore, which cannot apply a patch; edit when the player has left", errs.ErrInUse, holder.Server)
		}
		return cmp.Or(mustExist(r), d.unless(r, wire.ReceiptIDs, errWritten))
	})
}

func (d *edit) letter(r wire.Record) (wire.Letter, bool) {
	i := slices.IndexFunc(r.Mail.Letters, func(l wire.Letter) bool { return l.Body != nil && l.Label.Patch && l.Label.ID == d.ID })
	if i < 0 {
		return wire.Letter{}, false
	}
	return r.Mail.Letters[i], true
}

// await waits for the stored answer. A letter is never taken back from a live
// owner, which may have applied it already; it is applied here once the key is free.
func (d *edit) await() (online bool, err error) {
	op := d.e
	started, nudged := op.Runtime.Elapsed(), op.Runtime.Elapsed()
	for {
		var here bool
		record, err := updateOffline(op, d.key, ops.OfflineUpdate{Cause: "patch", Change: func(r wire.Record) (next wire.Record, err error) {
			next, here, err = d.answered(r)
			return next, err
		}})
		stored := err == nil || errors.Is(err, errNoPatch) || errors.Is(err, errs.ErrInUse)
		if _, queued := d.letter(record); stored && !queued && record.Exists() {
			if err != nil && d.verdict(record) == nil { // updateOffline has kept what it stored itself
				keepStored(op, d.key, record)
			}
			return !here || err != nil, d.verdict(record)
		}
		if errors.Is(err, errs.ErrNotFound) {
			return false, fmt.Errorf("%w; it was erased meanwhile", err)
		}
		waited := op.Runtime.Elapsed() - started
		if errors.Is(err, errs.ErrInUse) {
			if op.Runtime.Elapsed()-nudged > max(2*op.Config.Heartbeat, waited/2) {
				op.NotifyHolder(d.key, record)
				nudged = op.Runtime.Elapsed()
			}
			err = op.Pause(min(max(op.Backend.Traits.Poll, waited/4), op.Config.BackoffMax))
		}
		if err != nil {
			return false, fmt.Errorf("%w; the patch stays in the player's mail, for this or the next session to apply: %w", err, errs.ErrUnknownOutcome)
		}
	}
}

// answered does what the owner would have done with the letter, and reports whether it was still there.
func (d *edit) answered(r wire.Record) (wire.Record, bool, error) {
	letter, queued := d.letter(r)
	if _, unsaved := r.Unsaved(); !queued && unsaved {
		return r, false, nil // the answer is in a dead owner's snapshot
	} else if !queued || !r.Exists() {
		return r, false, cmp.Or(mustExist(r), errNoPatch)
	}
	reply := wire.Reply{ID: d.ID}
	next, err := d.applied(r, func([]byte) (jsontext.Value, error) { return letter.Body, nil })
	if err != nil {
		reply.Refusal = fmt.Sprintf("%.300s", strings.TrimPrefix(err.Error(), ErrRefused.Error()+": "))
	}
	return next.WithData(next.Data, int(next.Meta.Own.Version), next.SessionState().WithHandled(letter.Index).WithReply(reply)), true, nil
}

func (d *edit) verdict(r wire.Record) error {
	replies := r.Meta.Own.Replies
	switch i := slices.IndexFunc(replies, func(reply wire.Reply) bool { return reply.ID == d.ID }); {
	case i < 0:
		return fmt.Errorf("%w; see the history: %w", errAnswerGone, errs.ErrUnknownOutcome)
	case replies[i].Refusal != "":
		d.refusalStored = true
		return fmt.Errorf("%w: %s", ErrRefused, replies[i].Refusal)
	}
	return nil
}

var errAnswerGone = errors.New("a session took the patch, and its answer is no longer in the record")
