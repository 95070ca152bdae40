package importers

import (
	"context"
	"fmt"
	"strconv"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
)

// DataStore2 imports the newest save of its default method, OrderedBackups.
// Options.Store is the name that the game gave it, or the master key of Combine,
// and the old key is the player's user id. It has no lock, so every old server
// must be gone first.
func DataStore2(o Options) keepblox.Importer { return dataStore2(o, true, newestBackup) }

// DataStore2Standard is [DataStore2] for a game that chose the Standard method.
func DataStore2Standard(o Options) keepblox.Importer {
	fetch := func(ctx context.Context, from *services.Backend, key services.Key) (services.Entry, error) {
		return from.Data.Get(ctx, key)
	}
	return dataStore2(o, false, fetch)
}

func dataStore2(o Options, storePerPlayer bool, method fetchFunc) keepblox.Importer {
	fetch := func(ctx context.Context, from *services.Backend, key services.Key) (services.Entry, error) {
		if o.Scope != "" {
			return services.Entry{}, misuse("Options.Scope is set, but DataStore2 uses no scope")
		}
		// A wrong key would find nothing, and make every player a new one.
		if _, err := strconv.ParseInt(key.Name, 10, 64); err != nil {
			return services.Entry{}, misuse("the old key %.100q is not a user id; Options.Key must give one", key.Name)
		}
		return method(ctx, from, key)
	}
	return library{name: "DataStore2", fetch: fetch, storePerPlayer: storePerPlayer, unwrap: plain}.importer(o)
}

// newestBackup reads the stores "name/userId": the ordered one numbers the saves
// that the other holds.
func newestBackup(ctx context.Context, from *services.Backend, key services.Key) (services.Entry, error) {
	ranking := services.Ranking{Board: key.Store + "/" + key.Name, Limit: 1}
	for {
		page, err := from.Ordered.Rank(ctx, ranking)
		if err != nil || len(page.Scores) == 0 && page.Next == "" {
			return services.Entry{}, err
		}
		ranking.Cursor = page.Next
		if len(page.Scores) == 0 {
			continue
		}
		save := services.Key{Store: ranking.Board, Name: strconv.FormatInt(page.Scores[0].Value, 10)}
		entry, err := from.Data.Get(ctx, save)
		if err == nil && entry.Version == "" {
			err = fmt.Errorf("%w: the newest save, %q, is listed but missing", keepblox.ErrForeign, save)
		}
		return entry, err
	}
}
