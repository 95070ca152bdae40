package economy

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

type leaderboard = keepblox.Leaderboard[bag]

var richest = leaderboard{Name: "rich", Score: func(d *bag, _ int64) (int64, bool) { return d.Coins, d.Coins > 0 }}

func (g *game) rank(boards ...leaderboard) { g.tune = func(o *options) { o.Leaderboards = boards } }

// board is what an ordered store holds now, highest first.
func (g *game) board(name string) string {
	ranking := services.Ranking{Board: players + "__" + name, Limit: 100}
	page, err := g.Direct().Ordered.Rank(context.Background(), ranking)
	g.ok(err)
	return fmt.Sprint(page.Scores)
}

func (n *node) earn(p *profile, coins int64) { n.change(p, func(d *bag) { d.Coins = coins }) }

func (n *node) page(board string, q keepblox.RankQuery) (scores []keepblox.Score, next string, err error) {
	err = n.Do(func(ctx context.Context) (err error) { scores, next, err = n.players.Rank(ctx, board, q); return err })
	return scores, next, err
}

func TestTheScoreAtReleaseIsOnTheBoardWhenReleaseReturns(t *testing.T) {
	play(t, func(g *game) {
		g.rank(richest)
		a := g.start("A")
		ada := a.load("ada")
		a.earn(ada, 5)
		a.must(ada.Save)
		a.earn(ada, math.MaxInt64)
		a.must(ada.Release)
		equal(g, "the board", g.board("rich"), "[{ada 9223372036854775807}]")

		ada = a.load("ada")
		a.earn(ada, 0)
		a.must(ada.Release)
		equal(g, "the board without an earlier session's score", g.board("rich"), "[]")
	})
}

func TestAPlayingProfilesScoreFollowsOncePerInterval(t *testing.T) {
	play(t, func(g *game) {
		g.rank(richest)
		a := g.start("A")
		ada := a.load("ada")
		for coins := range int64(45) {
			a.earn(ada, coins+1)
			g.Run(g.beat)
		}
		g.Run(17 * g.beat)
		equal(g, "the board", g.board("rich"), "[{ada 45}]")
		writes := a.Usage().Ordered
		if writes < 3 || writes > 5 {
			g.t.Errorf("%d score writes in three intervals", writes)
		}
		a.change(ada, func(d *bag) { d.Note = "the same score" })
		a.must(ada.Release)
		equal(g, "score writes", a.Usage().Ordered, writes)
	})
}

func TestTheScoreAtReleaseOutlastsAnOutageAndNeverReplacesANewerOne(t *testing.T) {
	play(t, func(g *game) {
		g.rank(richest)
		a, b := g.start("A"), g.start("B")
		outage := g.Inject(sim.Fault{Server: "A", Op: sim.OrderedStore})
		for _, key := range []string{"ada", "bo"} {
			p := a.load(key)
			a.earn(p, 5)
			a.must(p.Release)
		}
		bo := b.load("bo")
		b.earn(bo, 9)
		b.must(bo.Release)
		g.Run(20 * g.beat)
		outage.Clear()
		g.Run(10 * g.beat)
		equal(g, "the board", g.board("rich"), "[{bo 9} {ada 5}]")
	})
}

func TestTheScoreAtReleaseSurvivesAFailureOrALostAnswerAtAnyCall(t *testing.T) {
	t.Parallel()
	eachWorld(t, anyModel, func(t *testing.T, o sim.Options) {
		sim.Sweep(t, o, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
			g := gameIn(t, w)
			g.rank(richest)
			a := g.start("A")
			ada := a.load("ada")
			rule := arm(sim.Fault{Op: sim.OrderedStore | sim.DataStore, Delay: 3 * g.beat})
			a.earn(ada, 5)
			a.must(ada.Save)
			a.earn(ada, 9)
			a.must(ada.Release)
			rule.Clear()
			g.Settle()
			g.until("the score was written", func() bool { return g.board("rich") == "[{ada 9}]" })
		}, sim.Fail, sim.LoseAnswer, sim.LandLate, sim.Hang)
	})
}

func TestShutdownWritesTheLastScores(t *testing.T) {
	play(t, func(g *game) {
		g.rank(richest)
		a := g.start("A")
		a.earn(a.load("ada"), 5)
		g.Inject(sim.Fault{Op: sim.SetScore, Times: 2})
		a.must(a.KeepBlox().Shutdown)
		equal(g, "the board", g.board("rich"), "[{ada 5}]")
	})
}

