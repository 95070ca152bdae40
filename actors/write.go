package actors

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// write is one instant of a session on its way to the record. Once begun, it is repeated until it
// has landed, the session is lost or the server stops. So the stored data is always one of two things:
// what it was before, or this.
type write[T any] struct {
	// The actor sets these before the write's task starts.

	action       action
	stamp        int64
	started      time.Duration
	waiters      *task.Future       // nil if no caller waits for it
	baseImage    *codec.Image[T]    // the data that it replaces
	isPatch      bool               // it is the first to store an operator's patch
	afterPatch   bool               // the record that it replaces was such a write's
	alsoRereads  bool               // it stands in for a read of the record
	side         *side[T]           // the trade whose result it stores, if any
	loan         *lending[T]        // the loan that it stores, if any
	changes      uint64             // the count of liveData's changes that it holds
	value        codec.Value[T]     // the copy of the data; Data is nil if there is none
	pinnedUntil  time.Duration      // zero if the session has no pin
	sameState    bool               // apart from the data, the record holds all of this already
	lastSnapshot *wire.Snapshot     // what to store instead, if the data is refused
	archivedIDs  []string           // the ids that the session has archived
	removedMail  []wire.LetterPrint // the letters that the session's earlier writes have removed
	// These two go with the data, so the task replaces them if it falls back on lastSnapshot.
	state          wire.SessionState
	snapshotNumber int64 // snapshots up to this number are no newer than the write

	// The task sets these before it sends writeEncoded.

	image    *codec.Image[T] // the data to store; nil leaves the stored data alone
	data     []byte          // that data as it is stored, unless the image is made of edits
	checkErr error           // why the copy did not pass its checks
	fellBack bool            // image is lastSnapshot's
	needed   bool            // there is something to write

	// The actor does not read these again until writeDone.

	// record starts as the one that the write replaces. The task keeps it up to date, and leaves the
	// record as it stands after the write.
	record commit.Stored
	// sendWhole is set once the key has been found with other data than the write's edits are against.
	sendWhole bool
	// lostIDs are ids that the archive may have lost, and that the write lists again.
	lostIDs []string
	// err is ErrLost, errStopped, or the back end's refusal of the data. After a refusal, the rest of
	// the write has landed.
	err error
}

var (
	errExited  = errors.New("a callback ended its goroutine")
	errStopped = errors.New("the server stopped")
)

// cause labels the write in the key's history.
func (w *write[T]) cause() string {
	if w.isPatch {
		return "patch"
	}
	return causes[w.action]
}

var causes = [...]string{
	save: "save", renew: "renew", renewLeaseOnly: "renew", writeTrade: "trade", lend: "save", release: "release",
}

// storedData reports, of a write that is done, whether the record now holds its image.
func (w *write[T]) storedData() bool { return w.image != nil && w.err == nil }

// sentBytes is about how much data a write that stored its image has sent.
func (w *write[T]) sentBytes() int {
	if w.image == nil {
		return 0
	}
	return len(w.data) + len(w.image.Edits)
}

func (w *write[T]) answer(err error) {
	if w.waiters != nil {
		w.waiters.Resolve(err)
	}
}

// The rest of this file runs on the write's task, without the actor's turn. Of the profile, it uses
// only what never changes and what is safe for concurrent use.

// runWrite encodes a write and commits it.
func (p *profile[T]) runWrite(w *write[T]) {
	encoded := false
	defer func() {
		if !encoded {
			// A game's Validate or marshaler has ended this goroutine. That counts as a refusal.
			w.value.Data, w.image, w.checkErr = nil, nil, errExited
			p.store.Go(func() { p.runWrite(w) })
		}
	}()
	p.checkWatched(func(pause func()) {
		w.needed = p.encode(w, pause)
		if w.image != nil && w.side == nil {
			w.data = p.store.takeData(w.image, w.action != release, pause)
		}
	})
	encoded = true
	p.mailbox.Post(writeEncoded[T]{w})
	p.finishWrite(w)
}

// finishWrite commits a write that has been encoded.
func (p *profile[T]) finishWrite(w *write[T]) {
	if w.needed && w.image != nil && w.state.SendsMoreThan(w.record.SessionState()) {
		mail.ListBriefly(p.store.Life, p.store.Client, p.key)
		p.store.Supervisor.Unlist(p.key) // the session keeps it listed
	}
	if w.needed {
		w.err = p.commit(w)
	}
	if w.err == nil && w.lends() {
		w.err = p.awaitLoan(w)
	}
	defer p.mailbox.Post(writeDone[T]{w}) // deferred, because a game's Validate may end this goroutine
	if w.err == nil && w.lends() {
		p.decodeResult(w)
	}
}

