// Demo runs two game servers on one SQLite file, moves a player between them,
// kills one, and checks that every promise held.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/examples/arena"
	"github.com/keepblox-go/keepblox/services/connect"
)

const bots = 100

func main() {
	arena.ServeIfAsked()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "FAILED:", err)
		os.Exit(1)
	}
	fmt.Println("\nEvery promise held.")
}

type demo struct {
	url        string
	red, green *arena.Process
}

func run() (err error) {
	dir, err := os.MkdirTemp("", "keepblox-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	d := &demo{url: "sqlite:" + filepath.Join(dir, "game.db")}
	start := time.Now()
	d.red, err = startWithBots(d.url, "red")
	if err != nil {
		return err
	}
	defer d.red.Kill()
	d.green, err = startWithBots(d.url, "green")
	if err != nil {
		return err
	}
	defer d.green.Kill()
	say(time.Since(start), "servers red and green start on one SQLite file, each with %d bots", bots)
	for _, step := range []func() error{d.hop, d.crash, d.shutDown} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func startWithBots(url, name string) (*arena.Process, error) {
	server, err := arena.Start(url, name)
	if err == nil {
		_, err = server.Ask(arena.Request{Op: "bots", Key: name, Count: bots})
	}
	return server, err
}

func say(took time.Duration, format string, args ...any) {
	fmt.Printf("%8.1f ms  %s\n", took.Seconds()*1000, fmt.Sprintf(format, args...))
}

func (d *demo) hop() error {
	joined, err := d.red.Ask(arena.Request{Op: "join", Key: "ada"})
	if err != nil {
		return err
	}
	say(joined.Took, "ada joins red as a new player")
	time.Sleep(time.Second)
	joined, err = d.green.Ask(arena.Request{Op: "join", Key: "ada"})
	if err != nil {
		return err
	}
	left := <-d.red.Notices
	say(joined.Took, "ada hops to green: played %d frames, loaded %d", left.Ticks, joined.Ticks)
	if joined.Ticks < left.Ticks {
		return errors.New("the hand-over lost play")
	}
	return nil
}

func (d *demo) crash() error {
	if _, err := d.green.Ask(arena.Request{Op: "join", Key: "bo"}); err != nil {
		return err
	}
	if _, err := d.green.Ask(arena.Request{Op: "join", Key: "cy"}); err != nil {
		return err
	}
	time.Sleep(1800 * time.Millisecond)
	traded, err := d.green.Ask(arena.Request{Op: "give", Key: "bo", To: "cy", Item: "sword"})
	if err != nil {
		return err
	}
	d.green.Kill()
	say(traded.Took, "bo trades a sword to cy, and green is killed with SIGKILL that instant")

	back, err := d.red.Ask(arena.Request{Op: "join", Key: "ada"})
	if err != nil {
		return err
	}
	played := d.green.Played("ada")
	lost := time.Duration(max(0, played-back.Ticks)) * arena.Tick
	say(back.Took, "ada rejoins red: played %d frames, loaded %d, so %v of play is lost", played, back.Ticks, lost)
	if lost > time.Second {
		return errors.New("the crash lost more than a second of play")
	}
	bo, err := d.red.Ask(arena.Request{Op: "join", Key: "bo"})
	if err != nil {
		return err
	}
	cy, err := d.red.Ask(arena.Request{Op: "join", Key: "cy"})
	if err != nil {
		return err
	}
	say(bo.Took+cy.Took, "bo and cy rejoin red: bo has %v, cy has %v", bo.Items, cy.Items)
	if len(bo.Items) != 0 || !slices.Equal(cy.Items, []string{"sword", "sword"}) {
		return errors.New("the trade did not survive")
	}
	return nil
}

func (d *demo) shutDown() error {
	time.Sleep(time.Second)
	start := time.Now()
	if err := d.red.Shutdown(); err != nil {
		return err
	}
	took := time.Since(start)

	ctx := context.Background()
	backend, err := connect.Open(ctx, d.url)
	if err != nil {
		return err
	}
	defer backend.Close()
	game, err := arena.New(backend, "reader", nil)
	if err != nil {
		return err
	}
	stored, err := game.Players.Peek(ctx, "ada")
	if err != nil {
		return err
	}
	say(took, "red shuts down: ada played %d frames, and %d are stored", d.red.Played("ada"), stored.Ticks)
	if stored.Ticks != d.red.Played("ada") {
		return errors.New("the shutdown lost play")
	}
	return nil
}
