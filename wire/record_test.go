package wire_test

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/shape"
	"github.com/keepblox-go/keepblox/wire"
)

// A record with something unknown at every level, spelled as Luau would.
const luauRecord = `{"Extra":{"a":[1,null]},"Data":[],
	"GlobalUpdates":[4e0,[[2,7,true,{"x":1}],"junk",[4,{"y":2}]],[["id",5]]],
	"MetaData":{"SessionLoadCount":3.0,"LastUpdate":1.75e9,"MetaTags":{"v":2},"ActiveSession":[9007199254740993,"job"],
	"KeepBlox":{"lease":2,"applied":[["x",1]]}},"UserIds":[7.654321098e9],"RobloxMetaData":[]}`

func parse(t testing.TB, value string) wire.Record {
	t.Helper()
	record, err := wire.Parse([]byte(value))
	if err != nil {
		t.Fatal(err)
	}
	return record
}

func sameMeaning(t *testing.T, got []byte, want string) {
	t.Helper()
	if edits, err := shape.Between([]byte(want), got, nil); err != nil || edits != nil {
		t.Fatalf("got %s\nwhich differs by %s (%v)", got, edits, err)
	}
}

func TestUnknownFieldsAndOthersSpellingsSurviveARewrite(t *testing.T) {
	record := parse(t, luauRecord)
	sameMeaning(t, record.Encode(), luauRecord)
	if holder, _ := record.Holder(); holder != (wire.Session{Server: "job", Count: 3}) || record.Native() {
		t.Errorf("the holder is %+v, native: %v", holder, record.Native())
	}
	var bodies []string
	for _, letter := range record.Mail.Letters {
		bodies = append(bodies, fmt.Sprint(letter.Index, string(letter.Body)))
	}
	if want := []string{`2{"x":1}`, "0", `4{"y":2}`}; !slices.Equal(bodies, want) {
		t.Errorf("the letters are %q, want %q", bodies, want)
	}
}

func TestValuesThatAreNotProfilesAreForeign(t *testing.T) {
	for _, value := range []string{
		``, `null`, `7`, `"text"`, `[]`, `{}`, `{"coins":9}`, `{"Data":{},"MetaData":{}}`,
		`{"Data":{},"GlobalUpdates":[0,[]]}`,
		`{"Data":null,"MetaData":{},"GlobalUpdates":[0,[]]}`, `{"Data":5,"MetaData":{},"GlobalUpdates":[0,[]]}`,
		`{"Data":{},"Metadata":{},"GlobalUpdates":{"Id":0}}`,
		`{"Data":{},"MetaData":{"SessionLoadCount":1.5},"GlobalUpdates":[]}`,
		luauRecord[:80],
	} {
		if _, err := wire.Parse([]byte(value)); !errors.Is(err, errs.ErrForeign) {
			t.Errorf("%s: got %v", value, err)
		}
	}
}

func TestFreshRecordHasEveryTableThatProfileStoreNeeds(t *testing.T) {
	record := wire.Record{}.Created([]byte(`{}`), 0, 50).Taken("job", "guid", true, 60).Freed()
	want := `{"Data":{},"MetaData":{"ProfileCreateTime":50,"SessionLoadCount":1,"LastUpdate":60,` +
		`"KeepBlox":{"lease":1,"owner":"guid","tracked":1},"MetaTags":[]},"GlobalUpdates":[0,[]]}`
	if got := string(record.Encode()); got != want {
		t.Fatalf("got  %s\nwant %s", got, want)
	}
}

func TestOnlyTheSameSessionHoldsTheKey(t *testing.T) {
	record := parse(t, luauRecord).Taken("a", "guid", true, 0)
	for session, want := range map[wire.Session]bool{
		{Server: "a", ID: "guid", Count: 4}: true, {Server: "b", ID: "guid", Count: 4}: false,
		{Server: "a", ID: "next", Count: 4}: false, {Server: "a", ID: "guid", Count: 3}: false,
	} {
		if record.HeldBy(session) != want || record.Freed().HeldBy(session) {
			t.Errorf("%+v: want %v while held and false once free", session, want)
		}
	}
}

func TestReleaseIsProvedOnlyByAClaimOfTheFreeKey(t *testing.T) {
	held := parse(t, luauRecord).Taken("a", "mine", true, 0)
	me, _ := held.Holder()
	if !held.Freed().Taken("b", "next", true, 0).FollowsRelease(me) {
		t.Error("a claim after the release does not prove it")
	}
	if seized := held.Taken(
		"b",
		"next",
		true,
		0,
	); seized.FollowsRelease(me) || seized.Freed().Taken("c", "third", true, 0).FollowsRelease(me) ||
		held.FollowsRelease(me) {
		t.Error("a takeover passes for a release")
	}
}

func TestLeaseAgeOutlastsOthersWritesButNotTheHolders(t *testing.T) {
	aged := parse(t, string(parse(t, luauRecord).Taken("a", "guid", true, 0).Aged(time.Minute).Encode()))
	if got := aged.LeaseAge(time.Second); got != 61*time.Second {
		t.Errorf("after a request the age is %v", got)
	}
	if got := aged.Stamped(2, true, 0).LeaseAge(time.Second); got != time.Second {
		t.Errorf("after a renewal the age is %v", got)
	}
}

