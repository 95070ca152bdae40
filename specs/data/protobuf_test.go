package data

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/internal/testpb/legacypb"
	"github.com/keepblox-go/keepblox/internal/testpb/opaquepb"
	"github.com/keepblox-go/keepblox/internal/testpb/openpb"
	"github.com/keepblox-go/keepblox/sim"
)

// fullPlayer sets every field of Player, and is written as the library stores it.
const fullPlayer = `{"coins":9007199254740993,"displayName":"Ana","balance":2.5,"level":57,
	"bag":[{"id":"sword","count":1,"wear":0.5,"rarity":"RARITY_MYTHIC","enchantLevel":3},{"id":"bow","wear":2}],
	"equipped":{"id":"cap","enchantLevel":4},"counters":{"wins":3},"stash":{"left":{"id":"axe","enchantLevel":5}},
	"rank":"RARITY_MYTHIC","badges":["RARITY_COMMON","RARITY_MYTHIC","RARITY_RARE"],"friendId":77,"lives":0,
	"motto":"onward","avatar":"aGk=","lastSeen":"2026-01-02T03:04:05.500Z","seasonPoints":12,"titles":["bold"]}`

// message returns the message in a store's data, whether T is a message or a pointer to one.
func message[T any](d *T) proto.Message {
	if m, ok := any(d).(proto.Message); ok {
		return m
	}
	return any(*d).(proto.Message)
}

// parseLike reads JSON with protojson, into a new message of another's type.
func (w *world) parseLike(like proto.Message, text string) proto.Message {
	w.t.Helper()
	m := like.ProtoReflect().Type().New().Interface()
	w.ok(protojson.Unmarshal([]byte(text), m))
	return m
}

func (w *world) player(text string) *openpb.Player {
	w.t.Helper()
	return w.parseLike(&openpb.Player{}, text).(*openpb.Player)
}

func (w *world) sameMessage(got, want proto.Message) {
	w.t.Helper()
	w.check(proto.Equal(got, want), "the message is\n%v\nwant\n%v", got, want)
}

// holds requires a message to equal what protojson reads from the text.
func (w *world) holds(got proto.Message, text string) {
	w.t.Helper()
	w.sameMessage(got, w.parseLike(got, text))
}

// becoming returns a change that gives the data the content of the text, in either API.
func becoming[T any](w *world, text string) func(d *T) {
	w.t.Helper()
	content := w.parseLike(message(new(T)), text)
	return func(d *T) {
		proto.Reset(message(d))
		proto.Merge(message(d), content)
	}
}

// withTemplate returns options whose template has the content of the text.
func withTemplate[T any](w *world, text string) *options[T] {
	w.t.Helper()
	o := &options[T]{}
	template := w.parseLike(message(&o.Template), text)
	if pointer, ok := template.(T); ok {
		o.Template = pointer
	} else {
		proto.Merge(message(&o.Template), template)
	}
	return o
}

// pbPlayer is the type of the stores below, where the kind of message makes no difference.
type pbPlayer = *openpb.Player

// changing spares a callback the pointer to a pointer.
func changing[M proto.Message](change func(m M)) func(*M) {
	return func(d *M) { change(*d) }
}

func TestMessageIsStoredAsJSONThatProtojsonReads(t *testing.T) {
	t.Run("open", storesReadableJSON[openpb.Player])
	t.Run("open pointer", storesReadableJSON[*openpb.Player])
	t.Run("opaque", storesReadableJSON[opaquepb.Player])
	t.Run("opaque pointer", storesReadableJSON[*opaquepb.Player])
}

func storesReadableJSON[T any](t *testing.T) {
	bothEndings(t, func(w *world) {
		p := start(w, &options[T]{}).load(ana)
		w.check(message(p.data()).ProtoReflect().IsValid(), "a new player's message is nil")
		p.mutate(becoming[T](w, fullPlayer))
		got := message(p.reloaded())
		w.holds(got, fullPlayer)
		w.holds(got, w.stored())
		w.mentions(w.stored(), `"coins":9007199254740993`, `"displayName":"Ana"`, `"counters":{"wins":3}`,
			`"rank":"RARITY_MYTHIC"`, `"avatar":"aGk="`, `"lastSeen":"2026-01-02T03:04:05.500Z"`)
	})
}

