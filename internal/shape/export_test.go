package shape

import (
	"net/netip"
	"reflect"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/internal/testpb/legacypb"
	"github.com/keepblox-go/keepblox/internal/testpb/openpb"
)

// These let the tests that go through package codec use this package's random data.

type (
	Wide   = wide
	Player = player
	Failer = failer
)

func ForPlayers(t *testing.T, property func(Failer, *Player)) { forPlayers(t, property) }

func (p *player) NewWide() *Wide { return p.wide() }

func (p *player) Play(w *Wide) {
	p.breaks = p.bad
	p.playWide(w)
}

func SameMeaning(t Failer, what string, got, want []byte) {
	sameState(t, what, meaning(got), meaning(want))
}

// Subject is a type with a value, for the tests of schemas.
type Subject struct {
	node           *node
	value          reflect.Value
	sharedWithLuau bool
}

func NewPlayer(seed uint64) *Player { return newPlayer(seed, false) }

// NewSubject returns a random value of a random type, or false if that type cannot be stored.
func (p *player) NewSubject() (Subject, bool) {
	s := Subject{sharedWithLuau: p.IntN(4) == 0}
	switch p.IntN(20) {
	case 0:
		s.node, s.value = wides.root, valueAt(p.wide())
	case 1:
		s.node, s.value = worlds.root, valueAt(p.world())
	default:
		typ := p.structType(0)
		if p.IntN(3) == 0 {
			typ = pick(p, rareTypes...)
		}
		s.node, s.value = nodeFor(typ), p.make(typ, -1)
	}
	return s, (&checker{tags: true}).check(s.node, rootPath) == nil
}

type (
	nest  []nest
	Outer struct {
		*Perks
		Rank *int8
		Tier uint8 `json:"tier,omitempty"`
	}
	layered struct {
		*Outer
		On    bool           `json:",string"`
		Text  *string        `json:",string,omitempty"`
		Rate  float32        `json:",string"`
		Zeros [2]Stats       `json:",omitzero"`
		Kind  int            `json:"kind,omitzero"`
		Rest  map[string]int `json:",embed"`
	}
)

var rareTypes = []reflect.Type{
	reflect.TypeFor[nest](), reflect.TypeFor[layered](), reflect.TypeFor[[]layered](),
	reflect.TypeFor[map[time.Time]*[]byte](), reflect.TypeFor[map[netip.Addr][0]int](),
	reflect.TypeFor[map[int8]map[uint64]uint32](), reflect.TypeFor[openpb.Everything](),
	reflect.TypeFor[[]*openpb.Everything](), reflect.TypeFor[legacypb.Account](),
}

func (s Subject) String() string { return s.node.typ.String() }
func (s Subject) Schema() []byte { return schemaOf(s.node, s.sharedWithLuau) }

// Stored returns the encoding, or false if it needs a repair.
func (s Subject) Stored(everyField bool) ([]byte, bool) {
	e := newEncoder(nil, MaxDepth)
	defer e.release()
	e.everyField = everyField
	e.present(s.node, s.value, place{templated: true, noNulls: s.sharedWithLuau})
	draft, err := e.draft()
	return draft.text.JSON, err == nil && draft.Repairs == nil
}

// Load returns what the text loads as, and how many fields and enum values it has that the type lacks.
func (s Subject) Load(text []byte) (loaded Subject, strays int, err error) {
	s.value = s.node.alloc()
	d := decoder{sharedWithLuau: s.sharedWithLuau}
	err = d.read(text, func() { d.value(s.node, s.value, slot{templated: true}) })
	return s, d.strays, err
}

func (s Subject) SharedWithLuau() bool { return s.sharedWithLuau }
