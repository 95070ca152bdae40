package admin_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/sharedfiles"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
	"github.com/keepblox-go/keepblox/wire"
)

func (s *site) raw(store, key string) services.Entry {
	return must(s.backend.Data.Get(s.t.Context(), services.Key{Store: store, Name: key}))
}

func (s *site) put(store, key, value string) {
	must(s.backend.Data.Put(s.t.Context(), services.Write{
		Key:   services.Key{Store: store, Name: key},
		Value: []byte(value),
	}))
}

// load imports a file and returns the reasons for its skips too.
func (s *site) load(file string, o admin.ImportOptions) (tally admin.Tally, skips map[string]error, err error) {
	skips = map[string]error{}
	o.Skipped = func(_, key string, why error) { skips[key] = why }
	tally, err = s.Import(s.t.Context(), store, strings.NewReader(file), o)
	return tally, skips, err
}

func TestProfileStoreRecordsSurviveImportPlayAndExport(t *testing.T) {
	folder := sharedfiles.Path(t, "roblox/profilestore-records")
	paths := must(filepath.Glob(filepath.Join(folder, "*.json")))
	equal(t, "records", len(paths), 14)
	s, originals := newSite(t), map[string][]byte{}
	type coins struct{ Coins int }
	players := game(s, keepblox.StoreOptions[coins]{})
	for _, path := range paths {
		key, value := filepath.Base(path), jsontext.Value(must(os.ReadFile(path)))
		check(t, value.Compact())
		originals[key] = value
		s.plant(line(key, string(value)))
		equal(t, key+" as stored", string(s.raw(store, key).Value), string(value))
		if strings.HasPrefix(key, "09") {
			equal(t, "the key's user ids", s.raw(store, key).UserIDs, []int64{2312310, 7654321098})
			sameJSON(t, "the key's metadata", s.raw(store, key).Attributes, `{"Region":"eu","Schema":2}`)
		}
		// Every lock is long stale by now, unless this machine's clock is wrong.
		p := must(players.Load(t.Context(), key))
		check(t, p.Mutate(func(d *coins) { d.Coins = 4242 }))
		check(t, p.Release(t.Context()))
	}
	for text := range strings.Lines(s.exported()) {
		var l struct {
			Key   string         `json:"key"`
			Value jsontext.Value `json:"value"`
		}
		check(t, json.Unmarshal([]byte(text), &l))
		before, after := must(wire.Parse(originals[l.Key])), must(wire.Parse(l.Value))
		equal(t, l.Key+" load count", after.Meta.Count, before.Meta.Count+1)
		if after.Meta.Holder != nil || after.Meta.Asker != nil || !bytes.Contains(after.Data, []byte(`"Coins":4242`)) {
			t.Errorf("%s is not released with its change: %s", l.Key, l.Value)
		}
		for _, c := range admin.Compare(originals[l.Key], l.Value) {
			switch c.Path {
			case "/Data/Coins", "/MetaData/SessionLoadCount", "/MetaData/LastUpdate", "/MetaData/KeepBlox",
				"/MetaData/ActiveSession", "/MetaData/ForceLoadSession":
			default:
				if before.Exists() || c.Before != nil {
					t.Errorf("%s: %s went from %s to %s", l.Key, c.Path, c.Before, c.After)
				}
			}
		}
		delete(originals, l.Key)
	}
	equal(t, "records missing from the export", len(originals), 0)
}

func TestWindowsFilesImportLikeCleanOnes(t *testing.T) {
	clean := line("a", record(`{"Note":"é😀"}`, 1)) + line("b", record(`{"Coins":9007199254740993}`, 2))
	windows := "\r\n" + strings.ReplaceAll(clean, "\n", "\r\n \t\r\n")
	for name, file := range map[string]string{
		"no last newline": strings.TrimSpace(clean),
		"UTF-8 mark":      "\ufeff" + windows,
		"UTF-16LE":        must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)),
		"UTF-16BE":        must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(windows)),
	} {
		s := newSite(t)
		s.plant(file)
		equal(t, name, s.exported(), clean)
	}
}

