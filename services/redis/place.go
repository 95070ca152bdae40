package redis

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/beatstore"
	"github.com/keepblox-go/keepblox/services/internal/clock"
)

// markTimeout is how long a live server may take to put a lost mark back.
const markTimeout = 2 * keepaliveEvery

// place makes sure that this Redis is the one that the database's servers use. The database records
// a random id, the mark, and those servers keep the same mark in their Redis.
type place struct {
	primary beatstore.Primary
	batcher batcher
	address string
}

// mark stores the mark of our chosen place in this Redis.
func (p place) mark(ctx context.Context) error {
	mark, _ := p.primary.Choice().Place().Parts()
	_, err := p.batcher.eval(ctx, markScript, marksKey, mark)
	return err
}

// follow runs a call on the database. The database refuses it if it records another mark than the
// one we chose. If this Redis holds that mark too, it is the right Redis after all, so follow
// adopts the mark and runs the call again.
func (p place) follow(ctx context.Context, call func() error) error {
	err := call()
	mismatch, ok := errors.AsType[*beatstore.MismatchError](err)
	if !ok || mismatch.Fleet == beatstore.Database {
		return err
	}
	mark, _ := mismatch.Fleet.Parts()
	if found, failed := p.batcher.eval(ctx, markedScript, marksKey, mark); failed != nil {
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

// join refuses a Redis that is not the fleet's. The right Redis also lacks the fleet's mark if it
// has just been emptied. A live server soon puts the mark back, so join waits for that. If no
// server is alive, it accepts the Redis only at the address that the database recorded.
func (p place) join(ctx context.Context) error {
	own, err := p.batcher.eval(ctx, anyMarkScript, marksKey, rand.Text())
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
		if time.Since(start) > markTimeout+time.Second {
			return refusal
		}
		if err := clock.Sleep(ctx, 250*time.Millisecond); err != nil {
			return errors.Join(refusal, err)
		}
	}
}

func mayLive(p services.Pulse) bool {
	return p.Lock == services.LockHeld || p.Lock == services.LockUnknown && p.Age < markTimeout
}
