package services

import (
	"context"
	"time"
)

// Snapshot is what a beat carries for one key that its server holds.
type Snapshot struct {
	Key  Key
	Body []byte // JSON, never empty
}

// Beat says that a server is alive, and changes the snapshots kept for it. It
// lands whole or not at all.
type Beat struct {
	Server string // one process lifetime; never reused
	// Seq rises with every beat sent. A beat that is not above the stored one
	// changes nothing and returns no error.
	Seq uint64
	// Base is the Seq of the last beat known to have landed; Put and Drop hold
	// every change since. If the service holds no beat at or above Base, the
	// answer is ErrBeatsLost. Zero replaces all of the server's snapshots with Put.
	Base uint64
	Put  []Snapshot
	Drop []Key
	// Anchor names listed keys that a rescuer must find even if the service loses this server's beats.
	// Each stays anchored until it is dropped. It counts only with [Traits.Keepalives].
	Anchor []Key

	Interval time.Duration // how soon the next beat is due
	TTL      time.Duration // for services that cannot keep a beat until it is retired
}

// Echo is the answer to a beat.
type Echo struct {
	// Notices were left by Notify. Each is returned by one beat at most.
	Notices [][]byte
	// Interrupted reports that, since the beat before, others may have seen this
	// server's Lock as freed.
	Interrupted bool
	// Anchored are those of the beat's Anchor that the database now lists. A later beat must name the rest again.
	Anchored []Key
	// Volatile means that the service is not known to keep its beats through a restart.
	Volatile bool
	// Warning is a problem that did not stop the beat, and that an operator should hear of.
	Warning error
}

// AnchoredError is the error of a beat that failed, although the database has anchored keys for it.
type AnchoredError struct {
	Anchored []Key // as in [Echo]
	Err      error
}

func (e *AnchoredError) Error() string { return e.Err.Error() }
func (e *AnchoredError) Unwrap() error { return e.Err }

// Lock is what the back end can tell about a server's process, apart from its beats.
type Lock uint8

const (
	// LockUnknown means that the back end cannot tell.
	LockUnknown Lock = iota
	// LockHeld means that the process exists, though it may be frozen.
	LockHeld
	// LockFreed means that its connection ended while the service stayed up.
	// It is probably dead.
	LockFreed
	// LockDead means that the process is certainly gone, or has called Leave.
	LockDead
)

// Pulse is a server's last beat as another sees it.
type Pulse struct {
	Server   string
	Seq      uint64        // zero when the service holds no beat of this server
	Age      time.Duration // by the service's clock; never negative
	Interval time.Duration
	Lock     Lock

	// These two are zero without [Traits.Keepalives].
	Keepalive Keepalive
	Lost      bool // the database lists the server, and the service holds no beat of it
}

// Keepalive is a server's last sign of life in the database, where its beats are kept elsewhere. It
// goes on while those beats fail.
type Keepalive struct {
	Seq      uint64        // of the beat that it followed; zero when the database does not list the server
	Age      time.Duration // by the database's clock
	Interval time.Duration // how soon the next is due; never zero
	// SharedOutage means that the reader's own keepalives have failed lately. The server may be alive
	// and slower to come back, whatever its Lock says.
	SharedOutage bool
}

// UnreadError is the error of a Look that heard from the database, but not from the service that has
// the beats.
type UnreadError struct {
	Pulse    Pulse // it has only the Server, the Lock and the Keepalive
	Volatile bool  // as in the last [Echo]
	Err      error
}

func (e *UnreadError) Error() string { return e.Err.Error() }
func (e *UnreadError) Unwrap() error { return e.Err }

// Beats keeps each server's last beat and snapshots. It may lose them all; it
// never returns an older state of one server as if it were newer.
type Beats interface {
	// Beat stores a beat. The first one takes the server's Lock, if there is one.
	Beat(ctx context.Context, b Beat) (Echo, error)
	// Leave ends a server's beats for good and keeps its snapshots. Where the
	// back end has a Lock, it reads as LockDead or LockFreed from then on.
	Leave(ctx context.Context, server string) error
	// Look returns a server's pulse and its snapshot of one key, if any. The
	// snapshot is no older than the pulse.
	Look(ctx context.Context, server string, key Key) (Pulse, []byte, error)
	// Notify leaves a notice of at most 1 KB for the server's next beat. It is
	// dropped if the server has no beat, or too many notices are waiting.
	Notify(ctx context.Context, server string, notice []byte) error
	// Servers lists every server that has a beat, in order of name.
	Servers(ctx context.Context) ([]Pulse, error)
	// Snapshots returns all of a server's snapshots, in a repeatable order. A
	// anchored key whose snapshot was lost has the body {}.
	Snapshots(ctx context.Context, server string) ([]Snapshot, error)
	// Forget removes a server's snapshot of one key.
	Forget(ctx context.Context, server string, key Key) error
	// Retire removes a server's beat, snapshots and notices, unless it has a
	// beat above seq.
	Retire(ctx context.Context, server string, seq uint64) error
}
