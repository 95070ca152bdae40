package opencloud

import (
	"context"
	"strings"
	"unicode"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/rules"
)

// Roblox's largest pages.
const (
	keysPerPage  = 256
	itemsPerPage = 100
	// Each value is a request of its own, and the page must come within one call's time.
	valuesPerPage = 25
)

type entryPage struct {
	Entries []resource `json:"dataStoreEntries"`
	Next    string     `json:"nextPageToken"`
}

func (e entries) List(ctx context.Context, l services.Listing) (services.Page, error) {
	path, err := collection(dataStores, l.Store, e.scope)
	if err != nil {
		return services.Page{}, err
	}
	size := min(rules.PageItems(l), keysPerPage)
	if l.Values {
		size = min(size, valuesPerPage, max(1, e.budget.perMinute/10))
	}
	query := paging(size, l.Cursor)
	if plain := unquoted(l.Prefix); plain != "" {
		query.Set("filter", `id.startsWith("`+plain+`")`)
	}
	listed, _, err := read[entryPage](ctx, e.client, request{
		path:       path,
		query:      query,
		cost:       services.DataList,
		permission: "universe-datastores.objects:list",
	})
	if err != nil && (!missing(err) || l.Cursor != "") {
		return services.Page{}, err
	}
	page := services.Page{Next: listed.Next}
	for _, found := range listed.Entries {
		if found.deleted() || !strings.HasPrefix(found.ID, l.Prefix) {
			continue
		}
		item := services.Item{Name: found.ID}
		if l.Values {
			item.Entry, err = e.Get(ctx, services.Key{Store: l.Store, Name: item.Name})
			if err != nil {
				return services.Page{}, err
			}
			if item.Entry.Version == "" {
				continue // deleted since it was listed
			}
		}
		page.Items = append(page.Items, item)
	}
	return page, nil
}

// unquoted is the start of a prefix that needs no quoting in a filter, for which
// Roblox gives no rules.
func unquoted(prefix string) string {
	end := strings.IndexFunc(prefix, func(r rune) bool {
		return r == '"' || r == '\\' || r == unicode.ReplacementChar || !unicode.IsPrint(r)
	})
	if end < 0 {
		return prefix
	}
	return prefix[:end]
}

// Stores also names the stores whose keys have all been deleted, and those of other scopes.
func (e entries) Stores(ctx context.Context) (names []string, err error) {
	type storePage struct {
		Stores []resource `json:"dataStores"`
		Next   string     `json:"nextPageToken"`
	}
	err = allPages(func(token string) (string, error) {
		page, _, err := read[storePage](ctx, e.client, request{
			path:       "/" + dataStores,
			query:      paging(itemsPerPage, token),
			cost:       services.DataList,
			permission: "universe-datastores.control:list",
		})
		for _, store := range page.Stores {
			if !store.deleted() {
				names = append(names, store.ID)
			}
		}
		return page.Next, err
	})
	if err != nil {
		return nil, err
	}
	return names, nil
}
