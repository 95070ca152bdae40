package keepblox

import (
	"time"

	"github.com/keepblox-go/keepblox/services"
)

// Config holds the timings and limits. A zero field inherits: a store's from its
// server's, and the server's from the back end's. Each field gives its default
// on Roblox's services, then on SQLite and PostgreSQL if that differs.
type Config struct {
	// Renew is the time between an owner's writes of a profile that nobody saves.
	// It sets the cost, not the loss, which beats cover. 300 s.
	Renew time.Duration
	// RenewFallback is the time between writes of a changed profile that no beat
	// covers, or only a beat in a Redis without an append-only file. So it is about
	// what such a profile can lose, unless WriteBytesPerMinute spaces its writes further.
	// It is capped at Renew. 30 s; 5 s.
	RenewFallback time.Duration
	// Heartbeat is the time between beats: about what a crash loses, and half of
	// what it takes to judge a frozen server dead. A server has one beat, as
	// quick as any of its stores asks for. 4 s; 500 ms.
	Heartbeat time.Duration
	// SnapshotBytes is the most that one profile's snapshot may take. 1,000; no limit.
	SnapshotBytes int
	// SnapshotTTL is how long a dead server's snapshots last, on a back end that
	// cannot keep them until they are recovered. 900 s.
	SnapshotTTL time.Duration
	// Death is how long a lease must stand still before a key is taken from an
	// owner whose beats prove nothing. It must be at least twice Renew. 605 s.
	Death time.Duration
	// ProfileStoreSteal is how long a load waits after asking a ProfileStore owner. 40 s.
	ProfileStoreSteal time.Duration
	// ProfileStoreDead is the age at which a ProfileStore owner's lock is dead. 630 s.
	ProfileStoreDead time.Duration
	// LoadTimeout bounds a load, with every wait in it. It also bounds Peek, Edit,
	// Send, shared documents, and the wait in Release. 120 s.
	LoadTimeout time.Duration
	// CallTimeout bounds one call to the back end. Save, Purchase, Trade and
	// Transfer wait twice as long at most. 20 s.
	CallTimeout time.Duration
	// BackoffMin is the first delay before a failed call is repeated. 1 s; 50 ms.
	BackoffMin time.Duration
	// BackoffMax is what that delay doubles up to. 5 s; 1 s.
	BackoffMax time.Duration
	// WriteBytesPerMinute spaces the writes that nobody asked for, by the data that
	// they send. Saves, releases, mail, purchases and trades are never held.
	// 3 MB; 60 MB.
	WriteBytesPerMinute int
	// ShutdownDeadline is how long Shutdown and Close wait for releases. 25 s.
	ShutdownDeadline time.Duration
}

// inherit fills the zero fields from the parent, and checks the result.
func (c Config) inherit(parent services.Config) (services.Config, error) {
	return services.Config(c).Over(parent)
}
