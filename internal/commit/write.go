package commit

import (
	"bytes"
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
	// Edits, if not nil, lead from the data that was found to the data to store. If the back end takes edits,
	// the record may lack its data. Without Edits, such a record leaves the found data alone.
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

func (w *Write) cost() services.Cost {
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
func (w *Write) asEdit(traits *services.Traits, base *Stored) *services.Edit {
	if !traits.Edits || w.Value != nil || !base.Exists() || !w.Record.Exists() {
		return nil
	}
	hasData := !w.Record.LacksData()
	if hasData && w.Edits == nil && (base.LacksData() || !bytes.Equal(w.Record.Data, base.Data)) {
		return nil
	}
	changes := w.Record.ChangesFrom(base.Record, w.Edits)
	if hasData && len(changes) > base.EditRoom(len(base.Data)) {
		return nil
	}
	return &services.Edit{Head: w.Record.Head(), Changes: changes, KeepsData: w.Edits == nil}
}

// encode returns what to send for a write on base.
func (w *Write) encode(op *ops.Op, key services.Key, base *Stored) services.Write {
	if w.Action == Delete {
		return services.Write{Key: key, If: base.Version}
	}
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
	if put.Edit == nil && put.Value == nil {
		put.Value = w.Record.Encode()
	}
	return put
}

// encodeAll is encode for each key of a write.
func (w *Write) encodeAll(op *ops.Op, key services.Key, others []Other, base *Found) []services.Write {
	sent := append(make([]services.Write, 0, 1+len(others)), w.encode(op, key, &base.Stored))
	for i := range others {
		sent = append(sent, w.Others[i].encode(op, others[i].Key, &base.Others[i].Stored))
	}
	return sent
}

// result is what the keys hold once a write on base has landed, as it was sent.
func (w *Write) result(base *Found, sent []services.Write, versions []services.Version) Found {
	after := Found{
		Stored: Stored{Record: w.Record, Version: versions[0]},
		Entry:  services.Entry{Value: w.Value, Version: versions[0]},
	}
	if edit := sent[0].Edit; edit != nil {
		after.EditBytes = base.EditBytes + len(edit.Changes)
	}
	for i := range w.Others {
		after.Others = append(after.Others, w.Others[i].result(&base.Others[i], sent[i+1:], versions[i+1:]))
	}
	return after
}

// serviceCall returns the service call that sends a write, and that returns its keys' new versions. It is the
// only code in the library that puts or deletes a key, and the linter keeps it so.
func serviceCall(op *ops.Op, action Action, sent []services.Write) func(context.Context) ([]services.Version, error) {
	return func(ctx context.Context) ([]services.Version, error) {
		switch {
		case action == Delete:
			return []services.Version{""}, op.Backend.Data.Delete(ctx, sent[0].Key, sent[0].If)
		case len(sent) > 1:
			return op.Backend.PutAll(ctx, sent)
		}
		version, err := op.Backend.Data.Put(ctx, sent[0])
		return []services.Version{version}, err
	}
}

// fence stores a value again as it is, apart from the age of its lease. That uses up its version, so a
// write that is still on its way to that version can never land. ErrConflict means that it was used up already.
func fence(op *ops.Op, key services.Key, base Found) (Found, error) {
	same := Write{Record: base.KeepingLeaseAge(), Cause: "fence"}
	if !base.Native() {
		same.Value = base.Entry.Value // it has no lease of ours to age, so it keeps its spelling
	}
	sent := same.encodeAll(op, key, nil, &base)
	versions, err := ops.Retry(op, same.cost(), serviceCall(op, Put, sent))
	if err != nil {
		return Found{}, err
	}
	fenced := same.result(&base, sent, versions)
	fenced.Foreign, fenced.Others = base.Foreign, base.Others
	return fenced, nil
}