func TestABadFileNamesItsLineAndChangesNothing(t *testing.T) {
	s := newSite(t)
	var good strings.Builder
	for i := range 1001 { // more than one batch
		good.WriteString(line(fmt.Sprint("k", i), record(`{}`, 1)))
	}
	for name, c := range map[string]struct {
		line string
		err  error
		part string
	}{
		"cut short":    {`{"key":"x","value":{"Data"`, keepblox.ErrInvalid, "EOF"},
		"no key":       {`{"value":` + record(`{}`, 1) + `}`, keepblox.ErrInvalid, "no key"},
		"other member": {`{"key":"x","userIds":[1],"value":` + record(`{}`, 1) + `}`, keepblox.ErrInvalid, "userIds"},
		"not UTF-8":    {line("x", record("{\"Note\":\"\xe9\"}", 1)), keepblox.ErrInvalid, "UTF-8"},
		"bare data":    {line("x", `{"Coins":5}`), keepblox.ErrForeign, "whole record"},
		"long key":     {line(strings.Repeat("k", 256), record(`{}`, 1)), keepblox.ErrInvalid, "too long"},
		"duplicate":    {line("k7", record(`{}`, 2)), keepblox.ErrInvalid, "first on line 8"},
		"load count":   {line("x", record(`{}`, -1)), keepblox.ErrInvalid, "SessionLoadCount"},
		"deep nesting": {
			line("x", record(strings.Repeat("[", 20000)+strings.Repeat("]", 20000), 1)),
			keepblox.ErrInvalid, "each line",
		},
		"data too big": {
			line("x", record(`["`+strings.Repeat("x", wire.MaxData)+`"]`, 1)),
			keepblox.ErrTooLarge, "Data",
		},
		"line too long": {strings.Repeat("x", 32<<20+3), keepblox.ErrTooLarge, "limit"},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := s.load(good.String()+"\n"+c.line, admin.ImportOptions{})
			wantError(t, err, c.err, "line 1003:", c.part, "nothing was imported")
			equal(t, "stores", must(s.backend.Data.Stores(t.Context())), nil)
		})
	}
}

func TestImportOverwritesOnlyWhatItMay(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	const robloxHeld = `{"Data":{},"MetaData":{"SessionLoadCount":1,"LastUpdate":1750000000,` +
		`"ActiveSession":[1,"job","id"]},"GlobalUpdates":[0,[]]}`
	s.plant(
		line("free", record(`{"Coins":1}`, 50)),
		line("same", record(`{"Coins":1}`, 1)),
		line("roblox", robloxHeld),
		line("mail", record(`{}`, 9)),
	)
	s.put(store, "foreign", `"junk"`)
	players := game(s, gameOptions())
	p := must(players.Load(ctx, "free"))
	check(t, p.Purchase(ctx, "r1", func(d *player) error { d.Coins++; return nil }))
	check(t, p.Release(ctx))
	check(t, players.Send(ctx, "free", gift{10}))
	held := must(players.Load(ctx, "held"))

	file := line("same", record(`{ "Coins": 1.0 }`, 1)) + line("mail", `{"GlobalUpdates":[0,[]]}`)
	for _, key := range []string{"free", "held", "roblox", "foreign", "new"} {
		file += line(key, record(`{"Coins":700}`, 2))
	}
	before := s.exported()
	tally, _, err := s.load(file, admin.ImportOptions{Overwrite: true, Force: true, DryRun: true})
	check(t, err)
	equal(t, "a dry run", tally, admin.Tally{Done: 3, Unchanged: 1, Skipped: 3})
	equal(t, "the store after a dry run", s.exported(), before)

	tally, skips, err := s.load(file, admin.ImportOptions{})
	check(t, err)
	equal(t, "without overwrite", tally, admin.Tally{Done: 1, Unchanged: 1, Skipped: 5})
	wantError(t, skips["free"], admin.ErrExists)

	tally, skips, err = s.load(file, forced)
	check(t, err)
	equal(t, "with overwrite", tally, admin.Tally{Done: 2, Unchanged: 2, Skipped: 3})
	wantError(t, skips["held"], keepblox.ErrInUse)
	wantError(t, skips["roblox"], keepblox.ErrInUse, "rescue")
	wantError(t, skips["mail"], admin.ErrExists)
	check(t, held.Save(ctx))
	equal(t, "load count", must(s.Get(ctx, store, "free")).LoadCount, 52)
	equal(t, "the foreign value's versions", len(must(s.History(ctx, store, "foreign", admin.Query{})).Items), 2)
	p = must(players.Load(ctx, "free"))
	check(t, p.Purchase(ctx, "r1", func(d *player) error { d.Coins++; return nil }))
	equal(t, "coins, with the mail and without a second grant", p.Data().Coins, 710)

	equal(t, "locks", len(locks(s)), 3)
	equal(t, "rescue", must(s.Rescue(ctx, store)), admin.Rescued{Freed: 1, Alive: 2})
	equal(t, "locks after a rescue", len(locks(s)), 2)
}

