package postgres_test

import (
	"errors"
	"testing"

	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/postgres"
)

func TestVersionsRiseAfterTheClockStepsBack(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	backend := open(t, url)
	put(t, backend, key(0), "")
	sql(t, url, "UPDATE keepblox.keys SET version = 9007199254740992, written = now() + '1 day'")
	if entry, err := backend.Data.Get(t.Context(), key(0)); err != nil || entry.Age != 0 {
		t.Errorf("an entry from the future: %+v, %v", entry, err)
	}
	must(t, backend.Data.Delete(t.Context(), key(0), put(t, backend, key(0), "9007199254740992")))
	if version := put(t, backend, key(0), ""); version != "9007199254740994" {
		t.Errorf("the key came back at version %s", version)
	}
}

// aheadOfTheClock makes the key s/0, as if the clock had stepped back since.
func aheadOfTheClock(t *testing.T, url string) *services.Backend {
	backend := open(t, url)
	put(t, backend, key(0), "")
	sql(t, url, "UPDATE keepblox.keys SET version = 9007199254740992")
	return backend
}

const deleteIt = `SELECT keepblox.write('{1}', '{1}', '{}', '{1}', '{s}', '{0}', '{9007199254740992}', '{f}', '{t}', ` +
	`'{""}', '{""}', '{NULL}', '{NULL}', '{""}', '{NULL}', '{f}')`

// unfinished runs statements in a transaction that stays open.
func unfinished(t *testing.T, url, statements string) (commit func()) {
	conn := connect(t, url)
	run := func(statements string) {
		_, err := conn.Exec(t.Context(), statements)
		must(t, err)
	}
	run("BEGIN; " + statements)
	return func() { run("COMMIT") }
}

func TestKeyThatIsDeletedInABatchIsNotCreatedInIt(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	aheadOfTheClock(t, url)
	var versions []int64
	sql(t, url, `SELECT keepblox.write('{1,2}', '{1}', '{2}', '{1,1}', '{s,s}', '{0,0}', '{9007199254740992,0}',
		'{f,f}', '{t,f}', '{"",""}', '{"",""}', '{NULL,NULL}', '{NULL,NULL}', '{"",""}', '{NULL,NULL}', '{f,f}')`,
		&versions)
	if versions[0] == 0 || versions[1] != 0 || count(t, url, "keepblox.keys") != 0 {
		t.Errorf("the delete and the creation gave %v", versions)
	}
}

func TestKeyThatIsCreatedDuringItsDeleteGetsANewVersion(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	backend := aheadOfTheClock(t, url+"&default_transaction_isolation=repeatable%20read")
	commit, created := unfinished(t, url, deleteIt), make(chan services.Version)
	go func() {
		version, _ := backend.Data.Put(t.Context(), services.Write{Key: key(0)})
		created <- version
	}()
	eventually(t, "the write waits", func() bool {
		return count(t, url, "pg_stat_activity WHERE wait_event = 'transactionid' AND datname = current_database()") > 0
	})
	commit()
	if version := <-created; version != "9007199254740993" {
		t.Errorf("the key came back at version %q", version)
	}
}

func TestDeletesAndConflictsOfOtherKeysDoNotWaitForADelete(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	backend := aheadOfTheClock(t, url+"&lock_timeout=1s")
	version := put(t, backend, key(1), "")
	commit := unfinished(t, url, deleteIt)
	must(t, backend.Data.Delete(t.Context(), key(1), version))
	if err := backend.Data.Delete(t.Context(), key(1), version); !errors.Is(err, services.ErrConflict) {
		t.Error(err)
	}
	commit()
	must(t, postgres.Tidy(t.Context(), backend))
	rows, version := count(t, url, "keepblox.deleted"), put(t, backend, key(0), "")
	if rows != 1 || version != "9007199254740993" {
		t.Errorf("after tidying, %d rows are left and the key comes back at version %s", rows, version)
	}
}
