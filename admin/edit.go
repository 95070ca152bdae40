package admin

import (
	"cmp"
	"context"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/jsonpatch"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/offline"
	"github.com/keepblox-go/keepblox/internal/operator"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// EditOptions qualify an edit.
type EditOptions struct {
	// ID makes a repeat harmless: an edit with this id is applied once, ever. The
	// default is a new id, which an error of unknown outcome names.
	ID string
	// Force lets an offline edit store what does not fit the store's recorded type
	// or, where that says nothing, what is unlike the old data. No game is there to
	// check it, and the profile may not load.
	Force bool
	// SchemaVersion, if not nil, is that of the data for which the patch was written,
	// as [Profile] has it. Data at another refuses the edit, even with Force.
	SchemaVersion *int64
}

// Edited describes an edit that is stored.
type Edited struct {
	ID string `json:"id"`
	// Online reports that a game server applied and checked it.
	Online bool `json:"online"`
	// Repeat reports that it had been applied before.
	Repeat bool `json:"repeat"`
}

const maxID = 255

func checkPatch(patch jsontext.Value) error {
	if err := checkJSON("patch", patch); err != nil {
		return err
	}
	return jsonpatch.Check(patch)
}

// Edit applies an RFC 6902 patch of at most 64 KB to the game's data, once, and
// returns when that is stored. An online player's server applies it to the live
// data and checks it against the game's type and rules, and the session goes on.
// An offline player's is checked against the type that the game has recorded.
// A "test" operation guards against a stale view. A refusal matches [ErrRefused].
func (c *Client) Edit(ctx context.Context, store, key string, patch jsontext.Value, o EditOptions) (Edited, error) {
	o.ID = cmp.Or(o.ID, shortID(c.client.Runtime))
	if err := cmp.Or(checkPatch(patch), names.Check("id", o.ID, maxID)); err != nil {
		return Edited{}, fail("edit", services.Key{Store: store, Name: key}, err)
	}
	detail := fmt.Sprintf("a patch of %d bytes", len(patch))
	return changeKey(ctx, c, "edit", store, key, detail, func(op *ops.Op, key services.Key) (Edited, error) {
		k, err := newChecker(op, store, o.Force)
		if err != nil {
			return Edited{}, err
		}
		result, err := o.patch(key, k, func([]byte) ([]byte, error) { return patch, nil }).Run(op)
		return Edited{ID: o.ID, Online: result.Online, Repeat: result.Repeat}, err
	})
}

// PreviewEdit tells what [Client.Edit] would change in the newest crash-safe
// data, and changes nothing. An id that is used up gives no changes. A game server
// may yet refuse the edit.
func (c *Client) PreviewEdit(
	ctx context.Context, store, key string, patch jsontext.Value, o EditOptions,
) ([]Change, error) {
	return onKey(ctx, c, "edit", store, key, func(op *ops.Op, key services.Key) ([]Change, error) {
		if err := checkPatch(patch); err != nil {
			return nil, err
		}
		found, err := offline.Peek(op, key)
		if err != nil {
			return nil, err
		}
		before, err := operator.Data(found.Record)
		if err != nil {
			return nil, err
		}
		k, err := newChecker(op, store, o.Force)
		if err != nil {
			return nil, err
		}
		for _, kind := range []wire.IDKind{wire.ReceiptIDs, wire.MailIDs} {
			if o.ID == "" {
				break
			}
			if used, err := o.patch(key, k, nil).Used(op, found.Record, kind); used || err != nil {
				return nil, err
			}
		}
		if err := wire.CheckPatchVersion(o.SchemaVersion, found.Meta.Own.SchemaVersion); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrRefused, err)
		}
		k.guesses = k.guesses && !found.Native() // the player's server will judge what the type cannot
		after, err := k.patched(before, patch, found.Meta.Own.SchemaVersion)
		if err != nil {
			return nil, err
		}
		return Compare(before, after), nil
	})
}

// patch describes an edit of one key. patchFor gives the patch for the data that the key is found to hold.
func (o EditOptions) patch(key services.Key, k checker, patchFor func(data []byte) ([]byte, error)) operator.Patch {
	return operator.Patch{Key: key, ID: o.ID, SchemaVersion: o.SchemaVersion, For: patchFor, Apply: k.patched}
}
