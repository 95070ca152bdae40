package operator

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Roblox keeps one version of a key for each hour, whatever a write asks for. So there, a value that
// an operator replaces or stores is also copied. The copies lie among the key's archived ids, where
// an erase finds them, and they show in the key's history.

const (
	copyPrefix = "kept-"
	copyDigits = 16
)

type storedCopy struct {
	At     time.Time      `json:"at"`
	Writer string         `json:"writer"`
	Value  jsontext.Value `json:"value"`
}

// tolerant takes whatever the library takes from a back end.
var tolerant = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// KeepsCopies reports whether the back end's own history is too thin to rely on.
func KeepsCopies(op *ops.Op) bool { return op.Backend.Traits.Outsider }

func copyKey(op *ops.Op, key services.Key, version string) services.Key {
	return op.Beside(key.Store, names.ArchiveSuffix, names.ArchivePrefix(key.Name)+version)
}

func keepCopy(op *ops.Op, key services.Key, value func() []byte) error {
	if !KeepsCopies(op) {
		return nil
	}
	copied := storedCopy{op.Runtime.Now().UTC(), op.Server, value()}
	sum := sha256.Sum256(copied.Value)
	version := fmt.Sprintf("%s%x", copyPrefix, sum[:copyDigits/2])
	text, err := json.Marshal(copied, tolerant)
	if err == nil {
		err = commit.Create(op, copyKey(op, key, version), text, "keep")
	}
	if err != nil {
		return fmt.Errorf("keeping a copy of the value for the history: %w", err)
	}
	return nil
}

// keepCopyOfResult copies what an operator has stored. The change stands if that fails.
func keepCopyOfResult(op *ops.Op, key services.Key, r wire.Record) {
	if err := keepCopy(op, key, r.Encode); err != nil {
		op.Report("keep", key, err)
	}
}

// IsCopy reports whether a version names a copy.
func IsCopy(op *ops.Op, version string) bool {
	return KeepsCopies(op) && strings.HasPrefix(version, copyPrefix) && len(version) == len(copyPrefix)+copyDigits
}

// ReadCopy returns the zero Entry if there is no such copy.
func ReadCopy(op *ops.Op, key services.Key, version string) (services.Entry, error) {
	entry, err := op.Get(copyKey(op, key, version))
	var copied storedCopy
	if err != nil || json.Unmarshal(entry.Value, &copied, tolerant) != nil {
		return services.Entry{}, err
	}
	return services.Entry{Value: copied.Value, Version: services.Version(version)}, nil
}

// Copies lists a key's copies, in no order.
func Copies(op *ops.Op, key services.Key) (all []services.Revision, err error) {
	first := copyKey(op, key, copyPrefix)
	listing := services.Listing{Store: first.Store, Prefix: first.Name, Values: true}
	err = op.Each(listing, func(items []services.Item) error {
		for _, item := range items {
			var copied storedCopy
			if json.Unmarshal(item.Entry.Value, &copied, tolerant) == nil && copied.Value != nil {
				all = append(all, services.Revision{
					Version: services.Version(strings.TrimPrefix(item.Name, names.ArchivePrefix(key.Name))),
					At:      copied.At,
					Cause:   "kept",
					Writer:  copied.Writer,
					Size:    len(copied.Value),
				})
			}
		}
		return nil
	})
	return all, err
}
