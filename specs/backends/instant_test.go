package backends

import (
	"fmt"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/services"
)

func TestAnInstantShowsNoLaterWriteAndHoldsNoneUp(t *testing.T) {
	everywhere(t, func(s *site) {
		b, ann := s.backend, services.Key{Store: players, Name: "ann"}
		write := func(round uint64, names ...string) {
			value := fmt.Appendf(nil, `{"round":%d}`, round)
			for _, name := range names {
				key := services.Key{Store: players, Name: name}
				_, err := b.Data.Put(ctx, services.Write{Key: key, If: s.entry(players, name).Version, Value: value})
				s.must(err)
				s.must(b.Ordered.SetScore(ctx, services.Key{Store: "rich", Name: name}, int64(round)))
			}
			_, err := b.Data.Put(ctx, services.Write{
				Key: services.Key{Store: fmt.Sprint("Round", round), Name: "k"}, Value: value,
			})
			s.must(err)
			s.must(b.Ordered.SetScore(ctx, services.Key{Store: fmt.Sprint("round", round), Name: "k"}, 1))
			_, err = b.Beats.Beat(ctx, services.Beat{
				Server: "A", Seq: round, Interval: time.Hour, Put: []services.Snapshot{{Key: ann, Body: value}},
			})
			s.must(err)
		}
		write(1, "ann", "bob")
		instant, err := b.Instant(ctx)
		s.must(err)
		write(2, "ann", "cy")
		s.must(b.Data.Delete(ctx, services.Key{Store: players, Name: "bob"}, s.entry(players, "bob").Version))

		const old = `{"round":1}`
		entry, err := instant.Get(ctx, ann)
		s.must(err)
		same(s, string(entry.Value), old)
		entry, err = instant.Get(ctx, services.Key{Store: players, Name: "cy"})
		s.must(err)
		same(s, entry.Version, "")
		snapshot, err := instant.Snapshot(ctx, "A", ann)
		s.must(err)
		same(s, string(snapshot), old)
		snapshot, err = instant.Snapshot(ctx, "B", ann)
		s.must(err)
		same(s, snapshot, nil)
		stores, err := instant.Stores(ctx)
		s.must(err)
		same(s, stores, []string{players, "Round1"})
		boards, err := instant.Boards(ctx, "ro")
		s.must(err)
		same(s, boards, []string{"round1"})

		listing := services.Listing{Store: players, Limit: 1, Values: true}
		up := services.Ranking{Board: "rich", Limit: 1, Ascending: true}
		down := services.Ranking{Board: "rich", Limit: 1}
		for i, name := range []string{"ann", "bob"} {
			page, err := instant.List(ctx, listing)
			s.must(err)
			same(s, page.Items[0].Name+string(page.Items[0].Entry.Value), name+old)
			rising, err := instant.Rank(ctx, up)
			s.must(err)
			same(s, rising.Scores, []services.Score{{Name: name, Value: 1}})
			falling, err := instant.Rank(ctx, down)
			s.must(err)
			same(s, falling.Scores, []services.Score{{Name: []string{"bob", "ann"}[i], Value: 1}})
			listing.Cursor, up.Cursor, down.Cursor = page.Next, rising.Next, falling.Next
		}
		same(s, listing.Cursor+up.Cursor+down.Cursor, "")
		s.must(instant.Close())
	})
}
