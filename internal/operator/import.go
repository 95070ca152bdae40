package operator

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/liveness"
	"github.com/keepblox-go/keepblox/internal/offline"
	"github.com/keepblox-go/keepblox/internal/once"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// ErrExists means that an import met another value and left it.
var ErrExists = errors.New("the key holds another value")

var errReadBack = fmt.Errorf("%w: it read back as another value than was written", services.ErrRefused)

// Import stores one exported value under a key.
type Import struct {
	Key   services.Key
	Value []byte
	// Record is the parsed value, unless Foreign says that it is not a record.
	Record  wire.Record
	Foreign bool
	// The ids that had left the record's lists.
	ArchivedReceipts, ArchivedMail []string

	Overwrite bool
	DryRun    bool
	Verify    bool // read the value back
	// Same reports whether two JSON texts mean the same.
	Same func(a, b jsontext.Value) bool
}

// Run reports true if the key held the value already.
func (i Import) Run(op *ops.Op) (unchanged bool, err error) {
	var replacesRecord bool
	decide := func(found commit.Found) (commit.Write, error) {
		exists := found.Version != ""
		unchanged = exists && i.Same(found.Entry.Value, i.Value)
		replacesRecord = exists && !unchanged && found.Foreign == nil && !i.DryRun
		if exists && !unchanged {
			if err := i.mayReplace(op, found.Record, found.Foreign != nil); err != nil {
				return commit.Write{}, err
			}
		}
		if i.DryRun {
			return commit.Write{Action: commit.Skip}, nil
		}
		// A record without its archive would grant its old receipts again, so the archive goes first.
		err := i.storeArchive(op)
		switch {
		case err != nil || replacesRecord:
			return commit.Write{Action: commit.Skip}, err
		case unchanged:
			return commit.Write{Action: commit.Confirm}, nil
		case exists:
			err = keepCopy(op, i.Key, func() []byte { return AsJSON(found.Entry.Value) })
		}
		return commit.Write{Record: i.Record, Value: i.Value, Cause: "import", KeepPrevious: true}, err
	}
	change := commit.Change{Key: i.Key, AnyValue: true, Repeat: commit.Harmless, Decide: decide}
	if !i.DryRun && len(i.ArchivedReceipts)+len(i.ArchivedMail) == 0 {
		change.Base = &commit.Stored{} // most keys are missing, so the write is tried without a read
	}
	result, err := commit.Commit(op, change)
	switch {
	case err != nil:
	case replacesRecord:
		err = i.replaceRecord(op)
	case result.Landed && i.Verify:
		err = i.verify(op, result.Version)
	}
	return unchanged, err
}

func (i Import) storeArchive(op *ops.Op) error {
	if err := once.Archive(op, i.Key, wire.ReceiptIDs, i.ArchivedReceipts); err != nil {
		return err
	}
	return once.Archive(op, i.Key, wire.MailIDs, i.ArchivedMail)
}

func (i Import) mayReplace(op *ops.Op, stored wire.Record, foreign bool) error {
	switch holder, held := stored.Holder(); {
	case !i.Overwrite:
		return fmt.Errorf("%w; it already exists, and only --overwrite replaces it", ErrExists)
	case held && (!stored.Native() || i.DryRun && i.mayBeAlive(op, holder)):
		return fmt.Errorf("%w (%q), and a held key is never overwritten; if that server is gone, run rescue first",
			errs.ErrInUse, holder.Server)
	case stored.Exists() && !i.Record.Exists() || i.Foreign && !foreign:
		return fmt.Errorf("%w, which only a profile may replace", ErrExists)
	}
	return nil
}

// mayBeAlive is a dry run's guess, from one read. A real run watches the holder for as long as it must.
func (i Import) mayBeAlive(op *ops.Op, holder wire.Session) bool {
	last, _ := op.TryReadBeat(holder.Server, i.Key) // a failed read shows no beat
	beat, _ := liveness.JudgePulse(last.Pulse)
	return beat.Found && !beat.Gone
}

