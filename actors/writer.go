package actors

import (
	"sync/atomic"
	"time"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/wire"
)

// writer is what a session knows of its stored record, and the one read or write of it that may be
// in flight.
type writer[T any] struct {
	record commit.Stored   // as last written or read
	image  *codec.Image[T] // its data, against which snapshots find their edits
	// sendsEdits says that the back end takes edits. The record then lacks its data, which only image has.
	sendsEdits bool
	changes    uint64 // the count of liveData's changes that this data holds
	// copiedAt is when that data was copied. It is zero until the session has stored any.
	copiedAt  time.Duration
	journaled *side[T] // the trade whose journal is in the record
	// removedMail holds the letters that have left the queue. A back end that goes back to an earlier
	// state shows them again, and they must then be told from new ones. Writes share it, so it is only appended to.
	removedMail []wire.LetterPrint
	archivedIDs []string // the same for the ids that the session has archived, which such a back end forgets

	inFlight      *write[T]
	stamp         int64                 // of the last write that was started
	failure       atomic.Pointer[error] // the last error of the write in flight; its task sets this
	encoded       bool                  // the write in flight has been encoded, so its image may be read
	reading       bool                  // a read is in flight
	recordIsPatch bool                  // the record is the result of a patch, so it must stay in the history

	// What the next write must do.
	urgent         bool
	patchUnwritten bool // the live data has an operator's patch that no write has copied yet
	rereadWanted   bool
	waiters        *task.Future // shared by all callers who wait for it
}

func (w *writer[T]) open(image *codec.Image[T], sendsEdits bool) {
	w.image, w.sendsEdits = image, sendsEdits
}

// adopt notes the record as it was last written or read.
func (w *writer[T]) adopt(record *commit.Stored) {
	const maxRemoved = 1 << 16
	w.removedMail = append(w.removedMail, w.record.Mail.RemovedIn(record.Mail)...)
	w.removedMail = w.removedMail[max(0, len(w.removedMail)-maxRemoved):]
	w.record = *record
	if w.sendsEdits {
		w.record.Record = record.WithoutData()
	}
}

// takeIn notes the data that another server has stored.
func (w *writer[T]) takeIn(image *codec.Image[T]) { w.image = image }

// noteStored notes that the record holds this many of liveData's changes.
func (w *writer[T]) noteStored(changes uint64) { w.changes = changes }

// withData returns a record with its data, which is the given text if the record lacks it.
func withData(r wire.Record, text *codec.Text, pause func()) (_ wire.Record, err error) {
	if r.LacksData() {
		r.Data, err = text.Stored(pause)
	}
	return r, err
}

// editRoom is how many bytes of edits a write on a record and its image may send.
func editRoom[T any](record commit.Stored, image *codec.Image[T]) int {
	// Another writer may have stored the record whole, but the session still holds its own edits in memory.
	record.EditBytes = max(record.EditBytes, image.Text.EditBytes())
	return record.EditRoom(image.Text.StoredSize() - image.Text.EditBytes())
}

// newestImage is the image of the write in flight if that is storing one, and otherwise the record's.
func (w *writer[T]) newestImage() *codec.Image[T] {
	if storing := w.storingWrite(); storing != nil {
		return storing.image
	}
	return w.image
}

// usesImage reports whether a write in flight may be using the image's typed value, or may have shared it.
func (w *writer[T]) usesImage() bool { return w.inFlight != nil && w.encoded }

// holds reports whether a value is that of an image which the session still needs.
func (w *writer[T]) holds(value codec.Value[T]) bool {
	return value.Data == w.image.Data || value.Data == w.newestImage().Data
}

func (w *writer[T]) noteArchived(ids []string) {
	const maxArchived = 4096
	w.archivedIDs = append(w.archivedIDs, ids...)
	w.archivedIDs = w.archivedIDs[max(0, len(w.archivedIDs)-maxArchived):]
}

func (w *writer[T]) idle() bool     { return w.inFlight == nil && !w.reading }
func (w *writer[T]) encoding() bool { return w.inFlight != nil && !w.encoded }

// storingWrite returns the write in flight if it may be storing new data, and otherwise nil.
func (w *writer[T]) storingWrite() *write[T] {
	if w.inFlight != nil && w.encoded && w.inFlight.needed && w.inFlight.image != nil {
		return w.inFlight
	}
	return nil
}

// lastFailure is why the write in flight has not landed yet. It needs no turn.
func (w *writer[T]) lastFailure() error {
	if err := w.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// awaitNext returns the result of the next write that copies the data, and so asks for one.
func (w *writer[T]) awaitNext() *task.Future {
	if w.waiters == nil {
		w.waiters = new(task.Future)
	}
	return w.waiters
}

// isAwaited reports whether a caller is waiting for a write.
func (w *writer[T]) isAwaited() bool {
	return w.waiters != nil || w.inFlight != nil && w.inFlight.waiters != nil
}

func (w *writer[T]) wantSave()   { w.urgent = true }
func (w *writer[T]) wantReread() { w.rereadWanted = true }
func (w *writer[T]) notePatch()  { w.patchUnwritten = true }

func (w *writer[T]) beginRead() { w.reading, w.rereadWanted = true, false }
func (w *writer[T]) endRead()   { w.reading = false }

// begin returns a new write, which takes over those wishes for the next one that it can satisfy.
func (w *writer[T]) begin(a action, now time.Duration) *write[T] {
	w.stamp++
	next := &write[T]{
		action:      a,
		stamp:       w.stamp,
		started:     now,
		record:      w.record,
		baseImage:   w.image,
		isPatch:     w.patchUnwritten && a != renewLeaseOnly,
		afterPatch:  w.recordIsPatch,
		alsoRereads: w.rereadWanted,
		removedMail: w.removedMail,
		archivedIDs: w.archivedIDs,
	}
	if a == lend {
		w.stamp++ // it names the data that the borrower stores
	}
	if a.copiesData() {
		next.waiters, w.waiters, w.urgent = w.waiters, nil, false
	}
	w.patchUnwritten = w.patchUnwritten && !next.isPatch
	w.rereadWanted = false
	w.inFlight, w.encoded = next, false
	return next
}

func (w *writer[T]) noteEncoded() { w.encoded = true }

// end notes that the write in flight is over, and that the session still holds the key or has freed it.
func (w *writer[T]) end(done *write[T]) {
	w.inFlight = nil
	if done.needed {
		w.recordIsPatch = done.isPatch
	} else if done.alsoRereads {
		w.rereadWanted = true // no call was made, so nothing stood in for the read
	}
	if done.action == writeTrade && !done.needed {
		w.patchUnwritten = w.patchUnwritten || done.isPatch
	}
	if !done.storedData() {
		return
	}
	w.image = done.image
	if !done.fellBack {
		w.changes, w.copiedAt = done.changes, done.started
	}
	if done.needed {
		// Storing data removes the journal that described the data before it.
		if w.journaled != nil {
			w.journaled.cleared.Resolve(nil)
		}
		w.journaled = done.side
	}
}

// close answers all who wait for a write that will now never come.
func (w *writer[T]) close(why error) {
	if w.inFlight != nil {
		w.inFlight.answer(why)
	}
	if w.waiters != nil {
		w.waiters.Resolve(why)
	}
	if w.journaled != nil {
		w.journaled.cleared.Resolve(errs.ErrEnded)
	}
}

func (w *writer[T]) freeImage() { w.image = nil }
