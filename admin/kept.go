package admin

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Roblox keeps one version an hour whatever a write asks for, so there a value
// that an operator replaces or stores is copied. The copies stand among the key's
// archived ids, where an erase finds them, and show in its history.

const keptMark = "kept-"

type kept struct {
	At     time.Time      `json:"at"`
	Writer string         `json:"writer"`
	Value  jsontext.Value `json:"value"`
}

func needsCopies(op *ops.Op) bool { return op.Backend.Traits.Outsider }

func keptKey(op *ops.Op, key services.Key, version string) services.Key {
	return op.Beside(key.Store, names.ArchiveSuffix, names.ArchivePrefix(key.Name)+version)
}

func keep(op *ops.Op, key services.Key, value func() []byte) error {
	if !needsCopies(op) {
		return nil
	}
	copied := kept{op.Runtime.Now().UTC(), op.Server, value()}
	sum := sha256.Sum256(copied.Value)
	if err := op.Create(keptKey(op, key, fmt.Sprintf("%s%x", keptMark, sum[:8])), encode(copied), "keep"); err != nil {
		return fmt.Errorf("keeping a copy of the value for the history: %w", err)
	}
	return nil
}

func isKept(op *ops.Op, version string) bool {
	return needsCopies(op) && strings.HasPrefix(version, keptMark) && len(version) == len(keptMark)+16
}

func readKept(op *ops.Op, key services.Key, version string) (services.Entry, error) {
	entry, err := op.Get(keptKey(op, key, version))
	var copied kept
	if err != nil || decode(entry.Value, &copied) != nil {
		return services.Entry{}, err
	}
	return services.Entry{Value: copied.Value, Version: services.Version(version)}, nil
}

func keptRevisions(op *ops.Op, key services.Key) (all []Revision, err error) {
	place := keptKey(op, key, keptMark)
	err = op.Each(services.Listing{Store: place.Store, Prefix: place.Name, Values: true}, func(items []services.Item) error {
		for _, item := range items {
			var copied kept
			if decode(item.Entry.Value, &copied) == nil && copied.Value != nil {
				all = append(all, Revision{item.Name[len(place.Name)-len(keptMark):], copied.At, "kept", copied.Writer, len(copied.Value)})
			}
		}
		return nil
	})
	return all, err
}

// keepStored copies what an operator has stored. The change stands if that fails.
func keepStored(op *ops.Op, key services.Key, r wire.Record) {
	if err := keep(op, key, r.Encode); err != nil {
		op.Report("keep", key, err)
	}
}
