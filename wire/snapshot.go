package wire

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/delta"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/pack"
)

// Listed is the body that a beat carries for a key with nothing unsaved.
var Listed = []byte(`{}`)

// Snapshot is a session's state at one instant, as a beat carries it.
type Snapshot struct {
	Session       string `json:"g,omitzero"` // its id
	Count         int64  `json:"c"`          // the record's load count in that session
	Number        int64  `json:"q"`          // rises with each of the session's snapshots
	SchemaVersion int64  `json:"v,omitzero"` // the schema version of the data

	// Either Whole, or edits against the stored data. While a write's outcome is
	// unknown, Pending holds edits against what that write would store.
	Whole jsontext.Value `json:"d,omitzero"`
	Delta
	Pending *PendingDelta `json:"w,omitzero"`

	Receipts   []string    `json:"rc,omitempty"` // those that the record lacks
	Handled    []int64     `json:"m,omitempty"`  // the letters whose effect is in the data
	OtherState *OtherState `json:"o,omitzero"`
}

// Delta is edits and a name for the data that they apply to: its [DataName], or else its fingerprint.
type Delta struct {
	Base  string         `json:"b,omitzero"`
	Edits jsontext.Value `json:"p,omitzero"`
}

// dataNamePrefix tells a DataName from a fingerprint, which has only hex digits.
const dataNamePrefix = "#"

// DataName names the data of one session's record without reading it. Mail and renewals leave the name as it
// is. It changes when the session stores data, and when a snapshot is applied.
func DataName(dataStamp, snap int64) string {
	return dataNamePrefix + strconv.FormatInt(dataStamp, 10) + "." + strconv.FormatInt(snap, 10)
}

// DataName is the name of the record's data. It is good only on a back end that takes edits.
func (r Record) DataName() string { return DataName(r.Meta.Own.DataStamp, r.Meta.Own.Snap) }

// PendingDelta applies once the write with this stamp has landed.
type PendingDelta struct {
	Stamp int64 `json:"s"`
	Delta
}

// OtherState replaces the rest of the session state.
type OtherState struct {
	Outbox     []Parcel       `json:"outbox,omitempty"`
	Replies    []Reply        `json:"replies,omitempty"`
	UserIDs    []int64        `json:"users,omitzero"`
	Attributes jsontext.Value `json:"meta,omitzero"`
	Exchange   Exchange       `json:"x,omitzero"`
}

// WithState adds the receipts that are not stored yet, and all the rest of the session state.
func (s Snapshot) WithState(state, stored SessionState) Snapshot {
	s.Receipts, s.Handled = state.Receipts.Since(stored.Receipts), state.Handled
	s.OtherState = &OtherState{state.Outbox, state.Replies, state.UserIDs, state.Attributes, state.Exchange}
	return s
}

// Size is what counts against the limit on one snapshot.
func (s Snapshot) Size() int { return len(s.Whole) + len(s.Edits) }

// Encode returns the body for a beat.
func (s Snapshot) Encode() []byte {
	// The edits or the data are spliced in, as the encoder would scan them again.
	name, bulk := `{"p":`, s.Edits
	s.Edits = nil
	if bulk == nil {
		name, bulk, s.Whole = `{"d":`, s.Whole, nil
	}
	if bulk == nil {
		return marshal(&s)
	}
	return spliced(name, bulk, &s)
}

// ParseSnapshot reads a beat's body.
func ParseSnapshot(body []byte) (Snapshot, error) { return parse[Snapshot](body) }

// Newer reports whether the snapshot holds play that the record lacks.
func (s Snapshot) Newer(r Record) bool {
	origin, unsaved := r.Unsaved()
	sameSession := s.Count == origin.Count && (s.Session == "" || s.Session == r.Meta.Own.Session)
	return unsaved && sameSession && s.Number > origin.Snap
}

// Recovered returns the record with the snapshot's state in it. A session takes no snapshot while a
// trade is undecided, so a newer snapshot already shows the trade's outcome, and the journal is dropped.
func (r Record) Recovered(s Snapshot, limit int, pause func()) (Record, error) {
	data, err := s.data(r, pause)
	if err != nil {
		return r, err
	}
	state := r.SessionState()
	state.Receipts, state.Handled = state.Receipts.With(s.Receipts...), s.Handled
	if o := s.OtherState; o != nil {
		state.Outbox, state.Replies, state.UserIDs, state.Attributes = o.Outbox, o.Replies, o.UserIDs, o.Attributes
		state.Exchange = cmp.Or(o.Exchange, state.Exchange)
	}
	data, err = r.Repacked(data, limit, pause)
	if err != nil {
		return r, err
	}
	r = r.WithData(data, int(s.SchemaVersion), state)
	r.Meta.Own.Snap = s.Number
	return r, nil
}

// data returns the snapshot's data as plain JSON, given the record that it was made against.
func (s Snapshot) data(r Record, pause func()) ([]byte, error) {
	if s.Whole != nil {
		return s.Whole, nil
	}
	stored, err := pack.Expand(r.Data)
	if err != nil {
		return nil, err
	}
	base := r.DataName()
	if !strings.HasPrefix(s.Base, dataNamePrefix) {
		base, err = delta.Fingerprint(stored, pause)
	}
	if err != nil {
		return nil, err
	}
	patch := s.Delta
	if p := s.Pending; p != nil && r.Meta.Own.Stamp[1] >= p.Stamp && p.Base == base {
		patch = p.Delta
	}
	if patch.Base != base {
		return nil, errors.New("its edits were made against other data than the record holds")
	}
	if patch.Edits == nil {
		return stored, nil
	}
	return delta.ApplyToValid(stored, patch.Edits)
}

// Repacked gives changed data the stored form, for writers that do not know the
// store's settings: compressed if the record's was, or if only that fits the limit.
func (r Record) Repacked(plain []byte, limit int, pause func()) ([]byte, error) {
	if !IsTable(plain) {
		return nil, fmt.Errorf("%w: Data must be an object or a list", errs.ErrSchema)
	}
	data := plain
	if pack.Packed(r.Data) || len(plain) > limit {
		data = pack.Compress(plain, pause)
	}
	if len(data) > limit || len(plain) > pack.MaxExpanded {
		return nil, fmt.Errorf("%w: Data is %d bytes, over the %d byte limit even when compressed",
			errs.ErrTooLarge, len(plain), limit)
	}
	return data, nil
}