func TestTagsOnTheKeyAloneJoinTheRecord(t *testing.T) {
	record := wire.Record{
		UserIDs:    []int64{1},
		Attributes: []byte(`{"a":1}`),
	}.Tagged(
		[]int64{2, 1},
		[]byte(`{"a":0,"b":2}`),
	)
	if !slices.Equal(record.UserIDs, []int64{1, 2}) || string(record.Attributes) != `{"a":1,"b":2}` {
		t.Fatalf("got %v and %s", record.UserIDs, record.Attributes)
	}
}

func TestLettersKeepTheirLabelAndAnyBody(t *testing.T) {
	label := wire.Label{ID: "id", From: &wire.Address{Store: "S", Key: "k"}}
	for _, body := range []string{`{"a":1}`, `[1]`, `"text"`, `18446744073709551615`} {
		queue, err := wire.Queue{Last: 8}.Posted(label, []byte(body))
		if err != nil {
			t.Fatal(err)
		}
		letter := parse(t, string(wire.Record{Mail: queue}.Encode())).Mail.Letters[0]
		if letter.Index != 9 || string(letter.Body) != body || !reflect.DeepEqual(letter.Label.From, label.From) {
			t.Errorf("%s came back as %+v", body, letter)
		}
	}
}

func TestForgottenMarkIsUnknownAndNeverAnothers(t *testing.T) {
	var seen wire.Seen
	for n := 1; n <= 150; n++ {
		seen = seen.Marked(fmt.Sprint("t", n), 0)
	}
	for _, c := range []struct {
		n             int64
		token         string
		landed, known bool
	}{
		{150, "t150", true, true},
		{51, "t51", true, true},
		{51, "other", false, true},
		{50, "t50", false, false},
		{151, "t151", false, true},
	} {
		if landed, known := seen.Landed(c.n, c.token); landed != c.landed || known != c.known {
			t.Errorf("write %d by %s: landed %v, known %v", c.n, c.token, landed, known)
		}
	}
}

func TestReceiptsAndCallersIDsNeverCollide(t *testing.T) {
	listed := names.CallID("x")
	if receipt, ok := names.Receipt(
		names.ReceiptID(listed),
	); names.ReceiptID(listed) == listed || !ok ||
		receipt != listed {
		t.Errorf("the receipt %q came back as %q, %v", listed, receipt, ok)
	}
	if _, ok := names.Receipt(listed); ok {
		t.Error("a caller's id passes for a receipt")
	}
}

func TestLongestNoticeFitsAMessage(t *testing.T) {
	name := bytes.Repeat([]byte{1}, 255)
	notice := wire.Notice{
		Count:   1 << 62,
		End:     true,
		Again:   true,
		KeyHash: names.KeyHash("", ""),
		Store:   name,
		Key:     name,
		From:    strings.Repeat("s", 57),
	}
	if size := len(notice.Encode()); size > 900 {
		t.Fatalf("it takes %d bytes", size)
	}
}

func FuzzRecord(f *testing.F) {
	f.Add([]byte(luauRecord))
	f.Add([]byte(`{"GlobalUpdates":[1,[[1,{"wrapped":true},[5]]],null,[],{"writes":1,"marks":[{"t":"a","at":1}]}]}`))
	f.Add(
		[]byte(`{"Data":{"a":1},"MetaData":{"KeepBlox":{"trade":{"id":"t","undo":[{"k":["a"]}]}}},"GlobalUpdates":[]}`),
	)
	f.Fuzz(func(t *testing.T, value []byte) {
		record, err := wire.Parse(value)
		if err != nil {
			return
		}
		once := record.Encode()
		if twice := parse(t, string(once)).Encode(); !bytes.Equal(once, twice) {
			t.Fatalf("a rewrite is not stable:\n%s\n%s", once, twice)
		}
		if record.Meta.Own.Journal != nil {
			if settled, err := record.Settled(false, wire.MaxData, nil); err == nil {
				parse(t, string(settled.Encode()))
			}
		}
	})
}

func FuzzSnapshot(f *testing.F) {
	f.Add(
		[]byte(
			`{"c":4,"q":1,"d":{"coins":1},"rc":["r"],"m":[2],` +
				`"o":{"outbox":[{"id":"p","to":{"store":"S","key":"k"},"body":1}]}}`,
		),
	)
	f.Add([]byte(`{"c":4,"q":2,"b":"00007db9defe42c6","p":[{"k":["coins"],"v":9}],"rc":[],"m":[],"w":{"s":2,"b":"x"}}`))
	record := parse(f, luauRecord).Taken("a", "guid", true, 0)
	f.Fuzz(func(t *testing.T, body []byte) {
		snapshot, err := wire.ParseSnapshot(body)
		if err != nil {
			return
		}
		if recovered, err := record.Recovered(
			snapshot,
			wire.MaxData,
			nil,
		); err == nil &&
			!parse(t, string(recovered.Encode())).Exists() {
			t.Fatal("the recovered record is not a profile")
		}
	})
}
