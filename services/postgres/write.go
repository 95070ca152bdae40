package postgres

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/batch"
	"github.com/keepblox-go/keepblox/services/internal/rules"
)

// transaction is one call in a batch of writes. Its keys are distinct.
type transaction struct {
	writes  []services.Write
	deletes bool // the keys are to be deleted, so the writes have no values
}

// size counts some bytes for each write beside its value, so that a batch's limit also bounds its rows.
func (t transaction) size() (size int) {
	const rowBytes = 256
	for i := range t.writes {
		size += rowBytes + t.writes[i].Size()
	}
	return size
}

// writeCall is a transaction, and the serials of the versions that it has made.
type writeCall = batch.Call[transaction, []int64]

func (d *dataStore) Put(ctx context.Context, w services.Write) (services.Version, error) {
	serials, err := d.writes.Do(ctx, transaction{writes: []services.Write{w}})
	if err != nil {
		return "", err
	}
	return rules.Version(serials[0]), nil
}

func (d *dataStore) putAll(ctx context.Context, writes []services.Write) ([]services.Version, error) {
	if len(writes) == 0 {
		return nil, ctx.Err()
	}
	for i := range writes {
		for j := range i {
			if writes[i].Key == writes[j].Key {
				return nil, fmt.Errorf("%w: a transaction writes %s twice", services.ErrRefused, writes[i].Key)
			}
		}
	}
	// If ctx ends, a worker may still read the writes after this has returned.
	serials, err := d.writes.Do(ctx, transaction{writes: slices.Clone(writes)})
	if err != nil {
		return nil, err
	}
	versions := make([]services.Version, len(serials))
	for i, serial := range serials {
		versions[i] = rules.Version(serial)
	}
	return versions, nil
}

func (d *dataStore) Delete(ctx context.Context, key services.Key, version services.Version) error {
	return errorOf(d.writes.Do(ctx, transaction{writes: []services.Write{{Key: key, If: version}}, deletes: true}))
}

const callWrite = "SELECT keepblox.write($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)"

// write commits a batch.
func (d *dataStore) write(ctx context.Context, calls []*writeCall) error {
	args := writeArgumentPool.Get().(*writeArguments)
	defer writeArgumentPool.Put(args)
	var serials []int64
	err := d.db.commit(ctx, callWrite, args.encode(calls), &serials)
	if err != nil {
		return refusal(err)
	}
	for _, call := range calls {
		count := len(call.In.writes)
		if serials[0] == 0 {
			call.Err = services.ErrConflict
		} else {
			call.Out = serials[:count]
		}
		serials = serials[count:]
	}
	return nil
}

// writeArguments are those of keepblox.write, which explains them.
type writeArguments struct {
	lasts, replacing, creating, slots   array
	stores, names, olds, keeps, deletes array
	causes, writers, ids, attributes    array
	bodies, heads, editsData            array

	targets []target
	slotOf  []int32
	idsJSON []byte
}

// target is the key of a write, and that write's number in the batch.
type target struct {
	key     services.Key
	number  int32
	creates bool
}

var writeArgumentPool = sync.Pool{New: func() any { return new(writeArguments) }}

// encode returns the arguments for a batch. They are valid until it is called again.
func (a *writeArguments) encode(calls []*writeCall) []any {
	const integer, bigint, boolean, bytea = pgtype.Int4OID, pgtype.Int8OID, pgtype.BoolOID, pgtype.ByteaOID
	args := []any{
		a.lasts.reset(integer), a.replacing.reset(integer), a.creating.reset(integer), a.slots.reset(integer),
		a.stores.reset(bytea), a.names.reset(bytea), a.olds.reset(bigint),
		a.keeps.reset(boolean), a.deletes.reset(boolean),
		a.causes.reset(bytea), a.writers.reset(bytea), a.ids.reset(bytea), a.attributes.reset(bytea),
		a.bodies.reset(bytea), a.heads.reset(bytea), a.editsData.reset(boolean),
	}
	a.targets = a.targets[:0]
	for _, call := range calls {
		for i := range call.In.writes {
			a.add(&call.In.writes[i], call.In.deletes)
		}
		a.lasts.addInt32(int32(len(a.targets)))
	}
	a.orderKeys()
	return args
}

func (a *writeArguments) add(w *services.Write, deletes bool) {
	old := rules.Serial(w.If)
	if old == 0 && (deletes || w.Edit != nil) {
		old = -1 // these conflict on a missing key, and no key has this version
	}
	a.targets = append(a.targets, target{key: w.Key, number: int32(len(a.targets) + 1), creates: old == 0})
	a.stores.addString(w.Key.Store)
	a.names.addString(w.Key.Name)
	a.olds.addInt64(old)
	a.keeps.addBool(w.KeepPrevious)
	a.deletes.addBool(deletes)
	a.causes.addString(w.Cause)
	a.writers.addString(w.Writer)
	a.ids.addBytesOrNull(a.encodeIDs(w.UserIDs))
	a.attributes.addBytesOrNull(w.Attributes)
	a.editsData.addBool(w.Edit != nil && !w.Edit.KeepsData)
	if w.Edit == nil {
		a.bodies.addBytes(w.Value)
		a.heads.addBytesOrNull(nil)
	} else {
		a.bodies.addBytes(w.Edit.Changes)
		a.heads.addBytes(w.Edit.Head)
	}
}

// encodeIDs returns user ids as JSON, or nil if there are none.
func (a *writeArguments) encodeIDs(ids []int64) []byte {
	if len(ids) == 0 {
		return nil
	}
	text := append(a.idsJSON[:0], '[')
	for _, id := range ids {
		text = append(strconv.AppendInt(text, id, 10), ',')
	}
	text[len(text)-1] = ']'
	a.idsJSON = text
	return text
}

// orderKeys lists the writes in the order in which every batch takes its keys, and gives each key a slot.
func (a *writeArguments) orderKeys() {
	slices.SortFunc(a.targets, func(x, y target) int { return rules.CompareKeys(x.key, y.key) })
	a.slotOf = slices.Grow(a.slotOf[:0], len(a.targets))[:len(a.targets)]
	var slot int32
	for i, t := range a.targets {
		if i == 0 || t.key != a.targets[i-1].key {
			slot++
		}
		a.slotOf[t.number-1] = slot
		if t.creates {
			a.creating.addInt32(t.number)
		} else {
			a.replacing.addInt32(t.number)
		}
	}
	for _, slot := range a.slotOf {
		a.slots.addInt32(slot)
	}
}
