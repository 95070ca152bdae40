package sqlite

import (
	"context"
	"fmt"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/pages"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/engine"
)

// instant implements [services.Instant]. It runs the usual reads, inside one transaction.
type instant struct {
	engine.Instant
	dataStore
	orderedStore
}

// instants returns the function that opens an instant of the database at path.
func instants(db *engine.DB, path string) func(context.Context) (services.Instant, error) {
	return func(ctx context.Context) (services.Instant, error) {
		held, err := db.OpenInstant(ctx, path)
		if err != nil {
			return nil, fmt.Errorf("sqlite: %w", err)
		}
		return instant{held, dataStore{db: held.DB}, orderedStore{db: held.DB}}, nil
	}
}

func (i instant) Snapshot(ctx context.Context, server string, key services.Key) ([]byte, error) {
	found, err := engine.Read(ctx, i.DB.Reads, func(c *engine.Conn) []pages.Page {
		return readServer(c, server).pagesOf(c, key)
	})
	if err != nil {
		return nil, err
	}
	return pages.Find(found, key)
}
