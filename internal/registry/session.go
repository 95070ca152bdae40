// Package registry knows which keys have a session on this server.
//
// It guarantees that a key has one session at most. A session is added before it claims its key,
// and removed only once it will start no more writes. So if a record names this server as its holder
// and the registry lacks that session, the session is over.
package registry

import (
	"context"
	"fmt"
	"time"

	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Session is a profile actor as the rest of the server sees it, whatever the type of its data.
// Any task may call any method.
type Session interface {
	Key() services.Key
	ID() string
	Phase() Phase
	// Creating reports whether the load has found no profile, and makes one.
	Creating() bool
	// Opened is resolved when the load is over, whether or not it succeeded.
	Opened() *task.Future
	// Finished is resolved when the session has left the registry, with nil if nothing was left unsaved.
	Finished() *task.Future
	// WriteError is why the write in flight has not landed yet.
	WriteError() error
	// Exposure is the age of the oldest change that a crash could lose, at most.
	Exposure(now, sinceBeat time.Duration) time.Duration
	ShutdownDeadline() time.Duration

	// Watch is a tick of the watchdog, whose next comes after gap. It returns for how long the game's
	// code has held the session up.
	Watch(gap time.Duration) time.Duration
	// NeedsSnapshot reports whether the data may have changed since the last snapshot.
	NeedsSnapshot() bool
	// Snapshot offers the supervisor a snapshot, now or soon, and then calls done.
	Snapshot(done func())

	// The rest send the actor a message and do not wait. actors/messages.go says what each means.

	Notify(wire.Notice)
	VersionSeen(services.Version)
	BeatHealthChanged()
	SnapshotRejected()
	End(reason error)
	Abandon(reason error)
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

// Await waits for a session to finish loading or, if it is past that, to finish releasing.
func Await(ctx context.Context, rt services.Runtime, session Session) error {
	if session.Phase() <= Open {
		return await(ctx, rt, session.Opened())
	}
	return AwaitEnd(ctx, rt, session)
}

// AwaitEnd waits for a session to finish releasing.
func AwaitEnd(ctx context.Context, rt services.Runtime, session Session) error {
	return await(ctx, rt, session.Finished())
}

func await(ctx context.Context, rt services.Runtime, next *task.Future) error {
	if resolved, err := next.Wait(ctx, rt); !resolved {
		return fmt.Errorf("%w while this server was loading or releasing the profile", err)
	}
	return nil
}

// AwaitOpen returns a key's session once it is open, or nil once the key has none.
func (r *Registry) AwaitOpen(ctx context.Context, rt services.Runtime, key services.Key) (Session, error) {
	for {
		session := r.Find(key)
		if session == nil || session.Phase() == Open {
			return session, nil
		}
		if err := Await(ctx, rt, session); err != nil {
			return nil, err
		}
	}
}
