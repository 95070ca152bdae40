package shape_test

import (
	"testing"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/delta"
	"github.com/keepblox-go/keepblox/internal/shape"
	"github.com/keepblox-go/keepblox/wire"
)

// This plays a session as the profile actor does, with values that turn bad and good again.
func TestWhatASnapshotRecoversEqualsWhatASaveStores(t *testing.T) {
	type value = codec.Value[shape.Wide]
	c, err := codec.New(codec.Options[shape.Wide]{Template: new(shape.Wide)})
	if err != nil {
		t.Fatal(err)
	}
	shape.ForPlayers(t, func(t shape.Failer, p *shape.Player) {
		check := func(err error) {
			if err != nil {
				t.Fatalf("%v", err)
			}
		}
		live, spare := c.Live(value{Data: p.NewWide()}), value{}
		first, _ := live.Capture(spare)
		stored, err := c.EncodeLossy(first, wire.MaxData, nil)
		check(err)
		live.Good = stored.Good
		for range 5 {
			p.Play(live.Data)
			captured, _ := live.Capture(spare)
			edits, err := c.Edits(stored, captured, wire.MaxData, nil)
			check(err)
			recovered, err := delta.Apply(stored.Plain, edits.JSON)
			check(err)
			saved, err := c.EncodeLossy(captured, wire.MaxData, nil)
			check(err)
			shape.SameMeaning(t, "the snapshot", recovered, saved.Plain)
			_, err = c.Open(wire.Record{}.Created(recovered, 0, 0))
			check(err)

			if p.IntN(3) == 0 {
				spare, stored, live.Good = stored.Value, saved, saved.Good
			} else {
				spare, live.Good = captured, edits.Good
			}
		}
	})
}
