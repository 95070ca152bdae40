package commit

import (
	"context"

	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Action is what a decision does to its key.
type Action uint8

const (
	// Put stores the write's record or value.
	Put Action = iota
	// Delete removes the key.
	Delete
	// Confirm changes nothing. The writer will act on what it has seen,
	// so Commit returns only once what the decision saw is durable.
	Confirm
	// Skip changes nothing, and the writer concludes nothing from what it saw.
	Skip
)

// Write is the result of a decision.
type Write struct {
	Action Action
	// Record is what to store. Its user ids and attributes are set on the key too.
	Record wire.Record
	// Value, if not nil, is stored in place of the record's encoding.
	Value []byte

	// Cause labels the new version in the key's history.
	Cause string
	// KeepPrevious keeps the replaced version in the history.
	KeepPrevious bool

	// Mark says how to recognise the write in a later record. Only a session's writes set it.
	// Commit itself marks every other write that must not be repeated.
	Mark Mark
	// Interim says that the write is only a step. Once it has landed, the writer decides again.
	Interim bool
	// MayRewrite lets Confirm store the record again as it is, if the key is too busy to be confirmed
	// by reading. A session that has lost its key must write nothing, so it never sets this.
	MayRewrite bool
}

func (w Write) cost() services.Cost {
	if w.Action == Delete {
		return services.DataRemove
	}
	return services.DataWrite
}

// result is what the key holds once the write has landed.
func (w Write) result(version services.Version) Found {
	return Found{Stored: Stored{w.Record, version}, Entry: services.Entry{Value: w.Value, Version: version}}
}

// serviceCall returns the service call that makes a write on one version of a key. It is the only
// code in the library that puts or deletes a key, and the linter keeps it so.
func serviceCall(
	op *ops.Op, key services.Key, base services.Version, w Write,
) func(context.Context) (services.Version, error) {
	if w.Action == Delete {
		return func(ctx context.Context) (services.Version, error) {
			return "", op.Backend.Data.Delete(ctx, key, base)
		}
	}
	put := services.Write{
		Key:          key,
		If:           base,
		Value:        w.Value,
		UserIDs:      w.Record.UserIDs,
		Attributes:   w.Record.KeyAttributes(),
		Cause:        w.Cause,
		Writer:       op.Server,
		KeepPrevious: w.KeepPrevious,
	}
	if put.Value == nil {
		put.Value = w.Record.Encode()
	}
	return func(ctx context.Context) (services.Version, error) { return op.Backend.Data.Put(ctx, put) }
}

// fence stores a value again as it is, apart from the age of its lease. That uses up its version, so a
// write that is still on its way to that version can never land. ErrConflict means that it was used up already.
func fence(op *ops.Op, key services.Key, base Found) (Found, error) {
	same := Write{Record: base.KeepingLeaseAge(), Cause: "fence"}
	if !base.Native() {
		same.Value = base.Entry.Value // it has no lease of ours to age, so it keeps its spelling
	}
	version, err := ops.Retry(op, same.cost(), serviceCall(op, key, base.Version, same))
	fenced := same.result(version)
	fenced.Foreign = base.Foreign
	return fenced, err
}
