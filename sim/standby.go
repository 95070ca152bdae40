package sim

import (
	"errors"
	"maps"
	"time"
)

// A model with Traits.EarlyReads is a primary database with a synchronous standby. The primary
// acknowledges a write only once the standby has it. If that wait is cut short, the caller gets an
// error, but the write is committed on the primary and reads show it. It becomes durable when the
// standby catches up, and is lost if the standby is promoted first.

var errUnreplicated = errors.New("injected fault: the standby did not confirm the write")

// standbyOutage is a time during which the standby receives nothing.
type standbyOutage struct {
	// restore puts each service back to the state that the standby has.
	restore []func()
}

// checkpointer is a service of package memory.
type checkpointer interface{ Checkpoint() (restore func()) }

// LoseStandby cuts the database off from its standby for d. Meanwhile every write to the database
// lands, can be read, and returns an error. Then the standby catches up and the writes are durable,
// unless [World.Failover] has undone them. It panics unless the model has Traits.EarlyReads.
func (w *World) LoseStandby(d time.Duration) {
	w.requireStandby()
	w.loseStandby(d, func() {
		w.Logf("the standby catches up")
		w.standbyOutage = nil
	})
}

// loseStandby starts an outage of the standby, or joins the current one. It calls end after d,
// unless that outage is over by then.
func (w *World) loseStandby(d time.Duration, end func()) {
	if w.standbyOutage == nil {
		w.Logf("FAULT: the standby is lost")
		w.standbyOutage = &standbyOutage{restore: w.checkpoint()}
	}
	outage := w.standbyOutage
	w.After(d, func() {
		if w.standbyOutage == outage {
			end()
		}
	})
}

// checkpoint copies all that the database holds.
func (w *World) checkpoint() (restore []func()) {
	restore = []func(){
		w.storage.Data.(checkpointer).Checkpoint(),
		w.storage.Ordered.(checkpointer).Checkpoint(),
	}
	if w.model.Traits.BeatsApart {
		return restore
	}
	owners := maps.Clone(w.lockOwners)
	return append(restore, w.storage.Beats.(checkpointer).Checkpoint(), func() { w.lockOwners = owners })
}

// Failover promotes the standby. That undoes every write since the standby was lost, those through
// [World.Direct] and [World.Plant] included, and ends every server's connection to the database.
// It panics unless the model has Traits.EarlyReads.
func (w *World) Failover() {
	w.requireStandby()
	w.Logf("FAULT: the database fails over")
	if w.standbyOutage != nil {
		for _, restore := range w.standbyOutage.restore {
			restore()
		}
		w.standbyOutage = nil
		w.auditFailover()
	}
	for _, s := range w.servers {
		s.disconnect()
	}
	if !w.model.Traits.BeatsApart {
		// Messages go through the database too, and a client that reconnects reports a gap in them.
		for _, sub := range w.subscriptions {
			sub.deliverSoon(nil)
		}
	}
}

func (w *World) requireStandby() {
	if !w.model.Traits.EarlyReads {
		panic("sim: this model has no standby; use one with Traits.EarlyReads, such as Postgres")
	}
}

// lacksStandby reports whether op writes to the database while its standby is lost.
func (w *World) lacksStandby(op Op) bool {
	writes := Put | Delete | Purge | SetScore | RemoveScore | Leave | Retire
	if !w.model.Traits.BeatsApart {
		writes |= Beat | Notify | Forget
	}
	return w.standbyOutage != nil && op&writes != 0
}
