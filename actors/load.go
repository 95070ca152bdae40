package actors

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/lease"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/notice"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/internal/scores"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// loading is how the actor reaches its claim, which runs on the task that called Load. The fields
// are set before the claim starts, and are safe for concurrent use.
type loading struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	wakeup   lease.Wakeup
	creating atomic.Bool // the claim has found no profile, and makes one
	// subscription hears ProfileStore's requests for the key, for as long as the session lasts. It is
	// nil on a back end that ProfileStore cannot share.
	subscription *notice.Subscription
}

// IfOpen is what a load does if its store already has a session of the key.
type IfOpen uint8

// The choices.
const (
	Refuse  IfOpen = iota // fail with ErrAlreadyOpen
	Replace               // end its handle, and go on with a new one
	Reuse                 // return its handle
)

var (
	errOpen = fmt.Errorf("%w; load with Reuse to share it, or with Replace for a reconnect", errs.ErrAlreadyOpen)

	errOpenInOther = fmt.Errorf("%w through another Store; call NewStore once for each name", errs.ErrAlreadyOpen)
)

// Load opens a session.
func (s *Store[T]) Load(ctx context.Context, name string, mode lease.Mode, ifOpen IfOpen) (h *Handle[T], err error) {
	op, key, end, err := s.BeginOp(ctx, name)
	if err != nil {
		return nil, err
	}
	defer end()
	if ifOpen == Reuse {
		if h := s.Find(name); h != nil && !h.p.stall.stuck() && !h.p.isEnding() {
			return h, nil
		}
	}
	started := s.Runtime.Elapsed()
	defer func() {
		s.Emit(ops.Event{Kind: ops.Loaded, Store: s.Name, Took: s.Runtime.Elapsed() - started, Err: err})
	}()
	p := s.newProfile(op.Context(), key)
	defer p.load.cancel(nil)
	for {
		existing, err := s.Sessions.Add(p, s.Closed.Load)
		if err != nil {
			return nil, err
		}
		if existing == nil {
			h, err := p.claim(mode)
			if err == nil && p.stall.givenUp.Load() {
				return nil, errs.ErrStuck // a handler of its mail has returned too late
			}
			return h, err
		}
		if h, err := s.useExisting(op.Context(), existing, ifOpen); h != nil || err != nil {
			return h, err
		}
		if own := s.own(existing); own != nil {
			err = own.awaitForLoad(op)
		} else {
			err = registry.Await(op.Context(), s.Runtime, existing)
		}
		if err != nil {
			return nil, err
		}
	}
}

// useExisting deals with a session that this server already has of a load's key. If it returns
// neither a handle nor an error, the load waits for that session's next phase and tries again.
func (s *Store[T]) useExisting(ctx context.Context, session registry.Session, ifOpen IfOpen) (*Handle[T], error) {
	existing := s.own(session)
	switch phase := session.Phase(); {
	case phase > registry.Open:
	case existing == nil:
		return nil, errOpenInOther
	case existing.isEnding(): // the load waits for its release
	case phase == registry.Open && existing.stall.stuck(): // it is given up, or goes on
	case ifOpen == Refuse && (phase == registry.Open || existing.load.ctx.Err() == nil):
		return nil, errOpen
	case ifOpen == Reuse:
		return s.use(session), nil
	case phase == registry.Open:
		return existing.replaceHandle(ctx)
	}
	return nil, nil
}

func (s *Store[T]) newProfile(ctx context.Context, key services.Key) *profile[T] {
	p := &profile[T]{
		store:  s,
		key:    key,
		self:   wire.Session{Server: s.Server, ID: task.NewID(s.Runtime)},
		scores: s.Boards.Writer(key),
	}
	p.mailbox.Open(s.Runtime, p.panicked)
	p.load.ctx, p.load.cancel = context.WithCancelCause(ctx)
	p.load.wakeup.Waiter = s.Runtime.NewWaiter()
	return p
}

// claim takes the key and opens the session, or leaves no trace of either.
func (p *profile[T]) claim(mode lease.Mode) (h *Handle[T], err error) {
	s, ctx := p.store, p.load.ctx
	opener := &opener[T]{store: s, key: p.key, writer: p.scores, creating: &p.load.creating}
	claim := &lease.Claim{
		Op:     s.NewOp(ctx, ops.PriorityCaller),
		Key:    p.key,
		ID:     p.self.ID,
		Mode:   mode,
		Opener: opener,
		Wakeup: &p.load.wakeup,
	}
	defer func() {
		if h != nil {
			return
		}
		undone := claim.GiveUp(&s.giveBacks)
		if claim.MayHaveCreated() {
			// The next load must not find a profile that is about to be removed, so it waits for this session.
			s.Go(func() {
				_, _ = undone.Wait(s.Life, s.Runtime)
				p.loadFailed()
			})
			_, _ = p.Finished().Wait(ctx, s.Runtime)
			return
		}
		p.loadFailed()
		_, _ = undone.Wait(ctx, s.Runtime) // it reports its own failure
	}()
	if err := s.Supervisor.Spawn(p.mailbox.Props(p), p.self.ID); err != nil {
		p.mailbox.Discard()
		return nil, err
	}
	if s.Backend.Traits.SessionTopics && !s.Passive {
		p.load.subscription = notice.Listen(s.Client, names.SessionTopic(p.self.ID), func(payload []byte) {
			if n, err := wire.ParseNotice(payload); err == nil {
				p.Notify(n)
			}
		})
	}
	// The claim says whether this server's beats can be relied on. Where beats are kept with the
	// records, that is known only once the first has landed.
	if !s.Backend.Traits.BeatsApart {
		if _, err := s.Supervisor.FirstBeat().Wait(ctx, s.Runtime); err != nil {
			return nil, err
		}
	}
	stored, err := claim.Run()
	if err != nil {
		return nil, err
	}
	image := opener.image
	if s.Backend.Traits.Edits {
		s.Codec.Shrink(image, s.Runtime.Yield)
	}
	p.scores.OfferScored(opener.scores, false)
	m := &claimLanded[T]{
		stored:    stored,
		image:     image,
		live:      s.Codec.Live(image.Value),
		search:    searchMail(ctx, s.Client, p.key, stored.Record),
		lastSaved: claim.LastSaved(),
	}
	image.Value = s.Codec.Copy(image.Value, codec.Value[T]{}) // the game now has the original

	p.mailbox.Enter()
	defer p.mailbox.Leave()
	if s.Sessions.Closed() || s.Closed.Load() {
		return nil, errs.ErrClosing
	}
	if ctx.Err() == nil {
		p.mailbox.RunInTurn(m)
	}
	if p.Phase() == registry.Loading {
		return nil, task.Cause(ctx)
	}
	return p.newest.Load(), nil
}

