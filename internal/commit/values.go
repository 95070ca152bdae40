package commit

import (
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
)

// The stores beside a store, and the audit log, hold plain values rather than records.

// Create stores a value that is the same whoever writes it, unless the key exists.
func Create(op *ops.Op, key services.Key, value []byte, cause string) error {
	decide := func(found Found) (Write, error) {
		if found.Version != "" {
			return Write{Action: Confirm}, nil
		}
		return Write{Value: value, Cause: cause}, nil
	}
	_, err := Commit(op, Change{Key: key, Base: &Found{}, AnyValue: true, Repeat: Harmless, Decide: decide})
	return err
}

// Replace changes the value of a key that exists. It deletes the key if next returns nil. next may
// be given its own result.
func Replace(op *ops.Op, key services.Key, cause string, next func(old []byte) []byte) error {
	decide := func(found Found) (Write, error) {
		if found.Version == "" {
			return Write{Action: Skip}, nil
		}
		if value := next(found.Entry.Value); value != nil {
			return Write{Value: value, Cause: cause}, nil
		}
		return Write{Action: Delete}, nil
	}
	_, err := Commit(op, Change{Key: key, AnyValue: true, Repeat: Harmless, Decide: decide})
	return err
}
