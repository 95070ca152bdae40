package main

import (
	"context"
	_ "embed"
	"errors"
	"log"
	"net/http"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/keepblox-go/keepblox"
)

//go:embed index.html
var page []byte

const (
	pickPrice = 10
	// playingElsewhere tells the page not to reconnect. Two tabs would take the player from each other for ever.
	playingElsewhere websocket.StatusCode = 4000
)

var errPoor = errors.New("not enough gold")

type game struct {
	players *keepblox.Store[Player]
	world   *world
}

func newGame(srv *keepblox.Server) (*game, error) {
	players, err := keepblox.NewStore(srv, "Players", keepblox.StoreOptions[Player]{})
	return &game{players, newWorld()}, err
}

func (g *game) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(page) })
	mux.HandleFunc("GET /play", func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, nil)
		if err != nil {
			return // Accept has answered
		}
		// A real game takes the player's key from its login, and never from the client's word.
		if err := g.play(r.Context(), conn, r.URL.Query().Get("name")); err != nil {
			log.Print(err)
		}
		_ = conn.CloseNow()
	})
	return mux
}

// play serves one connection. If the player already has one, this takes its place.
func (g *game) play(ctx context.Context, conn *websocket.Conn, name string) error {
	p, err := g.players.Load(ctx, name, keepblox.Replace())
	if err != nil {
		return err
	}
	m, err := g.world.spawn(p)
	if err == nil {
		go sendScreens(ctx, conn, p, m)
		g.obey(ctx, conn, p, m)
	}
	return errors.Join(err, p.Release(context.WithoutCancel(ctx)))
}

// sendScreens closes the connection once the session has ended.
func sendScreens(ctx context.Context, conn *websocket.Conn, p *keepblox.Profile[Player], m *miner) {
	for state := range m.screen {
		_ = wsjson.Write(ctx, conn, state) // the reader finds a broken connection too
	}
	status := websocket.StatusServiceRestart
	if errors.Is(p.Err(), keepblox.ErrReplaced) || errors.Is(p.Err(), keepblox.ErrHandedOver) {
		status = playingElsewhere
	}
	_ = conn.Close(status, "")
}

// obey carries out commands until the connection is closed.
func (g *game) obey(ctx context.Context, conn *websocket.Conn, p *keepblox.Profile[Player], m *miner) {
	for {
		var command struct{ Verb, ID string }
		if wsjson.Read(ctx, conn, &command) != nil {
			return
		}
		if command.Verb != "buy" {
			g.world.run(m.dig)
			continue
		}
		if err := p.Edit(ctx, buyPick, keepblox.WithID(command.ID)); err != nil && !errors.Is(err, errPoor) {
			log.Print(err)
		}
	}
}

func buyPick(d *Player) error {
	if d.Gold < pickPrice {
		return errPoor
	}
	d.Gold -= pickPrice
	d.Picks++
	return nil
}