func TestEveryKindOfChangeReachesTheBoard(t *testing.T) {
	play(t, func(g *game) {
		g.rank(richest)
		a := g.start("A")
		ada, bo := a.load("ada"), a.load("bo")
		a.load("cy")
		a.must(func(ctx context.Context) error {
			return a.players.Edit(ctx, "dee", gift{Coins: 1}.apply, keepblox.Create())
		})
		a.must(func(ctx context.Context) error { return a.players.Send(ctx, "cy", gift{Coins: 2}) })
		a.must(func(ctx context.Context) error {
			return keepblox.Trade(ctx, ada, bo, func(a, b *bag) error { a.Coins, b.Coins = 4, 3; return nil })
		})
		g.Run(17 * g.beat)
		equal(g, "the board", g.board("rich"), "[{ada 4} {bo 3} {cy 2} {dee 1}]")
	})
}

func TestALostSessionsScoreDoesNotOutliveItsData(t *testing.T) {
	play(t, func(g *game) {
		g.rank(richest)
		a := g.start("A")
		g.tune = func(*options) {}
		b := g.start("B")
		stale := a.load("ada")
		cut := a.Partition(sim.Messaging | sim.BeatStore)
		b.load("ada", keepblox.Steal())
		a.earn(stale, 99)
		g.unknown(a.Do(stale.Release))
		cut.Clear()
		g.Run(5 * g.beat)
		equal(g, "the board", g.board("rich"), "[]")
	})
}

func TestAVisitWithoutAChangePutsAPlayerOnTheBoard(t *testing.T) {
	play(t, func(g *game) {
		before := g.start("Before")
		ada := before.load("ada")
		before.earn(ada, 5)
		before.must(ada.Release)
		g.rank(richest)
		a := g.start("A")
		a.must(a.load("ada").Release)
		equal(g, "the board", g.board("rich"), "[{ada 5}]")
	})
}

func TestANewPeriodStartsAnEmptyBoardAndGetsTheSameScoreAgain(t *testing.T) {
	play(t, func(g *game) {
		clock := g.Start("Clock").Runtime()
		weekly := richest
		weekly.Name, weekly.Period, weekly.Origin = "week", time.Minute, clock.Now().Add(-7*time.Minute)
		told := leaderboard{Name: "told", Period: time.Minute, Origin: clock.Now().Add(time.Minute),
			Score: func(_ *bag, period int64) (int64, bool) { return period, true }}
		g.rank(weekly, told)
		a := g.start("A")
		ada, bo := a.load("ada"), a.load("bo")
		a.earn(ada, 5)
		a.earn(bo, 3)
		a.must(ada.Save)
		a.must(bo.Release)
		g.Run(time.Minute)
		a.must(ada.Release)
		period, err := a.players.Period("week")
		g.ok(err)
		equal(g, "the period", period, 8)
		now, _, err := a.page("week", keepblox.RankQuery{})
		g.ok(err)
		equal(g, "this period", fmt.Sprint(now), "[{ada 5}]")
		last, _, err := a.page("week", keepblox.RankQuery{Period: new(period - 1)})
		g.ok(err)
		equal(g, "the period before", fmt.Sprint(last), "[{ada 5} {bo 3}]")
		equal(g, "the period before the origin", g.board("told_-1"), "[{bo -1} {ada -1}]")
	})
}

func TestPagesAndTopCoverABoardInOrder(t *testing.T) {
	play(t, func(g *game) {
		g.rank(richest)
		var want []keepblox.Score
		for i := range int64(250) {
			score := keepblox.Score{Key: fmt.Sprint("p", i), Value: 1000 - i}
			key := services.Key{Store: players + "__rich", Name: score.Key}
			g.ok(g.Direct().Ordered.SetScore(context.Background(), key, score.Value))
			want = append(want, score)
		}
		a := g.start("A")
		first, _, err := a.page("rich", keepblox.RankQuery{})
		g.ok(err)
		equal(g, "the default page", fmt.Sprint(first), fmt.Sprint(want[:10]))
		for _, n := range []int{1, 130, 10_000} {
			var top []keepblox.Score
			a.must(func(ctx context.Context) (err error) { top, err = a.players.Top(ctx, "rich", n); return err })
			equal(g, "the top", fmt.Sprint(top), fmt.Sprint(want[:min(n, len(want))]))
		}
		var rising []keepblox.Score
		for q := (keepblox.RankQuery{Limit: 100, Ascending: true}); q.After != "" || rising == nil; {
			var page []keepblox.Score
			page, q.After, err = a.page("rich", q)
			g.ok(err)
			rising = append(rising, page...)
		}
		slices.Reverse(rising)
		equal(g, "ascending pages, reversed", fmt.Sprint(rising), fmt.Sprint(want))
	})
}

