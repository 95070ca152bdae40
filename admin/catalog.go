package admin

import (
	"context"

	"github.com/keepblox-go/keepblox/internal/catalog"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
)

// catalog copies what is recorded of a store. It fails if the destination has a store of another kind
// under that name. A type that the destination has recorded is its own game's, so it stays.
func (c copier) catalog(ctx context.Context, store string) error {
	entry, err := runOpFor(ctx, c.from.Client, func(op *ops.Op) (catalog.Entry, error) {
		return catalog.Read(op, store)
	})
	if err != nil {
		return err
	}
	return c.to.runOp(ctx, func(op *ops.Op) error {
		there, err := catalog.Read(op, store)
		for _, t := range entry.Types {
			if err == nil && (there.Kind != entry.Kind || there.Type(t.Version) == nil) {
				err = catalog.Record(op, store, entry.Kind, t, func(bool) {})
			}
		}
		return err
	})
}

// wholeCatalog copies what is recorded of every store. A store without keys has nothing else to show
// that it exists, and a transfer to a store that does not exist is refused.
func (c copier) wholeCatalog(ctx context.Context) error {
	return c.from.scan(ctx, services.Listing{Store: names.CatalogStore}, func(page services.Page) error {
		for _, item := range page.Items {
			if c.to.checkStore(item.Name) != nil {
				continue
			}
			if err := c.catalog(ctx, item.Name); err != nil {
				return fail("copy", services.Key{Store: item.Name}, err)
			}
		}
		return nil
	})
}
