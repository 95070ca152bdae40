// Package shapes generates the profiles that the benchmarks save. Each function
// takes a target size in bytes of JSON and comes within a few percent of it,
// from about 10 KB up. The same size always gives the same data. Each profile
// is built by decoding JSON, so that it lies in memory as a loaded one does.
package shapes

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
)

// OriginalBytes is the size of the original KeepBlox's largest benchmark profile.
const OriginalBytes = 841_594

// Original is the profile of the original KeepBlox's frame benchmark.
type Original struct {
	Coins     int64    `json:"coins"`
	Gems      int64    `json:"gems"`
	Settings  Settings `json:"settings"`
	Inventory []Weapon `json:"inventory"`
}

// Settings are a player's preferences.
type Settings struct {
	Music  float64 `json:"music"`
	Sound  float64 `json:"sound"`
	Locale string  `json:"locale"`
}

// Weapon is one item of an Original.
type Weapon struct {
	ID       string   `json:"id"`
	Name     string   `json:"name"`
	Level    int      `json:"level"`
	Power    float64  `json:"power"`
	Tags     []string `json:"tags"`
	Equipped bool     `json:"equipped"`
}

// NewOriginal returns the smallest Original of at least the given size.
// OriginalBytes gives exactly that size, with 7,000 items.
func NewOriginal(size int) *Original {
	p := Original{Coins: 12345, Gems: 67, Settings: Settings{0.4, 0.8, "en-us"}, Inventory: []Weapon{}}
	p.Inventory = fill(size-len(encode(p))+1, func(i int) Weapon {
		i++
		return Weapon{
			fmt.Sprintf("item_%d", i), fmt.Sprintf("Blade of the %dth dawn", i),
			i % 50, float64(i) * 1.25, []string{"weapon", "rare"}, i%7 == 0,
		}
	})
	return reload[Original](p)
}

// Play makes three small changes, which depend on step.
func (p *Original) Play(step int) {
	p.Coins++
	p.Inventory[step*7919%len(p.Inventory)].Level++
	p.Inventory[step*104729%len(p.Inventory)].Power += 0.5
}

// Mixed is a profile with lists and maps of several kinds.
type Mixed struct {
	Coins    int64            `json:"coins"`
	Items    []Item           `json:"items"`
	Placed   []Placed         `json:"placed"`
	Pets     []Pet            `json:"pets"`
	Counters map[string]int64 `json:"counters"`
	Quests   map[string]Quest `json:"quests"`
}

// Item holds strings.
type Item struct {
	ID    string `json:"id"`
	Kind  string `json:"kind"`
	Count int    `json:"count"`
	Level int    `json:"level"`
	Bound bool   `json:"bound"`
}

// Placed holds no pointers.
type Placed struct {
	Model int32   `json:"model"`
	X     float32 `json:"x"`
	Y     float32 `json:"y"`
	Z     float32 `json:"z"`
	Turn  int16   `json:"turn"`
	Color uint32  `json:"color"`
}

// Pet holds a list of strings.
type Pet struct {
	Name   string   `json:"name"`
	XP     int      `json:"xp"`
	Traits []string `json:"traits"`
}

// Quest is a map's value that holds a list.
type Quest struct {
	Stage    int   `json:"stage"`
	Done     bool  `json:"done"`
	Progress []int `json:"progress"`
}

// NewMixed returns a profile that is, by bytes, 45% items, 25% placed objects,
// 10% pets, 12% counters and 8% quests.
func NewMixed(size int) *Mixed { return mix(size, 45, 25, 10, 12, 8) }

// NewLists returns the commonest kind of profile: 80% a list of small items, and 20% a map of counters.
func NewLists(size int) *Mixed { return mix(size, 80, 0, 0, 20, 0) }

// NewSlices returns a profile of items and placed objects.
func NewSlices(size int) *Mixed { return mix(size, 64, 36, 0, 0, 0) }

// NewMaps returns a profile that is 95% counters and quests.
func NewMaps(size int) *Mixed { return mix(size, 5, 0, 0, 57, 38) }

// Play makes three small changes, which depend on step.
func (p *Mixed) Play(step int) {
	p.Buy(step)
	p.Counters[counterName(step%8)]++
}

// Buy changes a number and one item, which depends on step.
func (p *Mixed) Buy(step int) {
	p.Coins++
	p.Items[step*7919%len(p.Items)].Count++
}

// Untyped is the mixed profile without Go types.
type Untyped map[string]any

// NewUntyped returns NewMixed's data as encoding/json decodes it.
func NewUntyped(size int) *Untyped { return reload[Untyped](NewMixed(size)) }

// Play makes three small changes, which depend on step.
func (p *Untyped) Play(step int) {
	items := (*p)["items"].([]any)
	(*p)["coins"] = float64(step)
	items[step*7919%len(items)].(map[string]any)["count"] = float64(step)
	(*p)["counters"].(map[string]any)[counterName(step%8)] = float64(step)
}

func counterName(i int) string { return fmt.Sprintf("stat_%06d", i) }

// mix takes each part's share in percent.
func mix(size, items, placed, pets, counters, quests int) *Mixed {
	r := rand.New(rand.NewPCG(1, 2))
	word := func() string {
		words := []string{"swift", "ancient", "golden", "cursed", "frozen", "loyal", "giant", "shiny"}
		return words[r.IntN(len(words))]
	}
	place := func() float32 { return float32(r.IntN(4000)) / 4 }
	return reload[Mixed](Mixed{
		Coins: 12345,
		Items: fill(size*items/100, func(int) Item {
			return Item{
				fmt.Sprintf("%016x", r.Uint64()),
				word() + "_" + word() + "_axe",
				r.IntN(99),
				r.IntN(60),
				r.IntN(2) == 0,
			}
		}),
		Placed: fill(size*placed/100, func(int) Placed {
			return Placed{r.Int32N(900), place(), place(), place(), int16(r.IntN(4) * 90), r.Uint32N(1 << 16)}
		}),
		Pets: fill(size*pets/100, func(int) Pet {
			return Pet{word() + " " + word() + " owl", r.IntN(100000), []string{word(), word(), word()}}
		}),
		Counters: fillMap(size*counters/100, counterName, func() int64 { return r.Int64N(10000) }),
		Quests: fillMap(size*quests/100, func(i int) string { return fmt.Sprintf("quest_%06d", i) }, func() Quest {
			return Quest{r.IntN(9), r.IntN(2) == 0, []int{r.IntN(100), r.IntN(100), r.IntN(100), r.IntN(100)}}
		}),
	})
}

func fill[T any](size int, item func(i int) T) []T {
	items := []T{}
	for size > 0 {
		items = append(items, item(len(items)))
		size -= len(encode(items[len(items)-1])) + len(",")
	}
	return items
}

func fillMap[T any](size int, key func(i int) string, value func() T) map[string]T {
	entries := map[string]T{}
	for size > 0 {
		k, v := key(len(entries)), value()
		entries[k] = v
		size -= len(k) + len(encode(v)) + len(`"":,`)
	}
	return entries
}

func encode(v any) []byte {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return text
}

func reload[T any](v any) *T {
	loaded := new(T)
	if err := json.Unmarshal(encode(v), loaded); err != nil {
		panic(err)
	}
	return loaded
}
