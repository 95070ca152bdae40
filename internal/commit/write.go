package commit

import (
	"bytes"
	"context"
	"slices"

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
	// Edits, if not nil, lead from the data that was found to the data to store. The record then lacks its
	// data, as does one that leaves the found data alone without knowing it. Both need Traits.Edits.
	Edits []byte
	// Others are the puts of the change's other keys, in their order.
	Others []Write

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

func (w Write) otherMarks() (marks []Mark) {
	for _, other := range w.Others {
		marks = append(marks, other.Mark)
	}
	return marks
}

func (w Write) cost() services.Cost {
	if w.Action == Delete {
		return services.DataRemove
	}
	return services.DataWrite
}

// A read must apply a key's edits, and a whole value costs its size to write. Letting the edits grow in
// proportion to the data keeps both costs in proportion to what is read and to what is changed.
const (
	leastEditBytes = 2 << 10
	editShare      = 8
)

// EditRoom is how many more bytes of edits a record may take before it is better written whole.
func (s Stored) EditRoom(dataBytes int) int {
	return max(leastEditBytes, dataBytes/editShare) - s.EditBytes
}

// asEdit returns the write in the form that costs what it changes, or nil if it must go whole.
func (w Write) asEdit(traits *services.Traits, base Stored) *services.Edit {
	if !traits.Edits || w.Value != nil || !base.Exists() || !w.Record.Exists() {
		return nil
	}
	hasData := !w.Record.LacksData()
	if hasData && !bytes.Equal(w.Record.Data, base.Data) {
		return nil
	}
	changes := w.Record.ChangesFrom(base.Record, w.Edits)
	if hasData && len(changes) > base.EditRoom(len(base.Data)) {
		return nil
	}
	return &services.Edit{Head: w.Record.Head(), Changes: changes, KeepsData: w.Edits == nil}
}

// prepare returns what to send for a put on base, and what the key then holds apart from its version.
func (w Write) prepare(op *ops.Op, key services.Key, base Stored) (services.Write, Found) {
	put := services.Write{
		Key:          key,
		If:           base.Version,
		Value:        w.Value,
		Edit:         w.asEdit(&op.Backend.Traits, base),
		UserIDs:      w.Record.UserIDs,
		Attributes:   w.Record.KeyAttributes(),
		Cause:        w.Cause,
		Writer:       op.Server,
		KeepPrevious: w.KeepPrevious,
	}
	after := Found{Stored: Stored{Record: w.Record}, Entry: services.Entry{Value: w.Value}}
	if put.Edit != nil {
		after.EditBytes = base.EditBytes + len(put.Edit.Changes)
	} else if put.Value == nil {
		put.Value = w.Record.Encode()
	}
	return put, after
}

func (f *Found) setVersion(version services.Version) { f.Version, f.Entry.Version = version, version }

// serviceCall returns the service call that makes a write on what its keys were found to hold. The call
// returns what they hold afterwards. It is the only code in the library that puts or deletes a key, and the
// linter keeps it so.
func serviceCall(
	op *ops.Op, key services.Key, others []Other, base Found, w Write,
) func(context.Context) (*Found, error) {
	if w.Action == Delete {
		return func(ctx context.Context) (*Found, error) {
			return &Found{Stored: Stored{Record: w.Record}}, op.Backend.Data.Delete(ctx, key, base.Version)
		}
	}
	put, after := w.prepare(op, key, base.Stored)
	if len(others) == 0 {
		return func(ctx context.Context) (*Found, error) {
			version, err := op.Backend.Data.Put(ctx, put)
			result := after // a call that has timed out may still be running beside its repeat
			result.setVersion(version)
			return &result, err
		}
	}
	puts, afters := []services.Write{put}, []Found{after}
	for i, other := range others {
		put, after := w.Others[i].prepare(op, other.Key, base.Others[i].Stored)
		puts, afters = append(puts, put), append(afters, after)
	}
	return func(ctx context.Context) (*Found, error) {
		versions, err := op.Backend.PutAll(ctx, puts)
		results := slices.Clone(afters)
		for i, version := range versions {
			results[i].setVersion(version)
		}
		results[0].Others = results[1:]
		return &results[0], err
	}
}

// fence stores a value again as it is, apart from the age of its lease. That uses up its version, so a
// write that is still on its way to that version can never land. ErrConflict means that it was used up already.
func fence(op *ops.Op, key services.Key, base Found) (Found, error) {
	same := Write{Record: base.KeepingLeaseAge(), Cause: "fence"}
	if !base.Native() {
		same.Value = base.Entry.Value // it has no lease of ours to age, so it keeps its spelling
	}
	fenced, err := ops.Retry(op, same.cost(), serviceCall(op, key, nil, base, same))
	if err != nil {
		return Found{}, err
	}
	fenced.Foreign, fenced.Others = base.Foreign, base.Others
	return *fenced, nil
}
