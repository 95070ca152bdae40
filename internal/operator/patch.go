package operator

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/notice"
	"github.com/keepblox-go/keepblox/internal/offline"
	"github.com/keepblox-go/keepblox/internal/once"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

var (
	// ErrRefused means that a patch was not applied.
	ErrRefused = errors.New("the edit was refused")
	// ErrNoPatch is how [Patch.For] says that there is nothing to change.
	ErrNoPatch = errors.New("there is nothing to change")
	// ErrAnswerGone means that a record keeps only its latest answers, and this patch's is not among them.
	ErrAnswerGone = errors.New("a session took the patch, and its answer is no longer in the record")

	errMailed  = errors.New("the patch is in the mail")
	errWritten = errors.New("the patch has been written")
)

// Patch takes one RFC 6902 patch to one key, once.
//
// If nobody is playing, it is written to the record. Otherwise it is mailed to the holder, which applies
// it to the live data and stores an answer. Once it is applied, the receipts list its id as they do any
// caller's. The mail also lists a mailed patch, so that a repeat waits for the same answer.
type Patch struct {
	Key services.Key
	ID  string
	// SchemaVersion, if not nil, is that of the data which the operator saw. Data at another refuses the patch.
	SchemaVersion *int64
	// For returns the patch, given the data that it starts from.
	For func(data []byte) ([]byte, error)
	// Apply applies a patch to raw data, when there is no game to do so. Its errors match ErrRefused.
	Apply func(data, patch []byte, schemaVersion int64) ([]byte, error)
}

// Patched is what became of a patch.
type Patched struct {
	Online bool // a game server applied it
	Repeat bool // it had been applied or mailed before
	// RefusalStored reports that the record holds a refusal, so this id will never be applied.
	RefusalStored bool
}

// PatchID is how the mail lists a patch's id. Older releases listed it so among the receipts too.
func PatchID(id string) string { return names.CallID("#patch:" + id) }

// Used reports whether the patch has been mailed or, for the receipts, whether its id has taken effect.
func (p Patch) Used(op *ops.Op, r wire.Record, kind wire.IDKind) (bool, error) {
	if kind == wire.MailIDs {
		return once.Has(op, p.Key, kind, r.IDs(kind), PatchID(p.ID))
	}
	use, err := once.Find(op, p.Key, once.ListsOf(r), []string{names.CallID(p.ID)})
	if use != once.Unused || err != nil {
		return err == nil, err
	}
	return once.Has(op, p.Key, kind, r.IDs(kind), PatchID(p.ID))
}

// failIfUsed returns ifUsed if the id is in a list.
func (p Patch) failIfUsed(op *ops.Op, r wire.Record, kind wire.IDKind, ifUsed error) error {
	if used, err := p.Used(op, r, kind); !used {
		return err
	}
	return ifUsed
}

// Run returns when the patch is stored or refused.
func (p Patch) Run(op *ops.Op) (result Patched, err error) {
	tried := false
	change := func(r wire.Record) (wire.Record, error) {
		tried = true
		if err := p.failIfUsed(op, r, wire.MailIDs, errMailed); err != nil {
			return r, err
		}
		if err := p.failIfUsed(op, r, wire.ReceiptIDs, errWritten); err != nil {
			return r, err
		}
		return p.applied(op, r, p.SchemaVersion, p.For)
	}
	record, err := Update(op, p.Key, offline.Update{Cause: "patch", IDs: names.ListedIDs(p.ID, ""), Change: change})
	switch {
	case errors.Is(err, errs.ErrUnknownOutcome):
	case errors.Is(err, errWritten):
		return Patched{Repeat: true}, nil
	case errors.Is(err, errs.ErrInUse) || errors.Is(err, errMailed):
		result, err = p.byMail(op)
	default:
		result.Repeat = err == nil && !tried
		result.Online = result.Repeat && record.Mail.Seen.IDs.Has(PatchID(p.ID))
	}
	if errors.Is(err, errs.ErrUnknownOutcome) && !errors.Is(err, ErrAnswerGone) {
		err = fmt.Errorf("%w; repeat the edit with the id %q, which applies it once at most", err, p.ID)
	}
	return result, err
}

