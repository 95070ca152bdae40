package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/delta"
	"github.com/keepblox-go/keepblox/internal/pack"
)

// A database need not be sent a whole record for each write. It keeps three things for a key:
//
//   - the base, which is the last record that was written whole;
//   - the changes, to which each later write appends what it did to the data and to the long lists;
//   - the head, which is the rest of the record, and which each write replaces.
//
// The database does not look inside them. It calls [Assemble] to answer a read.

// change is what one write did to the parts of a record that can be large.
type change struct {
	Data     jsontext.Value              `json:"d,omitzero"` // edits, as package delta reads them
	Receipts *listChange[string]         `json:"r,omitzero"`
	Letters  *listChange[jsontext.Value] `json:"l,omitzero"`
	Marks    *listChange[Mark]           `json:"m,omitzero"`
	MailIDs  *listChange[string]         `json:"i,omitzero"`
}

// listChange drops a list's first items and appends others. Lists mostly change in just that way, and
// any other change can drop them all.
type listChange[T any] struct {
	Drop int `json:"x,omitzero"`
	Add  []T `json:"a,omitempty"`
}

// changeOfList returns nil if the lists are equal.
func changeOfList[T any](before, after []T, equal func(a, b T) bool) *listChange[T] {
	drop := len(before)
	if len(after) > 0 {
		first := slices.IndexFunc(before, func(item T) bool { return equal(item, after[0]) })
		kept := len(before) - first
		if first >= 0 && kept <= len(after) && slices.EqualFunc(before[first:], after[:kept], equal) {
			drop = first
		}
	}
	add := after[len(before)-drop:]
	if drop == 0 && len(add) == 0 {
		return nil
	}
	return &listChange[T]{drop, add}
}

func same[T comparable](a, b T) bool { return a == b }

func sameText(a, b jsontext.Value) bool { return bytes.Equal(a, b) }

// applyTo changes a list that nothing else refers to.
func (c *listChange[T]) applyTo(list *[]T) error {
	if c == nil {
		return nil
	}
	if c.Drop < 0 || c.Drop > len(*list) {
		return fmt.Errorf("it drops %d items of a list of %d", c.Drop, len(*list))
	}
	*list = append((*list)[c.Drop:], c.Add...)
	return nil
}

// entries returns the letters as they are stored.
func (q Queue) entries() []jsontext.Value {
	entries := make([]jsontext.Value, len(q.Letters))
	for i, letter := range q.Letters {
		entries[i] = letter.stored
	}
	return entries
}

// ChangesFrom returns what to append to the changes of a key that holds before, or nil if there is nothing.
// edits, which may be nil, lead from the data of before to the data of r. Neither record's Data is read.
func (r Record) ChangesFrom(before Record, edits []byte) []byte {
	c := change{
		Receipts: changeOfList(before.Meta.Own.Receipts, r.Meta.Own.Receipts, same),
		Letters:  changeOfList(before.Mail.entries(), r.Mail.entries(), sameText),
		Marks:    changeOfList(before.Mail.Seen.Marks, r.Mail.Seen.Marks, same),
		MailIDs:  changeOfList(before.Mail.Seen.IDs.Recent, r.Mail.Seen.IDs.Recent, same),
	}
	sameLists := c.Receipts == nil && c.Letters == nil && c.Marks == nil && c.MailIDs == nil
	switch {
	case sameLists && edits == nil:
		return nil
	case sameLists:
		return slices.Concat([]byte(`{"d":`), edits, []byte(`}`))
	case edits == nil:
		return marshal(&c)
	}
	return spliced(`{"d":`, edits, &c)
}

// Head encodes the record without the parts that changes carry.
func (r Record) Head() []byte {
	r.Data, r.Meta.Own.Receipts = jsontext.Value(`{}`), nil
	r.Mail.Letters, r.Mail.Seen.Marks, r.Mail.Seen.IDs.Recent = nil, nil, nil
	return marshal(&r)
}

// Assemble returns the whole value of a key. Without a head, that is the base.
//
// If the parts do not fit together, it returns a value that is not a record and that holds them all. So
// a load refuses the key and leaves it as it is, while an operator can still read, restore or erase it.
func Assemble(base, changes, head []byte) []byte {
	if len(head) == 0 {
		return base
	}
	record, err := assemble(base, changes, head)
	if err == nil {
		return record.Encode()
	}
	return marshal(struct {
		Damaged string `json:"damaged"`
		Base    string `json:"base"`
		Changes string `json:"changes"`
		Head    string `json:"head"`
	}{err.Error(), string(base), string(changes), string(head)})
}

func assemble(base, changes, head []byte) (Record, error) {
	old, err := Parse(base)
	if err != nil {
		return Record{}, fmt.Errorf("the base: %w", err)
	}
	if !old.Exists() {
		return Record{}, errors.New("the base has no data")
	}
	r, err := Parse(head)
	if err != nil {
		return Record{}, fmt.Errorf("the head: %w", err)
	}
	own, seen := &r.Meta.Own, &r.Mail.Seen
	own.Receipts, seen.Marks, seen.IDs.Recent = old.Meta.Own.Receipts, old.Mail.Seen.Marks, old.Mail.Seen.IDs.Recent
	letters := old.Mail.entries()
	var edits [][]byte
	for in := jsontext.NewDecoder(bytes.NewBuffer(changes), unchecked); ; {
		var c change
		err := json.UnmarshalDecode(in, &c)
		if errors.Is(err, io.EOF) {
			break
		}
		err = errors.Join(err, c.Receipts.applyTo(&own.Receipts), c.Letters.applyTo(&letters),
			c.Marks.applyTo(&seen.Marks), c.MailIDs.applyTo(&seen.IDs.Recent))
		if err != nil {
			return Record{}, fmt.Errorf("a change: %w", err)
		}
		edits = append(edits, c.Data)
	}
	for _, entry := range letters {
		r.Mail.Letters = append(r.Mail.Letters, Letter{stored: entry})
	}
	r.Data, err = EditedData(old.Data, delta.Join(edits...), nil)
	return r, err
}

// EditedData applies edits to the data of a record that has been parsed. The result is compressed if the data was.
func EditedData(stored, edits []byte, pause func()) ([]byte, error) {
	if edits == nil {
		return stored, nil
	}
	plain, err := pack.Expand(stored)
	if err != nil {
		return nil, err
	}
	plain, err = delta.ApplyToValid(plain, edits)
	if err == nil && pack.Packed(stored) {
		return pack.Compress(plain, pause), nil
	}
	return plain, err
}

// absentData stands in for the data of a record whose holder keeps that data in another form.
var absentData = jsontext.Value(`{"absent":true}`)

// WithoutData returns a profile's record for a writer that will send only edits. It cannot be encoded.
func (r Record) WithoutData() Record {
	r.Data = absentData
	return r
}

// LacksData reports whether the record's data is that of WithoutData.
func (r Record) LacksData() bool { return len(r.Data) > 0 && &r.Data[0] == &absentData[0] }