func locks(s *site) (all []admin.Lock) {
	check(s.t, s.Locks(s.t.Context(), store, func(l admin.Lock) error {
		all = append(all, l)
		return nil
	}))
	return all
}

func TestAForeignValueMovesAsItIs(t *testing.T) {
	from, to := newSite(t), newSite(t)
	from.put(store, "a", "{\n\"coins\": 9000\n}")
	from.plant(line("b", record(`{}`, 1)))
	file := from.exported()
	equal(t, "export", file, `{"key":"a","value":{"coins":9000},"foreign":true}`+"\n"+line("b", record(`{}`, 1)))
	to.plant(file)
	equal(t, "after the import", to.exported(), file)
}

func boarded() keepblox.StoreOptions[player] {
	o := gameOptions()
	o.Leaderboards = []keepblox.Leaderboard[player]{
		{Name: "rich", Score: func(d *player, _ int64) (int64, bool) { return d.Coins, true }},
	}
	return o
}

// A dead server's unsaved play, old receipts, old mail ids, a refusal and an
// undelivered transfer all have to make the move.
func TestAMoveLosesNothingAndRepeatsNothing(t *testing.T) {
	w := sim.Test(t, sim.Options{Seed: 1, Model: withLocks()})
	a := w.Start("A")
	players := storeOn(a, boarded())
	p := must(sim.Load(a, players, "ann"))
	grant := func(d *player) error { d.Coins++; return nil }
	check(t, a.Do(func(ctx context.Context) error {
		for i := range 140 {
			check(t, p.Purchase(ctx, fmt.Sprint("r", i), grant))
			check(t, players.Send(ctx, "ann", gift{1}, keepblox.WithID(fmt.Sprint("m", i))))
		}
		return nil
	}))
	w.Run(10 * time.Second)
	w.Inject(sim.Fault{Op: sim.Put, Key: "bob"})
	a.Go(func(ctx context.Context) error {
		return p.Transfer(ctx, func(d *player, out keepblox.Outbox) error {
			d.Coins -= 80
			out.Send(players, "bob", gift{80})
			return nil
		})
	})
	w.Run(time.Second)
	check(t, a.Do(func(context.Context) error { return p.Mutate(func(d *player) { d.Steps = 77 }) }))
	w.Run(time.Second)
	a.Crash()
	w.Heal()
	w.Run(time.Minute) // these services cannot see a lock, so only silence shows the death
	refusal := wire.Archived{Key: "cy", Kind: wire.MailIDs, ID: names.RefusalID("p1") + "/final"}
	w.Plant(store, "cy", record(`{}`, 1))
	refusalKey := names.ArchiveKey(refusal.Key, string(refusal.Kind), refusal.ID)
	w.Plant(store+names.ArchiveSuffix, refusalKey, string(refusal.Encode()))
	w.Plant(store+names.QuarantineSuffix, "cy", string(wire.Quarantined([]byte(`5`), "why", "A", 1)))

	source := must(admin.New(w.Direct(), admin.Options{Logger: quiet}))
	defer source.Close(context.Background())
	var file strings.Builder
	must(source.Export(t.Context(), store, &file, admin.ExportOptions{}))
	imported, copied := newSite(t), newSite(t)
	imported.plant(file.String())
	equal(t, "copy", must(source.Copy(t.Context(), copied.Client, nil, admin.ImportOptions{})),
		admin.Tally{Done: 2, Outgoing: 1})
	equal(t, "a second copy", must(source.Copy(t.Context(), copied.Client, nil, admin.ImportOptions{})),
		admin.Tally{Unchanged: 2, Outgoing: 1})
	equal(t, "quarantine", must(copied.Quarantine(t.Context(), store, admin.Query{})).Items[0].Why, "why")
	equal(t, "boards", must(copied.backend.Ordered.Boards(t.Context(), "")), []string{"Players__rich"})

	for _, s := range []*site{imported, copied} {
		ctx := t.Context()
		equal(t, "the refusal", string(s.raw(store+names.ArchiveSuffix, refusalKey).Value), string(refusal.Encode()))
		equal(t, "rescue", must(s.Rescue(ctx, store)), admin.Rescued{Freed: 1, Delivered: 1})
		players := game(s, gameOptions())
		check(t, players.Send(ctx, "ann", gift{1}, keepblox.WithID("m0")))
		ann := must(players.Load(ctx, "ann"))
		check(t, ann.Purchase(ctx, "r0", grant))
		equal(t, "ann", ann.Data(), player{Coins: 200, Steps: 77})
		equal(t, "bob", must(players.Load(ctx, "bob")).Data().Coins, 80)
	}
}

