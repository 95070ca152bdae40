package shape

import (
	stdjson "encoding/json"
	"fmt"
	"math/big"
	"net/netip"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"pgregory.net/rapid"
)

// This file holds the plan to encoding/json, over generated types and tags.

var leafTypes = []reflect.Type{
	reflect.TypeFor[bool](), reflect.TypeFor[string](), reflect.TypeFor[int8](), reflect.TypeFor[int64](),
	reflect.TypeFor[uint16](), reflect.TypeFor[uint64](), reflect.TypeFor[float32](), reflect.TypeFor[float64](),
	reflect.TypeFor[[]byte](), reflect.TypeFor[time.Time](), reflect.TypeFor[time.Duration](),
	reflect.TypeFor[uuid.UUID](), reflect.TypeFor[*big.Int](), reflect.TypeFor[netip.Addr](), reflect.TypeFor[bag](),
}

func (p *player) anyType(depth int) reflect.Type {
	if depth > 3 || p.IntN(2) == 0 {
		return pick(p, leafTypes...)
	}
	inner := p.anyType(depth + 1)
	switch p.IntN(7) {
	case 0:
		return reflect.PointerTo(indirect(inner))
	case 1:
		return reflect.SliceOf(inner)
	case 2:
		return reflect.ArrayOf(2, inner)
	case 3:
		key := pick(p, reflect.TypeFor[string](), reflect.TypeFor[int64](), reflect.TypeFor[uuid.UUID]())
		return reflect.MapOf(key, inner)
	}
	return p.structType(depth + 1)
}

func (p *player) structType(depth int) reflect.Type {
	var fields []reflect.StructField
	for i := range 1 + p.IntN(4) {
		goName := fmt.Sprint(pick(p, "Coins", "Kind", "ID", "Ärmel"), 10*depth+i)
		f := reflect.StructField{Name: goName, Type: p.anyType(depth)}
		var options string
		switch p.IntN(12) {
		case 0:
			options = ",omitempty"
		case 1:
			options = ",omitzero"
		case 2:
			if form, _ := formOf(indirect(f.Type)); canQuote(form) {
				options = ",string"
			}
		case 3:
			f.Type, options = p.structType(depth+4), pick(p, ",inline", ",embed")
		case 4:
			f.Type, f.Anonymous = pick(p, reflect.TypeFor[Stats](), reflect.TypeFor[*Perks]()), true
			f.Name = indirect(f.Type).Name()
		case 5:
			f.Type, options = reflect.TypeFor[map[string]int](), pick(p, ",inline", ",unknown")
		case 6:
			if p.IntN(10) == 0 {
				options = pick(p, ",case:ignore", ",format:base64", ",string", ",omitEmpty")
			}
		}
		name := pick(p, "", "", "", "", "", strings.ToLower(f.Name), "a b-"+f.Name, "€"+f.Name, "-", "kind", "KIND")
		f.Tag = reflect.StructTag(fmt.Sprintf(`json:"%s%s"`, name, options))
		if !f.Anonymous || !strings.Contains(fmt.Sprint(fields), f.Name) {
			fields = append(fields, f)
		}
	}
	return reflect.StructOf(fields)
}

// respell rewrites JSON in ways that encoding/json mostly reads too.
func (p *player) respell(text []byte) []byte {
	dec, out := jsontext.NewDecoder(strings.NewReader(string(text))), new(strings.Builder)
	enc := jsontext.NewEncoder(out, jsontext.AllowDuplicateNames(true), jsontext.Multiline(p.IntN(2) == 0))
	for {
		token, err := dec.ReadToken()
		if err != nil {
			return []byte(out.String())
		}
		kind, length := dec.StackIndex(dec.StackDepth())
		switch isName := kind == '{' && length%2 == 1; {
		case isName && p.IntN(4) == 0:
			token = jsontext.String(pick(p, strings.ToLower, strings.ToUpper, fold)(token.String()))
		case !isName && strings.ContainsRune(`"0tf`, rune(token.Kind())) && p.IntN(20) == 0:
			token = jsontext.Null
		}
		if err := enc.WriteToken(token); err != nil {
			panic(err)
		}
	}
}

