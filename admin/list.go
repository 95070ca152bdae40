package admin

import (
	"context"
	"slices"

	"github.com/keepblox-go/keepblox/services"
)

// Stores names the stores of profiles, without those that the library keeps beside them.
func (c *Client) Stores(ctx context.Context) ([]string, error) {
	stores, err := call(ctx, c, services.DataList, c.client.Backend.Data.Stores)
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

// allPages reads a list to its end. With an error it returns the items that it had read by then.
func allPages[T any](read func(cursor string) (Page[T], error)) (all []T, err error) {
	for cursor := ""; ; {
		page, err := read(cursor)
		all, cursor = append(all, page.Items...), page.Next
		if err != nil || cursor == "" {
			return all, err
		}
	}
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
