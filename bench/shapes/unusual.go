package shapes

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/google/uuid"
)

// The shapes in this file use what the others lack: pointers, recursion,
// marshalers, long text, bytes and lists of numbers.

var epoch = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

// Town is a builder's map: mostly numbers.
type Town struct {
	Tiles     [][]uint16
	Heights   []float64
	Fog       []byte
	Buildings map[Spot]Building
}

// Spot is a map key with its own text form.
type Spot struct{ X, Y int }

// MarshalText writes "x,y".
func (s Spot) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%d,%d", s.X, s.Y), nil }

// UnmarshalText reads "x,y".
func (s *Spot) UnmarshalText(text []byte) error {
	_, err := fmt.Sscanf(string(text), "%d,%d", &s.X, &s.Y)
	return err
}

// Building stands on a Spot.
type Building struct {
	Kind    string
	Workers [4]int
}

// NewTown returns a town that is, by bytes, 40% tiles, 25% heights, 15% fog and 20% buildings.
func NewTown(size int) *Town {
	r := rand.New(rand.NewPCG(3, 4))
	town := Town{
		Tiles: fill(size*40/100, func(int) []uint16 {
			return fill(200, func(int) uint16 { return uint16(r.IntN(300)) })
		}),
		Heights:   fill(size*25/100, func(int) float64 { return 40 * r.Float64() }),
		Fog:       make([]byte, size*15/100*3/4),
		Buildings: map[Spot]Building{},
	}
	for i := range size * 20 / 100 / 46 {
		town.Buildings[Spot{i % 97, i / 97}] = Building{"mill", [4]int{r.IntN(99), r.IntN(99), 0, r.IntN(99)}}
	}
	return reload[Town](town)
}

// Play paints a tile, lifts some fog and hires a worker.
func (t *Town) Play(step int) {
	t.Tiles[step*7919%len(t.Tiles)][step%40]++
	t.Fog[step*104729%len(t.Fog)]++
	mill := t.Buildings[Spot{step % 8, 0}]
	mill.Workers[2]++
	t.Buildings[Spot{step % 8, 0}] = mill
}

// Vault is a collector's hoard: small objects behind pointers.
type Vault struct {
	Relics map[uuid.UUID]*Relic
	Worn   []uuid.UUID
}

// Relic is one unique item.
type Relic struct {
	Name    string
	Found   time.Time
	Stats   map[string]float64
	Sockets []*Gem `json:",omitempty"`
}

// Gem sits in a Relic.
type Gem struct {
	Colour string
	Grade  int
}

// NewVault returns a vault of relics.
func NewVault(size int) *Vault {
	r := rand.New(rand.NewPCG(5, 6))
	vault := Vault{Relics: map[uuid.UUID]*Relic{}}
	for i := range size / 195 {
		id := uuid.NewSHA1(uuid.Nil, fmt.Append(nil, i))
		vault.Relics[id] = &Relic{
			Name: fmt.Sprint("Relic ", r.IntN(9999)), Found: epoch.Add(time.Duration(r.IntN(1e6)) * time.Second),
			Stats: map[string]float64{
				"might": float64(r.IntN(400)) / 8,
				"luck":  float64(r.IntN(100)) / 100,
				"wear":  0,
			},
			Sockets: []*Gem{{"red", r.IntN(5)}, {"blue", r.IntN(5)}}[:r.IntN(3)],
		}
		if i < 8 {
			vault.Worn = append(vault.Worn, id)
		}
	}
	return reload[Vault](vault)
}

// Play wears a relic down.
func (v *Vault) Play(step int) { v.Relics[v.Worn[step%len(v.Worn)]].Stats["wear"]++ }

// Diary is a role player's record: a sliding log of text, and a tree.
type Diary struct {
	Log    []Line
	Skills *Skill
}

// Line is one entry of the log.
type Line struct {
	At   time.Time
	Text string
}

// Skill leads to more skills.
type Skill struct {
	Name string
	Rank int
	Next []*Skill `json:",omitempty"`
}

// NewDiary returns a diary that is, by bytes, 70% log and 30% tree.
func NewDiary(size int) *Diary {
	skills := make([]*Skill, size*30/100/34)
	for i := range skills {
		skills[i] = &Skill{Name: fmt.Sprint("art_", i), Rank: i % 5}
		if parent := skills[max(0, i-1)/2]; i > 0 {
			parent.Next = append(parent.Next, skills[i])
		}
	}
	return reload[Diary](Diary{Log: fill(size*70/100, line), Skills: skills[0]})
}

func line(i int) Line {
	return Line{
		epoch.Add(time.Duration(i) * time.Minute),
		fmt.Sprint(i, strings.Repeat(` "勇者" придёт à l'aube 🐉`+"\n", 1+i%6)),
	}
}

// Play drops the oldest line, adds one, and trains a skill.
func (d *Diary) Play(step int) {
	d.Log = append(d.Log[1:], line(step))
	d.Skills.Next[step%2].Rank++
}
