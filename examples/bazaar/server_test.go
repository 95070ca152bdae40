package bazaar

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

// table is one server without faults.
type table struct {
	t    *testing.T
	w    *sim.World
	host *sim.Server
	*Server
}

func newTable(t *testing.T) table {
	w := sim.Test(t, sim.Options{Seed: 1})
	host := w.Start("A")
	server, err := Open(host.KeepBlox(), false, time.Minute)
	must(t, err)
	return table{t, w, host, server}
}

func (a table) try(player string, r Request) (reply Reply, err error) {
	err = a.host.Do(func(ctx context.Context) (err error) {
		reply, err = a.Do(ctx, player, r)
		return err
	})
	a.w.Run(time.Second) // for mail
	return reply, err
}

func (a table) do(player string, r Request) Reply {
	a.t.Helper()
	reply, err := a.try(player, r)
	must(a.t, err)
	return reply
}

// has checks a player's coins, items and wins.
func (a table) has(player string, want ...int) {
	a.t.Helper()
	d := a.do(player, Request{Verb: "look"}).Player
	if got := []int{int(d.Coins), len(d.Items), d.Wins}; !slices.Equal(got, want) {
		a.t.Errorf("%s has %v coins, items and wins, not %v", player, got, want)
	}
}

func TestFirstRequestsShareALoad(t *testing.T) {
	a := newTable(t)
	var tasks []*sim.Task
	for _, id := range []string{"1", "2", "2"} {
		tasks = append(tasks, a.host.Go(func(ctx context.Context) error {
			_, err := a.Do(ctx, "ann", Request{ID: id, Verb: "buy"})
			return err
		}))
	}
	for _, task := range tasks {
		must(t, task.Wait())
	}
	a.has("ann", 460, 2, 0)
}

func TestAnOfflineSellerIsPaidOnce(t *testing.T) {
	a := newTable(t)
	sword := a.do("ann", Request{ID: "1", Verb: "buy"}).Player.Items[0].ID
	a.do("ann", Request{ID: "2", Verb: "list", Name: "lot", Give: Lot{Item: sword}, Price: 50})
	a.w.Run(2 * time.Minute)
	if a.w.Stored("Players", "ann").Holder != "" {
		t.Fatal("ann is still online")
	}
	bid := Request{ID: "1", Verb: "bid", Name: "lot", To: "ann", Price: 50}
	a.do("bo", bid)
	a.do("bo", bid)
	if _, err := a.try("cy", bid); !errors.Is(err, ErrRefused) {
		t.Errorf("a second buyer got %v", err)
	}
	a.has("ann", 530, 0, 0)
	a.has("bo", 450, 1, 0)
}

func TestOnlyTheSellerCancelsAListing(t *testing.T) {
	a := newTable(t)
	a.do("ann", Request{ID: "1", Verb: "list", Name: "lot", Give: Lot{Coins: 7}})
	cancel := Request{ID: "2", Verb: "cancel", Name: "lot"}
	if _, err := a.try("bo", cancel); !errors.Is(err, ErrRefused) {
		t.Errorf("another player got %v", err)
	}
	a.has("ann", 493, 0, 0)
	a.do("ann", cancel)
	a.has("ann", 500, 0, 0)
}

func TestAWinnerWhoHasLeftGetsTheStakes(t *testing.T) {
	a := newTable(t)
	a.has("bo", 500, 0, 0)
	a.do("ann", Request{ID: "1", Verb: "challenge", Name: "duel", To: "bo", Price: 30})
	a.has("bo", 470, 0, 0)
	bo, _ := a.players.Profile("bo")
	must(t, a.host.Do(bo.Release))
	a.do("ann", Request{ID: "2", Verb: "resign", Name: "duel", To: "bo"})
	a.has("ann", 470, 0, 0)
	a.has("bo", 530, 0, 1)
}

func TestBadRequestsAreSettledAndChangeNothing(t *testing.T) {
	a := newTable(t)
	a.has("bo", 500, 0, 0)
	for _, r := range []Request{
		{Verb: "buy"},
		{ID: "1", Verb: "gift", To: "bo", Give: Lot{Coins: -1}},
		{ID: "1", Verb: "gift", To: "bo", Give: Lot{Item: "crown"}},
		{ID: "1", Verb: "gift", Give: Lot{Coins: 1}},
		{ID: "1", Verb: "withdraw", Price: 1},
		{ID: "1", Verb: "deposit", Price: 501},
		{ID: "1", Verb: "list", Name: "lot", Price: -1},
		{ID: "1", Verb: "list", Give: Lot{Coins: 1}},
		{ID: "1", Verb: "bid", Name: "none", To: "bo"},
		{ID: "1", Verb: "challenge", Name: "duel", To: "ann"},
		{ID: "1", Verb: "challenge", Name: "duel", To: "cy"},
		{ID: "1", Verb: "challenge", Name: "duel", To: "bo", Price: 501},
		{ID: "1", Verb: "resign", Name: "none", To: "bo"},
	} {
		if _, err := a.try("ann", r); err == nil || !Final(err) {
			t.Errorf("%+v: %v", r, err)
		}
	}
	a.has("ann", 500, 0, 0)
	a.has("bo", 500, 0, 0)
}

func TestIdlePlayerIsReleasedAndRanked(t *testing.T) {
	a := newTable(t)
	a.do("ann", Request{ID: "1", Verb: "buy"})
	a.w.Run(45 * time.Second)
	a.do("bo", Request{ID: "1", Verb: "deposit", Price: 5})
	a.w.Run(45 * time.Second)
	if a.w.Stored("Players", "ann").Holder != "" || a.w.Stored("Players", "bo").Holder == "" {
		t.Error("ann is still locked, or bo is not")
	}
	a.w.Run(time.Minute)
	reply := a.do("ann", Request{Verb: "look"})
	if got := fmt.Sprint(reply.Top, reply.Score); got != "[{bo 495} {ann 480}] 480" {
		t.Error(got)
	}
}

func TestFirstReleaseDataMigrates(t *testing.T) {
	const fixture = `{"Gold":900,"Items":[{"ID":"x","Name":"sword","Level":9}]}`
	d, err := keepblox.Migrate(keepblox.StoreOptions[Player]{Migrations: migrations}, []byte(fixture), 0)
	must(t, err)
	if d.Coins != 900 || !slices.Equal(d.Items, []Item{{ID: "x", Kind: "sword", Level: 9}}) {
		t.Errorf("%+v", d)
	}
}
