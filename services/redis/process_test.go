package redis_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/internal/fleettest"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/connect"
)

// victimVariable makes the test binary a game server on the back end that it names.
const victimVariable = "KEEPBLOX_REDIS_VICTIM"

const victimsPlayers, earned = 20, 7

type wallet struct{ Earned, Gems int }

func openWallets(backend *services.Backend) (*keepblox.Store[wallet], error) {
	server, err := keepblox.NewServer(backend, keepblox.ServerOptions{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, err
	}
	return keepblox.NewStore(server, "Players", keepblox.StoreOptions[wallet]{
		Template: wallet{Gems: 1},
		OnMessage: func(d *wallet, _ keepblox.Message) error {
			d.Gems++
			return nil
		},
	})
}

// undelivering never lets a write to a friend's key through.
type undelivering struct{ services.DataStore }

func (u undelivering) Put(ctx context.Context, w services.Write) (services.Version, error) {
	if strings.HasPrefix(w.Key.Name, "friend") {
		<-ctx.Done()
		return "", ctx.Err()
	}
	return u.DataStore.Put(ctx, w)
}

// playUntilKilled has each player earn without a save. Every other one first gives a friend a gem,
// which is debited and not delivered.
func playUntilKilled(ctx context.Context, url string) error {
	backend, err := connect.Open(ctx, url)
	if err != nil {
		return err
	}
	backend.Data = undelivering{backend.Data}
	store, err := openWallets(backend)
	if err != nil {
		return err
	}
	err = fleettest.All(victimsPlayers, func(i int) error {
		p, err := store.Load(ctx, fmt.Sprint("player", i))
		if err != nil {
			return err
		}
		if i%2 == 0 {
			// The call waits for the delivery too, so it is left running.
			go func() {
				_ = p.Transfer(ctx, func(d *wallet, out keepblox.Outbox) error {
					d.Gems--
					out.Send(store, fmt.Sprint("friend", i), "gem")
					return nil
				})
			}()
			for p.Data().Gems > 0 {
				time.Sleep(time.Millisecond)
			}
			err = p.Save(ctx)
		}
		if err != nil {
			return err
		}
		return p.Mutate(func(d *wallet) { d.Earned = earned })
	})
	if err != nil {
		return err
	}
	fmt.Println("playing")
	_, err = io.Copy(io.Discard, os.Stdin) // until the test has gone
	return err
}

// startVictim returns once the database has the victim's play, which nobody has asked it to save.
func startVictim(t *testing.T, url string, backend *services.Backend) (kill func()) {
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), victimVariable+"="+url), os.Stderr
	_, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	kill = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // "killed"
	}
	t.Cleanup(kill)
	_, err = bufio.NewReader(out).ReadString('\n')
	must(t, err)
	for i := range victimsPlayers {
		eventually(t, "the play is in the database", func() bool {
			entry, err := backend.Data.Get(t.Context(), services.Key{Store: "Players", Name: fmt.Sprint("player", i)})
			return err == nil && strings.Contains(string(entry.Value), fmt.Sprint(`"Earned":`, earned))
		})
	}
	return kill
}

func connectTo(t *testing.T, url string) *services.Backend {
	backend, err := connect.Open(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { must(t, backend.Close()) })
	return backend
}

// loadsWith requires that each of the keys with a prefix opens, and comes to hold what want says.
func loadsWith(t *testing.T, store *keepblox.Store[wallet], prefix string, want func(i int) wallet) {
	t.Helper()
	profiles := make([]*keepblox.Profile[wallet], victimsPlayers)
	must(t, fleettest.All(victimsPlayers, func(i int) (err error) {
		profiles[i], err = store.Load(t.Context(), fmt.Sprint(prefix, i))
		return err
	}))
	for i, p := range profiles {
		eventually(t, fmt.Sprint(p.Key(), " has ", want(i)), func() bool { return p.Data() == want(i) })
	}
}

func playersWallet(i int) wallet { return wallet{Earned: earned, Gems: i % 2} }
func friendsWallet(i int) wallet { return wallet{Gems: 2 - i%2} }

func TestGameAndRedisKilledTogetherKeepPlayAndTransfers(t *testing.T) {
	t.Parallel()
	server := testservers.StartValkey(t)
	url := "sqlite:" + file(t) + "?redis=" + server.URL()
	kill := startVictim(t, url, connectTo(t, url))
	kill()
	must(t, server.Kill())
	must(t, server.Start())
	store, err := openWallets(connectTo(t, url))
	must(t, err)
	loadsWith(t, store, "friend", friendsWallet) // no sender has come back, so only a rescue delivers
	loadsWith(t, store, "player", playersWallet)
}

func TestKilledGamesKeysOpenWhileRedisStaysAway(t *testing.T) {
	t.Parallel()
	server := testservers.StartValkey(t)
	url := testservers.Database(t) + "&redis=" + server.URL()
	backend := connectTo(t, url)
	store, err := openWallets(backend)
	must(t, err)
	kill := startVictim(t, url, backend)
	must(t, server.Kill())
	eventually(t, "the owner says that its beats are failing", func() bool {
		entry, err := backend.Data.Get(t.Context(), services.Key{Store: "Players", Name: "player1"})
		return err == nil && !strings.Contains(string(entry.Value), `"memory":true`)
	})
	if _, err := store.Load(t.Context(), "player1", keepblox.IfFree()); !errors.Is(err, keepblox.ErrInUse) {
		t.Fatalf("loading the player of an owner that only lacks Redis gave %v", err)
	}
	kill()
	loadsWith(t, store, "player", playersWallet)
	loadsWith(t, store, "friend", friendsWallet)
}
