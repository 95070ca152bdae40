package shape

import (
	"container/list"
	stdjson "encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/fieldmaskpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/keepblox-go/keepblox/internal/testpb/legacypb"
	"github.com/keepblox-go/keepblox/internal/testpb/opaquepb"
	"github.com/keepblox-go/keepblox/internal/testpb/openpb"
)

// wide adds to world what is hard to copy: messages, private state and aliases.
type wide struct {
	World   world
	Message *openpb.Everything
	Opaque  opaquepb.Everything
	Gear    []*openpb.Item
	Stash   map[string]*opaquepb.Item
	Account *legacypb.Account

	Shelf   shelf
	Purse   *purse
	Latest  latest
	Queue   queue
	Queues  []queue
	Shelves map[string]*shelf
	Deck    deck
	Ratio   big.Rat
	Held    any
	Sockets []socket

	Bag      []*item
	Row      []item
	Equipped *item // one of Bag

	Hand  *item            `json:"-"` // one of Bag
	Slot  *item            `json:"-"` // one of Row
	Worn  *openpb.Item     `json:"-"` // one of Message.Items
	Index map[string]*item `json:"-"` // of Bag
	mu    sync.Mutex       `json:"-"` //nolint:unused // a lock beside the data, as games have
}

var wides = must(For[wide]())

// hidden is a type whose state only its own methods can reach.
type hidden interface {
	put(name string, amount float64)
}

// shelf is a sync.Map behind marshalers.
type shelf struct{ amounts sync.Map }

func (s *shelf) put(name string, amount float64) { s.amounts.Store(name, amount) }

func (s *shelf) MarshalJSON() ([]byte, error) {
	plain := map[string]float64{}
	for name, amount := range s.amounts.Range {
		plain[name.(string)] = amount.(float64)
	}
	return stdjson.Marshal(plain)
}

func (s *shelf) UnmarshalJSON(text []byte) error { return putAll(s, text) }

func putAll(h hidden, text []byte) error {
	var plain map[string]float64
	err := stdjson.Unmarshal(text, &plain)
	for name, amount := range plain {
		h.put(name, amount)
	}
	return err
}

// purse is a map behind a lock.
type purse struct {
	mu      sync.Mutex
	amounts map[string]float64
}

func (p *purse) put(name string, amount float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.amounts == nil {
		p.amounts = map[string]float64{}
	}
	p.amounts[name] = amount
}

func (p *purse) MarshalJSON() ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return stdjson.Marshal(maps.Collect(maps.All(p.amounts)))
}

func (p *purse) UnmarshalJSON(text []byte) error { return putAll(p, text) }

// latest changes what an atomic pointer points to.
type latest struct{ name atomic.Pointer[[]byte] }

func (l *latest) put(name string, _ float64) {
	l.name.CompareAndSwap(nil, new([]byte))
	*l.name.Load() = append((*l.name.Load())[:0], name...)
}

func (l *latest) MarshalText() ([]byte, error) {
	if name := l.name.Load(); name != nil {
		return *name, nil
	}
	return nil, nil
}

func (l *latest) UnmarshalText(text []byte) error {
	l.name.Store(&text)
	return nil
}

// queue holds a list that points to itself, so it breaks if it is moved.
type queue struct{ names list.List }

func (q *queue) put(name string, _ float64) { q.names.PushBack(name) }

func (q *queue) MarshalJSON() ([]byte, error) {
	names := []string{}
	for e := q.names.Front(); e != nil; e = e.Next() {
		names = append(names, e.Value.(string))
	}
	return stdjson.Marshal(names)
}

func (q *queue) UnmarshalJSON(text []byte) error {
	var names []string
	err := stdjson.Unmarshal(text, &names)
	for _, name := range names {
		q.put(name, 0)
	}
	return err
}

// deck supplies its own clone, and has state that is not stored.
type deck struct {
	cards []string
	draws int
}

func (d *deck) put(name string, _ float64)      { d.cards, d.draws = append(d.cards, name), d.draws+1 }
func (d *deck) Clone() deck                     { return deck{slices.Clone(d.cards), d.draws} }
func (d *deck) MarshalJSON() ([]byte, error)    { return stdjson.Marshal(d.cards) }
func (d *deck) UnmarshalJSON(text []byte) error { return stdjson.Unmarshal(text, &d.cards) }

// socket has marshalers because it holds an interface. It has private state only if that holds a gem.
type socket struct{ Part hidden }

