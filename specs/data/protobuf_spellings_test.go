package data

import (
	"math"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/internal/testpb/olderpb"
	"github.com/keepblox-go/keepblox/internal/testpb/openpb"
	"github.com/keepblox-go/keepblox/sim"
)

func TestMigrationReadsTheQuotedNumbersThatProtojsonWrites(t *testing.T) {
	w := newWorld(t, sim.Database())
	w.plant(ana, `{"coins":"700","balance":"1.5","displayName":"007"}`)
	toCents := func(d keepblox.Fields) error {
		coins, _ := d.Int("coins")
		balance, _ := d.Float("balance")
		d["coins"], d["balance"] = coins*100, balance*100
		_, isNumber := d.Float("displayName")
		w.check(!isNumber, "007 passes for a number")
		return nil
	}
	d := *start(w, &options[pbPlayer]{Migrations: []keepblox.Migration{{Up: toCents}}}).load(ana).data()
	equal(w, "the coins", d.Coins, 70_000)
	equal(w, "the balance", d.Balance, 150)
}

func TestMessageLoadsRobloxSpellings(t *testing.T) {
	w := newWorld(t, sim.Roblox())
	w.plant(ana, `{"byInt32":[5,null,7],"aDouble":{"m":null,"t":"numeric","v":"inf"},`+
		`"someBytes":{"m":null,"t":"buffer","base64":"aGk="}}`)
	d := *start(w, new(options[*openpb.Everything])).load(ana).data()
	w.same(d.ByInt32, map[int32]int{1: 5, 3: 7})
	equal(w, "the double", d.ADouble, math.Inf(1))
	equal(w, "the bytes", string(d.SomeBytes), "hi")
}

func TestAnyOfAWellKnownTypeSurvivesABuildThatLacksTheType(t *testing.T) {
	w := newWorld(t, sim.Database())
	const url = `"@type":"type.googleapis.com/google.protobuf.Int64Value"`
	w.plant(ana, `{"any":{`+url+`,"@unknown":"CAU="}}`)
	w.plant(bob, `{"any":{`+url+`,"valeu":5}}`)
	s := start(w, new(options[*openpb.Everything]))

	var held wrapperspb.Int64Value
	w.ok((*s.load(ana).data()).Any.UnmarshalTo(&held))
	equal(w, "the value", held.Value, 5)
	w.refused(s.tryLoad(bob), keepblox.ErrSchema, "valeu")
}

func TestOneofMemberThatAnOlderBuildReplacedNeverComesBack(t *testing.T) {
	w := newWorld(t, sim.Database())
	w.plant(ana, `{"friendId":77}`)
	s := start(w, new(options[olderPlayer]))
	for _, change := range []func(d olderPlayer){
		func(d olderPlayer) { d.Companion = &olderpb.Player_PetName{PetName: "cat"} },
		func(d olderPlayer) { d.Companion = nil },
		func(d olderPlayer) { d.Level++ },
	} {
		s.load(ana).mutate(changing(change))
		s = s.restart()
	}
	w.newerBuildFinds(ana, &openpb.Player{Level: 1})
}

func TestOlderBuildsChoiceInAOneofFollowsARename(t *testing.T) {
	w := newWorld(t, sim.Database())
	w.plant(ana, `{"petName":"cat","firstInt64":77,"@chosen":["petName"]}`)
	rename := func(d keepblox.Fields) error {
		d.Rename("petName", "firstString")
		return nil
	}
	d := *start(w, &options[*openpb.Everything]{Migrations: []keepblox.Migration{{Up: rename}}}).load(ana).data()
	equal(w, "the choice", d.GetFirstString(), "cat")
}

func TestMergingMessagesMergesWhatAnOlderBuildLacks(t *testing.T) {
	w := newWorld(t, sim.Database())
	w.plant(ana, `{"seasonPoints":900,"titles":["king"],"motto":"old"}`)
	w.plant(bob, `{"coins":5,"seasonPoints":0,"titles":["fool"],"motto":"new"}`)
	s := start(w, new(options[olderPlayer]))
	other := *s.load(bob).data()
	s.load(ana).mutate(changing(func(d olderPlayer) { proto.Merge(d, other) }))
	s.end()
	w.newerBuildFinds(ana, w.player(`{"coins":5,"seasonPoints":900,"titles":["king","fool"],"motto":"new"}`))
}

func TestDecodeRefusesWhatTheBuildLacksInABodyFromTheWireFormat(t *testing.T) {
	for name, newer := range map[string]*openpb.Player{
		"a field":        {SeasonPoints: 500},
		"an enum number": {Rank: openpb.Rarity_RARITY_MYTHIC},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, sim.Database())
			w.plant(ana, `{}`)
			encoded, err := proto.Marshal(newer)
			w.ok(err)
			body := new(olderpb.Player)
			w.ok(proto.Unmarshal(encoded, body))

			var refusal error
			s := start(w, &options[olderPlayer]{OnMessage: func(_ *olderPlayer, m keepblox.Message) error {
				refusal = m.Decode(new(olderpb.Player))
				return refusal
			}})
			w.ok(s.send(ana, body))
			s.load(ana)
			w.within(5*time.Second, "Decode to refuse", func() bool { return refusal != nil })
		})
	}
}
