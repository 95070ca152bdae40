// Example is a Dragonfly server that shares its players with every other on the same PostgreSQL. Set DATABASE_URL,
// and WORLD to a name for this server's world.
package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"

	"github.com/df-mc/dragonfly/server"
	"github.com/df-mc/dragonfly/server/item"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/hosts/dragonfly"
	"github.com/keepblox-go/keepblox/services/postgres"
)

// Game is the game's own data for each player.
type Game struct{ Logins int }

func main() {
	ctx := context.Background()
	conf, err := server.DefaultConfig().Config(slog.Default())
	check(err)

	backend, err := postgres.Open(ctx, os.Getenv("DATABASE_URL"))
	check(err)
	defer backend.Close()
	keep, err := keepblox.NewServer(backend, keepblox.ServerOptions{})
	check(err)
	srv, err := dragonfly.NewServer(keep, conf, dragonfly.Options[Game]{World: os.Getenv("WORLD")}) // was conf.New()
	check(err)
	srv.CloseOnProgramEnd()
	srv.Listen()
	for p := range srv.Accept() {
		go welcome(ctx, srv.Profile(p))
	}
	check(keep.Shutdown(ctx))
}

// welcome counts a login, and gives a diamond for every tenth.
func welcome(ctx context.Context, profile *keepblox.Profile[dragonfly.Data[Game]]) {
	err := profile.Edit(ctx, func(d *dragonfly.Data[Game]) error {
		d.Game.Logins++
		if d.Game.Logins%10 == 0 {
			d.Player.Give(item.NewStack(item.Diamond{}, 1))
		}
		return nil
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
