package bench

import (
	"bufio"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/bench/shapes"
	"github.com/keepblox-go/keepblox/services/connect"
)

const (
	stuckEnv                  = "KEEPBLOX_BENCH_STUCK"
	stuckPlayers, slowPlayers = 10, 2000
)

// clocked is data that shows when it was last played.
type clocked struct {
	PlayedAt time.Time
	Stuck    bool
}

// playStuckIfAsked makes this process a game whose OnSaving never returns for a few players, and sleeps
// for all the others. It prints a line once that has begun.
func playStuckIfAsked() {
	url := os.Getenv(stuckEnv)
	if url == "" {
		return
	}
	var troubled atomic.Bool
	srv := must(keepblox.NewServer(must(connect.Open(ctx, url)), keepblox.ServerOptions{}))
	store := must(keepblox.NewStore(srv, "Players", keepblox.StoreOptions[clocked]{
		OnSaving: func(_ string, d *clocked, _ error) {
			if troubled.Load() && d.Stuck {
				select {}
			}
			time.Sleep(4 * time.Millisecond)
		},
	}))
	for i, p := range loadAll(store, stuckPlayers+slowPlayers) {
		go func() {
			for range time.Tick(20 * time.Millisecond) {
				_ = p.Mutate(func(d *clocked) { d.PlayedAt, d.Stuck = time.Now(), i < stuckPlayers })
			}
		}()
	}
	time.Sleep(time.Second)
	troubled.Store(true)
	fmt.Println("troubled")
	select {}
}

// BenchmarkStuckCallbacks loads half of the stuck players as soon as they are stuck, and then kills their server.
func BenchmarkStuckCallbacks(b *testing.B) {
	onEachBackend(b, func(b *testing.B, url string) {
		_, store := newStore(b, url, keepblox.StoreOptions[clocked]{})
		game := exec.Command(os.Args[0])
		game.Env = append(os.Environ(), stuckEnv+"="+url)
		output := must(game.StdoutPipe())
		check(game.Start())
		must(bufio.NewReader(output).ReadString('\n'))
		time.Sleep(600 * time.Millisecond) // for the beat at which the hooks get stuck

		opens := make(times, stuckPlayers/2)
		together(len(opens), func(i int) { opens[i] = timed(func() { must(store.Load(ctx, key(i))) }) })
		playAWhile()
		killedAt := time.Now()
		check(game.Process.Kill())
		_ = game.Wait() // it was killed

		losses := make(times, slowPlayers)
		together(slowPlayers, func(i int) {
			losses[i] = killedAt.Sub(must(store.Load(ctx, key(stuckPlayers+i))).Data().PlayedAt)
		})
		reportMillis(b, opens.at(1), "stuck-opens-worst")
		reportMillis(b, losses.at(1), "lost-worst")
	})
}

// BenchmarkLoadWithMail times the load of a large profile whose queue is full.
func BenchmarkLoadWithMail(b *testing.B) {
	for _, kind := range []string{"taken", "every tenth refused", "all refused"} {
		b.Run(strings.ReplaceAll(kind, " ", "-"), func(b *testing.B) {
			onEachBackend(b, func(b *testing.B, url string) {
				options := mixed(2_400_000)
				options.OnMessage = func(d *shapes.Mixed, m keepblox.Message) error {
					var n int
					if err := m.Decode(&n); err != nil || kind == "all refused" || kind != "taken" && n%10 == 0 {
						return os.ErrInvalid
					}
					d.Play(n)
					return nil
				}
				quiet := keepblox.ServerOptions{Logger: slog.New(slog.DiscardHandler)}
				store := must(keepblox.NewStore(must(keepblox.NewServer(open(b, url), quiet)), "Players", options))
				// The mail is sent first, as each letter would rewrite the large record.
				for n := range 1000 {
					check(store.Send(ctx, "ada", n))
				}
				create := must(keepblox.NewStore(
					must(keepblox.NewServer(open(b, url), quiet)), "Players", mixed(2_400_000)))
				check(must(create.Load(ctx, "ada")).Release(ctx))
				reportMillis(b, timed(func() { must(store.Load(ctx, "ada")) }), "load")
			})
		})
	}
}
