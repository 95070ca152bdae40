package ops

import (
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// FanOut is how many calls one operation has in flight at most.
const FanOut = 32

func (e *Env) archiveKey(key services.Key, kind wire.IDKind, id string) (services.Key, wire.Archived) {
	entry := wire.Archived{Key: key.Name, Kind: kind, ID: id}
	return e.Beside(key.Store, names.ArchiveSuffix, names.ArchiveKey(key.Name, string(kind), id)), entry
}

// HasID reports whether an id is in a list or in its archive.
func (op *Op) HasID(key services.Key, kind wire.IDKind, ids wire.IDs, id string) (bool, error) {
	if id == "" || ids.Has(id) || ids.Archived == 0 {
		return ids.Has(id), nil
	}
	return op.Archived(key, kind, id)
}

// Archived reports whether an id is in the archive.
func (op *Op) Archived(key services.Key, kind wire.IDKind, id string) (bool, error) {
	place, _ := op.archiveKey(key, kind, id)
	entry, err := op.Get(place)
	return entry.Version != "", err
}

// Archive copies ids to the archive. Only ids whose effect is stored may go there.
func (op *Op) Archive(key services.Key, kind wire.IDKind, ids []string) error {
	return task.Each(op.Runtime, len(ids), FanOut, func(i int) error {
		place, entry := op.archiveKey(key, kind, ids[i])
		return op.fork().Create(place, entry.Encode(), "archive")
	})
}

// archiveFrom archives ids that a read showed. Their effect is stored only if that read is durable.
func (op *Op) archiveFrom(key services.Key, found Found, kind wire.IDKind, ids []string) error {
	if err := op.confirm(key, found.Version); err != nil {
		return err
	}
	return op.Archive(key, kind, ids)
}
