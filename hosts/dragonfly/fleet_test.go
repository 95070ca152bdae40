package dragonfly_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/hosts/dragonfly/internal/network"
	"github.com/keepblox-go/keepblox/services/connect"
)

func TestMain(m *testing.M) {
	network.ServeIfAsked()
	os.Exit(m.Run())
}

// fleet is two Dragonfly processes, and a service beside them that holds no player.
type fleet struct {
	t          testing.TB
	red, green *node
	store      *keepblox.Store[network.Data]
	admin      *admin.Client
}

type node struct {
	*network.Server
	t testing.TB
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sqliteURL(t testing.TB) string { return "sqlite:" + filepath.Join(t.TempDir(), "game.db") }

func startFleet(t *testing.T) *fleet {
	t.Parallel()
	url := sqliteURL(t)
	return startFleetOf(t, network.Settings{Backend: url}, network.Settings{Backend: url})
}

// startFleetOf connects the service to green's back end.
func startFleetOf(t testing.TB, red, green network.Settings) *fleet {
	red.World, green.World = "red", "green"
	f := &fleet{t: t, red: startNode(t, red), green: startNode(t, green)}
	backend, err := connect.Open(t.Context(), green.Backend)
	must(t, err)
	keep, err := keepblox.NewServer(backend, keepblox.ServerOptions{})
	must(t, err)
	f.store, err = keepblox.NewStore(keep, "Players", keepblox.StoreOptions[network.Data]{})
	must(t, err)
	f.admin, err = admin.New(backend, admin.Options{})
	must(t, err)
	t.Cleanup(func() {
		must(t, f.admin.Close(context.Background()))
		must(t, keep.Shutdown(context.Background()))
		must(t, backend.Close())
	})
	return f
}

func startNode(t testing.TB, settings network.Settings) *node {
	server, err := network.Start(settings)
	must(t, err)
	t.Cleanup(func() {
		server.Kill()
		if log := server.Log(); t.Failed() || strings.Contains(log, "panic") || strings.Contains(log, "goroutine ") {
			t.Errorf("%s logged:\n%s", settings.World, log)
		}
	})
	return &node{server, t}
}

func (n *node) join(name string) *network.Client {
	n.t.Helper()
	client, err := network.Join(n.Address, name)
	must(n.t, err)
	n.t.Cleanup(client.Close)
	return client
}

func numbered(i int) string { return fmt.Sprint("player", i) }

// joinMany logs in the numbered players below count.
func (n *node) joinMany(count int) {
	n.t.Helper()
	var logins errgroup.Group
	logins.SetLimit(4)
	for i := range count {
		logins.Go(func() error {
			client, err := network.Join(n.Address, numbered(i))
			if err == nil {
				n.t.Cleanup(client.Close)
			}
			return err
		})
	}
	must(n.t, logins.Wait())
}

func (n *node) mustRefuse(name, reason string) {
	n.t.Helper()
	client, err := network.Join(n.Address, name)
	if err == nil {
		client.Close()
	}
	if err == nil || !strings.Contains(err.Error(), reason) {
		n.t.Fatalf("%s's login gave %v, and should be refused with %q", name, err, reason)
	}
}

func (n *node) ask(verb network.Verb, name string, number int) network.Reply {
	n.t.Helper()
	reply, err := n.Ask(network.Request{Verb: verb, Player: name, Number: number})
	must(n.t, err)
	return reply
}

func (n *node) look(name string) network.Reply {
	n.t.Helper()
	return n.ask(network.Look, name, 0)
}

func (n *node) count() network.Reply {
	n.t.Helper()
	return n.ask(network.Count, "", 0)
}

func (n *node) mustHave(name string, diamonds int) {
	n.t.Helper()
	if got := n.look(name).Diamonds; got != diamonds {
		n.t.Fatalf("%s has %d diamonds, and should have %d", name, got, diamonds)
	}
}

func (n *node) awaitPlayers(count int) {
	n.t.Helper()
	eventually(n.t, "the number of players and of profiles", func() bool {
		reply := n.count()
		return reply.Players == count && reply.Profiles == count
	})
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// peek returns what a crash at this moment would leave.
func (f *fleet) peek(name string) network.Data {
	f.t.Helper()
	data, err := f.store.Peek(f.t.Context(), network.Key(name))
	must(f.t, err)
	return data
}

func (f *fleet) storedDiamonds(name string) int {
	f.t.Helper()
	return new(f.peek(name).Player).Count(diamonds(1))
}

func (f *fleet) awaitStored(name string, count int) {
	f.t.Helper()
	eventually(f.t, "a beat to carry the diamonds", func() bool { return f.storedDiamonds(name) == count })
}

// awaitPulls waits until two more pulls of a player on a server have reached the database.
func (f *fleet) awaitPulls(n *node, name string) {
	f.t.Helper()
	for range 2 {
		want := f.peek(name).Player.Experience + 1
		n.ask(network.Learn, name, want)
		eventually(f.t, "a pull", func() bool { return f.peek(name).Player.Experience == want })
	}
}

func (f *fleet) gift(name string, count int, options ...keepblox.Option) {
	f.t.Helper()
	must(f.t, f.store.Send(f.t.Context(), network.Key(name), network.Gift{Diamonds: count}, options...))
}

func (f *fleet) patch(name, patch string) {
	f.t.Helper()
	_, err := f.admin.Edit(f.t.Context(), "Players", network.Key(name), []byte(patch), admin.EditOptions{})
	must(f.t, err)
}

// mustHaveOneSession checks that only one of the servers has a player and a profile.
func (f *fleet) mustHaveOneSession(on *node) {
	f.t.Helper()
	for _, n := range []*node{f.red, f.green} {
		if n == on {
			n.awaitPlayers(1)
		} else {
			n.awaitPlayers(0)
		}
	}
}
