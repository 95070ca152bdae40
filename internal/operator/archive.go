package operator

import (
	"cmp"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Archive holds a key's older ids. A record lists only its latest receipts and mail ids, and the rest move to a
// store beside it. Without them a receipt would be granted, or a transfer delivered, a second time.
type Archive struct {
	Receipts []string `json:"receipts,omitempty"`
	Mail     []string `json:"mail,omitempty"`
}

// ArchiveListing lists a key's entries in the archive.
func ArchiveListing(op *ops.Op, key services.Key, values bool) services.Listing {
	return services.Listing{
		Store:  op.Beside(key.Store, names.ArchiveSuffix, "").Store,
		Prefix: names.ArchivePrefix(key.Name),
		Values: values,
	}
}

// ReadArchive returns a key's archived ids, the oldest first.
func ReadArchive(op *ops.Op, key services.Key) (a Archive, err error) {
	type dated struct {
		wire.Archived
		at time.Duration
	}
	var all []dated
	err = op.Each(ArchiveListing(op, key, true), func(items []services.Item) error {
		now := op.Runtime.Elapsed()
		for _, item := range items {
			entry, err := wire.ParseArchived(item.Entry.Value)
			if err != nil {
				return err
			}
			all = append(all, dated{entry, now - item.Entry.Age})
		}
		return nil
	})
	slices.SortStableFunc(all, func(a, b dated) int { return cmp.Compare(a.at, b.at) })
	for _, entry := range all {
		switch entry.Kind {
		case wire.ReceiptIDs:
			a.Receipts = append(a.Receipts, entry.ID)
		case wire.MailIDs:
			a.Mail = append(a.Mail, entry.ID)
		}
	}
	return a, err
}
