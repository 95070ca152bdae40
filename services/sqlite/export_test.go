package sqlite

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/engine"
)

// Tidy does the janitor's round as if it were now.
func Tidy(ctx context.Context, backend *services.Backend, now time.Time) error {
	b := backend.Beats.(*beats)
	return janitor{b.db, b.locks.folder}.tidy(ctx, now)
}

// LimitPages makes the database full at a size.
func LimitPages(ctx context.Context, backend *services.Backend, pages int) error {
	return backend.Beats.(*beats).db.Write(ctx, func(c *engine.Conn) {
		c.Exec(fmt.Sprint("PRAGMA max_page_count = ", pages))
	})
}

// Setting reads a pragma of the connection that writes.
func Setting(ctx context.Context, backend *services.Backend, name string) (value string, err error) {
	err = backend.Beats.(*beats).db.Write(ctx, func(c *engine.Conn) { value = fmt.Sprint(c.Row("PRAGMA " + name)[0]) })
	return value, err
}

// Schemas is the number of the newest schema.
var Schemas = len(migrations)

// Schema returns the statements that make an empty database of one schema.
func Schema(version int) string {
	return "BEGIN;" + strings.Join(migrations[:version], "") +
		fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT", applicationID, version)
}