func TestAnExportUndoesAnUndecidedTradeAndKeepsADecidedOne(t *testing.T) {
	s := newSite(t)
	for _, id := range []string{"done", "open"} {
		s.put(store+names.TradesSuffix, id, `{"state":"`+id+`"}`)
		s.put(store, id, `{"Data":{"Coins":2},"MetaData":{"SessionLoadCount":1,`+
			`"KeepBlox":{"trade":{"id":"`+id+`","c":1,"undo":[{"k":["Coins"],"v":1}]}}},"GlobalUpdates":[0,[]]}`)
	}
	to := newSite(t)
	to.plant(s.exported())
	sameJSON(t, "decided", must(to.Get(t.Context(), store, "done")).Data, `{"Coins":2}`)
	sameJSON(t, "undecided", must(to.Get(t.Context(), store, "open")).Data, `{"Coins":1}`)
}

func TestAnImportUnderFaultsCanBeFinished(t *testing.T) {
	archived := `{"key":"b","value":{"Data":{},"MetaData":{"SessionLoadCount":1,` +
		`"KeepBlox":{"lease":0,"archived":1}},"GlobalUpdates":[0,[]]},"archive":{"receipts":["r0"]}}` + "\n"
	file := line("a", record(`{"Coins":1}`, 1)) + archived
	sim.Sweep(t, sim.Options{Seed: 1}, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
		load := func(ctx context.Context, c *admin.Client) (admin.Tally, error) {
			return c.Import(ctx, store, strings.NewReader(file), admin.ImportOptions{})
		}
		rule := arm(sim.Fault{Server: "ops"})
		_, _ = operate(w, load)
		rule.Clear()
		archive := services.Listing{Store: store + names.ArchiveSuffix}
		if w.Stored(store, "b").Raw != "" && len(must(w.Direct().Data.List(t.Context(), archive)).Items) == 0 {
			t.Error("a record is stored without its archive")
		}
		equal(t, "skipped", must(operate(w, load)).Skipped, 0)
		var out strings.Builder
		must(operate(w, func(ctx context.Context, c *admin.Client) (admin.Tally, error) {
			return c.Export(ctx, store, &out, admin.ExportOptions{})
		}))
		equal(t, "export", out.String(), file)
	})
}
