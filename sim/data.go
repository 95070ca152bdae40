package sim

import (
	"context"
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/pack"
	"github.com/keepblox-go/keepblox/services"
)

const (
	robloxUserIDs        = 4
	robloxAttributeBytes = 300
)

// dataStore is the data store and its history, as one server reaches them.
type dataStore struct{ *Server }

func (d dataStore) Get(ctx context.Context, key services.Key) (services.Entry, error) {
	return ask(ctx, d.Server, &call{op: Get, key: key}, func() (services.Entry, error) {
		return d.world.storage.Data.Get(instant, key)
	})
}

func (d dataStore) Put(ctx context.Context, write services.Write) (services.Version, error) {
	versions, err := d.putAll(ctx, []services.Write{write})
	if err != nil {
		return "", err
	}
	return versions[0], nil
}

// putAll is one call, which a fault on any of its keys hits.
func (d dataStore) putAll(ctx context.Context, writes []services.Write) ([]services.Version, error) {
	c := &call{op: Put, key: writes[0].Key, cause: writes[0].Cause}
	for i, write := range writes {
		if err := d.world.model.admit(write); err != nil {
			return nil, err
		}
		c.bytes += write.Size()
		if i > 0 {
			c.otherKeys = append(c.otherKeys, write.Key)
		}
	}
	return ask(ctx, d.Server, c, func() ([]services.Version, error) { return d.land(writes) })
}

// land makes writes at the service, and has the ledger check them.
func (d dataStore) land(writes []services.Write) ([]services.Version, error) {
	w := d.world
	replaced := make([][]byte, len(writes))
	for i, write := range writes {
		before, err := w.storage.Data.Get(instant, write.Key)
		if err != nil {
			return nil, err
		}
		replaced[i] = before.Value
		if w.model.Rationed && before.Version == write.If {
			recent, err := w.quotas.admitWrite(w.Now(), write.Key, len(write.Value))
			if err != nil {
				return nil, err
			}
			w.quotas.written[write.Key] = recent
		}
	}
	versions, err := w.storage.PutAll(instant, writes)
	if err != nil {
		return nil, err
	}
	for i, write := range writes {
		after, err := w.storage.Data.Get(instant, write.Key)
		w.fail(err)
		write.Value = after.Value
		if write.Key.Store != names.CatalogStore {
			w.audit(d.Server, write, replaced[i])
		}
	}
	return versions, nil
}

// admit refuses a write that is past the model's limits.
func (m *Model) admit(w services.Write) error {
	if w.Edit != nil && !m.Traits.Edits {
		return fmt.Errorf("%w: this model takes only whole values", errors.ErrUnsupported)
	}
	over := func(what string, size, limit int) error {
		if limit == 0 || size <= limit {
			return nil
		}
		return fmt.Errorf("%w: %s is %d, over the limit of %d", services.ErrRefused, what, size, limit)
	}
	err := errors.Join(
		over("the key's length", len(w.Key.Name), m.Traits.KeyBytes),
		over("the store name's length", len(w.Key.Store), m.Traits.KeyBytes),
		over("the value's size", pack.Size(w.Value, m.Traits.SpacedValues), m.Traits.ValueBytes))
	if !m.Rationed {
		return err
	}
	return errors.Join(err,
		over("the number of user ids", len(w.UserIDs), robloxUserIDs),
		over("the attributes' size", len(w.Attributes), robloxAttributeBytes))
}

func (d dataStore) Delete(ctx context.Context, key services.Key, version services.Version) error {
	w := d.world
	return d.send(ctx, &call{op: Delete, key: key}, func() error {
		before, err := w.storage.Data.Get(instant, key)
		if err != nil {
			return err
		}
		err = w.storage.Data.Delete(instant, key, version)
		if err == nil {
			w.audit(d.Server, services.Write{Key: key}, before.Value)
		}
		return err
	})
}

func (d dataStore) List(ctx context.Context, l services.Listing) (services.Page, error) {
	return ask(ctx, d.Server, &call{op: List, about: l.Store}, func() (services.Page, error) {
		page, err := d.world.storage.Data.List(instant, l)
		if l.Values && d.world.model.Rationed {
			// Roblox lists names only, so each value is a read.
			d.count(Get, len(page.Items))
			d.budget.spent[services.DataRead] += len(page.Items)
		}
		return page, err
	})
}

func (d dataStore) Stores(ctx context.Context) ([]string, error) {
	return ask(ctx, d.Server, &call{op: List}, func() ([]string, error) {
		return d.world.storage.Data.Stores(instant)
	})
}

func (d dataStore) Revisions(
	ctx context.Context, key services.Key, below services.Version, limit int,
) ([]services.Revision, error) {
	return ask(ctx, d.Server, &call{op: ListRevisions, key: key}, func() ([]services.Revision, error) {
		return d.world.storage.History.Revisions(instant, key, below, limit)
	})
}

func (d dataStore) Revision(ctx context.Context, key services.Key, version services.Version) (services.Entry, error) {
	return ask(ctx, d.Server, &call{op: GetRevision, key: key}, func() (services.Entry, error) {
		return d.world.storage.History.Revision(instant, key, version)
	})
}

func (d dataStore) Purge(ctx context.Context, key services.Key) error {
	return d.send(ctx, &call{op: Purge, key: key}, func() error {
		return d.world.storage.History.Purge(instant, key)
	})
}
