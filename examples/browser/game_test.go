package main

import (
	"context"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/memory"
)

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

// client is a browser's tab.
type client struct {
	t    *testing.T
	ctx  context.Context
	conn *websocket.Conn
}

func serve(t *testing.T, backend *services.Backend) (url string) {
	web := httptest.NewServer(must(newGame(must(keepblox.NewServer(backend, keepblox.ServerOptions{})))).handler())
	t.Cleanup(web.Close)
	return web.URL
}

func join(t *testing.T, url string) client {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // it bounds a failing run only
	t.Cleanup(cancel)
	conn, _, err := websocket.Dial(ctx, url+"/play?name=ada", nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.CloseNow() })
	return client{t, ctx, conn}
}

func (c client) send(verb, id string) {
	if err := wsjson.Write(c.ctx, c.conn, map[string]string{"Verb": verb, "ID": id}); err != nil {
		c.t.Fatal(err)
	}
}

func (c client) sees(want Player) {
	c.t.Helper()
	for got := (Player{Gold: -1}); got != want; {
		if err := wsjson.Read(c.ctx, c.conn, &got); err != nil {
			c.t.Fatalf("saw %+v and not %+v: %v", got, want, err)
		}
	}
}

func (c client) isSentAway() {
	c.t.Helper()
	var err error
	for err == nil {
		_, _, err = c.conn.Read(c.ctx)
	}
	if websocket.CloseStatus(err) != playingElsewhere {
		c.t.Fatalf("the connection ended with %v", err)
	}
}

func TestPlayFollowsThePlayerThroughAReconnectAndAHop(t *testing.T) {
	backend := memory.New()
	defer backend.Close()
	a, b := serve(t, backend), serve(t, backend)

	first := join(t, a)
	first.sees(Player{})
	for range 25 {
		first.send("dig", "")
	}
	first.send("buy", "1")
	first.send("buy", "1")
	first.send("dig", "")
	first.sees(Player{Gold: 17, Picks: 1})

	second := join(t, a)
	first.isSentAway()
	second.sees(Player{Gold: 17, Picks: 1})
	second.send("dig", "")
	second.sees(Player{Gold: 19, Picks: 1})

	third := join(t, b)
	second.isSentAway()
	third.sees(Player{Gold: 19, Picks: 1})
}