func TestMessageIsStoredOnRobloxToo(t *testing.T) {
	w := newWorld(t, sim.Roblox())
	p := start(w, &options[pbPlayer]{}).load(ana)
	p.mutate(becoming[pbPlayer](w, fullPlayer))
	w.holds(*p.reloaded(), fullPlayer)
}

// everything sets every field of Everything that can be set at once, and its children set the other oneof members.
const everything = `{
	"aBool":true,"anInt32":-2147483648,"anInt64":"-9223372036854775808","aUint32":4294967295,
	"aUint64":"18446744073709551615","aSint32":-5,"aSint64":"9223372036854775807","aFixed32":7,
	"aFixed64":"9007199254740993","anSfixed32":-8,"anSfixed64":"-9007199254740993","aFloat":0.1,"aDouble":1e300,
	"aString":"a \"😀\"\u0000","someBytes":"AP/+","anEnum":"RARITY_RARE","anItem":{},

	"optionalBool":false,"optionalInt64":0,"optionalDouble":0,"optionalString":"","optionalBytes":"",
	"optionalEnum":"RARITY_UNSPECIFIED",

	"bools":[false,true],"int32s":[0,-1],"int64s":["9007199254740993",0],"uint32s":[1],
	"uint64s":["18446744073709551615"],"sint64s":[-1],"fixed64s":[2],"floats":[3.4028235e38,0],"doubles":[5e-324,2],
	"strings":["","a"],"blobs":["","aGk="],"enums":["RARITY_UNSPECIFIED",42],"items":[{},{"id":"axe"}],

	"byBool":{"false":"no","true":""},"byInt32":{"-1":0,"2":3},"byInt64":{"-9223372036854775808":1},
	"byUint32":{"1":1,"2":2},"byUint64":{"18446744073709551615":"18446744073709551615"},"bySint32":{"-3":0.1},
	"bySint64":{"-4":0.25},"byFixed32":{"5":"aGk="},"byFixed64":{"6":false},"bySfixed32":{"-7":"RARITY_COMMON"},
	"bySfixed64":{"-8":"x"},"byString":{"":{},"a/b~c":{"count":1}},

	"firstInt64":0,"secondChild":{"firstString":"","secondBool":false},
	"Other-Name":"renamed","child":{"firstBytes":"","secondDouble":0,"child":{"value":null}},
	"children":[{"firstItem":{},"secondEnum":"RARITY_UNSPECIFIED"},{"secondNull":null},{}],

	"timestamp":"0001-01-01T00:00:00Z","duration":"-1.000000001s","fieldMask":"displayName,equipped.enchantLevel",
	"empty":{},"any":{"@type":"type.googleapis.com/keepblox.test.open.Item","id":"axe","enchantLevel":2},
	"struct":{"null":null,"number":2,"list":[1.5,"a",true,{},[]]},"value":"NaN","listValue":[null,1],
	"boolValue":false,"int32Value":0,"int64Value":"9007199254740993","uint32Value":1,
	"uint64Value":"18446744073709551615","floatValue":0.1,"doubleValue":0,"stringValue":"","bytesValue":"aGk=",

	"timestamps":["9999-12-31T23:59:59.999999999Z","1970-01-01T00:00:00Z"],"durations":["0s"],"fieldMasks":["","a"],
	"empties":[{},{}],"anys":[{"@type":"type.googleapis.com/google.protobuf.Duration","value":"3s"},{}],
	"structs":[{},{"a":1}],"values":[null,0,"",false,{},[]],"listValues":[[],[[]]],"nullValues":[null],
	"int64Values":[0,"-9007199254740993"],"doubleValues":[0.5],

	"timestampMap":{"a":"2026-01-02T03:04:05Z"},"durationMap":{"a":"0.500s"},"fieldMaskMap":{"a":"coins"},
	"emptyMap":{"a":{}},"anyMap":{"a":{"@type":"type.googleapis.com/google.protobuf.Int64Value","value":"5"}},
	"structMap":{"a":{"b":null}},"valueMap":{"a":null,"b":1},"listValueMap":{"a":[]},"nullValueMap":{"a":null},
	"uint64ValueMap":{"a":"18446744073709551615"},"stringValueMap":{"a":""}}`

