package shape_test

import (
	"bytes"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/conform"
	"github.com/keepblox-go/keepblox/internal/jsonpatch"
	"github.com/keepblox-go/keepblox/internal/outline"
	"github.com/keepblox-go/keepblox/internal/shape"
)

var schemaSeeds = flag.Uint64("schema.seeds", 25, "how many random types the test of schemas tries")

var oddValues = strings.Fields(`null true false 0 -0 1 -1 1.0 1.5 0.1 0.123456789 127 128 -129 255 256 65536 1e3
	16777217 2147483648 4294967296 9007199254740993 9223372036854775808 18446744073709551616 1e39 1e-50 1e400
	"" "a" "5" "05" "-0" "1.50" "70000" "true" "null" "\"a\"" "aGk=" "aGk" "aGl=" "NaN" "RARITY_RARE" "RARITY_NEW"
	"2030-01-02T03:04:05Z" "2030-01-02T03:04:05.10+01:00" "2030-01-02t03:04:05z" "2030-06-30T23:59:60Z"
	"0000-01-02T03:04:05Z" "2030-01-02T03:04:05+24:00" "2030-01-02T03:04:05.0000000001Z" "1.5s" "90s" "a_b"
	"192.0.2.1" "2001:DB8::1" "0a000000-0000-0000-0000-000000000000" "0A000000-0000-0000-0000-000000000000"
	[] {} [1] [1,2] [null] [[]] [{}] ["a"] {"a":1} {"1":1} {"a":null}
	{"m":null,"t":"buffer","base64":"aGk="} {"m":null,"t":"buffer","base64":"?"} {"m":null,"t":"buffer"}`)

var oddNames = strings.Fields(`a 1 01 -1 +1 128 256 18446744073709551616 true kind KIND Tier COUNT Speed Rest Extra
	2030-01-02T03:04:05Z 2030-01-02T03:04:05.0Z 192.0.2.1 0a000000-0000-0000-0000-000000000000`)

type part struct {
	path  jsontext.Pointer
	value outline.Value
}

func partsOf(path jsontext.Pointer, value outline.Value) []part {
	parts := []part{{path, value}}
	for i, child := range value.Children() {
		token := strconv.Itoa(i)
		if value.Kind() == '{' {
			token = string(child.Name().Unquoted())
		}
		parts = append(parts, partsOf(path.AppendToken(token), child)...)
	}
	return parts
}

func oneOf[T any](p *shape.Player, options []T) T { return options[p.IntN(len(options))] }

// randomPatch returns a patch of one operation, and the path that it writes. The patch may not apply.
func randomPatch(p *shape.Player, parts, others []part) ([]byte, jsontext.Pointer) {
	op, path, value := "replace", oneOf(p, parts).path, oneOf(p, oddValues)
	switch other := oneOf(p, others); p.IntN(8) {
	case 0:
		op = "remove"
	case 1:
		op, path = "add", path.Parent().AppendToken(oneOf(p, oddNames))
	case 2:
		op, path = "add", path.AppendToken(oneOf(p, []string{"-", oneOf(p, oddNames)}))
	case 3:
		op, path, value = "add", other.path, string(other.value.Text())
	case 4:
		name := oneOf(p, []string{oneOf(p, oddNames), strings.ToUpper(other.path.LastToken())})
		op, path, value = "add", other.path.Parent().AppendToken(name), string(other.value.Text())
	}
	quoted, _ := jsontext.AppendQuote(nil, path)
	return fmt.Appendf(nil, `[{"op":%q,"path":%s,"value":%s}]`, op, quoted, value), path
}

// judge does what a player's server does with patched data. It returns nil if that is stored as it is written.
func judge(s shape.Subject, text []byte) (loads bool, refusal error) {
	loaded, strays, err := s.Load(text)
	if err != nil {
		return false, err
	}
	stored, ok := loaded.Stored(false)
	whole, _ := loaded.Stored(true)
	if strays > 0 || !ok {
		return true, fmt.Errorf("it has %d strays, or needs a repair", strays)
	}
	return true, shape.Altered(text, stored, whole)
}

