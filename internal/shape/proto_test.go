package shape

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"github.com/keepblox-go/keepblox/internal/testpb/legacypb"
	"github.com/keepblox-go/keepblox/internal/testpb/olderpb"
	"github.com/keepblox-go/keepblox/internal/testpb/opaquepb"
	"github.com/keepblox-go/keepblox/internal/testpb/openpb"
)

func TestProtojsonAndThePlanReadEachOther(t *testing.T) {
	forPlayers(t, func(t failer, p *player) {
		p.bad = false
		protojsonProperty(t, p, new(openpb.Everything), new(openpb.Everything))
		protojsonProperty(t, p, new(opaquepb.Everything), new(opaquepb.Everything))
		protojsonProperty(t, p, new(legacypb.Account), new(legacypb.Account))
	})
}

func protojsonProperty[M proto.Message](t failer, p *player, m, template M) {
	plan := must(For[M]())
	for range 4 {
		p.fillMessage(m.ProtoReflect(), 0)
		p.fillMessage(template.ProtoReflect(), 0)
	}
	ours := must(must(plan.Encode(&m, UnknownFields{}, nil)).Exact())
	theirs := m.ProtoReflect().New().Interface()
	err := (protojson.UnmarshalOptions{AllowPartial: true}).Unmarshal(ours, theirs)
	if err != nil || !proto.Equal(theirs, m) {
		t.Fatalf("protojson read %s\nas %v (%v)\nwant %v", ours, theirs, err, m)
	}
	// Whatever the template holds, it refills nothing that was saved.
	if got, _, err := load(plan, ours, &template); err != nil || !proto.Equal(*got, m) {
		t.Fatalf("%s\nloaded as %v (%v)\nwant %v", ours, got, err, m)
	}
	options := protojson.MarshalOptions{
		AllowPartial: true, UseProtoNames: p.IntN(2) == 0, UseEnumNumbers: p.IntN(2) == 0,
	}
	text := must(options.Marshal(m))
	if got, _, err := load(plan, text, nil); err != nil || !proto.Equal(*got, m) {
		t.Fatalf("%s\nloaded as %v (%v)\nwant %v", text, got, err, m)
	}
}

// through loads text into a message of type M, changes it, and returns what is then stored.
func through[M proto.Message](t *testing.T, text string, change func(M)) string {
	t.Helper()
	plan := must(For[M]())
	m, _, err := load(plan, []byte(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	change(*m)
	clone := proto.CloneOf(*m)
	return string(must(save(plan, &clone, UnknownFields{}, nil)).JSON)
}

func wantParts(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%s lacks %s", got, part)
		}
	}
}

func TestOlderBuildsChoiceInAOneofWinsOverTheMemberThatItKept(t *testing.T) {
	text := through(t, `{"friendId":7}`, func(*olderpb.Player) {})
	wantParts(t, through(t, text, func(*openpb.Player) {}), `"friendId":7`)
	for _, name := range []string{"rex", "tom"} {
		text = through(t, text, func(p *olderpb.Player) { p.Companion = &olderpb.Player_PetName{PetName: name} })
	}
	got := through(t, text, func(*openpb.Player) {})
	wantParts(t, got, `"petName":"tom"`, `"friendId":null`)
	if strings.Contains(got, "@") {
		t.Errorf("the newer build stored %s", got)
	}
}

func TestAnyOfATypeThatThisBuildLacksSurvives(t *testing.T) {
	const held = `{"@type":"type.googleapis.com/game.Future","level":[3]}`
	wantParts(t, through(t, `{"any":`+held+`}`, func(*openpb.Everything) {}), held)

	binary := &anypb.Any{TypeUrl: "type.googleapis.com/game.Future", Value: []byte{8, 1}}
	text := through(t, `{}`, func(m *openpb.Everything) { m.Any = binary })
	through(t, text, func(m *openpb.Everything) {
		if !proto.Equal(m.GetAny(), binary) {
			t.Errorf("got %v", m.GetAny())
		}
	})
}

func TestClientCannotWriteMembersThroughUnknownFields(t *testing.T) {
	forged := protowire.AppendBytes(make([]byte, signatureBytes), []byte(`"motto":"forged",`))
	unknown := protowire.AppendBytes(protowire.AppendTag(nil, keptNumber, protowire.BytesType), forged)
	text := through(t, `{}`, func(p *olderpb.Player) { p.ProtoReflect().SetUnknown(unknown) })
	wantParts(t, through(t, text, func(*openpb.Player) {}), `"motto":null`)
}

func TestMessageThatDoesNotFitNamesItsPath(t *testing.T) {
	plan := must(For[openpb.Everything]())
	for _, c := range [][3]string{
		{`{"anInt32":2147483648}`, "Data.anInt32", "does not fit int32"},
		{`{"aUint64":"-1"}`, "Data.aUint64", "does not fit"},
		{`{"anInt64":" 1"}`, "Data.anInt64", "does not fit"},
		{`{"aDouble":9007199254740993}`, "Data.aDouble", "does not fit"},
		{`{"aString":5}`, "Data.aString", "a number is stored where the type has string"},
		{`{"someBytes":"!"}`, "Data.someBytes", "base64"},
		{`{"anEnum":"rarity_rare"}`, "Data.anEnum", "has no value"},
		{`{"items":[{},null]}`, "Data.items[1]", "null is stored"},
		{`{"items":{"a":1}}`, "Data.items", "an object is stored where the type has a list"},
		{`{"byBool":{"yes":""}}`, "Data.byBool.yes", "key does not fit"},
		{`{"byInt32":{"1":1,"01":2}}`, "Data.byInt32.01", "two stored keys"},
		{`{"firstInt64":1,"firstString":"a"}`, "Data", `both "firstInt64" and "firstString"`},
		{`{"timestamp":"noon"}`, "Data.timestamp", "google.protobuf.Timestamp"},
		{`{"any":{"level":1}}`, "Data.any", "@type"},
		{`{"an_int32":1,"ANINT32":2}`, "Data.ANINT32", `both "an_int32" and "ANINT32"`},
		{`{"aBool":true,"aBool":false}`, "Data", "duplicate"},
	} {
		_, _, err := load(plan, []byte(c[0]), nil)
		wantProblem(t, err, c[1], c[2])
	}
}

func FuzzDecodeMessage(f *testing.F) {
	plan := must(For[openpb.Everything]())
	for seed := range uint64(4) {
		m := new(openpb.Everything)
		newPlayer(seed, false).fillMessage(m.ProtoReflect(), 0)
		f.Add(must(protojson.Marshal(m)))
	}
	f.Add([]byte(`{"@unknown":"CAE=","@chosen":["firstBytes"],"firstBytes":"","firstInt64":1,"new":1,"enums":["NEW"]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, _, err := load(plan, data, nil)
		if err != nil {
			return
		}
		if text, err := save(plan, m, UnknownFields{}, nil); err == nil {
			if _, _, err := load(plan, text.JSON, nil); err != nil {
				t.Fatalf("%v in %s", err, text.JSON)
			}
		}
	})
}