func TestWithoutListingBudgetARankingIsTheLastAnswerOrAnError(t *testing.T) {
	playWhere(t, isRoblox, func(g *game) {
		g.rank(richest)
		a := g.start("A")
		set := func(value int64) {
			key := services.Key{Store: players + "__rich", Name: "ada"}
			g.ok(g.Direct().Ordered.SetScore(context.Background(), key, value))
		}
		shows := func(want string) {
			g.t.Helper()
			scores, _, err := a.page("rich", keepblox.RankQuery{})
			g.ok(err)
			equal(g, "the page", fmt.Sprint(scores), want)
		}
		set(1)
		shows("[{ada 1}]")
		set(2)
		shows("[{ada 1}]")
		g.Run(time.Minute)
		shows("[{ada 2}]")
		set(3)
		g.Run(time.Minute)
		for a.Backend().Budget.Available(services.OrderedList) > 0 {
			for range a.Backend().Budget.Available(services.OrderedList) {
				a.Go(func(ctx context.Context) error {
					_, err := a.Backend().Ordered.Rank(ctx, services.Ranking{Board: "other", Limit: 1})
					return err
				})
			}
			g.Run(time.Millisecond)
		}
		calls := a.Usage().Ordered
		shows("[{ada 2}]")
		_, _, err := a.page("rich", keepblox.RankQuery{Limit: 5})
		g.refused(err, keepblox.ErrBusy)
		equal(g, "calls", a.Usage().Ordered, calls)
	})
}

func TestAScoreFunctionThatPanicsCostsNoSaveAndNoOtherBoard(t *testing.T) {
	play(t, func(g *game) {
		g.rank(leaderboard{Name: "broken", Score: func(*bag, int64) (int64, bool) { panic("boom") }}, richest)
		a := g.start("A")
		ada := a.load("ada")
		a.earn(ada, 5)
		a.must(ada.Release)
		g.Run(g.soon)
		equal(g, "the board", g.board("rich"), "[{ada 5}]")
		equal(g, "it is reported", a.reports("leaderboard") > 0, true)
	})
}

func TestBadLeaderboardsAndQueriesAreRefused(t *testing.T) {
	play(t, func(g *game) {
		g.rank(richest)
		a, score := g.start("A"), richest.Score
		for _, boards := range [][]leaderboard{
			{{Score: score}}, {{Name: strings.Repeat("n", 17), Score: score}}, {{Name: "n"}}, {richest, richest},
			{{Name: "n", Score: score, Period: time.Millisecond}}, {{Name: "n", Score: score, Interval: -1}},
		} {
			_, err := keepblox.NewStore(a.KeepBlox(), "Other", options{Leaderboards: boards})
			g.refused(err, keepblox.ErrInvalid)
		}
		for _, q := range []keepblox.RankQuery{{Limit: -1}, {Limit: 101}, {Period: new(int64(0))}} {
			_, _, err := a.page("rich", q)
			g.refused(err, keepblox.ErrInvalid)
		}
		for n, board := range map[int]string{0: "rich", 10_001: "rich", 1: "unknown"} {
			g.refused(a.Do(func(ctx context.Context) error {
				_, err := a.players.Top(ctx, board, n)
				return err
			}), keepblox.ErrInvalid)
		}
		_, err := a.players.Period("unknown")
		g.refused(err, keepblox.ErrInvalid)
		equal(g, "calls", a.Usage().Ordered, 0)
		bad := a.Go(func(ctx context.Context) error {
			_, _, err := a.players.Rank(ctx, "rich", keepblox.RankQuery{After: "no cursor"})
			return err
		})
		if err := bad.Wait(); err == nil || bad.Took() > g.soon {
			g.t.Errorf("a bad cursor gave %v after %v", err, bad.Took())
		}
	})
}

func TestARescueBringsTheScoreUpToDate(t *testing.T) {
	play(t, func(g *game) {
		g.rank(richest)
		a, b := g.start("A"), g.start("B")
		ada := a.load("ada")
		for coins := range int64(3) {
			a.earn(ada, coins+1)
			g.Run(2 * g.beat)
		}
		equal(g, "the board before the crash", g.board("rich"), "[]")
		a.Crash()
		g.until("the board had the last score", func() bool { return g.board("rich") == "[{ada 3}]" })
		b.must(func(ctx context.Context) error {
			value, ranked, err := b.players.Score(ctx, "rich", "ada")
			_, stranger, err2 := b.players.Score(ctx, "rich", "bo")
			equal(g, "the scores", fmt.Sprint(value, ranked, stranger), "3 true false")
			return errors.Join(err, err2)
		})
	})
}

