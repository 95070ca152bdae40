package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/operator"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Erased tells what an erase found.
type Erased struct {
	Record bool `json:"record"`
	// Holder is the server whose session was ended, if any.
	Holder    string `json:"holder,omitzero"`
	Snapshots int    `json:"snapshots"`
	Archived  int    `json:"archivedIds"`
	Scores    int    `json:"scores"`
	Trades    int    `json:"trades"`
	// Returned counts other keys' transfers that went back to them.
	Returned int `json:"returned"`
	// Remains names what this back end cannot remove or find.
	Remains []string `json:"remains,omitempty"`
}

// On SQLite a purge reads the whole file, so it gets far longer than other calls.
const purgeTimeout = 10 * time.Minute

// Erase ends a player's session and removes the record with its mail and
// receipts, the history, snapshots, archived ids, scores, quarantine copies and
// the key's name from trades. The audit log's events stay, and nothing ties them
// to the key any more. Transfers that the player has paid for are delivered first,
// and those that wait for the player go back to their senders, once.
// On SQLite the bytes are gone from the files when it returns. It succeeds for a
// key that is already gone, so after any error, run it again.
func (c *Client) Erase(ctx context.Context, store, key string) (Erased, error) {
	x := erasure{key: services.Key{Store: store, Name: key}}
	if err := c.checkKey(x.key); err != nil {
		return Erased{}, fail(eraseAction, x.key, err)
	}
	err := c.audited(ctx, eraseAction, x.key, "", func() error {
		err := x.run(ctx, c)
		if err == nil {
			err = x.returnLate(ctx, c)
		}
		return x.unfinished(err)
	})
	return x.Erased, err
}

type erasure struct {
	Erased
	key services.Key
}

func (x *erasure) run(ctx context.Context, c *Client) error {
	for _, step := range []func(*ops.Op) error{x.record, x.snapshots, x.scores} {
		if err := c.runOp(ctx, step); err != nil {
			return err
		}
	}
	slow := c.client
	slow.Config.CallTimeout, slow.Config.LoadTimeout = purgeTimeout, 3*purgeTimeout
	op, end, err := slow.Begin(ctx)
	if err != nil {
		return err
	}
	defer end()
	return x.sideEntries(op.Reporting(eraseAction, x.key))
}

// transferCame reports whether a transfer waits under the erased key, and no new player has come to take it.
func (x *erasure) transferCame(op *ops.Op) (bool, error) {
	found, err := commit.ReadAny(op, x.key)
	return !found.Exists() && len(operator.WaitingTransfers(found.Record)) > 0, err
}

// returnLate erases the key again if a transfer has come since the record was removed, which makes a new
// one. A game that goes on sending to the key must not keep the erase from ending, so there are few rounds.
func (x *erasure) returnLate(ctx context.Context, c *Client) error {
	const rounds = 3
	for range rounds {
		if came, err := runOpFor(ctx, c, x.transferCame); !came {
			return err
		}
		late := erasure{key: x.key}
		err := late.run(ctx, c)
		x.Returned += late.Returned
		if err != nil {
			return err
		}
	}
	return nil
}

func (x *erasure) unfinished(err error) error {
	if err == nil {
		return nil
	}
	return fail(eraseAction, x.key,
		fmt.Errorf("%w; the erase is not finished, so run it again: %w", err, errs.ErrUnknownOutcome))
}

func (x *erasure) record(op *ops.Op) error {
	deleted, err := operator.Delete(op, x.key)
	x.Record, x.Holder, x.Returned = deleted.Record, deleted.Holder, deleted.Returned
	return err
}

// snapshots removes the key's snapshots. A dead server's beat may still hold one from any earlier session, so it
// looks in every server's beat and not only in the last holder's.
func (x *erasure) snapshots(op *ops.Op) error {
	pulses, err := ops.Retry(op, services.Free, op.Backend.Beats.Servers)
	if errors.Is(err, errors.ErrUnsupported) {
		x.Remains = append(x.Remains,
			"snapshots: this back end cannot list servers' beats, which expire by themselves")
		return nil
	}
	if err != nil {
		return err
	}
	var forgotten atomic.Int64
	err = op.Parallel(len(pulses), fewAtOnce, func(op *ops.Op, i int) error {
		server := pulses[i].Server
		found, err := operator.ForgetSnapshot(op, x.key, server, server == x.Holder)
		if found {
			forgotten.Add(1)
		}
		return err
	})
	x.Snapshots = int(forgotten.Load())
	return err
}

