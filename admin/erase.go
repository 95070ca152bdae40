package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/actors/errand"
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
	// Remains names what this back end cannot remove or find.
	Remains []string `json:"remains,omitempty"`
}

// A purge reads a whole SQLite file.
const purgePatience = 10 * time.Minute

// Erase ends a player's session and removes the record with its mail and
// receipts, the history, snapshots, archived ids, scores, quarantine copies and
// the key's name from trades. The audit log's events stay, and nothing ties them
// to the key any more. Transfers that the player has paid for are delivered first.
// On SQLite the bytes are gone from the files when it returns. It succeeds for a
// key that is already gone, so after any error, run it again.
func (c *Client) Erase(ctx context.Context, store, key string) (Erased, error) {
	x := erasure{key: services.Key{Store: store, Name: key}}
	if err := c.checkKey(x.key); err != nil {
		return Erased{}, fail(eraseAction, x.key, err)
	}
	err := c.audited(ctx, eraseAction, x.key, "", func() error {
		for _, step := range []func(*errand.Errand) error{x.record, x.snapshots, x.scores} {
			if err := c.errand(ctx, step); err != nil {
				return x.unfinished(err)
			}
		}
		patient := c.desk
		patient.Config.CallTimeout, patient.Config.LoadTimeout = purgePatience, 3*purgePatience
		e, end, err := patient.Begin(ctx)
		if err == nil {
			defer end()
			err = x.traces(e.Reporting(eraseAction, x.key))
		}
		return x.unfinished(err)
	})
	return x.Erased, err
}

type erasure struct {
	Erased
	key services.Key
}

func (x *erasure) unfinished(err error) error {
	if err == nil {
		return nil
	}
	return fail(eraseAction, x.key, fmt.Errorf("%w; the erase is not finished, so run it again: %w", err, wire.ErrUnknownOutcome))
}

// record deletes the key. Versions never repeat, so no late save can land after that.
func (x *erasure) record(e *errand.Errand) error {
	read := func() (errand.Found, error) {
		found, err := e.Read(x.key)
		if errors.Is(err, wire.ErrForeign) {
			err = nil
		}
		if holder, held := found.Holder(); held {
			x.Holder = holder.Server
		}
		return found, err
	}
	if _, err := read(); err != nil {
		return err
	}
	return e.Evict(x.key, func() error {
		for {
			found, err := read()
			switch outbox := found.Meta.Own.Outbox; {
			case err != nil || found.Version == "":
				return err
			case found.Meta.Holder != nil:
				return wire.ErrInUse
			case len(outbox) > 0:
				err = e.Flush(x.key, outbox)
			default:
				x.Record = true
				if err = e.Delete(x.key, found.Version); err == nil {
					e.Announce(x.key, found.Record)
					return nil
				}
			}
			if err != nil && !errors.Is(err, services.ErrConflict) {
				return err
			}
		}
	})
}

// snapshots looks in every server's beats: a dead server's may be from any earlier session.
func (x *erasure) snapshots(e *errand.Errand) error {
	pulses, err := errand.Insist(e, services.Free, e.Backend.Beats.Servers)
	if errors.Is(err, errors.ErrUnsupported) {
		x.Remains = append(x.Remains, "snapshots: this back end cannot list servers' beats, which expire by themselves")
		return nil
	}
	if err != nil {
		return err
	}
	forgotten := make([]int, len(pulses))
	err = e.Parallel(len(pulses), narrow, func(e *errand.Errand, i int) (err error) {
		forgotten[i], err = x.forget(e, pulses[i].Server)
		return err
	})
	for _, n := range forgotten {
		x.Snapshots += n
	}
	return err
}

func (x *erasure) forget(e *errand.Errand, server string) (found int, err error) {
	look := looking(e, server, x.key)
	first, err := errand.Insist(e, services.Free, look)
	if err != nil || first.snapshot == nil && server != x.Holder {
		return 0, err
	}
	// A beat that was made before the release may still be on its way, and so may
	// the session's last scores. The second beat from now follows both.
	seen, limit := first, e.Runtime.Elapsed()+4*first.Interval
	for stateOf(seen.Pulse) == Alive && seen.Seq < first.Seq+2 && e.Runtime.Elapsed() < limit {
		if err = e.Pause(seen.Interval / 4); err == nil {
			seen, err = errand.Insist(e, services.Free, look)
		}
		if err != nil {
			return 0, err
		}
	}
	if first.snapshot != nil {
		found = 1
	}
	now, err := e.Read(x.key)
	if holder, _ := now.Holder(); err != nil || seen.snapshot == nil || holder.Server == server {
		return found, err // a holder now is a new player's
	}
	err = e.Must(services.Free, func(ctx context.Context) error { return e.Backend.Beats.Forget(ctx, server, x.key) })
	return 1, err
}

