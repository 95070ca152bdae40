package admin

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/actors/errand"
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

func needsCopies(e *errand.Errand) bool { return e.Backend.Traits.Outsider }

func keptKey(e *errand.Errand, key services.Key, version string) services.Key {
	return e.Beside(key.Store, wire.ArchiveSuffix, wire.ArchivePrefix(key.Name)+version)
}

func keep(e *errand.Errand, key services.Key, value func() []byte) error {
	if !needsCopies(e) {
		return nil
	}
	copied := kept{e.Runtime.Now().UTC(), e.Server, value()}
	sum := sha256.Sum256(copied.Value)
	if err := e.Create(keptKey(e, key, fmt.Sprintf("%s%x", keptMark, sum[:8])), encode(copied), "keep"); err != nil {
		return fmt.Errorf("keeping a copy of the value for the history: %w", err)
	}
	return nil
}

func isKept(e *errand.Errand, version string) bool {
	return needsCopies(e) && strings.HasPrefix(version, keptMark) && len(version) == len(keptMark)+16
}

func readKept(e *errand.Errand, key services.Key, version string) (services.Entry, error) {
	entry, err := e.Get(keptKey(e, key, version))
	var copied kept
	if err != nil || decode(entry.Value, &copied) != nil {
		return services.Entry{}, err
	}
	return services.Entry{Value: copied.Value, Version: services.Version(version)}, nil
}

func keptRevisions(e *errand.Errand, key services.Key) (all []Revision, err error) {
	place := keptKey(e, key, keptMark)
	err = e.Each(services.Listing{Store: place.Store, Prefix: place.Name, Values: true}, func(items []services.Item) error {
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
func keepStored(e *errand.Errand, key services.Key, r wire.Record) {
	if err := keep(e, key, r.Encode); err != nil {
		e.Report("keep", key, err)
	}
}
