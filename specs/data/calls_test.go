package data

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

// A call is one of the ways to change a key with a callback that can fail. A rule about callbacks must hold for
// each, so the tests write their story once and everyCall repeats it.
type call string

const (
	update         call = "Update"
	edit           call = "Edit"
	purchase       call = "Purchase"
	transfer       call = "Transfer"
	tradeAsFirst   call = "TradeAsFirst"
	tradeAsSecond  call = "TradeAsSecond"
	tradeAmongAll  call = "TradeAll"
	onlineEdit     call = "OnlineStoreEdit"
	onMessage      call = "OnMessage"
	offlineEdit    call = "OfflineStoreEdit"
	sharedUpdate   call = "SharedUpdate"
	sharedTransfer call = "SharedTransfer"
)

var (
	// sessionCalls change the live data of an open profile.
	sessionCalls = []call{
		update, edit, purchase, transfer, tradeAsFirst, tradeAsSecond, tradeAmongAll, onlineEdit, onMessage,
	}
	// recordCalls change a key that no session holds.
	recordCalls = []call{offlineEdit, sharedUpdate, sharedTransfer}

	allCalls            = slices.Concat(sessionCalls, recordCalls)
	durableCalls        = without(allCalls, update)
	durableSessionCalls = without(sessionCalls, update)
)

func without(calls []call, unwanted call) []call {
	return slices.DeleteFunc(slices.Clone(calls), func(c call) bool { return c == unwanted })
}

// caller changes ana's data by one kind of call.
type caller[T any] struct {
	w    *world
	call call
	ids  int

	s       *server[T]          // nil for a shared document
	p       *session[T]         // ana's session, in a session call
	partner *session[T]         // the other side of a trade, whose data stays as it is
	shared  *keepblox.Shared[T] // nil for a profile
	process *sim.Server

	// handlers holds the callback of each message that has yet to be handled, by id.
	handlers map[string]func(*T) error
}

// everyCall tells a story for each call, on a key that starts with the given JSON. A session gets both endings.
func everyCall[T any](t *testing.T, calls []call, o *options[T], data string, story func(w *world, c *caller[T])) {
	for _, call := range calls {
		t.Run(string(call), func(t *testing.T) {
			tell := func(w *world) {
				w.plant(ana, data)
				story(w, newCaller(w, call, o))
			}
			if slices.Contains(sessionCalls, call) {
				bothEndings(t, tell)
			} else {
				tell(newWorld(t, sim.Database()))
			}
		})
	}
}

func newCaller[T any](w *world, call call, o *options[T]) *caller[T] {
	w.t.Helper()
	c := &caller[T]{w: w, call: call, handlers: map[string]func(*T) error{}}
	if call == sharedUpdate || call == sharedTransfer {
		c.process = w.startProcess()
		shared, err := keepblox.NewShared(c.process.KeepBlox(), players, keepblox.SharedOptions[T]{
			Template:     o.Template,
			Validate:     o.Validate,
			Migrations:   o.Migrations,
			WriteVersion: o.WriteVersion,
		})
		w.ok(err)
		c.shared = shared
		return c
	}
	withHandler := *o
	withHandler.OnMessage = c.handle
	c.s = start(w, &withHandler)
	c.process = c.s.Server
	if call != offlineEdit {
		c.p = c.s.load(ana)
	}
	if call == tradeAsFirst || call == tradeAsSecond || call == tradeAmongAll {
		c.partner = c.s.load(bob)
	}
	return c
}

// handle runs a message's callback once. A message that was refused stays queued, and is refused from then on.
func (c *caller[T]) handle(d *T, m keepblox.Message) error {
	change, waiting := c.handlers[m.ID]
	if !waiting {
		return errGame
	}
	delete(c.handlers, m.ID)
	return change(d)
}

// apply makes a call that must succeed.
func (c *caller[T]) apply(change func(d *T)) {
	c.w.t.Helper()
	c.w.ok(c.try(succeeding(change)))
}

