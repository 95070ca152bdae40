package trade

import (
	"cmp"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// recordKey is where the trade of a profile's journal is decided.
func recordKey(op *ops.Op, profile services.Key, journal *wire.Journal) services.Key {
	return op.Beside(cmp.Or(journal.Store, profile.Store), names.TradesSuffix, journal.ID)
}

// Committed reports whether the trade of a profile's journal has committed so far.
func Committed(op *ops.Op, profile services.Key, journal *wire.Journal) (bool, error) {
	entry, err := op.Get(recordKey(op, profile, journal))
	if err != nil {
		return false, err
	}
	record, err := wire.ParseTrade(entry.Value)
	return record.State == wire.TradeDone, err
}

// Decide aborts the trade of a profile's journal if it is still open, and reports whether it
// committed. The answer is final.
func Decide(op *ops.Op, profile services.Key, journal *wire.Journal) (committed bool, err error) {
	return decide(op, recordKey(op, profile, journal))
}

func decide(op *ops.Op, key services.Key) (committed bool, err error) {
	err = commitRecord(op, key, func(record wire.Trade) (commit.Action, error) {
		committed = record.State == wire.TradeDone
		if record.State == wire.TradeOpen {
			return commit.Delete, nil
		}
		return commit.Confirm, nil
	})
	return committed && err == nil, err
}

// Clean deletes the record of a journal's trade, unless a journal still needs it.
func Clean(op *ops.Op, profile services.Key, journal *wire.Journal) error {
	return clean(op, recordKey(op, profile, journal), false)
}

// CleanAfter cleans the trades that a dead server left beside one store.
func CleanAfter(op *ops.Op, server, store string) error {
	trades := op.Beside(store, names.TradesSuffix, "").Store
	listing := services.Listing{Store: trades, Prefix: names.TradePrefix(server), Limit: 100}
	return op.Each(listing, func(items []services.Item) error {
		return op.Parallel(len(items), ops.FanOut, func(op *ops.Op, i int) error {
			return clean(op, services.Key{Store: trades, Name: items[i].Name}, false)
		})
	})
}

// clean deletes a trade's record, which aborts a trade that is open. A journal without a record is
// undone, so the record of a committed trade must stay until all of its journals are gone.
func clean(op *ops.Op, key services.Key, journalsGone bool) error {
	return commitRecord(op, key, func(record wire.Trade) (commit.Action, error) {
		if len(record.Parties) == 0 {
			return commit.Skip, nil // it is missing, or the original KeepBlox's, which names no parties
		}
		if record.State != wire.TradeDone || journalsGone {
			return commit.Delete, nil
		}
		for _, party := range record.Parties {
			found, err := commit.ReadDurable(op, services.Key{Store: party.Store, Name: party.Key})
			if journal := found.Meta.Own.Journal; err != nil || journal != nil && journal.ID == key.Name {
				return commit.Skip, err
			}
		}
		return commit.Delete, nil
	})
}

// commitRecord reads a trade's record, and deletes or keeps it. A missing record is the zero Trade.
func commitRecord(op *ops.Op, key services.Key, choose func(wire.Trade) (commit.Action, error)) error {
	parseAndChoose := func(found commit.Found) (write commit.Write, err error) {
		record, err := wire.ParseTrade(found.Entry.Value)
		if err == nil {
			write.Action, err = choose(record)
		}
		return write, err
	}
	change := commit.Change{Key: key, AnyValue: true, Repeat: commit.Harmless, Decide: parseAndChoose}
	_, err := commit.Commit(op, change)
	return err
}
