package codec

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/keepblox-go/keepblox/internal/delta"
	"github.com/keepblox-go/keepblox/internal/shape"
	"github.com/keepblox-go/keepblox/wire"
)

type stack struct {
	Kind  string
	Count int64
	Tags  []string `json:",omitempty"`
}

type player struct {
	Coins    int64
	Speed    float64
	Items    []stack
	Counters map[string]int64
	Extra    any
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func step(down, up func(object)) Step {
	infallible := func(change func(object)) func(object) error {
		return func(d object) error {
			change(d)
			return nil
		}
	}
	return Step{Down: infallible(down), Up: infallible(up)}
}

func eachItem(change func(item object)) func(object) {
	return func(d object) {
		items, _ := d["Items"].([]any)
		for _, item := range items {
			change(item.(object))
		}
	}
}

func renaming(from, to string) func(object) { return func(d object) { Rename(d, from, to) } }

func nothing(object) {}

type otherMap map[string]any

// gameDefaults is a map that a Down puts into the data, and that must never change.
var gameDefaults = object{"volume": int64(3)}

// Several of these damage some data, or fail on it.
var migrations = map[string]Step{
	"rename":            step(renaming("Counters", "Stats"), renaming("Stats", "Counters")),
	"rename every item": step(eachItem(renaming("Kind", "Name")), eachItem(renaming("Name", "Kind"))),
	"rescale with a remainder": step(
		func(d object) { d["Coins"] = int(d["Coins"].(int64) / 2) },
		func(d object) { d["Coins"] = d["Coins"].(int64) * 2 }),
	"rescale to floats": step(
		eachItem(func(item object) { item["Count"] = float64(item["Count"].(int64)) / 4 }),
		eachItem(func(item object) { item["Count"] = item["Count"].(float64) * 4 })),
	"aggregate": step(
		func(d object) {
			var total int64
			eachItem(func(item object) { total += item["Count"].(int64) })(d)
			d["Total"] = total
		},
		func(d object) { delete(d, "Total") }),
	"depend on a value": step(
		func(d object) {
			if d["Coins"].(int64)%3 == 0 {
				d["Vault"] = otherMap{"items": d["Items"], "none": []int(nil)}
				delete(d, "Items")
			}
		},
		func(d object) {
			if vault, found := d["Vault"].(object); found {
				d["Items"] = vault["items"]
				delete(d, "Vault")
			}
		}),
	"reverse": step(reverseItems, reverseItems),
	"split a list": step(
		func(d object) {
			if items, _ := d["Items"].([]any); len(items) > 0 {
				d["Items"], d["Rest"] = items[:len(items)/2], items[len(items)/2:]
			}
		},
		func(d object) {
			if rest, found := d["Rest"].([]any); found {
				d["Items"] = append(append(d["Items"].([]any), "scratch")[:len(d["Items"].([]any))], rest...)
				delete(d, "Rest")
			}
		}),
	// This Up would seem to undo its Down if the two members were still one map.
	"one map twice": step(
		func(d object) {
			if counters, _ := d["Counters"].(object); counters["c1"] != nil {
				counters["moved"], d["Twin"] = counters["c1"], counters
				delete(counters, "c1")
			}
		},
		func(d object) {
			if twin, found := d["Twin"].(object); found {
				Rename(twin, "moved", "c1")
				delete(d, "Twin")
			}
		}),
	"a map of the game's": step(
		func(d object) { d["Settings"] = gameDefaults },
		func(d object) {
			clear(d["Settings"].(object))
			delete(d, "Settings")
		}),
	"odd values": step(
		func(d object) {
			odd := object{
				"0": (*int)(nil), "4": float32(0.1), "6": make([]any, 0, 4), "16": []int{1},
				"8": math.NaN(), "10": "\xff", "12": object{"\xff": true}, "14": d, "18": nothing,
			}
			d["Odd"] = odd[fmt.Sprint(d["Coins"])]
		},
		func(d object) { delete(d, "Odd") }),
	"fail half way": {
		Down: func(d object) error {
			Rename(d, "Speed", "Pace")
			if d["Coins"] == int64(4) {
				return errors.New("no")
			}
			return nil
		},
		Up: step(nothing, renaming("Pace", "Speed")).Up,
	},
	"drop a field": step(func(d object) { delete(d, "Extra") }, nothing),
}

func reverseItems(d object) {
	items, _ := d["Items"].([]any)
	slices.Reverse(items)
}

func play(d *player, r *rand.Rand) {
	item := stack{Kind: fmt.Sprint("kind", r.IntN(4)), Count: r.Int64N(3)}
	at, counter := r.IntN(len(d.Items)+1), fmt.Sprint("c", r.IntN(20))
	switch choice := r.IntN(12); {
	case choice < 2:
		d.Coins = 2*r.Int64N(12) + r.Int64N(8)/7
	case choice == 2:
		d.Speed = []float64{0, 1, 1.5, 2, -3, 1e30, 1e-9, math.NaN()}[r.IntN(8)]
	case choice == 3:
		d.Counters[counter] = r.Int64N(3)
	case choice == 4:
		delete(d.Counters, counter)
	case choice == 5:
		extras := []any{nil, int64(2), 2.0, uint64(1 << 63), "2", []any{}, object{}, object{"a": []any{nil, true}}}
		d.Extra = extras[r.IntN(len(extras))]
	case choice < 8 || at == len(d.Items):
		d.Items = slices.Insert(d.Items, at, item)
	case choice == 8:
		d.Items = slices.Delete(d.Items, at, min(at+1+r.IntN(3), len(d.Items)))
	case choice == 9:
		d.Items[at].Count++
	case choice == 10:
		d.Items[at].Tags = []string{"a", "b", "c"}[:r.IntN(4)]
	default:
		r.Shuffle(len(d.Items), reflect.Swapper(d.Items))
	}
}

// wholeWay returns what a whole encoding stores, or nil if it needs a repair or the Up steps do not restore it.
func wholeWay(c *Codec[player], v Value[player]) []byte {
	encoded := must(c.encodeNewest(v, nil))
	forms, err := c.migrateDown(encoded.JSON, c.WriteVersion, nil)
	if err != nil || len(encoded.Repairs) > 0 {
		return nil
	}
	text, err := formatObject(forms.old, nil)
	if err != nil || !c.upRestores(forms, c.WriteVersion, nil) {
		return nil
	}
	return text
}

func open(o Options[player]) (*Codec[player], *Image[player]) {
	o.Template = &player{Coins: 2, Counters: map[string]int64{}}
	c := must(New(o))
	return c, must(c.Open(wire.Record{}.Created(c.Blank(), 0, 0)))
}

func TestEditsOfTheOlderFormGiveWhatAWholeEncodingGives(t *testing.T) {
	const seeds, rounds = 6, 60
	for name, migration := range migrations {
		t.Run(name, func(t *testing.T) {
			quick := 0
			for seed := range uint64(seeds) {
				steps := Steps{migration}
				if seed%3 == 0 {
					steps = Steps{step(renaming("Coins", "Gold"), renaming("Gold", "Coins")), migration}
				}
				c, image := open(Options[player]{Steps: steps, DropsNulls: seed%2 == 1})
				live, r := c.Live(c.Copy(image.Value, Value[player]{})), rand.New(rand.NewPCG(seed, 0))
				for round := range rounds {
					for range r.IntN(5) {
						play(live.Data, r)
					}
					next := checkOlderForm(t, c, image, &live, r)
					if t.Failed() {
						t.Fatalf("that was seed %d, round %d", seed, round)
					}
					if next != nil {
						quick++
						if r.IntN(3) == 0 {
							image = next
						}
					}
				}
			}
			if quick == 0 && name != "drop a field" || len(gameDefaults) != 1 {
				t.Errorf("%d checks made edits, and the game's map is %v", quick, gameDefaults)
			}
		})
	}
}

// checkOlderForm compares a durable call's check and a write of edits with a whole encoding.
func checkOlderForm(
	t *testing.T, c *Codec[player], image *Image[player], live *Live[player], r *rand.Rand,
) *Image[player] {
	value, tracked := Value[player]{}, false
	if r.IntN(2) == 0 {
		value, tracked = live.Track(image, false)
	}
	if !tracked {
		value = c.Copy(live.Value, Value[player]{})
	}
	if r.IntN(2) == 0 {
		got, want := c.CheckChange(image, value, Known(value), value, wire.MaxData), c.Reversible(value, nil)
		if (got == nil) != (want == nil) {
			t.Errorf("a durable call got %v, want %v", got, want)
		}
	}
	want, next := wholeWay(c, value), c.Edited(image, value, wire.MaxData, wire.MaxData, nil)
	if (next == nil) != (want == nil) {
		t.Errorf("made edits: %t, but the whole encoding is %s", next != nil, want)
	} else if next != nil {
		got := must(delta.Apply(must(image.Text.Plain()), next.Edits))
		if must(c.between(got, want, nil)) != nil {
			t.Errorf("the edits %s give\n%s, want\n%s", next.Edits, got, want)
		}
		if addedUp := image.toParsed.JSON != nil; !addedUp && next.Edits != nil &&
			must(c.between(must(image.Text.Plain()), want, nil)) == nil {
			t.Errorf("the edits %s change nothing", next.Edits)
		}
	}
	if next != nil && tracked { // the two images must not share a value that Track changes
		next.Value = c.Copy(next.Value, Value[player]{})
	}
	return next
}

func TestMirrorOutlastsAStepThatPanicsOrWritesThroughAPointerThatItKept(t *testing.T) {
	var kept object
	down := func(d object) {
		kept = d
		Rename(d, "Counters", "Stats")
		if d["Coins"] == int64(13) {
			panic("unlucky")
		}
	}
	c, image := open(Options[player]{Steps: Steps{step(down, renaming("Stats", "Counters"))}})
	v := c.Copy(image.Value, Value[player]{})
	check := func(coins int64) {
		v.Data.Coins = coins
		v.Data.Counters["c"]++
		got := must(delta.Apply(image.Plain, must(c.Edits(image, v, wire.MaxData, nil)).JSON))
		const form = `{"Coins":%d,"Speed":0,"Items":[],"Stats":{"c":%d},"Extra":null}`
		want := fmt.Sprintf(form, coins, v.Data.Counters["c"])
		if must(shape.Between(got, []byte(want), nil)) != nil {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	v.Data.Items = []stack{}
	check(1)
	func() {
		defer func() { _ = recover() }()
		check(13)
	}()
	check(2)
	kept["Speed"], kept["Counters"] = "fast", 7
	check(3)
	check(4)
}

func largePlayer(size int) *player {
	d := &player{Counters: map[string]int64{}}
	for i := range size / 42 {
		d.Items = append(d.Items, stack{Kind: fmt.Sprint("kind", i), Count: int64(i)})
		if i%2 == 0 {
			d.Counters[fmt.Sprint("counter", i)] = int64(i)
		}
	}
	return d
}

func TestSmallChangeOfALargeOlderFormAllocatesLittleAndPauses(t *testing.T) {
	c, _ := open(Options[player]{Steps: Steps{migrations["rename"]}})
	image := must(c.Encode(Value[player]{Data: largePlayer(100_000)}, wire.MaxData, nil))
	v, pauses := c.Copy(image.Value, Value[player]{}), 0
	allocations := testing.AllocsPerRun(3, func() {
		v.Data.Items[7].Count++
		pauses = 0
		must(c.Edits(image, v, wire.MaxData, func() { pauses++ }))
	})
	if allocations > 500 || pauses < 5 {
		t.Errorf("a check of %d items made %v allocations and %d pauses", len(v.Data.Items), allocations, pauses)
	}
}