func TestEveryKindOfProtobufFieldSurvives(t *testing.T) {
	t.Run("open", keepsEveryKindOfField[*openpb.Everything])
	t.Run("opaque", keepsEveryKindOfField[*opaquepb.Everything])
}

func keepsEveryKindOfField[M proto.Message](t *testing.T) {
	t.Run("set", func(t *testing.T) {
		bothEndings(t, func(w *world) {
			p := start(w, &options[M]{}).load(ana)
			p.mutate(becoming[M](w, everything))
			w.holds(*p.data(), everything)
			got := *p.reloaded()
			w.holds(got, everything)
			w.holds(got, w.stored())
			w.mentions(w.stored(), `"Other-Name":"renamed"`, `"aUint64":18446744073709551615`)
		})
	})
	t.Run("cleared", func(t *testing.T) {
		bothEndings(t, func(w *world) {
			w.plant(ana, everything)
			p := start(w, &options[M]{}).load(ana)
			p.mutate(becoming[M](w, `{}`))
			w.holds(*p.reloaded(), `{}`)
		})
	})
	t.Run("rolled back", func(t *testing.T) {
		everyCall(t, []call{update, tradeAsFirst}, &options[M]{}, everything, func(w *world, c *caller[M]) {
			w.refused(c.try(failing(becoming[M](w, `{"firstString":"x","children":[{}]}`))), errGame)
			w.holds(*c.data(), everything)
			w.holds(*c.reloaded(), everything)
		})
	})
}

func TestMessageLoadsFromProtoNamesAndQuotedNumbers(t *testing.T) {
	const stored = `{"coins":"9007199254740993","display_name":"Ana","level":"57","balance":"2.5","rank":2,
		"bag":[{"enchant_level":3}],"counters":{"wins":"3"},"friend_id":"77"}`
	bothEndings(t, func(w *world) {
		w.plant(ana, stored)
		p := start(w, &options[pbPlayer]{}).load(ana)
		want := w.player(stored)
		w.sameMessage(*p.data(), want)

		// The old spelling must not stay behind, and bring the old name back.
		p.mutate(changing(func(d pbPlayer) { d.DisplayName = "" }))
		want.DisplayName = ""
		w.sameMessage(*p.reloaded(), want)
		w.holds(want, w.stored())
	})
}

func TestEveryCallChangesAMessageOrLeavesItWhole(t *testing.T) {
	t.Run("open", changesOrLeavesWhole[openpb.Player])
	t.Run("open pointer", changesOrLeavesWhole[*openpb.Player])
	t.Run("opaque", changesOrLeavesWhole[opaquepb.Player])
	t.Run("opaque pointer", changesOrLeavesWhole[*opaquepb.Player])
}

func changesOrLeavesWhole[T any](t *testing.T) {
	const gains = `{"level":58,"bag":[{"id":"dart"}],"equipped":{"wear":1},"counters":{"wins":4},"mount":{"id":"ox"}}`
	everyCall(t, allCalls, &options[T]{}, fullPlayer, func(w *world, c *caller[T]) {
		want := w.parseLike(message(new(T)), fullPlayer)
		gained := w.parseLike(want, gains)
		gain := func(d *T) { proto.Merge(message(d), gained) }

		w.refused(c.try(failing(gain)), errGame)
		w.sameMessage(message(c.data()), want)

		c.apply(gain)
		proto.Merge(want, gained)
		w.sameMessage(message(c.data()), want)
		w.sameMessage(message(c.reloaded()), want)
	})
}

