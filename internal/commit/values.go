package commit

import (
	"errors"

	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
)

// The stores beside a store, and the audit log, hold plain values rather than records.

// Create stores a value that is the same whoever writes it, unless the key exists.
func Create(op *ops.Op, key services.Key, value []byte, cause string) error {
	if _, err := PutValue(op, key, "", value, cause); !errors.Is(err, services.ErrConflict) {
		return err
	}
	return nil
}

// CreateAll is Create for many keys. Where it can, it first tries them together, which fails if any exists.
func CreateAll(op *ops.Op, keys []services.Key, values [][]byte, cause string) error {
	const together = 64
	return op.Parallel((len(keys)+together-1)/together, 1, func(op *ops.Op, batch int) error {
		from, to := batch*together, min((batch+1)*together, len(keys))
		if err := createTogether(op, keys[from:to], values[from:to], cause); !errors.Is(err, services.ErrConflict) {
			return err
		}
		return op.Parallel(to-from, ops.FanOut, func(op *ops.Op, i int) error {
			return Create(op, keys[from+i], values[from+i], cause)
		})
	})
}

// createTogether returns ErrConflict if the keys must be created one by one.
func createTogether(op *ops.Op, keys []services.Key, values [][]byte, cause string) error {
	if !op.Backend.HasPutAll() {
		return services.ErrConflict
	}
	write := Write{Value: values[0], Cause: cause}
	change := Change{Key: keys[0], Base: &Stored{}, StopOnConflict: true, Repeat: Harmless}
	for i := 1; i < len(keys); i++ {
		change.OtherKeys = append(change.OtherKeys, Other{Key: keys[i]})
		write.Others = append(write.Others, Write{Value: values[i], Cause: cause})
	}
	change.Decide = func(Found) (Write, error) { return write, nil }
	_, err := Commit(op, change)
	return err
}

// PutValue stores a value on one version of a key. ErrConflict may be the doing of an earlier try,
// if the result is in doubt.
func PutValue(op *ops.Op, key services.Key, base services.Version, value []byte, cause string) (Result, error) {
	return Commit(op, Change{
		Key:            key,
		Base:           &Stored{Version: base},
		StopOnConflict: true,
		Repeat:         Harmless,
		Decide:         func(Found) (Write, error) { return Write{Value: value, Cause: cause}, nil },
	})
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
