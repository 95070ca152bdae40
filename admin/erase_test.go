package admin_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

func (s *site) filesHolding(marker string) (names []string) {
	check(s.t, filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		// Closing the other files would drop this process's locks on them.
		if err == nil && (entry.Name() == "game.db" || entry.Name() == "game.db-wal") &&
			bytes.Contains(must(os.ReadFile(path)), []byte(marker)) {
			names = append(names, entry.Name())
		}
		return err
	}))
	return names
}

func TestEraseRemovesWhatTheExportShowsFromTheFiles(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	const key = "key-SECRET"
	s.plant(`{"key":"` + key + `","value":{"Data":{"Note":"old-SECRET"},` +
		`"MetaData":{"SessionLoadCount":1,"KeepBlox":{"archived":1}},"GlobalUpdates":[0,[]]},` +
		`"archive":{"receipts":["archived-SECRET"]}}`)
	s.plant(line("bob", record(`{"Note":"bystander"}`, 1)))
	s.put(store+names.QuarantineSuffix, key, string(wire.Quarantined([]byte(`"quarantined-SECRET"`), "why", "A", 1)))
	parties := []wire.Address{{Store: "Guilds", Key: "g"}, {Store: store, Key: key}}
	s.put("Guilds"+names.TradesSuffix, "t1", string(wire.Trade{State: wire.TradeDone, Parties: parties}.Encode()))
	s.put("Guilds"+names.TradesSuffix, "t2", string(wire.Trade{State: wire.TradeOpen, Parties: parties}.Encode()))
	must(s.backend.Beats.Beat(ctx, services.Beat{
		Server: "earlier", Seq: 1, Interval: time.Millisecond, TTL: time.Hour,
		Put: []services.Snapshot{
			{Key: services.Key{Store: store, Name: key}, Body: []byte(`{"d":"snapshot-SECRET"}`)},
		},
	}))
	check(t, s.Send(ctx, store, key, []byte(`{"Unknown":"mail-SECRET"}`), admin.SendOptions{ID: "id-SECRET"}))
	check(t, s.backend.Ordered.SetScore(ctx, services.Key{Store: store + "__weekly_7", Name: key}, 4))
	o := boarded()
	o.Config.Heartbeat = 50 * time.Millisecond
	p := must(game(s, o).Load(ctx, key))
	check(t, p.Purchase(ctx, "receipt-SECRET", func(*player) error { return nil }))
	must(s.Edit(ctx, store, key, []byte(`[{"op":"replace","path":"/Note","value":"new-SECRET"}]`), admin.EditOptions{}))

	var export bytes.Buffer
	check(t, s.ExportPlayer(ctx, store, key, &export))
	check(t, json.Unmarshal(export.Bytes(), new(map[string]jsontext.Value)))
	for _, part := range []string{
		"old-", "new-", "archived-", "quarantined-", "snapshot-", "mail-", "receipt-",
		"weekly_7", `"t1"`, `"action":"edit"`,
	} {
		if !strings.Contains(export.String(), part) {
			t.Errorf("the export lacks %s", part)
		}
	}
	if len(s.filesHolding("SECRET")) == 0 {
		t.Fatal("the search finds nothing before the erase")
	}
	erased := must(s.Erase(ctx, store, key))
	equal(t, "record, archived ids and trades", fmt.Sprint(erased.Record, erased.Archived, erased.Trades), "true 1 2")
	wantError(t, p.Err(), keepblox.ErrEnded)
	wantError(t, s.ExportPlayer(ctx, store, key, &export), keepblox.ErrNotFound)
	_, err := s.Restore(ctx, store, key, "1")
	wantError(t, err, admin.ErrNoVersion)
	equal(t, "files with the player's bytes", s.filesHolding("SECRET"), nil)
	equal(t, "files with the key as a notice would spell it",
		s.filesHolding(base64.StdEncoding.EncodeToString([]byte(key))), nil)
	equal(t, "a second erase", must(s.Erase(ctx, store, key)), admin.Erased{})
	sameJSON(t, "the bystander", must(s.Get(ctx, store, "bob")).Data, `{"Note":"bystander"}`)
	sameJSON(t, "the other party's trade", s.raw("Guilds"+names.TradesSuffix, "t1").Value,
		`{"state":"done","parties":[{"store":"Guilds","key":"g"}]}`)

	equal(t, "files with its archive's prefix", s.filesHolding(names.ArchivePrefix(key)), nil)
	equal(t, "events that the key leads to", must(s.Audit(ctx, admin.AuditQuery{Store: store, Key: key})).Items, nil)
	var log []string
	for _, e := range must(s.Audit(ctx, admin.AuditQuery{Store: store})).Items[:5] {
		log = append(log, fmt.Sprint(e.Operator, " ", e.Action, " ", e.Outcome, e.Key))
	}
	equal(t, "the audit log", log,
		[]string{"ada erase done", "ada restore failed", "ada erase done", "ada edit done", "ada send done"})
}

func TestEraseDeliversWhatThePlayerPaidForAndSparesOtherStores(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	s.plant(line("ann", `{"Data":{},"MetaData":{"SessionLoadCount":1,`+
		`"KeepBlox":{"outbox":[{"id":"p","to":{"store":"Players","key":"bob"},"body":{"Coins":8}}]}},`+
		`"GlobalUpdates":[0,[]]}`))
	s.put(store+"__test", "ann", record(`{}`, 1))
	check(t, s.backend.Ordered.SetScore(ctx, services.Key{Store: store + "__test__rich", Name: "ann"}, 4))
	equal(t, "erased", must(s.Erase(ctx, store, "ann")), admin.Erased{Record: true})
	equal(t, "bob's coins", must(game(s, gameOptions()).Load(ctx, "bob")).Data().Coins, 8)
}

func TestAnErasedKeyCannotBeGuessedFromTheAuditLog(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(store+"\x00user_42")))[:16]
	for range 2 {
		check(t, s.Send(ctx, store, "user_42", []byte(`{}`), admin.SendOptions{}))
		equal(t, "the newest event's key", must(s.Audit(ctx, admin.AuditQuery{})).Items[0].Key, "user_42")
		must(s.Erase(ctx, store, "user_42"))
		equal(t, "files with a hash of the key", s.filesHolding(hash), nil)
	}
	events := must(s.Audit(ctx, admin.AuditQuery{})).Items
	if len(events) != 4 || events[0].Player != events[1].Player || events[1].Player == events[2].Player {
		t.Errorf("each of the key's two lives needs a pseudonym of its own: %+v", events)
	}
}
