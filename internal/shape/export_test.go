package shape

import "testing"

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
