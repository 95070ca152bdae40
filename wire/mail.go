package wire

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
)

// The limits on mail. A queue has this much room for each of three classes of letter: see [Label.class].
const (
	MaxLetters     = 1000
	maxLetterBytes = 64 << 10
	MaxQueueBytes  = 1 << 20
)

// Queue is the mail waiting in a record: [last index, letters, ...].
type Queue struct {
	Last    int64 // the index of the last letter that was ever queued
	Letters []Letter
	Seen    Seen

	others [2]jsontext.Value // the original KeepBlox's two id lists
}

// Letter is one entry of the queue: [index, label?, body].
type Letter struct {
	Index int64
	Label Label
	Body  jsontext.Value // nil in an entry that is not a letter

	stored jsontext.Value
}

// IDs are the ids that whoever handles the letter must check, and then list among the receipts.
func (l Letter) IDs() []string {
	if !l.Label.Once {
		return names.ListedIDs("", l.Label.Receipt)
	}
	return names.ListedIDs(l.Label.ID, l.Label.Receipt)
}

// CheckPatchVersion refuses a patch that was written for another schema version than the data's. Its
// paths and units would mean something else there. written is nil if the patch does not say.
func CheckPatchVersion(written *int64, data int64) error {
	if written == nil || *written == data {
		return nil
	}
	return fmt.Errorf("the patch was written for schema version %d, and the data is at %d; look at it again",
		*written, data)
}

// Label is what the library adds to a letter. ProfileStore reads only an
// entry's first and last items, so it passes over the label.
type Label struct {
	ID       string   `json:"id,omitzero"`
	Receipt  string   `json:"receipt,omitzero"`
	From     *Address `json:"from,omitzero"`
	Returned bool     `json:"returned,omitzero"` // From could not take it
	Patch    bool     `json:"patch,omitzero"`    // an operator's edit, for the library itself
	Wrapped  bool     `json:"wrapped,omitzero"`  // the body is not a table, and is stored as [body]
	// Once says that whoever handles the letter must check and list its ID. A letter from before that
	// rule is always handled.
	Once bool `json:"once,omitzero"`
	// Token is random. It tells apart letters that have no id.
	Token string `json:"t,omitzero"`
	// Version is the schema version of the recipient's store that the body was written for, if known.
	// FromVersion is that of a transfer's sender, which counts if the letter goes back.
	Version     *int64 `json:"v,omitzero"`
	FromVersion *int64 `json:"fromV,omitzero"`
}

// class names the letters that share their room in a queue with this one. Purchases and returned
// transfers have been paid for, so no amount of other mail may keep them out.
func (l Label) class() string {
	switch {
	case l.Returned:
		return "returned transfers"
	case l.Receipt != "":
		return "purchases"
	}
	return "messages"
}

// Address is a key in any store.
type Address struct {
	Store string `json:"store"`
	Key   string `json:"key"`
}

// Parcel is outgoing mail. It is stored with the debit that paid for it, and
// leaves the record once it has arrived or come back.
type Parcel struct {
	ID   string         `json:"id"`
	To   Address        `json:"to"`
	Body jsontext.Value `json:"body"`
	// Returned marks a letter that this key was sent and gives back. To is its first sender.
	Returned bool `json:"returned,omitzero"`
	// These go into the letter's Label.
	Version     *int64 `json:"v,omitzero"`
	FromVersion *int64 `json:"fromV,omitzero"`
}

// Bounced moves a letter from the queue to the outbox, as a parcel for its sender. The letter must be
// a transfer's, and not a returned one.
//
// The sender's outbox may still hold the first parcel. Only this record's list of ids keeps that from
// arriving again, so whoever deletes the record must first flush that outbox.
func (r Record) Bounced(letter Letter) Record {
	r.Mail = r.Mail.Without([]int64{letter.Index})
	r.Meta.Own.Outbox = with(r.Meta.Own.Outbox, letter.Returned())
	return r
}

// Returned is the parcel that gives a transfer's letter back to its sender.
func (l Letter) Returned() Parcel {
	return Parcel{ID: l.Label.ID, To: *l.Label.From, Body: l.Body, Returned: true, Version: l.Label.FromVersion}
}

func newLetter(index int64, label Label, body jsontext.Value) Letter {
	items := []jsontext.Value{marshal(index)}
	label.Wrapped = !IsTable(body)
	if label != (Label{}) {
		items = append(items, marshal(label))
	}
	if label.Wrapped {
		items = append(items, marshal([]jsontext.Value{body}))
	} else {
		items = append(items, body)
	}
	return Letter{index, label, body, marshal(items)}
}

