package console

import (
	"context"
	"net/url"

	"github.com/keepblox-go/keepblox/admin"
)

const (
	pageItems   = 50
	mostChanges = 1000
)

type settings struct {
	Label    string `json:"label"`
	ReadOnly bool   `json:"readOnly"`
}

// Every read is one key or one page, so none grows with the number of profiles.
func (c *Console) routeReads() {
	get(c, "settings", func(context.Context, url.Values) (settings, error) {
		return settings{c.options.Label, c.options.ReadOnly}, nil
	})
	get(c, "servers", func(ctx context.Context, _ url.Values) ([]admin.Server, error) {
		return c.client.Servers(ctx)
	})
	get(c, "open", func(ctx context.Context, q url.Values) ([]admin.Lock, error) {
		return c.client.Open(ctx, admin.Server{ID: q.Get("server"), State: admin.Unknown})
	})
	get(c, "stores", func(ctx context.Context, _ url.Values) ([]string, error) {
		return c.client.Stores(ctx)
	})
	get(c, "keys", func(ctx context.Context, q url.Values) (admin.Page[string], error) {
		return c.client.List(ctx, q.Get("store"), pageOf(q))
	})
	get(c, "profile", c.profile)
	get(c, "summary", func(ctx context.Context, q url.Values) (admin.Profile, error) {
		p, err := c.client.Get(ctx, q.Get("store"), q.Get("key"))
		p.Data = nil
		return p, err
	})
	get(c, "sizes", c.sizes)
	get(c, "history", func(ctx context.Context, q url.Values) (admin.Page[admin.Revision], error) {
		return c.client.History(ctx, q.Get("store"), q.Get("key"), pageOf(q))
	})
	get(c, "diff", func(ctx context.Context, q url.Values) (diff, error) {
		changes, err := c.client.Diff(ctx, q.Get("store"), q.Get("key"), q.Get("from"), q.Get("to"))
		return diffOf(changes), err
	})
	get(c, "audit", func(ctx context.Context, q url.Values) (admin.Page[admin.Event], error) {
		return c.client.Audit(ctx, admin.AuditQuery{
			Store:  q.Get("store"),
			Key:    q.Get("key"),
			Cursor: q.Get("cursor"),
			Limit:  pageItems,
		})
	})
	get(c, "quarantine", func(ctx context.Context, q url.Values) (admin.Page[admin.Quarantined], error) {
		return c.client.Quarantine(ctx, q.Get("store"), pageOf(q))
	})
}

func pageOf(q url.Values) admin.Query {
	return admin.Query{Prefix: q.Get("prefix"), Cursor: q.Get("cursor"), Limit: pageItems}
}

// diff is the first changes, and how many there are in all.
type diff struct {
	Changes []admin.Change `json:"changes"`
	Total   int            `json:"total"`
}

func diffOf(changes []admin.Change) diff {
	return diff{changes[:min(len(changes), mostChanges)], len(changes)}
}