// applied returns a record with the patch applied to its data. version is that which the patch was written for.
func (p Patch) applied(
	op *ops.Op, r wire.Record, version *int64, patchFor func([]byte) ([]byte, error),
) (wire.Record, error) {
	data, err := dataAt(r, version)
	if err != nil {
		return r, err
	}
	patch, err := patchFor(data)
	if err != nil {
		return r, err
	}
	data, err = p.Apply(data, patch, r.Meta.Own.SchemaVersion)
	if err != nil {
		return r, err
	}
	data, err = op.RepackedForAnyReader(r, data)
	if err != nil {
		return r, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return r.WithData(data, int(r.Meta.Own.SchemaVersion), r.SessionState()), nil
}

// dataAt is Data for a patch that was written for one schema version, or for any if that is nil.
func dataAt(r wire.Record, version *int64) ([]byte, error) {
	if err := wire.CheckPatchVersion(version, r.Meta.Own.SchemaVersion); err != nil && r.Exists() {
		return nil, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return Data(r)
}

func (p Patch) byMail(op *ops.Op) (Patched, error) {
	sendErr := p.send(op)
	if errors.Is(sendErr, errWritten) {
		return Patched{Repeat: true}, nil
	}
	if sendErr != nil && !errors.Is(sendErr, errMailed) {
		return Patched{}, sendErr
	}
	result, err := p.awaitAnswer(op)
	result.Repeat = sendErr != nil
	return result, err
}

// send mails the patch. It returns errMailed or errWritten if an earlier run got there first.
func (p Patch) send(op *ops.Op) error {
	found, err := offline.Peek(op, p.Key)
	if err != nil {
		return err
	}
	if err := p.failIfUsed(op, found.Record, wire.MailIDs, errMailed); err != nil {
		return err
	}
	data, err := dataAt(found.Record, p.SchemaVersion)
	if err != nil {
		return err
	}
	patch, err := p.For(data)
	if err == nil && found.Native() {
		err = keepCopy(op, p.Key, found.Encode)
	}
	if err != nil {
		return err
	}
	check := func(r wire.Record) error {
		if holder, held := r.Holder(); held && !r.Native() {
			return fmt.Errorf("%w (%q), and it runs ProfileStore, which cannot apply a patch; "+
				"edit when the player has left", errs.ErrInUse, holder.Server)
		}
		return cmp.Or(MustExist(r), p.failIfUsed(op, r, wire.ReceiptIDs, errWritten))
	}
	return mail.Send(op, p.Key, mail.Letter{
		ID:    PatchID(p.ID),
		Label: wire.Label{Patch: true, ID: p.ID, Once: true, Version: new(found.Meta.Own.SchemaVersion)},
		Body:  bytes.TrimSpace(patch),
		Check: check,
	})
}

// letter finds the patch in a record's mail.
func (p Patch) letter(r wire.Record) (letter wire.Letter, queued bool) {
	i := slices.IndexFunc(r.Mail.Letters, func(l wire.Letter) bool {
		return l.Body != nil && l.Label.Patch && l.Label.ID == p.ID
	})
	if i < 0 {
		return wire.Letter{}, false
	}
	return r.Mail.Letters[i], true
}

// awaitAnswer waits until the record holds the answer to the mailed patch. A live holder may have
// applied the letter without saving yet, so the letter is never taken back from one. Once the key is
// free, the letter is answered here.
func (p Patch) awaitAnswer(op *ops.Op) (Patched, error) {
	started := op.Runtime.Elapsed()
	reminded := started
	for {
		var answeredHere bool
		answer := func(r wire.Record) (next wire.Record, err error) {
			next, answeredHere, err = p.answered(op, r)
			return next, err
		}
		record, err := Update(op, p.Key, offline.Update{Cause: "patch", Change: answer})
		recordKnown := err == nil || errors.Is(err, ErrNoPatch) || errors.Is(err, errs.ErrInUse)
		if _, queued := p.letter(record); recordKnown && !queued && record.Exists() {
			refusal := p.refusal(record)
			if err != nil && refusal == nil { // without an error, Update has kept a copy itself
				keepCopyOfResult(op, p.Key, record)
			}
			return Patched{Online: !answeredHere || err != nil, RefusalStored: errors.Is(refusal, ErrRefused)}, refusal
		}
		if errors.Is(err, errs.ErrNotFound) {
			return Patched{}, fmt.Errorf("%w; it was erased meanwhile", err)
		}
		if errors.Is(err, errs.ErrInUse) {
			waited := op.Runtime.Elapsed() - started
			if op.Runtime.Elapsed()-reminded > max(2*op.Config.Heartbeat, waited/2) {
				notice.Reread(op.Client, p.Key, record)
				reminded = op.Runtime.Elapsed()
			}
			err = op.Pause(min(max(op.Backend.Traits.Poll, waited/4), op.Config.BackoffMax))
		}
		if err != nil {
			return Patched{}, fmt.Errorf("%w; the patch stays in the player's mail, "+
				"for this or the next session to apply: %w", err, errs.ErrUnknownOutcome)
		}
	}
}

// answered does what a holder would have done with the letter, and reports whether it was still queued.
func (p Patch) answered(op *ops.Op, r wire.Record) (wire.Record, bool, error) {
	letter, queued := p.letter(r)
	if _, unsaved := r.Unsaved(); !queued && unsaved {
		return r, false, nil // the answer is in a dead holder's snapshot, which must be stored
	}
	if !queued || !r.Exists() {
		return r, false, cmp.Or(MustExist(r), ErrNoPatch)
	}
	use, err := once.Find(op, p.Key, once.Lists{Receipts: r.IDs(wire.ReceiptIDs)}, letter.IDs())
	if use != once.Unused || err != nil {
		return WithoutLetter(r, letter, ""), true, err
	}
	next, err := p.applied(op, r, letter.Label.Version, func([]byte) ([]byte, error) { return letter.Body, nil })
	if err != nil {
		return WithoutLetter(r, letter, strings.TrimPrefix(err.Error(), ErrRefused.Error()+": ")), true, nil
	}
	next = next.WithReceipts(next.IDs(wire.ReceiptIDs).With(letter.IDs()...))
	return WithoutLetter(next, letter, ""), true, nil
}

// refusal reads the patch's answer from a record. It returns nil if the patch was applied.
func (p Patch) refusal(r wire.Record) error {
	replies := r.Meta.Own.Replies
	switch i := slices.IndexFunc(replies, func(reply wire.Reply) bool { return reply.ID == p.ID }); {
	case i < 0:
		return fmt.Errorf("%w; see the history: %w", ErrAnswerGone, errs.ErrUnknownOutcome)
	case replies[i].Refusal != "":
		return fmt.Errorf("%w: %s", ErrRefused, replies[i].Refusal)
	}
	return nil
}