func succeeding[T any](change func(d *T)) func(*T) error {
	return func(d *T) error {
		change(d)
		return nil
	}
}

func failing[T any](change func(d *T)) func(*T) error {
	return func(d *T) error {
		change(d)
		return errGame
	}
}

// try makes the call under a new id.
func (c *caller[T]) try(change func(d *T) error) error {
	c.w.t.Helper()
	c.ids++
	return c.tryAs(fmt.Sprint("call-", c.ids), change)
}

// tryAs makes the call under an id, which for a purchase is the receipt.
func (c *caller[T]) tryAs(id string, change func(d *T) error) error {
	c.w.t.Helper()
	if c.call == onMessage {
		return c.deliver(id, change)
	}
	return c.process.Do(func(ctx context.Context) error { return c.run(ctx, id, change) })
}

// postcard is mail whose content does not matter.
type postcard struct{ Text string }

func (c *caller[T]) run(ctx context.Context, id string, change func(d *T) error) error {
	withID := keepblox.WithID(id)
	changeAndMail := func(d *T, out keepblox.Outbox) error {
		out.Send(keepblox.StoreName(players), carl, postcard{"hello"})
		return change(d)
	}
	switch c.call {
	case update:
		return c.p.Update(change)
	case edit:
		return c.p.Edit(ctx, change, withID)
	case purchase:
		return c.p.Purchase(ctx, id, change)
	case transfer:
		return c.p.Transfer(ctx, changeAndMail, withID)
	case tradeAsFirst:
		return keepblox.Trade(ctx, c.p.Profile, c.partner.Profile, func(d, _ *T) error { return change(d) }, withID)
	case tradeAsSecond:
		return keepblox.Trade(ctx, c.partner.Profile, c.p.Profile, func(_, d *T) error { return change(d) }, withID)
	case tradeAmongAll:
		profiles := []*keepblox.Profile[T]{c.p.Profile, c.partner.Profile}
		return keepblox.TradeAll(ctx, profiles, func(all []*T) error { return change(all[0]) }, withID)
	case onlineEdit, offlineEdit:
		return c.s.store.Edit(ctx, ana, change, withID)
	case sharedUpdate:
		return c.shared.Update(ctx, ana, change, withID)
	case sharedTransfer:
		return c.shared.Transfer(ctx, ana, changeAndMail, withID)
	}
	panic("no such call: " + c.call)
}

// deliver sends ana a message. A handler has no caller to fail, so the result is what OnError is told about it.
func (c *caller[T]) deliver(id string, change func(d *T) error) error {
	c.w.t.Helper()
	reportsBefore := len(c.s.Errors())
	c.handlers[id] = change
	c.w.ok(c.s.Do(func(ctx context.Context) error {
		return c.s.store.Send(ctx, ana, postcard{"hello"}, keepblox.WithID(id))
	}))
	c.w.within(10*beat, "the message's delivery", func() bool { return c.handlers[id] == nil })
	c.w.Run(50 * time.Millisecond) // for the write, or the report
	for _, err := range c.s.Errors()[reportsBefore:] {
		if report, ok := errors.AsType[*keepblox.Error](err); ok && report.Op == "message" {
			return err
		}
	}
	return nil
}

// data is a copy of ana's data as it is now.
func (c *caller[T]) data() *T {
	c.w.t.Helper()
	if c.p != nil {
		return c.p.data()
	}
	d := new(T)
	c.w.ok(c.process.Do(func(ctx context.Context) (err error) {
		if c.shared != nil {
			*d, err = c.shared.Read(ctx, ana)
		} else {
			*d, err = c.s.store.Peek(ctx, ana)
		}
		return err
	}))
	return d
}

// end ends ana's session, if she has one.
func (c *caller[T]) end() {
	c.w.t.Helper()
	if c.p != nil {
		c.s.end()
	}
}

// reloaded is ana's data as another server finds it.
func (c *caller[T]) reloaded() *T {
	c.w.t.Helper()
	if c.p != nil {
		return c.p.reloaded()
	}
	return c.data()
}
