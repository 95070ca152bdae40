package dragonfly_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/hosts/dragonfly/internal/network"
)

func TestGiftPurchaseAndOperatorsEditEachArriveOnceAndStay(t *testing.T) {
	f := startFleet(t)
	client := f.red.join("ana")
	f.red.ask(network.Add, "ana", 1)
	for range 2 {
		f.gift("ana", 10, keepblox.WithID("gift"))
		must(t, client.Do("buy order-1"))
	}
	eventually(t, "the gift", func() bool { return f.red.look("ana").Diamonds >= 12 })
	f.patch("ana", `[{"op": "add", "path": "/Player/Inventory/20", "value": {"Name": "minecraft:diamond", "Count": 40}},
		{"op": "add", "path": "/Player/Waiting/-", "value": {"Name": "minecraft:diamond", "Count": 100}},
		{"op": "replace", "path": "/Player/Health", "value": 7},
		{"op": "replace", "path": "/Player/Food", "value": 9}]`)
	const want = 1 + 10 + 1 + 40 + 100
	f.red.mustHave("ana", want)
	eventually(t, "the client to see them", func() bool { return client.Diamonds() == want })
	f.awaitPulls(f.red, "ana")
	f.red.mustHave("ana", want)

	f.green.join("ana")
	got := f.green.look("ana")
	if got.Diamonds != want || got.Coins != 90 || !strings.Contains(got.State, "health 7 of 20 and 0 food 9") {
		t.Errorf("after a hop she has %d diamonds, %d coins and %s", got.Diamonds, got.Coins, got.State)
	}
}

func TestWhatFitsNoSlotWaitsAndIsNeverLost(t *testing.T) {
	f := startFleet(t)
	f.red.join("ana")
	f.red.ask(network.Add, "ana", fullInventory-1)
	f.gift("ana", 3)
	f.patch("ana", `[{"op": "add", "path": "/Player/Armour/0", "value": {"Name": "minecraft:diamond", "Count": 5}},
		{"op": "add", "path": "/Player/EnderChest/99", "value": {"Name": "minecraft:diamond", "Count": 6}},
		{"op": "add", "path": "/Player/EnderChest/0", "value": {"Name": "minecraft:diamond", "Count": 71}},
		{"op": "add", "path": "/Player/EnderChest/1", "value": {"Name": "lobby:compass", "Count": 1}}]`)
	const owned = fullInventory - 1 + 3 + 5 + 6 + (71 - 64)
	f.awaitPulls(f.red, "ana")
	f.awaitStored("ana", owned)
	if warnings := strings.Count(f.red.Log(), "lobby:compass"); warnings != 1 {
		t.Errorf("the unknown item was reported %d times, want once", warnings)
	}

	client := f.green.join("ana")
	for range 64 {
		must(t, client.Say("drop"))
	}
	must(t, client.Do("wait"))
	eventually(t, "the rest to arrive", func() bool { return f.green.look("ana").Diamonds == owned-64 })
	f.awaitPulls(f.green, "ana")
	if waiting := f.peek("ana").Player.Waiting; len(waiting) != 1 || waiting[0].Name != "lobby:compass" {
		t.Errorf("%+v waits, and only the unknown item should", waiting)
	}
}

func TestTradesConserveDiamondsWhileBothPlayersDropThem(t *testing.T) {
	const rounds, each = 40, 1000
	f := startFleet(t)
	clients := map[string]*network.Client{"ana": f.red.join("ana"), "bob": f.red.join("bob")}
	for name := range clients {
		f.red.ask(network.Add, name, each)
	}
	for round := range rounds {
		must(t, clients["ana"].Say("sell bob"))
		for range 10 {
			must(t, clients["ana"].Say("drop"))
			must(t, clients["bob"].Say("drop"))
		}
		eventually(t, "the trade", func() bool { return f.red.look("ana").Coins == 101+round })
	}
	total := 0
	for name := range clients {
		f.green.join(name)
		total += f.green.look(name).Diamonds
	}
	f.red.awaitPlayers(0)
	dropped := f.red.count().Ground
	if total+dropped != 2*each || dropped == 0 || f.green.look("bob").Coins != 100-rounds {
		t.Errorf("they have %d diamonds and have dropped %d, of %d", total, dropped, 2*each)
	}
}

func TestCallThatWouldWaitInAHandlerIsRefused(t *testing.T) {
	f := startFleet(t)
	client := f.red.join("ana")
	if err := client.Do("buy-here order-1"); err == nil || !strings.Contains(err.Error(), "on another goroutine") {
		t.Errorf("a purchase in a handler gave %v", err)
	}
	f.red.mustHave("ana", 0)
}

func TestCallsFollowAPlayerBetweenDimensions(t *testing.T) {
	const journeys = 5
	f := startFleet(t)
	client := f.red.join("ana")
	for journey := range journeys {
		must(t, client.Do("travel"))
		must(t, client.Do(fmt.Sprint("buy order-", journey)))
		arrival := []string{"Nether", "Overworld"}[journey%2]
		eventually(t, "her arrival", func() bool { return f.red.look("ana").Dimension == arrival })
	}
	f.green.join("ana")
	f.red.join("ana")
	if got := f.red.look("ana"); got.Diamonds != journeys || got.Dimension != "Nether" {
		t.Errorf("she has %d diamonds in the %s, want %d in the nether", got.Diamonds, got.Dimension, journeys)
	}

	f.patch("ana", `[{"op": "test", "path": "/Player/Places/0/World", "value": "red"},
		{"op": "replace", "path": "/Player/Places/0/Dimension", "value": "end"},
		{"op": "replace", "path": "/Player/Places/0/X", "value": 42}]`)
	eventually(t, "the operator's move", func() bool { return f.red.look("ana").Dimension == "End" })
	f.awaitPulls(f.red, "ana")
	if place := f.peek("ana").Player.Places[0]; place.Dimension != "end" || place.X != 42 {
		t.Errorf("her stored place is %+v", place)
	}
}

func TestItemGivenByMutateIsReported(t *testing.T) {
	f := startFleet(t)
	must(t, f.red.join("ana").Do("mutate"))
	eventually(t, "the report", func() bool { return strings.Contains(f.red.Log(), "Use Edit instead") })
}
