package backends

import (
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"
	"testing"

	"github.com/keepblox-go/keepblox"
)

func TestMailArrivesOnceOfflineAndOnline(t *testing.T) {
	everywhere(t, func(s *site) {
		games := []*game{s.start(), s.start()}
		send := func(wave string) {
			s.together(20, func(i int) error { // each id from both servers
				return games[i%2].Send(ctx, "ana", gift{1}, keepblox.WithID(fmt.Sprint(wave, i/2)))
			})
		}
		send("before her first game")
		same(s, games[0].load("ana").Data().Coins, 10)
		send("while she plays")
		games[1].holds("ana", 20)
		send("while she plays")
		same(s, games[1].load("ana").Data().Coins, 20)
	})
}

func TestReceiptIsGrantedOnceHoweverLateAndWherever(t *testing.T) {
	everywhere(t, func(s *site) {
		const receipts = 250 // more than a record keeps
		a, b := s.start(), s.start()
		for _, g := range []*game{a, b} {
			p := g.load("ana")
			for wave := range receipts / 25 {
				s.together(25, func(i int) error { return p.Purchase(ctx, fmt.Sprint(wave, "-", i), earn(1)) })
			}
			same(s, p.Data().Coins, receipts)
		}
		s.must(a.Send(ctx, "ana", gift{1}, keepblox.AsReceipt("0-0")))
		same(s, a.load("ana").Data().Coins, receipts)
	})
}

func TestCrossingTradesAreWholeOrNothing(t *testing.T) {
	everywhere(t, func(s *site) {
		a, b := s.start(), s.start()
		traders := []*profile{a.load("0"), a.load("1"), a.load("2")}
		errNoDeal := errors.New("no deal")
		var want [3]atomic.Int64
		s.together(24, func(i int) error {
			from, to, price := i%3, (i+1+i/3%2)%3, int64(i)
			err := keepblox.Trade(ctx, traders[from], traders[to], func(from, to *Player) error {
				from.Coins, to.Coins = from.Coins-price, to.Coins+price
				if i%4 == 0 {
					return errNoDeal
				}
				return nil
			})
			if i%4 == 0 && errors.Is(err, errNoDeal) {
				return nil
			}
			want[from].Add(-price)
			want[to].Add(price)
			return err
		})
		for i := range traders {
			same(s, b.load(fmt.Sprint(i), keepblox.Steal()).Data().Coins, want[i].Load())
		}
	})
}

func pay(to keepblox.Destination, coins int64, keys ...string) func(*Player, keepblox.Outbox) error {
	return func(d *Player, out keepblox.Outbox) error {
		for _, key := range keys {
			d.Coins -= coins
			out.Send(to, key, gift{coins})
		}
		return nil
	}
}

func TestTransferArrivesOnceThoughItsSenderMoves(t *testing.T) {
	everywhere(t, func(s *site) {
		a, b := s.start(), s.start()
		b.load("online")
		for _, g := range []*game{a, b} {
			s.must(g.load("ana").Transfer(ctx, pay(g, 5, "online", "offline"), keepblox.WithID("prize")))
		}
		a.load("offline")
		for key, coins := range map[string]int64{"ana": -10, "online": 5, "offline": 5} {
			a.holds(key, coins)
		}
		s.must(errors.Join(a.srv.Shutdown(ctx), b.srv.Shutdown(ctx)))
		c := s.start()
		same(s, c.load("online").Data().Coins+c.load("offline").Data().Coins, 10)
	})
}

func TestSharedDocumentLosesNoUpdateDepositOrWithdrawal(t *testing.T) {
	everywhere(t, func(s *site) {
		games := []*game{s.start(), s.start()}
		banks := make([]*keepblox.Shared[Player], len(games))
		s.together(len(games), func(i int) (err error) {
			banks[i], err = keepblox.NewShared(games[i].srv, "Banks", keepblox.SharedOptions[Player]{
				OnMessage: receive,
			})
			return err
		})
		var watched atomic.Int64
		stop, err := banks[1].Watch("guild", func(d Player) { watched.Store(d.Coins) })
		s.must(err)
		defer stop()

		s.together(20, func(i int) error { return banks[i%2].Update(ctx, "guild", earn(1)) })
		s.must(games[0].load("ana").Transfer(ctx, pay(banks[0], 100, "guild")))
		s.must(banks[1].Transfer(ctx, "guild", pay(games[1], 7, "ana")))
		games[1].holds("ana", -93)
		s.eventually("the deposit is in the bank", func() bool {
			d, err := banks[1].Read(ctx, "guild")
			s.must(err)
			return d.Coins == 113
		})
		s.eventually("the watcher sees another server's change", func() bool {
			s.must(banks[0].Update(ctx, "guild", earn(1000))) // a notice may be lost
			return watched.Load() > 1000
		})
	})
}

func TestLeaderboardFollowsPlayersOnEveryServer(t *testing.T) {
	everywhere(t, func(s *site) {
		o := options{Leaderboards: []keepblox.Leaderboard[Player]{{
			Name: "rich", Score: func(d *Player, _ int64) (int64, bool) { return d.Coins, d.Coins != 0 },
		}}}
		games := []*game{s.start(o), s.start(o)}
		want := []keepblox.Score{{Key: "ana", Value: 1<<53 + 1}, {Key: "bob", Value: 1 << 53}, {Key: "cy", Value: -1}}
		for i, score := range append(want, keepblox.Score{Key: "unranked"}) {
			p := games[i%2].load(score.Key)
			s.must(errors.Join(p.Update(earn(score.Value)), p.Release(ctx)))
		}
		s.eventually("the board has them in order", func() bool {
			top, err := games[0].Top(ctx, "rich", 10)
			s.must(err)
			return reflect.DeepEqual(top, want)
		})
		_, next, err := games[1].Rank(ctx, "rich", keepblox.RankQuery{Limit: 2})
		s.must(err)
		rest, _, err := games[1].Rank(ctx, "rich", keepblox.RankQuery{Limit: 2, After: next})
		s.must(err)
		same(s, rest, want[2:])
	})
}
