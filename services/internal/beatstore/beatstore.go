// Package beatstore makes all servers on one database keep their beats in the same place: the
// database itself, or one Redis. A process that looked for beats elsewhere would find none, so it
// would treat live servers as dead, and take over dead servers' profiles without their snapshots.
//
// The database records the place. While it lists any server, it refuses to store or read beats for
// a process that names another place. Once it lists none, the next beat sets the place.
package beatstore

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/keepblox-go/keepblox/services"
)

// Place is the database itself, or a Redis.
type Place string

// Database is the place of beats that are kept with the records.
const Database Place = ""

// Redis returns the place of the Redis that holds mark, a random id. One Redis may have many
// addresses, and one address, such as localhost, may lead to many. So the mark identifies the
// Redis, and the address serves for error messages and for when the mark has been lost.
func Redis(mark, address string) Place { return Place(mark + " " + address) }

// Parts undoes [Redis].
func (p Place) Parts() (mark, address string) {
	mark, address, _ = strings.Cut(string(p), " ")
	return mark, address
}

// MismatchError refuses a process that keeps its beats apart from the fleet's.
type MismatchError struct{ Fleet Place }

func (e *MismatchError) Error() string {
	place, remedy := "the database", "remove redis= from the URL"
	if _, address := e.Fleet.Parts(); e.Fleet != Database {
		place, remedy = fmt.Sprintf("the Redis at %q", address), "name that one with redis= in the URL"
	}
	return fmt.Sprintf("the servers on this database keep their beats in %s, and this process does not; %s, "+
		`or see "Moving the beats" in docs/deploying.md`, place, remedy)
}

func (*MismatchError) Unwrap() error { return services.ErrRefused }

// Choice is the place that one process uses. A nil Choice is always [Database].
type Choice struct{ place atomic.Value }

// Place is what was last chosen.
func (c *Choice) Place() (p Place) {
	if c != nil {
		p, _ = c.place.Load().(Place)
	}
	return p
}

// Choose applies to the calls that follow.
func (c *Choice) Choose(p Place) { c.place.Store(p) }

// Primary is the beats of a database that can stand behind a Redis.
type Primary interface {
	services.Beats
	// Choice returns the place that this process uses. It is nil unless the database was opened
	// with ForRedis.
	Choice() *Choice
	// Pulses is like Servers, but does not check that the servers keep their beats in our place.
	Pulses(ctx context.Context) ([]services.Pulse, error)
}

// Fragile is a [Primary] whose lock can be lost while its process lives.
type Fragile interface {
	// Interruptions rises whenever the lock is lost or taken again.
	Interruptions() uint64
	// CheckLock finds out whether the lock is lost, as each beat does, and writes nothing.
	CheckLock(ctx context.Context)
}
