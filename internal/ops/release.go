package ops

import (
	"errors"
	"fmt"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// Unsaved is a key whose last state could not be stored.
type Unsaved struct {
	Key services.Key
	Err error
}

var errReleaseLate = fmt.Errorf("%w before its release landed; its beats hold what play they can: %w",
	errs.ErrTimeout, errs.ErrUnknownOutcome)

const endsPerYield = 256

// ReleaseAll ends sessions in parallel and waits for them until the deadline. Shortly before that,
// it sends one more beat, which carries the play of the sessions that are still unsaved.
func (e *Env) ReleaseAll(sessions []registry.Session, deadline time.Duration) (unsaved []Unsaved) {
	lastBeat := e.Runtime.After(deadline-min(3*time.Second, deadline/2), e.Supervisor.BeatNow)
	defer lastBeat.Stop()
	ctx, cancel := task.Within(e.Life, e.Runtime, deadline)
	defer cancel()
	for i, session := range sessions {
		session.End(errs.ErrShutdown)
		// Waking every actor at once would put the beats behind seconds of work, and the server would look dead.
		if (i+1)%endsPerYield == 0 {
			e.Runtime.Yield()
		}
	}
	for _, session := range sessions {
		finished, err := session.Finished().Wait(ctx, e.Runtime)
		switch {
		case finished && err != nil:
			unsaved = append(unsaved, Unsaved{session.Key(), err})
		case !finished && session.Phase() != registry.Loading:
			unsaved = append(unsaved, Unsaved{session.Key(), errors.Join(errReleaseLate, session.WriteError())})
		}
	}
	return unsaved
}