// caught reports whether a type has a catch-all. That takes the members whose
// names were changed, where encoding/json drops them.
func caught(n *node, seen map[*node]bool) bool {
	if n == nil || seen[n] {
		return false
	}
	seen[n] = true
	found := n.rest != nil || caught(n.elem, seen)
	for _, p := range n.parts {
		found = found || caught(p.node, seen)
	}
	return found
}

func TestWhatEncodingJSONWroteOrWouldReadLoadsTheSameOrFails(t *testing.T) {
	var tried, loaded int
	seeded(t, func(t *rapid.T) {
		p := newPlayer(rapid.Uint64().Draw(t, "seed"), false)
		for range 20 {
			tried++
			if standardProperty(t, p) {
				loaded++
			}
		}
	})
	// A plan that refused everything would pass the property.
	if loaded < tried*2/3 {
		t.Errorf("only %d of %d values loaded", loaded, tried)
	}
}

func FuzzStandard(f *testing.F) {
	fuzzPlayers(f, func(t failer, p *player) {
		p.bad = false
		standardProperty(t, p)
	})
}

// allowedFailure matches the causes for which what encoding/json wrote may fail to load.
var allowedFailure = regexp.MustCompile("does not fit float|another member has this name")

func standardProperty(t failer, p *player) (loaded bool) {
	typ := p.structType(0)
	n := nodeFor(typ)
	if (&checker{tags: true}).check(n, rootPath) != nil {
		return false
	}
	original := n.alloc()
	p.fill(original, 0)
	text, err := stdjson.Marshal(original.Addr().Interface())
	if err != nil {
		return false
	}
	respelled := p.IntN(2) == 0 && !caught(n, map[*node]bool{})
	if respelled {
		text = p.respell(text)
	}
	want, got := n.alloc(), n.alloc()
	if stdjson.Unmarshal(text, want.Addr().Interface()) != nil {
		return false
	}
	d := new(decoder)
	if err := d.read(text, func() { d.value(n, got, slot{templated: true}) }); err != nil {
		if !respelled && !allowedFailure.MatchString(err.Error()) {
			t.Fatalf("%v\n%s\n%s", err, typ, text)
		}
		return false
	}
	if a, b := describe(got), describe(want); a != b {
		t.Fatalf("%s\n%s\nloaded as\n%s\nwant\n%s", typ, text, a, b)
	}
	return true
}

// describe lists the parts of a value that are not zero. So an embedded pointer
// whose fields are all null may be nil, and an empty catch-all may be too.
func describe(v reflect.Value) string {
	if v.Kind() == reflect.Pointer && v.IsNil() {
		return ""
	}
	if hasMarshaler(indirect(v.Type())) {
		return string(must(stdjson.Marshal(v.Interface())))
	}
	var parts []string
	switch v.Kind() {
	case reflect.Pointer:
		return "&" + describe(v.Elem())
	case reflect.Struct:
		for f, inner := range v.Fields() {
			if text := describe(inner); text != "" && (!f.Anonymous || text != "&") {
				parts = append(parts, f.Name+":"+text)
			}
		}
	case reflect.Map:
		entries := map[string]string{}
		for key, inner := range v.Seq2() {
			entries[fmt.Sprint(key)] = describe(inner)
		}
		if len(entries) > 0 {
			parts = append(parts, fmt.Sprint(entries))
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			parts = append(parts, "["+describe(v.Index(i))+"]")
		}
	default:
		if !v.IsZero() {
			return fmt.Sprintf("%#v", v)
		}
	}
	if parts == nil {
		return ""
	}
	return "{" + strings.Join(parts, " ") + "}"
}

func TestCatchAllKeysThatLookLikeOtherMembersSurvive(t *testing.T) {
	plan := must(For[[]item]())
	want := []item{
		{Extra: map[string]any{"Extra": map[string]any{"a": true}}},
		{Extra: map[string]any{"COUNT": int64(3)}},
	}
	got, _, err := load(plan, must(save(plan, &want, UnknownFields{}, nil)).JSON, nil)
	if err != nil || !reflect.DeepEqual(*got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}
