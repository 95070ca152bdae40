package ops

import (
	"context"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Client is a server's services under one store's settings.
type Client struct {
	*Env
	Config services.Config
}

// WriteTimeout is how long a caller waits for a write: the one in flight, then its own.
func (client Client) WriteTimeout() time.Duration { return 2 * client.Config.CallTimeout }

// hint makes a call whose failure does no harm, without waiting for it.
func (client Client) hint(do func(context.Context) error) {
	client.Hints.Add()
	client.Supervisor.Submit(&Call{Priority: PriorityBackground, Timeout: client.Config.CallTimeout, Do: do, Done: func(error) { client.Hints.Done() }})
}

// Begin admits a caller's operation, and bounds it by LoadTimeout. A shutdown
// waits for it until end is called.
func (client Client) Begin(ctx context.Context) (op *Op, end func(), err error) {
	if err := task.Outside(); err != nil {
		return nil, nil, err
	}
	client.Ops.Add()
	if client.Sessions.Closed() {
		client.Ops.Done()
		return nil, nil, errs.ErrClosing
	}
	ctx, cancel := task.Within(ctx, client.Runtime, client.Config.LoadTimeout)
	return client.NewOp(ctx, PriorityRequest), func() {
		cancel()
		client.Ops.Done()
	}, nil
}

// GoOp runs work that no caller waits for, for as long as a load may take.
func (client Client) GoOp(fn func(*Op)) {
	client.Background(func() {
		ctx, cancel := task.Within(client.Life, client.Runtime, client.Config.LoadTimeout)
		defer cancel()
		fn(client.NewOp(ctx, PriorityRequest))
	})
}

// DataLimit is the most bytes that the data may take beside this session state.
func (client Client) DataLimit(r wire.Record, state wire.SessionState) int {
	whole := client.Backend.Traits.ValueBytes
	if whole == 0 {
		return wire.MaxData
	}
	return min(wire.MaxData, whole-lockRoom-len(r.WithData(wire.Listed, 0, state).Encode()))
}

// OfflineDataLimit is the most bytes that a record's data may take when a writer without a
// session changes it. That may use half of the room that sessions leave free.
func (client Client) OfflineDataLimit(r wire.Record) int {
	return min(wire.MaxData, client.DataLimit(r, r.SessionState())+lockRoom/2)
}