func TestDataSharesNothingWithAMessage(t *testing.T) {
	w := newWorld(t, sim.Database())
	w.plant(ana, fullPlayer)
	p := start(w, &options[pbPlayer]{}).load(ana)
	copied := *p.data()
	w.sameMessage(copied, *p.data())
	copied.Bag[0].Count++
	copied.Equipped.Count++
	copied.Stash["left"].Count++
	copied.Counters["wins"]++
	copied.Companion.(*openpb.Player_FriendId).FriendId++
	copied.Badges[0]++
	copied.Avatar[0]++
	copied.LastSeen.Seconds++
	*copied.Lives++
	w.holds(*p.data(), fullPlayer)
}

func TestLazyFieldThatWasNeverReadIsStored(t *testing.T) {
	bothEndings(t, func(w *world) {
		binary, err := proto.Marshal(w.player(fullPlayer))
		w.ok(err)
		p := start(w, &options[*opaquepb.Player]{}).load(ana)
		p.mutate(func(d **opaquepb.Player) { err = proto.Unmarshal(binary, *d) })
		w.ok(err)
		w.holds(*p.reloaded(), fullPlayer)
	})
}

func TestMessagesAreStoredAsFieldsListItemsMapValuesAndInAnAny(t *testing.T) {
	type collector struct {
		Value   openpb.Item
		Pointer *opaquepb.Item
		Absent  *openpb.Item
		List    []*openpb.Item
		Map     map[string]*opaquepb.Item
		Seen    *timestamppb.Timestamp
		Any     any
	}
	collect := func(d *collector) {
		d.Value.EnchantLevel++
		d.Pointer = opaquepb.Item_builder{Id: "bow"}.Build()
		d.List = append(d.List, &openpb.Item{Rarity: openpb.Rarity_RARITY_RARE})
		d.Map = map[string]*opaquepb.Item{"left": opaquepb.Item_builder{Count: 2}.Build()}
		d.Seen = &timestamppb.Timestamp{Seconds: 60}
		d.Any = &openpb.Gift{Coins: 1<<53 + 1, SenderNote: "enjoy"}
	}
	everyCall(t, allCalls, &options[collector]{}, `{}`, func(w *world, c *caller[collector]) {
		w.refused(c.try(failing(collect)), errGame)
		c.apply(collect)

		got := c.reloaded()
		w.holds(&got.Value, `{"enchantLevel":1}`)
		w.holds(got.Pointer, `{"id":"bow"}`)
		w.check(got.Absent == nil, "a nil message loads as %v", got.Absent)
		equal(w, "the list's length", len(got.List), 1)
		w.holds(got.List[0], `{"rarity":"RARITY_RARE"}`)
		w.holds(got.Map["left"], `{"count":2}`)
		w.holds(got.Seen, `"1970-01-01T00:01:00Z"`)
		gift, isMap := got.Any.(map[string]any)
		w.check(isMap, "a message in an any loads as %T", got.Any)
		equal[any](w, "the gift's coins", gift["coins"], int64(1<<53+1))
		equal[any](w, "the gift's note", gift["senderNote"], "enjoy")
	})
}

// wrappedPlayer stores a message through protojson, as a game would with a library that knew no protobuf.
type wrappedPlayer struct{ player *openpb.Player }

func (p wrappedPlayer) MarshalJSON() ([]byte, error) { return protojson.Marshal(p.player) }

func (p *wrappedPlayer) UnmarshalJSON(text []byte) error {
	p.player = &openpb.Player{}
	return protojson.Unmarshal(text, p.player)
}

