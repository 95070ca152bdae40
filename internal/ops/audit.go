package ops

import (
	"context"

	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// Audit reads every open key, and has each session whose record has changed
// look into it. It takes few calls at a time: what prompts it is a gap in the
// server's beats, which often means that the server is overloaded already.
func (op *Op) Audit() {
	sessions := op.Sessions.All()
	_ = task.Each(op.Runtime, len(sessions), FanOut, func(i int) error {
		if session := sessions[i]; session.Phase() <= Open {
			// A failed read has no version, so the session reads for itself until it can.
			entry, _ := Try(op.fork(), services.DataRead, func(ctx context.Context) (services.Entry, error) {
				return op.Backend.Data.Get(ctx, session.Key())
			})
			session.Compare(entry.Version)
		}
		return nil
	})
}
