package specs

import (
	"fmt"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

// Servers beat at different moments. So after an outage of little over a beat, the holder may have been
// silent for two beats while the observer has been silent for less.
func TestShortSharedOutageKicksNoLivePlayer(t *testing.T) {
	for _, effect := range []sim.Effect{sim.Fail, sim.Hang} {
		for tenths := time.Duration(9); tenths < 18; tenths += 2 {
			t.Run(effect.String()+"/"+fmt.Sprint(int(tenths)), func(t *testing.T) {
				specOver(t, 1, func(w *world) {
					a := w.start("A")
					p := a.load(ana)
					w.Run(w.beat * 7 / 10)
					b := w.start("B")
					w.Run(w.beat*4 + w.beat/20)
					outage := w.Inject(sim.Fault{Op: sim.Everything, Effect: effect})
					w.Run(w.beat * tenths / 10)
					outage.Clear()
					w.is(b.try(ana, keepblox.IfFree()), keepblox.ErrInUse)
					p.set(1).save()
				}, database, postgres)
			})
		}
	}
}
