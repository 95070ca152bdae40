package actors

import (
	"context"
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// loadState lets messages reach a claim, which runs on its caller's task.
type loadState struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	wakeup ops.Wakeup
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
	errOpen        = fmt.Errorf("%w; load with Reuse to share it, or with Replace for a reconnect", errs.ErrAlreadyOpen)
	errOpenInOther = fmt.Errorf("%w through another Store; call NewStore once for each name", errs.ErrAlreadyOpen)
)

// Load opens a session.
func (s *Store[T]) Load(ctx context.Context, name string, mode ops.Mode, ifOpen IfOpen) (h *Handle[T], err error) {
	op, key, end, err := s.Admit(ctx, name)
	if err != nil {
		return nil, err
	}
	defer end()
	if h := s.Find(name); h != nil && ifOpen == Reuse {
		return h, nil
	}
	started := s.Runtime.Elapsed()
	defer func() {
		s.Observe(ops.Event{Kind: ops.Loaded, Store: s.Name, Took: s.Runtime.Elapsed() - started, Err: err})
	}()
	p := s.newProfile(op.Context(), key)
	defer p.load.cancel(nil)
	for {
		other, err := s.Sessions.Add(p, s.closed.Load)
		if err != nil {
			return nil, err
		}
		if other == nil {
			return p.claim(mode)
		}
		if h, err := s.meet(op.Context(), other, ifOpen); h != nil || err != nil {
			return h, err
		}
		if err := op.AwaitSession(other); err != nil {
			return nil, err
		}
	}
}

// meet deals with the session that has a load's key on this server. Without a handle or an
// error, the load waits for that session to move on.
func (s *Store[T]) meet(ctx context.Context, other ops.Session, ifOpen IfOpen) (*Handle[T], error) {
	existing := s.own(other)
	switch phase := other.Phase(); {
	case phase > ops.Open:
	case existing == nil:
		return nil, errOpenInOther
	case ifOpen == Refuse && (phase == ops.Open || existing.load.ctx.Err() == nil):
		return nil, errOpen
	case ifOpen == Reuse:
		return s.handleOf(other), nil
	case phase == ops.Open:
		return existing.replace(ctx)
	}
	return nil, nil
}

func (s *Store[T]) newProfile(ctx context.Context, key services.Key) *Profile[T] {
	p := &Profile[T]{store: s, key: key, self: wire.Session{Server: s.Server, ID: task.NewID(s.Runtime)}}
	p.mailbox.Open(s.Runtime, func(err error) { s.Report("internal", key, err) })
	p.load.ctx, p.load.cancel = context.WithCancelCause(ctx)
	p.load.wakeup.Waiter = s.Runtime.NewWaiter()
	p.scores = s.scorer(key)
	return p
}

// claim takes the key and opens the session, or leaves no trace of either.
func (p *Profile[T]) claim(mode ops.Mode) (h *Handle[T], err error) {
	s := p.store
	opener := &opener[T]{Store: s, key: p.key}
	c := &ops.Claim{Op: s.NewOp(p.load.ctx, ops.PriorityRequest), Key: p.key, ID: p.self.ID, Mode: mode, Opener: opener, Wakeup: &p.load.wakeup}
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
		p.notices = s.Listen(names.SessionTopic(p.self.ID), p.heard)
	}
	if !s.Backend.Traits.BeatsApart { // a claim can call its beats reliable only once one has landed
		if _, err := s.Supervisor.FirstBeat().Wait(p.load.ctx, s.Runtime); err != nil {
			return nil, err
		}
	}
	stored, err := c.Run()
	if err != nil {
		return nil, err
	}
	p.scores.offer(opener.image.Data, false)
	return p.open(stored, opener.image, searchMail(p.load.ctx, s.Client, p.key, stored.Record), c.LastSaved())
}

func (p *Profile[T]) newHandle(facts Facts) *Handle[T] {
	p.handle = &p.first
	if p.first.p != nil { // the first has been used
		p.handle = new(Handle[T])
	}
	*p.handle = Handle[T]{p: p, careful: raceBuild || p.store.Runtime.Simulated(), facts: facts, done: make(chan struct{})}
	p.handle.public = p.store.Public(p.handle)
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
	old.end(errs.ErrReplaced)
	p.announceEnd(old, errs.ErrReplaced)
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
	o.image, err = o.Codec.Open(r)
	if err != nil {
		return err
	}
	return o.Codec.Reversible(o.image.Value, o.Runtime.Yield)
}

func (o *opener[T]) Create(op *ops.Op, found ops.Found, foreign error) (wire.Record, error) {
	record, err := o.newPlayer(op, o.key, found, foreign, true)
	if foreign != nil && errors.Is(err, errs.ErrForeign) {
		copied := new(task.Future)
		o.GoOp(func(op *ops.Op) {
			op.Quarantine(o.key, found.Entry.Value, err)
			copied.Resolve(nil)
		})
		_, _ = copied.Wait(op.Context(), o.Runtime) // it reports its own failure
		return record, fmt.Errorf("%w; it was left as it is, so move or repair it", err)
	}
	return record, err
}
