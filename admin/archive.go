package admin

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// archive holds a key's older ids. A record lists only its latest receipts and mail ids, and the rest move to a
// store beside it. Without them a receipt would be granted, or a transfer delivered, a second time.
type archive struct {
	Receipts []string `json:"receipts,omitempty"`
	Mail     []string `json:"mail,omitempty"`
}

func archiveListing(op *ops.Op, key services.Key, values bool) services.Listing {
	return services.Listing{
		Store:  op.Beside(key.Store, names.ArchiveSuffix, "").Store,
		Prefix: names.ArchivePrefix(key.Name),
		Values: values,
	}
}

// readArchive returns a key's archived ids, the oldest first.
func readArchive(op *ops.Op, key services.Key) (a archive, err error) {
	type dated struct {
		wire.Archived
		at time.Duration
	}
	var all []dated
	err = op.Each(archiveListing(op, key, true), func(items []services.Item) error {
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

// keysWithRefusals names the keys that have refused a transfer. A record counts the ids that it has archived, but
// a refusal is archived without being counted. So the only way to find these keys is to read the whole archive.
func (c *Client) keysWithRefusals(ctx context.Context, store string) (map[string]bool, error) {
	keys := map[string]bool{}
	listing := services.Listing{Store: c.client.Beside(store, names.ArchiveSuffix, "").Store, Values: true}
	return keys, c.scan(ctx, listing, func(page services.Page) error {
		for _, item := range page.Items {
			entry, err := wire.ParseArchived(item.Entry.Value)
			if err == nil && strings.HasPrefix(entry.ID, names.RefusalID("")) {
				keys[entry.Key] = true
			}
		}
		return nil
	})
}