func TestAPlayerWhoChangesNothingIsRankedOnJoining(t *testing.T) {
	play(t, func(g *game) {
		g.rank(richest)
		g.Plant(players, "ada", record(`{"Coins":5}`))
		g.start("A").load("ada")
		g.Run(g.soon)
		equal(g, "the board", g.board("rich"), "[{ada 5}]")
	})
}

func TestARescueWhoseAnswerIsLostStillRanks(t *testing.T) {
	play(t, func(g *game) {
		g.rank(richest)
		a, _ := g.start("A"), g.start("B")
		a.earn(a.load("ada"), 3)
		g.Run(2 * g.beat)
		lost := g.Inject(sim.Fault{Op: sim.Put, Cause: "rescue", Times: 1, Effect: sim.LoseAnswer})
		a.Crash()
		g.Run(5 * time.Minute)
		equal(g, "lost answers", lost.Fired(), 1)
		equal(g, "the stored coins", g.stored(players, "ada").Coins, 3)
		equal(g, "the board", g.board("rich"), "[{ada 3}]")
	})
}

func TestAHungBoardDelaysNoRescuedTransfer(t *testing.T) {
	t.Parallel()
	eachWorld(t, anyModel, func(t *testing.T, o sim.Options) {
		took := func(hung bool) time.Duration {
			g := newGame(t, o)
			g.rank(richest)
			g.own(players, "ada", "owl")
			a, _ := g.start("A"), g.start("B")
			ada := a.load("ada")
			crash := g.Inject(sim.Fault{Op: sim.Put, Server: "A", Cause: "mail", Effect: sim.Crash})
			if hung {
				g.Inject(sim.Fault{Op: sim.OrderedStore, Server: "B", Effect: sim.Hang})
			}
			a.give(ada, "gift", players, "bo")
			g.reach(crash)
			start := g.Now()
			g.until("the gift arrived", func() bool { return strings.Contains(g.Stored(players, "bo").Raw, "owl") })
			return g.Now() - start
		}
		if healthy, hung := took(false), took(true); hung > healthy+time.Second {
			t.Fatalf("it took %v of simulated time, and %v with a healthy board", hung, healthy)
		}
	})
}

func TestAFailedLoadLeavesNoOldScore(t *testing.T) {
	play(t, func(g *game) {
		giveUp := func() {}
		g.rank(leaderboard{Name: "rich", Score: func(d *bag, _ int64) (int64, bool) { giveUp(); return d.Coins, true }})
		g.Plant(players, "ada", record(`{"Coins":5}`))
		a, b := g.start("A"), g.start("B")
		down := g.Inject(sim.Fault{Op: sim.OrderedStore, Server: "A"})
		err := a.Do(func(ctx context.Context) (err error) {
			ctx, giveUp = context.WithCancel(ctx) // the client leaves just after the claim
			_, err = a.players.Load(ctx, "ada")
			return err
		})
		equal(g, "the load failed", err != nil, true)
		ada := b.load("ada")
		b.earn(ada, 900)
		b.must(ada.Release)
		down.Clear()
		g.Run(10 * time.Minute)
		equal(g, "the board", g.board("rich"), "[{ada 900}]")
	})
}

func TestAScoreThatCannotBeReadIsNeverTakenForNoScore(t *testing.T) {
	play(t, func(g *game) {
		g.rank(richest)
		a := g.start("A")
		ada := a.load("ada")
		a.earn(ada, 5)
		a.must(ada.Release)
		var value int64
		score := func(ctx context.Context) (err error) {
			value, _, err = a.players.Score(ctx, "rich", "ada")
			return err
		}
		for _, effect := range []sim.Effect{sim.Fail, sim.Hang, sim.LoseAnswer} {
			g.Inject(sim.Fault{Op: sim.OrderedStore, Effect: effect, Times: 1})
			a.must(score)
			equal(g, "the score after one fault", value, 5)
			outage := g.Inject(sim.Fault{Op: sim.OrderedStore, Effect: effect})
			g.refused(a.Do(score), keepblox.ErrTimeout)
			outage.Clear()
		}
	})
}
