// Package supervisor is the per-server actor. It starts every service call,
// within the budget and a deadline; sends the beats; rescues dead servers; and
// shuts the server down. The profile actors are its children.
//
// This package is not promised API.
package supervisor

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/keepblox-go/keepblox/actors"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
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
	// Report gets background problems, one at a time, and may block.
	Report  func(op string, key services.Key, err error)
	Observe func(ops.Event)
}

// Supervisor's fields belong to whoever has its mailbox's turn, unless they say otherwise.
type Supervisor struct {
	mailbox actors.Mailbox
	client  ops.Client
	rt      services.Runtime
	context actor.Context

	calls      calls
	beats      beats
	beatHealth beatHealth
	children   int
	stopping   bool

	auditing, auditAgain bool

	started  task.Future
	shutdown shutdown
	reports  task.SerialQueue
}

// step is a message from one of the supervisor's own timers or tasks.
type step func()

// Start starts a server. It makes no service call itself, and never blocks.
func Start(o Options) (*Supervisor, error) {
	s := &Supervisor{rt: o.Runtime}
	env := &ops.Env{
		Server: o.ID, Backend: o.Backend, Runtime: o.Runtime, Supervisor: s, Observe: o.Observe,
		Passive: o.Passive || o.Backend.Traits.Outsider,
	}
	env.Life, s.shutdown.endLife = context.WithCancel(context.Background())
	env.Report = func(op string, key services.Key, err error) {
		// A full queue means a flood of like problems, so dropping some hides nothing.
		s.reports.Do(o.Runtime, &env.Hooks, "", func() { _ = task.Catch(func() { o.Report(op, key, err) }) })
	}
	s.client = ops.Client{Env: env, Config: o.Config}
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
	if _, err := o.System.Root.SpawnNamed(s.mailbox.Props(s), "keepblox-"+o.ID); err != nil {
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

// Client is the server's services under its own settings.
func (s *Supervisor) Client() ops.Client { return s.client }

// Receive is the actor's one entry for messages.
func (s *Supervisor) Receive(c actor.Context) {
	switch m := c.Message().(type) {
	case *ops.Call:
		s.submit(m)
	case *landing:
		s.land(m)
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

func (s *Supervisor) start() {
	s.shutdown.endRescue = func() {}
	if s.client.Passive {
		s.beats.first.Resolve(nil)
		return
	}
	s.shutdown.notices = s.client.Listen(names.ServerTopic(s.client.Server), s.route)
	s.tick()
	s.watchBeatHealth()
	if s.client.Backend.Traits.RescueEvery > 0 {
		ctx, cancel := context.WithCancel(s.client.Life)
		s.shutdown.endRescue = cancel
		s.rt.Go(func() { rescueLoop(ctx, s.client) })
	}
}

// Spawn starts a child actor.
func (s *Supervisor) Spawn(props *actor.Props, name string) error {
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
func (s *Supervisor) after(d time.Duration, fn step) services.Timer {
	return s.rt.After(d, func() { s.mailbox.Post(fn) })
}

// route passes a notice to its session. A nil one says that some may have been missed.
func (s *Supervisor) route(payload []byte) {
	if payload == nil {
		s.mailbox.Post(step(s.audit))
		return
	}
	notice, err := wire.ParseNotice(payload)
	if err != nil {
		return
	}
	if session := s.client.Sessions.FindByHash(notice.KeyHash); session != nil {
		session.Post(ops.Noticed(notice))
	} else if notice.End && notice.Again && notice.Count > 0 && !s.client.Sessions.Closed() {
		s.client.FreeAbandoned(services.Key{Store: string(notice.Store), Name: string(notice.Key)}, notice.Count)
	}
}

// audit finds the sessions that were fenced, or sent mail, while the server was out of touch.
func (s *Supervisor) audit() {
	s.auditAgain = s.auditing
	if s.auditing {
		return
	}
	s.auditing = true
	s.rt.Go(func() {
		s.client.NewOp(s.client.Life, ops.PriorityBackground).Audit()
		s.mailbox.Post(step(func() {
			s.auditing = false
			if s.auditAgain {
				s.audit()
			}
		}))
	})
}

func (s *Supervisor) broadcast(m ops.Message) {
	for _, session := range s.client.Sessions.All() {
		session.Post(m)
	}
}

func stop(timer services.Timer) {
	if timer != nil {
		timer.Stop()
	}
}
