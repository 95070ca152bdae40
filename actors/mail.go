package actors

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/once"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/internal/typed"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// These bound how long a burst of mail keeps the game waiting. Each round of letters costs a copy of
// the data, for its rollback, and counts as a kilobyte more for the rest of its work. The handlers of
// one batch get the time.
const (
	mailBytesPerTurn = 64 << 10
	mailTimePerTurn  = 2 * time.Millisecond
)

// takeMail handles as many waiting letters as fit in one turn.
func (p *profile[T]) takeMail() {
	for copied := 0; p.canTakeLetter(); copied += p.writer.image.Text.Size() + 1024 {
		if copied > mailBytesPerTurn {
			p.inbox.pause()
			p.mailbox.Post(mailResumed{})
			return
		}
		p.takeLetters(p.timeLimit(mailTimePerTurn))
	}
}

// timeLimit returns a function that reports whether d has passed since its first call.
func (p *profile[T]) timeLimit(d time.Duration) func() bool {
	var end time.Duration
	return func() bool {
		now := p.store.Runtime.Elapsed()
		if end == 0 {
			end = now + d
		}
		return now >= end
	}
}

// takeMailAtLoad handles all waiting mail before Load returns. To fail a load for its slow mail would
// lock the player out for good. So once the load's time or its rounds are up, the open session handles the rest.
func (p *profile[T]) takeMailAtLoad() {
	timeIsUp := func() bool {
		p.mailbox.NoteProgress()
		return p.load.ctx.Err() != nil
	}
	rounds := typed.MaxRounds(p.writer.image.Text.Size())
	for ; rounds > 0 && p.canTakeLetter() && !timeIsUp(); rounds-- {
		p.takeLetters(timeIsUp)
	}
	if p.canTakeLetter() {
		p.inbox.pause()
		p.mailbox.Post(mailResumed{})
	}
}

// canTakeLetter reports whether the next letter may be handled now.
func (p *profile[T]) canTakeLetter() bool { return p.hasLetterToTake() && !p.mustPull() }

// hasLetterToTake reports whether the next letter waits for nothing but an engine. A patch starts a write, so it
// waits until one may start.
func (p *profile[T]) hasLetterToTake() bool {
	if !p.inbox.ready() || p.trade != nil || p.Phase() != registry.Open {
		return false
	}
	return !p.inbox.letters[0].Label.Patch || p.canWrite()
}

// takeLetters handles the next letter or the next batch, or starts the search that must come first.
func (p *profile[T]) takeLetters(stop func() bool) {
	if search := p.inbox.search(p.live.state.Receipts, p.writer.archivedIDs); search != nil {
		p.startSearch(search)
		return
	}
	if letter := p.inbox.letters[0]; letter.Label.Patch {
		use, _ := p.inbox.lookup.Use(once.Lists{Receipts: p.live.state.Receipts}, letter.IDs())
		p.inbox.offered(typed.Offered{Count: 1})
		p.applyPatch(letter, use != once.Unused)
		return
	}
	// A handler may end this goroutine, and must then not be offered the same letter again.
	offered := typed.Offered{Count: 1, Limit: 1}
	defer func() { p.inbox.offered(offered) }()
	offered = p.store.Offer(typed.Round[T]{
		Key:       p.key,
		Letters:   p.inbox.beforePatch(),
		Lookup:    &p.inbox.lookup,
		DataBytes: p.writer.image.Text.Size(),
		Limit:     p.inbox.limit,
		Stop:      stop,
		Try:       p.applyDurably,
	})
	for _, refusal := range offered.Refusals {
		p.reportRefusal(refusal)
	}
	if offered.Count > len(offered.Refusals)+len(offered.Deferred) {
		p.writer.wantSave()
	}
	if offered.Changed {
		p.queueOnChanged()
	}
}

