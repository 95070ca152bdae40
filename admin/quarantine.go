package admin

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
)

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
	page, err := c.page(ctx, q.listing(c.client.Beside(store, names.QuarantineSuffix, "").Store, true))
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
		copies.Items = append(copies.Items, Quarantined{
			Key:    item.Name,
			Why:    kept.Why,
			At:     unix(kept.At),
			Server: kept.Server,
			Value:  kept.Value,
			Bytes:  kept.Bytes,
		})
	}
	return copies, fail("quarantine", services.Key{Store: store}, err)
}

func quarantineKey(op *ops.Op, key services.Key) services.Key {
	return op.Beside(key.Store, names.QuarantineSuffix, key.Name)
}
