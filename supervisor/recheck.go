package supervisor

import (
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/registry"
)

// recheckKeys follows a time in which the server was out of touch. Its sessions may have lost their keys or
// been sent mail meanwhile, and the notices of that may be lost. One runs at a time.
func (s *supervisor) recheckKeys() {
	s.recheckAgain = s.rechecking
	if s.rechecking {
		return
	}
	s.rechecking = true
	s.rt.Go(func() {
		readOpenKeys(s.client.NewOp(s.client.Life, ops.PriorityBackground))
		s.mailbox.Post(step(func() {
			s.rechecking = false
			if s.recheckAgain {
				s.recheckKeys()
			}
		}))
	})
}

// readOpenKeys tells each session at which version its key is. A gap in the beats often means that
// the server is overloaded, so it makes only a few calls at a time.
func readOpenKeys(op *ops.Op) {
	sessions := op.Sessions.All()
	_ = op.Parallel(len(sessions), ops.FanOut, func(op *ops.Op, i int) error {
		if session := sessions[i]; session.Phase() <= registry.Open {
			// A failed read has no version, so the session then reads for itself until it succeeds.
			entry, _ := op.TryGet(session.Key())
			session.VersionSeen(entry.Version)
		}
		return nil
	})
}
