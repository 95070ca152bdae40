package dragonfly_test

import (
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/hosts/dragonfly/internal/network"
	"github.com/keepblox-go/keepblox/internal/testservers"
)

func TestSecondLoginEndsWithOneSession(t *testing.T) {
	f := startFleet(t)
	first := f.red.join("ana")
	f.red.ask(network.Add, "ana", 5)
	f.red.mustRefuse("ana", "already logged in")
	must(t, first.Do("pin"))
	f.green.mustRefuse("ana", "still in a game")
	f.green.mustRefuse(network.Banned, "banned")
	must(t, first.Do("buy order-1"))
	f.mustHaveOneSession(f.red)
	f.red.mustHave("ana", 6)

	first.Close()
	f.red.awaitPlayers(0)
	f.red.join("ana")
	f.red.mustHave("ana", 6)
}

func TestCancelledLoadingScreenFreesTheProfile(t *testing.T) {
	f := startFleet(t)
	f.red.join("ana")
	f.red.ask(network.Add, "ana", 5)
	load := func(n *node) (cancel func()) {
		cancel, err := network.StayLoading(n.Address, "ana")
		must(t, err)
		t.Cleanup(cancel)
		if got := n.count(); got.Profiles != 1 || got.Players != 0 {
			t.Fatalf("on the loading screen, the server has %d profiles and %d players", got.Profiles, got.Players)
		}
		return cancel
	}
	cancel := load(f.green)
	cancel()
	f.mustHaveOneSession(nil)

	// A client that has hung on its loading screen gives way to a login on its own server, and on another.
	for _, next := range []*node{f.green, f.red} {
		load(f.green)
		client := next.join("ana")
		f.mustHaveOneSession(next)
		next.mustHave("ana", 5)
		client.Close()
		next.awaitPlayers(0)
	}
}

func TestDatabaseOutageTurnsLoginsAwayAndLosesNothing(t *testing.T) {
	t.Parallel()
	database := testservers.StartPostgres(t).URL()
	link := testservers.StartProxy(t, database)
	f := startFleetOf(t,
		network.Settings{Backend: link.URL(), LoadTimeout: 5 * time.Second}, network.Settings{Backend: database})
	f.green.join("bob")
	f.green.ask(network.Add, "bob", 7)
	ana, cy, dee := f.red.join("ana"), f.red.join("cy"), f.red.join("dee")
	f.red.ask(network.Add, "ana", 5)
	f.red.ask(network.Add, "cy", 3)

	link.Down()
	f.red.ask(network.Add, "ana", 4)
	ana.Close()
	// This trade stays undecided. Its players can spend nothing meanwhile, keep what they gain, and may leave.
	must(t, cy.Say("sell dee"))
	eventually(t, "the holds", func() bool { return f.red.look("cy").Held && f.red.look("dee").Held })
	must(t, cy.Say("drop"))
	must(t, cy.Do("note-mode"))
	f.red.ask(network.Add, "cy", 20)
	f.red.ask(network.Add, "dee", 30)
	dee.Close()
	f.red.mustRefuse("bob", "could not be loaded")
	link.Up()

	eventually(t, "the trade", func() bool { return f.red.look("cy").Diamonds == 22 })
	eventually(t, "the client to see it", func() bool { return cy.Diamonds() == 22 })
	for name, want := range map[string]int{"ana": 9, "bob": 7, "dee": 31} {
		f.red.join(name)
		f.red.mustHave(name, want)
	}
	f.red.awaitPlayers(4)
	f.green.awaitPlayers(0)
	must(t, cy.Say("restore-mode"))
	f.awaitPulls(f.red, "cy")
	if got := f.red.look("cy").State; f.red.count().Ground != 0 || !strings.Contains(got, "mode world.survival") {
		t.Errorf("%d diamonds were dropped during the hold, and after it she has %s", f.red.count().Ground, got)
	}
}

func TestWorldThatHangsCostsOnlyTime(t *testing.T) {
	f := startFleet(t)
	ana, bob := f.red.join("ana"), f.red.join("bob")
	f.red.ask(network.Add, "ana", 50)
	f.red.ask(network.Add, "bob", 60)
	f.awaitStored("ana", 50)

	f.red.ask(network.Hang, "", 10_000)
	for range 20 { // these wait for the world, and must find her gone
		must(t, ana.Say("drop"))
	}
	f.gift("bob", 1)
	f.green.join("ana")
	f.green.mustHave("ana", 50)

	must(t, bob.Do("wait"))
	f.red.awaitPlayers(1)
	eventually(t, "the gift", func() bool { return f.red.look("bob").Diamonds == 61 })
	f.green.mustHave("ana", 50)
	if dropped := f.red.count().Ground; dropped != 0 {
		t.Errorf("she dropped %d diamonds on red, after green had given her all of them", dropped)
	}
	if !strings.Contains(f.red.Log(), "the engine has not run") {
		t.Error("the hang was not reported")
	}
}
