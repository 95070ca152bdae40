package backends

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/keepblox-go/keepblox"
)

// markets starts three servers, each with a store of listings.
func (s *site) markets() (games [3]*game, listings [3]*keepblox.Shared[Player]) {
	for i := range games {
		var err error
		games[i] = s.start()
		listings[i], err = keepblox.NewShared(games[i].srv, "Listings", keepblox.SharedOptions[Player]{})
		s.must(err)
	}
	return games, listings
}

func TestOfAThousandBuyersOnThreeServersOneGetsTheListing(t *testing.T) {
	everywhere(t, func(s *site) {
		games, listings := s.markets()
		s.must(games[0].Edit(ctx, "seller", earn(0), keepblox.Create()))
		s.must(listings[0].Update(ctx, "lot", func(d *Player) error {
			d.Items = []string{"crown"}
			return nil
		}))
		buyers := make([]*profile, 1000)
		s.together(len(buyers), func(i int) (err error) {
			buyers[i], err = games[i%3].Load(ctx, fmt.Sprint("buyer", i))
			return err
		})

		errSold := errors.New("sold")
		var winners atomic.Int64
		s.together(len(buyers), func(i int) error {
			g := games[i%3]
			buyer, seller, lot := g.Party(buyers[i].Key()), g.Party("seller"), listings[i%3].Party("lot")
			err := keepblox.Transact(ctx, []keepblox.AnyParty{buyer, seller, lot}, func() error {
				if !lot.Exists() {
					return errSold
				}
				buyer.Data().Coins -= 60
				seller.Data().Coins += 60
				buyer.Data().Items = lot.Data().Items
				lot.Delete()
				return nil
			})
			if err == nil {
				winners.Add(1)
			}
			if errors.Is(err, errSold) {
				return nil
			}
			return err
		})
		var changed []Player
		for _, buyer := range buyers {
			if d := buyer.Data(); d.Coins != 0 || len(d.Items) > 0 {
				changed = append(changed, d)
			}
		}
		same(s, winners.Load(), 1)
		same(s, changed, []Player{{Coins: -60, Items: []string{"crown"}}})
		same(s, games[1].load("seller").Data().Coins, 60)
	})
}

func TestTransactionsAmongPlayersWhoPlayOnThreeServersLoseNothing(t *testing.T) {
	everywhere(t, func(s *site) {
		games, listings := s.markets()
		// Large data is written as edits.
		padding := map[string]string{}
		for i := range 500 {
			padding[fmt.Sprint("note", i)] = "some padding"
		}
		keys := []string{"ana", "bob", "cy", "offline"}
		var online []*profile
		for i, key := range keys {
			s.must(games[0].Edit(ctx, key, func(d *Player) error { d.Notes = padding; return nil }, keepblox.Create()))
			if i < len(games) {
				online = append(online, games[i].load(key))
			}
		}
		var want [4]atomic.Int64
		var steps [3]atomic.Uint64
		s.together(48, func(i int) error {
			from, to := i%4, (i+1+i/4%3)%4
			payer, payee, fees := games[i%3].Party(keys[from]), games[i%3].Party(keys[to]), listings[i%3].Party("fees")
			parties := []keepblox.AnyParty{payer, payee, fees}[:2+i%2]
			if online[i%3].Mutate(func(d *Player) { d.Big++ }) == nil {
				steps[i%3].Add(1)
			}
			want[from].Add(-int64(i))
			want[to].Add(int64(i))
			return keepblox.Transact(ctx, parties, func() error {
				payer.Data().Coins -= int64(i)
				payee.Data().Coins += int64(i)
				if len(parties) == 3 {
					fees.Data().Coins++
				}
				return nil
			}, keepblox.WithID(fmt.Sprint(i)))
		})
		for i, p := range online {
			s.must(p.Release(ctx))
			same(s, p.Data().Coins, want[i].Load())
			same(s, games[0].load(keys[i]).Data(), Player{Coins: want[i].Load(), Big: steps[i].Load(), Notes: padding})
		}
		same(s, games[0].load("offline").Data().Coins, want[3].Load())
		fees, err := listings[0].Read(ctx, "fees")
		s.must(err)
		same(s, fees.Coins, 24)
	})
}