func TestMessageBehindAMarshalerStaysUsableAfterCopiesAndRollbacks(t *testing.T) {
	type profile struct {
		Settings *structpb.Struct
		Wrapped  wrappedPlayer
	}
	const stored = `{"Settings":{"music":true},"Wrapped":{"coins":"1"}}`
	play := func(d *profile) {
		changed := map[string]*structpb.Value{"fov": structpb.NewNumberValue(90)}
		proto.Merge(d.Settings, &structpb.Struct{Fields: changed})
		proto.Merge(d.Wrapped.player, &openpb.Player{Titles: []string{"bold"}})
	}
	everyCall(t, allCalls, &options[profile]{}, stored, func(w *world, c *caller[profile]) {
		// A copy that followed a message's private pointers would have descriptors of its own.
		first, second := c.data(), c.data()
		w.check(proto.Equal(first.Settings, second.Settings), "two copies of a Struct differ")
		w.check(proto.Equal(first.Wrapped.player, second.Wrapped.player), "two copies of a wrapped message differ")

		w.refused(c.try(failing(play)), errGame)
		c.apply(play)
		got := c.reloaded()
		w.holds(got.Settings, `{"music":true,"fov":90}`)
		w.holds(got.Wrapped.player, `{"coins":1,"titles":["bold"]}`)
	})
}

func TestTemplateFillsOnlyTheFieldsOfAMessageThatAreAbsent(t *testing.T) {
	t.Run("open", fillsOnlyAbsentFields[openpb.Player])
	t.Run("opaque pointer", fillsOnlyAbsentFields[*opaquepb.Player])
}

func fillsOnlyAbsentFields[T any](t *testing.T) {
	const template = `{"coins":100,"displayName":"new","rank":"RARITY_COMMON","lives":3,"petName":"cat",
		"avatar":"aGk=","equipped":{"id":"stick","count":1},"bag":[{"id":"bread","count":2}],"counters":{"days":1}}`
	t.Run("new player", func(t *testing.T) {
		w := newWorld(t, sim.Database())
		w.holds(message(start(w, withTemplate[T](w, template)).load(ana).data()), template)
	})
	t.Run("absent", func(t *testing.T) {
		w := newWorld(t, sim.Database())
		w.plant(ana, `{"coins":0,"friendId":7,"equipped":{"id":"cap"},"bag":[{"id":"axe"}],"counters":{"wins":3}}`)
		got := message(start(w, withTemplate[T](w, template)).load(ana).data())
		w.holds(got, `{"displayName":"new","rank":"RARITY_COMMON","lives":3,"friendId":7,"avatar":"aGk=",
			"equipped":{"id":"cap","count":1},"bag":[{"id":"axe"}],"counters":{"wins":3}}`)
	})
	for name, played := range map[string]string{
		"cleared":         `{}`,
		"brought to zero": `{"lives":0,"petName":"","equipped":{},"bag":[{}]}`,
		"another member":  `{"mount":{}}`,
	} {
		t.Run(name, func(t *testing.T) {
			bothEndings(t, func(w *world) {
				p := start(w, withTemplate[T](w, template)).load(ana)
				p.mutate(becoming[T](w, played))
				w.holds(message(p.reloaded()), played)
			})
		})
	}
}

func TestMigrationsApplyToAMessage(t *testing.T) {
	const stored = `{"gold":9007199254740993,"bag":[{"kind":"axe"}]}`
	o := &options[pbPlayer]{Migrations: []keepblox.Migration{
		{Up: renaming("gold", "coins")},
		{Up: inEach("bag", "kind", "name")},
	}}
	everyCall(t, allCalls, o, stored, func(w *world, c *caller[pbPlayer]) {
		c.apply(changing(func(d pbPlayer) { d.Coins++ }))
		w.holds(*c.reloaded(), `{"coins":9007199254740994,"bag":[{"name":"axe"}]}`)
	})
	t.Run("Migrate", func(t *testing.T) {
		w := newWorld(t, sim.Database())
		got, err := keepblox.Migrate(*o, []byte(stored), 0)
		w.ok(err)
		w.holds(got, `{"coins":9007199254740993,"bag":[{"name":"axe"}]}`)

		misspelt := options[pbPlayer]{Migrations: []keepblox.Migration{{Up: renaming("gold", "cions")}}}
		_, err = keepblox.Migrate(misspelt, []byte(`{"gold":1}`), 0)
		w.refused(err, keepblox.ErrMigration, "cions")
	})
}