func (x *erasure) scores(e *errand.Errand) error {
	scores, err := scoresOf(e, x.key)
	if errors.Is(err, errors.ErrUnsupported) {
		x.Remains = append(x.Remains, "scores: this back end cannot list leaderboards")
		return nil
	}
	if err != nil {
		return err
	}
	x.Scores = len(scores)
	return e.Parallel(len(scores), narrow, func(e *errand.Errand, i int) error {
		return e.Must(services.OrderedWrite, func(ctx context.Context) error {
			return e.Backend.Ordered.RemoveScore(ctx, services.Key{Store: scores[i].Board, Name: x.key.Name})
		})
	})
}

// traces removes what stands beside the record, and last the history.
func (x *erasure) traces(e *errand.Errand) error {
	trades, err := tradesOf(e, x.key)
	if err != nil {
		return err
	}
	x.Trades = len(trades)
	pseudonym, err := follow(e, pseudonymKey(x.key))
	if err != nil {
		return err
	}
	purged, name := []services.Key{x.key, pseudonymKey(x.key)}, nameKey(pseudonym)
	if err := remove(e, quarantineKey(e, x.key), name); err != nil {
		return err
	}
	for _, trade := range trades {
		if err := replace(e, trade.key, x.withoutParty); err != nil {
			return err
		}
		purged = append(purged, trade.key)
	}
	archived, err := x.blankArchive(e)
	if err != nil {
		return err
	}
	if err := x.purge(e, slices.Concat(purged, archived, []services.Key{quarantineKey(e, x.key), name})); err != nil {
		return err
	}
	// These led to what is purged, so they go last. Their names are hashes of the key.
	leads := archived
	if pseudonym != "" {
		leads = append(leads, pseudonymKey(x.key))
	}
	if len(leads) == 0 {
		return nil
	}
	if err := remove(e, leads...); err != nil {
		return err
	}
	if err := remove(e, name); err != nil { // an operator may have tied it again meanwhile
		return err
	}
	return x.purge(e, append(leads, name))
}

func remove(e *errand.Errand, keys ...services.Key) error {
	return e.Parallel(len(keys), wide, func(e *errand.Errand, i int) error { return replace(e, keys[i], nil) })
}

// blankArchive keeps the keys, which are digests, until their history is purged:
// a second run could not find the history of a deleted one.
func (x *erasure) blankArchive(e *errand.Errand) (keys []services.Key, err error) {
	listing := archiveOf(e, x.key, false)
	err = e.Each(listing, func(items []services.Item) error {
		for _, item := range items {
			keys = append(keys, services.Key{Store: listing.Store, Name: item.Name})
		}
		return nil
	})
	if x.Archived = len(keys); err != nil {
		return nil, err
	}
	return keys, e.Parallel(len(keys), wide, func(e *errand.Errand, i int) error {
		return replace(e, keys[i], func([]byte) []byte { return []byte(`{}`) })
	})
}

// withoutParty aborts an open trade. One that is done stays for the other
// parties, whose journals would be undone without it.
func (x *erasure) withoutParty(value []byte) []byte {
	trade, _ := wire.ParseTrade(value) // it was parsed when it was found
	trade.Parties = slices.DeleteFunc(trade.Parties, func(party wire.Address) bool { return party == addressOf(x.key) })
	if trade.State != wire.TradeDone || len(trade.Parties) == 0 {
		return nil
	}
	return trade.Encode()
}

// purge asks for many at once, which then share a pass over the file.
func (x *erasure) purge(e *errand.Errand, keys []services.Key) error {
	err := errNoHistory
	if history := e.Backend.History; history != nil {
		err = e.Parallel(len(keys), 2*wide, func(e *errand.Errand, i int) error {
			return e.Must(services.DataRemove, func(ctx context.Context) error { return history.Purge(ctx, keys[i]) })
		})
		if errors.Is(err, errors.ErrUnsupported) {
			x.Remains = slices.Compact(append(x.Remains, "earlier versions: this back end cannot purge them, and drops them after 30 days"))
		}
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

// replace rewrites a key that exists. It deletes the key if next is nil or returns nil.
func replace(e *errand.Errand, key services.Key, next func([]byte) []byte) error {
	for {
		entry, err := e.Get(key)
		if err != nil || entry.Version == "" {
			return err
		}
		var value []byte
		if next != nil {
			value = next(entry.Value)
		}
		if value == nil {
			err = e.Delete(key, entry.Version)
		} else {
			_, err = e.Put(services.Write{Key: key, If: entry.Version, Value: value, Cause: eraseAction})
		}
		if !errors.Is(err, services.ErrConflict) {
			return err
		}
	}
}
