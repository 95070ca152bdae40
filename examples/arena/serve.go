package arena

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/keepblox-go/keepblox/services/connect"
)

// Request is what a client would ask of the server. The ops are "join", "give",
// "save", "grow" and "bots".
type Request struct {
	Op, Key, To, Item string
	Count             int
}

// Event is a line of the server's output. The kinds are "reply", "played",
// "changed" and "ended".
type Event struct {
	Kind, Key, Err string
	Ticks          int64
	Items          []string
	Took           time.Duration
}

const (
	backendVariable = "KEEPBLOX_ARENA_BACKEND"
	nameVariable    = "KEEPBLOX_ARENA_NAME"
	botPrefix       = "bot_"
)

// ServeIfAsked turns a process that [Start] made into a game server, which takes
// requests on standard input and shuts down when that closes. In any other
// process it returns at once.
func ServeIfAsked() {
	if url := os.Getenv(backendVariable); url != "" {
		if err := serve(context.Background(), url, os.Getenv(nameVariable)); err != nil {
			log.Fatal(err)
		}
		os.Exit(0)
	}
}

type session struct {
	*Game
	mu  sync.Mutex
	out *json.Encoder
}

func (s *session) say(e Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.out.Encode(e) // with the reader gone, standard input closes too
}

func serve(ctx context.Context, url, name string) error {
	backend, err := connect.Open(ctx, url)
	if err != nil {
		return err
	}
	defer backend.Close()
	s := &session{out: json.NewEncoder(os.Stdout)}
	s.Game, err = New(backend, name, func(key string) { s.say(Event{Kind: "changed", Key: key}) })
	if err != nil {
		return err
	}
	playing, stop := context.WithCancel(ctx)
	var loop sync.WaitGroup
	loop.Go(func() {
		s.Run(playing, func(key string, ticks int64) {
			if !strings.HasPrefix(key, botPrefix) {
				s.say(Event{Kind: "played", Key: key, Ticks: ticks})
			}
		})
	})
	s.say(Event{Kind: "reply"})
	for in := json.NewDecoder(os.Stdin); err == nil; {
		var request Request
		err = in.Decode(&request)
		if err == nil {
			s.say(s.answer(ctx, request))
		}
	}
	stop()
	loop.Wait()
	if !errors.Is(err, io.EOF) {
		return err
	}
	return s.Server.Shutdown(ctx)
}

func (s *session) answer(ctx context.Context, r Request) Event {
	reply, start := Event{Kind: "reply", Key: r.Key}, time.Now()
	if err := s.do(ctx, r, &reply); err != nil {
		reply.Err = err.Error()
	}
	reply.Took = time.Since(start)
	return reply
}

func (s *session) do(ctx context.Context, r Request, reply *Event) error {
	switch r.Op {
	case "join":
		return s.join(ctx, r.Key, reply)
	case "give":
		return s.Give(ctx, r.Key, r.To, r.Item)
	case "bots":
		return s.JoinBots(ctx, r.Key, r.Count)
	}
	p, open := s.Players.Profile(r.Key)
	if !open {
		return fmt.Errorf("%s is not on this server", r.Key)
	}
	if r.Op == "grow" {
		line := strings.Repeat("x", 97)
		if err := p.Mutate(func(d *Player) { d.Journal = slices.Repeat([]string{line}, r.Count/100) }); err != nil {
			return err
		}
	}
	return p.Save(ctx)
}

func (s *session) join(ctx context.Context, key string, reply *Event) error {
	p, err := s.Players.Load(ctx, key)
	if err != nil {
		return err
	}
	// The tick loop may have played a frame already, so the reply is an upper bound.
	data := p.Data()
	reply.Ticks, reply.Items = data.Ticks, data.Items
	go func() {
		<-p.Done()
		s.say(Event{Kind: "ended", Key: key, Ticks: p.Data().Ticks, Err: p.Err().Error()})
	}()
	return nil
}

// JoinBots loads players who just play, and whose keys start with "bot_" and the group.
func (g *Game) JoinBots(ctx context.Context, group string, n int) error {
	errs := make([]error, n)
	var joins sync.WaitGroup
	for i := range n {
		joins.Go(func() { _, errs[i] = g.Players.Load(ctx, fmt.Sprintf("%s%s%d", botPrefix, group, i)) })
	}
	joins.Wait()
	return errors.Join(errs...)
}
