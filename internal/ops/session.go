package ops

import (
	"errors"
	"fmt"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Session is a profile actor as the rest of the server sees it, whatever its type.
type Session interface {
	Key() services.Key
	ID() string
	// Post sends one of the exported messages.
	Post(Message)
	// Changed reports whether the next beat needs a snapshot.
	Changed() bool
	// Snapshot offers one to the supervisor, now or soon, and then calls done.
	Snapshot(done func())
	// Exposure is the age of its oldest change that a crash could lose, at most.
	Exposure(now, sinceBeat time.Duration) time.Duration
	ShutdownDeadline() time.Duration

	// Finished is resolved when the session has left the registry, with nil if nothing was left unsaved.
	Finished() *task.Future
	Phase() Phase
	// Opened is resolved when the load is over, either way.
	Opened() *task.Future
	// WriteError is why the write in flight has not landed yet.
	WriteError() error
	// Compare has the session read its record unless that is at this version.
	Compare(services.Version)
}

// Phase is a session's state. It only moves forward.
type Phase int32

// The phases.
const (
	Loading   Phase = iota // the claim is running
	Open                   // the game may change the data
	Releasing              // the data is frozen and the last write is under way
	Ended
)

// Message is what others may send to a profile.
type Message interface{ forProfile() }

type (
	// Noticed is a hint from another server, or from a sender on this one.
	Noticed wire.Notice
	// BeatHealthChanged says that the server's beats have stopped or started landing.
	BeatHealthChanged struct{}
	// Uncovered says that the beat had no room for the last snapshot.
	Uncovered struct{}
	// End releases the profile.
	End struct{ Reason error }
	// Abandon ends the session without another write.
	Abandon struct{ Reason error }
)

func (Noticed) forProfile()           {}
func (BeatHealthChanged) forProfile() {}
func (Uncovered) forProfile()         {}
func (End) forProfile()               {}
func (Abandon) forProfile()           {}

// AwaitOpen waits until a key's session here, if there is one, is open.
func (op *Op) AwaitOpen(key services.Key) (Session, error) {
	for {
		session := op.Sessions.Find(key)
		if session == nil || session.Phase() == Open {
			return session, nil
		}
		if err := op.AwaitSession(session); err != nil {
			return nil, err
		}
	}
}

// AwaitSession waits for a session to finish loading or releasing.
func (op *Op) AwaitSession(session Session) error {
	next := session.Finished()
	if phase := session.Phase(); phase == Loading || phase == Open {
		next = session.Opened()
	}
	if resolved, err := next.Wait(op.ctx, op.Runtime); !resolved {
		return fmt.Errorf("%w while this server was loading or releasing the profile", err)
	}
	return nil
}

// Unsaved is a key whose last state could not be stored.
type Unsaved struct {
	Key services.Key
	Err error
}

// ReleaseAll ends sessions in parallel and waits for them until the deadline.
// Near it, a last beat carries the play of those that are still unsaved.
func (e *Env) ReleaseAll(sessions []Session, deadline time.Duration) (unsaved []Unsaved) {
	for _, session := range sessions {
		session.Post(End{Reason: errs.ErrShutdown})
	}
	defer e.Runtime.After(deadline-min(3*time.Second, deadline/2), e.Supervisor.BeatNow).Stop()
	ctx, cancel := task.Within(e.Life, e.Runtime, deadline)
	defer cancel()
	for _, session := range sessions {
		resolved, err := session.Finished().Wait(ctx, e.Runtime)
		if !resolved && session.Phase() != Loading {
			err = errors.Join(fmt.Errorf("%w before its release landed; its beats hold what play they can: %w", errs.ErrTimeout, errs.ErrUnknownOutcome), session.WriteError())
		} else if !resolved {
			err = nil
		}
		if err != nil {
			unsaved = append(unsaved, Unsaved{session.Key(), err})
		}
	}
	return unsaved
}