func TestMessageIsStoredInItsOlderFormUnderWriteVersion(t *testing.T) {
	bothEndings(t, func(w *world) {
		w.plant(ana, `{"gold":5}`)
		p := start(w, &options[pbPlayer]{
			Migrations:   []keepblox.Migration{{Up: renaming("gold", "coins"), Down: renaming("coins", "gold")}},
			WriteVersion: new(0),
		}).load(ana)
		p.mutate(changing(func(d pbPlayer) { d.Coins++ }))
		w.holds(*p.reloaded(), `{"coins":6}`)
		w.mentions(w.stored(), `"gold":6`)
	})
}

func TestOperatorPatchesAMessage(t *testing.T) {
	bothEndings(t, func(w *world) {
		w.plant(ana, fullPlayer)
		p := start(w, &options[pbPlayer]{}).load(ana)
		w.refused(w.patch(`[{"op":"add","path":"/cions","value":1}]`), admin.ErrRefused)
		w.refused(w.patch(`[{"op":"replace","path":"/level","value":3000000000}]`), admin.ErrRefused)
		w.ok(w.patch(`[{"op":"test","path":"/coins","value":9007199254740993},
			{"op":"replace","path":"/coins","value":5},
			{"op":"replace","path":"/rank","value":"RARITY_RARE"},
			{"op":"remove","path":"/bag/0"}]`))
		p.mutate(changing(func(d pbPlayer) { d.Coins++ }))

		want := w.player(fullPlayer)
		want.Coins = 6
		want.Rank = openpb.Rarity_RARITY_RARE
		want.Bag = want.Bag[1:]
		w.sameMessage(*p.reloaded(), want)
	})
}

func TestBadValueInAMessageKeepsItsLastGoodValueOrRefusesItsCall(t *testing.T) {
	for _, bad := range []struct {
		name, path string
		spoil      func(d pbPlayer)
	}{
		{"NaN", "Data.balance", func(d pbPlayer) { d.Balance = math.NaN() }},
		{"infinity in a list item", "Data.bag[1].wear", func(d pbPlayer) { d.Bag[1].Wear = math.Inf(1) }},
		{"time out of range", "Data.lastSeen", func(d pbPlayer) { d.LastSeen = timestamppb.New(farFuture) }},
		{"negative nanoseconds", "Data.lastSeen", func(d pbPlayer) { d.LastSeen.Nanos = -1 }},
	} {
		t.Run(bad.name, func(t *testing.T) {
			everyCall(t, durableCalls, &options[pbPlayer]{}, fullPlayer, func(w *world, c *caller[pbPlayer]) {
				w.refused(c.try(succeeding(changing(bad.spoil))), keepblox.ErrSchema, bad.path)
				w.holds(*c.reloaded(), fullPlayer)
			})
			t.Run("Mutate", func(t *testing.T) {
				bothEndings(t, func(w *world) {
					w.plant(ana, fullPlayer)
					p := start(w, &options[pbPlayer]{}).load(ana)
					p.mutate(changing(bad.spoil))
					p.mutate(changing(func(d pbPlayer) { d.Level++ }))
					want := w.player(fullPlayer)
					want.Level++
					w.sameMessage(*p.reloaded(), want)
					p.s.reportedOnce(bad.path)
				})
			})
		})
	}
}

func TestLastGoodValueFollowsAMessageInAList(t *testing.T) {
	bothEndings(t, func(w *world) {
		w.plant(ana, `{"bag":[{"id":"axe","wear":1},{"id":"bow","wear":2}]}`)
		p := start(w, &options[pbPlayer]{}).load(ana)
		p.mutate(changing(func(d pbPlayer) {
			d.Bag[0].Wear = math.NaN()
			d.Bag[0].Count = 9
			slices.Reverse(d.Bag)
		}))
		w.holds(*p.reloaded(), `{"bag":[{"id":"bow","wear":2},{"id":"axe","wear":1,"count":9}]}`)
	})
}

