package ops

import (
	"cmp"
	"errors"

	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

func (e *Env) tradeKey(key services.Key, journal *wire.Journal) services.Key {
	return e.Beside(cmp.Or(journal.Store, key.Store), names.TradesSuffix, journal.ID)
}

func (op *Op) readTrade(key services.Key) (wire.Trade, services.Version, error) {
	entry, err := op.Get(key)
	if err != nil {
		return wire.Trade{}, "", err
	}
	record, err := wire.ParseTrade(entry.Value)
	return record, entry.Version, err
}

// tradeStands reports whether a trade committed. With abort, the answer is final.
func (op *Op) tradeStands(key services.Key, abort bool) (bool, error) {
	for {
		record, version, err := op.readTrade(key)
		if err != nil || !abort {
			return record.State == wire.TradeDone, err
		}
		if record.State == wire.TradeOpen {
			err = op.Delete(key, version)
		} else {
			err = op.confirm(key, version)
		}
		if !errors.Is(err, services.ErrConflict) && !errors.Is(err, errAgain) {
			return err == nil && record.State == wire.TradeDone, err
		}
	}
}

// tidy aborts a trade that is open, and deletes one whose journals are all gone.
func (op *Op) tidy(key services.Key, knownClear bool) error {
	record, version, err := op.readTrade(key)
	if err != nil || len(record.Parties) == 0 {
		return err
	}
	if record.State == wire.TradeDone && !knownClear {
		for _, party := range record.Parties {
			found, err := op.ReadDurable(services.Key{Store: party.Store, Name: party.Key})
			if journal := found.Meta.Own.Journal; err != nil || journal != nil && journal.ID == key.Name {
				return err
			}
		}
	}
	if err := op.Delete(key, version); !errors.Is(err, services.ErrConflict) {
		return err
	}
	return nil
}

// tidyTrades tidies what a dead server left in one store.
func (op *Op) tidyTrades(store, server string) error {
	place := op.Beside(store, names.TradesSuffix, "")
	return op.Each(services.Listing{Store: place.Store, Prefix: names.TradePrefix(server), Limit: 100}, func(items []services.Item) error {
		return task.Each(op.Runtime, len(items), FanOut, func(i int) error {
			return op.fork().tidy(services.Key{Store: place.Store, Name: items[i].Name}, false)
		})
	})
}
