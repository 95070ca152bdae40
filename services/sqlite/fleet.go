package sqlite

import (
	"github.com/keepblox-go/keepblox/services/internal/beatstore"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/engine"
)

// checkPlace fails the transaction if servers keep their beats in another place.
func checkPlace(c *engine.Conn, ours beatstore.Place) {
	row := c.Row("SELECT beats FROM fleet WHERE beats <> ? AND EXISTS (SELECT 1 FROM pulses)", string(ours))
	if row != nil {
		c.Fail(&beatstore.MismatchError{Fleet: beatstore.Place(row.Text(0))})
	}
}

// admit checks the place before a beat is stored. For a server's first beat it also records ours as
// the place of the fleet's beats.
func admit(c *engine.Conn, s server, ours beatstore.Place) {
	checkPlace(c, ours)
	if s.id == 0 {
		c.Exec("UPDATE fleet SET beats = ?", string(ours))
	}
}
