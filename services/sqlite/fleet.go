package sqlite

import (
	"github.com/keepblox-go/keepblox/services/internal/beatstore"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/engine"
)

// checkPlace fails the transaction if servers keep their beats in another place.
func checkPlace(c *engine.Conn, ours beatstore.Place) {
	if row := c.Row("SELECT beats FROM fleet WHERE beats <> ? AND EXISTS (SELECT 1 FROM servers)", string(ours)); row != nil {
		c.Fail(&beatstore.MismatchError{Fleet: beatstore.Place(row.Text(0))})
	}
}

// admit comes before a beat. A server that is new to the list records its place.
func admit(c *engine.Conn, s server, ours beatstore.Place) {
	if checkPlace(c, ours); s.id == 0 {
		c.Exec("UPDATE fleet SET beats = ?", string(ours))
	}
}
