package sim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/services"
)

// instant is the context of calls to the storage behind the services, which
// never waits.
var instant = context.Background()

// outsiderLacks is what Open Cloud's back end refuses: all messaging, and all of the beat store but Look.
const outsiderLacks = Messaging | BeatStore&^Look

// call is one request, as fault rules and the trace see it.
type call struct {
	op        Op
	key       services.Key
	otherKeys []services.Key // of a transaction
	cause     string
	about     string // for the trace, when there is no key
	bytes     int

	// These are set once it is sent.
	fault  *Fault
	land   func() error // makes it take effect at the service
	waiter services.Waiter
	err    error // the answer, once the waiter is woken
}

// ask carries a call to its service, runs land there, and carries the answer back.
func ask[T any](ctx context.Context, s *Server, c *call, land func() (T, error)) (T, error) {
	var answer, none T
	err := s.send(ctx, c, func() (err error) {
		answer, err = land()
		return err
	})
	if err != nil {
		return none, err
	}
	return answer, nil
}

// send is ask for a call that answers only with an error.
func (s *Server) send(ctx context.Context, c *call, land func() error) error {
	w := s.world
	if w.scheduler.Current() == nil {
		panic("sim: a service was called outside a task; call it inside Server.Do or Server.Go")
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if w.model.Traits.Outsider && c.op&outsiderLacks != 0 {
		return fmt.Errorf("%w: an outsider cannot %v", errors.ErrUnsupported, c.op)
	}
	if err := s.charge(ctx, c); err != nil {
		s.logCall(c, "is not sent", err)
		return err
	}
	w.scheduler.Note(uint64(c.op) | uint64(c.bytes)<<32)
	c.fault = &w.ruleFor(s, c).fault
	c.land, c.waiter = land, s.process.NewWaiter()

	if w.model.batches(c) {
		s.enqueue(c)
	} else {
		f := s.newFlight(c.op)
		f.calls, f.fault = []*call{c}, c.fault
		f.depart()
	}
	if err := c.waiter.Wait(ctx); err != nil {
		s.logCall(c, "is given up", nil)
		return err
	}
	return c.err
}

// flight is one call, or a batch of writes, between its sending and its answer.
// It moves on the world's timers, so it goes on while its server is paused or has
// stopped waiting. Its calls land in one step, and share one fault.
type flight struct {
	server    *Server
	calls     []*call
	fault     *Fault
	out, back time.Duration
}

// newFlight draws the latency of op, and returns a flight that has no calls and no fault yet.
func (s *Server) newFlight(op Op) *flight {
	out, back := s.world.drawLatency(op)
	return &flight{server: s, fault: &unharmed.fault, out: out, back: back}
}

func (f *flight) depart() {
	s, w, fault := f.server, f.server.world, f.fault
	if fault.Effect != Watch {
		for _, c := range f.calls {
			s.logCall(c, "meets a FAULT: "+fault.Effect.String(), nil)
		}
	}
	switch effect := fault.Effect; {
	case effect == Hang:
	case effect == Crash:
		s.Crash()
	case effect == Fail,
		effect == Drop && f.calls[0].op&Messaging == 0,
		effect == Undo && !w.model.Traits.EarlyReads:
		f.fail(f.out + f.back)
	case effect == LandLate:
		f.fail(f.out + f.back)
		w.delay(f.out+f.back+fault.Delay, f.arrive)
	case effect == Hold:
		w.delay(f.out+fault.Delay, f.arrive)
	case effect == Undo:
		w.delay(f.out, f.arriveUnlessCrashed)
	default:
		w.After(f.out, f.arriveUnlessCrashed)
	}
}

func (f *flight) arriveUnlessCrashed() {
	if !f.server.Crashed() {
		f.arrive()
	}
}

// delay is After for what [World.Settle] must wait for.
func (w *World) delay(d time.Duration, fn func()) {
	w.delayed++
	w.After(d, func() {
		w.delayed--
		fn()
	})
}

func (f *flight) arrive() {
	s, w := f.server, f.server.world
	if f.fault.Effect == Undo {
		w.loseStandby(f.fault.Delay, w.Failover)
	}
	results := make([]error, len(f.calls))
	for i, c := range f.calls {
		results[i] = c.land()
		s.logCall(c, "arrives", results[i])
		if w.lacksStandby(c.op) {
			results[i] = errUnreplicated // a conflict waits for the standby too
		}
	}
	switch f.fault.Effect {
	case LandLate, HangAfter:
	case CrashAfter:
		s.Crash()
	case LoseAnswer:
		f.fail(f.back)
	case HoldAfter:
		f.answer(f.back+f.fault.Delay, results)
	default:
		f.answer(f.back, results)
	}
}

// fail answers every call with the fault's error.
func (f *flight) fail(after time.Duration) {
	f.answer(after, slices.Repeat([]error{f.fault.Err}, len(f.calls)))
}

func (f *flight) answer(after time.Duration, results []error) {
	for i, c := range f.calls {
		c.err = results[i]
		if after == 0 {
			c.waiter.Wake()
		} else {
			f.server.world.After(after, c.waiter.Wake)
		}
	}
}

// drawLatency draws a call's way out and its way back. Roblox's services other than
// the data store act at the end of the round trip.
func (w *World) drawLatency(op Op) (out, back time.Duration) {
	out = w.model.Latency.draw(w.chance)
	if w.model.Rationed && op&DataStore == 0 {
		return out, 0
	}
	return out / 2, w.model.Latency.draw(w.chance) / 2
}

// charge waits for the call's share of the budget, and counts it.
func (s *Server) charge(ctx context.Context, c *call) error {
	op := c.op
	var err error
	switch {
	case s.budget == nil, op&Messaging != 0:
	case op&BeatStore != 0:
		err = s.world.quotas.spendUnit(s.world.Now())
	default:
		err = s.budget.spend(ctx, costOf(op))
	}
	if err == nil && c.key.Store == names.CatalogStore {
		s.usage.Catalog++
		s.world.usage.Catalog++
	} else if err == nil {
		s.count(op, 1)
	}
	return err
}

func (s *Server) count(op Op, n int) {
	s.usage.add(op, n)
	s.world.usage.add(op, n)
}
