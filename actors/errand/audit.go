package errand

import (
	"context"

	"github.com/keepblox-go/keepblox/actors/task"
	"github.com/keepblox-go/keepblox/services"
)

// Audit reads every open key, and has each session whose record has changed
// look into it. It takes few calls at a time: what prompts it is a gap in the
// server's beats, which often means that the server is overloaded already.
func (e *Errand) Audit() {
	sessions := e.Seats.All()
	_ = task.Each(e.Runtime, len(sessions), FanOut, func(i int) error {
		if session := sessions[i]; session.Phase() <= Open {
			// A failed read has no version, so the session reads for itself until it can.
			entry, _ := Try(e.fork(), services.DataRead, func(ctx context.Context) (services.Entry, error) {
				return e.Backend.Data.Get(ctx, session.Key())
			})
			session.Compare(entry.Version)
		}
		return nil
	})
}
