package services

import (
	"math"
	"time"
)

// Traits are a back end's limits and defaults.
type Traits struct {
	// Defaults replace the specification's, field by field; zero keeps that one.
	Defaults Config

	// KeyBytes limits a key's name and a store's name.
	KeyBytes int
	// ValueBytes limits a whole record. Zero means that only its data is limited.
	ValueBytes int
	// SpacedValues means that the service may count a space after each colon and comma of a value
	// against ValueBytes.
	SpacedValues bool
	// UserIDs and AttributeBytes limit what a key is tagged with.
	UserIDs, AttributeBytes int
	// BeatBytes limits the keys and bodies of one server's snapshots together.
	// Zero means no limit.
	BeatBytes int

	// Poll is the shortest gap between two reads of a key that a load waits for.
	Poll time.Duration
	// RescueEvery is the gap between two searches for dead servers. Zero means
	// that servers on this back end rescue nothing.
	RescueEvery time.Duration

	// Edits means that the data store takes a [Write] with an [Edit].
	Edits bool
	// BeatsApart means that beats can fail while the data store works, so an
	// owner whose beats fail must say so in its records. Without it, beats are
	// as durable as records, and a server that has none is taken to be retired.
	BeatsApart bool
	// Keepalives means that beats are kept apart, and that the database still lists each server with
	// its lock, its last [Keepalive] and the keys that its beats have anchored.
	Keepalives bool
	// EarlyReads means that a read may show a write whose call failed and that a
	// failover can still undo. Any write's answer, a conflict too, comes only
	// once all that was visible before it is durable.
	EarlyReads bool
	// SessionTopics means that ProfileStore may share the keys, so sessions
	// listen and ask on its per-session topics too.
	SessionTopics bool
	// Outsider means that this client can read other servers' beats but can
	// neither be heard by them nor hear them. It never takes a key from an owner
	// that may be alive, and it rereads the keys that it holds.
	Outsider bool
}

// DatabaseTraits are the traits of a database of one's own, which has none of
// Roblox's quotas.
func DatabaseTraits() Traits {
	return Traits{
		Defaults: Config{
			Heartbeat:           500 * time.Millisecond,
			RenewFallback:       5 * time.Second,
			SnapshotBytes:       math.MaxInt,
			BackoffMin:          50 * time.Millisecond,
			BackoffMax:          time.Second,
			WriteBytesPerMinute: 60 << 20,
		},
		KeyBytes:       255,
		UserIDs:        64,
		AttributeBytes: 4096,
		Poll:           20 * time.Millisecond,
		RescueEvery:    time.Second,
	}
}

// RobloxTraits are the documented limits of Roblox's services.
func RobloxTraits() Traits {
	return Traits{
		KeyBytes:       50,
		ValueBytes:     4 << 20,
		UserIDs:        4,
		AttributeBytes: 300,
		BeatBytes:      28_000, // of an item's 32 KB; the rest is for its envelope and notices
		Poll:           100 * time.Millisecond,
		RescueEvery:    3 * time.Minute,
		BeatsApart:     true,
		SessionTopics:  true,
	}
}
