package opencloud

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/keepblox-go/keepblox/services"
)

// revisions lists all of a key's revisions, deletes included, the last first.
// Roblox promises no order, and keeps about one an hour for 30 days.
func (e entries) revisions(ctx context.Context, key services.Key) (all []resource, err error) {
	path, err := member(dataStores, key, e.scope)
	if err != nil {
		return nil, err
	}
	err = eitherSpelling(key, func(suffix string) error {
		all = nil
		return allPages(func(token string) (string, error) {
			page, _, err := read[entryPage](ctx, e.client, request{
				path: path + suffix + ":listRevisions", query: paging(itemsPerPage, token),
				cost: services.DataList, permission: "universe-datastores.versions:list",
			})
			if missing(err) && token == "" {
				return "", nil
			}
			all = append(all, page.Entries...)
			return page.Next, err
		})
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(all, func(a, b resource) int { return b.Written.Compare(a.Written) })
	return all, nil
}

// Revisions leaves Cause, Writer and Size empty, as Roblox does not tell them.
func (e entries) Revisions(
	ctx context.Context, key services.Key, below services.Version, limit int,
) (found []services.Revision, err error) {
	all, err := e.revisions(ctx, key)
	if err != nil {
		return nil, err
	}
	if below != "" {
		at := slices.IndexFunc(all, func(r resource) bool { return r.version() == below })
		if at < 0 {
			return nil, refuse("Roblox no longer keeps the version %.100q; list from the start", below)
		}
		all = all[at+1:]
	}
	for _, r := range all {
		if !r.deleted() && len(found) < limit {
			found = append(found, services.Revision{Version: r.version(), At: r.Written})
		}
	}
	return found, nil
}

func (e entries) Revision(ctx context.Context, key services.Key, version services.Version) (services.Entry, error) {
	revision, _ := splitVersion(version)
	if revision == "" || strings.HasPrefix("@"+revision, latest) || strings.ContainsAny(revision, "@/") {
		return services.Entry{}, ctx.Err() // it would name another revision, or another key
	}
	entry, err := e.get(ctx, key, "@"+escape(revision),
		"universe-datastores.objects:read and universe-datastores.versions:read")
	if invalid(err) && strings.Contains(strings.ToLower(rejectionOf(err).message), "version id") {
		return services.Entry{}, nil
	}
	return entry, err
}

func (entries) Purge(ctx context.Context, _ services.Key) error {
	return cmp.Or(ctx.Err(), unsupported("remove a key's earlier versions; Roblox drops them after 30 days"))
}
