package errand

import (
	"context"
	"time"

	"github.com/keepblox-go/keepblox/actors/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Desk is a server's services under one store's settings.
type Desk struct {
	*Env
	Config services.Config
}

// Patience is how long a caller waits for a write: the one in flight, then its own.
func (d Desk) Patience() time.Duration { return 2 * d.Config.CallTimeout }

// hint makes a call whose failure does no harm, without waiting for it.
func (d Desk) hint(do func(context.Context) error) {
	d.Hints.Add()
	d.Supervisor.Submit(&Call{Priority: Spare, Timeout: d.Config.CallTimeout, Do: do, Done: func(error) { d.Hints.Done() }})
}

// Begin admits a caller's operation, and bounds it by LoadTimeout. A shutdown
// waits for it until end is called.
func (d Desk) Begin(ctx context.Context) (e *Errand, end func(), err error) {
	if err := task.Outside(); err != nil {
		return nil, nil, err
	}
	d.Errands.Add()
	if d.Seats.Closed() {
		d.Errands.Done()
		return nil, nil, wire.ErrClosing
	}
	ctx, cancel := task.Within(ctx, d.Runtime, d.Config.LoadTimeout)
	return d.Errand(ctx, Asking), func() {
		cancel()
		d.Errands.Done()
	}, nil
}

// Chore runs work that no caller waits for, for as long as a load may take.
func (d Desk) Chore(fn func(*Errand)) {
	d.Background(func() {
		ctx, cancel := task.Within(d.Life, d.Runtime, d.Config.LoadTimeout)
		defer cancel()
		fn(d.Errand(ctx, Asking))
	})
}

// DataLimit is the most bytes that the data may take beside these books.
func (d Desk) DataLimit(r wire.Record, books wire.Books) int {
	whole := d.Backend.Traits.ValueBytes
	if whole == 0 {
		return wire.MaxData
	}
	return min(wire.MaxData, whole-lockRoom-len(r.Holding(wire.Listed, 0, books).Encode()))
}

// Room is the most bytes that a record's data may take when a writer without a
// session changes it. That may use half of the room that sessions leave free.
func (d Desk) Room(r wire.Record) int { return min(wire.MaxData, d.DataLimit(r, r.Books())+lockRoom/2) }
