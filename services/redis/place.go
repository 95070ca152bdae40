package redis

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/beatstore"
)

// overdue is how long a live server may take to put a lost mark back.
const overdue = 2 * anchorEvery

// place shows the database that this Redis is the fleet's. The database records a
// mark, and the fleet's servers keep that mark in their Redis.
type place struct {
	primary beatstore.Primary
	lane    lane
	address string
}

func (p place) mark(ctx context.Context) error {
	mark, _ := p.primary.Choice().Place().Parts()
	_, err := p.lane.eval(ctx, markScript, marksKey, mark)
	return err
}

// follow runs a call on the database. If that names a place which turns out to be
// this Redis, it takes that name and runs the call again.
func (p place) follow(ctx context.Context, call func() error) error {
	err := call()
	mismatch, ok := errors.AsType[*beatstore.MismatchError](err)
	if !ok || mismatch.Fleet == beatstore.Database {
		return err
	}
	mark, _ := mismatch.Fleet.Parts()
	if found, failed := p.lane.eval(ctx, markedScript, marksKey, mark); failed != nil {
		return failed
	} else if len(found) == 0 {
		return err
	}
	p.primary.Choice().Choose(mismatch.Fleet)
	return call()
}

func (p place) servers(ctx context.Context) (pulses []services.Pulse, err error) {
	err = p.follow(ctx, func() (err error) {
		pulses, err = p.primary.Servers(ctx)
		return err
	})
	return pulses, err
}

// join refuses a Redis that is not the fleet's. One without the fleet's mark may
// have just been emptied: then a live server soon puts the mark back, and if none is
// left, only the address can tell.
func (p place) join(ctx context.Context) error {
	own, err := p.lane.eval(ctx, anyMarkScript, marksKey, rand.Text())
	if err != nil {
		return err
	}
	p.primary.Choice().Choose(beatstore.Redis(own[0], p.address))
	for start := time.Now(); ; {
		_, refusal := p.servers(ctx)
		mismatch, ok := errors.AsType[*beatstore.MismatchError](refusal)
		if !ok || mismatch.Fleet == beatstore.Database {
			return refusal
		}
		pulses, err := p.primary.Pulses(ctx)
		if err != nil {
			return errors.Join(refusal, err)
		}
		if len(pulses) > 0 && !slices.ContainsFunc(pulses, mayLive) {
			if _, address := mismatch.Fleet.Parts(); address != p.address {
				return refusal
			}
			p.primary.Choice().Choose(mismatch.Fleet)
			return p.mark(ctx)
		}
		if time.Since(start) > overdue+time.Second {
			return refusal
		}
		select {
		case <-time.After(250 * time.Millisecond):
		case <-ctx.Done():
			return errors.Join(refusal, ctx.Err())
		}
	}
}

func mayLive(p services.Pulse) bool {
	return p.Lock == services.LockHeld || p.Lock == services.LockUnknown && p.Age < overdue
}