func TestMessageThatContainsItselfIsABadValue(t *testing.T) {
	type tree = *openpb.Everything
	loop := changing(func(d tree) { d.Child.Child = d.Child })
	const stored = `{"anInt32":1,"child":{"anInt32":2}}`
	everyCall(t, durableCalls, &options[tree]{}, stored, func(w *world, c *caller[tree]) {
		w.refused(c.try(succeeding(loop)), keepblox.ErrSchema, "Data.child.child")
		w.holds(*c.reloaded(), stored)
	})
	t.Run("older than the call", func(t *testing.T) {
		everyCall(t, sessionCalls, &options[tree]{}, stored, func(w *world, c *caller[tree]) {
			c.p.mutate(loop)
			c.apply(changing(func(d tree) { d.AnInt32 = 3 }))
			w.holds(*c.reloaded(), `{"anInt32":3,"child":{"anInt32":2}}`)
			c.s.reportedOnce("Data.child.child")
		})
	})
}

func TestBadUTF8InAMessageIsOnlyRepaired(t *testing.T) {
	everyCall(t, allCalls, &options[pbPlayer]{}, `{}`, func(w *world, c *caller[pbPlayer]) {
		c.apply(changing(func(d pbPlayer) {
			d.DisplayName = "An\xff"
			d.Titles = []string{"\xffbold"}
		}))
		w.holds(*c.reloaded(), `{"displayName":"An\ufffd","titles":["\ufffdbold"]}`)
	})
}

func TestSnapshotOfOneChangedFieldOfAMessageIsSmall(t *testing.T) {
	t.Run("open", snapshotsStaySmall[*openpb.Player])
	t.Run("opaque", snapshotsStaySmall[*opaquepb.Player])
}

func snapshotsStaySmall[M proto.Message](t *testing.T) {
	// player is about 30 KB, with names that do not compress.
	player := func(coins, middleCount int) string {
		items := make([]string, 500)
		for i := range items {
			count := 1
			if i == len(items)/2 {
				count = middleCount
			}
			items[i] = fmt.Sprintf(`{"id":"item-%d","name":"%x","count":%d}`, i, uint64(i)*0x9e3779b97f4a7c15, count)
		}
		return fmt.Sprintf(`{"coins":%d,"bag":[%s]}`, coins, strings.Join(items, ","))
	}
	for name, played := range map[string]string{"at the root": player(2, 1), "in a list item": player(1, 2)} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, sim.Database())
			w.crashes = true
			p := start(w, &options[M]{}).load(ana)
			p.mutate(becoming[M](w, player(1, 1)))
			p.save()
			p.mutate(becoming[M](w, played))
			w.awaitBeat()

			snapshots, err := w.Direct().Beats.Snapshots(t.Context(), p.s.KeepBlox().ID())
			w.ok(err)
			equal(w, "the number of snapshots", len(snapshots), 1)
			size := len(snapshots[0].Body)
			w.check(size < 300, "the snapshot takes %d bytes", size)
			w.holds(*p.reloaded(), played)
		})
	}
}

// takingGifts is a store whose mail is a Gift.
func takingGifts() *options[pbPlayer] {
	return &options[pbPlayer]{OnMessage: func(d *pbPlayer, m keepblox.Message) error {
		var gift openpb.Gift
		if err := m.Decode(&gift); err != nil {
			return err
		}
		proto.Merge(*d, &openpb.Player{Coins: gift.GetCoins(), Bag: gift.GetItems(), Rank: gift.GetWrapping()})
		return nil
	}}
}

func TestMessageIsAMailBody(t *testing.T) {
	const (
		gift     = `{"coins":9007199254740993,"items":[{"id":"owl","enchantLevel":2}],"wrapping":"RARITY_RARE"}`
		received = `{"coins":9007199254740993,"bag":[{"id":"owl","enchantLevel":2}],"rank":"RARITY_RARE"}`
	)
	for name, kind := range map[string]proto.Message{"open": &openpb.Gift{}, "opaque": &opaquepb.Gift{}} {
		t.Run(name, func(t *testing.T) {
			bothEndings(t, func(w *world) {
				body := w.parseLike(kind, gift)
				s := start(w, takingGifts())
				sender := s.load(ana)
				w.ok(s.send(bob, body))
				w.ok(s.Do(func(ctx context.Context) error {
					return sender.Transfer(ctx, func(_ *pbPlayer, out keepblox.Outbox) error {
						out.Send(s.store, carl, body)
						return nil
					})
				}))
				w.awaitBeat() // for the delivery
				next := s.restart()
				w.holds(*next.load(bob).data(), received)
				w.holds(*next.load(carl).data(), received)
			})
		})
	}
}