func (i Import) verify(op *ops.Op, written services.Version) error {
	entry, err := op.Get(i.Key)
	if err == nil && (entry.Version == "" || entry.Version == written && !i.Same(entry.Value, i.Value)) {
		return errReadBack
	}
	return err
}

func (i Import) replaceRecord(op *ops.Op) error {
	change := func(r wire.Record) (wire.Record, error) {
		if err := i.mayReplace(op, r, false); err != nil {
			return r, err
		}
		return i.over(r, op.Runtime.Yield)
	}
	written, err := Update(op, i.Key, offline.Update{Cause: "import", Change: change})
	if err != nil || !i.Verify {
		return err
	}
	// A later session may have changed the data by now, and it would have raised the load count.
	found, err := commit.Read(op, i.Key)
	if err == nil && found.Meta.Count <= written.Meta.Count && !i.Same(found.Data, written.Data) {
		return errReadBack
	}
	return err
}

// over returns the incoming record with everything of the stored one that must never go back: its
// counts, its ids, and the mail that was paid for.
func (i Import) over(stored wire.Record, pause func()) (next wire.Record, err error) {
	next = i.Record
	if next.Meta.Own.Journal != nil {
		next, err = next.Settled(next.PlayedPast(), wire.MaxData, pause)
		if err != nil {
			return next, fmt.Errorf("%w: undoing its unfinished trade: %w", errs.ErrSchema, err)
		}
	}
	next.Meta.Holder, next.Meta.Asker = stored.Meta.Holder, nil
	next.Meta.Count = max(next.Meta.Count, stored.Meta.Count)

	own, storedOwn := &next.Meta.Own, stored.Meta.Own
	own.Lease = max(own.Lease, storedOwn.Lease)
	own.From, own.Replies = storedOwn.From, storedOwn.Replies
	own.Outbox = slices.Concat(storedOwn.Outbox, next.SessionState().WithoutParcels(storedOwn.Outbox).Outbox)

	incoming := next.Mail
	next.Mail.Last = max(incoming.Last, stored.Mail.Last)
	next.Mail.Seen = stored.Mail.Seen
	next.Mail.Seen.IDs = union(stored.Mail.Seen.IDs, incoming.Seen.IDs)
	for _, letter := range stored.Mail.Letters {
		isLetter := func(other wire.Letter) bool { return i.sameLetter(letter, other) }
		if letter.Body == nil || slices.ContainsFunc(incoming.Letters, isLetter) {
			continue
		}
		next.Mail, err = next.Mail.Posted(letter.Label, letter.Body)
		if err != nil {
			return next, err
		}
	}
	return next.WithReceipts(union(stored.SessionState().Receipts, next.SessionState().Receipts)), nil
}

func union(a, b wire.IDs) wire.IDs {
	a.Archived = max(a.Archived, b.Archived)
	return a.With(b.Recent...)
}

func (i Import) sameLetter(a, b wire.Letter) bool {
	if a.Label.ID != "" || b.Label.ID != "" {
		return a.Label.ID == b.Label.ID && a.Label.Returned == b.Label.Returned
	}
	return a.Index == b.Index && i.Same(a.Body, b.Body)
}

// Place stores a value under a key that nothing else writes. The key gets the record's user ids and attributes.
func Place(op *ops.Op, key services.Key, value []byte, r wire.Record, cause string) error {
	decide := func(commit.Found) (commit.Write, error) {
		return commit.Write{Record: r, Value: value, Cause: cause}, nil
	}
	change := commit.Change{Key: key, Base: &commit.Stored{}, AnyValue: true, Repeat: commit.Harmless, Decide: decide}
	_, err := commit.Commit(op, change)
	return err
}

// AsJSON returns a value as it is if it is JSON, and otherwise as a base64 string.
func AsJSON(value jsontext.Value) jsontext.Value {
	if value.IsValid(jsontext.AllowDuplicateNames(true)) {
		return value
	}
	text, _ := json.Marshal([]byte(value)) // bytes always encode
	return text
}
