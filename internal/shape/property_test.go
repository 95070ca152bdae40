package shape

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"flag"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"pgregory.net/rapid"

	"github.com/keepblox-go/keepblox/internal/delta"
)

// seeded runs a property with a fixed seed, unless -rapid.seed gives another.
func seeded(t *testing.T, property func(*rapid.T)) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

type failer interface{ Fatalf(string, ...any) }

func forPlayers(t *testing.T, property func(failer, *player)) {
	onBothPaths(t, func(t *testing.T) {
		seeded(t, func(t *rapid.T) {
			property(t, newPlayer(rapid.Uint64().Draw(t, "seed"), rapid.Bool().Draw(t, "bad")))
		})
	})
}

// onBothPaths runs a test with the shortcuts that compare memory, and again by reflection alone.
func onBothPaths(t *testing.T, test func(*testing.T)) {
	if !layoutsHold {
		t.Error("this Go lays out memory in a new way, so every copy takes the slow path")
	}
	t.Run("memory", test)
	defer func(held bool) { layoutsHold = held }(layoutsHold)
	layoutsHold = false
	t.Run("reflection", test)
}

func fuzzPlayers(f *testing.F, property func(failer, *player)) {
	f.Add(uint64(1), false)
	f.Add(uint64(2), true)
	f.Fuzz(func(t *testing.T, seed uint64, bad bool) { property(t, newPlayer(seed, bad)) })
}

func storedText(w *world, k UnknownFields) []byte { return must(save(worlds, w, k, nil)).JSON }

func TestCopyEncodesTheSameAndSharesNothing(t *testing.T) { forPlayers(t, copyProperty) }
func FuzzCopy(f *testing.F)                               { fuzzPlayers(f, copyProperty) }

func copyProperty(t failer, p *player) {
	live, shadow := p.world(), new(world)
	var copied Copied
	for range 8 {
		want := storedText(live, UnknownFields{})
		recopy(worlds, shadow, live, &copied)
		got := storedText(shadow, UnknownFields{})
		if !bytes.Equal(got, want) || !bytes.Equal(storedText(live, UnknownFields{}), want) {
			t.Fatalf("the copy encodes as\n%s\nwant\n%s", got, want)
		}
		if !p.bad && !reflect.DeepEqual(shadow, live) {
			t.Fatalf("the copy differs:\n%+v\n%+v", shadow, live)
		}
		theirs := map[uintptr]bool{}
		references(reflect.ValueOf(live), map[[2]uintptr]bool{}, func(at uintptr) { theirs[at] = true })
		references(reflect.ValueOf(shadow), map[[2]uintptr]bool{}, func(at uintptr) {
			if theirs[at] {
				t.Fatalf("the copy shares memory with its source")
			}
		})
		p.play(live)
		if !bytes.Equal(storedText(shadow, UnknownFields{}), want) {
			t.Fatalf("playing changed the copy")
		}
	}
}

// references visits the address of everything changeable that v refers to.
func references(v reflect.Value, seen map[[2]uintptr]bool, found func(uintptr)) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Map, reflect.Slice:
		id := [2]uintptr{v.Pointer(), uintptr(v.Kind())}
		if v.IsNil() || v.Kind() == reflect.Slice && v.Cap() == 0 || seen[id] {
			return
		}
		seen[id] = true
		found(v.Pointer())
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		references(v.Elem(), seen, found)
	case reflect.Map, reflect.Slice, reflect.Array:
		for _, item := range v.Seq2() {
			references(item, seen, found)
		}
	case reflect.Struct:
		if pkg := v.Type().PkgPath(); pkg != "time" && pkg != "net/netip" {
			for _, f := range v.Fields() {
				references(f, seen, found)
			}
		}
	}
}

func TestEditsAppliedToBaseGiveNewValue(t *testing.T) { forPlayers(t, diffProperty) }
func FuzzDiff(f *testing.F)                           { fuzzPlayers(f, diffProperty) }

func diffProperty(t failer, p *player) {
	_, kept, _ := load(worlds, []byte(`{"new":[1],"Tree":{"age":9007199254740993}}`), nil)
	live, base := p.world(), new(world)
	var copied Copied
	for range 6 {
		recopy(worlds, base, live, &copied)
		p.play(live)
		from, to := storedText(base, kept), storedText(live, kept)
		edits, ok := worlds.Diff(base, live, kept, nil)
		if p.bad && (!ok || must(worlds.Encode(base, kept, nil)).Lossy()) {
			continue
		}
		got, err := delta.Apply(from, edits)
		if err != nil || meaning(got) != meaning(to) {
			t.Fatalf("%v\nfrom  %s\nedits %s\ngot   %s\nwant  %s", err, from, edits, got, to)
		}
		if len(got) > len(from)+len(edits) || !p.bad && edits != nil && bytes.Equal(from, to) {
			t.Fatalf("needless edits %s on %s", edits, from)
		}
		if again := must(changes(worlds, base, live, kept, nil)).JSON; !bytes.Equal(again, edits) {
			t.Fatalf("the edits vary:\n%s\n%s", edits, again)
		}
		got = must(delta.Apply(from, must(Between(from, to, nil))))
		left := must(Between(got, to, nil))
		if left != nil || must(delta.Fingerprint(got, nil)) != must(delta.Fingerprint(to, nil)) {
			t.Fatalf("Between left %s", left)
		}
	}
}