// reportRefusal reports a letter that stays queued. A cause that holds for many letters is reported once.
func (p *profile[T]) reportRefusal(refusal error) {
	for _, common := range []error{typed.ErrNoHandler, errs.ErrNewerSchema} {
		if errors.Is(refusal, common) {
			p.reportOnce("message", common.Error(), refusal)
			return
		}
	}
	p.store.Report("message", p.key, refusal)
}

// applyPatch applies an operator's patch to the live data, and answers it. It first starts a save of
// the data as it is, so that the history has what the patch replaced.
func (p *profile[T]) applyPatch(letter wire.Letter, repeat bool) {
	p.startWrite(save, p.store.Runtime.Elapsed())
	p.writer.wantSave()
	if repeat {
		p.live.setState(p.live.state.WithHandled(letter, ""))
		return
	}
	err := wire.CheckPatchVersion(letter.Label.Version, int64(p.store.Codec.WriteVersion))
	if err == nil {
		limit := p.store.DataLimit(p.writer.record.Record, p.live.state)
		err = p.changeForGame(func() (err error) {
			task.Callback(func() { err = p.live.Patch(letter.Body, limit) })
			return err
		})
	}
	if err != nil {
		p.live.setState(p.live.state.WithHandled(letter, err.Error()))
		return
	}
	p.live.setStateDurably(p.live.state.WithHandled(letter, "").WithReceipts(letter.IDs()...))
	p.writer.notePatch()
	p.queueOnChanged()
}

// startSearch looks for the letters' ids in the archive. Letters are handled in order, so all of them wait.
func (p *profile[T]) startSearch(search once.Search) {
	p.inbox.pause()
	p.store.Runtime.Go(func() {
		// The mail cannot go on without the answers, so a search that the back end refuses is repeated too.
		op := p.newOp()
		err := search.Run(op, p.key)
		for err != nil && op.Backoff(err) == nil {
			err = search.Run(op, p.key)
		}
		if err == nil {
			p.mailbox.Post(archiveSearched{search})
		}
	})
}

// searchMail looks up all ids in a record's mail, so that a load can handle that mail at once.
// If the archive does not answer, it gives up, the player gets in, and the session searches later.
func searchMail(ctx context.Context, c ops.Client, key services.Key, r wire.Record) once.Search {
	search := new(once.Lookup).SearchFor(r.SessionState().Receipts, r.Mail.Letters)
	for part := range slices.Chunk(search, ops.FanOut) {
		soon, cancel := task.Within(ctx, c.Runtime, 2*c.Config.Heartbeat)
		err := part.Run(c.NewOp(soon, ops.PriorityCaller), key)
		cancel()
		if err != nil {
			return nil
		}
	}
	return search
}

// awaitMail returns once the session has been offered every letter that was queued before the call.
// The notice of a letter takes a moment, and a change must not overtake mail whose sender was told "sent".
func (h *Handle[T]) awaitMail(op *ops.Op, editIDs []string) error {
	p := h.p
	found, err := commit.ReadAny(op, p.key)
	if err == nil {
		err = h.awaitLetters(op, found.Mail.Last)
	}
	if err == nil {
		err = h.enter(op.Context())
	}
	if err != nil {
		return err
	}
	defer p.mailbox.Leave()
	return typed.CheckNoPurchaseWaits(p.writer.record.Mail.Letters, found.Mail.Last, p.live.state, editIDs)
}

// awaitLetters returns once the session has been offered every letter up to an index.
func (h *Handle[T]) awaitLetters(op *ops.Op, last int64) error {
	p := h.p
	for {
		if err := h.enter(op.Context()); err != nil {
			return err
		}
		if p.inbox.isPast(last) {
			p.mailbox.Leave()
			return nil
		}
		if p.inbox.newest < last {
			p.handleAndLeave(versionSeen{})
		} else {
			p.mailbox.Leave()
		}
		if err := op.Pause(op.Backend.Traits.Poll / 4); err != nil {
			return fmt.Errorf("%w while earlier mail was handled", err)
		}
	}
}
