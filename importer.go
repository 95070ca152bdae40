package keepblox

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/typed"
	"github.com/keepblox-go/keepblox/services"
)

// Importer finds a player's data in an older system. It is asked only about a
// key that has no profile, and only reads. An error is never taken for a new
// player: the importer is called again until the load's deadline, unless the
// error matches [ErrForeign], which fails the load at once.
type Importer func(ctx context.Context, r ImportRequest) (Imported, error)

// ImportRequest is the key to import, and where to look.
type ImportRequest struct {
	Key string
	// Here is the key's own entry if it holds something other than a profile.
	Here services.Entry
	// Backend is the server's, for an old store that is on it.
	Backend *services.Backend
	Now     time.Time
}

// Imported is an [Importer]'s answer. The zero value is a new player.
type Imported struct {
	// Source names the old system, for the record and for errors.
	Source string
	// Data is a JSON object.
	Data []byte
	// Version is the number of the store's Migrations that Data has already had,
	// and only the rest are run. A negative one fails the load with [ErrInvalid],
	// and one above the number of Migrations with [ErrNewerSchema].
	Version int
	UserIDs []int64
	// InPlace says that Data came from Here, which the profile then replaces.
	InPlace bool
	// Locked says that the old system is still using the data. The load waits.
	Locked bool
}

// withRetries returns the importer as a load calls it. Retry repeats a call that returns an error, and asking
// again cannot cure ErrForeign, so that error is passed out inside the answer.
func (importer Importer) withRetries() typed.Importer {
	if importer == nil {
		return nil
	}
	type answer struct {
		Imported
		foreign error
	}
	return func(op *ops.Op, key services.Key, here services.Entry) (typed.Imported, error) {
		old, err := ops.Retry(op, services.DataRead, func(ctx context.Context) (answer, error) {
			request := ImportRequest{Key: key.Name, Here: here, Backend: op.Backend, Now: op.Runtime.Now()}
			old, err := importer(ctx, request)
			if errors.Is(err, ErrForeign) {
				return answer{foreign: err}, nil
			}
			return answer{Imported: old}, err
		})
		if err == nil && old.Data != nil && !jsontext.Value(old.Data).IsValid() {
			err = fmt.Errorf("%w: the data from %s is not valid JSON", ErrForeign, old.Source)
		}
		return typed.Imported(old.Imported), errors.Join(err, old.foreign)
	}
}