func TestListEditsGiveNewList(t *testing.T) {
	lists := must(For[[]int]())
	seeded(t, func(t *rapid.T) {
		items := rapid.IntRange(0, rapid.SampledFrom([]int{1, 3, 1000}).Draw(t, "kinds"))
		a := rapid.SliceOfN(items, rapid.IntRange(0, 300).Draw(t, "length"), 400).Draw(t, "a")
		b := slices.Clone(a)
		for range rapid.IntRange(0, 12).Draw(t, "splices") {
			at := rapid.IntRange(0, len(b)).Draw(t, "at")
			end := rapid.IntRange(at, min(len(b), at+80)).Draw(t, "end")
			b = slices.Replace(b, at, end, rapid.SliceOf(items).Draw(t, "new")...)
		}
		edits := must(changes(lists, &a, &b, UnknownFields{}, nil)).JSON
		if got := must(delta.Apply([]byte(encoded(a)), edits)); string(got) != encoded(b) {
			t.Fatalf("%s gave %s, want %v", edits, got, b)
		}
	})
}

func TestWhatIsSavedLoadsBackEqual(t *testing.T) { forPlayers(t, reloadProperty) }
func FuzzReload(f *testing.F)                    { fuzzPlayers(f, reloadProperty) }

func reloadProperty(t failer, p *player) {
	w, template := p.world(), p.world()
	text := storedText(w, UnknownFields{})
	loaded, kept, err := load(worlds, text, nil)
	if err != nil || kept.root != nil {
		t.Fatalf("%v in %s", err, text)
	}
	if again := must(save(worlds, loaded, kept, nil)); again.Repairs != nil {
		t.Fatalf("repaired data needs repair: %v", again.Repairs)
	}
	if p.bad {
		return
	}
	if again := storedText(loaded, kept); !bytes.Equal(again, text) {
		t.Fatalf("saved\n%s\nloaded\n%s", text, again)
	}
	if !reflect.DeepEqual(loaded.Any, w.Any) || !reflect.DeepEqual(loaded.Object, w.Object) ||
		!reflect.DeepEqual(loaded.Forest, w.Forest) || !reflect.DeepEqual(loaded.Small, w.Small) {
		t.Fatalf("saved\n%#v\nloaded\n%#v", w, loaded)
	}
	// A template may turn a nil map into an empty one, and nothing else.
	filled, _, _ := load(worlds, text, template)
	blank := func(text []byte) string { return string(bytes.ReplaceAll(text, []byte("{}"), []byte("null"))) }
	if got := storedText(filled, kept); blank(got) != blank(text) {
		t.Fatalf("the template changed\n%s\nto\n%s", text, got)
	}
}

// plain has only what encoding/json stores as Encode does.
type plain struct {
	Stats  `json:"stats"`
	Words  []string
	Quoted uint32 `json:"q,string"`
	Grid   [][2]float32
	Rates  map[int]*float64
	Names  map[string][]Stats
	At     time.Time
}

func TestRepairLeavesStorableDataAlone(t *testing.T) { forPlayers(t, repairProperty) }
func FuzzRepair(f *testing.F)                        { fuzzPlayers(f, repairProperty) }

// repairProperty holds Encode to the JSON library: the same bytes and no repair
// where that accepts the value, and valid JSON with a repair where it does not.
func repairProperty(t failer, p *player) {
	var v plain
	p.fill(reflect.ValueOf(&v).Elem(), 0)
	v.Coins = 1 // zero would be written despite omitempty
	got := must(save(must(For[plain]()), &v, UnknownFields{}, nil))
	want, err := json.Marshal(v, jsonv1.DefaultOptionsV1(),
		jsontext.AllowInvalidUTF8(false), jsontext.EscapeForHTML(false), jsontext.EscapeForJS(false))
	if (err != nil) != (got.Repairs != nil) || !jsontext.Value(got.JSON).IsValid() {
		t.Fatalf("the library says %v; repairs %v in %s", err, got.Repairs, got.JSON)
	}
	if err == nil && !bytes.Equal(got.JSON, want) {
		t.Fatalf("got\n%s\nwant\n%s", got.JSON, want)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(storedText(newPlayer(1, false).world(), UnknownFields{}))
	f.Add([]byte(`{"coins":1e+17,"x":[],"Blob":{"m":null,"t":"buffer","zbase64":"AA=="},` +
		`"ByID":[1,null,2],"Quoted":"1"}`))
	f.Add([]byte(`{"Any":[1e400,-0,0.1234567890123456789,{"m":null,"t":"numeric","v":"nan"}],"Items":[{"y":{}}]}`))
	template := newPlayer(2, false).world()
	f.Fuzz(func(t *testing.T, data []byte) {
		Largest(data)
		if v, err := Parse(data, nil); (err == nil) != jsontext.Value(data).IsValid() {
			t.Fatalf("Parse says %v", err)
		} else if text, unstorable := repaired(v, nil); err == nil && unstorable == nil {
			if edits := must(Between(data, text.JSON, nil)); edits != nil {
				t.Fatalf("Parse and Format changed %s", edits)
			}
		}
		w, kept, err := load(worlds, data, template)
		if err != nil {
			if _, ok := errors.AsType[*Problem](err); !ok {
				t.Fatalf("%v is not a Problem", err)
			}
			return
		}
		if !stdjson.Valid(data) {
			t.Fatal("invalid JSON was accepted")
		}
		if text, err := save(worlds, w, kept, nil); err == nil {
			if _, _, err := load(worlds, text.JSON, nil); err != nil {
				t.Fatalf("%v in %s", err, text.JSON)
			}
		}
	})
}
