package admin

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/admin/internal/parts"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/pack"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Profile is what one key holds.
type Profile struct {
	Store   string `json:"store"`
	Key     string `json:"key"`
	Version string `json:"version"`
	// Record is the whole value.
	Record jsontext.Value `json:"-"`
	// Problem says why the value is not a profile, or why its data cannot be read.
	Problem string `json:"problem,omitzero"`
	// Data is the game's data, uncompressed. It is nil for a key that has only mail.
	Data jsontext.Value `json:"data,omitzero"`
	// Bytes is the data's size as stored, which is what the 4 MB limit counts.
	Bytes         int       `json:"bytes"`
	SchemaVersion int64     `json:"schemaVersion"`
	LoadCount     int64     `json:"loadCount"`
	Created       time.Time `json:"created,omitzero"`
	Updated       time.Time `json:"updated,omitzero"`
	// Lock is nil when the key is free.
	Lock *Lock `json:"lock,omitzero"`
	// Unsaved reports that the data holds play from a beat that is not saved yet.
	Unsaved  bool     `json:"unsaved"`
	UserIDs  []int64  `json:"userIds"`
	Mail     []Letter `json:"mail"`
	Outgoing []Parcel `json:"outgoing"`
	// Receipts are the latest purchases; older ones are in [Client.ExportPlayer].
	Receipts []string `json:"receipts"`
}

// Parcel is a transfer that the player has paid for and that may not have arrived yet.
type Parcel struct {
	ID   string         `json:"id"`
	To   string         `json:"to"` // store/key
	Body jsontext.Value `json:"body"`
}

// Get returns the newest crash-safe state of a key, and changes nothing. A value
// that is not a profile is returned with its Problem.
func (c *Client) Get(ctx context.Context, store, key string) (Profile, error) {
	return c.Version(ctx, store, key, Current)
}

// Version returns one version of a key as it was stored, or [Current].
func (c *Client) Version(ctx context.Context, store, key, version string) (Profile, error) {
	return onKey(ctx, c, "get", store, key, func(op *ops.Op, key services.Key) (Profile, error) {
		found, err := readVersion(op, key, version)
		p, err := describe(key, found, err)
		if p.Lock != nil && version == Current {
			p.Lock.readState(op)
		}
		return p, err
	})
}

// describe makes a Profile of what a read returned. A value that is not a record is a Problem, and not an error.
func describe(key services.Key, found view, err error) (Profile, error) {
	p := Profile{
		Store:   key.Store,
		Key:     key.Name,
		Version: string(found.Version),
		Record:  found.value,
		Unsaved: found.unsaved,
	}
	if errors.Is(err, errs.ErrForeign) {
		p.Problem = err.Error()
		return p, nil
	}
	if err != nil {
		return Profile{}, err
	}
	meta := found.Meta
	p.Bytes, p.Lock, p.UserIDs = len(found.Data), lockOf(key, found.Record), found.UserIDs
	p.SchemaVersion, p.LoadCount = meta.Own.SchemaVersion, meta.Count
	p.Created, p.Updated = unix(meta.Created), unix(meta.Updated)
	p.Data, err = pack.Expand(found.Data.Clone()) // the caller may change it, and a back end in memory shares it
	if err != nil {
		p.Problem = err.Error()
	}
	for _, l := range found.Mail.Letters {
		if l.Body != nil {
			p.Mail = append(p.Mail, letterOf(l))
		}
	}
	for _, parcel := range meta.Own.Outbox {
		p.Outgoing = append(p.Outgoing, Parcel{parcel.ID, address(&parcel.To), parcel.Body})
	}
	p.Receipts = purchases(meta.Own.Receipts)
	return p, nil
}

func address(a *wire.Address) string {
	if a == nil {
		return ""
	}
	return a.Store + "/" + a.Key
}

// unix converts a stored time. It returns the zero time for one that is unset, or too late for JSON to spell.
func unix(seconds int64) time.Time {
	const year10000 = 253402300800
	if seconds <= 0 || seconds >= year10000 {
		return time.Time{}
	}
	return time.Unix(seconds, 0).UTC()
}

func purchases(listed []string) (receipts []string) {
	for _, id := range listed {
		if receipt, is := names.Receipt(id); is {
			receipts = append(receipts, receipt)
		}
	}
	return receipts
}

// Field is one member of an object.
type Field struct {
	Name  string `json:"name"`
	Bytes int    `json:"bytes"`
}

// Fields lists an object's members, the largest first. Anything else has none.
func Fields(object jsontext.Value) (fields []Field) {
	if object.Kind() != '{' {
		return nil
	}
	for member := range parts.Of(object).All() {
		fields = append(fields, Field{string(member.Name().Unquoted()), len(member.Text())})
	}
	slices.SortFunc(fields, func(a, b Field) int { return cmp.Or(b.Bytes-a.Bytes, cmp.Compare(a.Name, b.Name)) })
	return fields
}
