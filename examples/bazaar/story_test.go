package bazaar

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var seeds = flag.Uint64("seeds", 4, "how many stories to tell")

var (
	firstVerbs = []string{"buy", "gift"}
	allVerbs   = []string{
		"buy", "gift", "look", "deposit", "withdraw", "list", "cancel", "bid", "challenge", "resign",
	}
	// The last of them is never online, so that mail waits through both releases.
	everyone = []string{"ann", "bo", "cy", "di", "sleeper"}
)

type game interface {
	Do(ctx context.Context, player string, r Request) (Reply, error)
}

type release func(*keepblox.Server) (game, error)

// idle is short, so that releases meet requests.
const idle = 2 * time.Second

func openMixed(srv *keepblox.Server) (game, error)  { return Open(srv, true, idle) }
func openSecond(srv *keepblox.Server) (game, error) { return Open(srv, false, idle) }

type node struct {
	*sim.Server
	game
	release release
}

type story struct {
	t      *testing.T
	w      *sim.World
	ledger *sim.Economy
	fleet  [2]node
	verbs  []string // those that some server knows
	over   bool
	tally  map[string]int
	// These are all that clients were told they had made.
	listings, matches []made
}

// made is a listing or a match, and the request that made it.
type made struct {
	Request
	by string
}

func TestNothingIsLostOrDuplicated(t *testing.T) {
	tally := map[string]int{}
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { tell(t, seed, tally) })
	}
	t.Log(tally)
	for _, event := range append([]string{"crash", "unknown outcome", "refusal"}, allVerbs...) {
		if tally[event] == 0 {
			t.Errorf("no story had a %s", event)
		}
	}
}

func TestStoryReplays(t *testing.T) {
	if first := tell(t, 1, map[string]int{}); tell(t, 1, map[string]int{}) != first {
		t.Error("two runs of one seed differ")
	}
}

func tell(t *testing.T, seed uint64, tally map[string]int) (hash uint64) {
	w := sim.Test(t, sim.Options{Seed: seed})
	s := &story{t: t, w: w, ledger: sim.NewEconomy(w), verbs: firstVerbs, tally: tally}
	s.fleet = [2]node{s.boot(w.Start("A"), openFirst), s.boot(w.Start("B"), openFirst)}
	for _, player := range everyone {
		s.ledger.Adjust(purse(player), startCoins)
	}
	w.Inject(sim.Fault{Op: sim.Put, Chance: 0.03, Effect: sim.LoseAnswer})
	w.Inject(sim.Fault{Op: sim.Put, Chance: 0.01, Effect: sim.LandLate, Delay: time.Second})
	w.Inject(sim.Fault{Op: sim.Put, Chance: 0.01, Effect: sim.HangAfter})
	w.Inject(sim.Fault{Op: sim.Put, Chance: 0.01, Effect: sim.CrashAfter})

	tasks := []*sim.Task{w.Go(s.deploy)}
	for _, player := range everyone[:len(everyone)-1] {
		tasks = append(tasks, w.Go(func(context.Context) error { s.play(player); return nil }))
	}
	w.Go(s.restartCrashed)
	for _, task := range tasks {
		must(t, task.Wait())
	}
	w.Settle()
	w.Run(2 * time.Minute) // for dead servers' transfers to arrive
	auditor := w.Start("audit")
	must(t, auditor.Do(func(ctx context.Context) error { return s.audit(ctx, auditor) }))
	return w.Hash()
}

func (s *story) boot(server *sim.Server, open release) node {
	game, err := open(server.KeepBlox())
	must(s.t, err)
	return node{server, game, open}
}

// deploy is the rolling restart, in its two passes.
func (s *story) deploy(context.Context) error {
	for _, next := range []release{openMixed, openSecond} {
		for i := range s.fleet {
			s.w.Sleep(10 * time.Second)
			_ = s.fleet[i].Call(5*time.Second, s.fleet[i].KeepBlox().Shutdown) // or it is killed
			s.fleet[i], s.verbs = s.boot(s.fleet[i].Restart(), next), allVerbs
		}
	}
	s.w.Sleep(10 * time.Second)
	s.over = true
	return nil
}

func (s *story) restartCrashed(context.Context) error {
	for {
		s.w.Sleep(time.Second)
		for i, n := range s.fleet {
			if n.Crashed() {
				s.fleet[i] = s.boot(n.Restart(), n.release)
				s.tally["crash"]++
			}
		}
	}
}

// play is a client. It enters in the ledger only what it was told had happened.
func (s *story) play(player string) {
	var seen Player
	for n := 0; !s.over; n++ {
		r := s.choose(player, seen, fmt.Sprint(n))
		reply, err := s.ask(player, r)
		if err == nil {
			s.record(player, r)
		} else {
			s.tally["refusal"]++
		}
		seen = reply.Player
		s.w.Sleep(time.Duration(s.w.Rand().IntN(500)) * time.Millisecond)
	}
}