// encode checks and encodes the copy, and reports whether there is something to write.
func (p *profile[T]) encode(w *write[T], pause func()) (needed bool) {
	s := p.store
	if w.value.Data != nil {
		w.image, w.checkErr = p.imageOf(w, pause)
	}
	if w.image == nil {
		return w.checkErr != nil && p.fallBack(w, pause) || w.action != save
	}
	if w.side == nil { // a trade may yet be undone
		// A caller that waits expects to see its score at once, unless that would spend rationed calls.
		awaited := w.action == release || w.waiters != nil && s.Backend.Budget == nil
		p.scores.Offer(w.image.Data, awaited)
	}
	return p.isNeeded(w)
}

// isNeeded reports whether a write with an image has something to store. A plain save is skipped if nothing
// differs, and every other action has the lease or the lock to write.
func (p *profile[T]) isNeeded(w *write[T]) bool {
	sameSchema := w.record.Meta.Own.SchemaVersion == int64(p.store.Codec.WriteVersion)
	return w.action != save || !w.sameState || !sameSchema || !w.image.Repeats(w.baseImage)
}

// takeData returns a new image's data as it is stored. If the session will go on and send edits against the
// image, that keeps only a compressed copy.
func (s *Store[T]) takeData(image *codec.Image[T], goesOn bool, pause func()) []byte {
	data := image.Stored
	if goesOn && s.Backend.Traits.Edits {
		s.Codec.Shrink(image, pause)
	}
	return data
}

// imageOf checks a write's copy of the data, and encodes what has changed in it or else all of it.
func (p *profile[T]) imageOf(w *write[T], pause func()) (*codec.Image[T], error) {
	c := p.store.Codec
	image := p.editedImage(w, pause)
	if image == nil {
		return c.EncodeLossy(w.value, p.store.DataLimit(w.record.Record, w.state), pause)
	}
	if err := c.Valid(w.value.Data); err != nil {
		return nil, err
	}
	return image, nil
}

// editedImage returns a write's copy of the data as edits of the stored data, or nil if it must go whole.
func (p *profile[T]) editedImage(w *write[T], pause func()) *codec.Image[T] {
	if !p.store.Backend.Traits.Edits {
		return nil
	}
	room := editRoom(w.record, w.baseImage)
	if w.sameState {
		room = max(room, 0) // a save of the same data must write nothing
	}
	return p.store.Codec.Edited(w.baseImage, w.value, p.store.DataLimit(w.record.Record, w.state), room, pause)
}

// fallBack makes a write whose data was refused store the last snapshot instead, which is the newest
// state that passed the checks. It reports false if there is none.
func (p *profile[T]) fallBack(w *write[T], pause func()) bool {
	if w.lastSnapshot == nil {
		return false
	}
	stored, err := withData(w.record.Record, w.baseImage.Text, pause)
	if err != nil {
		return false
	}
	good, err := stored.Recovered(*w.lastSnapshot, p.store.OfflineDataLimit(stored), pause)
	if err != nil {
		return false
	}
	image, err := w.baseImage.Over(good.Data)
	if err != nil {
		return false
	}
	w.image, w.fellBack, w.snapshotNumber = image, true, w.lastSnapshot.Number
	w.state = good.SessionState()
	w.state.Handled = w.lastSnapshot.Handled
	return true
}

