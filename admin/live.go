package admin

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"

	"github.com/keepblox-go/keepblox/internal/operator"
	"github.com/keepblox-go/keepblox/services"
)

// ErrLive means that the game may have been running where an export or a copy needs it stopped.
var ErrLive = errors.New("the game may be running")

// checkStopped returns ErrLive if any server could still write, even one that has stalled. Roblox
// cannot list its servers, so there it finds none, and only the locks that are read can show one.
func (c *Client) checkStopped(ctx context.Context) error {
	pulses, err := call(ctx, c, services.Free, c.client.Backend.Beats.Servers)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	for _, pulse := range pulses {
		switch {
		case !operator.MayBeRunning(pulse):
		case stateOf(pulse) == Alive:
			return fmt.Errorf("%w: the server %q is alive", ErrLive, pulse.Server)
		case pulse.Lock == services.LockHeld:
			return fmt.Errorf("%w: the server %q is silent, but its process still exists", ErrLive, pulse.Server)
		default:
			return fmt.Errorf("%w: the server %q has been silent for under a minute", ErrLive, pulse.Server)
		}
	}
	return err
}

// checkNoneInPlay returns ErrLive if a key that has been read may have been in play.
func (s *source) checkNoneInPlay() error {
	if lock := s.inPlay.Load(); lock != nil {
		return fmt.Errorf("%w: the server %q holds the key %q", ErrLive, lock.Server, lock.Key)
	}
	return nil
}

// checkUnchanged lists the stores again, and returns ErrLive unless they have the very keys and
// versions that were read. A server may start, write and stop between any two looks at the beats, so
// nothing less shows that there was none.
func (s *source) checkUnchanged(ctx context.Context, stores []string, prefix string) error {
	if err := s.checkNoneInPlay(); err != nil {
		return err
	}
	var now versionSum
	for _, store := range stores {
		listing := services.Listing{Store: store, Prefix: prefix, Values: true}
		err := s.live.scan(ctx, listing, func(page services.Page) error {
			now.add(store, page.Items)
			return nil
		})
		if err != nil {
			return err
		}
	}
	if now != s.versions {
		return fmt.Errorf("%w: keys were written while they were being read", ErrLive)
	}
	return nil
}

// versionSum stands for any number of keys with their versions, in any order.
type versionSum uint64

func (v *versionSum) add(store string, items []services.Item) {
	for _, item := range items {
		*v += versionSum(maphash.Comparable(hashSeed, [3]string{store, item.Name, string(item.Entry.Version)}))
	}
}
