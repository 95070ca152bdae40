package commits

import (
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/sim"
)

// takenByAnother is a record that some other server has claimed.
const takenByAnother = `{"Data":{"Coins":0},"MetaData":{"SessionLoadCount":2,"ActiveSession":[0,"other","guid"]},` +
	`"GlobalUpdates":[0,[]]}`

// undoneTakeover shows a takeover to a server's next read of ana, and then has a failover undo it.
func undoneTakeover(w *sim.World, reader string) *sim.Rule {
	takeOver := func() {
		w.LoseStandby(time.Minute)
		w.Plant(players, ana, takenByAnother)
		w.After(3*time.Second, w.Failover)
	}
	return w.Inject(
		sim.Fault{Server: reader, Op: sim.Get, Key: "Players/ana", Effect: sim.Watch, Then: takeOver, Times: 1},
	)
}

func TestSaveOutlastsATakeoverThatAFailoverUndoes(t *testing.T) {
	w := newWorld(t, sim.Postgres())
	a := w.Start("A")
	p := must(sim.Load(a, storeOn(a), ana))
	w.Plant(players, ana, w.Stored(players, ana).Raw) // a new version, so that the save conflicts and reads
	takeover := undoneTakeover(w, "A")
	setCoins(t, a, p, 5)
	check(t, a.Do(p.Save))
	if takeover.Fired() != 1 || p.Err() != nil {
		t.Errorf("after %d takeovers, the session's error is %v", takeover.Fired(), p.Err())
	}
}

func TestRescueOutlastsATakeoverThatAFailoverUndoes(t *testing.T) {
	w := newWorld(t, sim.Postgres())
	a := w.Start("A")
	setCoins(t, a, must(sim.Load(a, storeOn(a), ana)), 5)
	w.Run(time.Second) // a beat carries the play
	a.Crash()
	takeover := undoneTakeover(w, "B")
	b := w.Start("B")
	store := storeOn(b)
	w.Run(5 * time.Minute)
	if takeover.Fired() != 1 {
		t.Fatal("the rescuer did not read the key")
	}
	requireCoins(t, b, must(sim.Load(b, store, ana)), 5)
}
