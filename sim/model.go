package sim

import (
	"math/rand/v2"
	"time"

	"github.com/keepblox-go/keepblox/services"
)

// Span is a range from which a duration is drawn uniformly.
type Span struct{ Min, Max time.Duration }

func (s Span) draw(random *rand.Rand) time.Duration {
	if s.Max <= s.Min {
		return s.Min
	}
	return s.Min + time.Duration(random.Int64N(int64(s.Max-s.Min)+1))
}

// Model says how the services behave when nothing is wrong. Start from one of
// [Models] and change what you need.
type Model struct {
	// Name labels the model in tests and on the command line.
	Name string
	// Traits are given to the library. With EarlyReads the database has a standby
	// that can be lost: see [World.LoseStandby].
	Traits services.Traits
	// Latency is the round trip of one call.
	Latency Span
	// Delivery is how long a published message takes to reach each subscriber.
	Delivery Span
	// CrashLock is what a crashed server's lock reads as: LockDead as on SQLite,
	// LockFreed as on PostgreSQL, or LockUnknown where there are no locks.
	CrashLock services.Lock
	// WitnessedLocks adds the rules of PostgreSQL's back end. A lock reads as freed
	// only to a server that has held its own ever since, and as LockUnknown to others.
	// That of a server which has left reads as LockDead.
	WitnessedLocks bool
	// BatchWorkers is how many transactions of puts and deletes a server has in flight.
	// Writes that find no worker free share the next transaction, and a fault that hits
	// one of them hits all. With zero, each write travels alone.
	BatchWorkers int
	// Transactions lets one write change several keys, so that a trade needs no journals.
	Transactions bool
	// VolatileBeats makes the beat store say that a restart would empty it, as Redis
	// does without an append-only file. The library then saves play every RenewFallback.
	VolatileBeats bool
	// Rationed applies Roblox's budgets, quotas, size limits and beat expiry.
	Rationed bool
}

// Models lists the models on which game servers have all of the library's features.
// That leaves out [OpenCloud].
func Models() []Model {
	return []Model{Database(), SQLite(), Postgres(), WithRedis(SQLite()), WithRedis(Postgres()), Roblox()}
}

// Database models a database of one's own, with no quotas and no locks.
func Database() Model {
	traits := services.DatabaseTraits()
	traits.Edits = true
	return Model{
		Name:         "database",
		Traits:       traits,
		Transactions: true,
		Latency:      Span{200 * time.Microsecond, 4 * time.Millisecond},
		Delivery:     Span{100 * time.Microsecond, 2 * time.Millisecond},
	}
}

// SQLite models package sqlite. A server's writes share transactions, one at a time,
// and the lock of a crashed server proves its death.
func SQLite() Model {
	m := Database()
	m.Name = "sqlite"
	m.CrashLock = services.LockDead
	m.BatchWorkers = 1
	return m
}

// Postgres models package postgres with a synchronous standby. A server's writes share
// transactions, two at a time. A failed write can be read and then be undone, and a
// server that loses its connection loses its lock, though it lives.
func Postgres() Model {
	m := Database()
	m.Name = "postgres"
	m.Traits.EarlyReads = true
	m.CrashLock = services.LockFreed
	m.WitnessedLocks = true
	m.BatchWorkers = 2
	return m
}

// WithRedis models package redis on top of [SQLite] or [Postgres]. Beats and messages
// are in Redis, and can fail or be lost while the database works. Locks stay in the
// database, so a server's lock can be freed while its beats go on. Redis has its
// default settings; clear VolatileBeats for one with an append-only file.
func WithRedis(database Model) Model {
	m := database
	m.Name += "+redis"
	m.Traits.BeatsApart = true
	m.Traits.Keepalives = true
	m.VolatileBeats = true
	m.Traits.RescueEvery = max(m.Traits.RescueEvery, 5*time.Second)
	return m
}

// Roblox models Roblox's data stores, MemoryStore and messaging. What the
// engine lacks is charged as Open Cloud charges it: a conditional write costs
// one write, also when it conflicts, and a beat's age comes with its read.
func Roblox() Model {
	return Model{
		Name:     "roblox",
		Traits:   services.RobloxTraits(),
		Latency:  Span{50 * time.Millisecond, 250 * time.Millisecond},
		Delivery: Span{500 * time.Millisecond, 2 * time.Second},
		Rationed: true,
	}
}

// OpenCloud models package opencloud: Roblox as a client outside it sees it. Its servers
// cannot beat, publish or subscribe, and those calls return errors.ErrUnsupported.
// Budgets are those of [Roblox].
func OpenCloud() Model {
	m := Roblox()
	m.Name = "opencloud"
	m.Traits.Outsider = true
	m.Traits.SpacedValues = true
	m.Traits.RescueEvery = 0
	m.Traits.Poll = 5 * time.Second
	m.Traits.Defaults = services.Config{
		LoadTimeout: 6 * time.Minute, RenewFallback: 10 * time.Second, BackoffMax: 10 * time.Second,
	}
	return m
}

// Usage counts what was spent. A call that fails or conflicts is counted; one
// that is throttled is not.
type Usage struct {
	Reads, Writes, Lists, Removes int // data store requests
	Catalog                       int // data store requests by which the library records a store
	Ordered                       int // ordered store requests
	Units                         int // one per beat store call, or per item of a range read
	Publishes                     int
}

// Requests is the number of data store requests of every kind.
func (u Usage) Requests() int { return u.Reads + u.Writes + u.Lists + u.Removes + u.Catalog }

func (u *Usage) add(op Op, n int) {
	switch {
	case op&(Get|GetRevision) != 0:
		u.Reads += n
	case op == Put:
		u.Writes += n
	case op&(Delete|Purge) != 0:
		u.Removes += n
	case op&DataStore != 0:
		u.Lists += n
	case op&OrderedStore != 0:
		u.Ordered += n
	case op&BeatStore != 0:
		u.Units += n
	case op == Publish:
		u.Publishes += n
	}
}