// commit stores a write. It returns what becomes write.err.
func (p *profile[T]) commit(w *write[T]) error {
	// The session must know whether this write has landed before it builds the next, so no refusal ends it.
	op := p.store.NewOp(p.store.Life, ops.PrioritySave).RetryingRefusals()
	op.OnFailure = func(err error) {
		p.writer.failure.Store(&err)
		op.ReportFirst("save", p.key, err)
	}
	defer p.writer.failure.Store(nil)

	var refusal error // the back end's, of the data
	decide := func(found commit.Found) (commit.Write, error) {
		if !found.HeldBy(p.self) {
			// A failover could undo this read, so the loss is confirmed before the session ends.
			return commit.Write{Action: commit.Confirm}, nil
		}
		return p.decide(w, found, refusal == nil), nil
	}
	// Storing the same instant twice does no harm, and await tells callers of an unknown outcome.
	change := commit.Change{Key: p.key, Base: &w.record, AnyValue: true, Repeat: commit.Harmless, Decide: decide}
	result, err := commit.Commit(op, change)
	// If the back end refuses the data, the lease or the release must still be written without it.
	for ops.Rejected(err) {
		if errors.Is(err, services.ErrRefused) && w.image != nil && refusal == nil {
			refusal = err
		} else if op.Backoff(err) != nil {
			break
		}
		change.Base = new(result.Stored)
		result, err = commit.Commit(op, change)
	}
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w", errStopped, err)
	case !result.Landed || w.action != release && !result.HeldBy(p.self):
		return errs.ErrLost
	case result.Stamp(p.self) == w.stamp:
		w.record = result.Stored
	default: // the release has landed, and the record is another session's by now
		w.record.Record = p.build(w, refusal == nil)
	}
	return refusal
}

// decide returns what a write stores over a record that the session holds.
func (p *profile[T]) decide(w *write[T], found commit.Found, withImage bool) commit.Write {
	p.rebase(w, &found.Stored)
	write := commit.Write{
		Record:       p.build(w, withImage),
		Cause:        w.cause(),
		KeepPrevious: w.isPatch || w.afterPatch, // the history keeps both sides of a patch
		Mark:         commit.Mark{Session: p.self, Stamp: w.stamp, Releases: w.action == release},
	}
	image, edits := w.baseImage, []byte(nil)
	if withImage && w.image != nil {
		image, edits = w.image, w.image.Edits
	}
	if !w.sendWhole {
		write.Edits = edits
		return write
	}
	whole, err := withData(write.Record, image.Text, p.store.Runtime.Yield)
	if err != nil {
		panic(fmt.Errorf("a session's own edits do not fit its data: %w", err))
	}
	write.Record = whole
	return write
}

// rebase makes a write build on what was found after a conflict. But the back end may have gone back
// to an older state of the key, as after a failover to a replica that was behind. The write then
// builds on the newer record that the session knows, with the mail that has come since.
func (p *profile[T]) rebase(w *write[T], found *commit.Stored) {
	if found.Version == w.record.Version {
		return
	}
	if found.DataName() != w.record.DataName() {
		// The session's later edits would not fit that data, so even a write of the lease alone replaces it.
		w.sendWhole = true
		own, known := &found.Meta.Own, &w.record.Meta.Own
		found.Data, own.DataStamp, own.Snap = w.record.Data, known.DataStamp, known.Snap
	}
	if found.Behind(w.record.Record, p.self) {
		p.store.Report("save", p.key, errWriteLost)
		// The archive has gone back too, so the ids that the session has moved there return to the list.
		w.lostIDs = slices.Concat(found.IDs(wire.ReceiptIDs).Recent, w.archivedIDs)
		found.Record = w.record.Replayed(found.Record, w.removedMail)
	}
	w.record = *found
}

var errWriteLost = errors.New("the back end has lost a write that it acknowledged; storing the profile again")

// build returns the record that a write stores. What others have added to the key, such as mail, is kept.
func (p *profile[T]) build(w *write[T], withImage bool) wire.Record {
	r := w.record.Record
	if withImage && w.image != nil {
		r = r.WithData(w.data, p.store.Codec.WriteVersion, w.state)
		if !w.image.Whole() {
			r = r.WithoutData()
		}
		if p.store.Backend.Traits.Edits {
			r.Meta.Own.DataStamp = w.stamp
		}
		r.Meta.Own.Snap = w.snapshotNumber
		if w.side != nil {
			r.Meta.Own.Journal = &w.side.journal
		}
	}
	if w.lostIDs != nil {
		r = r.WithReceipts(r.IDs(wire.ReceiptIDs).WithAll(w.lostIDs))
	}
	r = r.Stamped(w.stamp, p.store.Supervisor.BeatsReliable(), p.store.Unix())
	if w.action == release {
		return r.Freed()
	}
	if withImage && w.lends() {
		r = r.Lent(w.loan.Request.Token)
	}
	if w.pinnedUntil != 0 {
		return r.PinnedFor(w.pinnedUntil - p.store.Runtime.Elapsed())
	}
	return r
}
