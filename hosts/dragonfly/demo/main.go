// Demo runs two Dragonfly servers on one SQLite file. A headless client drops diamonds without pause while it hops
// from one to the other, and then its server is killed.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/keepblox-go/keepblox/hosts/dragonfly/internal/network"
)

const (
	player   = "ana"
	diamonds = 36 * 64
)

func main() {
	network.ServeIfAsked()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "FAILED:", err)
		os.Exit(1)
	}
	fmt.Println("\nEvery promise held.")
}

func run() error {
	dir, err := os.MkdirTemp("", "keepblox-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	url := "sqlite:" + filepath.Join(dir, "game.db")
	red, err := network.Start(network.Settings{Backend: url, World: "red"})
	if err != nil {
		return err
	}
	defer red.Kill()
	green, err := network.Start(network.Settings{Backend: url, World: "green"})
	if err != nil {
		return err
	}
	defer green.Kill()
	fmt.Printf("Dragonfly servers red (%s) and green (%s) share one SQLite file.\n", red.Address, green.Address)

	left, err := hop(red, green)
	if err != nil {
		return err
	}
	return crash(green, red, left)
}

// hop returns how many diamonds the player has afterwards.
func hop(red, green *network.Server) (left int, err error) {
	onRed, err := network.Join(red.Address, player)
	if err != nil {
		return 0, err
	}
	_, err = red.Ask(network.Request{Verb: network.Add, Player: player, Number: diamonds})
	if err != nil {
		return 0, err
	}
	fmt.Printf("\n%s has %d diamonds on red, and drops them as fast as she can while she logs in to green.\n",
		player, diamonds)
	go onRed.DropEverything()
	time.Sleep(50 * time.Millisecond)
	_, err = network.Join(green.Address, player)
	if err != nil {
		return 0, err
	}
	fmt.Println("Her first client ends with:", onRed.AwaitEnd())
	dropped, err := red.Ask(network.Request{Verb: network.Count})
	if err != nil {
		return 0, err
	}
	has, err := green.Ask(network.Request{Verb: network.Look, Player: player})
	if err != nil {
		return 0, err
	}
	total := dropped.Ground + has.Diamonds
	fmt.Printf("%d lie on red and she has %d on green, which makes %d.\n", dropped.Ground, has.Diamonds, total)
	if total != diamonds {
		return 0, fmt.Errorf("there should be %d diamonds", diamonds)
	}
	return has.Diamonds, nil
}

func crash(green, red *network.Server, had int) error {
	const finds, interval = 40, 50 * time.Millisecond
	found := min(finds, diamonds-had)
	fmt.Printf("\nOn green she finds a diamond every %v. After %d, green gets kill -9.\n", interval, found)
	for range found {
		time.Sleep(interval)
		if _, err := green.Ask(network.Request{Verb: network.Add, Player: player, Number: 1}); err != nil {
			return err
		}
	}
	green.Kill()
	if _, err := network.Join(red.Address, player); err != nil {
		return err
	}
	has, err := red.Ask(network.Request{Verb: network.Look, Player: player})
	if err != nil {
		return err
	}
	lost := time.Duration(had+found-has.Diamonds) * interval
	fmt.Printf("Back on red she has %d of them, so the crash cost her at most %v of play.\n",
		has.Diamonds-had, lost+interval)
	if lost < 0 || lost >= time.Second {
		return fmt.Errorf("she should have lost under a second of play")
	}
	return red.Shutdown()
}
