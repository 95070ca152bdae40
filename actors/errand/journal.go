package errand

import (
	"cmp"
	"errors"

	"github.com/keepblox-go/keepblox/actors/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

func (e *Env) tradeKey(key services.Key, journal *wire.Journal) services.Key {
	return e.Beside(cmp.Or(journal.Store, key.Store), wire.TradesSuffix, journal.ID)
}

func (e *Errand) readTrade(key services.Key) (wire.Trade, services.Version, error) {
	entry, err := e.Get(key)
	if err != nil {
		return wire.Trade{}, "", err
	}
	record, err := wire.ParseTrade(entry.Value)
	return record, entry.Version, err
}

// tradeStands reports whether a trade committed. With abort, the answer is final.
func (e *Errand) tradeStands(key services.Key, abort bool) (bool, error) {
	for {
		record, version, err := e.readTrade(key)
		if err != nil || !abort {
			return record.State == wire.TradeDone, err
		}
		if record.State == wire.TradeOpen {
			err = e.Delete(key, version)
		} else {
			err = e.confirm(key, version)
		}
		if !errors.Is(err, services.ErrConflict) && !errors.Is(err, errAgain) {
			return err == nil && record.State == wire.TradeDone, err
		}
	}
}

// tidy aborts a trade that is open, and deletes one whose journals are all gone.
func (e *Errand) tidy(key services.Key, knownClear bool) error {
	record, version, err := e.readTrade(key)
	if err != nil || len(record.Parties) == 0 {
		return err
	}
	if record.State == wire.TradeDone && !knownClear {
		for _, party := range record.Parties {
			found, err := e.ReadDurable(services.Key{Store: party.Store, Name: party.Key})
			if journal := found.Meta.Own.Journal; err != nil || journal != nil && journal.ID == key.Name {
				return err
			}
		}
	}
	if err := e.Delete(key, version); !errors.Is(err, services.ErrConflict) {
		return err
	}
	return nil
}

// tidyTrades tidies what a dead server left in one store.
func (e *Errand) tidyTrades(store, server string) error {
	place := e.Beside(store, wire.TradesSuffix, "")
	return e.Each(services.Listing{Store: place.Store, Prefix: wire.TradePrefix(server), Limit: 100}, func(items []services.Item) error {
		return task.Each(e.Runtime, len(items), FanOut, func(i int) error {
			return e.fork().tidy(services.Key{Store: place.Store, Name: items[i].Name}, false)
		})
	})
}
