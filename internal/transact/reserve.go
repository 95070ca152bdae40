package transact

import (
	"cmp"
	"time"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
)

// A transaction takes longer than a plain update, so on a busy key it could lose every race. After a few conflicts it
// therefore reserves its keys that have no session. Other transactions and updates wait for that, but mail, loads and
// operators do not. Nothing depends on a reservation but speed: the commit is conditional all the same.

// maxReserved is how long others wait for one reservation. The next write of the data then removes it.
const maxReserved = 3 * time.Second

// Reservation is what a writer has seen of another's reservation of one key. The zero value is ready.
type Reservation struct {
	token  string
	seenAt time.Duration
}

// Await is for a decision that will change a key's data. It returns nil unless the key is reserved. Otherwise it
// waits a little, and returns ErrAgain.
func (r *Reservation) Await(op *ops.Op, found commit.Found) error {
	token, now := found.Mail.Seen.Reserved, op.Runtime.Elapsed()
	if token != r.token {
		r.token, r.seenAt = token, now
	}
	// Mail makes a key look new, so its age alone will not do.
	if token == "" || max(found.Entry.Age, now-r.seenAt) >= maxReserved {
		return nil
	}
	return cmp.Or(op.Pause(max(op.Backend.Traits.Poll/8, (now-r.seenAt)/8)), commit.ErrAgain)
}

// passReservation waits until no other transaction has the key reserved, and then reserves it if asked to.
func (s *stored) passReservation(reserve bool) error {
	if s.found.Meta.Holder != nil || !reserve && s.found.Mail.Seen.Reserved == "" {
		return nil
	}
	if reserve {
		s.reservation = task.NewToken(s.op.Runtime)
	}
	decide := func(found commit.Found) (commit.Write, error) {
		if found.Meta.Holder != nil || reserve && found.Mail.Seen.Reserved == s.reservation {
			return commit.Write{Action: commit.Skip}, nil
		}
		if err := s.reserved.Await(s.op, found); err != nil || !reserve {
			return commit.Write{Action: commit.Skip}, err
		}
		found.Mail.Seen.Reserved = s.reservation
		return commit.Write{Record: found.Record, Cause: "reserve"}, nil
	}
	result, err := commit.Commit(s.op, commit.Change{Key: s.key, Repeat: commit.Harmless, Decide: decide})
	s.found = result.Found
	return err
}

// unreserve removes the attempt's reservation, in the background. If that fails, the reservation runs out.
func (s *stored) unreserve() {
	token := s.reservation
	if token == "" {
		return
	}
	decide := func(found commit.Found) (commit.Write, error) { //nolint:unparam // the signature of a decision
		if found.Mail.Seen.Reserved != token {
			return commit.Write{Action: commit.Skip}, nil
		}
		found.Mail.Seen.Reserved = ""
		return commit.Write{Record: found.Record, Cause: "reserve"}, nil
	}
	s.client.GoOp(func(op *ops.Op) {
		_, _ = commit.Commit(op, commit.Change{Key: s.key, Repeat: commit.Harmless, Decide: decide})
	})
}
