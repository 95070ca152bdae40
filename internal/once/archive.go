package once

import (
	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// ArchiveKey is the key that exists once an id is archived.
func ArchiveKey(op *ops.Op, key services.Key, kind wire.IDKind, id string) services.Key {
	return op.Beside(key.Store, names.ArchiveSuffix, names.ArchiveKey(key.Name, string(kind), id))
}

// Archived reports whether an id is in the archive.
func Archived(op *ops.Op, key services.Key, kind wire.IDKind, id string) (bool, error) {
	entry, err := op.Get(ArchiveKey(op, key, kind, id))
	return entry.Version != "", err
}

// Archive copies ids to the archive. An archived id counts as applied for ever, so the caller must
// know that each one's change is durably stored.
func Archive(op *ops.Op, key services.Key, kind wire.IDKind, ids []string) error {
	keys, values := make([]services.Key, len(ids)), make([][]byte, len(ids))
	for i, id := range ids {
		keys[i] = ArchiveKey(op, key, kind, id)
		values[i] = wire.Archived{Key: key.Name, Kind: kind, ID: id}.Encode()
	}
	return commit.CreateAll(op, keys, values, "archive")
}

// Trim is for a decision that saw found and will store next. It archives old, which are ids that
// found lists, and returns next without them.
func Trim(
	op *ops.Op, key services.Key, found commit.Found, next wire.Record, kind wire.IDKind, old []string,
) (wire.Record, error) {
	if len(old) == 0 {
		return next, nil
	}
	if err := commit.CheckDurable(op, key, found.Version); err != nil {
		return next, err
	}
	return next.WithIDs(kind, next.IDs(kind).WithoutArchived(old)), Archive(op, key, kind, old)
}