func (x *erasure) scores(op *ops.Op) error {
	scores, err := scoresOf(op, x.key)
	if errors.Is(err, errors.ErrUnsupported) {
		x.Remains = append(x.Remains, "scores: this back end cannot list leaderboards")
		return nil
	}
	if err != nil {
		return err
	}
	x.Scores = len(scores)
	return op.Parallel(len(scores), fewAtOnce, func(op *ops.Op, i int) error {
		return op.RetryErr(services.OrderedWrite, func(ctx context.Context) error {
			return op.Backend.Ordered.RemoveScore(ctx, services.Key{Store: scores[i].Board, Name: x.key.Name})
		})
	})
}

// sideEntries removes the key from quarantine, trades, the archive and the audit log's links, and then purges the
// history of all of those and of the record.
func (x *erasure) sideEntries(op *ops.Op) error {
	trades, err := tradesOf(op, x.key)
	if err != nil {
		return err
	}
	x.Trades = len(trades)
	pseudonym, err := readLink(op, pseudonymKey(x.key))
	if err != nil {
		return err
	}
	name := nameKey(pseudonym)
	if err := remove(op, quarantineKey(op, x.key), name); err != nil {
		return err
	}
	for _, trade := range trades {
		if err := commit.Replace(op, trade, eraseAction, x.withoutParty); err != nil {
			return err
		}
	}
	archived, err := x.blankArchive(op)
	if err != nil {
		return err
	}
	purged := slices.Concat(
		[]services.Key{x.key, pseudonymKey(x.key)}, trades, archived, []services.Key{quarantineKey(op, x.key), name})
	if err := x.purge(op, purged); err != nil {
		return err
	}
	// A second run needs the archive's entries and the pseudonym's entry to find what to purge, so they are deleted
	// only now. They must go too, because their names are hashes of the key.
	pointers := archived
	if pseudonym != "" {
		pointers = append(pointers, pseudonymKey(x.key))
	}
	if len(pointers) == 0 {
		return nil
	}
	if err := remove(op, pointers...); err != nil {
		return err
	}
	if err := remove(op, name); err != nil { // another operator's change may have created it again meanwhile
		return err
	}
	return x.purge(op, append(pointers, name))
}

func remove(op *ops.Op, keys ...services.Key) error { return replaceAll(op, keys, nil) }

// replaceAll replaces each key's value, or deletes the key if value is nil.
func replaceAll(op *ops.Op, keys []services.Key, value []byte) error {
	return op.Parallel(len(keys), manyAtOnce, func(op *ops.Op, i int) error {
		return commit.Replace(op, keys[i], eraseAction, func([]byte) []byte { return value })
	})
}

// blankArchive empties the key's archive entries and returns their keys. Those can be found only by listing them, so
// if an erase deleted them and then failed, a second run could not find their history to purge it.
func (x *erasure) blankArchive(op *ops.Op) (keys []services.Key, err error) {
	listing := operator.ArchiveListing(op, x.key, false)
	err = op.Each(listing, func(items []services.Item) error {
		for _, item := range items {
			keys = append(keys, services.Key{Store: listing.Store, Name: item.Name})
		}
		return nil
	})
	x.Archived = len(keys)
	if err != nil {
		return nil, err
	}
	return keys, replaceAll(op, keys, []byte(`{}`))
}

// withoutParty returns a trade's record without the erased key, or nil to delete it. A party undoes its side of a
// trade that has no record. So deleting aborts an open trade, and a finished one must stay for the other parties.
func (x *erasure) withoutParty(value []byte) []byte {
	trade, _ := wire.ParseTrade(value) // it was parsed when it was found
	trade.Parties = slices.DeleteFunc(trade.Parties, func(party wire.Address) bool {
		return party == addressOf(x.key)
	})
	if trade.State != wire.TradeDone || len(trade.Parties) == 0 {
		return nil
	}
	return trade.Encode()
}

// purge removes the keys' history. On SQLite concurrent purges share one pass over the file, so it asks for many
// at once.
func (x *erasure) purge(op *ops.Op, keys []services.Key) error {
	history := op.Backend.History
	if history == nil {
		return nil
	}
	err := op.Parallel(len(keys), 2*manyAtOnce, func(op *ops.Op, i int) error {
		return op.RetryErr(services.DataRemove, func(ctx context.Context) error { return history.Purge(ctx, keys[i]) })
	})
	if errors.Is(err, errors.ErrUnsupported) {
		const remains = "earlier versions: this back end cannot purge them, and drops them after 30 days"
		x.Remains = slices.Compact(append(x.Remains, remains))
		return nil
	}
	return err
}
