// Package supervisor is the actor that each server has one of. The profile actors are its children.
//
//	calls.go, breaker.go    start every service call, by priority and within the budget
//	beats.go, listings.go   send the server's beats, with the snapshots that sweep.go asks for
//	watchdog.go             find the game's callbacks that are slow or stuck
//	health.go, recheck.go   notice when those beats fail, and check the sessions afterwards
//	rescue.go               rescue dead servers, and sessions that have panicked or are stuck
//	shutdown.go             release everything, and stop
//
// It guarantees that every call is answered by its timeout, that a key in the beats stays there until
// it is unlisted, and that a child which panics is never restarted. It relies on profiles to answer
// its requests for snapshots, but a beat waits for them only briefly.
//
// It runs no code of the game's and each of its handlers is short. So a task that
// finds it idle handles its own message to it, which spares each service call two switches of goroutine.
//
// This package is not promised API.
package supervisor

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/lease"
	"github.com/keepblox-go/keepblox/internal/mailbox"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/notice"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Options describe one server.
type Options struct {
	ID      string
	Backend *services.Backend
	Runtime services.Runtime
	System  *actor.ActorSystem // nil for one of its own
	Config  services.Config
	// Passive makes a client that sends no beats and rescues nobody.
	Passive bool
	// Report gets background problems, one at a time, and may block. So does OnError, which is the
	// game's and may be nil. Neither waits for the other.
	Report, OnError func(op string, key services.Key, err error)
	Emit            func(ops.Event)
	// Trace, if set, is told of each message that a profile handles.
	Trace func(key services.Key, message string)
}

// Server is a running server. It is safe for concurrent use.
type Server interface {
	// Client is the server's services under its own settings.
	Client() ops.Client
	// Tune makes the beats suit one more store.
	Tune(services.Config)
	// Exposure is the age of the oldest change that a crash now could lose.
	Exposure() time.Duration
	// Stuck is how many of the game's callbacks and hooks have been running for over a second.
	Stuck() int
	// Shutdown releases every profile and stops the server. It always starts and carries on, and ctx
	// bounds only the wait.
	Shutdown(ctx context.Context) ([]ops.Unsaved, error)
}

// supervisor is also the server's [ops.Supervisor]. Whoever has its mailbox's turn owns its fields,
// unless they say otherwise.
type supervisor struct {
	mailbox mailbox.Mailbox
	client  ops.Client
	rt      services.Runtime
	context actor.Context

	calls      calls
	beats      beats
	beatHealth beatHealth
	children   int
	stopping   bool

	rechecking, recheckAgain bool

	started              task.Future
	shutdown             shutdown
	watchdog             watchdog
	reports, gameReports task.SerialQueue
}

// step is a message from one of the supervisor's own timers or tasks.
type step func()

// Start starts a server. It makes no service call itself, and never blocks.
func Start(o Options) (Server, error) {
	s := &supervisor{rt: o.Runtime}
	env := &ops.Env{
		Server: o.ID, Backend: o.Backend, Runtime: o.Runtime, Supervisor: s, Emit: o.Emit, Trace: o.Trace,
		Passive: o.Passive || o.Backend.Traits.Outsider,
	}
	env.Life, s.shutdown.endLife = context.WithCancel(context.Background())
	env.Report = func(op string, key services.Key, err error) {
		// The queue drops reports when it is full. That takes a flood of like problems, so it hides nothing.
		s.reports.Do(o.Runtime, &env.Hooks, services.Key{}, "", func() {
			_ = task.Catch(func() { o.Report(op, key, err) })
		})
		if o.OnError == nil {
			return
		}
		s.gameReports.Do(o.Runtime, &env.Hooks, services.Key{}, "", func() {
			env.Watchdog.Run(services.Key{}, "OnError", func(func()) {
				_ = task.Catch(func() { o.OnError(op, key, err) })
			})
		})
	}
	s.client = ops.Client{Env: env, Config: o.Config}
	// The supervisor has no parent to save it, and stopping would end every session. So after a panic it goes on.
	s.mailbox.Open(o.Runtime, func(err error) { env.Report("internal", services.Key{}, err) })
	s.beats.init(o.Config)
	s.beatHealth.init(s)

	detach, attached := o.Backend.Attach(func() {
		if _, err := s.started.Wait(context.Background(), s.rt); err == nil {
			_, _ = s.shutDownOnce(context.Background()) // Shutdown returns the result
		}
	})
	if !attached {
		return nil, fmt.Errorf("%w: the back end is closed", errs.ErrClosing)
	}
	s.shutdown.detach = detach
	if o.System == nil {
		o.System = newSystem()
	}
	props := s.mailbox.Props(s, actor.WithSupervisor(s))
	if _, err := o.System.Root.SpawnNamed(props, "keepblox-"+o.ID); err != nil {
		s.started.Resolve(err)
		detach()
		return nil, err
	}
	return s, nil
}

