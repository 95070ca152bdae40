package frozen

import (
	_ "embed"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/internal/testpb/openpb"
)

// storedMessage is the first stored form of a protobuf message, as a build that
// lacks some of its fields writes it. It has both of the library's own members.
//
//go:embed testdata/protobuf1.json
var storedMessage []byte

func TestFirstFormOfAProtobufMessageStillOpens(t *testing.T) {
	want := &openpb.Player{
		Coins: 1<<53 + 1, DisplayName: "Ada", Balance: 0.5,
		Bag:      []*openpb.Item{{Id: "a", Rarity: openpb.Rarity_RARITY_MYTHIC, EnchantLevel: 7}, {}},
		Counters: map[string]int64{"finds": -1}, Rank: 7, Badges: []openpb.Rarity{openpb.Rarity_RARITY_RARE},
		Companion: &openpb.Player_PetName{PetName: "rex"}, Lives: new(int32(0)), Motto: new("onward"),
		Avatar: []byte("hi"), LastSeen: timestamppb.New(time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)),
	}
	template := &openpb.Player{Level: 1, Equipped: &openpb.Item{Id: "stick"}}
	got, err := keepblox.Migrate(keepblox.StoreOptions[*openpb.Player]{Template: template}, storedMessage, 0)
	if err != nil || !proto.Equal(got, want) {
		t.Errorf("got %v (%v), want %v", got, err, want)
	}
}
