package sim

import (
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/services"
)

// lockGrace is how long PostgreSQL's back end ignores freed locks after it has taken its own again.
const lockGrace = time.Second

// processLock is the lock by which a database tells whether a server's process exists.
type processLock struct {
	lost   bool
	lostAt time.Duration
	// watchingSince is the time from which this server notices that others lose their locks.
	watchingSince time.Duration
	// unreported is set if the lock was lost or taken again since the last beat that was answered.
	unreported bool
	// partitions are the rules that have cut the connection which holds the lock.
	partitions []*Rule
}

// cutsDatabase reports whether cutting a server off from ops ends the connection with its lock.
// The lock is in the database. So are the beats, unless they are kept apart.
func (m *Model) cutsDatabase(ops Op) bool {
	if m.Traits.BeatsApart {
		return ops&Put != 0
	}
	return ops&Beat != 0
}

func (l *processLock) lose(now time.Duration) {
	if l.lost {
		return
	}
	l.lost = true
	l.lostAt = now
	l.unreported = true
}

// disconnect ends the server's connection to the database. Only a lock that reads as LockFreed
// belongs to a connection. One that reads as LockDead is on a file, and lasts as long as the process.
func (s *Server) disconnect() {
	if s.world.model.CrashLock == services.LockFreed {
		s.lock.lose(s.world.Now())
	}
}

// retakeLock follows a beat. The server takes its lock again if it can reach the database.
func (s *Server) retakeLock() {
	s.lock.partitions = slices.DeleteFunc(s.lock.partitions, (*Rule).cleared)
	if !s.lock.lost || s.Crashed() || len(s.lock.partitions) > 0 {
		return
	}
	s.lock.lost = false
	s.lock.watchingSince = s.world.Now() + lockGrace
	s.lock.unreported = true
}

// withLock returns a pulse as s sees it. The storage knows only whether a server has left, which it
// gives as LockDead. The model decides the rest.
func (s *Server) withLock(pulse services.Pulse) services.Pulse {
	model, owner := &s.world.model, s.world.lockOwners[pulse.Server]
	left := pulse.Lock == services.LockDead
	switch {
	case model.CrashLock == services.LockUnknown:
		pulse.Lock = services.LockUnknown
	case left && model.WitnessedLocks:
		pulse.Lock = services.LockDead
	case left:
		pulse.Lock = model.CrashLock
	case owner == nil:
		pulse.Lock = services.LockUnknown
	case !owner.lock.lost:
		pulse.Lock = services.LockHeld
	case model.WitnessedLocks && !s.sawLossOf(owner):
		pulse.Lock = services.LockUnknown
	default:
		pulse.Lock = model.CrashLock
	}
	return pulse
}

// sawLossOf reports whether s has held its own lock ever since owner lost its one.
func (s *Server) sawLossOf(owner *Server) bool {
	return !s.lock.lost && s.lock.watchingSince <= owner.lock.lostAt
}
