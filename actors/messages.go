package actors

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/once"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// This file lists every message of the profile actor. Receive and handleMessage say where each goes.

// From the game. Usually the game's goroutine takes the turn and handles these itself.
type (
	// claimLanded says that the load has taken the key.
	claimLanded[T any] struct {
		stored    commit.Stored
		image     *codec.Image[T]
		live      codec.Live[T]
		search    once.Search // for the ids in the record's mail
		lastSaved int64
	}
	// saveRequested says that a caller has begun to wait for the next write.
	saveRequested struct{}
	// releaseRequested ends the session, unless a newer handle has replaced this one.
	releaseRequested[T any] struct{ handle *Handle[T] }
	// mutatePanicked says that a callback has left the live data half changed.
	mutatePanicked struct{}
	// pinsChanged says that a pin has been added or removed.
	pinsChanged struct{}
	// tradeDecided says that the trade of a side has committed or been aborted.
	tradeDecided[T any] struct{ side *side[T] }
)

// From a visit, which handles the first two in its own turn.
type (
	// playCopied has what a visit has pulled for a beat.
	playCopied struct{ apply func() }
	// enginePulled says that the live data has all of the engine's play, unless err says why not.
	enginePulled struct{ err error }
	// engineFailed says that Push or Hold has panicked.
	engineFailed struct{}
	// visitMissed says that a visit found the turn taken, so that another must be asked for.
	visitMissed struct{}
)

// From the beat. If the actor is idle, the beat's task takes the turn and handles these itself.
type (
	// snapshotWanted asks for a snapshot, and for a call of done once it is offered or declined.
	snapshotWanted[T any] struct {
		done func()
		// inline says that the sender will prepare the draft itself. The actor leaves it in draft.
		inline bool
		draft  *draft[T]
	}
	// snapshotDrafted says that a snapshot's copy of the data has been checked and compared.
	snapshotDrafted[T any] struct{ draft *draft[T] }
)

// From the supervisor, a trade or another server. These and the rest run on the actor's own goroutine.
type (
	// noticeReceived is a hint from another server, or from a sender of mail on this one.
	noticeReceived wire.Notice
	// versionSeen says at which version the supervisor has read the key. It is empty if that read failed.
	versionSeen struct{ version services.Version }
	// beatHealthChanged says that the server's beats have stopped or started landing.
	beatHealthChanged struct{}
	// snapshotRejected says that the beat had no room for the last snapshot.
	snapshotRejected struct{}
	// tradeWriteWanted says that a trade is ready for this side's write to begin.
	tradeWriteWanted[T any] struct{ side *side[T] }
	// tradeStalled says that the game's code has held a trade up for so long that it is aborted.
	tradeStalled[T any] struct{ side *side[T] }
	// loanUnwanted says that the borrower is done or silent.
	loanUnwanted[T any] struct{ side *side[T] }

	// engineSilent says that a session which is to end has waited for too long for its last pull.
	engineSilent struct{}
	// endRequested releases the profile.
	endRequested struct{ reason error }
	// abandoned ends the session without another write.
	abandoned struct{ reason error }
	// rescued says that the supervisor has freed the key of an actor that panicked or was stuck.
	rescued struct{ reason error }
)

// From the actor's own tasks and timer.
type (
	// writeEncoded says that a write's copy of the data has been checked and encoded.
	writeEncoded[T any] struct{ write *write[T] }
	// writeDone says that a write has landed, was not needed or can never land, or that the server has stopped.
	writeDone[T any] struct{ write *write[T] }
	// recordRead is the result of reading the key again.
	recordRead struct{ stored *commit.Stored }
	// outboxDelivered says that parcels have arrived or come back. err says why others have not.
	outboxDelivered struct {
		parcels []wire.Parcel
		err     error
	}
	// receiptsArchived says that the archive holds these ids, unless err says why not.
	receiptsArchived struct {
		ids []string
		err error
	}
	// archiveSearched says whether the archive holds the ids of the waiting letters.
	archiveSearched struct{ search once.Search }
	// mailResumed goes on with the mail, after others have had a chance at the turn.
	mailResumed struct{}
	// callbackExited says that a game's callback ended its goroutine, and so cut a message's handling short.
	callbackExited struct{}
	// timerFired says that something in the schedule may be due.
	timerFired struct{}
)

// A beat waits for each snapshot that it has asked for, even from a session that ends meanwhile.

func (m *snapshotWanted[T]) Dropped() { m.done() }
func (m snapshotDrafted[T]) Dropped() { m.draft.done() }

// describe is a message's line in a simulation's trace.
func describe[T any](message any) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(reflect.TypeOf(message).String(), "*"), "[")
	name = strings.TrimPrefix(name, "actors.")
	switch m := message.(type) {
	case noticeReceived:
		return fmt.Sprintf("%s{end: %t, freed: %t}", name, m.End, m.Freed)
	case writeDone[T]:
		return fmt.Sprintf("%s{%s, error: %v}", name, m.write.cause(), m.write.err)
	case tradeDecided[T]:
		return fmt.Sprintf("%s{committed: %t}", name, m.side.committed)
	}
	return name
}
