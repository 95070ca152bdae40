package concurrent

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/memory"
	"github.com/keepblox-go/keepblox/wire"
)

func TestADocumentGrantsAReceiptOnceThoughItsMailStillWaits(t *testing.T) {
	backend, receipt := memory.New(), keepblox.AsReceipt("r")
	webhook := banks(t, serve(t, backend, quiet()), keepblox.SharedOptions[purse]{})
	game := banks(t, serve(t, backend, quiet()), keepblox.SharedOptions[purse]{OnMessage: receive})
	must(t, webhook.Send(t.Context(), "guild", gift{1}, receipt))
	must(t, game.Update(t.Context(), "guild", earn, receipt))
	if d, err := game.Read(t.Context(), "guild"); err != nil || d.Coins != 1 {
		t.Fatalf("the receipt was granted %d times (%v)", d.Coins, err)
	}
}

var ana = services.Key{Store: "Players", Name: "ana"}

// regular returns a back end on which ana has bought much already.
func regular(t *testing.T, listed int, archived int64) *services.Backend {
	t.Helper()
	backend, receipts := memory.New(), wire.IDs{Archived: archived}
	for i := range listed {
		receipts = receipts.With("old" + strconv.Itoa(i))
	}
	record := wire.Record{}.Created([]byte(`{"Coins":0}`), 0, 1).WithReceipts(receipts)
	record.Meta.Count = 1
	_, err := backend.Data.Put(t.Context(), services.Write{Key: ana, Value: record.Encode()})
	must(t, err)
	return backend
}

// slowArchive makes the archive slower than the profiles.
type slowArchive struct{ services.DataStore }

func (d slowArchive) Put(ctx context.Context, w services.Write) (services.Version, error) {
	if strings.HasSuffix(w.Key.Store, names.ArchiveSuffix) {
		time.Sleep(50 * time.Millisecond)
	}
	return d.DataStore.Put(ctx, w)
}

func TestShortSessionsKeepTheReceiptListBounded(t *testing.T) {
	backend := regular(t, 250, 0)
	backend.Data = slowArchive{backend.Data}
	s := players(t, serve(t, backend, quiet()), options{})
	for i := range 20 {
		p := load(t, s, "ana")
		must(t, p.Purchase(t.Context(), strconv.Itoa(i), earn))
		must(t, p.Release(t.Context()))
	}
	entry, err := backend.Data.Get(t.Context(), ana)
	must(t, err)
	record, err := wire.Parse(entry.Value)
	must(t, err)
	if n := len(record.Meta.Own.Receipts); n > 256 {
		t.Fatalf("the record lists %d of 270 receipts", n)
	}
}

func TestLoadHandlesAMailedReceiptOfAPlayerWithAnArchive(t *testing.T) {
	s := players(t, serve(t, regular(t, 100, 28), patient()), options{OnMessage: receive})
	must(t, s.Send(t.Context(), "ana", gift{1}, keepblox.AsReceipt("new")))
	must(t, s.Send(t.Context(), "ana", gift{1}))
	if d := load(t, s, "ana").Data(); d.Coins != 2 {
		t.Fatalf("Load returned with %d of 2 messages handled", d.Coins)
	}
}

func TestAWatchHearsAnUpdateThatFollowsItAtOnce(t *testing.T) {
	s := banks(t, serve(t, memory.New(), patient()), keepblox.SharedOptions[purse]{})
	for i := range 200 {
		key := strconv.Itoa(i)
		heard, hear := context.WithCancel(t.Context())
		stop, err := s.Watch(key, func(d purse) {
			if d.Coins == 1 {
				hear()
			}
		})
		must(t, err)
		must(t, s.Update(t.Context(), key, earn))
		await(t, "the watcher of document "+key, heard.Done())
		stop()
	}
}

// overtaken holds the write of a score of 1 until it is told to go on.
type overtaken struct {
	services.OrderedStore
	hold func()
}

func (o overtaken) SetScore(ctx context.Context, key services.Key, value int64) error {
	if value == 1 {
		o.hold()
	}
	return o.OrderedStore.SetScore(ctx, key, value)
}

func TestTheBoardEndsOnTheLastOfTwoEdits(t *testing.T) {
	backend, held := memory.New(), make(chan struct{})
	second, secondDone := context.WithTimeout(t.Context(), time.Second) // in case the second waits for the first
	defer secondDone()
	backend.Ordered = overtaken{backend.Ordered, sync.OnceFunc(func() { close(held); <-second.Done() })}
	s := players(t, serve(t, backend, quiet()), options{Leaderboards: []keepblox.Leaderboard[purse]{
		{Name: "coins", Score: func(d *purse, _ int64) (int64, bool) { return d.Coins, true }},
	}})
	first := start(func() error { return s.Edit(t.Context(), "ana", earn, keepblox.Create()) })
	await(t, "the first score", held)
	must(t, s.Edit(t.Context(), "ana", earn))
	secondDone()
	must(t, <-first)
	if top, err := s.Top(t.Context(), "coins", 1); err != nil || len(top) != 1 || top[0].Value != 2 {
		t.Fatalf("the board has %v (%v), want a score of 2", top, err)
	}
}

func TestAScoreThatKeepsMovingHoldsUpNoRelease(t *testing.T) {
	var clock atomic.Int64
	o := quiet()
	o.Config.ShutdownDeadline = time.Second
	p := load(t, players(t, serve(t, memory.New(), o), options{Leaderboards: []keepblox.Leaderboard[purse]{
		{Name: "decaying", Score: func(d *purse, _ int64) (int64, bool) { return d.Coins - clock.Add(1), true }},
	}}), "ana")
	must(t, p.Update(earn))
	must(t, await(t, "Release", start(func() error { return p.Release(t.Context()) })))
}
