package admin

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/keepblox-go/keepblox/actors/errand"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// archive is the ids that have left a record's lists. Without them a receipt
// would be granted, or a transfer delivered, a second time.
type archive struct {
	Receipts []string `json:"receipts,omitempty"`
	Mail     []string `json:"mail,omitempty"`
}

func archiveOf(e *errand.Errand, key services.Key, values bool) services.Listing {
	return services.Listing{Store: e.Beside(key.Store, wire.ArchiveSuffix, "").Store, Prefix: wire.ArchivePrefix(key.Name), Values: values}
}

// readArchive lists the oldest first.
func readArchive(e *errand.Errand, key services.Key) (a archive, err error) {
	type dated struct {
		wire.Archived
		at time.Duration
	}
	var all []dated
	err = e.Each(archiveOf(e, key, true), func(items []services.Item) error {
		now := e.Runtime.Elapsed()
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
		switch entry.Shelf {
		case wire.ReceiptShelf:
			a.Receipts = append(a.Receipts, entry.ID)
		case wire.MailShelf:
			a.Mail = append(a.Mail, entry.ID)
		}
	}
	return a, err
}

func (a archive) store(e *errand.Errand, key services.Key) error {
	if err := e.Archive(key, wire.ReceiptShelf, a.Receipts); err != nil {
		return err
	}
	return e.Archive(key, wire.MailShelf, a.Mail)
}

// refusers names the keys that have turned a transfer away. Their records do
// not show that their archives hold anything.
func (c *Client) refusers(ctx context.Context, store string) (map[string]bool, error) {
	keys := map[string]bool{}
	listing := services.Listing{Store: c.desk.Beside(store, wire.ArchiveSuffix, "").Store, Values: true}
	return keys, c.scan(ctx, listing, func(page services.Page) error {
		for _, item := range page.Items {
			if entry, err := wire.ParseArchived(item.Entry.Value); err == nil && strings.HasPrefix(entry.ID, wire.RefusalID("")) {
				keys[entry.Key] = true
			}
		}
		return nil
	})
}
