package errand

import (
	"github.com/keepblox-go/keepblox/actors/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// FanOut is how many calls one errand has in flight at most.
const FanOut = 32

func (e *Env) archiveKey(key services.Key, shelf wire.Shelf, id string) (services.Key, wire.Archived) {
	entry := wire.Archived{Key: key.Name, Shelf: shelf, ID: id}
	return e.Beside(key.Store, wire.ArchiveSuffix, entry.Name()), entry
}

// Knows reports whether an id is in a list or in its archive.
func (e *Errand) Knows(key services.Key, shelf wire.Shelf, ids wire.IDs, id string) (bool, error) {
	if id == "" || ids.Has(id) || ids.Archived == 0 {
		return ids.Has(id), nil
	}
	return e.Archived(key, shelf, id)
}

// Archived reports whether an id is in the archive.
func (e *Errand) Archived(key services.Key, shelf wire.Shelf, id string) (bool, error) {
	place, _ := e.archiveKey(key, shelf, id)
	entry, err := e.Get(place)
	return entry.Version != "", err
}

// Archive copies ids to the archive. Only ids whose effect is stored may go there.
func (e *Errand) Archive(key services.Key, shelf wire.Shelf, ids []string) error {
	return task.Each(e.Runtime, len(ids), FanOut, func(i int) error {
		place, entry := e.archiveKey(key, shelf, ids[i])
		return e.fork().Create(place, entry.Encode(), "archive")
	})
}

// archiveFrom archives ids that a read showed. Their effect is stored only if that read is durable.
func (e *Errand) archiveFrom(key services.Key, found Found, shelf wire.Shelf, ids []string) error {
	if err := e.confirm(key, found.Version); err != nil {
		return err
	}
	return e.Archive(key, shelf, ids)
}