func TestMessageWithABadValueIsNotSent(t *testing.T) {
	w := newWorld(t, sim.Database())
	err := start(w, takingGifts()).send(ana, &openpb.Gift{Items: []*openpb.Item{{Wear: math.NaN()}}})
	w.refused(err, keepblox.ErrSchema, "items[0].wear")
	equal(w, "the recipient's record", w.Stored(players, ana).Raw, "")
}

func TestDecodeRefusesWhatAMessageLacksSoTheMailWaits(t *testing.T) {
	for _, c := range []struct {
		name, unknown string
		body          map[string]any
	}{
		{"field", "gems", map[string]any{"coins": 5, "gems": 1}},
		{"field of an item", "curse", map[string]any{"coins": 5, "items": []any{map[string]any{"curse": 1}}}},
		{"enum name", "RARITY_COSMIC", map[string]any{"coins": 5, "wrapping": "RARITY_COSMIC"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			bothEndings(t, func(w *world) {
				s := start(w, takingGifts())
				w.ok(s.send(ana, c.body))
				w.holds(*s.load(ana).data(), `{}`)
				w.Run(0)
				w.mentions(fmt.Sprint(errors.Join(s.Errors()...)), c.unknown)
				s.end()

				var waiting string
				start(w, &options[pbPlayer]{OnMessage: func(_ *pbPlayer, m keepblox.Message) error {
					waiting = string(m.JSON())
					return nil
				}}).load(ana)
				w.mentions(waiting, c.unknown)
			})
		})
	}
}

func TestProto2MessageKeepsItsPresenceGroupsAndExtensions(t *testing.T) {
	type account = *legacypb.Account
	const played = `{"name":"Ana","coins":0,"allies":["FACTION_RED"],"home":{"x":0,"y":-2},
		"[keepblox.test.legacy.karma]":"9007199254740993","[keepblox.test.legacy.nicknames]":["an"]}`
	o := &options[account]{Template: &legacypb.Account{Name: new("new")}}
	everyCall(t, allCalls, o, `{"name":"An"}`, func(w *world, c *caller[account]) {
		c.apply(becoming[account](w, played))
		w.refused(c.try(failing(changing(func(d account) {
			proto.SetExtension(d, legacypb.E_Karma, int64(1))
			d.Home.X = new(int32(5))
		}))), errGame)
		w.holds(*c.data(), played)

		// Equal messages have the same fields set, so the defaults of greeting and faction were not written.
		got := *c.reloaded()
		w.holds(got, played)
		w.holds(got, w.stored())
	})
}

// The tests above show nothing about a field that their JSON leaves out.
func TestSampleMessagesSetEveryField(t *testing.T) {
	w := newWorld(t, sim.Database())
	for _, sample := range []proto.Message{w.player(fullPlayer), w.parseLike(&openpb.Everything{}, everything)} {
		fields := sample.ProtoReflect().Descriptor().Fields()
		for i := range fields.Len() {
			w.check(isSet(sample.ProtoReflect(), fields.Get(i)), "%s is not set", fields.Get(i).FullName())
		}
	}
}

func isSet(m protoreflect.Message, field protoreflect.FieldDescriptor) bool {
	if oneof := field.ContainingOneof(); oneof != nil {
		return m.WhichOneof(oneof) != nil
	}
	onlyValueIsZero := field.Enum() != nil && field.Enum().Values().Len() == 1 && !field.IsList()
	return m.Has(field) || onlyValueIsZero
}
