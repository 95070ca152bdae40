package registry

import (
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Failure is what a profile actor that has panicked, or is stuck, gives its supervisor. The actor's state can
// no longer be trusted, so the failure holds only what a crash of the server would have left.
type Failure struct {
	Err error
	Key services.Key
	// SessionID is empty if the session had not opened. Its load then fails, and gives the key back.
	SessionID string
	// Snapshot is the session's last one, or nil if the record has all of its play.
	Snapshot []byte
	// Rescued tells the actor that its key is free, and what it holds.
	Rescued func(wire.Record)
}

func (f *Failure) Error() string { return f.Err.Error() }