// sigil has exported state, and gem private state without marshalers.
type (
	sigil struct{ Amounts map[string]float64 }
	gem   struct{ sigil sigil }
)

func (s *sigil) put(name string, amount float64) { s.Amounts[name] = amount }
func (g *gem) put(name string, amount float64)   { g.sigil.put(name, amount) }

func (s *socket) put(name string, amount float64) {
	if s.Part == nil && name == "a" {
		s.Part = &gem{sigil{map[string]float64{}}}
	} else if s.Part == nil {
		s.Part = &sigil{map[string]float64{}}
	}
	s.Part.put(name, amount)
}

func (s socket) MarshalJSON() ([]byte, error) {
	if g, ok := s.Part.(*gem); ok {
		return stdjson.Marshal(map[string]sigil{"gem": g.sigil})
	}
	return stdjson.Marshal(map[string]hidden{"sigil": s.Part})
}

func (s *socket) UnmarshalJSON(text []byte) error {
	var parts map[string]*sigil
	err := stdjson.Unmarshal(text, &parts)
	if inner := parts["gem"]; inner != nil {
		s.Part = &gem{*inner}
	} else if inner := parts["sigil"]; inner != nil {
		s.Part = inner
	}
	return err
}

func (p *player) changeHidden(h hidden) {
	amount := float64(p.IntN(100))
	if p.breaks && p.IntN(10) == 0 {
		amount = math.NaN() // the marshaler fails on it
	}
	h.put(pick(p, "a", "b", "c"), amount)
}

func (p *player) wide() *wide {
	w := new(wide)
	for i := range reflect.TypeFor[wide]().NumField() {
		p.changeWide(w, i, true)
	}
	return w
}

// playWide makes a few changes in place.
func (p *player) playWide(w *wide) {
	for range 1 + p.IntN(6) {
		p.changeWide(w, p.IntN(reflect.TypeFor[wide]().NumField()), false)
	}
}

func (p *player) changeWide(w *wide, field int, fresh bool) {
	v := valueAt(w).Field(field)
	switch name := reflect.TypeFor[wide]().Field(field).Name; {
	case name == "mu":
	case name == "Ratio":
		w.Ratio.Add(&w.Ratio, big.NewRat(1, 3))
	case name == "Queues" && (len(w.Queues) == 0 || p.IntN(4) == 0):
		w.Queues = make([]queue, p.IntN(6)) // the game must not move them either
	case name == "Queues":
		p.changeHidden(&w.Queues[p.IntN(len(w.Queues))])
	case name == "Held":
		p.changeHeld(w)
	case name == "Equipped":
		p.alias(&w.Equipped, w.Bag)
	case name == "Hand":
		p.alias(&w.Hand, w.Bag)
	case name == "Slot" && len(w.Row) > 0:
		p.alias(&w.Slot, []*item{&w.Row[p.IntN(len(w.Row))]})
	case name == "Worn" && w.Worn != nil && p.IntN(2) == 0:
		w.Worn.Count++
	case name == "Worn" && len(w.Message.GetItems()) > 0:
		w.Worn = pick(p, w.Message.GetItems()...)
	case name == "Index":
		w.Index = map[string]*item{}
		for i, it := range w.Bag {
			w.Index[fmt.Sprint(i)] = it
		}
	case name == "Slot", name == "Worn":
	case fresh:
		p.fill(v, 1)
	default:
		p.change(v, 1)
	}
}

// alias points at one of the items, or changes the item that is pointed at.
func (p *player) alias(at **item, items []*item) {
	if *at != nil && p.IntN(2) == 0 {
		(*at).Count++
	} else if len(items) > 0 {
		*at = pick(p, items...)
	}
}

func (p *player) changeHeld(w *wide) {
	switch held := w.Held.(type) {
	case *openpb.Item:
		p.changeMessage(held.ProtoReflect(), 1)
	case *shelf:
		p.changeHidden(held)
	case bag:
		held.counts["x"]++
	}
	if w.Held == nil || p.IntN(3) == 0 {
		w.Held = pick[any](p, &openpb.Item{Name: p.text()}, new(shelf), bag{map[string]int{}})
	}
}

func (p *player) fillMessage(m protoreflect.Message, depth int) {
	if p.wellKnown(m, depth) {
		return
	}
	for range p.IntN(max(1, 14-3*depth)) {
		p.changeMessage(m, depth)
	}
}

