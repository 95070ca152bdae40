package ops

import (
	"context"
	"fmt"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/pack"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Client is a server's services under one store's settings. It is a value that any task may copy.
type Client struct {
	*Env
	Config services.Config
}

// WriteTimeout is how long a caller waits for a write: first for the one in flight, then for its own.
func (c Client) WriteTimeout() time.Duration { return 2 * c.Config.CallTimeout }

// Begin starts an operation for a caller of the library, and bounds it by LoadTimeout. A shutdown
// refuses new ones, and waits for this one until end is called.
func (c Client) Begin(ctx context.Context) (op *Op, end func(), err error) {
	if err := task.Outside(); err != nil {
		return nil, nil, err
	}
	c.Ops.Add()
	if c.Sessions.Closed() {
		c.Ops.Done()
		return nil, nil, errs.ErrClosing
	}
	ctx, cancel := task.Within(ctx, c.Runtime, c.Config.LoadTimeout)
	return c.NewOp(ctx, PriorityCaller), func() {
		cancel()
		c.Ops.Done()
	}, nil
}

// GoOp runs an operation that no caller waits for, and bounds it by LoadTimeout.
func (c Client) GoOp(fn func(*Op)) {
	c.Background(func() {
		ctx, cancel := task.Within(c.Life, c.Runtime, c.Config.LoadTimeout)
		defer cancel()
		fn(c.NewOp(ctx, PriorityCaller))
	})
}

// LockRoom is the number of bytes kept free in a record whose whole size is limited. A claim makes
// a record larger, so without that room a full record could never be loaded.
const LockRoom = 1024

// DataLimit is the most bytes that a record's data may take beside this session state.
func (c Client) DataLimit(r wire.Record, state wire.SessionState) int {
	whole := c.Backend.Traits.ValueBytes
	if whole == 0 {
		return wire.MaxData
	}
	return min(wire.MaxData, whole-LockRoom-c.Size(r.WithData([]byte(`{}`), 0, state).Encode()))
}

// Size is what JSON counts for against the back end's limit.
func (c Client) Size(text []byte) int { return pack.Size(text, c.Backend.Traits.SpacedValues) }

// OfflineDataLimit is DataLimit for a writer without a session. Such a writer must be able to store
// whatever a session's snapshot holds, so it may use half of the room that sessions leave free.
func (c Client) OfflineDataLimit(r wire.Record) int {
	return min(wire.MaxData, c.DataLimit(r, r.SessionState())+LockRoom/2)
}

// Repacked is [wire.Record.Repacked] within OfflineDataLimit, as the back end counts it.
func (c Client) Repacked(r wire.Record, plain []byte) ([]byte, error) {
	limit := c.OfflineDataLimit(r)
	if len(plain) <= limit && c.Size(plain) > limit {
		limit = len(plain) - 1 // so that it is compressed
	}
	return r.Repacked(plain, limit, c.Runtime.Yield)
}

// RepackedForAnyReader is Repacked for data that ProfileStore may load next. That would take the
// compressed form for the player's data, so data that is plain now must stay so.
func (c Client) RepackedForAnyReader(r wire.Record, plain []byte) ([]byte, error) {
	size, limit := c.Size(plain), c.OfflineDataLimit(r)
	if c.Backend.Traits.SessionTopics && size > limit && !pack.Packed(r.Data) {
		return nil, fmt.Errorf("%w: Data would be %d bytes as the back end counts it, over the %d byte limit",
			errs.ErrTooLarge, size, limit)
	}
	return c.Repacked(r, plain)
}
