package actors

import (
	"context"
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/actors/errand"
	"github.com/keepblox-go/keepblox/actors/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
	"github.com/keepblox-go/keepblox/wire/codec"
)

// loadState lets messages reach a claim, which runs on its caller's task.
type loadState struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	bell   errand.Bell
}

// IfOpen is what a load does about a session of its key in the same store.
type IfOpen uint8

// The choices.
const (
	Refuse IfOpen = iota
	Replace
	Reuse
)

var (
	errOpen        = fmt.Errorf("%w; load with Reuse to share it, or with Replace for a reconnect", wire.ErrAlreadyOpen)
	errOpenInOther = fmt.Errorf("%w through another Store; call NewStore once for each name", wire.ErrAlreadyOpen)
)

// Load opens a session.
func (s *Store[T]) Load(ctx context.Context, name string, mode errand.Mode, ifOpen IfOpen) (h *Handle[T], err error) {
	e, key, end, err := s.Admit(ctx, name)
	if err != nil {
		return nil, err
	}
	defer end()
	if h := s.Find(name); h != nil && ifOpen == Reuse {
		return h, nil
	}
	started := s.Runtime.Elapsed()
	defer func() {
		s.Observe(errand.Event{Kind: errand.Loaded, Store: s.Name, Took: s.Runtime.Elapsed() - started, Err: err})
	}()
	p := s.newProfile(e.Context(), key)
	defer p.load.cancel(nil)
	for {
		other, err := s.Seats.Take(p, s.closed.Load)
		if err != nil {
			return nil, err
		}
		if other == nil {
			return p.claim(mode)
		}
		if h, err := s.meet(e.Context(), other, ifOpen); h != nil || err != nil {
			return h, err
		}
		if err := e.Outwait(other); err != nil {
			return nil, err
		}
	}
}

// meet deals with the session that has a load's seat. Without a handle or an
// error, the load waits for that session to move on.
func (s *Store[T]) meet(ctx context.Context, other errand.Session, ifOpen IfOpen) (*Handle[T], error) {
	seated := s.own(other)
	switch phase := other.Phase(); {
	case phase > errand.Open:
	case seated == nil:
		return nil, errOpenInOther
	case ifOpen == Refuse && (phase == errand.Open || seated.load.ctx.Err() == nil):
		return nil, errOpen
	case ifOpen == Reuse:
		return s.handleOf(other), nil
	case phase == errand.Open:
		return seated.replace(ctx)
	}
	return nil, nil
}

func (s *Store[T]) newProfile(ctx context.Context, key services.Key) *Profile[T] {
	p := &Profile[T]{store: s, key: key, self: wire.Session{Server: s.Server, ID: task.NewID(s.Runtime)}}
	p.mailbox.Open(s.Runtime, func(err error) { s.Report("internal", key, err) })
	p.load.ctx, p.load.cancel = context.WithCancelCause(ctx)
	p.load.bell.Waiter = s.Runtime.NewWaiter()
	p.scores = s.scorer(key)
	return p
}

// claim takes the key and opens the session, or leaves no trace of either.
func (p *Profile[T]) claim(mode errand.Mode) (h *Handle[T], err error) {
	s := p.store
	opener := &opener[T]{Store: s, key: p.key}
	c := &errand.Claim{Errand: s.Errand(p.load.ctx, errand.Asking), Key: p.key, ID: p.self.ID, Mode: mode, Newcomer: opener, Bell: &p.load.bell}
	defer func() {
		if h != nil {
			return
		}
		undone := c.GiveUp(&s.giveBacks)
		p.fail()
		_, _ = undone.Wait(p.load.ctx, s.Runtime) // it reports its own failure
	}()
	if err := s.Supervisor.Spawn(p.mailbox.Props(p), p.self.ID); err != nil {
		p.mailbox.close()
		p.mailbox.Leave()
		return nil, err
	}
	if s.Backend.Traits.SessionTopics && !s.Passive {
		p.notices = s.Listen(wire.SessionTopic(p.self.ID), p.heard)
	}
	if !s.Backend.Traits.BeatsApart { // a claim can vouch only for a beat that has landed
		if _, err := s.Supervisor.Greeted().Wait(p.load.ctx, s.Runtime); err != nil {
			return nil, err
		}
	}
	stored, err := c.Run()
	if err != nil {
		return nil, err
	}
	p.scores.offer(opener.image.Data, false)
	return p.open(stored, opener.image, searchMail(p.load.ctx, s.Desk, p.key, stored.Record), c.LastSaved())
}

func (p *Profile[T]) newHandle(facts Facts) *Handle[T] {
	if p.handle = &p.first; p.first.p != nil {
		p.handle = new(Handle[T])
	}
	*p.handle = Handle[T]{p: p, careful: raceBuild || p.store.Runtime.Simulated(), facts: facts, done: make(chan struct{})}
	p.current.Store(p.handle)
	return p.handle
}

// replace ends the handle and carries on the session with a new one.
func (p *Profile[T]) replace(ctx context.Context) (*Handle[T], error) {
	if err := p.mailbox.EnterWithin(ctx); err != nil {
		return nil, err
	}
	defer p.mailbox.Leave()
	old := p.handle
	if old == nil {
		return nil, nil
	}
	old.frozen = new(p.store.Codec.Copy(p.live.Value, codec.Value[T]{}))
	h := p.newHandle(old.facts)
	old.end(wire.ErrReplaced)
	p.announceEnd(old, wire.ErrReplaced)
	return h, nil
}

// opener is a store's half of one claim.
type opener[T any] struct {
	*Store[T]
	key   services.Key
	image *codec.Image[T]
}

func (o *opener[T]) Readable(r wire.Record) error { return o.Codec.Readable(r.Meta.Own.Version) }

func (o *opener[T]) Open(r wire.Record) (err error) {
	if o.image, err = o.Codec.Open(r); err != nil {
		return err
	}
	return o.Codec.Reversible(o.image.Value, o.Runtime.Yield)
}

func (o *opener[T]) Create(e *errand.Errand, found errand.Found, foreign error) (wire.Record, error) {
	record, err := o.newPlayer(e, o.key, found, foreign, true)
	if foreign != nil && errors.Is(err, wire.ErrForeign) {
		copied := new(task.Outcome)
		o.Chore(func(e *errand.Errand) {
			e.Quarantine(o.key, found.Entry.Value, err)
			copied.Settle(nil)
		})
		_, _ = copied.Wait(e.Context(), o.Runtime) // it reports its own failure
		return record, fmt.Errorf("%w; it was left as it is, so move or repair it", err)
	}
	return record, err
}
