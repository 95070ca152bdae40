package commit

import (
	"time"

	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Stored is a record and the version at which it was read or written.
type Stored struct {
	wire.Record
	Version services.Version // empty if the key is missing
	// EditBytes is how much the back end holds of edits since the record was last written whole.
	EditBytes int
}

// Found is what a key holds. The zero value is a missing key.
type Found struct {
	Stored
	// Entry is the back end's answer to the read. It lacks the value if the record is known from a write.
	Entry services.Entry
	// Foreign matches ErrForeign if the value is not a record. Record is then empty.
	Foreign error
	// Others are what the change's other keys hold.
	Others []Found
}

// Key returns what the change's first key holds for 0, and its other keys from 1.
func (f Found) Key(i int) Found {
	if i == 0 {
		return f
	}
	return f.Others[i-1]
}

// AgeOfLease is how long the holder's lease had stood still when the key was read.
func (f Found) AgeOfLease() time.Duration { return f.LeaseAge(f.Entry.Age) }

// KeepingLeaseAge returns the record for a writer that is not its holder to build on. Any write
// resets the key's age, which would make a dead holder look alive, so the record carries the age on.
func (f Found) KeepingLeaseAge() wire.Record { return f.Aged(f.AgeOfLease()) }

// Read reads a record, trying again until the operation ends. Any other value gives ErrForeign.
func Read(op *ops.Op, key services.Key) (Found, error) {
	found, err := ReadAny(op, key)
	if err != nil {
		return found, err
	}
	return found, found.Foreign
}

// ReadAny is Read for a key that may hold any value.
func ReadAny(op *ops.Op, key services.Key) (Found, error) {
	entry, err := op.Get(key)
	return Parse(entry), err
}

// Parse reads the record in an entry.
func Parse(entry services.Entry) Found {
	if entry.Version == "" {
		return Found{}
	}
	record, foreign := wire.Parse(entry.Value)
	stored := Stored{record.Tagged(entry.UserIDs, entry.Attributes), entry.Version, entry.EditBytes}
	return Found{Stored: stored, Entry: entry, Foreign: foreign}
}
