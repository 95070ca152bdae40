package shape

import (
	"fmt"
	"reflect"
	"sync"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/keepblox-go/keepblox/internal/delta"
	"github.com/keepblox-go/keepblox/internal/testpb/legacypb"
	"github.com/keepblox-go/keepblox/internal/testpb/opaquepb"
	"github.com/keepblox-go/keepblox/internal/testpb/openpb"
)

// A new protobuf release that adds a field to its structs stays right, but is several times slower.
func TestMessagesWithoutExtensionsAreWalkedAsRecords(t *testing.T) {
	for typ, want := range map[reflect.Type]layout{
		reflect.TypeFor[openpb.Everything]():   record,
		reflect.TypeFor[opaquepb.Everything](): record,
		reflect.TypeFor[legacypb.Account]():    message,
	} {
		if got := nodeFor(typ).layout; got != want {
			t.Errorf("%v has layout %d, want %d", typ, got, want)
		}
	}
}

// squad holds messages with a lazy field in each way that has its own code.
type squad struct {
	Leader  opaquepb.Player
	Members []*opaquepb.Player
	Bench   []opaquepb.Player
	ByName  map[string]*opaquepb.Player
}

// receive fills a squad from the wire format, which leaves each player's equipped item undecoded.
func (s *squad) receive(item string) *squad {
	sent := opaquepb.Player_builder{Coins: 1}
	if item != "" {
		sent.Equipped = opaquepb.Item_builder{Name: item}.Build()
	}
	if s.Members == nil {
		s.Members, s.Bench = []*opaquepb.Player{{}}, make([]opaquepb.Player, 1)
		s.ByName = map[string]*opaquepb.Player{"ada": {}}
	}
	for _, p := range s.players() {
		if err := proto.Unmarshal(must(proto.Marshal(sent.Build())), p); err != nil {
			panic(err)
		}
	}
	return s
}

func (s *squad) players() []*opaquepb.Player {
	return []*opaquepb.Player{&s.Leader, s.Members[0], &s.Bench[0], s.ByName["ada"]}
}

func (s *squad) allHold(t *testing.T, item string) {
	t.Helper()
	for i, p := range s.players() {
		received := new(opaquepb.Player)
		if err := proto.Unmarshal(must(proto.Marshal(p)), received); err != nil {
			t.Fatal(err)
		}
		if got := received.GetEquipped().GetName(); got != item || p.GetEquipped().GetName() != item {
			t.Errorf("player %d holds %q and sends %q, want %q", i, p.GetEquipped().GetName(), got, item)
		}
	}
}

func TestFieldThatIsNotDecodedYetIsKept(t *testing.T) {
	plan := must(For[squad]())
	for _, before := range []string{"", "axe"} {
		for _, after := range []string{"", "axe", "bow"} {
			t.Run(fmt.Sprint(before, " to ", after), func(t *testing.T) {
				onBothPaths(t, func(t *testing.T) { checkLazyWalks(t, plan, before, after) })
			})
		}
	}
}

func checkLazyWalks(t *testing.T, plan *Plan[squad], before, after string) {
	live, copied, tracked := new(squad).receive(before), new(squad), new(squad)
	plan.Copy(copied, live)
	plan.Copy(tracked, live)
	copied.allHold(t, before)
	plan.Copy(copied, live.receive(after))
	copied.allHold(t, after)

	log, _, ok := plan.Track(tracked, live.receive(after), UnknownFields{}, delta.Log{}, 1<<20)
	if !ok || (log.JSON == nil) != (before == after) {
		t.Errorf("tracking gave %s, %v", log.JSON, ok)
	}
	tracked.allHold(t, after)

	saved := plan.Checkpoint(live.receive(before))
	defer saved.Release()
	live.receive(after)
	saved.Restore()
	live.allHold(t, before)

	fork := plan.Fork(live.receive(before))
	defer fork.Release()
	fork.Data.allHold(t, before)
	fork.Data.receive(after)
	fork.Freeze()
	fork.Commit()
	live.allHold(t, after)
}

// Marshaling writes to a message's caches. The race detector fails this test if a walk touches those.
func TestWalksLeaveAloneAMessageThatOthersMarshal(t *testing.T) {
	plan := must(For[openpb.Player]())
	onBothPaths(t, func(t *testing.T) {
		offer := &openpb.Item{Name: "axe"}
		live := &openpb.Player{Bag: []*openpb.Item{offer}}
		var sender sync.WaitGroup
		sender.Go(func() { must(proto.Marshal(offer)) })

		plan.Copy(new(openpb.Player), live)
		saved := plan.Checkpoint(live)
		live.Coins++
		saved.Restore()
		fork := plan.Fork(live)
		fork.Data.Coins += 2
		fork.Freeze()
		fork.Commit()
		sender.Wait()
		if live.Coins != 2 || live.Bag[0] != offer {
			t.Errorf("the player is %v", live)
		}
	})
}