// newSystem silences protoactor, whose logger would print players' data in dead letters.
func newSystem() *actor.ActorSystem {
	return actor.NewActorSystem(
		actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }),
		actor.WithDeadLetterThrottleInterval(time.Millisecond),
	)
}

func (s *supervisor) Client() ops.Client { return s.client }

// Receive is the actor's one entry for messages.
func (s *supervisor) Receive(c actor.Context) {
	switch m := c.Message().(type) {
	case *ops.Call:
		s.submit(m)
	case *callEnded:
		s.callEnded(m)
	case listRequest:
		s.list(m)
	case offer:
		s.offer(m)
	case step:
		m()
	case *actor.Started:
		s.context = c
		s.start()
		s.started.Resolve(nil)
	case *actor.Terminated:
		s.children--
		s.stopIfAlone()
	case *actor.Stopped:
		s.shutdown.stopped.Resolve(nil)
	}
}

func (s *supervisor) start() {
	s.shutdown.endRescue = func() {}
	s.rt.Go(func() { s.watchdog.run(s.client.Life, s.client) })
	if s.client.Passive {
		s.beats.first.Resolve(nil)
		return
	}
	s.shutdown.notices = notice.Listen(s.client, names.ServerTopic(s.client.Server), s.route)
	s.tick()
	s.watchBeatHealth()
	if s.client.Backend.Traits.RescueEvery > 0 {
		ctx, cancel := context.WithCancel(s.client.Life)
		s.shutdown.endRescue = cancel
		s.rt.Go(func() { rescueLoop(ctx, s.client) })
	}
}

// Spawn starts a child actor.
func (s *supervisor) Spawn(props *actor.Props, name string) error {
	s.mailbox.Enter()
	defer s.mailbox.Leave()
	if s.stopping {
		return errs.ErrClosing
	}
	_, err := s.context.SpawnNamed(props, name)
	if err == nil {
		s.children++
	}
	return err
}

// after sends the supervisor a step later.
func (s *supervisor) after(d time.Duration, fn step) services.Timer {
	return s.rt.After(d, func() { s.mailbox.Post(fn) })
}

// route passes a notice to its session or its borrower. A nil one says that some may have been missed.
func (s *supervisor) route(payload []byte) {
	if payload == nil {
		s.mailbox.Post(step(s.recheckKeys))
		return
	}
	n, err := wire.ParseNotice(payload)
	if err != nil {
		return
	}
	if n.Loan != nil && n.Loan.FromHolder() {
		s.client.Loans.Tell(n)
	} else if session := s.client.Sessions.FindByHash(n.KeyHash); session != nil {
		session.Notify(n)
	} else if (n.End || n.Loan != nil) && n.Again && n.Count > 0 && !s.client.Sessions.Closed() {
		// Another server keeps asking for a key that has no session here.
		key := services.Key{Store: string(n.Store), Name: string(n.Key)}
		s.client.GoOp(func(op *ops.Op) { lease.FreeOrphanLock(op, key, n.Count) })
	}
}

func (s *supervisor) broadcast(send func(registry.Session)) {
	for _, session := range s.client.Sessions.All() {
		send(session)
	}
}

func stop(timer services.Timer) {
	if timer != nil {
		timer.Stop()
	}
}