func (p *player) wellKnown(m protoreflect.Message, depth int) bool {
	var value proto.Message
	switch m.Interface().(type) {
	case *timestamppb.Timestamp:
		value = &timestamppb.Timestamp{Seconds: p.Int64N(3) * 1e9, Nanos: p.Int32N(2)}
		if p.spoils() {
			value = &timestamppb.Timestamp{Seconds: 1e15}
		}
	case *durationpb.Duration:
		value = &durationpb.Duration{Seconds: -p.Int64N(3)}
	case *fieldmaskpb.FieldMask:
		value = &fieldmaskpb.FieldMask{Paths: []string{pick(p, "a.b", "display_name")}}
	case *anypb.Any:
		value = must(anypb.New(pick[proto.Message](p, &openpb.Item{Wear: p.float()}, durationpb.New(5))))
	case *structpb.Value:
		value = pick(p, structpb.NewNullValue(), structpb.NewNumberValue(p.float()), structpb.NewStringValue(p.text()),
			structpb.NewBoolValue(true), structpb.NewStructValue(new(structpb.Struct)),
			structpb.NewListValue(new(structpb.ListValue)))
	default:
		return false
	}
	proto.Reset(m.Interface())
	proto.Merge(m.Interface(), value)
	if v, ok := m.Interface().(*structpb.Value); ok && v.GetStructValue() != nil {
		p.fillMessage(v.GetStructValue().ProtoReflect(), depth+1)
	} else if ok && v.GetListValue() != nil {
		p.fillMessage(v.GetListValue().ProtoReflect(), depth+1)
	}
	return true
}

// changeMessage changes one field in place, and prefers those that are set.
func (p *player) changeMessage(m protoreflect.Message, depth int) {
	fields := m.Descriptor().Fields()
	if p.wellKnown(m, depth) || fields.Len() == 0 {
		return
	}
	fd := fields.Get(p.IntN(fields.Len()))
	for i := 0; i < 4 && !m.Has(fd); i++ {
		fd = fields.Get(p.IntN(fields.Len()))
	}
	switch to := m.Interface().(type) {
	case *legacypb.Account:
		if p.IntN(3) == 0 {
			fd = pick(p, legacypb.E_Karma, legacypb.E_Nicknames).TypeDescriptor()
		}
	case *openpb.Everything:
		if p.IntN(5) == 0 {
			fd = fields.ByName("items")
		} else if p.spoils() && p.IntN(4) == 0 {
			to.Child = to
		}
	}
	switch {
	case depth > 12:
	case m.Has(fd) && p.IntN(6) == 0:
		m.Clear(fd)
	case fd.IsMap():
		entries := m.Mutable(fd).Map()
		key := p.scalar(fd.MapKey()).MapKey()
		if entries.Has(key) && p.IntN(2) == 0 {
			entries.Clear(key)
		} else {
			entries.Set(key, p.protoValue(fd.MapValue(), entries.Get(key), entries.NewValue, depth))
		}
	case fd.IsList():
		p.changeList(fd, m.Mutable(fd).List(), depth)
	case m.Has(fd):
		m.Set(fd, p.protoValue(fd, m.Get(fd), nil, depth))
	default:
		m.Set(fd, p.protoValue(fd, protoreflect.Value{}, func() protoreflect.Value { return m.NewField(fd) }, depth))
	}
}

func (p *player) changeList(fd protoreflect.FieldDescriptor, items protoreflect.List, depth int) {
	if items.Len() == 0 || p.IntN(2) == 0 {
		items.Append(p.protoValue(fd, protoreflect.Value{}, items.NewElement, depth))
		return
	}
	i := p.IntN(items.Len())
	if p.IntN(2) == 0 {
		items.Set(i, p.protoValue(fd, items.Get(i), nil, depth))
		return
	}
	items.Set(i, items.Get(items.Len()-1))
	items.Truncate(items.Len() - 1)
}

// protoValue changes old in place if it is a message, and else makes a new value.
func (p *player) protoValue(
	fd protoreflect.FieldDescriptor, old protoreflect.Value, blank func() protoreflect.Value, depth int,
) protoreflect.Value {
	switch {
	case fd.Message() == nil:
		return p.scalar(fd)
	case old.IsValid():
		p.changeMessage(old.Message(), depth+1)
		return old
	}
	v := blank()
	p.fillMessage(v.Message(), depth+1)
	return v
}

