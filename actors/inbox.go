package actors

import (
	"context"
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// inbox holds the letters that this session has yet to offer to its handler.
// Each is offered once; one that is not taken waits for a later session.
type inbox struct {
	letters task.Queue[wire.Letter]
	newest  int64

	paused   bool // until a message says to go on
	searches map[string]search
}

// search is the answer from the archive, when it had this size, about a letter's receipt.
type search struct {
	size  int64
	found bool
}

var errNoHandler = errors.New("mail stays queued, as the store has no OnMessage")

// mailBytesPerTurn bounds the copying that a burst of mail makes the game wait for.
const mailBytesPerTurn = 64 << 10

func (i *inbox) take(q wire.Queue) {
	if q.Last <= i.newest {
		return
	}
	for _, letter := range q.Letters {
		if letter.Body != nil && letter.Index > i.newest {
			i.letters.Push(letter)
		}
	}
	i.newest = q.Last
}

func (p *Profile[T]) takeMail() {
	for copied := 0; p.mailWaits(); copied += len(p.image.Plain) + 1024 {
		if copied > mailBytesPerTurn {
			p.inbox.paused = true
			p.mailbox.Post(result(func() { p.inbox.paused = false }))
			return
		}
		p.takeLetter()
	}
}

func (p *Profile[T]) mailWaits() bool {
	if p.inbox.letters.Len() == 0 || p.inbox.paused || p.trade != nil || p.Phase() != ops.Open {
		return false
	}
	return !p.inbox.letters.Peek().Label.Patch || p.canWrite()
}

func (p *Profile[T]) takeLetter() {
	in, receipts := &p.inbox, p.state.Receipts
	letter := in.letters.Peek()
	receipt := letter.Receipt()
	granted := in.searches[receipt].found || receipts.Has(receipt)
	if receipt != "" && !granted && receipts.Archived != in.searches[receipt].size {
		p.searchArchive(receipt)
		return
	}
	in.letters.Pop()
	if in.letters.Len() == 0 {
		in.searches = nil
	}
	sessionState := p.state.WithHandled(letter.Index)
	switch handler := p.store.Hooks.Message; {
	case granted:
	case letter.Label.Patch:
		sessionState = sessionState.WithReply(p.patch(letter))
	case handler == nil:
		p.report("message", "OnMessage", errNoHandler)
		return
	default:
		sessionState = sessionState.WithReceipt(receipt)
		handle := func(data *T) error { return handler(p.key.Name, data, letter) }
		if err := p.transactDurably(nil, handle, func() wire.SessionState { return sessionState }); err != nil {
			p.store.Report("message", p.key, fmt.Errorf("message %d stays queued for a later session: %w", letter.Index, err))
			return
		}
		p.changedOutside()
	}
	p.changeState(sessionState)
	p.writes.urgent = true
}

func (p *Profile[T]) searchArchive(receipt string) {
	p.inbox.paused = true
	size := p.state.Receipts.Archived
	p.store.Runtime.Go(func() {
		if found, err := p.newOp().Archived(p.key, wire.ReceiptIDs, receipt); err == nil {
			p.mailbox.Deliver(result(func() { p.inbox.paused, p.inbox.searches = false, map[string]search{receipt: {size, found}} }))
		}
	})
}

// searchMail looks up the receipts in a record's mail, so that a load can handle all of it at once.
// If the archive is slow, the player gets in first and the session searches later.
func searchMail(ctx context.Context, d ops.Client, key services.Key, r wire.Record) map[string]search {
	receipts, letters := r.SessionState().Receipts, r.Mail.Letters
	if receipts.Archived == 0 || len(letters) == 0 {
		return nil
	}
	ctx, cancel := task.Within(ctx, d.Runtime, 2*d.Config.Heartbeat)
	defer cancel()
	found := make([]bool, len(letters))
	err := task.Each(d.Runtime, len(letters), ops.FanOut, func(i int) (err error) {
		found[i], err = d.NewOp(ctx, ops.PriorityRequest).HasID(key, wire.ReceiptIDs, receipts, letters[i].Receipt())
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

// patch applies an operator's edit to the live data. What it replaces is stored
// first, so that the history has it.
func (p *Profile[T]) patch(letter wire.Letter) wire.Reply {
	p.startWrite(&write[T]{cause: "save"}, true)
	if err := p.live.Patch(letter.Body, p.store.DataLimit(p.stored.Record, p.state)); err != nil {
		return wire.Reply{ID: letter.Label.ID, Refusal: fmt.Sprintf("%.300s", err.Error())}
	}
	p.admitted, p.writes.patched = true, true
	p.changedOutside()
	return wire.Reply{ID: letter.Label.ID}
}
