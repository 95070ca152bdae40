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

	// good is the newest state that passed the checks, or nil if the record has that state.
	good        *wire.Snapshot
	goodStateAt uint64 // liveData's stateAt in it
	refusal     error  // why the newest copy of the data did not pass the checks

	// wasExposedSince is what exposedSince was before the last offer, which the beat may yet reject.
	wasExposedSince int64

	// Any task may read these. The times are the runtime's Elapsed.
	exposedSince atomic.Int64 // zero while the session is covered
	storedAt     atomic.Int64 // when the data was last stored
	hasGood      atomic.Bool

	drafting  bool // a task is making a snapshot
	uncovered bool // good is too large for the beats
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

// keep makes a snapshot the newest good state.
func (s *snapshots) keep(good *wire.Snapshot, stateAt uint64) {
	s.good, s.goodStateAt = good, stateAt
	s.hasGood.Store(true)
}

// forget drops the newest good state, once the record has it.
func (s *snapshots) forget() {
	s.good = nil
	s.hasGood.Store(false)
}

func (s *snapshots) noteStored(now time.Duration) { s.storedAt.Store(int64(now)) }

// cover notes that the newest good state is in the beats or in the record.
func (s *snapshots) cover() {
	s.uncovered = false
	if s.refusal == nil {
		s.wasExposedSince = s.exposedSince.Swap(0)
	}
}

// uncover notes that the newest good state is too large for a snapshot.
func (s *snapshots) uncover(since time.Duration) {
	s.uncovered = true
	s.expose(since)
}

// rejected takes back the last call of cover.
func (s *snapshots) rejected(now time.Duration) {
	s.uncover(cmp.Or(time.Duration(s.wasExposedSince), now))
}

// noteCheck notes whether the newest copy of the data passed the checks. Play that does not pass is
// in no snapshot, so the session is exposed until a copy does.
func (s *snapshots) noteCheck(refusal error, rt services.Runtime) {
	if refusal != nil {
		s.expose(rt.Elapsed())
	} else if s.refusal != nil {
		s.exposedSince.Store(0)
	}
	s.refusal = refusal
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
	if dirty || s.hasGood.Load() {
		return sinceSafe
	}
	return 0
}