func (p *player) scalar(fd protoreflect.FieldDescriptor) protoreflect.Value {
	switch kind := fd.Kind().String(); {
	case kind == "bool":
		return protoreflect.ValueOfBool(p.IntN(2) == 0)
	case kind == "string":
		return protoreflect.ValueOfString(p.text())
	case kind == "bytes":
		return protoreflect.ValueOfBytes([]byte(p.text()))
	case kind == "enum":
		return protoreflect.ValueOfEnum(fd.Enum().Values().Get(p.IntN(fd.Enum().Values().Len())).Number())
	case kind == "float":
		return protoreflect.ValueOfFloat32(float32(p.float()))
	case kind == "double":
		return protoreflect.ValueOfFloat64(p.float())
	case kind == "uint32" || kind == "fixed32":
		return protoreflect.ValueOfUint32(pick[uint32](p, 0, 1, math.MaxUint32))
	case kind == "uint64" || kind == "fixed64":
		return protoreflect.ValueOfUint64(pick[uint64](p, 0, 1, math.MaxUint64))
	case strings.HasSuffix(kind, "32"):
		return protoreflect.ValueOfInt32(pick[int32](p, 0, 1, math.MinInt32))
	}
	return protoreflect.ValueOfInt64(pick[int64](p, 0, 1, 1<<53+1, math.MinInt64))
}

// identities maps the path of each reference in w to its address. It looks into
// messages as their users can, and not into private state.
func identities(w *wide) map[string]uintptr {
	found := map[string]uintptr{}
	above := map[[2]uintptr]bool{}
	var walk func(path string, v reflect.Value)
	walk = func(path string, v reflect.Value) {
		if kind := v.Kind(); kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice {
			id := [2]uintptr{v.Pointer(), uintptr(kind)}
			if v.IsNil() || v.Type() == reflect.TypeFor[*gem]() || kind == reflect.Slice && v.Cap() == 0 ||
				above[id] || len(found) > 20_000 {
				return
			}
			found[path], above[id] = v.Pointer(), true
			defer delete(above, id)
		}
		switch v.Kind() {
		case reflect.Pointer, reflect.Interface:
			walk(path+"*", v.Elem())
		case reflect.Map, reflect.Slice, reflect.Array:
			for key, inner := range v.Seq2() {
				walk(fmt.Sprintf("%s[%v]", path, key), inner)
			}
		case reflect.Struct:
			if nodeFor(v.Type()).message != nil {
				walkMessage(path, messageAt(v), walk)
				return
			}
			for f, inner := range v.Fields() {
				if f.IsExported() {
					walk(path+"."+f.Name, inner)
				}
			}
		}
	}
	walk("", valueAt(w))
	return found
}

func walkMessage(path string, m protoreflect.Message, walk func(string, reflect.Value)) {
	m.Range(func(fd protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		child := func(step any, v protoreflect.Value) {
			if inner, ok := v.Interface().(protoreflect.Message); ok {
				walk(fmt.Sprintf("%s.%s[%v]", path, fd.Name(), step), reflect.ValueOf(inner.Interface()))
			}
		}
		switch {
		case fd.IsMap():
			v.Map().Range(func(key protoreflect.MapKey, v protoreflect.Value) bool {
				child(key, v)
				return true
			})
		case fd.IsList():
			for i := range v.List().Len() {
				child(i, v.List().Get(i))
			}
		default:
			child("", v)
		}
		return true
	})
}

// aliases maps the path of each reference to the first path that has its address.
func aliases(w *wide) map[string]string {
	all := identities(w)
	first, named := map[uintptr]string{}, map[string]string{}
	for i := range w.Row {
		all[fmt.Sprint(".Row[", i, "]&")] = reflect.ValueOf(&w.Row[i]).Pointer()
	}
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if strings.HasPrefix(path, ".World") || strings.Contains(path, "Extra") { // values of no size have one address
			continue
		}
		if first[all[path]] == "" {
			first[all[path]] = path
		}
		named[path] = first[all[path]]
	}
	return named
}

// state is what is stored of w, and what its unstored fields hold.
func state(w *wide) string {
	unstored := []any{w.Hand, w.Slot, w.Worn, w.Index, w.World.Scratch, w.Deck.draws}
	return string(must(save(wides, w, UnknownFields{}, nil)).JSON) + string(must(repaired(unstored, nil)).JSON)
}
