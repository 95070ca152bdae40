package shape

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/internal/delta"
)

// farm has every kind of part that Track follows a path into, and several that it copies whole.
type farm struct {
	Coins  int64
	Name   string `json:"name,omitempty"`
	Plots  []plot
	Grid   [3][2]float64
	ByName map[string]plot
	ByID   map[int16]*plot
	Counts map[uint32]int
	Best   *plot `json:",omitempty"`
	Loose  map[string]any
	Seen   time.Time
	Cache  []int `json:"-"`
	*Barn
}

type Barn struct{ Hay []int }

type plot struct {
	Crop   string `json:",omitempty"`
	Growth int    `json:",omitzero"`
	Price  int64  `json:",string"`
	Tags   []string
	Seeds  []byte
	Next   *plot          `json:",omitempty"`
	Rest   map[string]int `json:",embed"`
}

var farms = must(For[farm]())

// alter makes one random change somewhere in v.
func (p *player) alter(v reflect.Value, depth int) {
	switch v.Kind() {
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[time.Time]() {
			v.Set(reflect.ValueOf(time.Unix(p.Int64N(3), 0).UTC()))
		} else {
			p.alter(v.Field(p.IntN(v.NumField())), depth+1)
		}
	case reflect.Array:
		p.alter(v.Index(p.IntN(v.Len())), depth+1)
	case reflect.Pointer, reflect.Slice, reflect.Map:
		p.alterReference(v, depth)
	case reflect.Interface:
		kinds := []any{nil, 1.5, int64(2), "three", []any{1.0}, map[string]any{"k": true}, plot{Crop: "rye"}}
		if v.IsNil() || p.IntN(4) == 0 {
			v.Set(reflect.ValueOf(&kinds[p.IntN(len(kinds))]).Elem())
			return
		}
		held := reflect.New(v.Elem().Type()).Elem()
		held.Set(v.Elem())
		p.alter(held, depth+1)
		v.Set(held)
	case reflect.String:
		v.SetString(strings.Repeat("a\"é", p.IntN(3)) + strings.Repeat("k", p.IntN(3)))
	case reflect.Bool:
		v.SetBool(!v.Bool())
	case reflect.Float64:
		v.SetFloat(float64(p.IntN(9)) / 4)
	case reflect.Uint8, reflect.Uint32:
		v.SetUint(p.Uint64N(5))
	default:
		v.SetInt(p.Int64N(7) - 2)
	}
}

func (p *player) alterReference(v reflect.Value, depth int) {
	elem := reflect.New(v.Type().Elem()).Elem()
	switch choice := p.IntN(40); {
	case choice == 0 || depth > 8:
		v.SetZero()
	case v.Kind() == reflect.Pointer && v.IsNil():
		v.Set(elem.Addr())
	case v.Kind() == reflect.Pointer:
		p.alter(v.Elem(), depth+1)
	case v.Kind() == reflect.Map && v.IsNil():
		v.Set(reflect.MakeMap(v.Type()))
	case v.Kind() == reflect.Map:
		key := reflect.New(v.Type().Key()).Elem()
		p.alter(key, depth)
		if old := v.MapIndex(key); old.IsValid() {
			elem.Set(old)
		}
		p.alter(elem, depth+1)
		if choice < 5 {
			elem = reflect.Value{}
		}
		v.SetMapIndex(key, elem)
	case v.Len() == 0 || choice < 12:
		p.alter(elem, depth+1)
		v.Set(reflect.Append(v, elem))
	case choice < 17:
		i := p.IntN(v.Len())
		v.Set(reflect.AppendSlice(v.Slice(0, i), v.Slice(i+1, v.Len())))
	case choice < 21:
		reflect.Swapper(v.Interface())(p.IntN(v.Len()), p.IntN(v.Len()))
	default:
		p.alter(v.Index(p.IntN(v.Len())), depth+1)
	}
}

func TestTrackedCopyAndLogBothFollowTheData(t *testing.T) { forPlayers(t, trackProperty) }
func FuzzTrack(f *testing.F)                              { fuzzPlayers(f, trackProperty) }

func trackProperty(t failer, p *player) {
	live, copied := new(farm), new(farm)
	play := func(changes int) {
		for range changes {
			p.alter(valueAt(live), 0)
		}
	}
	text := func(f *farm) []byte { return must(save(farms, f, UnknownFields{}, nil)).JSON }
	play(300)
	farms.Copy(copied, live)
	stored := text(live)
	var log delta.Log
	for range 12 {
		before := text(copied)
		play([]int{1, 3, 40}[p.IntN(3)])
		sameState(t, "the copy after play", string(text(copied)), string(before))
		var result Copied
		var ok bool
		log, result, ok = farms.Track(copied, live, UnknownFields{}, log, math.MaxInt32)
		if !ok || result != (Copied{}) {
			t.Fatalf("tracking good data gave %+v, %t", result, ok)
		}
		want := text(live)
		sameState(t, "the tracked copy", string(text(copied)), string(want))
		sameState(t, "the edited data", meaning(must(delta.Apply(stored, log.JSON))), meaning(want))
	}
}

func TestLogDoesNotGrowWhenTheSameNumbersChange(t *testing.T) {
	live, copied := &farm{Plots: make([]plot, 3), Counts: map[uint32]int{}}, new(farm)
	farms.Copy(copied, live)
	var log delta.Log
	for step := range 200 {
		live.Coins++
		live.Plots[step%3].Growth++
		live.Counts[uint32(step%2)]++
		log, _, _ = farms.Track(copied, live, UnknownFields{}, log, 1000)
	}
	if count := strings.Count(string(log.JSON), `"k"`); count != 6 {
		t.Errorf("six places have changed, and the log is %s", log.JSON)
	}
}

type shout string

func (s shout) MarshalText() ([]byte, error)     { panic("the game's marshaler ran") }
func (s *shout) UnmarshalText(text []byte) error { return nil }

func TestTrackGivesUpWithoutATrace(t *testing.T) {
	for name, change := range map[string]func(*farm){
		"a bad value":     func(f *farm) { f.Grid[2][1] = math.NaN() },
		"long text":       func(f *farm) { f.Name = strings.Repeat("n", 40_000) },
		"a long list":     func(f *farm) { f.Plots = slices.Repeat([]plot{{}}, 100) },
		"a new marshaler": func(f *farm) { f.Loose["new"] = shout("hi") },
		"many entries": func(f *farm) {
			for i := range 500 {
				f.ByName[fmt.Sprint(i)] = plot{}
			}
		},
	} {
		live, copied := &farm{Loose: map[string]any{}, ByName: map[string]plot{}}, new(farm)
		farms.Copy(copied, live)
		live.Coins = 1
		change(live)
		log, _, ok := farms.Track(copied, live, UnknownFields{}, delta.Log{}, 1000)
		if ok || log.JSON != nil || copied.Coins != 0 {
			t.Errorf("%s: ok is %t, the log is %s, and the copy has %d coins", name, ok, log.JSON, copied.Coins)
		}
	}
}