func TestASchemaAcceptsWhatIsStoredAndAgreesWithALoad(t *testing.T) {
	var types, accepted, refused int
	for seed := range *schemaSeeds {
		p := shape.NewPlayer(seed)
		s, ok := p.NewSubject()
		if !ok {
			continue
		}
		stored, ok := s.Stored(false)
		whole, _ := s.Stored(true)
		if _, refusal := judge(s, stored); !ok || refusal != nil {
			continue // the value has kept fields, or needs a repair
		}
		types++
		schema := s.Schema()
		if !bytes.Equal(schema, s.Schema()) {
			t.Fatalf("seed %d: two schemas of %s differ", seed, s)
		}
		typ, err := conform.Compile(schema)
		if err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, schema)
		}
		// A number has no fault that data could share, so every fault is new.
		if _, err := typ.CheckChange([]byte("0"), stored); err != nil {
			t.Fatalf("seed %d: what the library stores is refused: %v\n%s\n%s", seed, err, s, stored)
		}
		root, _ := new(outline.Outline).Read(stored)
		wholeRoot, _ := new(outline.Outline).Read(whole)
		parts, others := partsOf("", root), partsOf("", wholeRoot)
		for range 60 {
			patch, path := randomPatch(p, parts, others)
			patched, err := jsonpatch.Apply(stored, patch)
			if err != nil || patched[0] != '{' && patched[0] != '[' {
				continue
			}
			path = jsontext.Pointer(strings.TrimSuffix(string(path), "/-"))
			unjudged, fault := typ.CheckChange(stored, patched)
			if slices.ContainsFunc(unjudged, func(own jsontext.Pointer) bool {
				own = jsontext.Pointer(strings.TrimSuffix(string(own), "/@type")) // it decides the fields beside it
				return own.Contains(path) || path.Contains(own)
			}) {
				continue
			}
			loads, refusal := judge(s, patched)
			switch {
			case fault == nil && !loads:
				t.Errorf("seed %d: %s is accepted, and does not load: %v\n%.300s", seed, patch, refusal, s)
			case fault == nil && refusal != nil && isRobloxSpelling(s, refusal):
			case fault != nil && refusal == nil && leavesOut(s, patched, path.Parent()):
			case (fault == nil) != (refusal == nil):
				t.Errorf("seed %d: of %s the schema says %v, and a load %v\n%.300s", seed, patch, fault, refusal, s)
			case fault == nil:
				accepted++
			default:
				refused++
			}
		}
	}
	t.Logf("%d types, %d changes accepted, %d refused", types, accepted, refused)
	if uint64(types) < *schemaSeeds/2 || accepted < 5*types || refused < 5*types {
		t.Error("too few cases were tried")
	}
}

// isRobloxSpelling recognises two things that load, and that a server spells in its own way: Luau's list for a map
// with the keys 1 to n, and an object inside an any that is made into a buffer.
func isRobloxSpelling(s shape.Subject, refusal error) bool {
	text := refusal.Error()
	listForMap := s.SharedWithLuau() && strings.Contains(text, ": [") && strings.Contains(text, "would be stored as {")
	return listForMap || strings.Contains(text, ".base64: {")
}

// leavesOut reports whether a struct around a path is left out for being zero. A server then need not store a field
// that the schema requires.
func leavesOut(s shape.Subject, text []byte, path jsontext.Pointer) bool {
	loaded, _, _ := s.Load(text)
	stored, _ := loaded.Stored(false)
	root, _ := new(outline.Outline).Read(stored)
	return !slices.ContainsFunc(partsOf("", root), func(p part) bool { return p.path == path })
}

func TestTheSchemaOfASmallType(t *testing.T) {
	type Pet struct {
		Name string
		Age  uint8 `json:",omitzero"`
		Kids []Pet `json:",omitzero"`
	}
	plan, err := shape.For[struct{ Pets [2]Pet }]()
	if err != nil {
		t.Fatal(err)
	}
	want := jsontext.Value(`{"$schema":"https://json-schema.org/draft/2020-12/schema","$ref":"#/$defs/struct","$defs":{
		"Pet":{"type":"object","properties":{"Name":{"type":"string"},"Age":{"$ref":"#/$defs/uint8"},
			"Kids":{"anyOf":[{"type":"null"},{"type":"array","items":{"$ref":"#/$defs/Pet"}}]}},
			"required":["Name"],"additionalProperties":false},
		"struct":{"type":"object",
			"properties":{"Pets":{"type":"array","items":{"$ref":"#/$defs/Pet"},"minItems":2,"maxItems":2}},
			"required":["Pets"],"additionalProperties":false},
		"uint8":{"description":"a whole number from 0 to 255","type":"integer","minimum":0,"maximum":255}}}`)
	if err := want.Compact(); err != nil || !bytes.Equal(plan.Schema(), want) {
		t.Errorf("got %s\nwant %s (%v)", plan.Schema(), want, err)
	}
}

func BenchmarkSchema(b *testing.B) {
	plan, err := shape.For[shape.Wide]()
	if err != nil {
		b.Fatal(err)
	}
	var schema []byte
	for b.Loop() {
		schema = plan.Schema()
	}
	b.ReportMetric(float64(len(schema)), "bytes")
}
