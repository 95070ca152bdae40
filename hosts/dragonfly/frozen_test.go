package dragonfly_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/keepblox-go/keepblox/hosts/dragonfly"
	"github.com/keepblox-go/keepblox/hosts/dragonfly/internal/network"
)

// Stored players must keep opening, so never write testdata/player.json again. Add another file for a new format.
func TestPlayerOfTheFirstFormatOpensWhole(t *testing.T) {
	samples()
	file, err := os.Open("testdata/player.json")
	must(t, err)
	defer file.Close()
	decoder := json.NewDecoder(file)
	decoder.DisallowUnknownFields()
	var p dragonfly.Player
	must(t, decoder.Decode(&p))
	for slot, want := range network.Elaborate() {
		if got, err := p.Inventory[slot].Stack(); err != nil || !network.Same(got, want) {
			t.Errorf("slot %d has %v, and should have %v: %v", slot, got, want, err)
		}
	}
}

func TestPatchInTheManualGivesASword(t *testing.T) {
	f := startFleet(t)
	manual, err := os.ReadFile("../../docs/dragonfly.md")
	must(t, err)
	_, patch, _ := strings.Cut(string(manual), "```json")
	patch, _, _ = strings.Cut(patch, "```")
	client := f.red.join("bob")
	f.patch("bob", patch)
	client.Close()
	f.red.awaitPlayers(0)
	f.patch("bob", patch)
	f.green.join("bob")
	if state := f.green.look("bob").State; strings.Count(state, "item.Sword") != 2 {
		t.Errorf("after a patch online and one offline he has %s", state)
	}
}
