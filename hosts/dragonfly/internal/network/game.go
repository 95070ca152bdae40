// Package network runs real Dragonfly servers, each in a process of its own, and headless clients, all on
// loopback. The demo and the tests use it.
package network

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/df-mc/dragonfly/server"
	"github.com/df-mc/dragonfly/server/item"
	"github.com/df-mc/dragonfly/server/player/playerdb"
	"github.com/sandertv/gophertunnel/minecraft/protocol/login"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/hosts/dragonfly"
	"github.com/keepblox-go/keepblox/services/connect"
)

// Purse is the game's own data.
type Purse struct{ Coins int }

// Data is what a profile holds.
type Data = dragonfly.Data[Purse]

// Gift is the game's one kind of mail.
type Gift struct{ Diamonds int }

// Banned is the name of a player whom no server allows.
const Banned = "mallory"

// Settings describe a server.
type Settings struct {
	Backend     string // a URL
	World       string
	LevelDB     string // the folder of an old provider, if any
	LoadTimeout time.Duration
}

const settingsVariable = "KEEPBLOX_DRAGONFLY_SERVER"

// ServeIfAsked runs a server and exits, if [Start] has started this process.
func ServeIfAsked() {
	text, asked := os.LookupEnv(settingsVariable)
	if !asked {
		return
	}
	var settings Settings
	err := json.Unmarshal([]byte(text), &settings)
	if err == nil {
		err = serve(settings)
	}
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}

type game struct {
	*dragonfly.Server[Purse]
	keep   *keepblox.Server
	ground ground
	visits visitMeter
}

func serve(settings Settings) error {
	ctx := context.Background()
	backend, err := connect.Open(ctx, settings.Backend)
	if err != nil {
		return err
	}
	defer backend.Close()
	g := &game{visits: newVisitMeter()}
	g.keep, err = keepblox.NewServer(backend, keepblox.ServerOptions{
		Config:        keepblox.Config{LoadTimeout: settings.LoadTimeout},
		MeterProvider: g.visits,
	})
	if err != nil {
		return err
	}
	address, err := g.listen(settings)
	if err != nil {
		return err
	}
	go func() {
		g.answer(address)
		_ = g.Close() // it has no error to return
	}()
	for p := range g.Accept() {
		p.Handle(&handler{game: g, profile: g.Profile(p)})
		p.Message(welcome)
	}
	return g.keep.Shutdown(ctx)
}

// listen starts the server on a free port.
func (g *game) listen(settings Settings) (address string, err error) {
	conf := server.Config{
		Log:                     slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
		Allower:                 bans{},
		MaxChunkRadius:          1,
		DisableResourceBuilding: true,
	}
	conf.Listeners = append(conf.Listeners, func(server.Config) (server.Listener, error) {
		l, err := listenOnLoopback()
		if err != nil {
			return nil, err
		}
		address = l.Addr().String()
		return l, nil
	})
	if settings.LevelDB != "" {
		conf.PlayerProvider, err = playerdb.NewProvider(settings.LevelDB)
		if err != nil {
			return "", err
		}
	}
	g.Server, err = dragonfly.NewServer(g.keep, conf, dragonfly.Options[Purse]{
		World:    settings.World,
		Profiles: keepblox.StoreOptions[Data]{Template: Data{Game: Purse{Coins: 100}}, OnMessage: receive},
	})
	if err != nil {
		return "", err
	}
	g.Listen()
	return address, nil
}

func diamonds(count int) item.Stack { return item.NewStack(item.Diamond{}, count) }

func receive(d *Data, m keepblox.Message) error {
	var gift Gift
	err := m.Decode(&gift)
	d.Player.Give(diamonds(gift.Diamonds))
	return err
}

// answer replies to the requests on standard input, until that is closed. Its first reply is the address.
func (g *game) answer(address string) {
	requests, replies := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	err := replies.Encode(Reply{Address: address, ID: g.keep.ID()})
	for err == nil {
		var r Request
		err = requests.Decode(&r)
		if err == nil {
			err = replies.Encode(g.handle(r))
		}
	}
	if !errors.Is(err, io.EOF) {
		fmt.Fprintln(os.Stderr, err)
	}
}

type bans struct{}

func (bans) Allow(_ net.Addr, who login.IdentityData, _ login.ClientData) (string, bool) {
	return "You are banned.", who.DisplayName != Banned
}