func parseLetter(entry jsontext.Value) Letter {
	letter := Letter{stored: entry}
	var items []jsontext.Value
	if unmarshal(entry, &items) != nil || len(items) < 2 ||
		items[0].Kind() != '0' || unmarshal(items[0], &letter.Index) != nil {
		return letter
	}
	body := items[len(items)-1]
	if len(items) == 3 && items[1].Kind() == '{' && unmarshal(items[1], &letter.Label) != nil {
		return letter
	}
	if letter.Label.Wrapped {
		var wrapper [1]jsontext.Value
		if unmarshal(body, &wrapper) != nil {
			return letter
		}
		body = wrapper[0]
	}
	letter.Body = body
	return letter
}

// CheckLetter refuses a body that is over the limit.
func CheckLetter(body []byte) error {
	if len(body) > maxLetterBytes {
		return fmt.Errorf("%w: the message is %d bytes, over the limit of %d",
			errs.ErrTooLarge, len(body), maxLetterBytes)
	}
	return nil
}

// Posted appends a letter, or returns ErrFull if the queue has no more room for its class.
func (q Queue) Posted(label Label, body []byte) (Queue, error) {
	letter := newLetter(q.Last+1, label, body)
	count, size := 0, len(letter.stored)
	for _, queued := range q.Letters {
		if queued.Label.class() == label.class() {
			count++
			size += len(queued.stored)
		}
	}
	if count >= MaxLetters || size > MaxQueueBytes {
		return q, fmt.Errorf("%w (it holds %d %s; the limits are %d and %d bytes); "+
			"send again once the player has been online", errs.ErrFull, count, label.class(), MaxLetters, MaxQueueBytes)
	}
	q.Last, q.Letters = letter.Index, with(q.Letters, letter)
	return q, nil
}

// Without removes letters by index.
func (q Queue) Without(indices []int64) Queue {
	if len(indices) > 0 {
		gone := setOf(indices)
		q.Letters = without(q.Letters, func(l Letter) bool { return l.Body != nil && gone[l.Index] })
	}
	return q
}

// MissingIn returns the indices of the letters that another state of the queue lacks.
func (q Queue) MissingIn(other Queue) (indices []int64) {
	queued := other.indices()
	for _, letter := range q.Letters {
		if !queued[letter.Index] {
			indices = append(indices, letter.Index)
		}
	}
	return indices
}

func (q Queue) indices() map[int64]bool {
	queued := make(map[int64]bool, len(q.Letters))
	for _, letter := range q.Letters {
		queued[letter.Index] = true
	}
	return queued
}

// MarshalJSONTo writes the queue as a list. ProfileStore cannot read a null there, so a gap before a
// later item is filled with an empty list.
func (q Queue) MarshalJSONTo(enc *jsontext.Encoder) error {
	err := errors.Join(
		enc.WriteToken(jsontext.BeginArray),
		enc.WriteToken(jsontext.Int(q.Last)),
		enc.WriteToken(jsontext.BeginArray))
	for _, letter := range q.Letters {
		err = errors.Join(err, enc.WriteValue(letter.stored))
	}
	err = errors.Join(err, enc.WriteToken(jsontext.EndArray))
	seen := q.Seen.Writes > 0 || len(q.Seen.IDs.Recent) > 0 || q.Seen.IDs.Archived > 0 || q.Seen.Reserved != ""
	for i, list := range q.others {
		if !isAbsent(list) {
			err = errors.Join(err, enc.WriteValue(list))
		} else if seen || i == 0 && !isAbsent(q.others[1]) {
			err = errors.Join(err, enc.WriteValue(jsontext.Value(`[]`)))
		}
	}
	if seen {
		err = errors.Join(err, json.MarshalEncode(enc, q.Seen))
	}
	return errors.Join(err, enc.WriteToken(jsontext.EndArray))
}

// UnmarshalJSONFrom reads the queues of ProfileService, ProfileStore and KeepBlox.
func (q *Queue) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	var items, entries []jsontext.Value
	if err := json.UnmarshalDecode(dec, &items); err != nil {
		return err
	}
	item := func(i int) jsontext.Value {
		if i < len(items) {
			return items[i]
		}
		return jsontext.Value(`null`)
	}
	err := errors.Join(unmarshal(item(0), &q.Last), unmarshal(item(1), &entries), unmarshal(item(4), &q.Seen))
	if err != nil {
		return err
	}
	q.others = [2]jsontext.Value{item(2), item(3)}
	for _, entry := range entries {
		letter := parseLetter(entry)
		q.Last, q.Letters = max(q.Last, letter.Index), append(q.Letters, letter)
	}
	return nil
}
