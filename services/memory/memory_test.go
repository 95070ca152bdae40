package memory_test

import (
	"errors"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/keepblox-go/keepblox/internal/fleettest"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/conformancetest"
	"github.com/keepblox-go/keepblox/services/memory"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestConformance(t *testing.T) {
	backend := memory.New()
	conformancetest.Run(t, backend, backend)
}

func TestHistoryFollowsWritesAndNotTheClock(t *testing.T) {
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	backend := memory.NewWithClock(func() time.Time { return now })
	w := services.Write{Key: services.Key{Store: "s", Name: "k"}, Value: []byte("1"), KeepPrevious: true}
	for range 3 {
		w.If, _ = backend.Data.Put(t.Context(), w)
		now = now.Add(-time.Hour)
	}
	if entry, _ := backend.Data.Get(t.Context(), w.Key); entry.Age != 0 {
		t.Errorf("Age is %v after the clock stepped back", entry.Age)
	}
	if got, _ := backend.History.Revisions(t.Context(), w.Key, "", 9); len(got) != 3 || got[0].Version != w.If {
		t.Errorf("revisions: %v", got)
	}
	now = now.Add(31 * 24 * time.Hour)
	if got, _ := backend.History.Revisions(t.Context(), w.Key, "", 9); len(got) != 1 {
		t.Errorf("revisions after 31 days: %v", got)
	}
}

func TestHistoryKeepsEqualDataOnce(t *testing.T) {
	backend := memory.New()
	fleettest.HistoryIsSmall(t, backend, fleettest.Storage{
		HistoryBytes: func() int { return memory.HistoryBytes(backend) },
		PassHour:     func() { memory.PassHour(backend) },
	})
}

func TestSubscriberMayCallBack(t *testing.T) {
	messaging := memory.New().Messaging
	heard := 0
	var cancel func()
	cancel, _ = messaging.Subscribe(t.Context(), "t", func(payload []byte) {
		heard++
		cancel()
		if err := messaging.Publish(t.Context(), "t", payload); err != nil {
			t.Error(err)
		}
	})
	if err := messaging.Publish(t.Context(), "t", []byte("{}")); err != nil || heard != 1 {
		t.Errorf("heard %d messages: %v", heard, err)
	}
}

func TestInputPastALimitIsRefused(t *testing.T) {
	ctx, backend := t.Context(), memory.New()
	_, limit := backend.Ordered.Rank(ctx, services.Ranking{Limit: 101})
	_, cursor := backend.Ordered.Rank(ctx, services.Ranking{Limit: 1, Cursor: "x"})
	for name, err := range map[string]error{
		"limit":   limit,
		"cursor":  cursor,
		"notice":  backend.Beats.Notify(ctx, "s", make([]byte, 1025)),
		"message": backend.Messaging.Publish(ctx, "t", make([]byte, 901)),
		"topic":   backend.Messaging.Publish(ctx, string(make([]byte, 81)), []byte("{}")),
	} {
		if !errors.Is(err, services.ErrRefused) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
