package admin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/actors/errand"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
	"github.com/keepblox-go/keepblox/wire/pack"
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

// Letter is mail that waits for the player.
type Letter struct {
	Index   int64  `json:"index"`
	ID      string `json:"id,omitzero"`
	Receipt string `json:"receipt,omitzero"`
	// From is the sender of a transfer, as store/key.
	From     string `json:"from,omitzero"`
	Returned bool   `json:"returned,omitzero"`
	// Patch marks an operator's edit that the owner has yet to apply.
	Patch bool           `json:"patch,omitzero"`
	Body  jsontext.Value `json:"body"`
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
	return onKey(ctx, c, "get", store, key, func(e *errand.Errand, key services.Key) (Profile, error) {
		found, err := e.Peek(key)
		if err == nil && found.Version == "" {
			err = wire.ErrNotFound
		}
		p, err := describe(key, found, err)
		if p.Lock != nil {
			p.Lock.judge(e)
		}
		return p, err
	})
}

// describe takes the result of a read.
func describe(key services.Key, found errand.Found, err error) (Profile, error) {
	p := Profile{Store: key.Store, Key: key.Name, Version: string(found.Version), Record: found.Entry.Value}
	if errors.Is(err, wire.ErrForeign) {
		p.Problem = err.Error()
		return p, nil
	}
	if err != nil {
		return Profile{}, err
	}
	meta := found.Meta
	p.Record, p.Bytes, p.Lock, p.UserIDs = valueOf(found), len(found.Data), lockOf(key, found.Record), found.UserIDs
	p.SchemaVersion, p.LoadCount, p.Created, p.Updated = meta.Own.Version, meta.Count, unix(meta.Created), unix(meta.Updated)
	if stored, err := wire.Parse(found.Entry.Value); err == nil {
		p.Unsaved = meta.Own.Snap > stored.Meta.Own.Snap
	}
	if p.Data, err = pack.Expand(found.Data); err != nil {
		p.Problem = err.Error()
	}
	for _, l := range found.Mail.Letters {
		if l.Body != nil {
			p.Mail = append(p.Mail, Letter{l.Index, l.Label.ID, l.Label.Receipt, address(l.Label.From), l.Label.Returned, l.Label.Patch, l.Body})
		}
	}
	for _, parcel := range meta.Own.Outbox {
		p.Outgoing = append(p.Outgoing, Parcel{parcel.ID, address(&parcel.To), parcel.Body})
	}
	p.Receipts = purchases(meta.Own.Receipts)
	return p, nil
}

// valueOf keeps the stored spelling unless something was added to the record.
func valueOf(found errand.Found) []byte {
	encoded := found.Encode()
	if stored, err := wire.Parse(found.Entry.Value); err == nil && bytes.Equal(stored.Encode(), encoded) {
		return found.Entry.Value
	}
	return encoded
}

func address(a *wire.Address) string {
	if a == nil {
		return ""
	}
	return a.Store + "/" + a.Key
}

// unix gives the zero time for none, and for one that JSON could not hold.
func unix(seconds int64) time.Time {
	const year10000 = 253402300800
	if seconds <= 0 || seconds >= year10000 {
		return time.Time{}
	}
	return time.Unix(seconds, 0).UTC()
}

func purchases(listed []string) (receipts []string) {
	for _, id := range listed {
		if receipt, is := wire.Receipt(id); is {
			receipts = append(receipts, receipt)
		}
	}
	return receipts
}

// plain is a profile's data, uncompressed.
func plain(r wire.Record) ([]byte, error) {
	if err := mustExist(r); err != nil {
		return nil, err
	}
	data, err := pack.Expand(r.Data)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", wire.ErrSchema, err)
	}
	return data, nil
}

// Stores names the stores of profiles, without those that the library keeps beside them.
func (c *Client) Stores(ctx context.Context) ([]string, error) {
	stores, err := call(ctx, c, services.DataList, c.desk.Backend.Data.Stores)
	stores = slices.DeleteFunc(slices.Clone(stores), func(store string) bool { return c.checkStore(store) != nil })
	return stores, fail("list", services.Key{}, err)
}

// Query asks for one page.
type Query struct {
	Prefix string
	// Cursor is the Next of the page before.
	Cursor string
	// Limit is the most items wanted; zero is the back end's largest page.
	Limit int
}

func (q Query) listing(store string, values bool) services.Listing {
	return services.Listing{Store: store, Prefix: q.Prefix, Cursor: q.Cursor, Limit: q.Limit, Values: values}
}

// Page is part of a list. It may be short or empty: only an empty Next ends the list.
type Page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next,omitzero"`
}

// List returns a page of a store's keys.
func (c *Client) List(ctx context.Context, store string, q Query) (Page[string], error) {
	if err := c.checkStore(store); err != nil {
		return Page[string]{}, fail("list", services.Key{Store: store}, err)
	}
	page, err := c.page(ctx, q.listing(store, false))
	keys := Page[string]{Next: page.Next}
	for _, item := range page.Items {
		keys.Items = append(keys.Items, item.Name)
	}
	return keys, fail("list", services.Key{Store: store}, err)
}

// Field is one member of an object.
type Field struct {
	Name  string         `json:"name"`
	Bytes int            `json:"bytes"`
	Value jsontext.Value `json:"-"`
}

// Fields lists an object's members, the largest first. Anything else has none.
func Fields(object jsontext.Value) (fields []Field) {
	for name, value := range members(object) {
		fields = append(fields, Field{name, len(value), value})
	}
	slices.SortFunc(fields, func(a, b Field) int { return cmp.Or(b.Bytes-a.Bytes, cmp.Compare(a.Name, b.Name)) })
	return fields
}

// Quarantined is a value or a snapshot that a server could not use.
type Quarantined struct {
	Key    string    `json:"key"`
	Why    string    `json:"why"`
	At     time.Time `json:"at,omitzero"`
	Server string    `json:"server"`
	// Value is the copy, or Bytes if that is not JSON.
	Value jsontext.Value `json:"value,omitzero"`
	Bytes []byte         `json:"bytes,omitzero"`
}

// Quarantine returns a page of a store's quarantine: the latest copy of each key.
func (c *Client) Quarantine(ctx context.Context, store string, q Query) (Page[Quarantined], error) {
	if err := c.checkStore(store); err != nil {
		return Page[Quarantined]{}, fail("quarantine", services.Key{Store: store}, err)
	}
	page, err := c.page(ctx, q.listing(c.desk.Beside(store, wire.QuarantineSuffix, "").Store, true))
	copies := Page[Quarantined]{Next: page.Next}
	for _, item := range page.Items {
		var kept struct {
			Value  jsontext.Value `json:"value"`
			Bytes  []byte         `json:"bytes"`
			Why    string         `json:"why"`
			At     int64          `json:"at"`
			Server string         `json:"jobId"`
		}
		if decode(item.Entry.Value, &kept) != nil {
			kept.Value = item.Entry.Value
		}
		copies.Items = append(copies.Items, Quarantined{item.Name, kept.Why, unix(kept.At), kept.Server, kept.Value, kept.Bytes})
	}
	return copies, fail("quarantine", services.Key{Store: store}, err)
}
