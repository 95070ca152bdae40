package sqlite_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/sqlite"
)

func wantOutage(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || errors.Is(err, services.ErrRefused) || errors.Is(err, services.ErrConflict) ||
		!strings.Contains(err.Error(), cause) {
		t.Errorf("got %v; want an ordinary error that says %q", err, cause)
	}
}

func briefly(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

func TestFullDatabaseFailsOnlyWhatDoesNotFit(t *testing.T) {
	ctx, path := t.Context(), newPath(t)
	backend := open(t, path)
	check(t, sqlite.LimitPages(ctx, backend, 100))
	put := func(i, size int) error {
		_, err := backend.Data.Put(ctx, services.Write{Key: key(fmt.Sprint(i)), Value: text("x", size)})
		return err
	}
	spread(40, 40, func(_, n int) {
		if n%10 == 0 {
			wantOutage(t, put(n, 500_000), "full")
		} else if err := put(n, 10); err != nil {
			t.Error(err)
		}
	})
	check(t, sqlite.LimitPages(ctx, backend, 1_000_000))
	check(t, put(10, 500_000))
	if page := must(backend.Data.List(ctx, services.Listing{Store: "Players"})); len(page.Items) != 37 {
		t.Errorf("%d keys are stored; want 37", len(page.Items))
	}
}

func TestLockedDatabaseDelaysOnlyWrites(t *testing.T) { synctest.Test(t, lockedDatabase) }

func lockedDatabase(t *testing.T) {
	path := newPath(t)
	backend, closing := open(t, path), open(t, path)
	blocker := plain(t, path, "BEGIN IMMEDIATE")
	w := services.Write{Key: key("k"), Value: []byte("1")}
	_, put := backend.Data.Put(briefly(t), services.Write{Key: key("late"), Value: []byte("1")})
	_, beat := backend.Beats.Beat(briefly(t), services.Beat{Server: "s", Seq: 1})
	if !errors.Is(put, context.DeadlineExceeded) || !errors.Is(beat, context.DeadlineExceeded) {
		t.Errorf("got %v and %v", put, beat)
	}
	must(open(t, path).Data.Get(t.Context(), w.Key))

	var waiting sync.WaitGroup
	waiting.Go(func() {
		_, err := closing.Data.Put(t.Context(), w)
		wantOutage(t, err, "closed")
	})
	<-briefly(t).Done()
	check(t, closing.Close())
	waiting.Wait()

	_, err := backend.Data.Put(t.Context(), w)
	wantOutage(t, err, "locked by another process")
	must(blocker.Exec("ROLLBACK"))
	must(backend.Data.Put(t.Context(), w))
}

func TestBusyProcessDoesNotStarveAnother(t *testing.T) {
	path := newPath(t)
	backend, owner := open(t, path), startChild(t, path)
	once := handOver(t, backend, owner)
	owner.do(t, "hammer 200")
	for seq := range uint64(10) {
		once()
		beat(t, backend, "s", seq+1)
	}
	if entry := must(backend.Data.Get(t.Context(), key("hammer0"))); entry.Version == "" {
		t.Error("the busy process saved nothing")
	}
}

func TestLogStaysShortUnderWritersAndReaders(t *testing.T) {
	const callers, saves, size = 4, 600, 100_000
	ctx, path := t.Context(), newPath(t)
	clients := []*services.Backend{open(t, path), open(t, path)}
	var stop atomic.Bool
	var readers sync.WaitGroup
	for _, client := range clients {
		readers.Go(func() {
			for !stop.Load() {
				must(client.Data.Get(ctx, key("0")))
				time.Sleep(time.Millisecond)
			}
		})
	}
	values := [][]byte{text("a", size), text("b", size)}
	var versions [callers]services.Version
	var rounds [callers]int
	var longest [callers]int64
	spread(callers, saves, func(i, _ int) {
		i %= callers
		rounds[i]++
		versions[i] = must(clients[i%2].Data.Put(ctx, services.Write{
			Key:   key(fmt.Sprint(i)),
			If:    versions[i],
			Value: values[rounds[i]%2],
		}))
		longest[i] = max(longest[i], must(os.Stat(path+"-wal")).Size())
	})
	stop.Store(true)
	readers.Wait()
	if slices.Max(longest[:]) > saves*size*3/4 {
		t.Errorf("the log reached %d bytes while %d were saved", slices.Max(longest[:]), saves*size)
	}
}

func TestMessagesTableStaysFlatAndALaggardIsTold(t *testing.T) {
	ctx, path := t.Context(), newPath(t)
	sender, receiver := open(t, path), open(t, path)
	var missed atomic.Bool
	stuck, resume := make(chan struct{}), make(chan struct{})
	stick := sync.OnceFunc(func() { close(stuck); <-resume })
	defer must(receiver.Messaging.Subscribe(ctx, "t", func(payload []byte) {
		stick()
		if payload == nil {
			missed.Store(true)
		}
	}))()
	check(t, sender.Messaging.Publish(ctx, "t", []byte("{}")))
	<-stuck
	spread(500, 4500, func(int, int) { must(0, sender.Messaging.Publish(ctx, "t", []byte("{}"))) })
	close(resume)
	eventually(t, "the laggard was told", missed.Load)
	db := plain(t, path)
	before := scalar[int](t, db, "SELECT count(*) FROM messages")
	check(t, sqlite.Tidy(ctx, sender, time.Now().Add(time.Hour)))
	if after := scalar[int](t, db, "SELECT count(*) FROM messages"); before != 4096 || after != 0 {
		t.Errorf("the table had %d rows, and %d an hour later", before, after)
	}
}

func TestWaitingNoticesAreBounded(t *testing.T) {
	ctx, backend := t.Context(), open(t, newPath(t))
	beat(t, backend, "s", 1)
	spread(100, 1100, func(int, int) { must(0, backend.Beats.Notify(ctx, "s", []byte("1"))) })
	if echo := must(backend.Beats.Beat(ctx, services.Beat{Server: "s", Seq: 2})); len(echo.Notices) != 1024 {
		t.Errorf("got %d notices", len(echo.Notices))
	}
}