func (p *profile[T]) newHandle(facts Facts) {
	p.handle = &p.first
	if p.first.p != nil { // the first has been used
		p.handle = new(Handle[T])
	}
	*p.handle = Handle[T]{p: p, facts: facts, done: make(chan struct{})}
	p.handle.public = p.store.Public(p.handle)
	p.newest.Store(p.handle)
}

// replaceHandle ends the handle and goes on with a new one. It returns nil if the session is stuck or over.
func (p *profile[T]) replaceHandle(ctx context.Context) (next *Handle[T], err error) {
	old := p.newest.Load()
	replace := func() { next = p.replace(old) }
	err = old.afterPull(ctx, false, replace)
	if isEngineFailure(err) && old.Err() == nil {
		p.store.Report("engine", p.key, errUnpulled)
		err = old.inTurn(ctx, replace)
	}
	if err != nil && old.Err() == nil && !errors.Is(err, errTurnStuck) {
		return nil, err
	}
	return next, nil
}

// replace is the part of replaceHandle that needs the turn.
func (p *profile[T]) replace(old *Handle[T]) *Handle[T] {
	if p.isEnding() {
		return nil
	}
	old.frozen = new(p.store.Codec.Copy(p.live.Value, codec.Value[T]{}))
	p.newHandle(old.facts)
	old.end(errs.ErrReplaced)
	p.detach(errs.ErrReplaced)
	p.queueOnEnded(old, errs.ErrReplaced)
	return p.handle
}

// opener is the [lease.Opener] of one claim.
type opener[T any] struct {
	store    *Store[T]
	key      services.Key
	writer   *scores.Writer[T]
	creating *atomic.Bool

	// These are of the record that was last opened. The game's Score may never return, so it runs before
	// the key is taken.
	image  *codec.Image[T]
	scores scores.Scores
}

func (o *opener[T]) Readable(op *ops.Op, r wire.Record) error {
	o.creating.Store(false)
	if r.Document() {
		if err := o.store.CheckKind(op, r); err != nil {
			return err
		}
	}
	return o.store.Codec.Readable(r.Meta.Own.SchemaVersion)
}

// Open has the claim store the data at the schema version that the session will write. Operators and
// other releases then see in the record what the session holds, from its first moment.
func (o *opener[T]) Open(r wire.Record) (wire.Record, error) {
	s, c := o.store, o.store.Codec
	if err := o.Reopen(r); err != nil || r.Meta.Own.SchemaVersion == int64(c.WriteVersion) {
		return r, err
	}
	migrated, err := c.Encode(o.image.Value, s.DataLimit(r, r.SessionState()), s.Runtime.Yield)
	if err != nil || len(migrated.Repairs) > 0 {
		// The player must still get in. The session meets the same problem when it saves, and reports it.
		return r, nil
	}
	o.image = migrated
	return r.WithData(migrated.Stored, c.WriteVersion, r.SessionState()), nil
}

func (o *opener[T]) Reopen(r wire.Record) (err error) {
	o.image, err = o.store.Open(o.key, r)
	if err != nil {
		return err
	}
	o.store.Watchdog.Run(o.key, "a migration or a leaderboard's Score", func(progress func()) {
		err = o.store.Codec.Reversible(o.image.Value, o.store.Pausing(progress))
		o.scores = o.writer.Score(o.image.Data)
	})
	return err
}

func (o *opener[T]) Create(op *ops.Op, found commit.Found) (wire.Record, error) {
	o.creating.Store(true)
	record, err := o.store.FirstRecord(op, o.key, found, true)
	if found.Foreign == nil || !errors.Is(err, errs.ErrForeign) {
		return record, err
	}
	// The copy is made in the background, so that it is finished even if the load's time runs out.
	copied := new(task.Future)
	o.store.GoOp(func(op *ops.Op) {
		lease.Quarantine(op, o.key, found.Entry.Value, err)
		copied.Resolve(nil)
	})
	_, _ = copied.Wait(op.Context(), op.Runtime) // it reports its own failure
	return record, fmt.Errorf("%w; it was left as it is, so move or repair it", err)
}
