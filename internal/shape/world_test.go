package shape

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"go.uber.org/goleak"
	"google.golang.org/protobuf/proto"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// world has a field of every kind that a game would store.
type world struct {
	Stats
	*Perks
	Name    string `json:"name,omitempty"`
	Quoted  int64  `json:",string"`
	Big     uint64
	Floats  []float64
	Ints    []int8
	Vector  [3]float32
	Items   []item
	Refs    []*item
	Best    *item
	Tags    *[]string
	ByName  map[string]item
	ByID    map[int64]*float64
	Small   map[uint8][]string
	Flags   map[int32]bool
	Set     map[string]struct{}
	ByUUID  map[uuid.UUID]int
	Blob    []byte
	At      time.Time
	Wait    time.Duration
	Gold    *big.Int
	Addr    netip.Addr
	Bag     bag
	Any     any
	Object  map[string]any
	Tree    *tree
	Forest  map[string]tree
	Scratch []int `json:"-"`
}

type Stats struct {
	Coins int `json:"coins,omitempty"`
	Rate  float64
}

type Perks struct{ Speed, Luck int }

type item struct {
	ID    string         `json:"id"`
	Count int            `json:"count,omitempty"`
	Wear  float32        `json:"wear,omitzero"`
	Gems  []int          `json:"gems,omitempty"`
	Price *uint16        `json:"price,string,omitempty"`
	Extra map[string]any `json:",embed"`
}

type tree struct {
	N    int
	Kids []*tree
	Note any
}

// bag hides a map behind its own marshaler.
type bag struct{ counts map[string]int }

func (b bag) MarshalJSON() ([]byte, error)     { return stdjson.MarshalIndent(b.counts, "", " ") }
func (b *bag) UnmarshalJSON(text []byte) error { return stdjson.Unmarshal(text, &b.counts) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var worlds = must(For[world]())

func encoded[T any](v T) string {
	e := newEncoder(nil, MaxDepth)
	defer e.release()
	e.value(nodeFor(reflect.TypeFor[T]()), valueAt(&v), place{templated: true})
	return string(must(must(e.draft()).Fill(nil, nil)).JSON)
}

// save encodes data that has no last good state.
func save[T any](p *Plan[T], v *T, k UnknownFields, pause func()) (Encoded, error) {
	draft, err := p.Encode(v, k, pause)
	if err != nil {
		return Encoded{}, err
	}
	return draft.Fill(nil, pause)
}

// repaired is save for a value in an any.
func repaired(v any, pause func()) (Encoded, error) {
	draft, err := formatDraft(v, pause)
	if err != nil {
		return Encoded{}, err
	}
	return draft.Fill(nil, pause)
}

func load[T any](p *Plan[T], text []byte, template *T) (*T, UnknownFields, error) {
	loaded, err := p.Decode(text, DecodeOptions[T]{Template: template})
	return loaded.Data, loaded.Unknown, err
}

var errGaveUp = errors.New("the diff gave up")

func changes[T any](p *Plan[T], base, next *T, k UnknownFields, pause func()) (Encoded, error) {
	edits, ok := p.Diff(base, next, k, pause)
	if !ok {
		return Encoded{}, errGaveUp
	}
	return Encoded{JSON: edits}, nil
}

// recopy copies over an earlier copy, unless that may not be reused.
func recopy[T any](p *Plan[T], dst, src *T, earlier *Copied) {
	if earlier.Graph {
		valueAt(dst).SetZero()
	}
	*earlier = p.Copy(dst, src)
}

// player makes random values and random changes to them.
type player struct {
	*rand.Rand
	bad    bool  // also make values that need repair, and share containers
	breaks bool  // also make marshalers fail
	made   []any // containers, to be shared or to form cycles
	trees  []*tree
}

func newPlayer(seed uint64, bad bool) *player {
	return &player{Rand: rand.New(rand.NewPCG(seed, 0)), bad: bad}
}

func (p *player) world() *world {
	w := new(world)
	p.fill(reflect.ValueOf(w).Elem(), 0)
	return w
}

func pick[T any](p *player, options ...T) T { return options[p.IntN(len(options))] }

func (p *player) spoils() bool { return p.bad && p.IntN(25) == 0 }

func (p *player) text() string {
	if p.spoils() {
		return pick(p, "\xff", "a\xf0\x9f", "\xfe", "id")
	}
	return pick(p, "", "a", "b", "c", "é\x00\"\\", "😀<", strings.Repeat("long", 20))
}

func (p *player) float() float64 {
	if p.spoils() {
		return pick(p, math.NaN(), math.Inf(1), math.Inf(-1))
	}
	return pick(p, 0, 1, 2, -0.5, 1e17, 1e21, 1e-7, p.NormFloat64())
}

func (p *player) any(depth int) any {
	if p.spoils() {
		bad := append(p.made, make(chan int), complex(1, 2), &Stats{Rate: p.float()}, []float64{p.float()}, 1)
		return pick(p, bad...)
	}
	if depth > 5 || p.IntN(2) == 0 {
		return pick[any](p, nil, true, p.text(), p.float(),
			int64(p.IntN(3)), int64(math.MinInt64), uint64(math.MaxUint64), []byte("hi"))
	}
	if p.IntN(2) == 0 {
		list := make([]any, p.IntN(5))
		p.made = append(p.made, list)
		for i := range list {
			list[i] = p.any(depth + 1)
		}
		return list
	}
	object := map[string]any{}
	p.made = append(p.made, object)
	for range p.IntN(4) {
		object[p.text()] = p.any(depth + 1)
	}
	return object
}

// special fills the types that cannot be filled by their kind.
func (p *player) special(v reflect.Value, depth int) bool {
	switch to := v.Addr().Interface().(type) {
	case proto.Message:
		p.fillMessage(to.ProtoReflect(), depth)
	case hidden:
		for range p.IntN(3) {
			p.changeHidden(to)
		}
	case *time.Time:
		*to = time.Unix(p.Int64N(3), p.Int64N(2)).UTC()
	case **big.Int:
		*to = new(big.Int).Lsh(big.NewInt(1+p.Int64N(3)), 100)
	case *netip.Addr:
		*to = netip.MustParseAddr(pick(p, "192.0.2.1", "2001:db8::1", "fe80::1%eth0"))
	case *bag:
		to.counts = map[string]int{"x": p.IntN(3)}
	case *uuid.UUID:
		*to = uuid.UUID{byte(p.IntN(5))}
	case *any:
		*to = p.any(depth)
	case **tree:
		if len(p.trees) == 0 || !p.spoils() {
			return false
		}
		*to = pick(p, p.trees...)
	case *tree:
		p.trees = append(p.trees, to)
		return false
	default:
		return false
	}
	return true
}

func (p *player) fill(v reflect.Value, depth int) {
	v.SetZero()
	if p.special(v, depth) || depth > 0 && p.IntN(5) == 0 || depth > 6 {
		return
	}
	switch {
	case v.CanInt():
		v.SetInt(pick[int64](p, 0, 1, 2, -3, 1<<53+1, math.MaxInt64))
	case v.CanUint():
		v.SetUint(pick[uint64](p, 0, 1, 2, math.MaxUint64))
	case v.CanFloat():
		v.SetFloat(p.float())
	}
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.String:
		v.SetString(p.text())
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		p.fill(v.Elem(), depth+1)
	case reflect.Struct:
		for _, f := range v.Fields() {
			p.fill(f, depth+1)
		}
	case reflect.Slice:
		count := p.IntN(max(2, 12-3*depth))
		v.Set(reflect.MakeSlice(v.Type(), count, count))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			p.fill(v.Index(i), depth+1)
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range p.IntN(4) {
			v.SetMapIndex(p.make(v.Type().Key(), depth), p.make(v.Type().Elem(), depth))
		}
	}
}

