package actors

import (
	"cmp"
	"sync/atomic"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// snapshots is what the beats carry of a session, and so what a crash would lose.
//
// A session is covered while the beats carry its newest state that passed the checks. Otherwise it
// is exposed, and the schedule makes it save soon.
type snapshots struct {
	count int64  // the number of the last snapshot that was begun
	done  func() // if not nil, a beat is waiting for a snapshot that has not begun

	// last is the newest state that passed the checks, or nil if the record has that state.
	last        *wire.Snapshot
	lastStateAt uint64 // liveData's stateAt in it
	checkErr    error  // why the newest copy of the data did not pass the checks

	// These are of the snapshots since the last write: see noteOffered.
	smallest, repeated int

	// wasExposedSince is what exposedSince was before the latest offer, which the beat may yet reject.
	wasExposedSince int64

	// Any task may read these. The times are the runtime's Elapsed.
	exposedSince atomic.Int64                  // zero while the session is covered
	storedAt     atomic.Int64                  // when the data was last stored
	sharedLast   atomic.Pointer[wire.Snapshot] // last

	drafting bool // a task is making a snapshot
	tooLarge bool // last is too large for the beats
}

func (s *snapshots) isWanted() bool { return s.done != nil }

// want notes that a beat is waiting.
func (s *snapshots) want(done func()) { s.done = done }

// decline tells a waiting beat that there will be no snapshot.
func (s *snapshots) decline() {
	if done := s.done; done != nil {
		s.done = nil
		done()
	}
}

// begin returns the new snapshot's number, and the function that tells the beat when it is made.
func (s *snapshots) begin() (number int64, done func()) {
	s.count++
	s.drafting = true
	done, s.done = s.done, nil
	return s.count, done
}

func (s *snapshots) end() { s.drafting = false }

// keep makes a snapshot the last one.
func (s *snapshots) keep(snapshot *wire.Snapshot, stateAt uint64) {
	s.last, s.lastStateAt = snapshot, stateAt
	s.sharedLast.Store(snapshot)
}

// forget drops the last snapshot, once the record has it.
func (s *snapshots) forget() {
	s.last = nil
	s.sharedLast.Store(nil)
}

// encodeLast returns the last snapshot as a beat would carry it, or nil. It needs no turn.
func (s *snapshots) encodeLast() []byte {
	if last := s.sharedLast.Load(); last != nil {
		return last.Encode()
	}
	return nil
}

// writeBytes is how many bytes of snapshots cost about as much as a write of edits.
const writeBytes = 8 << 10

// noteOffered reports whether it is time for a write. A snapshot's edits are against the stored data, so each
// repeats the changes of those before it. Once the repeats have cost as much as a write would, one is made, and
// so snapshots never grow for long.
//
// A game may change the same places in every beat, and then no write makes its snapshots smaller. So only an
// eighth of the smallest counts as repeated, in case that one was large by chance.
func (s *snapshots) noteOffered(size, dataSize int) (writeDue bool) {
	if size > 2*writeBytes && size > dataSize/4 {
		return true // beats carry it again with its neighbours, even if nothing changes
	}
	if s.smallest == 0 || size < s.smallest {
		s.smallest = size
	}
	s.repeated += size - s.smallest*7/8
	return s.repeated > writeBytes
}

func (s *snapshots) noteStored(now time.Duration) {
	s.smallest, s.repeated = 0, 0
	s.storedAt.Store(int64(now))
}

// cover notes that the last snapshot is in the beats or in the record.
func (s *snapshots) cover() {
	s.tooLarge = false
	if s.checkErr == nil {
		s.wasExposedSince = s.exposedSince.Swap(0)
	}
}

// noteTooLarge notes that the last snapshot is too large for a beat.
func (s *snapshots) noteTooLarge(since time.Duration) {
	s.tooLarge = true
	s.expose(since)
}

// rejected takes back the last call of cover.
func (s *snapshots) rejected(now time.Duration) {
	s.noteTooLarge(cmp.Or(time.Duration(s.wasExposedSince), now))
}

// noteCheck notes whether the newest copy of the data passed the checks. Play that does not pass is
// in no snapshot, so the session is exposed until a copy does.
func (s *snapshots) noteCheck(refusal error, rt services.Runtime) {
	if refusal != nil {
		s.expose(rt.Elapsed())
	} else if s.checkErr != nil {
		s.exposedSince.Store(0)
	}
	s.checkErr = refusal
}

func (s *snapshots) expose(since time.Duration) {
	s.exposedSince.CompareAndSwap(0, int64(max(since, 1)))
}

// exposure is the age of the oldest change that a crash could lose, at most. sinceBeat is the age of
// the last beat that landed, and dirty says that the data has changed since the last snapshot.
func (s *snapshots) exposure(now, sinceBeat time.Duration, dirty bool) time.Duration {
	sinceSafe := min(sinceBeat, now-time.Duration(s.storedAt.Load()))
	if since := s.exposedSince.Load(); since != 0 {
		return max(now-time.Duration(since), sinceSafe)
	}
	if dirty || s.sharedLast.Load() != nil {
		return sinceSafe
	}
	return 0
}
