package admin

import (
	"slices"
	"strings"

	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

func addressOf(key services.Key) wire.Address { return wire.Address{Store: key.Store, Key: key.Name} }

// tradesOf returns the keys of the records of a player's trades. A trade's record is kept beside the store of only
// one of its parties, so every store's trades are searched.
func tradesOf(op *ops.Op, key services.Key) (trades []services.Key, err error) {
	stores, err := ops.Retry(op, services.DataList, op.Backend.Data.Stores)
	for _, store := range stores {
		if err != nil || !strings.HasSuffix(store, names.TradesSuffix) {
			continue
		}
		err = op.Each(services.Listing{Store: store, Values: true}, func(items []services.Item) error {
			for _, item := range items {
				trade, err := wire.ParseTrade(item.Entry.Value)
				if err == nil && slices.Contains(trade.Parties, addressOf(key)) {
					trades = append(trades, services.Key{Store: store, Name: item.Name})
				}
			}
			return nil
		})
	}
	return trades, err
}
