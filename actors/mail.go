package actors

import (
	"context"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/once"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// mailBytesPerTurn bounds how long a burst of mail keeps the game waiting. Each letter costs a copy
// of the data, for its rollback, and counts as a kilobyte more for the rest of its work.
const mailBytesPerTurn = 64 << 10

// takeMail handles as many waiting letters as fit in one turn.
func (p *profile[T]) takeMail() {
	for copied := 0; p.canTakeLetter(); copied += len(p.writer.image.Plain) + 1024 {
		if copied > mailBytesPerTurn {
			p.inbox.pause()
			p.mailbox.Post(mailResumed{})
			return
		}
		p.takeLetter()
	}
}

// canTakeLetter reports whether the next letter may be handled now. A patch starts a write, so it
// waits until one may start.
func (p *profile[T]) canTakeLetter() bool {
	if !p.inbox.ready() || p.trade != nil || p.Phase() != registry.Open {
		return false
	}
	return !p.inbox.peek().Label.Patch || p.canWrite()
}

// takeLetter handles the next letter, or starts the search that must come first.
func (p *profile[T]) takeLetter() {
	letter := p.inbox.peek()
	granted, known := p.inbox.granted(letter.Receipt(), p.live.state.Receipts)
	if !known {
		p.startSearch(letter.Receipt())
		return
	}
	p.inbox.pop()
	if letter.Label.Patch {
		p.applyPatch(letter)
		return
	}
	mutation, err := p.store.ForLetter(p.key, letter, granted)
	if err != nil {
		p.reportOnce("message", "OnMessage", err)
		return
	}
	if err := p.applyDurably(mutation); err != nil {
		p.store.Report("message", p.key,
			fmt.Errorf("message %d stays queued for a later session: %w", letter.Index, err))
		return
	}
	p.writer.wantSave()
	if !granted {
		p.queueOnChanged()
	}
}

// applyPatch applies an operator's patch to the live data, and answers it. It first starts a save of
// the data as it is, so that the history has what the patch replaced.
func (p *profile[T]) applyPatch(letter wire.Letter) {
	p.startWrite(save, p.store.Runtime.Elapsed())
	p.writer.wantSave()
	if err := p.live.Patch(letter.Body, p.store.DataLimit(p.writer.record.Record, p.live.state)); err != nil {
		p.live.setState(p.live.state.WithHandled(letter, err.Error()))
		return
	}
	p.live.setStateDurably(p.live.state.WithHandled(letter, ""))
	p.writer.notePatch()
	p.queueOnChanged()
}

// startSearch looks for a letter's receipt in the archive. Letters are handled in order, so the rest wait.
func (p *profile[T]) startSearch(receipt string) {
	p.inbox.pause()
	size := p.live.state.Receipts.Archived
	p.store.Runtime.Go(func() {
		if found, err := once.Archived(p.newOp(), p.key, wire.ReceiptIDs, receipt); err == nil {
			p.mailbox.Post(archiveSearched{receipt, search{size, found}})
		}
	})
}

// searchMail looks up all receipts in a record's mail, so that a load can handle that mail at once.
// If the archive is slow it gives up, the player gets in, and the session searches later.
func searchMail(ctx context.Context, c ops.Client, key services.Key, r wire.Record) map[string]search {
	receipts, letters := r.SessionState().Receipts, r.Mail.Letters
	if receipts.Archived == 0 || len(letters) == 0 {
		return nil
	}
	ctx, cancel := task.Within(ctx, c.Runtime, 2*c.Config.Heartbeat)
	defer cancel()
	found := make([]bool, len(letters))
	err := c.NewOp(ctx, ops.PriorityCaller).Parallel(len(letters), ops.FanOut, func(op *ops.Op, i int) (err error) {
		found[i], err = once.Has(op, key, wire.ReceiptIDs, receipts, letters[i].Receipt())
		return err
	})
	if err != nil {
		return nil
	}
	searches := map[string]search{}
	for i, letter := range letters {
		searches[letter.Receipt()] = search{receipts.Archived, found[i]}
	}
	return searches
}
