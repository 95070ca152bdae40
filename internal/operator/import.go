package operator

import (
	"errors"
	"fmt"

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
	Archive Archive

	Overwrite bool
	Force     bool // overwrite even where that may destroy or duplicate value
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
		replacesRecord = exists && !unchanged && found.Foreign == nil
		if exists && !unchanged {
			if err := i.mayReplace(op, found.Record, found.Foreign != nil); err != nil {
				return commit.Write{}, err
			}
		}
		if i.DryRun || replacesRecord {
			return commit.Write{Action: commit.Skip}, nil
		}
		// A record without its archive would grant its old receipts again, so the archive goes first.
		err := i.storeArchive(op)
		switch {
		case err != nil:
			return commit.Write{Action: commit.Skip}, err
		case unchanged:
			return commit.Write{Action: commit.Confirm}, nil
		case exists:
			err = keepCopy(op, i.Key, func() []byte { return AsJSON(found.Entry.Value) })
		}
		return commit.Write{Record: i.Record, Value: i.Value, Cause: "import", KeepPrevious: true}, err
	}
	change := commit.Change{Key: i.Key, AnyValue: true, Repeat: commit.Harmless, Decide: decide}
	if !i.DryRun && len(i.Archive.Receipts)+len(i.Archive.Mail) == 0 {
		change.Base = &commit.Stored{} // most keys are missing, so the write is tried without a read
	}
	result, err := commit.Commit(op, change)
	switch {
	case err != nil:
	case replacesRecord && i.DryRun:
		err = i.tryReplacing(op, result.Found)
	case replacesRecord:
		err = i.replaceRecord(op)
	case result.Landed && i.Verify:
		err = i.verify(op, result.Version)
	}
	return unchanged, err
}

func (i Import) storeArchive(op *ops.Op) error {
	if err := once.Archive(op, i.Key, wire.ReceiptIDs, i.Archive.Receipts); err != nil {
		return err
	}
	return once.Archive(op, i.Key, wire.MailIDs, i.Archive.Mail)
}

func (i Import) mayReplace(op *ops.Op, stored wire.Record, foreign bool) error {
	deletesDocument := stored.Document() && i.Record.Deleted()
	switch holder, held := stored.Holder(); {
	case !i.Overwrite:
		return fmt.Errorf("%w; it already exists, and only --overwrite replaces it", ErrExists)
	case held && (!stored.Native() || i.DryRun && i.mayBeAlive(op, holder)):
		return fmt.Errorf("%w (%q), and a held key is never overwritten; if that server is gone, run rescue first",
			errs.ErrInUse, holder.Server)
	case stored.Exists() && !i.Record.Exists() && !deletesDocument || i.Foreign && !foreign:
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

// tryReplacing returns the refusal that replaceRecord would, if any.
func (i Import) tryReplacing(op *ops.Op, found commit.Found) error {
	current, err := offline.Current(op, i.Key, found)
	if err == nil {
		_, err = i.over(op, current.Record)
	}
	return err
}

func (i Import) replaceRecord(op *ops.Op) error {
	change := func(r wire.Record) (wire.Record, error) {
		if err := i.mayReplace(op, r, false); err != nil {
			return r, err
		}
		next, err := i.over(op, r)
		if err != nil {
			return r, err
		}
		// An archived receipt counts as granted for ever, so none is stored for a key that is then skipped.
		return next, i.storeArchive(op)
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
