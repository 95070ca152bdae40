package postgres_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/keepblox-go/keepblox/internal/fleettest"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
)

// restartSequences leaves them as logical replication does, which copies only rows.
func restartSequences(t *testing.T, url string) {
	sql(t, url, `SELECT setval(format('keepblox.%I', sequencename), 1, false)
		FROM pg_sequences WHERE schemaname = 'keepblox'`)
}

func TestServerThatStartsAfterACutoverLeavesOthersSnapshots(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	backend := open(t, url)
	earlier, later := fleettest.NewBeater(t, backend), fleettest.NewBeater(t, backend)
	earlier.Beat()
	restartSequences(t, url)
	later.Beat()
	must(t, backend.Beats.Retire(t.Context(), later.Name, later.Seq))
	if snapshots, err := backend.Beats.Snapshots(t.Context(), earlier.Name); len(snapshots) != 1 {
		t.Errorf("the earlier server's snapshots are %v: %v", snapshots, err)
	}
}

func TestNoticesKeepTheirOrderAcrossACutover(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	backend := open(t, url)
	server := fleettest.NewBeater(t, backend)
	server.Beat()
	notify := func(body string) { must(t, backend.Beats.Notify(t.Context(), server.Name, []byte(body))) }
	notify("1")
	restartSequences(t, url)
	notify("2")
	sql(t, url, `INSERT INTO keepblox.notices OVERRIDING SYSTEM VALUE
		SELECT id, 9000000000000000000, '3' FROM keepblox.servers`) // as if the clock has stepped back since
	notify("4")
	if got := fmt.Sprintf("%s", server.Beat().Notices); got != "[1 2 3 4]" {
		t.Errorf("the notices are %s", got)
	}
}

func TestNoticesThatPickOneIDBothArrive(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	backend := open(t, url)
	server := fleettest.NewBeater(t, backend)
	server.Beat()
	sql(t, url, `INSERT INTO keepblox.notices OVERRIDING SYSTEM VALUE
		SELECT id, 9000000000000000000, '1' FROM keepblox.servers`)
	commit := unfinished(t, url, "SELECT keepblox.add_notices(ARRAY[name], '{2}', 9) FROM keepblox.servers")
	sent := make(chan error, 1)
	go func() { sent <- backend.Beats.Notify(t.Context(), server.Name, []byte("3")) }()
	eventually(t, "the notice is sent or waits", func() bool {
		const waiting = "pg_stat_activity WHERE wait_event = 'transactionid' AND datname = current_database()"
		return len(sent) > 0 || count(t, url, waiting) > 0
	})
	commit()
	must(t, <-sent)
	if got := fmt.Sprintf("%s", server.Beat().Notices); got != "[1 2 3]" {
		t.Errorf("the notices are %s", got)
	}
}

func TestServerThatHasYetToFollowACutoverIsNotTakenForDead(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	judge := open(t, url)
	owner := fleettest.NewBeater(t, judge)
	owner.Beat()
	// The other cluster had run more transactions, and nobody holds the server's lock here.
	sql(t, url, "UPDATE keepblox.servers SET lock_key = 2, locked_in = locked_in + 1000000")
	if lock := owner.SeenBy(judge).Lock; lock != services.LockUnknown {
		t.Errorf("its Lock is %d", lock)
	}
}

func TestMessageFromAnotherClusterIsNotHeardAtEveryPoll(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	backend := open(t, testservers.StartPgBouncer(t, url).URL())
	must(t, backend.Messaging.Publish(t.Context(), "topic", []byte("old")))
	sql(t, url, "UPDATE keepblox.messages SET sent_in = '4000000000'")
	heard := make(chan string, 1000)
	cancel, err := backend.Messaging.Subscribe(t.Context(), "topic", func(payload []byte) { heard <- string(payload) })
	must(t, err)
	defer cancel()
	var got []string
	for _, payload := range []string{"1", "2"} {
		must(t, backend.Messaging.Publish(t.Context(), "topic", []byte(payload)))
		for !slices.Contains(got, payload) {
			got = append(got, <-heard)
		}
	}
	if slices.Contains(got, "old") {
		t.Errorf("the subscriber heard %q", got)
	}
}