func (p *player) make(t reflect.Type, depth int) reflect.Value {
	v := reflect.New(t).Elem()
	p.fill(v, depth+1)
	return v
}

// play makes a few changes in place.
func (p *player) play(w *world) {
	for range 1 + p.IntN(5) {
		v := reflect.ValueOf(w).Elem()
		p.change(v.Field(p.IntN(v.NumField())), 1)
	}
}

func (p *player) change(v reflect.Value, depth int) {
	n := nodeFor(v.Type())
	switch {
	case n.layout == message:
		p.changeMessage(messageAt(v), depth)
	case v.CanAddr() && v.Addr().Type().Implements(reflect.TypeFor[hidden]()):
		p.changeHidden(v.Addr().Interface().(hidden))
	case v.Type() == reflect.TypeFor[*big.Int]() && !v.IsNil():
		v.Interface().(*big.Int).Bits()[0]++
	case v.Type() == reflect.TypeFor[bag]() && !v.IsZero():
		v.Interface().(bag).counts["x"]++
	case n.form != asLayout && n.form != asBuffer, v.IsZero(), p.IntN(8) == 0, depth > 8:
		p.fill(v, depth)
	case n.layout == dynamic:
		held := reflect.New(v.Elem().Type()).Elem()
		held.Set(v.Elem())
		p.change(held, depth+1)
		v.Set(held)
	case n.layout == pointer:
		p.change(v.Elem(), depth+1)
	case n.layout == record && v.NumField() > 0:
		p.change(v.Field(p.IntN(v.NumField())), depth+1)
	case n.layout == mapping:
		key := p.make(v.Type().Key(), depth)
		if old := v.MapIndex(key); old.IsValid() && p.IntN(3) == 0 {
			v.SetMapIndex(key, reflect.Value{})
		} else if value := p.make(v.Type().Elem(), depth); old.IsValid() {
			value.Set(old)
			p.change(value, depth+1)
			v.SetMapIndex(key, value)
		} else {
			v.SetMapIndex(key, value)
		}
	case n.layout == slice && (v.Len() == 0 || p.IntN(3) > 0):
		for range 1 + p.IntN(3) {
			at := p.IntN(v.Len() + 1)
			list := reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, 0), v.Slice(0, at))
			if at < v.Len() && p.IntN(2) == 0 {
				at++
			} else {
				list = reflect.Append(list, p.make(v.Type().Elem(), depth))
			}
			v.Set(reflect.AppendSlice(list, v.Slice(at, v.Len())))
		}
	case n.layout != record:
		p.change(v.Index(p.IntN(v.Len())), depth+1)
	}
}

// meaning is JSON with its members sorted and nothing else changed.
func meaning(text []byte) string {
	dec := stdjson.NewDecoder(strings.NewReader(string(text)))
	dec.UseNumber()
	var v any
	if err := dec.Decode(&v); err != nil {
		panic(fmt.Sprintf("%v in %s", err, text))
	}
	return string(must(stdjson.Marshal(v)))
}