// ask repeats a request, on any server, until it is settled.
func (s *story) ask(player string, r Request) (Reply, error) {
	for {
		var reply Reply
		server := pick(s.w, s.fleet[:])
		err := server.Call(5*time.Second, func(ctx context.Context) (err error) {
			reply, err = server.game.Do(ctx, player, r)
			return err
		})
		if Final(err) {
			return reply, err
		}
		s.note(err)
		s.w.Sleep(100 * time.Millisecond)
	}
}

func (s *story) note(err error) {
	switch {
	case errors.Is(err, keepblox.ErrUnknownOutcome):
		s.tally["unknown outcome"]++
	case errors.Is(err, keepblox.ErrNewerSchema),
		errors.Is(err, keepblox.ErrSchema),
		errors.Is(err, keepblox.ErrMigration):
		s.t.Fatalf("one release cannot read what the other wrote: %v", err)
	}
}

func (s *story) choose(player string, seen Player, id string) Request {
	r := Request{
		ID: id, Verb: pick(s.w, s.verbs), To: pick(s.w, everyone), Name: player + id,
		Give: Lot{Item: pick(s.w, seen.Items).ID}, Price: s.w.Rand().Int64N(30),
	}
	switch r.Verb {
	case "gift":
		r.Give.Coins = s.w.Rand().Int64N(10)
	case "bid", "cancel":
		listing := pick(s.w, s.listings[max(0, len(s.listings)-4):])
		r.Name, r.To, r.Price = listing.Name, listing.by, listing.Price
	case "resign":
		match := pick(s.w, s.matches[max(0, len(s.matches)-4):])
		r.Name, r.To, r.Price = match.Name, match.by, match.Price
	}
	return r
}

// purse counts each owner's coins apart, so that a payment made twice shows too.
func purse(owner string) string { return owner + "'s coins" }

func (s *story) record(player string, r Request) {
	pay := func(from, to string, coins int64) {
		s.ledger.Adjust(purse(from), -coins)
		s.ledger.Adjust(purse(to), coins)
	}
	s.tally[r.Verb]++
	switch r.Verb {
	case "buy":
		s.ledger.Adjust(purse(player), -swordPrice)
		s.ledger.Mint(fmt.Sprint(Item{ID: fmt.Sprintf("%q/%s", player, r.ID), Kind: "sword", Level: 1}))
	case "gift":
		pay(player, r.To, r.Give.Coins)
	case "deposit":
		pay(player, guild, r.Price)
	case "withdraw":
		pay(guild, player, r.Price)
	case "list":
		s.listings = append(s.listings, made{r, player})
	case "bid":
		pay(player, r.To, r.Price)
	case "challenge":
		s.matches = append(s.matches, made{r, player})
		pay(player, r.Name, r.Price)
		pay(r.To, r.Name, r.Price)
	case "resign":
		pay(r.Name, r.To, 2*r.Price)
	}
}

// audit loads every player, since only a load applies waiting mail.
func (s *story) audit(ctx context.Context, on *sim.Server) error {
	server, err := Open(on.KeepBlox(), false, idle)
	if err != nil {
		return err
	}
	g, err := server.guilds.Read(ctx, guild)
	if err != nil {
		return err
	}
	all := []sim.Holding{{Store: "Guilds", Key: guild, Amounts: map[string]int64{purse(guild): g.Bank}}}
	for _, player := range everyone {
		p, err := server.players.Load(ctx, player)
		if err != nil {
			return err
		}
		all = append(all, holding("Players", player, p.Data()))
	}
	for _, made := range s.listings {
		listing, err := server.listings.Read(ctx, made.Name)
		if err != nil {
			return err
		}
		var held Player
		held.add(listing.Goods)
		all = append(all, holding("Listings", made.Name, held))
	}
	for _, made := range s.matches {
		match, err := server.matches.Read(ctx, made.Name)
		if err != nil {
			return err
		}
		all = append(all, holding("Matches", made.Name, Player{Coins: match.Pot}))
	}
	s.ledger.Audit(all...)
	return nil
}

// holding names an item by all its fields, so that one damaged on the way is lost.
func holding(store, key string, d Player) sim.Holding {
	h := sim.Holding{Store: store, Key: key, Amounts: map[string]int64{purse(key): d.Coins}}
	for _, item := range d.Items {
		h.Items = append(h.Items, fmt.Sprint(item))
	}
	return h
}

func pick[T any](w *sim.World, list []T) (one T) {
	if len(list) > 0 {
		one = list[w.Rand().IntN(len(list))]
	}
	return one
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
