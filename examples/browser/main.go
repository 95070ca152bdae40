// Browser is a game that a browser plays over a WebSocket. Run it with `go run -C examples/browser .`, and
// open the address that it prints. Reload the page, open a second tab or kill the server: the gold stays.
package main

import (
	"context"
	"errors"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services/sqlite"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	backend, err := sqlite.Open(ctx, "mine.db")
	check(err)
	defer backend.Close()
	srv, err := keepblox.NewServer(backend, keepblox.ServerOptions{})
	check(err)
	game, err := newGame(srv)
	check(err)

	web := &http.Server{Addr: "127.0.0.1:8080", Handler: game.handler(), ReadHeaderTimeout: 10 * time.Second}
	go func() {
		if err := web.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
			log.Fatal(err)
		}
	}()
	log.Printf("open http://%s/?name=ada", web.Addr)
	<-ctx.Done()
	// The engine is still running, so each player's last play is pulled and stored.
	check(errors.Join(srv.Shutdown(context.Background()), web.Close()))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
