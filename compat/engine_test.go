package compat

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
	"github.com/keepblox-go/keepblox/sim/scenario"
)

const (
	profileStore   = "ProfileStore"
	profileService = "ProfileService"

	// A frame is short while a thread waits for one. Otherwise it only drives autosaves.
	busyFrame = 100 * time.Millisecond
	idleFrame = time.Second
	// uptime is os.clock at the start. ProfileStore ignores messages until it reads 6.
	uptime = 100 * time.Second
)

// peer is a Roblox server that runs a real library on a simulated server's
// clock and services. It is a [scenario.Instance].
type peer struct {
	*sim.Server
	vm    *vm
	job   string
	saved func(key string, stored scenario.Data)
	// thrown is told when Luau code throws or the library wipes a value. The
	// default stops the world.
	thrown func(text string)

	queued    []input // they ride with the next step: nothing in Luau runs before it
	frame     services.Timer
	frameAt   time.Duration
	lastID    int
	results   map[int]func(jsontext.Value)
	sessions  map[int]*peerSession // those that are active
	storing   []*storing
	lastRead  map[string][]byte
	listening map[string]func()
}

func (v *vm) boot(server *sim.Server, library string, saved func(string, scenario.Data)) *peer {
	v.boots++
	p := &peer{
		Server: server, vm: v, job: fmt.Sprintf("job-%s-%d", server.Name(), v.boots), saved: saved,
		thrown:  func(text string) { panic(library + ": " + text) },
		results: map[int]func(jsontext.Value){}, sessions: map[int]*peerSession{},
		lastRead: map[string][]byte{}, listening: map[string]func(){},
	}
	p.step(input{Kind: "boot", Name: library})
	return p
}

// step gives Luau some inputs, and starts what it asks for. It takes no virtual time.
func (p *peer) step(in input) {
	runtime := p.Runtime()
	inputs := append(p.queued, in)
	p.queued = nil
	answer := p.vm.step(request{
		Reset: in.Kind == "boot" && p.vm.boots == 1,
		Job:   p.job, Clock: (uptime + runtime.Elapsed()).Seconds(), Time: runtime.Now().Unix(), Inputs: inputs,
	})
	for _, e := range answer.Events {
		p.handle(e)
	}
	if answer.Sleeping {
		p.frameWithin(busyFrame)
	} else if len(p.sessions) > 0 {
		p.frameWithin(idleFrame)
	}
}

func (p *peer) frameWithin(d time.Duration) {
	at := p.Runtime().Elapsed() + d
	if p.frame != nil {
		if p.frameAt <= at {
			return
		}
		p.frame.Stop()
	}
	p.frameAt, p.frame = at, p.Runtime().After(d, func() {
		p.frame = nil
		p.step(input{Kind: "frame"})
	})
}

func (p *peer) handle(e event) {
	switch e.Kind {
	case "log":
		p.Logf("%s", e.Text)
	case "thrown":
		p.thrown(e.Text)
	case "done":
		p.results[e.ID](e.Value)
		delete(p.results, e.ID)
	case "ended":
		delete(p.sessions, e.ID)
	case "unsubscribe":
		if stop := p.listening[e.Key]; stop != nil {
			stop()
			delete(p.listening, e.Key)
		}
	default:
		p.Go(func(ctx context.Context) error {
			answer, err := p.serve(ctx, e)
			answer.Kind, answer.ID = "answer", e.ID
			if err != nil {
				answer.Error = err.Error()
			}
			p.step(answer)
			return nil
		})
	}
}

// serve makes one call of a service.
func (p *peer) serve(ctx context.Context, e event) (input, error) {
	backend, key := p.Backend(), services.Key{Store: e.Store, Name: e.Key}
	switch e.Kind {
	case "get":
		entry, err := backend.Data.Get(ctx, key)
		p.lastRead[e.Key] = entry.Value
		return input{Value: entry.Value, Version: string(entry.Version)}, err
	case "put":
		version, err := backend.Data.Put(ctx, services.Write{
			Key: key, If: services.Version(e.Version), Value: []byte(e.Text),
			UserIDs: e.UserIDs, Attributes: e.Attributes, Cause: "peer", Writer: p.job,
		})
		if errors.Is(err, services.ErrConflict) {
			return input{Conflict: true}, nil
		}
		if err == nil {
			p.wrote(e.Key, p.lastRead[e.Key], []byte(e.Text))
		}
		return input{Version: string(version)}, err
	// This release of ProfileStore throws when messaging fails and later ones do
	// not, so a failure only loses the message.
	case "publish":
		_ = backend.Messaging.Publish(ctx, e.Key, []byte(e.Text))
	case "subscribe":
		p.listening[e.Key], _ = backend.Messaging.Subscribe(ctx, e.Key, func(payload []byte) {
			p.step(input{Kind: "deliver", Key: e.Key, Value: payload})
		})
	default:
		panic("unknown event " + e.Kind)
	}
	return input{}, nil
}

// call runs a function of game.luau and waits for its result. When ctx ends,
// cancel runs and the wait goes on.
func (p *peer) call(ctx context.Context, in input, cancel func()) (result jsontext.Value) {
	p.lastID++
	in.Kind, in.ID = "game", p.lastID
	done, waiter := false, p.Runtime().NewWaiter()
	p.results[in.ID] = func(value jsontext.Value) {
		result, done = value, true
		waiter.Wake()
	}
	for p.step(in); !done; {
		if waiter.Wait(ctx) != nil {
			ctx = context.WithoutCancel(ctx)
			cancel()
		}
	}
	return result
}
