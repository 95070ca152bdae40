package console

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/admin"
)

type player struct {
	Store string `json:"store"`
	Key   string `json:"key"`
}

// Patches and messages travel as the text that the operator typed.
type editRequest struct {
	player
	Patch string `json:"patch"`
	ID    string `json:"id"`
	Force bool   `json:"force"`
	// SchemaVersion is that of the data on the page.
	SchemaVersion *int64 `json:"schemaVersion"`
}

type sendRequest struct {
	player
	Body    string `json:"body"`
	ID      string `json:"id"`
	Receipt string `json:"receipt"`
}

type restoreRequest struct {
	player
	Version string `json:"version"`
	Force   bool   `json:"force"`
}

type eraseRequest struct {
	player
	Confirm string `json:"confirm"`
}

type restored struct {
	diff
	PurchasesSince []string        `json:"purchasesSince"`
	Holder         string          `json:"holder,omitzero"`
	Exchanges      admin.Exchanges `json:"exchanges,omitzero"`
}

func restoredOf(r admin.Restored, err error) (restored, error) {
	return restored{diffOf(r.Changes), r.PurchasesSince, r.Holder, r.Exchanges}, err
}

func (c *Console) routeChanges() {
	post(c, "edit/preview", func(ctx context.Context, r editRequest) (diff, error) {
		changes, err := c.client.PreviewEdit(ctx, r.Store, r.Key, jsontext.Value(r.Patch),
			admin.EditOptions{Force: r.Force, SchemaVersion: r.SchemaVersion})
		return diffOf(changes), err
	})
	post(c, "edit", func(ctx context.Context, r editRequest) (admin.Edited, error) {
		o := admin.EditOptions{ID: r.ID, Force: r.Force, SchemaVersion: r.SchemaVersion}
		return c.client.Edit(ctx, r.Store, r.Key, jsontext.Value(r.Patch), o)
	})
	post(c, "send", func(ctx context.Context, r sendRequest) (struct{}, error) {
		o := admin.SendOptions{ID: r.ID, Receipt: r.Receipt}
		return struct{}{}, c.client.Send(ctx, r.Store, r.Key, jsontext.Value(r.Body), o)
	})
	post(c, "restore/preview", func(ctx context.Context, r restoreRequest) (restored, error) {
		return restoredOf(c.client.PreviewRestore(ctx, r.Store, r.Key, r.Version))
	})
	post(c, "restore", func(ctx context.Context, r restoreRequest) (restored, error) {
		var options []admin.Option
		if r.Force {
			options = append(options, admin.Force())
		}
		return restoredOf(c.client.Restore(ctx, r.Store, r.Key, r.Version, options...))
	})
	post(c, "erase", func(ctx context.Context, r eraseRequest) (admin.Erased, error) {
		if r.Confirm != r.Key {
			return admin.Erased{}, invalid("nothing was erased: type the player's key to confirm")
		}
		return c.client.Erase(ctx, r.Store, r.Key)
	})
}
