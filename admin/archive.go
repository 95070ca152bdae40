package admin

import (
	"context"
	"strings"

	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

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
