package dragonfly_test

import (
	"strings"
	"testing"

	"github.com/df-mc/dragonfly/server/item"

	"github.com/keepblox-go/keepblox/hosts/dragonfly/internal/network"
)

const fullInventory = 36 * 64

func diamonds(count int) item.Stack { return item.NewStack(item.Diamond{}, count) }

func TestFiftyHopsNeverChangeTheTotalOfDiamonds(t *testing.T) {
	const hops = 50
	f := startFleet(t)
	from, to := f.red, f.green
	client, made, interrupted := from.join("ana"), 0, 0
	for hop := range hops {
		added := fullInventory - from.look("ana").Diamonds
		from.ask(network.Add, "ana", added)
		made += added
		dropped := from.count().Ground
		go client.DropEverything()
		eventually(t, "the first drop", func() bool { return from.count().Ground > dropped })

		next := to.join("ana")
		if reason := client.AwaitEnd(); hop == 0 && !strings.Contains(reason, "somewhere else") {
			t.Errorf("the first client was told %q", reason)
		}
		from.awaitPlayers(0)
		has := to.look("ana").Diamonds
		if total := has + from.count().Ground + to.count().Ground; total != made {
			t.Fatalf("after hop %d there are %d diamonds, and %d were made", hop+1, total, made)
		}
		if has > 0 {
			interrupted++
		}
		client, from, to = next, to, from
	}
	t.Logf("%d diamonds were made, and %d of %d hops came while she was dropping them", made, interrupted, hops)
	if interrupted < hops/2 {
		t.Error("too few hops interrupted the player for this test to show anything")
	}
}

func TestStateMovesWithThePlayerAndThePlaceStaysWithItsWorld(t *testing.T) {
	f := startFleet(t)
	f.red.join("ana")
	spawn := f.red.look("ana").Position
	want := f.red.ask(network.Equip, "ana", 0)
	for _, n := range []*node{f.green, f.red, f.green, f.red} {
		n.join("ana")
		got, place := n.look("ana"), network.Equipped
		if n == f.green {
			place = spawn
		}
		if got.State != want.State || got.Position != place {
			t.Fatalf("she is at %v with\n%s\nand should be at %v with\n%s", got.Position, got.State, place, want.State)
		}
		f.mustHaveOneSession(n)
	}
}

func TestEveryItemComesBackEqualAfterAKill(t *testing.T) {
	f := startFleet(t)
	pages := (len(samples()) + network.PageSize - 1) / network.PageSize
	f.red.joinMany(pages)
	for page := range pages {
		f.red.ask(network.Fill, numbered(page), page)
	}
	for page := range pages {
		eventually(t, "a beat to carry the items", func() bool {
			return len(f.peek(numbered(page)).Player.Inventory) > 0
		})
	}
	f.red.Kill()
	f.green.joinMany(pages)
	for page := range pages {
		f.green.ask(network.Check, numbered(page), page)
	}
}

// How soon a beat carries play is a timing, which BenchmarkKill measures.
func TestKillInMidPlayKeepsWhatBeatsCarried(t *testing.T) {
	f := startFleet(t)
	f.red.join("ana")
	found, carried := 0, 0
	eventually(t, "beats to carry play", func() bool {
		found = f.red.ask(network.Add, "ana", 1).Diamonds
		carried = f.storedDiamonds("ana")
		return carried >= 50
	})
	f.red.Kill()
	f.green.join("ana")
	if has := f.green.look("ana").Diamonds; has < carried || has > found {
		t.Errorf("she has %d diamonds, of which a beat had carried %d and she had found %d", has, carried, found)
	}
}

func TestItemsOnTheCursorOutlastAHopAndAKill(t *testing.T) {
	f := startFleet(t)
	pickUp := func(n *node, client *network.Client) {
		eventually(t, "the client to see its diamonds", func() bool { return client.Diamonds() == 70 })
		must(t, client.PickUpFirstSlot())
		if left := n.look("ana").Diamonds; left == 70 {
			t.Fatal("nothing was moved to the cursor")
		}
	}
	client := f.red.join("ana")
	f.red.ask(network.Add, "ana", 70)
	pickUp(f.red, client)

	client = f.green.join("ana")
	f.green.mustHave("ana", 70)
	pickUp(f.green, client)
	f.awaitPulls(f.green, "ana")
	f.green.Kill()
	f.red.join("ana")
	f.red.mustHave("ana", 70)
}

func TestQuitHandlerCannotDropWhatAHandOverHasTaken(t *testing.T) {
	f := startFleet(t)
	must(t, f.red.join("ana").Do("fight"))
	f.red.ask(network.Add, "ana", 9)
	onGreen := f.green.join("ana")
	f.red.awaitPlayers(0)
	f.green.mustHave("ana", 9)
	eventually(t, "the handler", func() bool { return strings.Contains(f.red.Log(), "ana has fled with 100 coins") })

	// A player who leaves by herself does pay for it.
	must(t, onGreen.Do("fight"))
	onGreen.Close()
	f.green.awaitPlayers(0)
	f.awaitStored("ana", 0)
	if red, green := f.red.count().Ground, f.green.count().Ground; red != 0 || green != 9 {
		t.Errorf("%d diamonds lie on red and %d on green, want 0 and 9", red, green)
	}
}

func TestDeadPlayerComesBackAliveWithoutWhatSheDropped(t *testing.T) {
	f := startFleet(t)
	f.red.join("ana")
	f.red.ask(network.Add, "ana", 9)
	f.red.ask(network.Kill, "ana", 0)
	f.green.join("ana")
	f.mustHaveOneSession(f.green)
	got := f.green.look("ana")
	if got.Diamonds != 0 || f.red.count().Ground != 9 || !strings.Contains(got.State, "health 20 of 20") {
		t.Errorf("%d diamonds lie on red, and she has %s", f.red.count().Ground, got.State)
	}
}

func TestShutdownStoresEveryPlayer(t *testing.T) {
	f := startFleet(t)
	f.red.join("ana")
	cancel, err := network.StayLoading(f.red.Address, "bob")
	must(t, err)
	defer cancel()
	f.red.ask(network.Add, "ana", 9)
	must(t, f.red.Shutdown())
	if stored := f.storedDiamonds("ana"); stored != 9 || f.red.Log() != "" {
		t.Errorf("%d diamonds are stored, want 9", stored)
	}
}
