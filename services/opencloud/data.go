package opencloud

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/keepblox-go/keepblox/services"
)

const dataStores = "data-stores"

// entries implements [services.DataStore] and [services.History] on the standard data stores in one
// scope. A Version holds the entry's etag, on which Roblox makes a write conditional.
type entries struct {
	*client
	scope string
}

// InScope returns the same stores in another scope, under the same rate limit.
func (e entries) InScope(scope string) services.DataStore { return entries{e.client, scope} }

func (e entries) Get(ctx context.Context, key services.Key) (services.Entry, error) {
	suffix := ""
	if strings.ContainsAny(key.Name, "@:") {
		suffix = latest // or its end could be taken for a revision or a method
	}
	return e.get(ctx, key, suffix, "universe-datastores.objects:read")
}

func (e entries) get(ctx context.Context, key services.Key, suffix, permission string) (services.Entry, error) {
	path, err := member(dataStores, key, e.scope)
	if err != nil {
		return services.Entry{}, err
	}
	found, now, err := read[resource](ctx, e.client, request{
		path:       path + suffix,
		cost:       services.DataRead,
		permission: permission,
		store:      key.Store,
	})
	if missing(err) {
		return services.Entry{}, nil
	}
	if err != nil {
		return services.Entry{}, err
	}
	return found.entry(now)
}

func (e entries) Put(ctx context.Context, w services.Write) (services.Version, error) {
	c, err := contentOf(w)
	if err != nil {
		return "", err
	}
	_, c.Etag = splitVersion(w.If)
	if w.If != "" && c.Etag == "" {
		return "", refuse("the entry was read without an etag, so a write to it could not be conditional")
	}
	version, err := e.write(ctx, w.Key, c)
	switch {
	case w.If != "" && (stale(err) || missing(err)):
		return "", services.ErrConflict
	case !stale(err) && !invalid(err):
		return version, err
	}
	// Nothing was written. A 400 means a bad value or another version; only the key tells which.
	current, unread := e.Get(ctx, w.Key)
	switch {
	case unread != nil:
		return "", fmt.Errorf("%s; reading the key to learn why: %w", err.Error(), unread)
	case current.Version != w.If:
		return "", services.ErrConflict
	case w.If == "":
		return e.recreate(ctx, w.Key, c, err)
	}
	return "", err
}

// write updates the entry at c's etag, or creates it if there is none.
func (e entries) write(ctx context.Context, key services.Key, c content) (services.Version, error) {
	r := request{
		method:     http.MethodPatch,
		cost:       services.DataWrite,
		permission: "universe-datastores.objects:update",
		store:      key.Store,
	}
	var err error
	r.path, err = member(dataStores, key, e.scope)
	if err != nil {
		return "", err
	}
	if c.Etag == "" {
		r.method, r.query = http.MethodPost, url.Values{"id": {key.Name}}
		r.path = r.path[:strings.LastIndexByte(r.path, '/')] // the collection
		r.permission = "universe-datastores.objects:create, and universe-datastores.control:create for a new store"
	}
	r.body, err = c.encode()
	if err != nil {
		return "", err
	}
	got, err := e.send(ctx, r)
	if err != nil {
		return "", err
	}
	stored, err := decode[resource](got)
	if err == nil && stored.version() == "" {
		err = errors.New("opencloud: the answer to a write has no version")
	}
	return stored.version(), err
}

// recreate follows a create that was rejected though the key reads as missing. Roblox may count a
// deleted key as existing, so the write is tried again on the etag of the deletion.
func (e entries) recreate(ctx context.Context, key services.Key, c content, createErr error) (services.Version, error) {
	all, err := e.revisions(ctx, key)
	switch {
	case err != nil && !errors.Is(err, services.ErrRefused):
		return "", fmt.Errorf("%s; reading the key's revisions to learn why: %w", createErr.Error(), err)
	case len(all) > 0 && !all[0].deleted(), len(all) == 0 && stale(createErr):
		return "", services.ErrConflict
	case len(all) == 0 || all[0].Etag == "":
		return "", createErr
	}
	c.Etag = all[0].Etag
	version, err := e.write(ctx, key, c)
	switch {
	case stale(err):
		return "", services.ErrConflict
	case missing(err):
		return "", refuse("the key was deleted, and cannot be created again: %w", createErr)
	}
	return version, err
}

// Delete is not atomic, as Roblox takes no etag with it: a write that lands
// between the read and the delete is deleted too.
func (e entries) Delete(ctx context.Context, key services.Key, version services.Version) error {
	path, err := member(dataStores, key, e.scope)
	if err != nil {
		return err
	}
	// Waiting for the rate limiter between the read and the delete would widen that gap, so wait
	// first.
	if err := e.budget.kinds[services.DataRemove].take(ctx); err != nil {
		return err
	}
	current, err := e.Get(ctx, key)
	if err != nil {
		return err
	}
	if version == "" || current.Version != version {
		return services.ErrConflict
	}
	err = eitherSpelling(key, func(suffix string) error {
		_, err := e.send(ctx, request{
			method:     http.MethodDelete,
			path:       path + suffix,
			cost:       services.DataRemove,
			paid:       suffix == "",
			permission: "universe-datastores.objects:delete",
		})
		return err
	})
	if missing(err) {
		return services.ErrConflict
	}
	return err
}
