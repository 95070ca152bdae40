package nakama

import (
	"testing"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/bench/shapes"
)

// BenchmarkSharedDocument has 100 callers on one server update one document of 2 KB.
func BenchmarkSharedDocument(b *testing.B) {
	const callers = 100
	b.Run("near", func(b *testing.B) {
		var sides []*side
		if wanted(onPostgres) {
			sides = append(sides, &side{name: onPostgres, call: updater(b, newSite(b, 0).newDatabase(b))})
		}
		if wanted(onSQLite) {
			sides = append(sides, &side{name: onSQLite, call: updater(b, sqliteURL(b))})
		}
		compare(b, callers, sides)
	})
	b.Run("far", func(b *testing.B) {
		compare(b, callers, []*side{{name: onPostgres, call: updater(b, newSite(b, far).newDatabase(b))}})
	})
}

func updater(b *testing.B, url string) (update func(caller int)) {
	srv := must(keepblox.NewServer(open(b, url), keepblox.ServerOptions{}))
	guilds := must(keepblox.NewShared(srv, "Guilds", keepblox.SharedOptions[shapes.Mixed]{
		Template: *shapes.NewLists(2000),
	}))
	update = func(caller int) {
		check(guilds.Update(ctx, "owls", func(d *shapes.Mixed) error {
			d.Buy(caller)
			return nil
		}))
	}
	update(0)
	return update
}
